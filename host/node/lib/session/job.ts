/** One job of the core's, from its start until it is finished or told to stop. */

import type { Connection, Job } from "../bridge/connection.js";
import { Failure } from "../errors.js";
import type { Cleanup, Context } from "../tools/tool.js";
import { type CoreFailure, failureOf } from "./failures.js";

export class OpenJob {
  readonly connection: Connection;
  readonly ticket: number;
  readonly isHook: boolean;
  #controller: AbortController | undefined;
  #isStopped = false;
  #hasReturned = false;

  constructor(connection: Connection, { ticket, type }: Job) {
    this.connection = connection;
    this.ticket = ticket;
    this.isHook = type === "hook";
  }

  /** Made at its first use, since most calls have none. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#isStopped) this.#controller.abort();
    return this.#controller.signal;
  }

  /** Sends what `work` gives. If it throws, or gives what cannot be sent, `fail` makes the result. */
  async perform(work: () => Promise<object>, fail: (failure: CoreFailure) => object): Promise<void> {
    const { channel, stoppers } = this.connection;
    // It may have timed out while the event loop was held, and a write must not begin after that.
    if (channel.pipe.isStopped(this.ticket)) {
      return channel.send(["finish", this.ticket, fail({ code: "cancelled", message: "it was stopped" })]);
    }
    stoppers.set(this.ticket, () => {
      stoppers.delete(this.ticket);
      this.#isStopped = true;
      this.#controller?.abort();
    });
    const finish = (result: object) => channel.send(["finish", this.ticket, result]);
    const finishWith = (thrown: unknown) => finish(fail(failureOf(thrown)));
    try {
      const result = await work().finally(() => (this.#hasReturned = true));
      await finish(result);
    } catch (thrown) {
      // A failure's details may be unfit too.
      await finishWith(thrown).catch(finishWith);
    } finally {
      stoppers.delete(this.ticket);
    }
  }

  /** The context of a tool's call. Its cleanups are added to `hooks`, whose indices name them. */
  context(callKey: string, hooks: Cleanup[]): Context {
    const { channel } = this.connection;
    const defer = (onlyOnFailure: boolean, cleanup: Cleanup, label?: string) => {
      if (typeof cleanup !== "function") throw new TypeError("`defer` and `undo` take a function");
      const name = label ?? (cleanup.name || (onlyOnFailure ? "undo" : "defer"));
      const refusal = channel.pipe.defer(this.ticket, hooks.length, name, onlyOnFailure);
      if (!refusal) return void hooks.push(cleanup);
      // The call has timed out or is about to fail, and nothing else would release what it has just acquired.
      if (!this.#hasReturned) void cleanUpNow(cleanup, name);
      throw new Failure(...refusal);
    };
    const signal = () => this.signal;
    return {
      get signal() {
        return signal();
      },
      callKey,
      log: (message: unknown, level: unknown = "info") => {
        void channel.send(["log", this.ticket, String(level), String(message)]);
      },
      progress: (fraction, message: unknown = "") => {
        void channel.send(["progress", this.ticket, Number.isFinite(fraction) ? fraction : 0, String(message)]);
      },
      defer: defer.bind(undefined, false),
      undo: defer.bind(undefined, true),
    };
  }
}

async function cleanUpNow(cleanup: Cleanup, name: string): Promise<void> {
  try {
    await cleanup({ signal: new AbortController().signal });
  } catch (thrown) {
    process.emitWarning(`the late cleanup \`${name}\` failed: ${failureOf(thrown).message}`, "PlanhostWarning");
  }
}
