/** A tool's schemas, of any library, as JSON Schema and a parser. */

import { Failure } from "../errors.js";
import type { JsonSchema } from "../results.js";
import { parseWithZod, zodToJsonSchema } from "./zod.js";
import type { Issue, Parsed, StandardSchema } from "./standard.js";

/** A schema of zod 4.2 or later, or of another library that has Standard JSON Schema; or a JSON Schema. */
export type Schema = StandardSchema | JsonSchema;

/** One side of a tool. */
export interface Ports {
  /** An object whose properties are the inputs or the outputs. */
  json: JsonSchema;
  /** From the plan's inputs to the function's argument, or from its result to the outputs. */
  convert: (value: unknown) => Promise<unknown>;
}

/** The output of a tool whose result is no record. */
const SOLE_OUTPUT = "result";
const NO_PORTS = { type: "object", properties: {}, additionalProperties: false };

export function inputPorts(schema: Schema = NO_PORTS): Ports {
  return read(schema, "input");
}

export function outputPorts(schema: Schema = {}): Ports {
  const { json, convert } = read(schema, "output");
  if (json.type === "object" && isObject(json.properties)) {
    const names = json.additionalProperties === false ? undefined : Object.keys(json.properties);
    return { json, convert: async (result) => fieldsOf(await convert(result), names) };
  }
  const sole = rebased(json, `#/properties/${SOLE_OUTPUT}`);
  return {
    json: { ...NO_PORTS, properties: { [SOLE_OUTPUT]: sole }, required: [SOLE_OUTPUT] },
    convert: async (result) => ({ [SOLE_OUTPUT]: (await convert(result)) ?? null }),
  };
}

function read(schema: Schema, side: "input" | "output"): Ports {
  if (!isStandard(schema)) {
    if (!isObject(schema) || Object.values(schema).some(isStandard)) {
      throw new TypeError("it is no schema; fields of zod's go inside z.object()");
    }
    // The host validates against it.
    return { json: schema, convert: (value) => Promise.resolve(value) };
  }
  const { vendor, jsonSchema, validate } = schema["~standard"];
  if (!jsonSchema) {
    throw new TypeError(`this ${vendor} schema gives no JSON Schema; use zod 4.2 or later, or give a JSON Schema`);
  }
  const unwrap = ({ issues, value }: Parsed) => {
    if (issues) throw new Failure(`invalid-${side}`, issues.slice(0, 5).map(describe).join("; "));
    return value;
  };
  if (vendor !== "zod") {
    const json = jsonSchema[side]({ target: "draft-2020-12" });
    return { json, convert: async (value) => unwrap(await validate(value)) };
  }
  const { json, needsRevival } = zodToJsonSchema(jsonSchema[side]);
  return { json, convert: async (value) => unwrap(await parseWithZod(schema, value, needsRevival)) };
}

export function isStandard(schema: unknown): schema is StandardSchema {
  return Object(schema) === schema && "~standard" in (schema as object) && !isPlainWithHiddenStandard(schema);
}

/** What `z.toJSONSchema` gives is a JSON Schema, though it carries the original's `~standard` too. */
function isPlainWithHiddenStandard(schema: unknown): boolean {
  return isObject(schema) && "$schema" in schema;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function describe({ path = [], message: said, received }: Issue): string {
  // zod would say "expected date, received Date".
  const message = received === "Invalid Date" ? "expected a real date in ISO 8601, such as 2030-01-31T09:00:00Z" : said;
  const keys = path.map((part) => String(typeof part === "object" ? part.key : part));
  return keys.length > 0 ? `\`${keys.join(".")}\`: ${message}` : message;
}

/** A plan can name only the outputs that are declared, so others that the schema allows are left out. */
function fieldsOf(result: unknown, names: string[] | undefined): object {
  if (!isObject(result)) throw new Failure("invalid-output", "the result is not an object, as its schema says");
  return Object.fromEntries((names ?? Object.keys(result)).map((name) => [name, result[name]]));
}

/** A copy whose references still hold once it stands at `place` in another schema. */
function rebased(json: unknown, place: string): unknown {
  if (Array.isArray(json)) return json.map((item) => rebased(item, place));
  if (!isObject(json)) return json;
  const entries = Object.entries(json).filter(([key, value]) => key !== "$schema" || typeof value !== "string");
  const moved = (key: string, value: unknown) =>
    key === "$ref" && typeof value === "string" ? value.replace(/^#/, place) : rebased(value, place);
  return Object.fromEntries(entries.map(([key, value]) => [key, moved(key, value)]));
}
