/** A plugin, as its author declares it. */

import type { Effect } from "./host.ts";
import { type Fields, type Shape, Type } from "./type.ts";

// eslint-disable-next-line @typescript-eslint/no-generated-empty-object-type -- it is meant to have no keys
type NoPorts = Record<never, never>;
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- an action without outputs returns nothing
type Returned<O extends Shape> = keyof O extends never ? void : Fields<O>;

/** A function, with its ports. */
export interface Action<I extends Shape = Shape, O extends Shape = Shape> {
  /** What it does, for people and for the models that write plans. */
  description: string;
  /** `pure` for no files and no network, `read` to read them, `write` to change them. */
  effect: Effect;
  inputs?: I;
  outputs?: O;
  /** Whether a repeated call does no harm. */
  idempotent?: boolean;
  /** Whether it deletes or overwrites. */
  destructive?: boolean;
  /** Other hints for the manifest. */
  annotations?: Readonly<Record<string, string>>;
  /** Takes the inputs by name, and returns the outputs by name. */
  run: (inputs: Fields<I>) => NoInfer<Returned<O> | Promise<Returned<O>>>;
}

/** An action whose types are forgotten. */
export type AnyAction = Omit<Action, "run"> & { run: (inputs: never) => unknown };

/** A set of actions. It gets only what it asks for and the operator also grants; `"*"` asks for whatever is granted. */
export interface Plugin {
  /** Plans call an action as `<name>.<key in actions>`. */
  name: string;
  version: string;
  description: string;
  actions: Readonly<Record<string, AnyAction>>;
  /** Folders that it reads. */
  readDirs?: readonly string[];
  /** Folders that it changes. */
  writeDirs?: readonly string[];
  /** Origins that it sends requests to. */
  http?: readonly string[];
  /** Environment variables that it reads. */
  env?: readonly string[];
}

/** Declares an action, and gives `run` the types of its ports. */
export function action<I extends Shape = NoPorts, O extends Shape = NoPorts>(declared: Action<I, O>): Action<I, O> {
  return declared;
}

/** Declares the plugin, which the package's main module exports as its default. */
export function plugin(declared: Plugin): Plugin {
  const { name, version, description, actions, readDirs, writeDirs, http, env, ...unknown } = declared;
  check("the plugin", unknown, {
    "a `name`, a `version` and a `description`": areTexts([name, version, description]),
    "`actions`": (actions as unknown) instanceof Object,
    "arrays of text in `readDirs`, `writeDirs`, `http` and `env`": [readDirs, writeDirs, http, env].every(
      (targets = []) => areTexts(targets),
    ),
  });
  for (const [key, one] of Object.entries(actions)) checkAction(key, one);
  return declared;
}

function checkAction(name: string, declared: AnyAction): void {
  const { description, effect, inputs, outputs, idempotent, destructive, annotations, run, ...unknown } = declared;
  const ports = [...Object.values(inputs ?? {}), ...Object.values(outputs ?? {})];
  check(`action \`${name}\``, unknown, {
    "a `description`": areTexts([description]),
    'an `effect`: "pure", "read" or "write"': ["pure", "read", "write"].includes(effect),
    "a type from `t`, such as `t.string()`, for each port": ports.every((port) => port instanceof Type),
    "true or false for a hint": [idempotent, destructive].every((hint = false) => typeof hint === "boolean"),
    "text for each annotation": areTexts(Object.values(annotations ?? {})),
    "a function `run`": typeof run === "function",
  });
}

function areTexts(values: unknown): boolean {
  return Array.isArray(values) && values.every((value) => typeof value === "string");
}

/** Plain JavaScript may never meet `tsc`, so the build checks what the types say. */
function check(what: string, unknown: object, needs: Record<string, boolean>): void {
  for (const key of Object.keys(unknown)) throw new TypeError(`${what} has an unknown key \`${key}\``);
  for (const [need, isMet] of Object.entries(needs)) if (!isMet) throw new TypeError(`${what} needs ${need}`);
}
