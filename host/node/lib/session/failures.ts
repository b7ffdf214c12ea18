/** What a user's function throws, as the failure of its step. */

import { inspect } from "node:util";
import { isNativeError } from "node:util/types";

import { UnfitValue } from "../bridge/encode.js";
import { Failure } from "../errors.js";

const MAX_CAUSES = 8;

/** As the core takes it. */
export interface CoreFailure {
  code: string;
  message: string;
  retryable?: boolean;
  retry_after_ms?: number | undefined;
  details?: unknown;
}

/** Of an error, only the name, message and stack are taken. Its other fields may hold a request and its secrets. */
export function failureOf(thrown: unknown): CoreFailure {
  if (thrown instanceof Failure) {
    const { code, message, retryable, retryAfterMs, details } = thrown;
    return { code, message, retryable, retry_after_ms: retryAfterMs, details };
  }
  if (thrown instanceof UnfitValue) return { code: "invalid-output", message: thrown.message };
  if (!isError(thrown)) {
    return { code: "exception", message: typeof thrown === "string" ? thrown : inspect(thrown, { depth: 0 }) };
  }
  const stacks = [];
  for (let error: unknown = thrown; isError(error) && stacks.length < MAX_CAUSES; error = error.cause) {
    stacks.push(error.stack ?? `${error.name}: ${error.message}`);
  }
  const type = thrown.name === "Error" ? thrown.constructor.name || "Error" : thrown.name;
  const details = { type, stack: stacks.join("\nCaused by: ") };
  return { code: "exception", message: `${type}: ${thrown.message}`, details };
}

function isError(value: unknown): value is Error {
  return value instanceof Error || isNativeError(value);
}
