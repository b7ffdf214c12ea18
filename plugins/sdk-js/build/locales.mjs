/** Chooses the locales whose data goes into a plugin. */

import { project, readPackage } from "./setup.mjs";

/** Such as `de`, `pt-BR`, `zh-Hant-TW` or `en-u-hc-h23`. */
const LOCALE = /^[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Za-z]{2}|-\d{3})?(-u(-[a-z\d]{2,8})+)?$/;
/** More than this are a table of languages, and not what the code formats in. */
const MAX_SPELT_OUT = 20;

/**
 * English, those that package.json lists, and those that the author's code spells out.
 *
 * @param {import("./survey.mjs").Found} found
 */
export function chooseLocales({ ownTexts }) {
  const listed = readPackage(project).planhost?.locales ?? [];
  if (!Array.isArray(listed))
    throw new Error('`planhost.locales` in package.json must be a list, such as ["de", "fr-CA"]');
  for (const tag of /** @type {unknown[]} */ (listed)) {
    if (!isLocale(tag))
      throw new Error(`${JSON.stringify(tag)} in \`planhost.locales\` is not a known locale, such as "fr-CA"`);
  }
  const spelt = [...ownTexts].filter(isLocale);
  return [...new Set(["en", ...listed.filter(isLocale), ...(spelt.length > MAX_SPELT_OUT ? [] : spelt)])];
}

/**
 * @param {unknown} tag
 * @returns {tag is string}
 */
function isLocale(tag) {
  return typeof tag === "string" && LOCALE.test(tag) && Intl.DateTimeFormat.supportedLocalesOf(tag).length > 0;
}
