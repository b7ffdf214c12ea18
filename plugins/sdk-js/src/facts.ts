/** What the build found out about the bundle, and wrote into its first line. */

declare const planhost$facts: {
  /** Where the bundle's lines come from. `build/places.mjs` describes the rows. */
  places: { files: string[]; ownFiles: number[]; rows: string };
  /** The table of `call-stack.ts`, as JSON. */
  sites: string;
  /** The globals that some module uses without asking whether they exist. */
  globals: string[];
};

export const facts = planhost$facts;
