/**
 * Files in the folders that the plugin asks for and the operator grants. A relative path starts in the run's directory.
 *
 * A function fails with `not-found`, `permission-denied`, `already-exists`, `is-a-directory`, `not-a-directory`,
 * `disk-full` or `io-error`.
 *
 * @module
 */

import { Failure } from "./failure.ts";
import { at, pathFailure } from "./paths.ts";

const FOLLOW = { symlinkFollow: true };
const CHUNK = 1024n * 1024n;

/** What is at a path. */
export interface Stat {
  isDirectory: boolean;
  /** In bytes. */
  size: number;
  modified: Date;
}

/** Reads a whole file. */
export function readBytes(path: string): Uint8Array {
  if (stat(path).isDirectory) throw pathFailure("is-a-directory", path, "it is a directory");
  return at(path, (root, relative) => {
    using file = root.openAt(FOLLOW, relative, {}, { read: true });
    const chunks: Uint8Array[] = [];
    let length = 0;
    for (let ended = false; !ended;) {
      const [chunk, isLast] = file.read(CHUNK, BigInt(length));
      chunks.push(chunk);
      length += chunk.length;
      ended = isLast;
    }
    const bytes = new Uint8Array(length);
    let offset = 0;
    for (const chunk of chunks) {
      bytes.set(chunk, offset);
      offset += chunk.length;
    }
    return bytes;
  });
}

/** Reads a whole file as UTF-8. Fails with `invalid-text` if it is not. */
export function readText(path: string): string {
  const bytes = readBytes(path);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw pathFailure("invalid-text", path, "it is not UTF-8");
  }
}

/** Creates or replaces a file. Text goes as UTF-8. */
export function write(path: string, contents: string | Uint8Array): void {
  put(path, contents, true);
}

/** Adds to the end of a file, which it creates if need be. */
export function append(path: string, contents: string | Uint8Array): void {
  put(path, contents, false);
}

function put(path: string, contents: string | Uint8Array, truncate: boolean): void {
  let rest = typeof contents === "string" ? new TextEncoder().encode(contents) : contents;
  if (!(rest instanceof Uint8Array)) throw new TypeError("a file's contents must be a string or a Uint8Array");
  at(path, (root, relative) => {
    using file = root.openAt(FOLLOW, relative, { create: true, truncate }, { write: true });
    using stream = file.appendViaStream();
    while (rest.length > 0) {
      const allowed = Number(stream.checkWrite());
      stream.write(rest.subarray(0, allowed));
      stream.blockingFlush();
      rest = rest.subarray(allowed);
    }
  });
}

/** The names in a directory, sorted. */
export function list(path: string): string[] {
  return at(path, (root, relative) => {
    using directory = root.openAt(FOLLOW, relative, { directory: true }, { read: true });
    using entries = directory.readDirectory();
    const names: string[] = [];
    for (let entry; (entry = entries.readDirectoryEntry());) names.push(entry.name);
    return names.sort();
  });
}

/** Tells what is at a path. */
export function stat(path: string): Stat {
  const { type, size, dataModificationTimestamp: time } = at(path, (root, relative) => root.statAt(FOLLOW, relative));
  const modified = new Date(time === undefined ? 0 : Number(time.seconds) * 1000 + time.nanoseconds / 1e6);
  return { isDirectory: type === "directory", size: Number(size), modified };
}

/** Whether there is a file or a directory. A path outside the grants fails. */
export function exists(path: string): boolean {
  return unlessAbsent(() => stat(path)) !== undefined;
}

/** Creates a directory, and any that are missing above it. One that is there already is fine. */
export function makeDir(path: string): void {
  if (unlessAbsent(() => stat(path))?.isDirectory) return;
  const parent = path.replace(/\/*[^/]+\/*$/, "");
  if (parent !== "") makeDir(parent);
  at(path, (root, relative) => {
    try {
      root.createDirectoryAt(relative);
    } catch (error) {
      // Another call may have made it meanwhile.
      if (!unlessAbsent(() => stat(path))?.isDirectory) throw error;
    }
  });
}

/** Removes a file or an empty directory; with `recursive`, a full one too. An absent one is fine, as a hook needs. */
export function remove(path: string, options: { recursive?: boolean } = {}): void {
  // A link is removed, and never followed.
  const type = unlessAbsent(() => at(path, (root, relative) => root.statAt({}, relative).type));
  if (type === undefined) return;
  if (type === "directory" && options.recursive) for (const name of list(path)) remove(`${path}/${name}`, options);
  at(path, (root, relative) => {
    if (type === "directory") root.removeDirectoryAt(relative);
    else root.unlinkFileAt(relative);
  });
}

/** Moves a file or a directory. */
export function rename(from: string, to: string): void {
  const [target, destination] = at(to, (...place) => place);
  at(from, (root, relative) => {
    root.renameAt(relative, target, destination);
  });
}

function unlessAbsent<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Failure && (error.code === "not-found" || error.code === "not-a-directory")) return undefined;
    throw error;
  }
}
