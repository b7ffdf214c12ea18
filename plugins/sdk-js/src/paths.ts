/** From a path to WASI's form of it, and from WASI's errors to failures. */

import { initialCwd } from "wasi:cli/environment@0.2.3";
import { getDirectories } from "wasi:filesystem/preopens@0.2.3";
import { type Descriptor, filesystemErrorCode } from "wasi:filesystem/types@0.2.3";
import { Failure } from "./failure.ts";
import { requireCall } from "./host.ts";

const DENIED = ["permission-denied", "permission denied"] as const;
const FULL = ["disk-full", "no space is left"] as const;
const CAUSES: Partial<Record<string, readonly [code: string, cause: string]>> = {
  "no-entry": ["not-found", "no such file or directory"],
  exist: ["already-exists", "it exists already"],
  "is-directory": ["is-a-directory", "it is a directory"],
  "not-directory": ["not-a-directory", "it is not a directory"],
  access: DENIED,
  "not-permitted": DENIED,
  "read-only": DENIED,
  "insufficient-space": FULL,
  quota: FULL,
};

let top: Descriptor | undefined;

export function pathFailure(code: string, path: string, cause: string): Failure {
  return new Failure(code, `${path}: ${cause}`, { details: { path } });
}

/** Calls `work` with the root directory and the way from there. The host always opens it, and checks each path. */
export function at<T>(path: string, work: (root: Descriptor, relative: string) => T): T {
  requireCall("`files`");
  if (path === "") throw pathFailure("not-found", path, "the path is empty");
  top ??= getDirectories().find(([, name]) => name === "/")?.[0];
  if (top === undefined) throw pathFailure("permission-denied", path, "the host offers no files");
  const absolute = path.startsWith("/") ? path : `${initialCwd() ?? ""}/${path}`;
  try {
    return work(top, absolute.replace(/^\/+/, "") || ".");
  } catch (error) {
    // The bindings live in a realm of their own, so `instanceof` does not know their errors.
    if (typeof error !== "object" || error === null || !("payload" in error)) throw error;
    const wasiCode = codeOf(error.payload as Parameters<typeof codeOf>[0]);
    const [code, cause] = CAUSES[wasiCode] ?? ["io-error", wasiCode.replaceAll("-", " ")];
    throw pathFailure(code, path, cause);
  }
}

/** A descriptor fails with a code, and a stream with an error that may hold one. */
function codeOf(payload: string | { val?: unknown }): string {
  if (typeof payload === "string") return payload;
  return (payload.val === undefined ? undefined : filesystemErrorCode(payload.val)) ?? "input-or-output-failed";
}
