/** `toLocaleLowerCase` and `toLocaleUpperCase`. The engine's own ignore the locale. */

import { define, tagsOf } from "./define.ts";

/** Turkish and Azerbaijani have an `i` with a dot and one without, in both cases. */
function hasDotlessI(locales: Intl.LocalesArgument, unsupported: string[]): boolean {
  const [language = ""] = (tagsOf(locales)[0] ?? "").toLowerCase().split("-");
  if (unsupported.includes(language)) throw new RangeError(`a plugin lacks the rules of letter case for "${language}"`);
  return language === "tr" || language === "az";
}

export function install(): void {
  define(String.prototype, {
    toLocaleLowerCase(this: unknown, locales?: Intl.LocalesArgument) {
      const text = String(this);
      if (!hasDotlessI(locales, ["lt"])) return text.toLowerCase();
      return text
        .replace(/İ|I\u0307/g, "i")
        .replaceAll("I", "ı")
        .toLowerCase();
    },
    toLocaleUpperCase(this: unknown, locales?: Intl.LocalesArgument) {
      const text = String(this);
      return (hasDotlessI(locales, ["el", "lt"]) ? text.replaceAll("i", "İ") : text).toUpperCase();
    },
  });
}
