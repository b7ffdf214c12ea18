/**
 * Checks and runs the plans and Python scripts that language models write.
 *
 * @module
 */

export { Closed, ConfigError, Failure, type FailureOptions, JournalError, PlanhostError, Rejected } from "./errors.js";
export { type Addition, Host } from "./host.js";
export type { Journal, ResumeOptions, RunFilter } from "./journal.js";
export type * from "./options.js";
export type { Plan } from "./plan.js";
export type * from "./records.js";
export { Reply } from "./reply.js";
export type * from "./results.js";
export type { Lagged, Run } from "./run.js";
export type { Scope } from "./scope.js";
export type { FromJsonSchema, InputOf, OutputOf } from "./tools/infer.js";
export type { Schema } from "./tools/schema.js";
export { type Cleanup, type Context, tool, type Tool, type ToolOptions } from "./tools/tool.js";
