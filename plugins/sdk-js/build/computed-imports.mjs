/** Bundles every module that an import such as `import("./locale/" + name + ".js")` could ask for. */

import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { specifierOf, textOf, walk } from "./syntax.mjs";

/** Saves parsing most modules of packages. */
export const MAY_COMPUTE_IMPORT = /\b(import|require)\s*\(\s*(\/\*.*?\*\/\s*)*(`|"[^"]*"\s*\+|'[^']*'\s*\+)/;
const EXTENSION = /\.([cm]?[jt]s|json)$/;

/**
 * Turns each such import into a choice between imports that the bundler can follow.
 *
 * @param {import("./syntax.mjs").Node} program
 * @param {import("./syntax.mjs").Edits} edits
 * @param {string} id
 * @param {import("rolldown").PluginContext} context
 * @returns {Promise<string[]>} The folders that were searched.
 */
export async function expandComputedImports(program, edits, id, context) {
  /** @type {[import("./syntax.mjs").Node, import("./syntax.mjs").Node][]} */
  const imports = [];
  walk(program, (node) => {
    const specifier = specifierOf(node, "require");
    if (specifier !== undefined && textOf(specifier) === undefined) imports.push([node, specifier]);
  });

  const folders = [];
  for (const [node, specifier] of imports) {
    const found = candidates(partsOf(specifier), id);
    if (found === undefined) continue;
    const isImport = node.type === "ImportExpression";
    const cases = [];
    for (const name of found.names) {
      // A package need not export all of its files.
      const target = await context.resolve(name, id, { kind: isImport ? "dynamic-import" : "require-call" });
      const text = JSON.stringify(name);
      if (target !== null) cases.push(`case ${text}: return ${isImport ? "import" : "require"}(${text});`);
    }
    if (cases.length === 0) continue;
    const code = isImport ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND";
    const missing = `throw Object.assign(new Error("Cannot find module '" + name + "'"), { code: "${code}" });`;
    const choose = `${isImport ? "async " : ""}(name) => { switch (name) { ${cases.join(" ")} } ${missing} }`;
    // Not a plain call: a line that starts with a bracket would continue the line before it.
    edits.update(node.start, specifier.start, `Reflect.apply(${choose}, null, [`).update(specifier.end, node.end, "])");
    folders.push(found.folder);
  }
  return folders;
}

/**
 * The pieces of a name, with `undefined` for each that is computed.
 *
 * @param {import("./syntax.mjs").Node} node
 * @returns {(string | undefined)[]}
 */
function partsOf(node) {
  if (node.type === "BinaryExpression" && node.operator === "+") return [...partsOf(node.left), ...partsOf(node.right)];
  if (node.type !== "TemplateLiteral") return [textOf(node)];
  return node.quasis.flatMap(({ value, tail }) => (tail ? [value.cooked ?? ""] : [value.cooked ?? "", undefined]));
}

/**
 * The names that fit, if the fixed start of the name is a folder. A computed piece stands for part of one file's
 * or folder's name.
 *
 * @param {(string | undefined)[]} parts
 * @param {string} importer
 */
function candidates(parts, importer) {
  const prefix = /^.*\//.exec(parts[0] ?? "")?.[0];
  if (prefix === undefined) return undefined;
  const roots = prefix.startsWith(".") ? [dirname(importer)] : createRequire(importer).resolve.paths(prefix);
  const folder = roots?.map((root) => join(root, prefix)).find((path) => existsSync(path));
  if (folder === undefined) return undefined;
  const source = parts.map((part) => part?.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") ?? "[^/]+").join("");
  const pattern = new RegExp(`^${source}$`);
  const depth = parts.join("").split("/").length - prefix.split("/").length;
  const files = filesIn(folder, depth).map((file) => prefix + file);
  const names = files.flatMap((file) => [file, file.replace(EXTENSION, ""), file.replace(/\/index\.js$/, "")]);
  return { folder, names: [...new Set(names)].filter((name) => pattern.test(name)) };
}

/**
 * The modules `depth` folders down, and the `index.js` of each folder there.
 *
 * @param {string} folder
 * @param {number} depth
 * @returns {string[]}
 */
function filesIn(folder, depth) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const { name } = entry;
    if (name.startsWith(".") || name === "node_modules") return [];
    if (!entry.isDirectory()) return EXTENSION.test(name) && !/\.d\.[cm]?ts$/.test(name) ? [name] : [];
    if (depth > 0) return filesIn(join(folder, name), depth - 1).map((file) => `${name}/${file}`);
    return existsSync(join(folder, name, "index.js")) ? [`${name}/index.js`] : [];
  });
}
