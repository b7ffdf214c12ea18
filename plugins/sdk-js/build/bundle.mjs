/** Bundles the author's modules, their packages and the kit into one module. */

import { isBuiltin, SourceMap } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { recordCalls } from "./call-stack.mjs";
import { expandComputedImports, MAY_COMPUTE_IMPORT } from "./computed-imports.mjs";
import { isAuthors, isInternal } from "./modules.mjs";
import { bundler, kit, main, project, readPackage } from "./setup.mjs";
import { parse, walk } from "./syntax.mjs";

/**
 * @typedef {object} Bundled
 * @property {string} code
 * @property {(line: number, column: number) => Origin | undefined} originOf Takes a place in `code`, from 0.
 * @property {string[]} modules Those that left code in the bundle.
 * @property {string[]} inputs The files and folders that were read.
 * @property {Map<string, string[]>} importers For each module, found or not, those that import it.
 * @property {Set<string>} commonJs The modules that use `require` in place of `import`.
 * @property {import("./call-stack.mjs").Site[]} sites
 *
 * @typedef {{ id: string, line: number }} Origin A module, and a line of it from 1.
 */

export const UNICODE_CLASS = /\\[pP]\{/;

/** @returns {Promise<Bundled>} */
export async function bundle() {
  /** @type {Bundled["sites"]} */
  const sites = [];
  /** @type {Set<string>} */
  const folders = new Set();
  /** @type {Bundled["importers"]} */
  const importers = new Map();
  /** @type {Set<string>} */
  const commonJs = new Set();
  /** @type {string[]} */
  const unresolved = [];
  const build = await bundler.rolldown({
    input: join(kit, "src/main.ts"),
    platform: "browser",
    external: /^(wasi|planhost):/,
    resolve: {
      alias: { planhost: join(kit, "src/index.ts"), "planhost-plugin-source": main },
      // A package's build for workers does without the DOM.
      conditionNames: ["worker", "browser", "default"],
    },
    plugins: [leaveOutNode(), rewrite(sites, folders), noteImporters(importers, commonJs)],
    onLog(level, log, report) {
      if (log.code !== "UNRESOLVED_IMPORT") report(level, log);
      // What a package lacks matters only if the plugin uses that part of it, which the survey finds out.
      else if (isAuthors(resolve(log.id ?? ""))) unresolved.push(log.message);
    },
  });
  const { output } = await build.generate({
    dir: project,
    format: "esm",
    codeSplitting: false,
    sourcemap: "hidden",
    sourcemapExcludeSources: true,
  });
  if (unresolved.length > 0) {
    throw new Error(`${unresolved.join("\n")}\nIf it is a package, add it to \`dependencies\` in package.json.`);
  }
  const [{ code, map, moduleIds }] = output;
  const sourceMap = new SourceMap(/** @type {import("node:module").SourceMapPayload} */ (/** @type {unknown} */ (map)));
  const ids = new Map(map?.sources.map((source) => [source, resolve(project, source ?? "")]));
  /** @type {Bundled["originOf"]} */
  const originOf = (line, column) => {
    const entry = sourceMap.findEntry(line, column);
    if (!("originalSource" in entry) || entry.generatedLine !== line) return undefined;
    const id = ids.get(entry.originalSource);
    return id === undefined || isInternal(id) ? undefined : { id, line: entry.originalLine + 1 };
  };
  // A module that left no code today may have some after its next edit. The project's folder holds the output.
  const inputs = [...importers.keys(), ...folders].filter((id) => isAbsolute(id) && !join(project, "/").startsWith(id));
  return { code, originOf, modules: moduleIds.filter((id) => !isInternal(id)), inputs, importers, commonJs, sites };
}

/**
 * Leaves Node's modules and addons as imports. Only those that the plugin uses stay in the bundle, and are refused.
 *
 * @returns {import("rolldown").Plugin}
 */
function leaveOutNode() {
  const { dependencies, devDependencies } = readPackage(project);
  const declared = { ...dependencies, ...devDependencies };
  return {
    name: "leave-out-node",
    async resolveId(id, importer, { kind }) {
      if (!isBuiltin(id) && !id.startsWith("node:") && !id.endsWith(".node")) return null;
      // The author may have declared a package that stands in, and a package may name its own for browsers.
      const bare = id.replace(/^node:/, "");
      const found = await this.resolve(bare in declared ? bare : id, importer, { kind });
      if (found !== null && !found.id.endsWith(".node")) return found;
      return { id, external: true, moduleSideEffects: false };
    },
  };
}

/**
 * @param {Bundled["sites"]} sites
 * @param {Set<string>} folders
 * @returns {import("rolldown").Plugin}
 */
function rewrite(sites, folders) {
  return {
    name: "rewrite",
    transform: {
      filter: { id: /\.[cm]?[jt]sx?$/ },
      async handler(code, id) {
        const mayChange = isAuthors(id) || UNICODE_CLASS.test(code) || MAY_COMPUTE_IMPORT.test(code);
        const program = mayChange && !isInternal(id) ? parse(id, code) : undefined;
        if (program === undefined) return null;
        const edits = new bundler.RolldownMagicString(code);
        constructUnicodePatterns(program, edits);
        for (const folder of await expandComputedImports(program, edits, id, this)) folders.add(folder);
        if (isAuthors(id)) {
          keepVariables(program, edits);
          recordCalls(program, edits, id, sites);
        }
        if (!edits.hasChanged()) return null;
        return { code: edits.toString(), map: edits.generateMap({ source: id, hires: "boundary" }).toString() };
      },
    },
  };
}

/**
 * The bundler moves a variable's value into the next statement if only that uses it, and a failure there would then name
 * the wrong line. It moves nothing past `debugger`, which the engine ignores.
 *
 * @param {import("./syntax.mjs").Node} program
 * @param {import("./syntax.mjs").Edits} edits
 */
function keepVariables(program, edits) {
  walk(program, (node) => {
    if (node.type !== "BlockStatement" && node.type !== "SwitchCase") return;
    const statements = node.type === "SwitchCase" ? node.consequent : node.body;
    statements.forEach((statement, index) => {
      if (statements[index - 1]?.type === "VariableDeclaration") edits.appendLeft(statement.start, ";debugger;");
    });
  });
}

/**
 * The engine cannot parse `/\p{L}/u`. As a call of `RegExp`, it goes through the polyfill.
 *
 * @param {import("./syntax.mjs").Node} program
 * @param {import("./syntax.mjs").Edits} edits
 */
function constructUnicodePatterns(program, edits) {
  walk(program, (node) => {
    if (node.type !== "Literal" || !("regex" in node)) return;
    const { pattern, flags } = node.regex;
    if (!UNICODE_CLASS.test(pattern) || !/[uv]/.test(flags)) return;
    edits.update(
      node.start,
      node.end,
      ` /* @__PURE__ */ new globalThis.RegExp(${JSON.stringify(pattern)}, "${flags}")`,
    );
  });
}

/**
 * @param {Bundled["importers"]} importers
 * @param {Bundled["commonJs"]} commonJs
 * @returns {import("rolldown").Plugin}
 */
function noteImporters(importers, commonJs) {
  return {
    name: "note-importers",
    buildEnd() {
      for (const id of this.getModuleIds()) {
        const { importedIds = [], dynamicallyImportedIds = [], inputFormat } = this.getModuleInfo(id) ?? {};
        if (inputFormat === "cjs") commonJs.add(id);
        for (const imported of [...importedIds, ...dynamicallyImportedIds]) {
          importers.set(imported, [...(importers.get(imported) ?? []), id]);
        }
      }
    },
  };
}
