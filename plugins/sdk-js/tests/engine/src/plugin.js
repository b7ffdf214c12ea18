// Uses what the engine lacks by itself, and fails in each way that has a backtrace. The cases name its lines.

import { action, plugin, t } from "planhost";
import { each, later, shout } from "shout";
import { descend, doze, hoard, majorOf, sizeOf, spin } from "./work.ts";

const FAULTS = {
  async spin() {
    await Promise.all([1, 2, 3].map(async (number) => await number));
    each(["é"], (text) => spin(text));
  },
  hoard: () => hoard(),
  doze: () => doze(),
  descend: () => descend(0),
  throws() {
    each([{}], sizeOf);
  },
  reads: () => majorOf("null"),
};

function* countTo(limit) {
  for (let number = 1; number <= limit; number++) yield number;
}

async function* doubled(numbers) {
  for (const number of numbers) yield (await number) * 2;
}

const USES = {
  classes: (text) => ["Ünï 中 ٣".match(/\p{L}+/gu), "aβ".replace(new RegExp(text, "u"), "b")],
  imports: async (text) => (await import(`./words/${text}.js`)).default,
  sorts: (text) => text.split(" ").sort((a, b) => a.localeCompare(b)),
  strips: (text) => text.normalize("NFD").replace(/\p{M}/gu, ""),
  globals: (text) => new Promise((resolve) => later(() => resolve(shout(text)))),
  async pauses() {
    const seen = [];
    outer: for await (const number of doubled(countTo(5))) {
      if (number === 4) continue outer;
      else if (number > 8) break;
      try {
        await Promise.reject(new Error(String(number)));
      } catch ({ message }) {
        seen.push(message);
      }
    }
    return seen;
  },
};

const choose = (choices) =>
  action({
    description: "Does the thing that it is told.",
    effect: "pure",
    inputs: { what: t.enum(Object.keys(choices)), text: t.string().default("") },
    outputs: { result: t.json() },
    run: async ({ what, text }) => ({ result: await choices[what](text) }),
  });

const actions = { fail: choose(FAULTS), use: choose(USES) };

export default plugin({ name: "engine", version: "0.1.0", description: "Probes the engine.", actions });
