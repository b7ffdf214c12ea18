/** Dates from ISO 8601 text. `new Date` alone would find one in "order 12", and use the machine's time zone. */

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

/** A time without a zone is in UTC, as in scripts. Gives `undefined` for any other text, or a day that does not exist. */
export function dateOf(text: string): Date | undefined {
  const [, day, time = "00:00", zone = "Z"] = ISO.exec(text.toUpperCase()) ?? [];
  if (day === undefined) return undefined;
  const date = new Date(`${day}T${time}${zone}`);
  return !Number.isNaN(date.getTime()) && new Date(day).toISOString().startsWith(day) ? date : undefined;
}
