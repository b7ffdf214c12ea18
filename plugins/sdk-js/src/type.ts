/** A schema, the JavaScript type of its values, and the way from JSON to them. */

export type Keywords = Readonly<Record<string, unknown>>;
type Presence = "required" | "optional" | "defaulted";

/** The type of an input, an output or a field. `t` makes them. */
export class Type<T = unknown, P extends Presence = Presence> {
  /** @internal */
  constructor(
    readonly schema: Keywords,
    readonly decode: (value: unknown) => T,
    readonly presence: P,
  ) {}

  /** It may be absent. */
  optional(): Type<T | undefined, "optional"> {
    return new Type(this.schema, (value) => (value === undefined ? value : this.decode(value)), "optional");
  }

  /** An input that may be absent, and then has this value. */
  default(fallback: T): Type<T, "defaulted"> {
    const decode = (value: unknown): T => (value === undefined ? fallback : this.decode(value));
    return new Type({ ...this.schema, default: fallback }, decode, "defaulted");
  }

  /**
   * The syntax of an input's text, such as `"regex"`. Literals in a plan are checked before it runs.
   * `unless` names a boolean input that makes this one plain text.
   */
  syntax(name: string, { unless }: { unless?: string } = {}): Type<T, P> {
    const schema = { ...this.schema, "x-planhost-syntax": name, "x-planhost-syntax-unless": unless };
    return new Type(schema, this.decode, this.presence);
  }

  /** It may be `null`. */
  nullable(): Type<T | null, P> {
    const { description, default: fallback, ...schema } = this.schema;
    const either = { description, default: fallback, anyOf: [schema, { type: "null" }] };
    return new Type(either, (value) => (value === null ? value : this.decode(value)), this.presence);
  }
}

/** The values of a type, as in `Infer<typeof row>`. */
export type Infer<S> = S extends Type<infer T> ? T : never;

/** Types by name. */
export type Shape = Readonly<Record<string, Type>>;

type OptionalKey<S extends Shape> = { [K in keyof S]: S[K] extends Type<unknown, "optional"> ? K : never }[keyof S];
type Flat<T> = { [K in keyof T]: T[K] };

/** An object with the values of a shape. */
export type Fields<S extends Shape> = Flat<
  { -readonly [K in Exclude<keyof S, OptionalKey<S>>]: Infer<S[K]> } & { -readonly [K in OptionalKey<S>]?: Infer<S[K]> }
>;

export function decodeFields<S extends Shape>(shape: S, given: object): Fields<S> {
  const values = new Map<string, unknown>(Object.entries(given));
  const fields = Object.entries(shape).map(([name, type]) => [name, type.decode(values.get(name))] as const);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as Fields<S>;
}
