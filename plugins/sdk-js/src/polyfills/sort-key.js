/** The key by which a text is sorted. The build checks it against Node's own collation. */

/**
 * @typedef {object} Order
 * @property {string} characters Those with weights of their own.
 * @property {string} weights For each index in `characters`: the ranks of its letter, its accent and its case.
 * @property {Record<string, string | undefined>} expansions Characters that sort as several, such as `ß` as `ss`.
 *
 * @typedef {[letters: string, accents: string, cases: string]} Key
 */

/** The lowest rank of a letter. A character of rank 0 is ignored, and one of rank 1 is only an accent. */
export const FIRST_LETTER = 2;
/** @type {(rank: number) => string} Ranks are written from `0` on, since JSON would escape the lowest characters. */
export const written = (rank) => String.fromCharCode(0x30 + rank);
/** Large blocks whose characters sort by their code points, each with the first of them. */
const BLOCKS = /** @type {const} */ ([
  [/[\uac00-\ud7a3]/u, "\uac00"],
  [/[\u3400-\u4dbf\u4e00-\u9fff\u{20000}-\u{3ffff}]/u, "\u4e00"],
]);

/** @param {string} character */
export function blockOf(character) {
  return BLOCKS.find(([pattern]) => pattern.test(character))?.[1];
}

/** @param {Order} order */
export function sortKeys({ characters, weights, expansions }) {
  /** @type {Map<string, Key>} */
  const seen = new Map();

  /** @type {(character: string) => Key} */
  function weigh(character) {
    const block = blockOf(character);
    const at = characters.indexOf(block ?? character) * 3;
    const [letter = "\uffff", accent = "0", form = "0"] = at < 0 ? [] : weights.slice(at, at + 3);
    if (block !== undefined || at < 0)
      return [letter + (character.codePointAt(0) ?? 0).toString(36).padStart(4), "0", "0"];
    if (letter === "0") return ["", "", ""];
    if (letter === "1") return ["", String.fromCharCode(0x1000 + accent.charCodeAt(0)), ""];
    const letters = Array.from(expansions[character] ?? "", (part) => keyOf(part)[0]);
    if (letters.length === 0) return [letter, accent, form];
    return [letters.join(""), accent.padEnd(letters.length, "0"), form.padEnd(letters.length, "0")];
  }

  /** @type {(character: string) => Key} */
  function keyOf(character) {
    const key = seen.get(character) ?? weigh(character);
    seen.set(character, key);
    return key;
  }

  /** @type {(text: string, isNumeric: boolean) => Key} `text` is in the form NFC. */
  return (text, isNumeric) => {
    let [letters, accents, cases] = ["", "", ""];
    for (const part of isNumeric ? (text.match(/\d+|[^]/gu) ?? []) : text) {
      if (isNumeric && /\d/.test(part)) {
        const digits = part.replace(/^0+/, "");
        letters += keyOf("0")[0] + written(digits.length) + digits;
      } else {
        const key = keyOf(part);
        letters += key[0];
        accents += key[1];
        cases += key[2];
      }
    }
    return [letters, accents, cases];
  };
}

/** @type {(key: Key) => string} Texts sort as these strings do. */
export const joinKey = (key) => key.join("\x01");
