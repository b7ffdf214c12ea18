/** The user's functions that a host knows: tools, approval hooks and the person. */

import { ConfigError } from "../errors.js";
import type { Approver, HostOptions, Person } from "../options.js";
import { partsOf, type Tool } from "../tools/tool.js";

export class Callbacks {
  /** By key. It is replaced and never changed, so that a run keeps the tools that it started with. */
  tools: ReadonlyMap<number, Tool> = new Map();
  readonly approve: Approver | undefined;
  readonly ask: Person | undefined;
  /** Whether the core asks before each call. That is settled when the host is made. */
  readonly judgesCalls: boolean;
  #lastKey = 0;

  constructor({ tools = [], approve, ask }: HostOptions) {
    if (!(Symbol.iterator in Object(tools))) throw new TypeError("`tools` is a list");
    this.approve = approve;
    this.ask = ask;
    this.judgesCalls = approve !== undefined || tools.some((tool) => partsOf(tool).needsApproval);
  }

  /** Gives the tool as the core takes it. */
  declare(tool: Tool): { key: number } {
    const { declaration, needsApproval } = partsOf(tool);
    if (needsApproval && !this.judgesCalls) {
      const advice = "give it to `Host.create`, or give that the option `approve`";
      throw new ConfigError(`tool \`${tool.name}\` needs approval, and this host does not look at calls: ${advice}`);
    }
    const key = ++this.#lastKey;
    this.tools = new Map(this.tools).set(key, tool);
    return { ...declaration, key };
  }

  keysOf(name: string): number[] {
    return [...this.tools].filter(([, tool]) => tool.name === name).map(([key]) => key);
  }

  forget(keys: number[]): void {
    this.tools = new Map([...this.tools].filter(([key]) => !keys.includes(key)));
  }
}
