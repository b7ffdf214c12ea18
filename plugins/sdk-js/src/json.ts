/** JSON that keeps 64-bit integers and carries bytes. */

/** Any JSON value. An integer that a `number` would round is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

// The engine has these, and TypeScript's library does not yet.
const exact = JSON as unknown as {
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): Json;
  rawJSON(text: string): unknown;
};
const CHUNK = 8192;

/** As `JSON.parse`, but an integer past 2^53 becomes a `bigint`. */
export function parseJson(text: string): Json {
  if (!/\d{16}/.test(text)) return JSON.parse(text) as Json;
  return exact.parse(text, (_, value, { source = "" }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value,
  );
}

/** As `JSON.stringify`, but a `bigint` is a number, bytes are base64, and what JSON would lose is an error. */
export function stringifyJson(value: unknown): string {
  const text = JSON.stringify(value, (_, part: unknown) => {
    if (typeof part === "string") return part;
    if (typeof part === "number") {
      if (Number.isFinite(part)) return part;
      throw new RangeError(`JSON has no ${String(part)}`);
    }
    if (typeof part === "bigint") {
      if (part < -(2n ** 63n) || part >= 2n ** 64n) throw new RangeError(`${String(part)} does not fit in 64 bits`);
      return exact.rawJSON(String(part));
    }
    if (part instanceof Uint8Array) return toBase64(part);
    if (part instanceof Map) return Object.fromEntries(part) as unknown;
    return part instanceof Set ? Array.from<unknown>(part) : part;
  }) as string | undefined;
  if (text === undefined) throw new TypeError(`JSON has no ${typeof value}`);
  return text;
}

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let start = 0; start < bytes.length; start += CHUNK) {
    binary += String.fromCharCode.apply(null, bytes.subarray(start, start + CHUNK) as unknown as number[]);
  }
  return btoa(binary);
}

export function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}
