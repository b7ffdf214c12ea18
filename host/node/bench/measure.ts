/** Taking samples, and printing them as rows of the manual's tables. */

import { type PerformanceEntry, PerformanceObserver } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";

/** Runs `work` once to warm up, and then once in each round. */
export async function sample<T>(rounds: number, work: () => T | Promise<T>): Promise<T[]> {
  const samples: T[] = [];
  for (let round = 0; round <= rounds; round++) samples.push(await work());
  return samples.slice(1);
}

/** In microseconds, divided by `count`. */
export async function timeEach(count: number, work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return ((performance.now() - began) * 1000) / count;
}

/** In milliseconds. */
export interface Hold {
  whole: number;
  withoutCollector: number;
}

/** The longest time between two ticks of a timer that is due every millisecond. */
export async function longestHold(work: () => Promise<unknown>): Promise<Hold> {
  const pauses: PerformanceEntry[] = [];
  const observer = new PerformanceObserver((list) => pauses.push(...list.getEntries()));
  observer.observe({ type: "gc" });
  const ticks = [performance.now()];
  const timer = setInterval(() => ticks.push(performance.now()), 1);
  await work();
  ticks.push(performance.now());
  clearInterval(timer);
  // The last pauses are told a little later.
  await setTimeout(20);
  observer.disconnect();

  const longest = { whole: 0, withoutCollector: 0 };
  for (const [index, end] of ticks.entries()) {
    const start = ticks[index - 1] ?? end;
    const within = pauses.filter(({ startTime }) => startTime >= start && startTime < end);
    const collecting = within.reduce((sum, { duration }) => sum + duration, 0);
    longest.whole = Math.max(longest.whole, end - start);
    longest.withoutCollector = Math.max(longest.withoutCollector, end - start - collecting);
  }
  return longest;
}

export function show(work: string, samples: number[], unit: string, atMost?: number): void {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.round((sorted.length - 1) * share)] ?? NaN;
  const rounded = (value: number) => value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2);
  const spread = sorted.length > 1 ? ` (${rounded(at(0))} to ${rounded(at(1))})` : "";
  const target = atMost === undefined ? "" : `≤ ${atMost}${unit}: ${at(0.5) <= atMost ? "met" : "**missed**"}`;
  console.log(`| ${work} | ${rounded(at(0.5))}${unit}${spread} | ${target} |`);
}
