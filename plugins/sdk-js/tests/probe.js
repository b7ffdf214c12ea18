// Uses every feature of the kit. The end-to-end tests hold it to the same cases as its Python twin.

import { action, callKey, ensureOk, env, Failure, files, hook, log, plugin, progress, setting, t } from "planhost";
import { parseJson, stringifyJson } from "planhost";

const greet = action({
  description: "The starter's action, broken.",
  effect: "pure",
  inputs: { name: t.string() },
  outputs: { greeting: t.string() },
  run: ({ name }) => ({ greeting: `Goodbye, ${name}!` }),
});

const row = t.object({ id: t.bigint(), blob: t.bytes(), note: t.string().nullable().optional() });
const echoed = {
  text: t.string().optional(),
  data: t.bytes().optional(),
  rows: t.array(row).optional(),
  anything: t.json().default(null),
  mode: t.enum(["loud", "soft"], "How to say it.").default("soft"),
};
const echo = action({
  description: "Gives back what it gets.",
  effect: "pure",
  idempotent: true,
  annotations: { speed: "quick" },
  inputs: echoed,
  outputs: { ...echoed, size: t.integer() },
  run: (inputs) => ({
    ...inputs,
    size: (inputs.rows ?? []).reduce((sum, { blob }) => sum + blob.length, inputs.data?.length ?? 0),
  }),
});

const add = action({
  description: "",
  effect: "pure",
  inputs: { a: t.bigint(), b: t.bigint("", { minimum: 0 }) },
  outputs: { result: t.bigint() },
  run: ({ a, b }) => ({ result: a + b }),
});

const search = action({
  description: "",
  effect: "pure",
  inputs: { pattern: t.string().syntax("regex", { unless: "plain" }), plain: t.boolean().default(false) },
  outputs: { result: t.string() },
  run: ({ pattern }) => ({ result: pattern }),
});

const fail = action({
  description: "",
  effect: "pure",
  inputs: { how: t.enum(["politely", "rudely", "by-deferring"]) },
  run({ how }) {
    const details = { queue: 2n ** 63n };
    if (how === "politely") throw new Failure("busy", "try later", { retryAfterMs: 1500, details });
    if (how === "by-deferring") release.defer({ path: "x" });
    throw new TypeError("rude");
  },
});

const look = action({
  description: "",
  effect: "read",
  outputs: {
    setting: t.string().optional(),
    variable: t.string().optional(),
    key: t.string(),
    random: t.number(),
    now: t.number(),
  },
  async run() {
    log.info("looking");
    await new Promise((resolve) => setTimeout(resolve, 1));
    log.warn("still looking");
    progress(0.5, "half way");
    const now = Date.now() / 1000;
    return { setting: setting("colour"), variable: env("PROBE"), key: callKey(), random: Math.random(), now };
  },
});

const copy = action({
  description: "",
  effect: "write",
  destructive: true,
  inputs: { from: t.string(), to: t.string() },
  run({ from, to }) {
    files.write(to, files.readBytes(from));
  },
});

const tidy = action({
  description: "",
  effect: "write",
  inputs: { dir: t.string() },
  outputs: { paths: t.array(t.string()) },
  run({ dir }) {
    files.makeDir(`${dir}/new/deep`);
    files.append(`${dir}/log.txt`, `${files.stat(`${dir}/a.txt`).size} é ${files.readText(`${dir}/a.txt`)}\n`);
    files.rename(`${dir}/a.txt`, `${dir}/new/deep/a.txt`);
    if (files.exists(`${dir}/old`)) files.remove(`${dir}/old`, { recursive: true });
    return { paths: files.list(dir).map((name) => `${dir}/${name}`) };
  },
});

const release = hook("release", t.object({ path: t.string() }), ({ path }) => {
  files.remove(path);
});

const reserve = action({
  description: "",
  effect: "write",
  inputs: { path: t.string(), hook: t.enum(["always", "on-failure", "dismissed"]) },
  run({ path, hook }) {
    if (hook === "on-failure") release.deferOnFailure({ path });
    else release.defer({ path });
    files.write(path, "reserved");
    if (hook === "dismissed") release.dismiss({ path });
  },
});

const send = action({
  description: "",
  effect: "write",
  inputs: { method: t.string(), url: t.string(), json: t.json().optional() },
  outputs: { status: t.integer(), url: t.string(), kind: t.string().optional(), value: t.json() },
  async run({ method, url, json }) {
    const headers = { Authorization: "secret", ...(json === undefined ? {} : { "content-type": "application/json" }) };
    const response = await ensureOk(
      fetch(url, { method, headers, body: json === undefined ? null : stringifyJson(json) }),
    );
    const kind = response.headers.get("x-kind") ?? undefined;
    return { status: response.status, url: response.url, kind, value: parseJson(await response.text()) };
  },
});

export default plugin({
  name: "probe",
  version: "1.2.3",
  description: "Probes the kit.",
  writeDirs: ["*"],
  http: ["*"],
  env: ["PROBE"],
  actions: { greet, echo, add, search, fail, look, copy, tidy, reserve, send },
});
