/** Fails the build of a plugin that needs what no plugin has, naming the package and what to use instead. */

import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { isAuthors, packageOf, shown } from "./modules.mjs";
import { readPackage } from "./setup.mjs";

const NO_SOCKETS = "A plugin has no sockets. Use the global `fetch`, or a package that is built on it.";
const NO_THREADS = "A plugin has no threads. Do the work in the action; a plan can run several calls at once.";
const NO_ADDONS = "A plugin cannot load native code. Use a package in pure JavaScript, or write the plugin in Rust.";
const NO_FILES =
  "A plugin is one file. `import` its data instead, such as a .json or .txt file, which is then bundled.";
const OTHERWISE = "A plugin has no Node.js modules. Use a package that also works in a browser.";

/** @type {(name: string, from?: string) => string} */
const standIn = (name, from) =>
  `Run \`npm install ${from === undefined ? name : `${name}@npm:${from}`}\`: that package then stands in for it.`;

/** Modules and globals, with the advice for each. */
const ADVICE = Object.entries({
  "net tls dgram dns http https http2 WebSocket XMLHttpRequest": NO_SOCKETS,
  "worker_threads cluster Worker SharedWorker": NO_THREADS,
  "__dirname __filename": NO_FILES,
  WebAssembly: NO_ADDONS,
  child_process: "A plugin cannot start programs. Use a package that does the work in JavaScript.",
  fs: "Use `files` from the kit, and a package that takes text or bytes in place of a path.",
  crypto: "Use the global `crypto`, or a package in pure JavaScript such as `@noble/hashes`.",
  zlib: "Use the global `CompressionStream` and `DecompressionStream`, or the package `fflate`.",
  url: "Use the global `URL`.",
  querystring: "Use the global `URLSearchParams`.",
  "process os": "Use `env` and `setting` from the kit.",
  path: standIn("path", "path-browserify"),
  stream: standIn("stream", "stream-browserify"),
  ...Object.fromEntries(["assert", "buffer", "events", "string_decoder", "util"].map((name) => [name, standIn(name)])),
});

/** What some packages give to browsers in place of their code. */
const ONLY_THROWS = /^\s*(["']use strict["'];?)?\s*module\.exports\s*=\s*function\s*\w*\s*\([^)]*\)\s*\{\s*throw\b/;

/**
 * @param {import("./bundle.mjs").Bundled} bundled
 * @param {import("./survey.mjs").Found} found
 */
export function refuseWhatCannotWork({ importers, modules }, { needs }) {
  /** @type {{ dependency: string | undefined, advice: string, text: string }[]} */
  const refusals = [];
  /** @type {(id: string, line: number | undefined, reason: [string, string]) => void} */
  const refuse = (id, line, reason) => {
    const chain = packagesDownTo(id, importers);
    const addon = chain.find(({ folder }) => isAddon(folder));
    const names = chain.slice(0, addon && chain.indexOf(addon) + 1).map(({ name }) => `\`${name}\``);
    const [problem, advice] = addon === undefined ? reason : ["is a native addon", NO_ADDONS];
    const who = names.length === 0 ? "the plugin" : `the package ${names.join(", which imports ")}`;
    const place = shown(id) + (line === undefined ? "" : `:${line}`);
    const text = `${who}${names.length > 1 ? ", which" : ""} ${problem} (${place})\n  ${advice}`;
    const dependency = names[0];
    const isNew = !refusals.some((other) => other.dependency === dependency && other.advice === advice);
    if (isNew) refusals.push({ dependency, advice, text });
  };

  for (const need of needs) {
    const reason = reasonAgainst(need);
    if (reason !== undefined) refuse(need.id, need.line, reason);
  }
  const owners = modules.map((id) => packageOf(id)?.folder);
  for (const [index, id] of modules.entries()) {
    const isAlone = owners[index] !== undefined && owners.indexOf(owners[index]) === owners.lastIndexOf(owners[index]);
    if (isAlone && existsSync(id) && ONLY_THROWS.test(readFileSync(id, "utf8"))) {
      refuse(id, undefined, ["works only in Node.js", `${OTHERWISE} For the network, use the global \`fetch\`.`]);
    }
  }
  // Advice on a package's small needs would mislead if it cannot work anyway.
  const hopeless = refusals.filter(({ advice }) => [NO_SOCKETS, NO_THREADS, NO_ADDONS].includes(advice));
  const isMoot = (/** @type {(typeof refusals)[number]} */ one) =>
    !hopeless.includes(one) && hopeless.some(({ dependency }) => dependency && dependency === one.dependency);
  const lines = refusals.filter((one) => !isMoot(one)).map(({ text }) => text);
  if (lines.length > 0) throw new Error(lines.join("\n"));
}

/**
 * @param {import("./survey.mjs").Need} need
 * @returns {[problem: string, advice: string] | undefined}
 */
function reasonAgainst({ kind, name, id }) {
  const [bare = ""] = name.replace(/^node:/, "").split("/");
  const advice = ADVICE.find(([names]) => names.split(" ").includes(bare))?.[1];
  switch (kind) {
    case "global":
      // Parsers tend to have a way to download their input too, which the bundler cannot drop.
      if (name === "XMLHttpRequest" && !isAuthors(id)) return undefined;
      return advice === undefined || name === "process" ? undefined : [`needs \`${name}\``, advice];
    case "file":
      return ["looks for a file beside its source", NO_FILES];
    case "computed-module":
      return [
        "imports a module by a name that the build cannot work out",
        "Start the name with a folder that exists, as in import(`./locales/${name}.js`), or import each module by name.",
      ];
    case "module":
      if (name.endsWith(".node")) return ["loads a native addon", NO_ADDONS];
      if (isBuiltin(name) || name.startsWith("node:")) return [`needs \`node:${bare}\``, advice ?? OTHERWISE];
      return [`needs \`${name}\`, which cannot be found`, "If it is a package, add it to `dependencies`."];
  }
}

/**
 * The packages on a shortest way from the author's code to this module.
 *
 * @param {string} id
 * @param {Map<string, string[]>} importers
 */
function packagesDownTo(id, importers) {
  const ways = new Map([[id, [id]]]);
  for (const [module, way] of ways) {
    if (isAuthors(module)) {
      const packages = way.flatMap((step) => packageOf(step) ?? []);
      return packages.filter(({ name }, index) => name !== packages[index - 1]?.name);
    }
    for (const importer of importers.get(module) ?? []) if (!ways.has(importer)) ways.set(importer, [importer, ...way]);
  }
  return [];
}

/** @param {string} folder */
function isAddon(folder) {
  const { gypfile, napi } = readPackage(folder);
  return gypfile === true || napi !== undefined || existsSync(join(folder, "binding.gyp"));
}
