/** The TypeScript types of the values that a schema describes. */

import type { StandardSchema } from "./standard.js";

/** What `run` gets for this `input`. */
export type InputOf<S> =
  S extends StandardSchema<unknown, infer Parsed>
    ? Parsed
    : S extends undefined
      ? Record<string, never>
      : FromJsonSchema<S>;

/** What `run` may give for this `output`. */
export type OutputOf<S> = S extends StandardSchema<infer Given, unknown> ? Given : FromJsonSchema<S>;

/** The type of a JSON Schema that is written as a literal. What it cannot tell is `unknown`. */
export type FromJsonSchema<S> = S extends { const: infer Only }
  ? Only
  : S extends { enum: readonly (infer Member)[] }
    ? Member
    : S extends { type: readonly (infer Name)[] }
      ? OfType<Name, S>
      : S extends { type: infer Name }
        ? OfType<Name, S>
        : S extends { anyOf: readonly (infer Choice)[] } | { oneOf: readonly (infer Choice)[] }
          ? FromJsonSchema<Choice>
          : unknown;

type OfType<Name, S> = Name extends keyof Types<S> ? Types<S>[Name] : unknown;

interface Types<S> {
  null: null;
  boolean: boolean;
  number: number;
  integer: S extends { format: "int64" | "uint64" } ? number | bigint : number;
  string: S extends { contentEncoding: "base64" } ? Uint8Array : string;
  array: S extends { items: infer Item } ? FromJsonSchema<Item>[] : unknown[];
  object: S extends { properties: infer Properties }
    ? Fields<Properties, S extends { required: readonly (infer Name)[] } ? Name : never>
    : Record<string, S extends { additionalProperties: infer Other } ? FromJsonSchema<Other> : unknown>;
}

type Fields<Properties, Required> = {
  -readonly [Name in keyof Properties as Name extends Required ? Name : never]: FromJsonSchema<Properties[Name]>;
} & {
  -readonly [Name in keyof Properties as Name extends Required ? never : Name]?: FromJsonSchema<Properties[Name]>;
};
