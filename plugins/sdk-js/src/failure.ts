/** How an action fails. */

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
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;
  readonly details: unknown;

  constructor(
    readonly code: string,
    message: string,
    options: FailureOptions = {},
  ) {
    super(message);
    this.retryable = options.retryable === true || options.retryAfterMs !== undefined;
    this.retryAfterMs = options.retryAfterMs;
    this.details = options.details;
  }
}

/** For each line of the bundle that the author wrote, its file and line. The build appends it to the bundle. */
declare const PLANHOST_SOURCE_LINES: Record<string, string | undefined>;
const FRAMES = 20;

/** What the host is told of an exception that nothing caught. */
export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (!(error instanceof Error)) return new Failure("exception", String(error));
  const frames = Array.from(
    (error.stack ?? "").matchAll(/:(\d+):\d+$/gm),
    ([, line = ""]) => PLANHOST_SOURCE_LINES[line],
  );
  const stack = frames.filter((frame) => frame !== undefined).slice(0, FRAMES);
  const place = stack[0] === undefined ? "" : ` (at ${stack[0]})`;
  const details = { type: error.name, stack: stack.reverse() };
  return new Failure("exception", `${error.name}: ${error.message}${place}`, { details });
}
