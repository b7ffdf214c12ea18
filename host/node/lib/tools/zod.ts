/** What zod's schemas need beyond the standard: bigints, bytes and dates, and long arrays that are parsed in slices. */

import { inSlices, type Work } from "../bridge/slices.js";
import type { JsonSchema } from "../results.js";
import { dateOf } from "./dates.js";
import type { Converter, Parsed, StandardSchema } from "./standard.js";

/** A schema as `zod/v4/core` shows it to libraries. */
interface Zod extends StandardSchema {
  _zod: { def: Definition; bag: { Class?: unknown }; innerType?: Zod };
}

interface Definition {
  type: string;
  checks?: unknown[];
  shape?: Record<string, Zod>;
  catchall?: Zod;
  element?: Zod;
  valueType?: Zod;
  items?: Zod[];
  rest?: Zod | null;
  options?: Zod[];
  left?: Zod;
  right?: Zod;
  innerType?: Zod;
  in?: Zod;
}

/** An array with more items is parsed this many at a time. */
const ITEMS_PER_STEP = 64;

/** `needsRevival` says whether it has types that a plan's values do not arrive in. */
export function zodToJsonSchema(convert: Converter): { json: JsonSchema; needsRevival: boolean } {
  let needsRevival = false;
  const override = ({ zodSchema, jsonSchema }: { zodSchema: Zod; jsonSchema: Record<string, unknown> }) => {
    const { def, bag } = zodSchema._zod;
    // The host would turn the text of `z.base64()` into bytes.
    if (def.type === "string") delete jsonSchema.contentEncoding;
    if (def.type === "bigint") jsonSchema.type = "integer";
    if (def.type === "date") Object.assign(jsonSchema, { type: "string", format: "date-time" });
    if (def.type === "void" || def.type === "undefined") jsonSchema.type = "null";
    if (bag.Class === Uint8Array || bag.Class === Buffer) {
      Object.assign(jsonSchema, { type: "string", contentEncoding: "base64" });
    }
    needsRevival ||= def.type === "bigint" || def.type === "date" || bag.Class === Buffer;
  };
  const json = convert({ target: "draft-2020-12", libraryOptions: { unrepresentable: "any", override } });
  return { json, needsRevival };
}

/** Gives what zod's own parse would, once each value has the type that the schema asks for. */
export async function parseWithZod(schema: StandardSchema, value: unknown, needsRevival: boolean): Promise<Parsed> {
  const parse = (part: Zod, given: unknown) => part["~standard"].validate(needsRevival ? revive(part, given) : given);
  const longArrays: LongArray[] = [];
  const rest = takeLongArrays(schema as Zod, value, [], longArrays);
  let parsed = await parse(schema as Zod, rest);
  for (const { path, element, items } of longArrays) {
    if (parsed.issues) break;
    const results = await inSlices(parseItems(items, (item) => parse(element, item)));
    for (const index of results.unsettled) {
      const { issues, value } = await (results.values[index] as Parsed | Promise<Parsed>);
      if (issues) return { issues: issues.map((it) => ({ ...it, path: [...path, index, ...(it.path ?? [])] })) };
      results.values[index] = value;
    }
    parsed = { value: withValueAt(parsed.value, path, results.values) };
  }
  return parsed;
}

interface LongArray {
  path: string[];
  element: Zod;
  items: unknown[];
}

/** A copy in which long arrays are empty. It passes only schemas that have no checks of their own to see that. */
function takeLongArrays(schema: Zod, value: unknown, path: string[], taken: LongArray[]): unknown {
  const { type, checks = [], element, shape, innerType } = schema._zod.def;
  if (checks.length > 0 || typeof value !== "object" || value === null) return value;
  if (innerType && ["optional", "nullable", "default"].includes(type)) {
    return takeLongArrays(innerType, value, path, taken);
  }
  if (Array.isArray(value)) {
    if (!element || value.length <= ITEMS_PER_STEP) return value;
    taken.push({ path, element, items: value });
    return [];
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  let rest: object = value;
  for (const [key, field] of Object.entries(shape ?? {})) {
    const given: unknown = Reflect.get(value, key);
    const left = takeLongArrays(field, given, [...path, key], taken);
    if (!Object.is(left, given)) rest = { ...rest, [key]: left };
  }
  return rest;
}

/** At the `unsettled` indices stands a failure or a promise, in place of the item. */
function* parseItems(
  items: unknown[],
  parse: (item: unknown) => Parsed | Promise<Parsed>,
): Work<{ values: unknown[]; unsettled: number[] }> {
  const values: unknown[] = [];
  const unsettled: number[] = [];
  for (const [index, item] of items.entries()) {
    const parsed = parse(item);
    const isSettled = !(parsed instanceof Promise) && !parsed.issues;
    if (!isSettled) unsettled.push(index);
    // Only the first failure is awaited.
    if (parsed instanceof Promise) parsed.catch(() => undefined);
    values.push(isSettled ? parsed.value : parsed);
    if (index % ITEMS_PER_STEP === 0) yield;
  }
  return { values, unsettled };
}

function withValueAt(whole: unknown, [key, ...deeper]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(whole as object), [key]: withValueAt(Reflect.get(whole as object, key), deeper, value) };
}

/** Makes a `bigint` of an integer, a `Date` of a text and a `Buffer` of bytes, wherever the schema wants one. */
function revive(schema: Zod | null | undefined, value: unknown): unknown {
  if (!schema || value === null || value === undefined) return value;
  const { def, bag, innerType } = schema._zod;
  if (def.type === "bigint") return Number.isSafeInteger(value) ? BigInt(value as number) : value;
  // Unfit text is not left as it is, since `z.coerce.date()` would give it to `new Date`.
  if (def.type === "date") return typeof value === "string" ? (dateOf(value) ?? new Date(NaN)) : value;
  if (bag.Class === Buffer && value instanceof Uint8Array) {
    return Buffer.from(value.buffer, value.byteOffset, value.length);
  }
  if (def.options) {
    for (const option of def.options) {
      const revived = revive(option, value);
      const parsed = option["~standard"].validate(revived);
      if (parsed instanceof Promise) parsed.catch(() => undefined);
      if (parsed instanceof Promise || !parsed.issues) return revived;
    }
    return value;
  }
  if (def.type === "intersection") return revive(def.right, revive(def.left, value));
  if (Array.isArray(value) && (def.element ?? def.items)) {
    return value.map((item, index) => revive(def.element ?? def.items?.[index] ?? def.rest, item));
  }
  if ((def.shape ?? def.valueType) && Object.getPrototypeOf(value) === Object.prototype) {
    const schemaOf = (key: string) => (def.shape && Object.hasOwn(def.shape, key) ? def.shape[key] : undefined);
    const fields = Object.entries(value);
    const others = def.catchall ?? def.valueType;
    return Object.fromEntries(fields.map(([key, field]) => [key, revive(schemaOf(key) ?? others, field)]));
  }
  return revive(def.innerType ?? def.in ?? innerType, value);
}
