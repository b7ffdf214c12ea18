// Ten more popular packages, chosen and written down before any of them was tried.

import Ajv from "ajv";
import { addBusinessDays, format, formatDistance, parseISO } from "date-fns";
import { XMLParser } from "fast-xml-parser";
import Handlebars from "handlebars";
import JSZip from "jszip";
import _ from "lodash";
import Papa from "papaparse";
import { action, plugin, t } from "planhost";
import sanitizeHtml from "sanitize-html";
import semver from "semver";
import { v4, v5, version } from "uuid";

const task = (run) =>
  action({
    description: "Uses one package.",
    effect: "pure",
    inputs: { text: t.string() },
    outputs: { result: t.json() },
    run: async ({ text }) => ({ result: await run(text) }),
  });

const actions = {
  ajv: task((text) => {
    const name = { type: "string", pattern: "^\\p{Lu}" };
    const schema = { type: "array", items: { type: "object", properties: { name }, required: ["name"] } };
    const validate = new Ajv({ allErrors: true }).compile(schema);
    validate(JSON.parse(text));
    return validate.errors.map(({ instancePath, message }) => `${instancePath} ${message}`);
  }),
  date_fns: task((text) => {
    const due = addBusinessDays(parseISO(text), 10);
    return [format(due, "EEEE, do MMMM yyyy"), formatDistance(due, parseISO(text))];
  }),
  fast_xml_parser: task((text) => new XMLParser({ ignoreAttributes: false }).parse(text)),
  handlebars: task((text) => Handlebars.compile(text)({ people: [{ name: "Ada <3" }, { name: "Bo" }] })),
  jszip: task(async (text) => {
    const packed = await new JSZip()
      .file("a/b.txt", text)
      .generateAsync({ type: "uint8array", compression: "DEFLATE" });
    return (await JSZip.loadAsync(packed)).file("a/b.txt").async("string");
  }),
  lodash: task((text) => ({
    counts: _.countBy(_.words(_.deburr(text)), _.toLower),
    line: _.template("<%- key %>")({ key: _.kebabCase(text) }),
  })),
  papaparse: task((text) => Papa.unparse(Papa.parse(text, { header: true, dynamicTyping: true }).data)),
  sanitize_html: task((text) =>
    sanitizeHtml(text, {
      allowedAttributes: { p: ["style"], a: ["href"] },
      allowedStyles: { p: { color: [/^red$/] } },
    }),
  ),
  semver: task((text) => semver.maxSatisfying(text.split(" "), "^1.2.0")),
  uuid: task((text) => [v5(text, v5.DNS), version(v4()), v4() === v4()]),
};

export default plugin({ name: "others", version: "0.1.0", description: "Uses packages.", actions });
