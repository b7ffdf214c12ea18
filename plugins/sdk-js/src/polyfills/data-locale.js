/** Finds the data that serves a locale. The build and the plugin must agree on it. */

/**
 * Gives `de` for `de-DE`, `de-AT` for itself, and `zh-Hant` for `zh-TW`.
 *
 * @param {Intl.Locale} locale
 * @param {string[]} known The locales that have data of their own.
 */
export function dataLocaleOf(locale, known) {
  const { language, region } = locale;
  const { script } = locale.maximize();
  const hasUsualScript = script === new Intl.Locale(language).maximize().script;
  const names = hasUsualScript
    ? [[language, region], [language, script, region], [language]]
    : [[language, script, region], [language, script], [language]];
  return names.map((parts) => parts.filter(Boolean).join("-")).find((name) => known.includes(name));
}
