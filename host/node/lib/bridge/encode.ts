/** JavaScript values as bytes for the native part. */

import { isUint8Array, isAnyArrayBuffer } from "node:util/types";

import { BYTES_PER_STEP, Tag, VALUES_PER_STEP } from "./format.js";
import type { Work } from "./slices.js";
import type { Writer } from "./writer.js";

/** The host takes 256 levels, and a message adds a few. */
const MAX_DEPTH = 264;
const MIN_INTEGER = -(2n ** 63n);
const MAX_INTEGER = 2n ** 64n - 1n;

/** An array or object that is being written. */
interface Open {
  container: Record<string, unknown> | unknown[];
  keys: string[] | undefined;
  next: number;
}

/** A value that a plan cannot hold. */
export class UnfitValue extends TypeError {}

/**
 * Follows `JSON.stringify` in `toJSON`, `undefined` and the instances of classes, but refuses what that would lose
 * without a word. An error's path starts inside the message's arguments.
 */
export function* encode(writer: Writer, message: unknown[]): Work<void> {
  const stack: Open[] = [];
  const refuse = (fault: string): never => {
    const keys = stack.slice(1, 9).map(({ keys, next }) => keys?.[next - 1] ?? next - 1);
    throw new UnfitValue(`\`${keys.join(".")}\` ${fault}`);
  };

  for (let value: unknown = message, effort = 0; ; effort++) {
    if (hasJsonForm(value)) value = value.toJSON();
    if (typeof value === "string") {
      effort += value.length >> 8;
      if (value.length < BYTES_PER_STEP) writer.text(value);
      else yield* writer.longText(value);
    } else if (typeof value !== "object" || value === null) {
      writeScalar(writer, value, refuse);
    } else if (isUint8Array(value) || isAnyArrayBuffer(value)) {
      effort += value.byteLength >> 8;
      yield* writer.bytes(isUint8Array(value) ? value : new Uint8Array(value));
    } else {
      if (stack.length > MAX_DEPTH) refuse("nests too deeply, or contains itself");
      const keys = Array.isArray(value) ? undefined : keysOf(value, refuse);
      writer.tag(keys ? Tag.Object : Tag.Array);
      stack.push({ container: value as Open["container"], keys, next: 0 });
    }

    if (effort > VALUES_PER_STEP) {
      effort = 0;
      yield;
    }
    value = nextValue(writer, stack);
    if (stack.length === 0) break;
  }
  writer.end();
}

/** Writes what comes before the next value: ends, and its key. Leaves the stack empty if there is none. */
function nextValue(writer: Writer, stack: Open[]): unknown {
  for (let open = stack.at(-1); open; open = stack.at(-1)) {
    const { container, keys } = open;
    if (Array.isArray(container)) {
      if (open.next < container.length) return container[open.next++];
    } else {
      for (let key; (key = keys?.[open.next++]) !== undefined;) {
        const field = container[key];
        if (field === undefined) continue;
        writer.text(key);
        return field;
      }
    }
    writer.tag(Tag.End);
    stack.pop();
  }
  return undefined;
}

function writeScalar(writer: Writer, value: unknown, refuse: (fault: string) => never): void {
  if (typeof value === "number") {
    if (Number.isSafeInteger(value)) writer.integer(Tag.Signed, value);
    else if (Number.isFinite(value)) writer.float(value);
    else refuse(`is ${value}, and a plan has only finite numbers`);
  } else if (typeof value === "bigint") {
    if (value < MIN_INTEGER || value > MAX_INTEGER) refuse("does not fit in 64 bits");
    writer.bigint(value);
  } else if (typeof value === "boolean") {
    writer.tag(value ? Tag.True : Tag.False);
  } else if (value === null || value === undefined) {
    writer.tag(Tag.Null);
  } else {
    refuse(`is a ${typeof value}, which a plan cannot hold`);
  }
}

function hasJsonForm(value: unknown): value is { toJSON(): unknown } {
  if (typeof value !== "object" || value === null) return false;
  return "toJSON" in value && typeof value.toJSON === "function" && !isUint8Array(value);
}

/** A `Map`, a `Promise` and their like have their content elsewhere than in their keys. */
function keysOf(value: object, refuse: (fault: string) => never): string[] {
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (kind !== "Object") refuse(`is of the type ${kind}, which a plan cannot hold`);
  }
  return Object.keys(value);
}
