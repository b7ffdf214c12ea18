/** The host: its start, its registry and its end. */

import type { HostOptions, PluginOptions, ScopeOptions } from "./options.js";
import { Scope } from "./scope.js";
import { Session, View } from "./session/session.js";
import { hostOptions, pluginOptions, policyOptions } from "./session/setup.js";
import type { Tool } from "./tools/tool.js";

/** What can be added to a host: a tool, a plugin, or a plan as the action `task`. */
export type Addition = Tool | { plugin: string | PluginOptions } | { task: string; plan: string | object };

/**
 * Checks and runs plans, on the standard plugins and on your tools, plugins, tasks and MCP servers.
 *
 * ```ts
 * const host = await Host.create({ tools: [user], allowRead: ["docs"] });
 * const report = await host.run(reply, { inputs: { days: 30 } });
 * await host.close();
 * ```
 */
export class Host extends Scope {
  readonly #session: Session;

  private constructor(session: Session) {
    if (!(session instanceof Session)) throw new TypeError("a host is made by `await Host.create(options)`");
    super(new View(session));
    this.#session = session;
  }

  /**
   * Loads the plugins and starts the MCP servers.
   *
   * @throws A `ConfigError` that names what cannot be used.
   */
  static async create(options: HostOptions = {}): Promise<Host> {
    const session = new Session(options);
    try {
      const { callbacks } = session;
      const tools = (options.tools ?? []).map((tool) => callbacks.declare(tool));
      await session.ask("open", { options: hostOptions(options, callbacks.judgesCalls), tools });
      return new Host(session);
    } catch (error) {
      await session.connection.close();
      throw error;
    }
  }

  /** Makes a view for one tenant or agent. It shares the compiled plugins, and starts with no grants. */
  async scope(options: ScopeOptions = {}): Promise<Scope> {
    const { handle } = await this.#session.make("scope", { options: policyOptions(options) });
    return new Scope(new View(this.#session, handle, options.approve));
  }

  /** Adds a tool, a plugin or a task. A run keeps the actions that it started with. */
  async add(addition: Addition): Promise<void> {
    await this.#register(addition, false);
  }

  /** Puts one in the place of another of the same name. A change that would break a task is refused. */
  async replace(addition: Addition): Promise<void> {
    await this.#register(addition, true);
  }

  async #register(addition: Addition, replace: boolean): Promise<void> {
    const session = this.#session;
    if ("plugin" in addition) {
      await session.ask("add", { plugin: pluginOptions(addition.plugin), replace });
    } else if ("task" in addition) {
      await session.ask("add", { task: { name: addition.task, plan: addition.plan }, replace });
    } else {
      const tool = session.callbacks.declare(addition);
      const older = session.callbacks.keysOf(addition.name).filter((key) => key !== tool.key);
      try {
        await session.ask("add", { tool, replace });
        session.callbacks.forget(older);
      } catch (error) {
        session.callbacks.forget([tool.key]);
        throw error;
      }
    }
  }

  /** Removes a tool, a plugin or a task. */
  async remove(name: string): Promise<void> {
    const keys = this.#session.callbacks.keysOf(name);
    await this.#session.ask("remove", { name });
    this.#session.callbacks.forget(keys);
  }

  /** Cancels the runs, waits for their cleanup, and ends the MCP servers. Any later use throws `Closed`. */
  async close(): Promise<void> {
    await this.#session.connection.close();
  }

  /** As {@link close}, for `await using`. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }
}
