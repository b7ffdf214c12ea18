/** Loads the native part, whose source is `src/lib.rs`. */

import { fileURLToPath } from "node:url";

export interface Pipe {
  write(message: number, chunk: Buffer, isLast: boolean): void;
  discard(message: number): void;
  take(): Buffer | null;
  isStopped(ticket: number): boolean;
  defer(ticket: number, hook: number, label: string, onlyOnFailure: boolean): [code: string, message: string] | null;
  end(): void;
}

interface Native {
  Pipe: new (wake: () => void) => Pipe;
  command(args: string[]): never;
}

const loaded = { exports: {} };
// The path starts at the bundle, in `dist/`.
process.dlopen(loaded, fileURLToPath(new URL("../planhost.node", import.meta.url)));

export const native = loaded.exports as Native;
