/** The tables of Unicode's normal forms, read off Node's own `normalize`. */

import { assignedCharacters } from "./characters.mjs";

export const normalForms = { source: import.meta.url, make };

/** The marks of the lowest combining class, and of the highest. */
const [LOWEST, HIGHEST] = ["\u0334", "\u0345"];

/** @type {(first: string, second: string) => boolean} */
const swaps = (first, second) => (first + second).normalize("NFD") !== first + second;

function make() {
  /** @type {import("../../src/polyfills/normalize.ts").NormalForms} */
  const forms = { canonical: {}, compatible: {}, classes: {}, pairs: {} };
  /** @type {string[]} */
  const marks = [];
  for (const character of assignedCharacters().filter((one) => !/[\uac00-\ud7a3]/.test(one))) {
    const [canonical, compatible] = [character.normalize("NFD"), character.normalize("NFKD")];
    if (compatible !== canonical) forms.compatible[character] = compatible;
    if (canonical === character) {
      if (swaps(character, LOWEST) || swaps(HIGHEST, character)) marks.push(character);
      continue;
    }
    forms.canonical[character] = canonical;
    const parts = Array.from(canonical);
    const last = parts.pop() ?? "";
    if (character.normalize("NFC") === character) forms.pairs[parts.join("").normalize("NFC") + last] = character;
  }

  marks.sort((a, b) => Number(swaps(a, b)) - Number(swaps(b, a)));
  let rank = 1;
  for (const [index, mark] of marks.entries()) {
    forms.classes[mark] = swaps(mark, marks[index - 1] ?? mark) ? ++rank : rank;
  }
  return forms;
}
