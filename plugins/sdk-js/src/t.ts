import { fromBase64, type Json, toBase64 } from "./json.ts";
import { decodeFields, type Fields, type Keywords, type Shape, Type } from "./type.ts";

/** A description, and more JSON Schema keywords, which the host enforces. */
type Notes = [description?: string, keywords?: Keywords];

function make<T>(schema: Keywords, [description, keywords]: Notes, decode: (value: never) => T): Type<T, "required"> {
  // An empty description only holds the place before the keywords.
  const described = description ? { ...schema, description } : schema;
  return new Type({ ...described, ...keywords }, decode as (value: unknown) => T, "required");
}

function mapValues<A, B>(object: Readonly<Record<string, A>>, map: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));
}

const SAFE = { minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER };

/** The types of ports. Each takes a description and more keywords: `t.integer("How many.", { minimum: 1 })`. */
export const t = {
  /** Text. */
  string: (...notes: Notes): Type<string, "required"> =>
    make({ type: "string" }, notes, (value: string | Uint8Array) =>
      typeof value === "string" ? value : toBase64(value),
    ),

  /** `true` or `false`. */
  boolean: (...notes: Notes): Type<boolean, "required"> => make({ type: "boolean" }, notes, Boolean),

  /** A floating-point number. */
  number: (...notes: Notes): Type<number, "required"> => make({ type: "number" }, notes, Number),

  /** An integer that a `number` holds exactly. The host refuses a larger one. */
  integer: (...notes: Notes): Type<number, "required"> => make({ type: "integer", ...SAFE }, notes, Number),

  /** An integer with all of its 64 bits. */
  bigint: (...notes: Notes): Type<bigint, "required"> => make({ type: "integer" }, notes, BigInt),

  /** Binary data. */
  bytes: (...notes: Notes): Type<Uint8Array, "required"> =>
    make({ type: "string", contentEncoding: "base64" }, notes, (value: string | Uint8Array) =>
      typeof value === "string" ? fromBase64(value) : value,
    ),

  /** Any JSON value, or with keywords any schema. Bytes arrive as base64 text. */
  json: (...notes: Notes): Type<Json, "required"> =>
    make({}, notes, (value: Json | Uint8Array) => (value instanceof Uint8Array ? toBase64(value) : value)),

  /** One of a few words. */
  enum: <const T extends string>(words: readonly T[], ...notes: Notes): Type<T, "required"> =>
    make({ type: "string", enum: words }, notes, (word: T) => word),

  /** A list. */
  array: <T>(item: Type<T, "required">, ...notes: Notes): Type<T[], "required"> =>
    make({ type: "array", items: item.schema }, notes, (items: unknown[]) => items.map((one) => item.decode(one))),

  /** An object with any keys, and values of one type. */
  record: <T>(item: Type<T, "required">, ...notes: Notes): Type<Record<string, T>, "required"> =>
    make({ type: "object", additionalProperties: item.schema }, notes, (given: Keywords) =>
      mapValues(given, item.decode),
    ),

  /** An object with these fields. */
  object: <S extends Shape>(shape: S, ...notes: Notes): Type<Fields<S>, "required"> => {
    const required = Object.keys(shape).filter((name) => shape[name]?.presence === "required");
    const schema = { type: "object", properties: mapValues(shape, (field) => field.schema), required };
    return make(schema, notes, (given: object) => decodeFields(shape, given));
  },
};
