/**
 * The adapter for Vercel's AI SDK: its tools become actions, and the model gets one tool that runs a script on them.
 *
 * ```ts
 * await generateText({ model, prompt, tools: { run_plan: await runPlan(tools) }, stopWhen: stepCountIs(10) });
 * ```
 *
 * @module
 */

import { AsyncLocalStorage } from "node:async_hooks";

import { asSchema, type FlexibleSchema, jsonSchema, type Tool as AiTool, type ToolExecutionOptions } from "ai";

import { ConfigError } from "./errors.js";
import { Host } from "./host.js";
import type { HostOptions, PlanSource } from "./options.js";
import type { Effect, JsonSchema, ModelReport, Touched } from "./results.js";
import { Scope } from "./scope.js";
import { isStandard, type Schema } from "./tools/schema.js";
import { tool, type Tool } from "./tools/tool.js";

/** The AI SDK's tools, by name. */
export type AiTools = Readonly<Record<string, AiTool>>;

/** What the AI SDK does not know of its tools. */
export interface ActionOptions<Tools extends AiTools = AiTools> {
  /** The effects of the tools that are no `write`. Their calls may then overlap, and `confirmWrites` lets them pass. */
  effects?: { readonly [Name in keyof Tools]?: Effect };
  /** What tools reach, such as `["network"]`, so that the guard and flow rules count them as such. */
  touches?: { readonly [Name in keyof Tools]?: readonly Touched[] };
}

/** The tool for the model. Its result is the short report, in which large integers and bytes are text. */
export type RunPlanTool = AiTool<{ plan: PlanSource }, ModelReport>;

/** What the SDK gave the call of `run_plan` that is under way, which its tools get in turn. */
const currentCall = new AsyncLocalStorage<ToolExecutionOptions>();

const PLAN_SCHEMA = {
  type: "object",
  properties: { plan: { type: "string", description: "The script's text." } },
  required: ["plan"],
  additionalProperties: false,
} satisfies JsonSchema;

/** Gives the one tool that runs a model's script on `tools`. It has a host of its own, made with `options`. */
export async function runPlan<Tools extends AiTools>(
  tools: Tools,
  options?: HostOptions & ActionOptions<Tools>,
): Promise<RunPlanTool>;
/** Gives the one tool that runs a model's script on your host or scope. It describes the actions as they are now. */
export async function runPlan(scope: Scope): Promise<RunPlanTool>;
export async function runPlan(given: AiTools | Scope, options?: HostOptions & ActionOptions): Promise<RunPlanTool> {
  if (given instanceof Scope && options) throw new TypeError("a host or a scope already has its options");
  const scope = given instanceof Scope ? given : await hostFor(given, options ?? {});
  return {
    description: await scope.prompt({ tool: true }),
    inputSchema: jsonSchema<{ plan: PlanSource }>(PLAN_SCHEMA as never),
    // Nothing but the plan is taken from the model, so it can approve no call.
    execute: async ({ plan }, call) => {
      const report = await currentCall.run(call, () => scope.runForModel(plan, { signal: call.abortSignal }));
      // The SDK sends it as JSON, which has no bigint.
      const asText = (_: string, value: unknown) => (typeof value === "bigint" ? String(value) : value);
      return JSON.parse(JSON.stringify(report, asText)) as ModelReport;
    },
  };
}

async function hostFor(tools: AiTools, all: HostOptions & ActionOptions): Promise<Host> {
  const { effects = {}, touches = {}, ...options } = all;
  const adapted = await actions(tools, { effects, touches });
  return Host.create({ ...options, tools: [...adapted, ...(options.tools ?? [])] });
}

/** Turns the AI SDK's tools into planhost's, for `Host.create`. One that has `needsApproval` still waits for a person. */
export async function actions<Tools extends AiTools>(
  tools: Tools,
  { effects = {}, touches = {} }: ActionOptions<Tools> = {},
): Promise<Tool[]> {
  if (Array.isArray(tools)) throw new TypeError("the AI SDK's tools are an object, in which each has its name");
  const stray = Object.keys({ ...effects, ...touches }).find((name) => !Object.hasOwn(tools, name));
  if (stray !== undefined) throw new ConfigError(`an option names \`${stray}\`, which is not among the tools`);
  return Promise.all(Object.entries(tools).map(([name, given]) => action(name, given, effects[name], touches[name])));
}

async function action(name: string, given: AiTool, effect?: Effect, touches?: readonly Touched[]): Promise<Tool> {
  const { description, inputSchema, outputSchema, needsApproval } = given;
  const execute = given.execute?.bind(given);
  if (!execute) {
    throw new ConfigError(`tool \`${name}\` has no \`execute\`, so no plan can call it: give it to the model itself`);
  }
  const outerCall = (): ToolExecutionOptions => currentCall.getStore() ?? { toolCallId: name, messages: [] };
  return tool({
    name,
    description,
    effect,
    touches,
    input: await schemaOf(inputSchema, "input"),
    output: outputSchema && (await schemaOf(outputSchema, "output")),
    needsApproval: typeof needsApproval === "function" ? (input) => needsApproval(input, outerCall()) : needsApproval,
    run: (input, { callKey, signal }) =>
      lastOf(execute(input, { ...outerCall(), toolCallId: callKey, abortSignal: signal })),
  });
}

/** The SDK takes more kinds of schema than planhost does, zod 3 among them. */
async function schemaOf(schema: FlexibleSchema, side: "input" | "output"): Promise<Schema> {
  if (isStandard(schema) && schema["~standard"].jsonSchema) return schema;
  const { jsonSchema: promised, validate } = asSchema(schema);
  const json = forTheHost(await promised, side) as JsonSchema;
  const parse = async (value: unknown) => {
    const result = (await validate?.(value)) ?? { success: true, value };
    return result.success ? { value: result.value as unknown } : { issues: [{ message: result.error.message }] };
  };
  return { "~standard": { vendor: "ai", validate: parse, jsonSchema: { input: () => json, output: () => json } } };
}

/**
 * Such a tool takes and gives base64 as text, where the host would see bytes. The SDK also closes each of zod's objects
 * for the model's sake, which must not fail a result that has more fields.
 */
function forTheHost(json: unknown, side: "input" | "output"): unknown {
  const isDropped = (key: string, value: unknown) =>
    (key === "contentEncoding" && typeof value === "string") ||
    (side === "output" && key === "additionalProperties" && value === false);
  return JSON.parse(JSON.stringify(json, (key, value: unknown) => (isDropped(key, value) ? undefined : value)));
}

/** A tool that streams gives its result last. */
async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (const item of result as AsyncIterable<unknown>) last = item;
  return last;
}
