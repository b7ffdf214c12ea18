/** What the tests share. They also run on the installed package, from a copy outside the checkout. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { Host } from "planhost";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const checkout = (path) => join(process.env.PLANHOST_CHECKOUT ?? here("../../.."), path);
export const MISBEHAVING = checkout("tests/guests/released/misbehaving-1.0.0.wasm");

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "planhost-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const folder = () => mkdtempSync(join(scratch, "test-"));
process.env.PLANHOST_STATE_DIR = folder();

/** A host that is closed when the test ends. */
export async function open(t, options) {
  const host = await Host.create(options);
  t.after(() => host.close());
  return host;
}

/** A promise, with the function that resolves it. */
export function signalled() {
  let resolve;
  const promise = new Promise((it) => (resolve = it));
  return Object.assign(promise, { resolve });
}

export const forever = () => new Promise(() => {});

/** Starts Node.js. `printed(text)` waits for output, and `ended` gives `{ code, signal, stdout, stderr }`. */
export function node(t, args, options = {}) {
  const child = spawn(process.execPath, args, { cwd: here("."), ...options });
  t.after(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const ended = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  const printed = async (text) => {
    while (!output.stdout.includes(text)) {
      const result = await Promise.race([once(child.stdout, "data"), ended]);
      if (!Array.isArray(result)) throw new Error(`it ended before ${text}: ${JSON.stringify(result)}`);
    }
  };
  return { child, ended, printed };
}

/** Runs a module's text in a process of its own, with `Host` and `tool` imported. */
export function program(t, source) {
  return node(t, ["--expose-gc", "--input-type=module", "-e", `import { Host, tool } from "planhost";\n${source}`]);
}
