/** The package's benchmarks. Run with `--expose-gc`; arguments pick groups. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Failure, Host, type Report, tool } from "planhost";
import { z } from "zod";

import { longestHold, sample, show, timeEach } from "./measure.js";

const MIB = 2 ** 20;
const HOLD_MS = 10;

const any = { type: "object", properties: { value: {} }, required: ["value"] } as const;
const echo = tool({ name: "echo", effect: "pure", input: any, output: any, run: (input) => input });
const rows = z.object({ value: z.array(z.object({ id: z.int(), name: z.string(), price: z.number() })) });
const parse = tool({ name: "parse", effect: "pure", input: rows, output: rows, run: (input) => input });

/** Passes the input `value` through a chain of steps. */
function chain(action: string, length: number): object {
  const step = (_: unknown, index: number) => ({
    id: `s${index}`,
    action,
    args: { value: index === 0 ? "ref:$inputs.value" : `ref:s${index - 1}.value` },
  });
  return { inputs: { value: {} }, steps: Array.from({ length }, step) };
}

async function succeeded(running: Promise<Report>): Promise<void> {
  const { status, error, diagnostics } = await running;
  assert.equal(status, "succeeded", JSON.stringify([error, diagnostics]));
}

async function start(): Promise<void> {
  const source = `
    const began = performance.now();
    const { Host } = await import("planhost");
    await Host.create();
    console.log(performance.now() - began);`;
  const args = ["--input-type=module", "-e", source];
  const once = () => Number(execFileSync(process.execPath, args, { cwd: import.meta.dirname }));
  show("Node.js: importing the package and making a host", await sample(11, once), " ms", 50);
}

async function steps(): Promise<void> {
  const host = await Host.create({ tools: [echo] });
  const plan = await host.check(chain("echo", 2000));
  const run = () => succeeded(host.run(plan, { inputs: { value: 1 } }));
  show("Node.js: a step on a function", await sample(7, () => timeEach(2000, run)), " µs");
  await host.close();
}

async function loop(): Promise<void> {
  const host = await Host.create({ tools: [echo, parse] });
  const measure = async (work: string, run: () => Promise<unknown>, atMost?: number) => {
    const holds = await sample(5, () => (gc?.(), longestHold(run)));
    const [whole, own] = [holds.map((hold) => hold.whole), holds.map((hold) => hold.withoutCollector)];
    show(work, whole, " ms", atMost);
    if (whole.some((ms) => ms > HOLD_MS)) show("… the same, less the pauses of V8's collector", own, " ms");
  };
  const table = () => Array.from({ length: 100_000 }, (_, id) => ({ id, name: `row ${id}`, price: id / 4 }));

  await measure("Node.js: the event loop's longest hold, with no work", () =>
    succeeded(host.call("core.sleep", { ms: 300 })),
  );
  const cacheDir = mkdtempSync(join(tmpdir(), "planhost-"));
  const compile = async () => {
    const cold = await Host.create({ cacheDir });
    await succeeded(cold.run("text.stats('a b').words"));
    await cold.close();
  };
  show(
    "… during the first script ever, which compiles the interpreter",
    [(await longestHold(compile)).whole],
    " ms",
    HOLD_MS,
  );
  rmSync(cacheDir, { recursive: true });

  const asInput = (action: string, value: unknown) => () =>
    succeeded(host.run(chain(action, 1), { inputs: { value } }));
  await measure("… while 32 MiB of bytes pass through a function", asInput("echo", Buffer.alloc(32 * MIB, 1)), HOLD_MS);
  const text = (size: number) => Buffer.alloc(size, "text ").toString();
  await measure("… 8 MiB of text", asInput("echo", text(8 * MIB)), HOLD_MS);
  await measure("… 32 MiB of text", asInput("echo", text(32 * MIB)), HOLD_MS);
  await measure("… 100,000 rows", asInput("echo", table()), HOLD_MS);
  await measure("… 100,000 rows that zod parses", asInput("parse", table()), HOLD_MS);
  const long = JSON.stringify(chain("echo", 10_000));
  const watched = () => succeeded(host.run(long, { inputs: { value: 1 }, onEvent: () => undefined }));
  await measure("… during a plan of 10,000 steps, with its events", watched, HOLD_MS);
  const worker = async () => {
    for (let round = 0; round < 100; round++) await succeeded(host.call("echo", { value: round }));
  };
  await measure("… during 64 runs at a time", () => Promise.all(Array.from({ length: 64 }, worker)), HOLD_MS);
  await host.close();
}

async function memory(): Promise<void> {
  const acquire = tool({
    name: "acquire",
    input: z.object({ fail: z.boolean() }),
    run({ fail }, { defer, signal }) {
      defer(() => signal.aborted);
      if (fail) throw new Failure("failed", "as asked");
    },
  });
  const host = await Host.create({ tools: [acquire] });
  const { signal } = new AbortController();
  const after = async (runs: number) => {
    for (let run = 0; run < runs; run++) {
      const fail = run % 4 === 0;
      const plan = await host.check([{ action: "acquire", args: { fail } }]);
      const { status } = await host.run(plan, { signal, onEvent: () => undefined });
      assert.equal(status, fail ? "failed" : "succeeded");
    }
    gc?.();
    return process.memoryUsage.rss() / MIB;
  };
  const early = await after(20_000);
  show("Node.js: 100,000 checks and runs: memory after the first 20,000", [early], " MiB");
  show("… at the end, against that", [(await after(80_000)) / early], "×", 1.1);
  await host.close();
}

const picked = process.argv.slice(2);
// Memory comes before the large values, whose leftovers would hide a leak.
for (const group of [start, memory, steps, loop]) {
  if (picked.length === 0 || picked.includes(group.name)) await group();
}
