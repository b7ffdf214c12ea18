/** `String.prototype.normalize`, after Unicode's annex 15. */

import { define } from "./define.ts";

type ByText<T> = Record<string, T | undefined>;

export interface NormalForms {
  /** Full decompositions. Hangul syllables are computed instead. */
  canonical: ByText<string>;
  /** Those for the K forms, where they differ. */
  compatible: ByText<string>;
  /** For each combining mark, the rank of its class, from 1. */
  classes: ByText<number>;
  /** Two characters, and the one that they compose to. */
  pairs: ByText<string>;
}

const [SYLLABLE, LEAD, VOWEL, TAIL] = [0xac00, 0x1100, 0x1161, 0x11a7];
const [LEADS, VOWELS, TAILS] = [19, 21, 28];
/** ASCII is the same in every form, and composes only with what follows it. */
const CHANGING = /[\0-\x7f]?[^\0-\x7f]+/g;

export function install(forms: NormalForms): void {
  define(String.prototype, {
    normalize(this: unknown, form = "NFC") {
      if (!/^NFK?[CD]$/.test(form)) throw new RangeError("the form must be one of NFC, NFD, NFKC and NFKD");
      return String(this).replace(CHANGING, (part) => {
        const characters = decompose(part, form.includes("K"), forms);
        return (form.endsWith("C") ? compose(characters, forms) : characters).join("");
      });
    },
  });
}

function decompose(text: string, isCompatible: boolean, { canonical, compatible, classes }: NormalForms): string[] {
  const characters: string[] = [];
  for (const whole of text) {
    for (const part of (isCompatible ? compatible[whole] : undefined) ?? canonical[whole] ?? splitSyllable(whole)) {
      const rank = classes[part] ?? Infinity;
      let at = characters.length;
      while ((classes[characters[at - 1] ?? ""] ?? 0) > rank) at--;
      characters.splice(at, 0, part);
    }
  }
  return characters;
}

function compose(characters: string[], { classes, pairs }: NormalForms): string[] {
  const composed: string[] = [];
  let [starter, lastRank] = [-1, 0];
  for (const character of characters) {
    const [base, rank] = [composed[starter], classes[character] ?? 0];
    const isBlocked = starter < composed.length - 1 && lastRank >= rank;
    const both =
      base === undefined || isBlocked ? undefined : (pairs[base + character] ?? joinSyllable(base, character));
    if (both !== undefined) {
      composed[starter] = both;
      continue;
    }
    if (rank === 0) starter = composed.length;
    lastRank = rank;
    composed.push(character);
  }
  return composed;
}

function splitSyllable(character: string): string {
  const index = character.charCodeAt(0) - SYLLABLE;
  if (index < 0 || index >= LEADS * VOWELS * TAILS) return character;
  const [open, tail] = [Math.floor(index / TAILS), index % TAILS];
  const start = String.fromCharCode(LEAD + Math.floor(open / VOWELS), VOWEL + (open % VOWELS));
  return tail === 0 ? start : start + String.fromCharCode(TAIL + tail);
}

function joinSyllable(base: string, next: string): string | undefined {
  const [first, second] = [base.charCodeAt(0), next.charCodeAt(0)];
  if (first >= LEAD && first < LEAD + LEADS && second >= VOWEL && second < VOWEL + VOWELS) {
    return String.fromCharCode(SYLLABLE + ((first - LEAD) * VOWELS + second - VOWEL) * TAILS);
  }
  const isOpen = splitSyllable(base).length === 2 && base.length === 1;
  return isOpen && second > TAIL && second < TAIL + TAILS ? String.fromCharCode(first + second - TAIL) : undefined;
}
