/** The table of Unicode classes, from the data of regexpu, which comes with componentize-js. */

import { createRequire } from "node:module";
import { toolRequire } from "../setup.mjs";

/**
 * @typedef {{ characters: { data: number[] }, strings?: string[] }} Property `data` lists the edges of its ranges.
 * @typedef {import("../../src/polyfills/regexp.ts").Classes} Classes
 */

export const unicodeClasses = { source: import.meta.url, make };

/** @returns {Classes} */
function make() {
  const jco = createRequire(toolRequire.resolve("@bytecodealliance/jco"));
  /** @type {(name: string) => unknown} */
  const load = createRequire(jco.resolve("regexpu-core"));
  const groups = /** @type {Map<string, string[]>} */ (load("regenerate-unicode-properties"));
  const propertyAliases = /** @type {Map<string, string>} */ (load("unicode-property-aliases-ecmascript"));
  const valueAliases = /** @type {Map<string, Map<string, string>>} */ (
    load("unicode-match-property-value-ecmascript/data/mappings.js")
  );

  /** @type {Classes} */
  const classes = { names: {}, sets: [] };
  for (const [group, values] of groups) {
    const named = valueAliases.has(group) ? spellings(group, propertyAliases).map((name) => `${name}=`) : [];
    const prefixes = group.startsWith("Script") ? named : ["", ...named];
    for (const value of values) {
      const { characters, strings } = /** @type {Property} */ (
        load(`regenerate-unicode-properties/${group}/${value}.js`)
      );
      const steps = characters.data
        .map((edge, index, edges) => (edge - (edges[index - 1] ?? 0)).toString(36))
        .join(" ");
      for (const name of spellings(value, valueAliases.get(group) ?? propertyAliases)) {
        for (const prefix of prefixes) classes.names[prefix + name] = classes.sets.length;
      }
      classes.sets.push(strings === undefined ? { steps } : { steps, strings });
    }
  }
  return classes;
}

/** @type {(name: string, aliases: Map<string, string>) => string[]} */
function spellings(name, aliases) {
  return [name, ...[...aliases].filter(([, meant]) => meant === name).map(([alias]) => alias)];
}
