/** Chooses the polyfills that a bundle needs, and bundles them. A plugin that needs none gets none. */

import { join } from "node:path";
import { intlSetup, usesIntl } from "./intl.mjs";
import { bundler, kit } from "./setup.mjs";
import { collations } from "./tables/collation.mjs";
import { normalForms } from "./tables/normal-forms.mjs";
import { unicodeClasses } from "./tables/unicode-classes.mjs";
import { chooseLocales } from "./locales.mjs";
import { installed } from "./packages.mjs";
import { table } from "./cache.mjs";

/**
 * @param {import("./survey.mjs").Found} found
 * @returns {Promise<string>} A module that sets them up.
 */
export async function bundlePolyfills(found) {
  const { globals, members, words, mayUseUnicodeClasses } = found;
  /** @type {string[]} */
  const lines = [];
  /** @type {(name: string, data?: string) => void} `data` is JSON, which the engine parses faster than code. */
  const install = (name, data = "null") => {
    const alias = `install${lines.length}`;
    lines.push(`import { install as ${alias} } from ${JSON.stringify(join(kit, `src/polyfills/${name}.ts`))};`);
    lines.push(`${alias}(JSON.parse(${JSON.stringify(data)}));`);
  };

  if (globals.has("Buffer")) {
    const path = JSON.stringify(join(await installed("buffer"), "buffer/index.js"));
    lines.push(`import { Buffer } from ${path};`, "globalThis.Buffer = Buffer;");
  }
  if (mayUseUnicodeClasses) install("regexp", await table(unicodeClasses));
  const collates = members.has("localeCompare") || (words.has("Intl") && words.has("Collator"));
  if (collates || members.has("normalize")) install("normalize", await table(normalForms));
  if (members.has("toLocaleLowerCase") || members.has("toLocaleUpperCase")) install("letter-case");
  if (usesIntl(found)) {
    const { modules, data } = await intlSetup(found, chooseLocales(found));
    lines.push(...modules.map((path) => `import ${JSON.stringify(path)};`));
    install("intl", JSON.stringify(data));
  }
  if (collates) install("collator", await collations(chooseLocales(found)));
  return lines.length === 0 ? "" : bundleText(lines.join("\n"));
}

/** @param {string} source */
async function bundleText(source) {
  const build = await bundler.rolldown({
    input: "polyfills",
    platform: "browser",
    treeshake: false,
    plugins: [
      {
        name: "entry",
        resolveId: (id) => (id === "polyfills" ? "\0polyfills" : null),
        load: (id) => (id === "\0polyfills" ? source : null),
      },
    ],
  });
  // The engine keeps the text of every module.
  const { output } = await build.generate({ format: "esm", minify: { compress: false, mangle: false } });
  return output[0].code;
}
