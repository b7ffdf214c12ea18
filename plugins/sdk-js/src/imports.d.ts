// The imports of wit/kit.wit, as componentize-js binds them. A function with a WIT `result` throws its error as `payload`.

declare module "planhost:plugin/host@1.0.0" {
  export function log(level: "debug" | "info" | "warn" | "error", message: string): void;
  export function progress(fraction: number, message: string): void;
  export function setting(key: string): string | undefined;
  export function callKey(): string;
  export function defer(token: string, when: "always" | "on-failure"): void;
  export function dismiss(token: string): void;
}

/** The build adds this one to the bindings. */
declare module "planhost:kit/memory" {
  /** Copies text into the linear memory for good. `show` asks the host for the setting whose key is that very memory. */
  export function share(text: string): { buffer: ArrayBuffer; start: number; show: () => void };
}

declare module "wasi:cli/environment@0.2.3" {
  export function getEnvironment(): [string, string][];
  export function initialCwd(): string | undefined;
}

declare module "wasi:filesystem/types@0.2.3" {
  export interface PathFlags {
    symlinkFollow?: boolean;
  }
  export interface OpenFlags {
    create?: boolean;
    directory?: boolean;
    truncate?: boolean;
  }
  export interface OutputStream extends Disposable {
    checkWrite(): bigint;
    write(contents: Uint8Array): void;
    blockingFlush(): void;
  }
  export interface DirectoryEntryStream extends Disposable {
    readDirectoryEntry(): { type: string; name: string } | undefined;
  }
  export interface Descriptor extends Disposable {
    read(length: bigint, offset: bigint): [Uint8Array, boolean];
    appendViaStream(): OutputStream;
    readDirectory(): DirectoryEntryStream;
    createDirectoryAt(path: string): void;
    statAt(
      flags: PathFlags,
      path: string,
    ): { type: string; size: bigint; dataModificationTimestamp?: { seconds: bigint; nanoseconds: number } };
    openAt(flags: PathFlags, path: string, open: OpenFlags, access: { read?: boolean; write?: boolean }): Descriptor;
    removeDirectoryAt(path: string): void;
    renameAt(from: string, target: Descriptor, to: string): void;
    unlinkFileAt(path: string): void;
  }
  export function filesystemErrorCode(error: unknown): string | undefined;
}

declare module "wasi:filesystem/preopens@0.2.3" {
  import type { Descriptor } from "wasi:filesystem/types@0.2.3";
  export function getDirectories(): [Descriptor, string][];
}
