/** The build's arguments, and the tools that come with componentize-js, which may be installed outside the project. */

import { readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";

export const kit = fileURLToPath(new URL("..", import.meta.url));
export const project = process.cwd();
export const [tool = "", main = "", output = "", inputList = ""] = process.argv.slice(2).map((path) => resolve(path));

/** Finds and loads packages as componentize-js itself would. */
export const toolRequire = createRequire(join(realpathSync(tool), "package.json"));

/** @type {(path: string) => Promise<unknown>} */
export const load = (path) => import(pathToFileURL(path).href);

export const bundler = /** @type {typeof import("rolldown")} */ (await load(toolRequire.resolve("rolldown")));
export const { parseSync } = /** @type {typeof import("rolldown/utils")} */ (
  await load(toolRequire.resolve("rolldown/utils"))
);

/**
 * @typedef {object} Package
 * @property {string} [version]
 * @property {Record<string, string>} [dependencies]
 * @property {Record<string, string>} [devDependencies]
 * @property {{ locales?: unknown }} [planhost]
 * @property {boolean} [gypfile]
 * @property {unknown} [napi]
 */

/** @param {string} path */
export function readJson(path) {
  return /** @type {unknown} */ (JSON.parse(readFileSync(path, "utf8").replace(/^\uFEFF/, "")));
}

/** @param {string} folder */
export function readPackage(folder) {
  return /** @type {Package} */ (readJson(join(folder, "package.json")));
}
