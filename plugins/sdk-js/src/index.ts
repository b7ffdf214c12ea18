/**
 * Write planhost plugins as plain functions, each with its ports declared beside it.
 *
 * ```js
 * const make = action({
 *   description: "Turns a title into a slug.",
 *   effect: "pure",
 *   inputs: { title: t.string("Any text.") },
 *   outputs: { slug: t.string("The title's words, in lower case.") },
 *   run: ({ title }) => ({ slug: title.toLowerCase().split(/\s+/).join("-") }),
 * });
 *
 * export default plugin({ name: "slug", version: "0.1.0", description: "Makes names for URLs.", actions: { make } });
 * ```
 *
 * @module
 */

// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- an author's `tsc` must find these too
/// <reference path="./imports.d.ts" />

export { Failure, type FailureOptions } from "./failure.ts";
export * as files from "./files.ts";
export { hook, type Hook } from "./hook.ts";
export { callKey, env, log, progress, setting } from "./host.ts";
export { ensureOk } from "./http.ts";
export { type Json, parseJson, stringifyJson } from "./json.ts";
export { action, type Action, plugin, type Plugin } from "./plugin.ts";
export { t } from "./t.ts";
export type { Infer, Type } from "./type.ts";
