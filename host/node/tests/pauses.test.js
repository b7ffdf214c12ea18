/** Approvals, questions and the journal. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { JournalError, Reply, tool } from "planhost";
import { z } from "zod";

import { folder, open, program } from "./support.js";

function payments(options) {
  const paid = [];
  const input = z.object({ amount_due: z.int() });
  return { paid, pay: tool({ name: "pay", input, run: ({ amount_due }) => paid.push(amount_due), ...options }) };
}

test("only `true` from the host's hook and the scope's lets a call be made", async (t) => {
  const { pay, paid } = payments();
  const verdicts = [true, false, "too much", undefined, 1, {}, () => assert.fail("broken")];
  const approve = async ({ inputs }) => (inputs.amount_due === 6 ? verdicts[6]() : verdicts[inputs.amount_due]);
  const host = await open(t, { tools: [pay], approve });
  const errors = [];
  for (const index of verdicts.keys()) errors.push((await host.call("pay", { amount_due: index })).error);
  assert.deepEqual(new Set(errors.slice(1).map(({ code }) => code)), new Set(["denied"]));
  assert.match(errors[2].message, /too much/);
  assert.match(errors[6].message, /broken/);

  const calls = [];
  const scope = await host.scope({ approve: (call) => (calls.push(call), false) });
  const { runId } = await scope.run([{ id: "p", action: "pay", args: { amount_due: 0 } }]);
  assert.deepEqual(calls, [{ runId, step: "p", action: "pay", effect: "write", inputs: { amount_due: 0 }, flows: [] }]);
  assert.deepEqual(paid, [0]);
});

test("a person approves and answers, and a run may have its own", async (t) => {
  const { pay, paid } = payments();
  const ask = ({ kind }) => (kind === "question" ? Reply.answer(7) : Reply.approve());
  const host = await open(t, { tools: [pay], confirmWrites: true, ask });
  await host.run("pay(human.ask('How much?', schema={'type': 'integer'}).answer)");
  assert.match((await host.run("pay(1)", { ask: () => Reply.refuse("not today") })).error.message, /not today/);
  assert.match((await host.run("pay(2)", { ask: () => true })).error.message, /Reply\.approve/);
  assert.deepEqual(paid, [7]);
});

test("a cancel takes back a question", async (t) => {
  const host = await open(t);
  const controller = new AbortController();
  let withdrawn;
  const ask = (_, { signal }) => ((withdrawn = once(signal, "abort")), controller.abort(), withdrawn);
  assert.equal((await host.run("human.ask('Well?')", { ask, signal: controller.signal })).status, "cancelled");
  await withdrawn;
});

test("a tool that needs approval is never called without it", async (t) => {
  const { pay, paid } = payments({ needsApproval: ({ amount_due }) => amount_due > 10 });
  for (const options of [{}, { approve: () => true }]) {
    const host = await open(t, { tools: [pay], ...options });
    for (const scope of [host, await host.scope()]) {
      assert.equal((await scope.run("pay(1)\npay(11)")).error.code, "denied");
    }
  }
  assert.deepEqual(paid, [1, 1, 1, 1]);
  await assert.rejects((await open(t)).add(pay), /needs approval/);
});

test("a suspended run goes on in another host, once", async (t) => {
  const { pay, paid } = payments();
  const options = { tools: [pay], journal: folder(), confirmWrites: true };
  const first = await open(t, options);
  const tenant = await first.scope({ tenant: "acme" });
  const { runId, status, pending } = await tenant.run("def main(my_sum: int):\n    pay(my_sum)", {
    inputs: { my_sum: 5 },
  });
  assert.deepEqual([status, pending[0].inputs, paid], ["suspended", { amount_due: 5 }, []]);
  await first.close();

  const host = await open(t, options);
  const { journal } = await host.scope({ tenant: "acme" });
  assert.equal((await journal.runs({ status: "suspended", tenant: "acme" }))[0].runId, runId);
  assert.deepEqual((await journal.show(runId)).pending, pending);
  await assert.rejects(journal.reply(runId, { other: Reply.approve() }), JournalError);
  const replies = { [pending[0].id]: Reply.approve() };
  await assert.rejects(journal.reply(runId, replies, { signal: AbortSignal.abort() }), /as it was/);
  assert.equal((await journal.reply(runId, replies)).status, "succeeded");
  await assert.rejects(journal.reply(runId, replies), JournalError);
  const record = await journal.show(runId);
  assert.deepEqual([record.inputs, record.calls[0].inputs.kept, paid], [{ my_sum: 5 }, { amount_due: 5 }, [5]]);
  assert.deepEqual([record.nativeActions, record.needsRecovery], [["pay"], false]);

  const second = await host.run("pay(6)");
  assert.equal((await host.journal.cancel(second.runId)).status, "cancelled");
});

test("runs whose process was killed are resumed, recovered and abandoned", async (t) => {
  const dir = folder();
  const options = { dir, allowWrite: ["."], journal: folder() };
  const { child, printed, ended } = program(
    t,
    `let begun = 0;
    const run = () => new Promise(() => console.log(++begun));
    const host = await Host.create({ ...${JSON.stringify(options)}, tools: [tool({ name: "last", run })] });
    for (const name of "abc") host.run(\`fs.write_text("\${name}", "", undo_on_failure=True)\\nlast().result\`);`,
  );
  await printed("3");
  child.kill("SIGKILL");
  await ended;

  const { journal } = await open(t, { ...options, tools: [tool({ name: "last", run: () => "done" })] });
  const [one, two, three] = (await journal.waiting()).map(({ runId }) => runId);
  await assert.rejects(journal.resume(one), JournalError);
  assert.deepEqual((await journal.resume(one, { retryInDoubt: true })).outputs, { result: "done" });
  assert.equal((await journal.recover(two)).status, "cancelled");
  await journal.abandon(three);
  assert.deepEqual(await journal.waiting(), []);
  assert.equal([..."abc"].filter((name) => existsSync(join(dir, name))).length, 2);
});
