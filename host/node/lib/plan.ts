/** A plan that has passed the checker. */

import type { Syntax } from "./options.js";
import type { Diagnostic, JsonSchema } from "./results.js";
import type { Handle } from "./session/session.js";

/** A plan that has passed the checker. It can run any number of times, and any other scope or host checks it again. */
export class Plan {
  /** Its text, as it was given. */
  declare readonly text: string;
  /** Its language. */
  declare readonly syntax: Syntax | null;
  /** What the checker doubts. */
  declare readonly warnings: Diagnostic[];
  /** The schema of an object of its inputs. */
  declare readonly inputs: JsonSchema;
  /** The names of the actions that it may call. */
  declare readonly actions: string[];
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle, description: unknown) {
    this.#handle = handle;
    Object.assign(this, description);
  }

  /** @internal */
  get handle(): Handle {
    return this.#handle;
  }
}
