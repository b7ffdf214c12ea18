/** A run in the background. */

import { camelKeysOf } from "./bridge/names.js";
import type { WatchOptions } from "./options.js";
import type { Report, RunEvent } from "./results.js";

/** How many events wait for their reader before further ones are dropped. */
const BACKLOG = 1024;

/** The reader fell behind, and this many events were dropped. The report is whole regardless. */
export interface Lagged {
  type: "lagged";
  missed: number;
}

/** A run in the background. It goes on whether or not anything refers to it. */
export interface Run {
  /** The id that its report will have. */
  readonly id: string;
  /** Settles once the run has ended and cleaned up, or is suspended. */
  readonly report: Promise<Report>;
  /** Its events, from its start and for one reader. Up to 1,024 wait to be read; `onEvent` misses none. */
  events(): AsyncGenerator<RunEvent | Lagged, void>;
  /** Stops the calls in flight and starts no further step. `finally` and the hooks still run. */
  cancel(): void;
}

class Backlog {
  readonly #events: (RunEvent | Lagged)[] = [];
  #hasEnded = false;
  #readers: (() => void)[] = [];

  add(event: RunEvent): void {
    const last = this.#events.at(-1);
    if (this.#events.length < BACKLOG) this.#events.push(event);
    else if (last?.type === "lagged") last.missed++;
    else this.#events.push({ type: "lagged", missed: 1 });
    this.#wake();
  }

  end(): void {
    this.#hasEnded = true;
    this.#wake();
  }

  #wake(): void {
    for (const wake of this.#readers.splice(0)) wake();
  }

  async *read(): AsyncGenerator<RunEvent | Lagged, void> {
    for (;;) {
      const event = this.#events.shift();
      if (event) yield event;
      else if (this.#hasEnded) return;
      else await new Promise<void>((wake) => this.#readers.push(wake));
    }
  }
}

/** @internal Resolves once the run that `follow` begins has its id. */
export async function startRun(
  options: WatchOptions,
  follow: (options: WatchOptions, onStart: (runId: string, cancel: () => void) => void) => Promise<unknown>,
): Promise<Run> {
  const backlog = new Backlog();
  const onEvent = (event: RunEvent) => {
    backlog.add(event);
    return options.onEvent?.(event);
  };
  return new Promise((resolve, reject) => {
    const announce = (id: string, cancel: () => void) => {
      resolve({ id, report, events: () => backlog.read(), cancel });
    };
    const report = follow({ ...options, onEvent }, announce).then(camelKeysOf<Report>);
    // A plan that is rejected never starts.
    const announceEnded = ({ runId }: Report) => {
      announce(runId, () => undefined);
    };
    void report.then(announceEnded, reject).finally(() => {
      backlog.end();
    });
  });
}
