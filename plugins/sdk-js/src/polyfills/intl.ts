/** Makes FormatJS throw where it lacks a locale or a calendar. By itself it would quietly use another. */

import { dataLocaleOf } from "./data-locale.js";
import { define, lacksLocale, tagsOf } from "./define.ts";

export interface Locales {
  /** All that FormatJS has data for. */
  known: string[];
  /** Those whose data this plugin has, each with its usual calendar. */
  calendars: Record<string, string | undefined>;
}

type Arguments = [locales?: Intl.LocalesArgument, options?: { calendar?: string | undefined } | undefined];
type Callable = (...args: unknown[]) => unknown;

const FORMATS = "DateTimeFormat DisplayNames DurationFormat ListFormat NumberFormat PluralRules RelativeTimeFormat";
const CALENDARS = ["gregory", "iso8601"];

export function install({ known, calendars }: Locales): void {
  const parsed = new Map<string, { tag: string; name: string | undefined; calendar: string | undefined }>();
  const parse = (tag: string) => {
    if (!parsed.has(tag)) {
      const locale = new Intl.Locale(tag);
      parsed.set(tag, { tag, name: dataLocaleOf(locale, known), calendar: locale.calendar });
    }
    return parsed.get(tag);
  };
  const isIncluded = (tag: string): boolean => (parse(tag)?.name ?? "") in calendars;

  /** As in other engines, a tag that names no known language is passed over. */
  const checked = ([locales, options]: Arguments, hasCalendar: boolean): Arguments => {
    const wanted = tagsOf(locales).map(parse);
    const { tag = "en", name = "en", calendar: asked } = wanted.find((one) => one?.name !== undefined) ?? {};
    if (!(name in calendars)) throw lacksLocale(tag);
    const calendar = options?.calendar ?? asked ?? calendars[name] ?? "";
    if (hasCalendar && !CALENDARS.includes(calendar)) {
      throw new RangeError(`a plugin has only the Gregorian calendar, and not "${calendar}": pass calendar: "gregory"`);
    }
    return [name + (/-u-.*/i.exec(tag)?.[0] ?? ""), options];
  };

  for (const name of FORMATS.split(" ")) {
    const format = Reflect.get(Intl, name) as Callable | undefined;
    if (format === undefined) continue;
    const isDate = name === "DateTimeFormat";
    const checking: Callable = new Proxy(format, {
      apply: (_, self, args: Arguments) => Reflect.apply(format, self, checked(args, isDate)),
      construct: (_, args: Arguments, target) => Reflect.construct(format, checked(args, isDate), target) as object,
    });
    define(format, { supportedLocalesOf: (locales: Intl.LocalesArgument) => tagsOf(locales).filter(isIncluded) });
    define(format.prototype as object, { constructor: checking });
    define(Intl, { [name]: checking });
  }

  const checkMethod = (owner: object, name: string): void => {
    const method = Reflect.get(owner, name) as Callable;
    define(owner, {
      [name](this: unknown, ...args: Arguments) {
        return method.apply(this, checked(args, owner === Date.prototype));
      },
    });
  };
  for (const owner of [Number.prototype, BigInt.prototype, Date.prototype]) checkMethod(owner, "toLocaleString");
  for (const name of ["toLocaleDateString", "toLocaleTimeString"]) checkMethod(Date.prototype, name);
  // FormatJS reads its data at first use. Done now, that is in the snapshot, and no call pays for it.
  for (const name of Object.keys(calendars)) {
    if ("NumberFormat" in Intl) (1000.5).toLocaleString(name);
    if ("DateTimeFormat" in Intl) new Date(0).toLocaleString(name, { calendar: "gregory", timeZone: "Europe/Paris" });
  }
  for (const tag of ["en-US", ...Object.keys(calendars)]) parse(tag);
  // The engine's own drops the arguments.
  define(Array.prototype, {
    toLocaleString(this: ({ toLocaleString(...args: Arguments): string } | null | undefined)[], ...args: Arguments) {
      return Array.from(this, (item) => item?.toLocaleString(...args) ?? "").join(",");
    },
  });
}
