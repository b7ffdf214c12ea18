/** The manual's examples compile, and print what it says. */

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";

import { checkout, folder, here, node } from "./support.js";

const MODEL = `
import { scripted } from "../fixtures/scripted.js";
const plan = "warmth = {city: weather(city).celsius for city in ['Oslo', 'Lima']}\\nmax(warmth, key=lambda it: warmth[it])";
export const model = scripted({ plan });
`;

test("the manual's examples", async (t) => {
  const page = readFileSync(checkout("docs/embedding-typescript.md"), "utf8");
  const examples = [...page.matchAll(/^```ts\n(.*?)^```\n\n```text\n(.*?)^```/gms)];
  assert.equal(examples.length, page.match(/^```ts/gm).length, "each example is followed by its output");

  const dir = here(".manual");
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(dir);
  for (const [index, [, source]] of examples.entries()) writeFileSync(`${dir}/${index}.ts`, source);
  copyFileSync(here("fixtures/types.ts"), `${dir}/types.ts`);
  writeFileSync(`${dir}/model.js`, MODEL);
  writeFileSync(`${dir}/model.d.ts`, 'export const model: import("ai").LanguageModel;');
  const compilerOptions = { strict: true, module: "nodenext", target: "es2023", types: ["node"], skipLibCheck: true };
  writeFileSync(`${dir}/tsconfig.json`, JSON.stringify({ compilerOptions }));
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const compiled = await node(t, [tsc, "-p", dir]).ended;
  assert.deepEqual([compiled.stdout, compiled.code], ["", 0]);

  for (const [index, [, , stdout]] of examples.entries()) {
    const ran = await node(t, [`${dir}/${index}.js`], { cwd: folder() }).ended;
    assert.deepEqual(ran, { code: 0, signal: null, stdout, stderr: "" });
  }
});
