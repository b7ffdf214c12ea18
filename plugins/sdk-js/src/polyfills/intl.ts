/**
 * Wraps FormatJS to throw where it lacks a locale or a calendar, since it would quietly use another, and to reuse
 * formatters, since making one costs as much fuel as using it many times.
 */

import { dataLocaleOf } from "./data-locale.js";
import { define, lacksLocale, tagsOf } from "./define.ts";

export interface Locales {
  /** All that FormatJS has data for. */
  known: string[];
  /** Those whose data this plugin has, each with its usual calendar. */
  calendars: Record<string, string | undefined>;
}

type Options = Intl.DateTimeFormatOptions;
type Arguments = [locales?: Intl.LocalesArgument, options?: Options];
type Format = new (...args: Arguments) => object;

const FORMATS = "DateTimeFormat DisplayNames DurationFormat ListFormat NumberFormat PluralRules RelativeTimeFormat";
const CALENDARS = ["gregory", "iso8601"];
const MAX_REMEMBERED = 256;

export function install({ known, calendars }: Locales): void {
  const parse = remembering((tag: string) => {
    const locale = new Intl.Locale(tag);
    return { tag, name: dataLocaleOf(locale, known), calendar: locale.calendar };
  });

  /** As in other engines, a tag that names no known language is passed over. */
  function choose(locales: Intl.LocalesArgument, options: Options | undefined, hasCalendar: boolean): string {
    const wanted = tagsOf(locales).map((tag) => parse(tag, tag));
    const { tag = "en", name = "en", calendar: asked } = wanted.find((one) => one.name !== undefined) ?? {};
    if (!(name in calendars)) throw lacksLocale(tag);
    const calendar = options?.calendar ?? asked ?? calendars[name] ?? "";
    if (hasCalendar && !CALENDARS.includes(calendar)) {
      throw new RangeError(`a plugin has only the Gregorian calendar, and not "${calendar}": pass calendar: "gregory"`);
    }
    return name + (/-u-.*/i.exec(tag)?.[0] ?? "");
  }

  if ("PluralRules" in Intl) for (const name of Object.keys(calendars)) addPluralRules(name);
  for (const name of FORMATS.split(" ")) {
    const format = Reflect.get(Intl, name) as Format | undefined;
    if (format === undefined) continue;
    const make = ([locales, options]: Arguments, target = format): object =>
      Reflect.construct(format, [choose(locales, options, name === "DateTimeFormat"), options], target) as object;
    const reuse = remembering(make);
    const get = (args: Arguments): object =>
      isPlain(args[1]) ? reuse(JSON.stringify([tagsOf(args[0]), args[1]]), args) : make(args);
    const wrapper: Format = new Proxy(format, {
      apply: (_, __, args: Arguments) => get(args),
      construct: (_, args: Arguments, target) => (target === wrapper ? get(args) : make(args, target as Format)),
    });
    const isIncluded = (tag: string): boolean => (parse(tag, tag).name ?? "") in calendars;
    define(format, { supportedLocalesOf: (locales: Intl.LocalesArgument) => tagsOf(locales).filter(isIncluded) });
    define(format.prototype as object, { constructor: wrapper });
    define(Intl, { [name]: wrapper });
  }
  defineMethods();

  // FormatJS reads its data at first use. Done now, that is in the snapshot, and no call pays for it.
  for (const name of ["en-US", ...Object.keys(calendars)]) {
    if ("NumberFormat" in Intl) (1000.5).toLocaleString(name);
    if ("DateTimeFormat" in Intl) new Date(0).toLocaleString(name, { calendar: "gregory", timeZone: "Europe/Paris" });
  }
}

/** The rules are kept by language, and FormatJS would take those of English for `zh-Hant`. */
function addPluralRules(locale: string): void {
  const rules = Intl.PluralRules as unknown as {
    localeData: Record<string, unknown>;
    __addLocaleData(entry: { locale: string; data: unknown }): void;
  };
  const { localeData } = rules;
  const data = localeData[locale] ?? localeData[new Intl.Locale(locale).language] ?? localeData.und;
  rules.__addLocaleData({ locale, data });
}

/** FormatJS's own methods would not go through the wrappers. */
function defineMethods(): void {
  for (const owner of [Number.prototype, BigInt.prototype]) {
    define(owner, {
      toLocaleString(this: number, locales?: Intl.LocalesArgument, options?: Intl.NumberFormatOptions) {
        return new Intl.NumberFormat(locales, options).format(this.valueOf());
      },
    });
  }
  const date = { names: ["weekday", "year", "month", "day", "dateStyle"], defaults: ["year", "month", "day"] };
  const time = {
    names: ["dayPeriod", "hour", "minute", "second", "fractionalSecondDigits", "timeStyle"],
    defaults: ["hour", "minute", "second"],
  };
  const methods = { toLocaleString: [date, time], toLocaleDateString: [date], toLocaleTimeString: [time] };
  for (const [method, parts] of Object.entries(methods)) {
    const names = parts.flatMap(({ names }) => names);
    const defaults = Object.fromEntries(parts.flatMap(({ defaults }) => defaults.map((name) => [name, "numeric"])));
    define(Date.prototype, {
      [method](this: Date, locales?: Intl.LocalesArgument, options: Options = {}) {
        if (Number.isNaN(this.getTime())) return "Invalid Date";
        const hasField = names.some((name) => Reflect.get(options, name) !== undefined);
        return new Intl.DateTimeFormat(locales, hasField ? options : { ...options, ...defaults }).format(this);
      },
    });
  }
  // The engine's own drops the arguments.
  define(Array.prototype, {
    toLocaleString(this: ({ toLocaleString(...args: Arguments): string } | null | undefined)[], ...args: Arguments) {
      return Array.from(this, (item) => item?.toLocaleString(...args) ?? "").join(",");
    },
  });
}

/** Whether JSON shows all that these options say. */
function isPlain(options: unknown): boolean {
  if (options === undefined) return true;
  return options !== null && Object.getPrototypeOf(options) === Object.prototype;
}

function remembering<A, T>(make: (argument: A) => T): (key: string, argument: A) => T {
  const made = new Map<string, T>();
  return (key, argument) => {
    if (made.size > MAX_REMEMBERED) made.clear();
    const value = made.get(key) ?? make(argument);
    made.set(key, value);
    return value;
  };
}
