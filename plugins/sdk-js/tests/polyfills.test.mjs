// Holds the kit's own polyfills to what Node.js gives, in a context from which the real things are removed.

import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { createContext, runInContext } from "node:vm";

process.argv[2] = "node_modules/@bytecodealliance/componentize-js";
const { bundlePolyfills } = await import("../build/polyfills.mjs");

const context = createContext();
runInContext("delete globalThis.Intl; delete String.prototype.normalize;", context);
const polyfills = await bundlePolyfills({
  needs: [],
  globals: new Set(),
  words: new Set(["Intl", "Collator"]),
  members: new Set(["normalize", "toLocaleLowerCase"]),
  ownTexts: new Set(["sv", "cs"]),
  mayUseUnicodeClasses: true,
});
runInContext(polyfills, context);

/** @type {(text: string) => unknown} */
const parse = JSON.parse;
/** @type {(work: () => unknown) => unknown} */
const polyfilled = (work) => parse(String(runInContext(`JSON.stringify((${String(work)})())`, context)));

/** @type {<T>(work: (input: T) => unknown, inputs: T[]) => void} */
function agrees(work, inputs) {
  const text = String(runInContext(`JSON.stringify(${JSON.stringify(inputs)}.map(${String(work)}))`, context));
  const results = /** @type {unknown[]} */ (parse(text));
  for (const [index, input] of inputs.entries()) assert.deepEqual(results[index], work(input), JSON.stringify(input));
}

let seed = 1;
/** @type {(alphabet: string, count: number) => string[]} */
function words(alphabet, count) {
  const letters = Array.from(alphabet);
  const below = (/** @type {number} */ limit) => (seed = (seed * 48271) % 2147483647) % limit;
  return Array.from({ length: count }, () =>
    Array.from({ length: below(6) }, () => letters[below(letters.length)]).join(""),
  );
}

await test("Unicode classes", () => {
  const patterns = String.raw`\p{L}+ \P{L} [\p{Lu}\d]+ [^\P{Ll}] [^\p{P}\p{S}]+ \p{sc=Grek} \p{Script_Extensions=Han}
    \p{Any} \P{Any} \p{gc=Nd} \\\p{Alpha} [\]\p{Emoji_Presentation}] (?<=\p{Lu})\p{M}* [\p{N}-] \P{ASCII}`.split(/\s+/);
  const cases = patterns.flatMap((pattern) => ["gu", "giu"].map((flags) => ({ pattern, flags })));
  const sets = String.raw`[\p{L}--\p{Lu}] [\P{L}&&\p{ASCII}] \p{RGI_Emoji}`.split(" ");
  agrees(
    ({ pattern, flags }) => {
      const first = new RegExp(pattern, flags);
      const text = "aÉ\u0301 βΩ-٣7中\\x]😀#\ufe0f\u20e3👩‍👧!𐐀";
      return [String(first), text.match(RegExp(first.source, flags)), text.split(first), first.constructor === RegExp];
    },
    [...cases, ...sets.map((pattern) => ({ pattern, flags: "gv" })), { pattern: "\\p{L}", flags: "g" }],
  );
  for (const faulty of [() => RegExp("\\p{Nope}".trim(), "u"), () => RegExp("\\p{toString}".trim(), "u")]) {
    assert.throws(() => polyfilled(faulty), /SyntaxError/);
  }
});

await test("normal forms", () => {
  const texts = words(
    "aeA<ſẛﬁ½Åậǖ\u0301\u0323\u0307\u0338\u0344\u0345\u0958가각\u1100\u1161\u11a8か\u3099ｶ\uff9e\u0b47\u0b3e𝅗𝅥",
    5000,
  );
  agrees((text) => ["NFC", "NFD", "NFKC", "NFKD"].map((form) => text.normalize(form)), texts);
});

await test("sorting", () => {
  const texts = words("aAbeEéÉèoøöÖåäsSßzZ0129 -_.ñпПйиβ中文가😀\u0301", 3000);
  /** @type {Intl.CollatorOptions[]} */
  const choices = [{}, { numeric: true }, { sensitivity: "base" }, { sensitivity: "accent" }];
  for (const locale of ["en-GB", "sv"]) {
    for (const options of choices) {
      const sorted = texts.toSorted(new Intl.Collator(locale, options).compare);
      const neighbours = sorted.map((a, index) => ({ a, b: sorted[index + 1] ?? "", locale, options }));
      agrees(({ a, b, locale, options }) => a.localeCompare(b, locale, options), neighbours);
    }
  }
  assert.throws(() => polyfilled(() => "ch".localeCompare("d", "cs")), /cannot sort by the rules of "cs"/);
  assert.throws(() => polyfilled(() => new Intl.Collator("es")), /no data for the locale "es"/);
});

await test("letter case", () => {
  agrees((locale) => ["Iİiı".toLocaleLowerCase(locale), "Iİiı".toLocaleUpperCase(locale)], ["en", "tr-TR", "az"]);
});
