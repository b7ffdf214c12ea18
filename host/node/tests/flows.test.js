/** Flow rules, and the guard that the adapter turns on. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { Reply, tool } from "planhost";
import { runPlan } from "planhost/ai";
import { z } from "zod";

import { folder, open } from "./support.js";

function mailbox() {
  const sent = [];
  const read = tool({
    name: "mail.read",
    effect: "read",
    touches: ["network"],
    output: z.string(),
    run: () => "stranger",
  });
  const input = z.object({ to: z.string(), body: z.string() });
  return { sent, tools: [read, tool({ name: "mail.send", input, run: ({ to }) => sent.push(to) })] };
}

const RULE = { from: ["mail.read"], to: ["mail.send:to"] };
const STEERED = "mail.send(to=mail.read().result, body='')";
const QUOTED = "mail.send(to='me', body=mail.read().result)";

test("a rule of the host's or of a scope's rejects the plans that break it", async (t) => {
  const { sent, tools } = mailbox();
  const host = await open(t, { tools, flows: [RULE] });
  const lax = await open(t, { tools });
  for (const scope of [host, await host.scope(), await lax.scope({ flows: [RULE] })]) {
    assert.equal((await scope.run(await lax.check(STEERED))).diagnostics[0].code, "forbidden-flow");
    assert.equal((await scope.run(QUOTED)).status, "succeeded");
  }
  assert.deepEqual(sent, ["me", "me", "me"]);
  await assert.rejects(open(t, { tools, flows: [{ ...RULE, from: ["mail.reed"] }] }), /mail\.read/);
});

test("a rule that confirms asks a person, whatever the approval hook says", async (t) => {
  const { sent, tools } = mailbox();
  const host = await open(t, { tools, flows: [{ ...RULE, then: "confirm" }], approve: () => true });
  assert.equal((await host.run(STEERED)).error.code, "denied");
  const asked = [];
  await host.run(`${QUOTED}\n${STEERED}`, { ask: ({ flows }) => (asked.push(...flows), Reply.approve()) });
  assert.deepEqual(
    asked.map(({ source, sink, input }) => [source, sink, input]),
    [["mail.read", "mail.send", "to"]],
  );
  assert.match(asked[0].text, /mail\.read/);
  assert.deepEqual(sent, ["me", "stranger"]);
});

test("the guard knows a tool by what it touches", async (t) => {
  const { sent, tools } = mailbox();
  const host = await open(t, { tools, guard: true });
  assert.deepEqual([(await host.run(QUOTED)).error.code, sent], ["denied", []]);
  assert.throws(() => tool({ name: "a", touches: ["web"], run() {} }), /`touches`/);

  const own = { inputSchema: z.object({ text: z.string().optional() }), execute: () => "text" };
  const options = { guard: true, effects: { browse: "read" } };
  const status = async (more) => {
    const adapted = await runPlan({ browse: own, save: own }, { ...options, ...more });
    return (await adapted.execute({ plan: "save(browse().result)" }, { toolCallId: "1", messages: [] })).status;
  };
  assert.deepEqual([await status({}), await status({ touches: { browse: ["network"] } })], ["succeeded", "failed"]);
});

test("where an HTTP grant has a wildcard, the adapter keeps files from the network unless told otherwise", async (t) => {
  const requested = [];
  const server = createServer((request, response) => (requested.push(request.url), response.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  const origin = `http://127.0.0.1:${port}`;
  const allowHttp = [origin, `http://*.localhost:${port}`];
  const dir = folder();
  writeFileSync(join(dir, "notes.txt"), "private");

  const plan = `http.get("${origin}/" + fs.read_text("notes.txt").text).status`;
  const reply = async (options) => {
    const adapted = await runPlan({}, { dir, allowRead: ["."], allowHttp, ...options });
    return adapted.execute({ plan }, { toolCallId: "1", messages: [] });
  };
  assert.deepEqual([(await reply({})).error.code, requested], ["denied", []]);
  assert.deepEqual([(await reply({ guard: false })).status, requested], ["succeeded", ["/private"]]);
});
