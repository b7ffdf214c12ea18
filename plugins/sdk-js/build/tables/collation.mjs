/** The order of characters in a language, read off Node's own collation. */

import { blockOf, FIRST_LETTER, joinKey, sortKeys, written } from "../../src/polyfills/sort-key.js";
import { table } from "../cache.mjs";
import { assignedCharacters } from "./characters.mjs";

/** @typedef {import("../../src/polyfills/sort-key.js").Order} Order */

const ALPHABET = Array.from("abcdefghijklmnopqrstuvwxyz");
const PAIRS = ALPHABET.flatMap((first) => ALPHABET.map((second) => first + second));

/**
 * The data of `src/polyfills/collator.ts`, as JSON. Most languages share one order.
 *
 * @param {string[]} locales
 */
export async function collations(locales) {
  /** @type {string[]} */
  const orders = [];
  /** @type {Record<string, number>} */
  const languages = {};
  for (const language of new Set(locales.map((tag) => new Intl.Locale(tag).language))) {
    const order = await table({ source: import.meta.url, make }, language);
    if (order !== "null" && !orders.includes(order)) orders.push(order);
    languages[language] = orders.indexOf(order);
  }
  return `{ "orders": [${orders.join()}], "languages": ${JSON.stringify(languages)} }`;
}

/** @param {string} language Gives `null` if its rules are not just an order of characters, like `ch` in Czech. */
function make(language) {
  const order = orderOf(language);
  const makeKey = sortKeys(order);
  const { compare } = new Intl.Collator(language);
  const sample = [...PAIRS, ...Array.from("aAåäáñöøßzZαβаяЯйאب一丁七中文日本あアか가나1 -"), "côte", "coté", "เก", "ข"];
  const sorted = sample.filter((text) => language === "th" || !/\p{sc=Thai}/u.test(text)).sort(compare);
  const agrees = sorted.every((text, index) => {
    const last = sorted[index - 1] ?? "";
    const [before, after] = [joinKey(makeKey(last, false)), joinKey(makeKey(text, false))];
    return compare(last, text) === 0 ? before === after : before < after;
  });
  return agrees ? order : null;
}

/**
 * @param {string} language
 * @returns {Order}
 */
function orderOf(language) {
  /** @type {(sensitivity: "base" | "accent" | "variant") => Intl.Collator["compare"]} */
  const comparing = (sensitivity) => new Intl.Collator(language, { sensitivity }).compare;
  const [byLetter, byAccent, byCase] = [comparing("base"), comparing("accent"), comparing("variant")];
  const singles = assignedCharacters().filter((one) => one === one.normalize() && one === (blockOf(one) ?? one));
  // A character that sorts as one of these is an expansion.
  const spelt = singles.map((one) => one.normalize("NFKD").replace(/\p{M}/gu, "")).filter((text) => !isSingle(text));
  const texts = [...new Set(["", ...PAIRS, ...spelt, ...singles])].sort(byCase);

  /** @type {Order} */
  const order = { characters: "", weights: "", expansions: {} };
  let nextLetter = FIRST_LETTER;
  for (const sameLetter of runsOf(texts, byLetter)) {
    const isIgnored = sameLetter.includes("");
    const expansion = sameLetter.find((text) => text && Array.from(text).every((part) => byLetter(part, text) !== 0));
    const letter = isIgnored ? 1 : nextLetter++;
    for (const [accent, sameAccent] of runsOf(sameLetter, byAccent).entries()) {
      for (const [form, equal] of runsOf(sameAccent, byCase).entries()) {
        for (const character of equal.filter(isSingle)) {
          order.characters += character;
          order.weights += [equal.includes("") ? 0 : letter, accent, form]
            .map(written)
            .join("")
            .repeat(character.length);
          if (expansion !== undefined) order.expansions[character] = expansion;
        }
      }
    }
  }
  return order;
}

/** @type {(text: string) => boolean} */
const isSingle = (text) => /^.$/su.test(text);

/** @type {(sorted: string[], compare: Intl.Collator["compare"]) => string[][]} */
function runsOf(sorted, compare) {
  /** @type {string[][]} */
  const runs = [];
  for (const text of sorted) {
    const run = runs.at(-1);
    if (run !== undefined && compare(run[0] ?? "", text) === 0) run.push(text);
    else runs.push([text]);
  }
  return runs;
}
