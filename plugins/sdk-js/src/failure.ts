/** How an action fails. */

import { backtraceOf } from "./backtrace.ts";

/** What a failure may say beside its code and message. */
export interface FailureOptions {
  /** Whether the same call may succeed later. */
  retryable?: boolean;
  /** How long to wait before that. Implies `retryable`. */
  retryAfterMs?: number | undefined;
  /** Data for the plan's fallback steps and the report. */
  details?: unknown;
}

/** A failure, with a code that plans can act on. Keep the code stable, such as `not-found`. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly code: string;
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;
  readonly details: unknown;

  /** A sentence alone is the message, and its code is `failed`. */
  constructor(code: string, message?: string, options: FailureOptions = {}) {
    super(message ?? code);
    this.code = message === undefined && /\s/.test(code) ? "failed" : code;
    this.retryable = options.retryable === true || options.retryAfterMs !== undefined;
    this.retryAfterMs = options.retryAfterMs;
    this.details = options.details;
  }
}

/** What the host is told of an exception that nothing caught. */
export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (!(error instanceof Error)) return new Failure("exception", String(error));
  const { backtrace, own } = backtraceOf(error);
  const place = own === undefined ? "" : ` (at ${own.file}:${own.line})`;
  return new Failure("exception", `${error.name}: ${error.message}${place}`, {
    details: { type: error.name, backtrace },
  });
}
