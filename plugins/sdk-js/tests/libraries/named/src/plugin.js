// Five well-known packages, each on a task of the kind that it is made for.

import * as cheerio from "cheerio";
import { DateTime } from "luxon";
import { marked } from "marked";
import { action, plugin, t } from "planhost";
import YAML from "yaml";
import { z } from "zod";

const task = (run) =>
  action({
    description: "Uses one package.",
    effect: "pure",
    inputs: { text: t.string() },
    outputs: { result: t.json() },
    run: async ({ text }) => ({ result: await run(text) }),
  });

const Order = z.object({
  email: z.email(),
  mood: z.emoji(),
  items: z.array(z.object({ sku: z.string().regex(/^\p{Lu}+-\d+$/u), count: z.int().positive().default(1) })),
});

const actions = {
  marked: task((text) => marked.parse(text)),
  luxon: task((text) => {
    const meeting = DateTime.fromISO(text, { zone: "America/New_York" }).plus({ days: 1 });
    const berlin = meeting.setZone("Europe/Berlin");
    return [
      meeting.toISO(),
      meeting.offsetNameLong,
      berlin.setLocale("de").toLocaleString(DateTime.DATETIME_HUGE),
      berlin.toFormat("cccc d LLLL, HH:mm"),
      meeting.toRelative({ base: meeting.minus({ hours: 3 }) }),
      meeting.diff(meeting.minus({ days: 1 }), "hours").toHuman(),
    ];
  }),
  zod: task((text) =>
    JSON.parse(text).map((order) => {
      const { data, error } = Order.safeParse(order);
      return data ?? error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    }),
  ),
  cheerio: task((text) => {
    const $ = cheerio.load(text);
    $("script").remove();
    const links = $("li:not(.old) > a[href^='/']").map((_, link) => `${$(link).text()} ${$(link).attr("href")}`);
    return { links: links.get(), body: $("body").html() };
  }),
  yaml: task((text) => {
    const document = YAML.parseDocument(text, { merge: true });
    document.setIn(["live", "replicas"], 3);
    return { value: document.toJS(), text: String(document) };
  }),
};

export default plugin({ name: "named", version: "0.1.0", description: "Uses packages.", actions });
