/** A host beside the rest of its process: exits, signals, worker threads, the collector and V8's WebAssembly. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import { here, MISBEHAVING, program } from "./support.js";

const MCP = JSON.stringify({ own: { command: [process.execPath, here("fixtures/mcp-server.js")] } });
const HANGING = `
  const cleanUp = () => host.call("core.echo", { value: "clean" }).then(({ outputs }) => console.log(outputs.value));
  const hang = tool({ name: "hang", run: (_, { defer }) => new Promise(() => (defer(cleanUp), console.log("began"))) });
  const host = await Host.create({ tools: [hang] });`;
/** Keeps calls, events and results on their way. */
const BUSY = `
  const host = await Host.create({ tools: [tool({ name: "big", effect: "pure", run: () => "x".repeat(300_000) })] });
  const work = async () => { for (;;) await host.call("big", {}, { onEvent() {} }); };
  await host.call("big");
  for (let count = 0; count < 8; count++) work();`;

const ending = (stdout, code = 0, signal = null) => ({ code, signal, stdout, stderr: "" });

test("a process ends by itself with a host left open, but not before its run", async (t) => {
  const source = `
    const host = await Host.create({ journal: true, mcp: ${MCP} });
    host.call("core.sleep", { ms: 50 }).then((report) => console.log(report.status));`;
  assert.deepEqual(await program(t, source).ended, ending("succeeded\n"));
});

test("process.exit in the midst of runs does not crash", async (t) => {
  for (const delay of [0, 5, 20]) {
    assert.deepEqual(await program(t, `${BUSY} setTimeout(() => process.exit(7), ${delay});`).ended, ending("", 7));
  }
});

test("worker threads end, and are terminated in the midst of runs, without a crash", async (t) => {
  const inWorker = (source) => {
    const imports = `import { Host, tool } from "${import.meta.resolve("planhost")}";
      import { parentPort } from "node:worker_threads";`;
    return new Worker(new URL(`data:text/javascript,${encodeURIComponent(imports + source)}`));
  };
  const idle = inWorker("await (await Host.create()).run('[]');");
  assert.deepEqual(await once(idle, "exit"), [0]);
  for (let round = 0; round < 5; round++) {
    const busy = inWorker(`${BUSY} setTimeout(() => parentPort.postMessage(""), ${round * 3});`);
    t.after(() => busy.terminate());
    await once(busy, "message");
    assert.equal(await busy.terminate(), 1);
  }
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} ends the process once its runs have cleaned up`, async (t) => {
    const source = `${HANGING}
      host.call("core.sleep", { ms: 20_000 }).then(() => console.log("went on"));
      await host.call("hang");
      console.log("went on");`;
    const { child, printed, ended } = program(t, source);
    await printed("began");
    child.kill(signal);
    assert.deepEqual(await ended, ending("began\nclean\n", null, signal));
  });
}

test("a second Ctrl-C does not wait for the cleanup", async (t) => {
  const source = `
    const stuck = () => new Promise(() => setTimeout(() => console.log("stuck"), 600));
    const hang = tool({ name: "hang", run: (_, { defer }) => new Promise(() => (defer(stuck), console.log("began"))) });
    await (await Host.create({ tools: [hang], limits: { timeoutMs: 600_000 } })).call("hang");`;
  const { child, printed, ended } = program(t, source);
  for (const line of ["began", "stuck"]) {
    await printed(line);
    child.kill("SIGINT");
  }
  assert.equal((await ended).signal, "SIGINT");
});

test("a program that listens for Ctrl-C gets the report, and decides when to exit", async (t) => {
  const source = `${HANGING}
    process.once("SIGINT", () => (process.exitCode = 9));
    console.log((await host.call("hang")).status);`;
  const { child, printed, ended } = program(t, source);
  await printed("began");
  child.kill("SIGINT");
  assert.deepEqual(await ended, ending("began\nclean\ncancelled\n", 9));
});

test("a forgotten host is closed, but not while it runs", async (t) => {
  const source = `
    const collect = () => new Promise((done) => setTimeout(done, 10)).then(gc);
    const run = async () => { for (let round = 0; round < 3; round++) await collect(); };
    const ask = async () => {
      const host = await Host.create({ mcp: ${MCP}, tools: [tool({ name: "slow", run })] });
      return (await host.scope()).run(await host.check([{ action: "slow" }, { action: "own.who" }]));
    };
    const { pid } = (await ask()).outputs;
    try { while (process.kill(pid, 0)) await collect(); } catch (error) { console.log(error.code); }`;
  assert.deepEqual(await program(t, source).ended, ending("ESRCH\n"));
});

test("a plugin's traps and those of V8's WebAssembly each reach their own handler", async (t) => {
  // (module (memory 1) (func (export "f") (result i32) (i32.load (i32.const 0x7fffffff))))
  const module = "0061736d010000000105016000017f030201000503010001070501016600000a0d010b0041ffffffff072802000b";
  const source = `
    const { f } = (await WebAssembly.instantiate(Buffer.from("${module}", "hex"))).instance.exports;
    const readTooFar = () => { try { f(); } catch (error) { console.log(error.message); } };
    readTooFar();
    const host = await Host.create({ plugins: [${JSON.stringify(MISBEHAVING)}] });
    for (const fault of ["panic now", "recurse"]) {
      console.log((await host.call("misbehaving.pure", { do: fault })).error.code);
      readTooFar();
    }`;
  const inV8 = "memory access out of bounds\n";
  assert.deepEqual(await program(t, source).ended, ending(`${inV8}trap\n${inV8}trap\n${inV8}`));
});
