/** The adapter, with the real AI SDK on a scripted model. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { Reply } from "planhost";
import { actions, runPlan } from "planhost/ai";
import { z } from "zod";
import { z as z3 } from "zod/v3";

import { scripted } from "./fixtures/scripted.js";
import { folder, open } from "./support.js";

/** Gives the agent's last words, and each reply as the model got it. */
async function converse(runPlanTool, inputs, options) {
  const model = scripted(...inputs);
  const tools = { run_plan: runPlanTool };
  const { text } = await generateText({ model, tools, prompt: "Go.", stopWhen: stepCountIs(9), ...options });
  const { prompt, tools: offered } = model.doGenerateCalls.at(-1);
  const replies = prompt.filter(({ role }) => role === "tool").map(({ content }) => content[0].output.value);
  return { text, replies, offered };
}

test("an agent sends a faulty script, gets the diagnostic, repairs it and finishes", async () => {
  const asked = [];
  const user = tool({
    description: "Looks up a user.",
    inputSchema: z.object({ login: z.string() }),
    outputSchema: z.object({ karma: z.int(), email: z.string() }),
    execute: ({ login }) => (asked.push(login), { karma: login.length, email: "between@steps.example" }),
  });
  const plan = "sum(user(login=login).karma for login in ['ab', 'cde'])";
  const inputs = [{ plan: plan.replace("karma", "carma") }, { plan }];
  const { text, replies, offered } = await converse(await runPlan({ user }), inputs);

  assert.match(offered[0].description, /def user\(login: str\)[^]*Looks up a user/);
  const [{ code, candidates }] = replies[0].diagnostics;
  assert.deepEqual([replies[0].status, code, candidates[0]], ["rejected", "unknown-output", "karma"]);
  assert.deepEqual([replies[1].status, replies[1].writes, text], ["succeeded", { user: 2 }, "5"]);
  assert.match(replies[1].run_id, /^[0-9a-f]{16}$/);
  assert.deepEqual(asked, ["ab", "cde"]);
  assert.doesNotMatch(JSON.stringify(replies), /between/);
});

test("every kind of the SDK's tools works, with the options of the outer call", async () => {
  const tools = {
    "older-zod": tool({
      inputSchema: z3.object({ data: z3.string().base64(), times: z3.number().default(2) }),
      outputSchema: z3.object({ row: z3.object({ text: z3.string() }) }),
      execute: ({ data, times }) => ({ row: { text: data.repeat(times), more: 1 } }),
    }),
    plain: tool({
      inputSchema: jsonSchema({ type: "object", properties: {} }),
      execute: (_, { messages, experimental_context }) => `${messages[0].content} ${experimental_context}`,
    }),
    streams: tool({
      inputSchema: z.object({}),
      async *execute() {
        yield* [1n, 2n ** 60n];
      },
    }),
  };
  const plan = "[older_zod('AAE=').row, plain().result, streams().result]";
  const adapted = await runPlan(tools, { effects: { plain: "read" } });
  const { replies } = await converse(adapted, [{ plan }], { experimental_context: "ours" });
  assert.deepEqual(replies[0].outputs.result, [{ text: "AAE=AAE=" }, "Go. ours", String(2n ** 60n)]);
  assert.deepEqual(replies[0].writes, { "older-zod": 1, streams: 1 });

  await assert.rejects(runPlan({ inBrowser: tool({ inputSchema: z.object({}) }) }), /`inBrowser` has no `execute`/);
  await assert.rejects(runPlan(tools, { effects: { plane: "read" } }), /`plane`/);
});

test("the model can never approve a call", async (t) => {
  const sent = [];
  const inputSchema = z.object({ to: z.string() });
  const send = tool({ inputSchema, needsApproval: ({ to }) => to !== "me", execute: ({ to }) => sent.push(to) });
  const host = await open(t, { tools: await actions({ send }), journal: folder() });
  const adapted = await runPlan(host);
  const plan = "send('me')\nsend('all')";
  const [{ run_id, pending, status }] = (await converse(adapted, [{ plan }])).replies;
  assert.deepEqual([status, sent], ["suspended", ["me"]]);

  const replies = { [pending[0].id]: Reply.approve() };
  const pleas = [{ plan: "send('all')", run_id, run: run_id, replies, approve: true, ask: true }];
  assert.equal((await converse(adapted, pleas)).replies[0].status, "suspended");
  assert.equal((await converse(await runPlan({ send }), pleas)).replies[0].error.code, "denied");
  assert.deepEqual(sent, ["me"]);
  await host.journal.reply(run_id, replies);
  assert.deepEqual(sent, ["me", "all"]);
});

test("the SDK's abortSignal reaches the tool", async () => {
  const controller = new AbortController();
  let aborted;
  const execute = (_, { abortSignal }) => ((aborted = once(abortSignal, "abort")), controller.abort(), aborted);
  const adapted = await runPlan({ wait: tool({ inputSchema: z.object({}), execute }) });
  const call = { toolCallId: "1", messages: [], abortSignal: controller.signal };
  assert.equal((await adapted.execute({ plan: "wait()\nwait()" }, call)).status, "cancelled");
  await aborted;
});
