/** The data that a host gives: reports, events and descriptions. They are the command's JSON, with keys in camel case. */

/** What passes between steps. An integer is a `bigint` only where a `number` cannot hold it exactly. */
export type Value = null | boolean | number | bigint | string | Uint8Array | Value[] | Values;

/** Values by name. */
export interface Values {
  [name: string]: Value;
}

/** A JSON Schema. */
export type JsonSchema = Readonly<Record<string, unknown>>;

/** What an action may touch. Calls that are `pure` or `read` may overlap. */
export type Effect = "pure" | "read" | "write";

/** A class of actions, by which the guard and flow rules know a tool. */
export type Touched = "files" | "network" | "mcp" | "model";

/** How a run ended. Nothing of a `rejected` one ran, and a `suspended` one waits in the journal for a person. */
export type Status = "succeeded" | "failed" | "cancelled" | "rejected" | "suspended";

/** How a step or a hook ended. */
export type StepStatus = "succeeded" | "failed" | "skipped" | "cancelled" | "not_run";

/** How much a logged line matters. */
export type Level = "debug" | "info" | "warn" | "error";

/** An error or a warning of the checker. */
export interface Diagnostic {
  severity: "error" | "warning";
  /** Stable, such as `unknown-output`. */
  code: string;
  message: string;
  /** The id of the step that it is about. */
  step?: string;
  /** From 1, in the plan's text. */
  line: number;
  /** From 1, in characters. */
  column: number;
  /** Valid names, nearest first. */
  candidates: string[];
}

/** Why a call, a hook or a run did not succeed. */
export interface RunError {
  /** The step that failed, in a run's error. */
  step?: string;
  /** Whether planhost reported it, or the action. */
  source: "host" | "plugin";
  /** Stable, such as `timeout`. It is `exception` where a tool threw anything but a `Failure`. */
  code: string;
  message: string;
  retryable?: boolean;
  retryAfterMs?: number;
  /** For an `exception`, its `type` and its `stack`. */
  details?: Value;
}

/** One way by which data may get from a source to a call, against a flow rule. */
export interface Flow {
  /** All of it in one sentence, for a person. */
  text: string;
  /** The action that the data comes from, or `$inputs`. */
  source: string;
  /** The action that it reaches. */
  sink: string;
  /** The input that it reaches. Absent if it only decides whether the call is made. */
  input?: string;
  /** The places that it passes, from the source on. */
  hops: { within?: string; line: number; column: number; what: string }[];
}

/** A call that waits for a person's approval, or a question that waits for an answer. */
export interface Pending {
  /** Names it in `journal.reply`. */
  id: string;
  kind: "approval" | "question";
  step: string;
  action: string;
  /** Exactly what the action will get. A question has `question`, and perhaps `schema`. */
  inputs: Values;
  /** Why a flow rule asks for this approval, if one does. */
  flows: Flow[];
}

/** A call that is about to be made, with inputs that have passed validation. */
export interface Call {
  runId: string;
  step: string;
  action: string;
  effect: Effect;
  inputs: Values;
  /** The flows for which a person will be asked too, whatever the verdict is. */
  flows: Flow[];
}

/** What became of one step, or of one call site of a script. */
export interface StepReport {
  id: string;
  action: string;
  /** In a script. */
  line?: number;
  status: StepStatus;
  error?: RunError;
  /** Why it was skipped. */
  reason?: string;
  /** The first few lines that its calls logged as warnings. */
  warnings?: string[];
  attempts: number;
  fuel: number;
  durationUs: number;
  /** With the run option `stepOutputs`. */
  outputs?: Values;
  /** A task's steps, the failed elements of a `for_each`, or the first calls at a call site. */
  steps: StepReport[];
}

/** What became of one cleanup hook. */
export interface CleanupReport {
  /** The plugin or tool that deferred it, or the action that it calls. */
  plugin: string;
  step: string;
  /** A tool's label for it, a plugin's token, or the action's inputs as JSON. */
  token: string;
  status: StepStatus;
  error?: RunError;
}

/** What became of a run. */
export interface Report {
  /** Names the run, in the journal too. */
  runId: string;
  /** How the steps ended. Cleanup does not change it. */
  status: Status;
  outputs: Values;
  /** Why it did not succeed. A plan that the checker rejected has `diagnostics` instead. */
  error?: RunError;
  /** What a suspended run waits for. */
  pending: Pending[];
  /** How many writes succeeded, by action. Those that were undone are among them. */
  writes?: Record<string, number>;
  /** Likewise, the writes that were cut short, and may have taken effect. */
  inDoubt?: Record<string, number>;
  diagnostics: Diagnostic[];
  steps: StepReport[];
  /** In the order in which they ran. */
  cleanups: CleanupReport[];
  /** Whether a hook or a `finally` step failed. */
  cleanupFailed?: boolean;
}

/** The short report that suits a model, with the keys that `planhost serve --agent` gives it. */
export interface ModelReport {
  run_id: string;
  status: Status;
  outputs: Values;
  error?: { code: string; message: string; step?: string; action?: string; line?: number; retryable?: boolean };
  pending: Omit<Pending, "flows">[];
  diagnostics: Diagnostic[];
  writes: Record<string, number>;
  in_doubt?: Record<string, number>;
  warnings?: Value[];
  cleanup_failed?: boolean;
  /** What was left out to keep it short. */
  cut?: string[];
}

/** Something that happened in a run. Messages are as the action wrote them. */
export type RunEvent =
  | { type: "step_started"; step: string; action: string }
  | { type: "progress"; step: string; fraction: number; message: string }
  | { type: "log"; step: string; level: Level; message: string }
  | { type: "step_finished"; step: string; report: StepReport }
  | { type: "cleanup"; step: string; report: CleanupReport };

/** An action that plans can call. */
export interface ActionInfo {
  name: string;
  description: string;
  effect: Effect;
  inputSchema: JsonSchema;
  outputSchema: JsonSchema;
  /** Hints, such as `idempotent`. */
  annotations: Record<string, string>;
  disabled: boolean;
  /** What it needs and is not granted. */
  missingGrants: string[];
}

/** A loaded plugin. */
export interface PluginInfo {
  name: string;
  version: string;
  description: string;
  sha256: string;
  /** The full names of its actions. */
  actions: string[];
  /** What it asks for, and what it gets. */
  capabilities: { kind: string; target: string; granted: string[] }[];
  notes: string[];
}
