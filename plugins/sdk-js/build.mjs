/**
 * Bundles a plugin with the kit, and makes a component of it. `planhost build` runs it in the project's folder:
 *
 *     node build.mjs COMPONENTIZE_JS_FOLDER MAIN_MODULE OUTPUT INPUT_LIST
 *
 * INPUT_LIST gets the path of every file and folder that the bundle depends on, one a line.
 */

import { writeFile } from "node:fs/promises";
import process from "node:process";
import { bundle } from "./build/bundle.mjs";
import { placeTable, withPlaces } from "./build/places.mjs";
import { bundlePolyfills } from "./build/polyfills.mjs";
import { refuseWhatCannotWork } from "./build/refusals.mjs";
import { inputList, output } from "./build/setup.mjs";
import { snapshot } from "./build/snapshot.mjs";
import { survey } from "./build/survey.mjs";

async function build() {
  const bundled = await bundle();
  const found = survey(bundled);
  refuseWhatCannotWork(bundled, found);
  const polyfills = await bundlePolyfills(found);
  const facts = { places: placeTable(bundled), sites: JSON.stringify(bundled.sites), globals: [...found.globals] };
  // One line, as the table of places expects. `src/facts.ts` and `src/call-stack.ts` describe these variables.
  const head = `import "./polyfills.js"; var planhost$facts = ${JSON.stringify(facts)}, planhost$slots, planhost$depth, planhost$Frame;`;
  const modules = { "bundle.js": `${head}\n${bundled.code}`, "polyfills.js": polyfills };
  const component = await snapshot(modules).catch((/** @type {unknown} */ error) => {
    throw new Error(withPlaces(messageOf(error), bundled));
  });
  await writeFile(output, component);
  await writeFile(inputList, bundled.inputs.join("\n"));
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

try {
  await build();
} catch (error) {
  process.stderr.write(`${messageOf(error)}\n`);
  process.exitCode = 1;
}
