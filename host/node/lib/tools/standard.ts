/** The part of the Standard Schema interfaces that planhost uses, so that it depends on no library of schemas. */

import type { JsonSchema } from "../results.js";

/** One reason why a value does not fit. */
export interface Issue {
  /** Only zod says it. */
  readonly received?: unknown;
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** The value as the schema gives it, or else the issues. */
export interface Parsed {
  readonly value?: unknown;
  readonly issues?: readonly Issue[] | undefined;
}

/** Writes a schema as JSON Schema. */
export type Converter = (options: { target: string; libraryOptions?: Record<string, unknown> }) => JsonSchema;

/** A schema that takes an `Input` and gives an `Output`. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Parsed | Promise<Parsed>;
    readonly jsonSchema?: { readonly input: Converter; readonly output: Converter };
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}
