/**
 * Ctrl-C and SIGTERM, which would otherwise end the process before its runs had cleaned up.
 *
 * 1. There are listeners only while runs go on, since one keeps a signal from ending a process that is busy.
 * 2. Where nobody else listens, the runs are cancelled, and the signal is raised again once they have ended.
 *    Until then no run gives its report and none begins, since the program must not go on.
 * 3. Where the program listens too, it decides when to exit. Ctrl-C still cancels the runs, and SIGTERM is left to it.
 */

import { performance } from "node:perf_hooks";
import { setTimeout } from "node:timers";
import { isMainThread } from "node:worker_threads";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
/** A signal that is on its way when the last listener goes is lost, so they stay between runs that follow closely. */
const LINGER_MS = 100;
/** `npm run` passes on a Ctrl-C that the terminal has delivered too. */
const ECHO_MS = 500;
/** How long a listener of `signal-exit` gets to end the process, once the signal is raised again. */
const RAISED_MS = 1000;

const cancellers = new Set<() => void>();
/** Lets the program go on, if the process has survived the signal after all. */
const heldBack: (() => void)[] = [];
let isListening = false;
let linger: NodeJS.Timeout | undefined;
let exiting: { signal: NodeJS.Signals; since: number } | undefined;

/** A promise to wait for, if a signal is about to end the process. */
export function pendingExit(): Promise<void> | undefined {
  return exiting && new Promise((goOn) => heldBack.push(goOn));
}

/** Has a signal call `cancel`, until the returned function says that the run has ended. */
export function cancelOnSignal(cancel: () => void): () => Promise<void> | undefined {
  if (!isMainThread) return () => undefined;
  if (!isListening) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  isListening = true;
  cancellers.add(cancel);
  return () => {
    cancellers.delete(cancel);
    if (cancellers.size === 0) {
      if (exiting) raise(exiting.signal);
      linger = linger?.refresh() ?? setTimeout(stopIfIdle, LINGER_MS).unref();
    }
    return pendingExit();
  };
}

function onSignal(signal: NodeJS.Signals): void {
  if (exiting) {
    if (performance.now() - exiting.since > ECHO_MS) raise(signal);
    return;
  }
  const isOurs = process.listenerCount(signal) === 1 + passiveListeners();
  if (isOurs) exiting = { signal, since: performance.now() };
  if (isOurs || signal === "SIGINT") for (const cancel of cancellers) cancel();
  if (isOurs && cancellers.size === 0) raise(signal);
}

/** The widespread package `signal-exit` also leaves the exit to any other listener. Both would wait for ever. */
function passiveListeners(): number {
  const count = (holder: object, key: PropertyKey) =>
    (Reflect.get(holder, key) as { count?: number } | undefined)?.count ?? 0;
  return count(globalThis, Symbol.for("signal-exit emitter")) + count(process, "__signal_exit_emitter__");
}

function raise(signal: NodeJS.Signals): void {
  stopListening();
  process.kill(process.pid, signal);
  setTimeout(() => {
    exiting = undefined;
    for (const goOn of heldBack.splice(0)) goOn();
  }, RAISED_MS);
}

function stopIfIdle(): void {
  if (cancellers.size === 0) stopListening();
}

function stopListening(): void {
  for (const signal of SIGNALS) process.off(signal, onSignal);
  isListening = false;
}
