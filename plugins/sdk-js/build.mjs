/**
 * Bundles a plugin with the kit, and makes a component of it. `planhost build` runs it in the project's folder:
 *
 *     node build.mjs COMPONENTIZE_JS_FOLDER MAIN_MODULE OUTPUT INPUT_LIST
 *
 * INPUT_LIST gets the path of every file that went into the bundle, one a line.
 */

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createRequire, SourceMap } from "node:module";
import { tmpdir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";

const kit = fileURLToPath(new URL(".", import.meta.url));
const project = process.cwd();
const [tool = "", main = "", output = "", inputList = ""] = process.argv.slice(2).map((path) => resolve(path));

/** @type {(path: string) => Promise<unknown>} */
const load = (path) => import(pathToFileURL(path).href);

/** @returns {Promise<import("rolldown").OutputChunk>} */
async function bundle() {
  // The tool may be installed outside the project; the bundler comes with it.
  const bundler = createRequire(join(tool, "package.json")).resolve("rolldown");
  const { rolldown } = /** @type {typeof import("rolldown")} */ (await load(bundler));
  const build = await rolldown({
    input: join(kit, "src/main.ts"),
    platform: "browser",
    external: /^(wasi|planhost):/,
    resolve: { alias: { planhost: join(kit, "src/index.ts"), "planhost-plugin-source": main } },
    onLog(level, log, report) {
      if (log.code !== "UNRESOLVED_IMPORT") report(level, log);
      else report("error", `${log.message}\nA plugin has no Node.js modules; a package needs \`npm install\`.`);
    },
  });
  const generated = await build.generate({ dir: project, format: "esm", codeSplitting: false, sourcemap: "hidden" });
  return generated.output[0];
}

/**
 * For each line of the bundle that the author wrote, its file and line.
 *
 * @param {import("rolldown").OutputChunk} chunk
 * @returns {Record<string, string>}
 */
function sourceLines({ code, map }) {
  const sourceMap = new SourceMap(/** @type {import("node:module").SourceMapPayload} */ (/** @type {unknown} */ (map)));
  /** @type {Record<string, string>} */
  const lines = {};
  for (const [index, line] of code.split("\n").entries()) {
    const entry = sourceMap.findEntry(index, line.length);
    if (!("originalSource" in entry) || entry.generatedLine !== index) continue;
    const file = resolve(project, entry.originalSource);
    if (file.startsWith(kit) || file.includes("node_modules")) continue;
    lines[index + 1] = `${relative(project, file)}:${String(entry.originalLine + 1)}`;
  }
  return lines;
}

/** Two faults in the bindings that the tool generates, each with what to write instead. */
const REPAIRS = {
  // Text that starts with U+FEFF would lose it.
  "const TEXT_DECODER_UTF8 = new TextDecoder();":
    'const TEXT_DECODER_UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });',
  // Text is measured in an interpreted loop, in which an output of 4 MB would use up all of a call's fuel.
  "  let len = 0;\n  let codepoints = 0;\n  for (let i = 0; i < s.length; i++) {":
    "  let len = TEXT_ENCODER_UTF8.encode(s).length;\n  let codepoints = 0;\n  for (let i = 0; false; ) {",
};

async function repairBindings() {
  const { splicer } = /** @type {{ splicer: { spliceBindings: (...args: unknown[]) => { jsBindings: string } } }} */ (
    await load(join(tool, "lib/spidermonkey-embedding-splicer.js"))
  );
  const { spliceBindings } = splicer;
  splicer.spliceBindings = (...args) => {
    const spliced = spliceBindings(...args);
    for (const [fault, repair] of Object.entries(REPAIRS)) {
      if (!spliced.jsBindings.includes(fault))
        throw new Error(`the kit needs componentize-js 0.23.0, and ${tool} is not`);
      spliced.jsBindings = spliced.jsBindings.replace(fault, repair);
    }
    return spliced;
  };
}

/**
 * @param {string} code
 * @returns {Promise<Uint8Array>}
 */
async function makeComponent(code) {
  await repairBindings();
  const { componentize } = /** @type {typeof import("@bytecodealliance/componentize-js")} */ (
    await load(join(tool, "src/componentize.js"))
  );
  // The tool splits its source's path at spaces, which a project's path may have.
  const folder = await mkdtemp(join(tmpdir(), "planhost-"));
  try {
    const sourcePath = join(folder, "bundle.js");
    await writeFile(sourcePath, code);
    const options = { sourcePath, witPath: join(kit, "wit"), worldName: "kit" };
    return (await componentize({ ...options, disableFeatures: ["fetch-event"] })).component;
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** @type {Record<string, string>} */
let lines = {};
try {
  const chunk = await bundle();
  lines = sourceLines(chunk);
  const component = await makeComponent(`${chunk.code}\nconst PLANHOST_SOURCE_LINES = ${JSON.stringify(lines)};\n`);
  await writeFile(output, component);
  await writeFile(inputList, chunk.moduleIds.filter((id) => isAbsolute(id)).join("\n"));
} catch (error) {
  const message = error instanceof Error ? error.message : String(error);
  const placed = message.replace(
    /\S*bundle\.js:(\d+):\d+/g,
    (_, /** @type {string} */ line) => lines[line] ?? "(the kit)",
  );
  process.stderr.write(`${placed}\n`);
  process.exitCode = 1;
}
