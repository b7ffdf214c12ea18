/** The native part's bytes as JavaScript values. */

import { BYTES_PER_STEP, Tag, VALUES_PER_STEP } from "./format.js";
import type { Work } from "./slices.js";

type Container = unknown[] | Record<string, unknown>;

/** An integer is a `number` wherever that holds it exactly, and otherwise a `bigint`. */
export function* decode(bytes: Buffer): Work<unknown> {
  const whole: unknown[] = [];
  const outer: Container[] = [];
  let container: Container = whole;
  let key: string | undefined;

  for (let at = 0, effort = 0; at < bytes.length; effort++) {
    if (effort > 2 * VALUES_PER_STEP) {
      effort = 0;
      yield;
    }
    const tag = bytes[at++];
    let value: unknown;
    if (tag === Tag.End) {
      container = outer.pop() ?? whole;
      continue;
    } else if (tag === Tag.Text || tag === Tag.Bytes) {
      const start = at + 8;
      at = start + bytes.readUIntLE(at, 6);
      effort += (at - start) >> 8;
      if (tag === Tag.Bytes) value = yield* copy(bytes.subarray(start, at));
      else if (at - start < BYTES_PER_STEP) value = bytes.toString("utf8", start, at);
      else value = yield* longText(bytes.subarray(start, at));
    } else if (tag === Tag.Signed || tag === Tag.Unsigned || tag === Tag.Float) {
      value = readNumber(bytes, at, tag);
      at += 8;
    } else if (tag === Tag.Array || tag === Tag.Object) {
      value = tag === Tag.Array ? [] : {};
    } else {
      value = tag === Tag.Null ? null : tag === Tag.True;
    }

    if (Array.isArray(container)) {
      container.push(value);
    } else if (key === undefined) {
      key = value as string;
    } else {
      setField(container, key, value);
      key = undefined;
    }
    if (tag === Tag.Array || tag === Tag.Object) {
      outer.push(container);
      container = value as Container;
    }
  }
  return whole[0];
}

/** A plan's data may have the key `__proto__`, which an assignment would take for the prototype. */
function setField(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

function readNumber(bytes: Buffer, at: number, tag: number): number | bigint {
  if (tag === Tag.Float) return bytes.readDoubleLE(at);
  if (tag === Tag.Unsigned) return bytes.readBigUInt64LE(at);
  const rounded = bytes.readInt32LE(at + 4) * 2 ** 32 + bytes.readUInt32LE(at);
  return Number.isSafeInteger(rounded) ? rounded : bytes.readBigInt64LE(at);
}

function* copy(bytes: Buffer): Work<Uint8Array> {
  const copied = new Uint8Array(bytes.length);
  for (let start = 0; start < bytes.length; start += BYTES_PER_STEP) {
    if (start > 0) yield;
    copied.set(bytes.subarray(start, start + BYTES_PER_STEP), start);
  }
  return copied;
}

function* longText(bytes: Buffer): Work<string> {
  let text = "";
  for (let start = 0, end; start < bytes.length; start = end) {
    end = start + BYTES_PER_STEP;
    // The bytes of one character stay together.
    while (((bytes[end] ?? 0) & 0xc0) === 0x80) end++;
    text += bytes.toString("utf8", start, end);
    yield;
  }
  return text;
}
