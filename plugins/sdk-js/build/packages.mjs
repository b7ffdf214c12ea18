/** Installs the packages of the polyfills into the cache, when a plugin first needs them. */

import { spawnSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { cached } from "./cache.mjs";
import { kit, readPackage } from "./setup.mjs";

/**
 * @param {string} prefix Chooses among the `dependencies` of the kit's own package.json.
 * @returns {Promise<string>} The `node_modules` that has them, at the versions in the kit's lock file.
 */
export async function installed(prefix) {
  const wanted = Object.entries(readPackage(kit).dependencies ?? {}).filter(([name]) => name.startsWith(prefix));
  const folder = await cached("packages", wanted, async (draft) => {
    await writeFile(join(draft, "package.json"), JSON.stringify({ dependencies: Object.fromEntries(wanted) }));
    await writeFile(join(draft, "package-lock.json"), await readFile(join(kit, "package-lock.json")));
    const { status, stderr, error } = spawnSync("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund"], {
      cwd: draft,
      encoding: "utf8",
      shell: process.platform === "win32",
    });
    if (status === 0) return;
    throw new Error(
      `the plugin needs the polyfill \`${prefix}\`, and npm cannot install it:\n${error?.message ?? stderr}`,
    );
  });
  return join(folder, "node_modules");
}
