/** Chooses the parts of FormatJS, which stands in for `Intl`, and their data. */

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { dataLocaleOf } from "../src/polyfills/data-locale.js";
import { installed } from "./packages.mjs";

/** The members of `Intl` in the order in which they load, each with what else calls for it. */
const PARTS = {
  PluralRules: ["NumberFormat"],
  NumberFormat: ["RelativeTimeFormat", "DurationFormat", "DateTimeFormat", "toLocaleString"],
  ListFormat: ["DurationFormat"],
  DateTimeFormat: ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"],
  RelativeTimeFormat: [],
  DisplayNames: [],
  DurationFormat: [],
  Segmenter: [],
  supportedValuesOf: [],
};
/** Every part needs these. */
const BASE = ["getCanonicalLocales", "Locale"];

/** @type {(name: string, found: import("./survey.mjs").Found) => boolean} */
function isUsed(name, found) {
  if (name.startsWith("toLocale")) return found.members.has(name);
  const callers = Object.entries(PARTS).find(([part]) => part === name)?.[1] ?? [];
  return (found.words.has("Intl") && found.words.has(name)) || callers.some((caller) => isUsed(caller, found));
}

/** @param {import("./survey.mjs").Found} found */
export function usesIntl(found) {
  return [...BASE, ...Object.keys(PARTS)].some((part) => isUsed(part, found));
}

/**
 * @param {import("./survey.mjs").Found} found
 * @param {string[]} locales
 * @returns {Promise<{ modules: string[], data: import("../src/polyfills/intl.ts").Locales }>}
 */
export async function intlSetup(found, locales) {
  const packages = await installed("@formatjs/");
  /** @type {(part: string, path: string) => string} */
  const fileOf = (part, path) => join(packages, `@formatjs/intl-${part.toLowerCase()}`, path);
  const files = readdirSync(fileOf("DateTimeFormat", "locale-data"));
  const known = files.filter((file) => file.endsWith(".js")).map((file) => file.slice(0, -".js".length));
  const included = [...new Set(locales.flatMap((tag) => dataLocaleOf(new Intl.Locale(tag), known) ?? []))];

  const parts = [...BASE, ...Object.keys(PARTS).filter((part) => isUsed(part, found))];
  const modules = parts.flatMap((part) => [
    fileOf(part, "polyfill-force.js"),
    // Plural rules are kept by language.
    ...included.flatMap((name) => {
      const paths = [name, new Intl.Locale(name).language, "und"].map((one) => fileOf(part, `locale-data/${one}.js`));
      return paths.find((path) => existsSync(path)) ?? [];
    }),
  ]);
  if (parts.includes("DateTimeFormat")) modules.push(fileOf("DateTimeFormat", "add-all-tz.js"));
  /** @type {(name: string) => [string, string]} */
  const withCalendar = (name) => [name, new Intl.DateTimeFormat(name).resolvedOptions().calendar];
  return { modules, data: { known, calendars: Object.fromEntries(included.map(withCalendar)) } };
}
