/** Long work, done in slices between which the event loop turns. */

import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers";

/** Work that yields whenever it may be interrupted, several times a millisecond. */
export type Work<T> = Generator<undefined, T, undefined>;

/** How long planhost keeps the event loop, in milliseconds. */
export const SLICE_MS = 1;

/** Each does one step, and tells whether its work has ended. They share one slice, however many there are. */
const waiting: (() => boolean)[] = [];

function takeTurns(): void {
  const end = performance.now() + SLICE_MS;
  for (let step = waiting.shift(); step; step = waiting.shift()) {
    if (!step()) waiting.push(step);
    if (performance.now() > end) break;
  }
  if (waiting.length > 0) setImmediate(takeTurns);
}

/** Does the first step at once, so that short work needs no turn of the event loop. */
export function inSlices<T>(work: Work<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const step = (): boolean => {
      try {
        const next = work.next();
        if (next.done) resolve(next.value);
        return next.done === true;
      } catch (error) {
        reject(error instanceof Error ? error : new Error(String(error)));
        return true;
      }
    };
    if (!step() && waiting.push(step) === 1) setImmediate(takeTurns);
  });
}
