/** `Intl.Collator` and `localeCompare`. The engine's own `localeCompare` sorts `Z` before `a`. */

import { define, lacksLocale, tagsOf } from "./define.ts";
import { joinKey, type Order, sortKeys } from "./sort-key.js";

export interface Collations {
  orders: Order[];
  /** For each language of this plugin its index in `orders`, or -1 if its rules are more than an `Order` can say. */
  languages: Record<string, number | undefined>;
}

/** Sorting compares each text many times. */
const MAX_REMEMBERED = 500_000;
const MAY_CHANGE_FORM = /[\u0300-\uffff]/;
const SENSITIVITIES = ["base", "accent", "case", "variant"];

export function install({ orders, languages }: Collations): void {
  const keyMakers = orders.map(sortKeys);
  const languageOf = (tag: string): string => tag.toLowerCase().split("-")[0] ?? "";
  /** An extension such as `-u-co-phonebk` changes the rules, and so does Canada for French. */
  const keysFor = (tag: string) => (/-u-|^fr-ca/i.test(tag) ? undefined : keyMakers[languages[languageOf(tag)] ?? -1]);
  const comparers = new Map<string, (a: unknown, b: unknown) => number>();

  function resolve(locales?: Intl.LocalesArgument, options: Intl.CollatorOptions = {}): Intl.ResolvedCollatorOptions {
    const [locale = "en"] = tagsOf(locales);
    const { usage = "sort", sensitivity = "variant", numeric, ignorePunctuation, caseFirst, collation } = options;
    if (!(languageOf(locale) in languages)) throw lacksLocale(locale);
    if (keysFor(locale) === undefined) throw new RangeError(`a plugin cannot sort by the rules of "${locale}"`);
    if (!SENSITIVITIES.includes(sensitivity)) throw new RangeError(`invalid sensitivity "${sensitivity}"`);
    if (ignorePunctuation || caseFirst === "upper" || collation !== undefined) {
      throw new RangeError('a plugin cannot sort with `ignorePunctuation`, `collation` or `caseFirst: "upper"`');
    }
    const fixed = { ignorePunctuation: false, caseFirst: "false", collation: "default" } as const;
    return { locale, usage, sensitivity, numeric: Boolean(numeric), ...fixed };
  }

  function comparer({ locale, sensitivity, numeric }: Intl.ResolvedCollatorOptions) {
    const makeKey = keysFor(locale) ?? (() => ["", "", ""]);
    const keys = new Map<unknown, string>();
    const keyOf = (value: unknown): string => {
      const text = MAY_CHANGE_FORM.test(String(value)) ? String(value).normalize() : String(value);
      const parts = makeKey(text, numeric);
      if (sensitivity === "base" || sensitivity === "case") parts[1] = "";
      if (sensitivity === "base" || sensitivity === "accent") parts[2] = "";
      if (sensitivity === "case") parts[2] = Array.from(text, (one) => Number(one !== one.toLowerCase())).join("");
      const key = joinKey(parts);
      if (keys.size === MAX_REMEMBERED) keys.clear();
      if (typeof value === "string") keys.set(value, key);
      return key;
    };
    return (a: unknown, b: unknown) => {
      const first = keys.get(a) ?? keyOf(a);
      const second = keys.get(b) ?? keyOf(b);
      return first < second ? -1 : first > second ? 1 : 0;
    };
  }

  function comparerFor(locales?: Intl.LocalesArgument, options?: Intl.CollatorOptions) {
    const name = JSON.stringify([tagsOf(locales), options]);
    let compare = comparers.get(name);
    if (compare === undefined) comparers.set(name, (compare = comparer(resolve(locales, options))));
    return compare;
  }

  // Not a class, since it may be called without `new`.
  function Collator(locales?: Intl.LocalesArgument, options?: Intl.CollatorOptions): unknown {
    const members = { compare: comparerFor(locales, options), resolvedOptions: () => resolve(locales, options) };
    return Object.setPrototypeOf(members, Collator.prototype as object);
  }
  Collator.supportedLocalesOf = (locales: Intl.LocalesArgument) => tagsOf(locales).filter((tag) => keysFor(tag));

  const usual = comparerFor();
  if (!("Intl" in globalThis)) define(globalThis, { Intl: {} });
  define(Intl, { Collator });
  define(String.prototype, {
    localeCompare(this: unknown, other: unknown, locales?: Intl.LocalesArgument, options?: Intl.CollatorOptions) {
      return (locales === undefined && options === undefined ? usual : comparerFor(locales, options))(this, other);
    },
  });
}
