/** Sets up the globals. It is imported before the plugin, which may keep one under a name of its own. */

import { getEnvironment, initialCwd } from "wasi:cli/environment@0.2.3";
import { facts } from "./facts.ts";
import { requireCall, state } from "./host.ts";
import { fetch } from "./http.ts";

globalThis.fetch = fetch;

/** The small globals of Node.js and browsers. Each is set only if code needs it, since packages also test for them. */
const SUPPLIED: Record<string, () => unknown> = {
  global: () => globalThis,
  setImmediate:
    () =>
    (run: () => void, ...args: unknown[]) =>
      setTimeout(run, 0, ...args),
  clearImmediate: () => clearTimeout,
  navigator: () => ({ userAgent: "planhost", platform: "", language: "en-US", languages: ["en-US"] }),
  process: () => {
    const duringBuild = {};
    let variables: Record<string, string> | undefined;
    return {
      get env() {
        return state.running === "build" ? duringBuild : (variables ??= { ...duringBuild, ...granted() });
      },
      browser: true,
      platform: "browser",
      version: "",
      versions: {},
      argv: [],
      cwd: () => (state.running === "build" ? undefined : initialCwd()) ?? "/",
      nextTick(run: (...args: unknown[]) => void, ...args: unknown[]) {
        queueMicrotask(() => {
          run(...args);
        });
      },
    };
  },
};
const granted = (): Record<string, string> => Object.fromEntries(getEnvironment());
for (const name of facts.globals) if (name in SUPPLIED) Reflect.set(globalThis, name, SUPPLIED[name]?.());

const restorers: (() => void)[] = [];

/** Replaces a method that would stop the engine during the build. A package may keep the replacement for later. */
function duringBuild(owner: object, name: string, instead: () => unknown): void {
  const real = Reflect.get(owner, name) as (...args: unknown[]) => unknown;
  const either = (...args: unknown[]): unknown => (state.running === "build" ? instead() : real.apply(owner, args));
  Reflect.set(owner, name, either);
  restorers.push(() => Reflect.get(owner, name) === either && Reflect.set(owner, name, real));
}

// Packages draw a few numbers as they load, to make keys unique. Park and Miller's generator is enough for that.
const MODULUS = 2 ** 31 - 1;
let seed = (Date.now() % (MODULUS - 1)) + 1;
duringBuild(Math, "random", () => (seed = (seed * 48271) % MODULUS) / MODULUS);
duringBuild(performance, "now", () => 0);
// A secret that was drawn now would be the same in every call, and be readable in the component.
for (const name of ["getRandomValues", "randomUUID"]) {
  duringBuild(crypto, name, () => {
    requireCall(`crypto.${name}()`);
  });
}

/** Puts the engine's own methods back, which are faster. */
export function endBuild(): void {
  for (const restore of restorers) restore();
}
