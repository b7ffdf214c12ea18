/** A function of the user's as an action. */

import { refuseOthers } from "../bridge/names.js";
import { ConfigError } from "../errors.js";
import type { Effect, Level, Touched } from "../results.js";
import type { InputOf, OutputOf } from "./infer.js";
import { inputPorts, outputPorts, type Ports, type Schema } from "./schema.js";

/** Releases or reverses something. It has the host's `timeoutMs`, after which `signal` aborts. */
export type Cleanup = (running: { signal: AbortSignal }) => unknown;

/** What a tool can do during its call. */
export interface Context {
  /** Aborts when the run is cancelled or the call's time is up. The run does not wait for a tool that ignores it. */
  readonly signal: AbortSignal;
  /** Names this call, and stays the same when it is retried or resumed: an idempotency key. */
  readonly callKey: string;
  /** Adds a line to the run's events and journal. The level is `info` unless you name another. */
  readonly log: (message: string, level?: Level) => void;
  /** Tells the run's listener how far the call is, from 0 to 1. */
  readonly progress: (fraction: number, message?: string) => void;
  /** Has `cleanup` run when this call fails, or else when the run ends. `label` names it in the report. */
  readonly defer: (cleanup: Cleanup, label?: string) => void;
  /** As `defer`, but `cleanup` does not run if the call and the run both succeed. */
  readonly undo: (cleanup: Cleanup, label?: string) => void;
}

/** What {@link tool} takes. */
export interface ToolOptions<Input extends Schema | undefined, Output extends Schema | undefined> {
  /** What plans call it, such as `user` or `tracker.comment`. */
  name: string;
  /** Tells the model what it does. */
  description?: string | undefined;
  /** Default `write`. Calls that are `pure` or `read` may overlap, and need no approval under `confirmWrites`. */
  effect?: Effect | undefined;
  /** An object, whose fields are the inputs. Default: none. */
  input?: Input | undefined;
  /** An object's fields are the outputs. Anything else, and a result without a schema, is the one output `result`. */
  output?: Output | undefined;
  /** Whether making a call twice does no harm, so that one which was cut short by a crash may be made again. */
  idempotent?: boolean;
  /** Whether it destroys something: a hint for people and models. */
  destructive?: boolean;
  /** What it reaches. Without it, the guard knows only whether it is a `write`. */
  touches?: readonly Touched[] | undefined;
  /** In place of the host's limit. */
  timeoutMs?: number;
  /** Whether a person must approve a call. The host's `ask` is asked, or else the run is suspended. */
  needsApproval?: boolean | ((input: InputOf<Input>) => boolean | PromiseLike<boolean>) | undefined;
  /** Does the work. What it throws fails the step. */
  run: (input: InputOf<Input>, context: Context) => OutputOf<Output> | PromiseLike<OutputOf<Output>>;
}

declare const MADE_BY_TOOL: unique symbol;

/** A function that plans can call. {@link tool} makes one, and any number of hosts can share it. */
export interface Tool {
  /** What plans call it. */
  readonly name: string;
  /** Exists only for the compiler, which would otherwise take anything with a name for a tool. */
  readonly [MADE_BY_TOOL]: true;
  /** @internal */
  readonly parts: ToolParts;
}

/** @internal */
export interface ToolParts {
  /** As the core takes it, without its `key`. */
  declaration: object;
  call: (inputs: unknown, context: Context) => Promise<unknown>;
  needsApproval: ((inputs: unknown) => Promise<boolean>) | undefined;
}

/**
 * Makes an action of a function. It runs in your own process, with no sandbox.
 *
 * ```ts
 * const user = tool({
 *   name: "user",
 *   effect: "read",
 *   input: z.object({ login: z.string() }),
 *   output: z.object({ name: z.string() }),
 *   run: ({ login }, { signal }) => directory.find(login, { signal }),
 * });
 * ```
 */
export function tool<
  const Input extends Schema | undefined = undefined,
  const Output extends Schema | undefined = undefined,
>(options: ToolOptions<Input, Output>): Tool {
  const { name, description, effect, input, output, run, ...more } = options;
  const { idempotent, destructive, touches, timeoutMs, needsApproval, ...others } = more;
  refuseOthers("a tool", others);
  if (typeof name !== "string" || typeof run !== "function") {
    throw new TypeError("a tool needs a `name` and a function `run`");
  }
  const inputs = portsOf(name, "input", () => inputPorts(input));
  const outputs = portsOf(name, "output", () => outputPorts(output));
  const parse = async (given: unknown) => (await inputs.convert(given)) as InputOf<Input>;
  const parts: ToolParts = {
    declaration: {
      name,
      description,
      effect,
      input_schema: inputs.json,
      output_schema: outputs.json,
      annotations: {
        idempotent: idempotent?.toString(),
        destructive: destructive?.toString(),
        touches: touches && classesOf(touches),
      },
      limits: { timeout_ms: timeoutMs },
    },
    call: async (given, context) => outputs.convert(await run(await parse(given), context)),
    needsApproval: needsApproval
      ? async (given) => needsApproval === true || (await needsApproval(await parse(given)))
      : undefined,
  };
  return Object.defineProperty({ name }, "parts", { value: parts }) as Tool;
}

/** A misspelt class would leave the tool unguarded. */
function classesOf(touches: readonly Touched[]): string | undefined {
  const known = ["files", "network", "mcp", "model"];
  if (![...touches].every((name) => known.includes(name))) {
    throw new TypeError(`\`touches\` is a list of some of ${known.join(", ")}`);
  }
  return touches.join(",") || undefined;
}

function portsOf(name: string, side: string, read: () => Ports): Ports {
  try {
    return read();
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new ConfigError(`the \`${side}\` of tool \`${name}\`: ${reason}`, { cause });
  }
}

/** @internal */
export function partsOf(given: unknown): ToolParts {
  const { parts } = Object(given) as Partial<Tool>;
  if (!parts) throw new TypeError("a tool is made by `tool()` of planhost, or by `actions()` of planhost/ai");
  return parts;
}
