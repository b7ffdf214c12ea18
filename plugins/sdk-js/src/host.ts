/** What the host offers an action. */

import * as host from "planhost:plugin/host@1.0.0";
import { getEnvironment } from "wasi:cli/environment@0.2.3";

export type Effect = "pure" | "read" | "write";

/** What runs now: an action of this effect, a hook, or the module's top level during the build. */
export const state: { running: Effect | "cleanup" | "build" } = { running: "build" };

/** Throws during the build, when there is no host and asking it would trap. */
export function requireCall(what: string): void {
  if (state.running === "build") {
    throw new Error(`${what} works only inside an action or a hook: a module's top level runs at build time`);
  }
}

/** The bindings trap on anything but a string, and plain JavaScript may pass anything. */
export const text: (value: unknown) => string = String;

function logAt(level: Parameters<typeof host.log>[0]): (message: string) => void {
  return (message) => {
    if (state.running !== "build") host.log(level, text(message));
  };
}

/** Adds a line to the step's log. */
export const log = { debug: logAt("debug"), info: logAt("info"), warn: logAt("warn"), error: logAt("error") };

/** Tells how far the action has come, from 0 to 1. */
export function progress(fraction: number, message = ""): void {
  requireCall("progress()");
  host.progress(fraction, text(message));
}

/** One of the operator's settings for this plugin. */
export function setting(key: string): string | undefined {
  requireCall("setting()");
  return host.setting(key);
}

/** An idempotency key: it names this call, and stays the same through a retry or a resume. */
export function callKey(): string {
  requireCall("callKey()");
  return host.callKey();
}

/** An environment variable that the plugin asks for and the operator grants. */
export function env(name: string): string | undefined {
  requireCall("env()");
  return new Map(getEnvironment()).get(name);
}
