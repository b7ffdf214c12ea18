// Formats in a locale that comes from an input, so that only package.json says which there are.

import { action, plugin, t } from "planhost";

const MOMENT = new Date("2041-07-04T04:00:00Z");

const format = action({
  description: "Formats a few values.",
  effect: "pure",
  inputs: { locale: t.string() },
  outputs: { result: t.array(t.string()) },
  run: ({ locale }) => ({
    result: [
      MOMENT.toLocaleString(locale, { dateStyle: "long", timeStyle: "short", timeZone: "Australia/Lord_Howe" }),
      (1234567.891).toLocaleString(locale),
      new Intl.NumberFormat(locale, { style: "currency", currency: "EUR" }).format(1.5),
      new Intl.PluralRules(locale).select(1),
      new Intl.ListFormat(locale).format(["a", "b", "c"]),
      new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(-1, "day"),
      new Intl.DisplayNames(locale, { type: "region" }).of("FR"),
      Array.from(new Intl.Segmenter(locale).segment("é👩‍👧"), ({ segment }) => segment).join("|"),
      Buffer.from("é").toString("base64"),
    ],
  }),
});

export default plugin({ name: "intl", version: "0.1.0", description: "Formats.", actions: { format } });
