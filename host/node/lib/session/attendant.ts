/** Attends to one run: calls its tools and hooks, asks for its approvals, and passes on its events. */

import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";

import type { Connection, Job, Listener, RunNotice } from "../bridge/connection.js";
import { camelKeysOf } from "../bridge/names.js";
import type { Approver, WatchOptions } from "../options.js";
import { checkedReply } from "../reply.js";
import type { Call, Pending, RunEvent } from "../results.js";
import type { Cleanup, Tool } from "../tools/tool.js";
import type { Callbacks } from "./callbacks.js";
import type { CoreFailure } from "./failures.js";
import { OpenJob } from "./job.js";

/** The tool's call or the hook that is running, if any. A run that it starts borrows its slot. */
export const currentJob = new AsyncLocalStorage<OpenJob>();

export interface Attendance extends Pick<WatchOptions, "onEvent" | "ask"> {
  /** The scope's own hook. */
  approve?: Approver | undefined;
  onStart?: (runId: string) => void;
  /** Told when `onEvent` has thrown. */
  onFault: (thrown: unknown) => void;
}

const asFailure = (failure: CoreFailure) => ({ failure });
const asRefusal = (who: string) => (failure: CoreFailure) => ({ refuse: `${who} threw ${failure.message}` });

export class Attendant implements Listener {
  /** Settles once the events so far have been passed on. */
  eventsPassed: Promise<void> = Promise.resolve();
  readonly #connection: Connection;
  readonly #callbacks: Callbacks;
  readonly #attendance: Attendance;
  readonly #toolsAtStart: ReadonlyMap<number, Tool>;
  readonly #hooks: Cleanup[] = [];
  /** The user's functions see the `AsyncLocalStorage` of whoever started the run. */
  readonly #origin = new AsyncResource("planhost.run");

  constructor(connection: Connection, callbacks: Callbacks, attendance: Attendance) {
    this.#connection = connection;
    this.#callbacks = callbacks;
    this.#attendance = attendance;
    this.#toolsAtStart = callbacks.tools;
  }

  notice(notice: RunNotice): void {
    const { onStart, onEvent, onFault } = this.#attendance;
    if (notice.type === "started") {
      onStart?.(notice.run_id);
    } else if (onEvent) {
      const pass = async () => {
        const event = await camelKeysOf<RunEvent>(notice.event);
        // The next event does not wait for a listener's promise.
        Promise.resolve(this.#origin.runInAsyncScope(onEvent, undefined, event)).catch(onFault);
      };
      this.eventsPassed = this.eventsPassed.then(pass).catch(onFault);
    }
  }

  job(job: Job): void {
    const open = new OpenJob(this.#connection, job);
    void this.#origin.runInAsyncScope(() => {
      switch (job.type) {
        case "call":
          return currentJob.run(open, () => open.perform(() => this.#call(job, open), asFailure));
        case "hook":
          return currentJob.run(open, () => open.perform(() => this.#cleanUp(job.hook, open), asFailure));
        case "approve":
          return open.perform(() => this.#judge(job, open), asRefusal("`approve`"));
        case "ask":
          return open.perform(() => this.#ask(job, open), asRefusal("`ask`"));
      }
    });
  }

  async #call({ tool: key, inputs, call_key }: Job & { type: "call" }, open: OpenJob): Promise<object> {
    const tool = this.#toolsAtStart.get(key) ?? this.#callbacks.tools.get(key);
    if (!tool) return asFailure({ code: "disabled", message: "the tool has been removed" });
    return { outputs: await tool.parts.call(inputs, open.context(call_key, this.#hooks)) };
  }

  async #cleanUp(hook: number, open: OpenJob): Promise<object> {
    await this.#hooks[hook]?.(waitingOn(open));
    return {};
  }

  async #judge(job: Job & { type: "approve" }, open: OpenJob): Promise<object> {
    const call = await camelKeysOf<Call>(job.call);
    const isHosts = job.scope === null;
    const approve = isHosts ? this.#callbacks.approve : this.#attendance.approve;
    const verdict: unknown = approve ? await approve(call, waitingOn(open)) : isHosts;
    if (verdict === true) {
      return isHosts && (await this.#needsApproval(call)) ? { ask_a_person: true } : { approve: true };
    }
    if ((Object(verdict) as { ask?: unknown }).ask === true) return { ask_a_person: true };
    if (verdict === false || verdict === "") return { refuse: `\`${call.action}\` was not approved` };
    if (typeof verdict === "string") return { refuse: verdict };
    return { refuse: "`approve` must give true, false, a reason to refuse, or { ask: true } to ask a person" };
  }

  /** While a tool is being replaced, either of the two may be the one that is called. */
  async #needsApproval({ action, inputs }: Call): Promise<boolean> {
    const tools = new Set([...this.#toolsAtStart.values(), ...this.#callbacks.tools.values()]);
    for (const { name, parts } of tools) {
      if (name === action && (await parts.needsApproval?.(inputs))) return true;
    }
    return false;
  }

  async #ask(job: Job & { type: "ask" }, open: OpenJob): Promise<object> {
    const ask = job.own ? this.#attendance.ask : this.#callbacks.ask;
    return checkedReply(await ask?.(await camelKeysOf<Pending>(job.pending), waitingOn(open)));
  }
}

function waitingOn(open: OpenJob): { signal: AbortSignal } {
  return {
    get signal() {
      return open.signal;
    },
  };
}
