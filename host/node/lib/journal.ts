/** Looking at journaled runs, and going on with them. */

import { camelKeysOf, camelKeysOfRecord, refuseOthers } from "./bridge/names.js";
import type { WatchOptions } from "./options.js";
import type { RunRecord, RunStatus, RunSummary } from "./records.js";
import { checkedReply, type Reply } from "./reply.js";
import type { Report } from "./results.js";
import type { View } from "./session/session.js";

/** Which runs to list. */
export interface RunFilter {
  /** Default 50. */
  limit?: number;
  status?: RunStatus;
  /** Only those that a scope with this `tenant` began. */
  tenant?: string;
}

/** The options of `journal.resume`. */
export interface ResumeOptions extends WatchOptions {
  /** Makes a write again that had begun and may have taken effect. Without it, such a run is refused. */
  retryInDoubt?: boolean;
}

/**
 * The runs that a host with the option `journal` keeps. Any number of processes may share them.
 * A run is named by its id, or by a start of it that is unique. The methods reject with a `JournalError`.
 */
export class Journal {
  readonly #view: View;

  /** @internal */
  constructor(view: View) {
    this.#view = view;
  }

  /** The latest runs, newest first. */
  async runs({ limit, status, tenant, ...others }: RunFilter = {}): Promise<RunSummary[]> {
    refuseOthers("`runs`", others);
    return camelKeysOf(await this.#view.ask("runs", { limit, status, tenant }));
  }

  /** The runs that wait for {@link recover}. Newest first, which is the order to undo them in. */
  async waiting(): Promise<RunSummary[]> {
    return camelKeysOf(await this.#view.ask("waiting"));
  }

  /** All that is known of a run. */
  async show(run: string): Promise<RunRecord> {
    return camelKeysOfRecord((await this.#view.ask("show", { run })) as Record<string, unknown>);
  }

  /** Goes on with a run whose process died, or puts a suspended run's questions to `ask` again. */
  async resume(run: string, { retryInDoubt, ...options }: ResumeOptions = {}): Promise<Report> {
    return camelKeysOf(await this.#view.follow("resume", { run, retry_in_doubt: retryInDoubt }, options));
  }

  /** Goes on with a suspended run, given replies by the ids of its `pending`. What gets no reply is asked again. */
  async reply(run: string, replies: Readonly<Record<string, Reply>>, options: WatchOptions = {}): Promise<Report> {
    const checked = Object.fromEntries(Object.entries(replies).map(([id, reply]) => [id, checkedReply(reply)]));
    return camelKeysOf(await this.#view.follow("reply", { run, replies: checked }, options));
  }

  /** Cleans up after a run whose process died. */
  async recover(run: string): Promise<Report> {
    return camelKeysOf(await this.#view.follow("recover", { run }, {}));
  }

  /** Ends a suspended run as cancelled, and cleans up. */
  async cancel(run: string): Promise<Report> {
    return camelKeysOf(await this.#view.follow("cancel", { run }, {}));
  }

  /** Ends a run without its cleanup, where that can never succeed. What the run acquired is left. */
  async abandon(run: string): Promise<void> {
    await this.#view.ask("abandon", { run });
  }
}
