/** Prepares the engine for the kit's world. That takes componentize-js many seconds, so it is done once and cached. */

import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cached } from "./cache.mjs";
import { kit, load, readPackage, tool } from "./setup.mjs";

const VERSION = "0.23.0";

/** Two faults in the bindings that the tool generates, each with what to write instead. */
const REPAIRS = {
  // Text that starts with U+FEFF would lose it.
  "const TEXT_DECODER_UTF8 = new TextDecoder();":
    'const TEXT_DECODER_UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });',
  // Text is measured in an interpreted loop, in which an output of 4 MB would use up all of a call's fuel.
  "  let len = 0;\n  let codepoints = 0;\n  for (let i = 0; i < s.length; i++) {":
    "  let len = TEXT_ENCODER_UTF8.encode(s).length;\n  let codepoints = 0;\n  for (let i = 0; false; ) {",
};

/** Only the bindings can reach the linear memory. `src/imports.d.ts` describes this module. */
const MEMORY_MODULE = `
defineBuiltinModule("planhost:kit/memory", {
  share(text) {
    const { ptr, len } = _utf8AllocateAndEncode(text, $realloc, $memory);
    const show = () => $dealloc($import_planhost_plugin_host_1_0_0$setting(ptr, len));
    return { buffer: $memory.buffer, start: ptr, show };
  },
});
`;

/**
 * @typedef {{ params: string[], ret?: string, paramptr: boolean, retptr: boolean, retsize: number }} Signature
 * @typedef {object} Spliced
 * @property {Uint8Array} wasm
 * @property {string} jsBindings
 * @property {[string, Signature][]} exports
 * @property {[string, string, number][]} imports
 */

/**
 * A folder that holds:
 *
 * - `engine.wasm`, the engine before it has run any script;
 * - `environment.json`, the variables from which it learns its imports and exports;
 * - `bindings.js`, as the tool generates them;
 * - `template.wasm`, the finished component of a plugin that does nothing.
 */
export function prepareEngine() {
  if (readPackage(tool).version !== VERSION) {
    throw new Error(`the kit needs componentize-js ${VERSION}, and ${tool} is not`);
  }
  const wit = ["wit/kit.wit", "wit/deps/plugin.wit"].map((path) => readFileSync(join(kit, path), "utf8"));
  return cached("engine", [VERSION, ...wit], async (folder) => {
    const { spliced, component } = await componentizeNothing(folder);
    await writeFile(join(folder, "engine.wasm"), spliced.wasm);
    await writeFile(join(folder, "environment.json"), JSON.stringify(environmentOf(spliced)));
    await writeFile(join(folder, "bindings.js"), spliced.jsBindings);
    await writeFile(join(folder, "template.wasm"), component);
  });
}

/** @param {string} engine The folder from `prepareEngine`. */
export function bindingsOf(engine) {
  let bindings = readFileSync(join(engine, "bindings.js"), "utf8");
  for (const [fault, repair] of Object.entries(REPAIRS)) bindings = bindings.replace(fault, repair);
  return bindings + MEMORY_MODULE;
}

/** @param {string} folder */
async function componentizeNothing(folder) {
  const { splicer } = /** @type {{ splicer: { spliceBindings: (...args: unknown[]) => Spliced } }} */ (
    await load(join(tool, "lib/spidermonkey-embedding-splicer.js"))
  );
  const { componentize } = /** @type {typeof import("@bytecodealliance/componentize-js")} */ (
    await load(join(tool, "src/componentize.js"))
  );
  // The tool does not return the engine that it has prepared.
  const { spliceBindings } = splicer;
  /** @type {Spliced | undefined} */
  let spliced;
  splicer.spliceBindings = (...args) => (spliced = spliceBindings(...args));

  const sourcePath = join(folder, "nothing.js");
  await writeFile(sourcePath, "export const actions = { describe() {}, invoke() {}, cleanup() {} };");
  const options = { sourcePath, witPath: join(kit, "wit"), worldName: "kit" };
  const { component } = await componentize({ ...options, disableFeatures: ["fetch-event"] });
  if (spliced === undefined) throw new Error("componentize-js did not prepare its engine");
  return { spliced, component };
}

/** @param {Spliced} spliced */
function environmentOf({ exports, imports }) {
  /** @type {Record<string, string>} */
  const variables = { FEATURE_CLOCKS: "1", EXPORT_CNT: `${exports.length}`, IMPORT_CNT: `${imports.length}` };
  for (const [index, [name, { params, paramptr, ret = "", retptr, retsize }]] of exports.entries()) {
    variables[`EXPORT${index}_NAME`] = name;
    variables[`EXPORT${index}_ARGS`] = (paramptr ? "*" : "") + params.join(",");
    variables[`EXPORT${index}_RET`] = (retptr ? "*" : "") + ret;
    variables[`EXPORT${index}_RETSIZE`] = `${retsize}`;
  }
  for (const [index, [, name, count]] of imports.entries()) {
    variables[`IMPORT${index}_NAME`] = name;
    variables[`IMPORT${index}_ARGCNT`] = `${count}`;
  }
  return variables;
}
