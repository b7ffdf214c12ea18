/** Keeps what is the same for every project and every edit, beside the host's compiled code. */

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, statSync } from "node:fs";
import { mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { kit } from "./setup.mjs";

/**
 * The folder that `fill` has filled, now or in an earlier build with the same `inputs`.
 *
 * @param {string} name
 * @param {unknown[]} inputs
 * @param {(folder: string) => Promise<void>} fill
 */
export async function cached(name, inputs, fill) {
  const digest = createHash("sha256").update(JSON.stringify(inputs)).digest("hex");
  const folder = join(root(), `${name}-${digest.slice(0, 16)}`);
  if (existsSync(folder)) return folder;
  const draft = await mkdtemp(`${folder}-draft-`);
  try {
    await fill(draft);
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    // Another build may have been quicker.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/** The cache holds code. If the user's cannot be written, or others can write to it, the project gets its own. */
function root() {
  const { PLANHOST_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const usual = join(LOCALAPPDATA || XDG_CACHE_HOME || join(homedir(), ".cache"), "planhost");
  const shared = resolve(PLANHOST_CACHE_DIR || usual, "js");
  try {
    mkdirSync(shared, { recursive: true, mode: 0o700 });
    const { uid, mode } = statSync(shared);
    if (process.getuid === undefined || (uid === process.getuid() && (mode & 0o022) === 0)) return shared;
  } catch {
    // A home that is read-only, as in some containers.
  }
  const own = join(kit, "cache");
  mkdirSync(own, { recursive: true });
  return own;
}

/**
 * What `make` returns, as JSON. It may depend on Node's Unicode data, and on nothing else but its arguments.
 *
 * @template {string[]} Args
 * @param {{ source: string, make: (...args: Args) => unknown }} table `source` is the URL of its module.
 * @param {Args} args
 */
export async function table({ source, make }, ...args) {
  const inputs = [await readFile(new URL(source), "utf8"), process.versions.icu, args];
  const folder = await cached("table", inputs, (draft) =>
    writeFile(join(draft, "table.json"), JSON.stringify(make(...args))),
  );
  return readFile(join(folder, "table.json"), "utf8");
}
