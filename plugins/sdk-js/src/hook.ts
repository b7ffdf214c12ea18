/** Cleanup hooks. */

import * as host from "planhost:plugin/host@1.0.0";
import { Failure } from "./failure.ts";
import { state } from "./host.ts";
import { parseJson, stringifyJson } from "./json.ts";
import type { Type } from "./type.ts";

/** A function that the host can be asked to call later, in a fresh instance. */
export interface Hook<T> {
  /** Has it called with `value` when this call fails, or else when the run ends. Defer first, then acquire. */
  defer(value: T): void;
  /** As `defer`, but only if this call or the run does not succeed: an undo. */
  deferOnFailure(value: T): void;
  /** Withdraws the newest call with an equal value that this plugin deferred in this run. */
  dismiss(value: T): void;
}

const hooks = new Map<string, (value: unknown) => unknown>();

/** Declares a cleanup hook, at a module's top level. It may be called twice, or for something never acquired. */
export function hook<T>(name: string, type: Type<T, "required">, run: (value: T) => unknown): Hook<T> {
  if (state.running !== "build")
    throw new Error(`declare hook \`${name}\` at the top level, where every instance has it`);
  if (hooks.has(name)) throw new Error(`hook \`${name}\` is declared twice`);
  hooks.set(name, (value) => run(type.decode(value)));

  const token = (value: T): string => {
    if (state.running !== "write") throw new Error("only a `write` action may defer or dismiss a hook");
    // Decoding puts fields in their declared order, so that equal values give equal tokens.
    return stringifyJson({ [name]: type.decode(parseJson(stringifyJson(value))) });
  };
  return {
    defer: (value) => {
      host.defer(token(value), "always");
    },
    deferOnFailure: (value) => {
      host.defer(token(value), "on-failure");
    },
    dismiss: (value) => {
      host.dismiss(token(value));
    },
  };
}

export function runHook(token: string): unknown {
  for (const [name, run] of hooks) {
    const start = `{${JSON.stringify(name)}:`;
    if (token.startsWith(start)) return run(parseJson(token.slice(start.length, -1)));
  }
  throw new Failure("invalid-token", "the token names no cleanup hook of this plugin");
}
