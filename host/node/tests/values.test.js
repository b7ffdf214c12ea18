/** Values cross to the host and back unchanged, or are refused. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { tool } from "planhost";

import { open } from "./support.js";

const input = { type: "object", properties: { value: {} } };
const echo = tool({ name: "echo", effect: "pure", input, run: ({ value }) => value });
const PLAN = { inputs: { value: {} }, steps: [{ action: "echo", args: { value: "ref:$inputs.value" } }] };

async function echoing(t) {
  const host = await open(t, { tools: [echo] });
  const plan = await host.check(PLAN);
  return async (value) => (await host.run(plan, { inputs: { value } })).outputs.result;
}

test("numbers keep every bit", async (t) => {
  const through = await echoing(t);
  const exact = [0, -1, 2 ** 31, -(2 ** 32) - 1, 2 ** 53 - 1, 1 - 2 ** 53, 0.1, -1e300, 2 ** 60, 5e-324];
  const large = [2n ** 53n, -(2n ** 53n), 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 63n, 2n ** 64n - 1n];
  assert.deepEqual(await through([...exact, ...large, -7n]), [...exact, ...large, -7]);
});

test("a script computes on large integers and bytes", async (t) => {
  const host = await open(t, { tools: [echo] });
  const script = "def main(n: int, data: bytes):\n    return [echo(n + 1).result, echo(data + b'!').result]";
  const report = await host.run(script, { inputs: { n: 2n ** 62n, data: Buffer.from([255]) } });
  assert.deepEqual(report.outputs.result, [2n ** 62n + 1n, new Uint8Array([255, 33])]);
});

test("long texts and bytes are whole, wherever a slice ends", async (t) => {
  const through = await echoing(t);
  for (const lead of [0, 1, 2, 3]) {
    const text = `\ufeff${"a".repeat(lead)}${"😀é€".repeat(140_000)}`;
    const bytes = new Uint8Array(Buffer.from(text));
    const value = { text, bytes, [text]: bytes.subarray(7, 20) };
    assert.deepEqual(await through(value), value);
  }
});

test("seeded random values come back the same, side by side", async (t) => {
  const through = await echoing(t);
  let seed = 18;
  const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const several = (make) => Array.from({ length: below(9) }, make);
  const text = () => String.fromCodePoint(...several(() => [below(128), below(0xd800), 0x1f600][below(3)]));
  const kinds = [
    () => [null, true, false][below(3)],
    () => below(2 ** 30) * 2 ** below(22) - 2 ** 30,
    () => below(1000) / 7,
    () => 2n ** 60n + BigInt(below(1000)),
    () => text().repeat(below(200)),
    () => new Uint8Array(several(() => below(256))),
    (depth) => several(() => any(depth + 1)),
    (depth) => Object.fromEntries(several(() => [text(), any(depth + 1)])),
  ];
  const any = (depth) => kinds[depth < 4 ? Math.min(below(10), 6 + below(2)) : below(6)](depth);
  const values = Array.from({ length: 100 }, () => [any(0)]);
  assert.deepEqual(await Promise.all(values.map(through)), values);
});

test("the rules of JSON apply, and `__proto__` is a key like any other", async (t) => {
  const through = await echoing(t);
  class Point {
    x = 1;
  }
  const value = { gone: undefined, list: [undefined], when: new Date(0), point: new Point() };
  assert.deepEqual(await through(value), JSON.parse(JSON.stringify(value)));
  const odd = JSON.parse('{"__proto__": {"admin": true}}');
  assert.deepEqual(await through(odd), odd);
});

test("what a plan cannot hold is refused, with its place", async (t) => {
  const through = await echoing(t);
  const circle = [];
  circle.push(circle);
  for (const [value, message] of [
    [{ a: [1, NaN] }, /`inputs\.value\.a\.1` is NaN/],
    [2n ** 64n, /does not fit in 64 bits/],
    [new Map([[1, 2]]), /Map/],
    [{ forgot: Promise.resolve() }, /`inputs\.value\.forgot`.*Promise/],
    [() => 1, /function/],
    [circle, /contains itself/],
  ]) {
    await assert.rejects(through(value), { name: "TypeError", message });
  }
  const host = await open(t, { tools: [tool({ name: "odd", run: () => [Infinity] })] });
  const { error } = await host.call("odd");
  assert.equal(error.code, "invalid-output");
  assert.match(error.message, /`outputs\.result\.0` is Infinity/);
});
