/**
 * Runs a bundle's top level in the engine, and makes a component of the memory that it leaves.
 *
 * All plugins have the same WebAssembly code. So a component is the cached template with another memory.
 */

import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bindingsOf, prepareEngine } from "./engine.mjs";
import { load, readJson, toolRequire } from "./setup.mjs";

const HEADER_SIZE = 8;
/** A component's section that holds a core module. The first of them is the engine. */
const CORE_MODULE = 1;
/** The sections of a core module that a snapshot changes: memories, globals, data and the count of data. */
const STATE = [5, 6, 11, 12];

/** @param {Record<string, string>} modules The text of each, by file name. The engine starts at `bundle.js`. */
export async function snapshot(modules) {
  const engine = await prepareEngine();
  const state = sectionsOf(await runTopLevel(engine, modules)).filter(({ id }) => STATE.includes(id));
  const template = await readFile(join(engine, "template.wasm"));
  const core = sectionsOf(template).find(({ id }) => id === CORE_MODULE);
  if (core === undefined) throw new Error(`${engine} is damaged: remove it`);
  return replaceSections(template, [{ id: CORE_MODULE, body: replaceSections(core.body, state) }]);
}

/**
 * @param {string} engine
 * @param {Record<string, string>} modules
 */
async function runTopLevel(engine, modules) {
  const wizer = /** @type {{ default: string }} */ (await load(toolRequire.resolve("@bytecodealliance/wizer")));
  const folder = await mkdtemp(join(tmpdir(), "planhost-"));
  try {
    const files = { ...modules, "bindings.js": bindingsOf(engine) };
    for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
    const variables = /** @type {Record<string, string>} */ (readJson(join(engine, "environment.json")));
    const flags = ["--allow-wasi", "--inherit-env=true", "--wasm-bulk-memory=true", "--init-func=componentize.wizer"];
    const paths = ["--mapdir=/::.", "-o=snapshot.wasm", join(engine, "engine.wasm")];
    const { status, error, stdout, stderr } = spawnSync(wizer.default, [...flags, ...paths], {
      cwd: folder,
      env: { ...variables, SOURCE_NAME: "bundle.js" },
      input: "--initializer-script-path /bindings.js bundle.js",
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    if (error !== undefined) throw error;
    // What follows the script's own error is a backtrace of the engine.
    const [cause = ""] = stderr.split("Error: the `componentize.wizer` function trapped");
    if (status !== 0) throw new Error(stdout + (cause.trim() || stderr));
    return await readFile(join(folder, "snapshot.wasm"));
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** @typedef {{ id: number, body: Buffer }} Section */

/** @param {Buffer} binary A component or a core module. */
function sectionsOf(binary) {
  /** @type {Section[]} */
  const sections = [];
  for (let at = HEADER_SIZE; at < binary.length;) {
    const id = binary.readUInt8(at++);
    let size = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
      byte = binary.readUInt8(at++);
      size += (byte % 128) * scale;
    }
    sections.push({ id, body: binary.subarray(at, at + size) });
    at += size;
  }
  return sections;
}

/**
 * @param {Buffer} binary
 * @param {Section[]} replacements Each takes the place of the first section with its id.
 */
function replaceSections(binary, replacements) {
  const bodies = new Map(replacements.map(({ id, body }) => [id, body]));
  const parts = sectionsOf(binary).flatMap((section) => {
    const body = bodies.get(section.id) ?? section.body;
    bodies.delete(section.id);
    return [Buffer.from([section.id, ...leb128(body.length)]), body];
  });
  return Buffer.concat([binary.subarray(0, HEADER_SIZE), ...parts]);
}

/** @type {(size: number) => number[]} */
const leb128 = (size) => (size < 128 ? [size] : [128 + (size % 128), ...leb128(Math.floor(size / 128))]);
