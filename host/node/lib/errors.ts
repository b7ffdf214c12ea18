/** What the package throws, and what a tool throws to fail its step. */

import type { Diagnostic } from "./results.js";

/** The base of the errors that a host throws. A run that fails throws none: its report tells. */
export class PlanhostError extends Error {
  override name = "PlanhostError";
}

/** A plan is faulty. The message is plain text from which a model can repair it. */
export class Rejected extends PlanhostError {
  override name = "Rejected";
  /** Each fault, with its place. */
  readonly diagnostics: Diagnostic[];

  constructor(message: string, diagnostics: Diagnostic[]) {
    super(message);
    this.diagnostics = diagnostics;
  }
}

/** An option, a config file, a tool, a plugin, a task or an MCP server cannot be used. */
export class ConfigError extends PlanhostError {
  override name = "ConfigError";
}

/** The journal cannot be read, has no such run, or cannot go on with it. */
export class JournalError extends PlanhostError {
  override name = "JournalError";
}

/** The host was used after `close`. */
export class Closed extends PlanhostError {
  override name = "Closed";
}

/** What a {@link Failure} tells besides its code and message. */
export interface FailureOptions extends ErrorOptions {
  /** Lets a step's `retry` try again. */
  retryable?: boolean;
  /** The pause before that attempt. It implies `retryable`. */
  retryAfterMs?: number;
  /** Data for the plan that handles the failure. */
  details?: unknown;
}

/** Thrown by a tool, it fails the step with a code that a plan can act on, such as `not-found`. */
export class Failure extends Error {
  override name = "Failure";
  /** Stable and machine-readable. */
  readonly code: string;
  /** Whether the same call may succeed later. */
  readonly retryable: boolean;
  /** The pause before the next attempt. */
  readonly retryAfterMs: number | undefined;
  /** Data for the plan that handles the failure. */
  readonly details: unknown;

  /** A sentence alone is the message, and its code is `failed`. */
  constructor(code: string, message?: string, options: FailureOptions = {}) {
    super(message ?? code, options);
    this.code = message === undefined && /\s/.test(code) ? "failed" : code;
    this.retryable = options.retryable ?? options.retryAfterMs !== undefined;
    this.retryAfterMs = options.retryAfterMs;
    this.details = options.details;
  }
}
