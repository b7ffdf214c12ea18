/** The component's exports: the one place that speaks the contract's own types. */

import { showCallStack } from "./call-stack.ts";
import { asFailure, Failure } from "./failure.ts";
import { runHook } from "./hook.ts";
import { state, text } from "./host.ts";
import { parseJson, stringifyJson } from "./json.ts";
import type { AnyAction, Plugin } from "./plugin.ts";
import { decodeFields, type Shape } from "./type.ts";

type Value = { tag: "text" | "json"; val: string } | { tag: "bytes"; val: Uint8Array };
type Values = [string, Value][];
type Result<T> = { tag: "ok"; val: T } | { tag: "err"; val: object };

/** The interface `planhost:plugin/actions`. */
export interface Exports {
  describe(): object;
  invoke(name: string, inputs: Values): Promise<Result<Values>>;
  cleanup(token: string): Promise<Result<unknown>>;
}

const LONGEST_DELAY_MS = 2 ** 32 - 1;

export function exportsOf(plugin: Plugin): Exports {
  const manifest = manifestOf(plugin);
  const actions = new Map(Object.entries(plugin.actions));
  return {
    describe: () => manifest,
    invoke: (name, inputs) => guarded(() => invoke(name, actions.get(name), inputs)),
    cleanup: (token) => {
      state.running = "cleanup";
      return guarded(() => runHook(token));
    },
  };
}

async function invoke(name: string, action: AnyAction | undefined, inputs: Values): Promise<Values> {
  if (action === undefined) throw new Failure("unknown-action", `this plugin has no action \`${name}\``);
  state.running = action.effect;
  const given = inputs.map(([port, value]) => [port, lift(value)] as const);
  const fields = blaming("invalid-input", name, () => decodeFields(action.inputs ?? {}, Object.fromEntries(given)));
  const result = await action.run(fields as never);
  if (action.outputs === undefined || result === undefined) return [];
  if (typeof result !== "object" || result === null) {
    throw new Failure("invalid-output", `\`${name}\` must return an object that holds its outputs by name`);
  }
  return Object.entries(result)
    .filter(([, value]) => value !== undefined)
    .map(([port, value]) => [port, blaming("invalid-output", port, () => lower(value))]);
}

function lift(value: Value): unknown {
  // The bindings live in a realm of their own: `instanceof Uint8Array` holds only for a copy.
  if (value.tag === "bytes") return new Uint8Array(value.val);
  return value.tag === "json" ? parseJson(value.val) : value.val;
}

function lower(value: unknown): Value {
  if (typeof value === "string") return { tag: "text", val: value };
  return value instanceof Uint8Array ? { tag: "bytes", val: value } : { tag: "json", val: stringifyJson(value) };
}

function blaming<T>(code: string, name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Failure(code, `\`${name}\`: ${String(error)}`);
  }
}

/** An exception that reached the bindings would trap. */
async function guarded<T>(work: () => T): Promise<Result<Awaited<T>>> {
  showCallStack();
  try {
    return { tag: "ok", val: await work() };
  } catch (error) {
    try {
      return refusal(asFailure(error));
    } catch (unsendable) {
      return refusal(new Failure("exception", `a failure cannot be sent: ${String(unsendable)}`));
    }
  }
}

function refusal({ code, message, retryable, retryAfterMs: delay, details }: Failure): Result<never> {
  const retryAfterMs = delay === undefined ? delay : Math.min(Math.max(Math.round(delay) || 0, 0), LONGEST_DELAY_MS);
  const json = details === undefined ? details : stringifyJson(details);
  return { tag: "err", val: { code: text(code), message: text(message), retryable, retryAfterMs, details: json } };
}

function manifestOf({ name, version, description, actions, readDirs, writeDirs, http, env }: Plugin): object {
  const asked = Object.entries({ "read-dir": readDirs, "write-dir": writeDirs, http, env });
  return {
    name,
    version,
    description,
    actions: Object.entries(actions).map(([key, action]) => ({
      name: key,
      description: action.description,
      inputs: portsOf(action.inputs),
      outputs: portsOf(action.outputs),
      effect: action.effect,
      annotations: [
        ...(["idempotent", "destructive"] as const).filter((hint) => action[hint]).map((hint) => [hint, "true"]),
        ...Object.entries(action.annotations ?? {}),
      ],
    })),
    capabilities: asked.flatMap(([kind, targets = []]) => targets.map((target) => ({ kind, target }))),
    annotations: [],
  };
}

function portsOf(shape: Shape = {}): object[] {
  return Object.entries(shape).map(([name, type]) => {
    const { description = "", ...schema } = type.schema;
    return {
      name,
      description: text(description),
      schema: stringifyJson(schema),
      required: type.presence === "required",
    };
  });
}
