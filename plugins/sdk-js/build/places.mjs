/** Says where a place in the bundle comes from, for the plugin's backtraces and the build's errors. */

import { isAuthors, shown } from "./modules.mjs";

/** The build puts one line before the bundler's code. */
const HEAD_LINES = 1;

/**
 * The table has a row for each line of the bundle. A row is a list of `COLUMN,FILE,LINE`, each of which holds from
 * its column on, since the bundler joins the lines of a long expression. A package's line gets only one.
 *
 * @param {import("./bundle.mjs").Bundled} bundled
 */
export function placeTable({ code, originOf }) {
  /** @type {Map<string, { index: number, isOwn: boolean }>} */
  const files = new Map();
  const rows = code.split("\n").map((text, row) => {
    const id = originOf(row, text.length)?.id;
    if (id === undefined) return "";
    const file = files.get(id) ?? { index: files.size, isOwn: isAuthors(id) };
    files.set(id, file);
    const spans = [];
    for (let column = 0, last = 0; column <= text.length && (file.isOwn || last === 0); column++) {
      const line = originOf(row, column)?.line ?? last;
      if (line !== last) spans.push([last === 0 ? 0 : column, file.index, line].join(","));
      last = line;
    }
    return spans.join(" ");
  });
  return {
    files: Array.from(files.keys(), shown),
    ownFiles: [...files.values()].filter(({ isOwn }) => isOwn).map(({ index }) => index),
    rows: "\n".repeat(HEAD_LINES) + rows.join("\n"),
  };
}

/**
 * @param {string} message What the engine printed.
 * @param {import("./bundle.mjs").Bundled} bundled
 */
export function withPlaces(message, { originOf }) {
  return message
    .replace(/[^\s@]*bundle\.js:(\d+):(\d+)/g, (_, /** @type {string} */ row, /** @type {string} */ column) => {
      const origin = originOf(Number(row) - 1 - HEAD_LINES, Number(column) - 1);
      return origin === undefined ? "(the kit)" : `${shown(origin.id)}:${origin.line}`;
    })
    .replace(/[^\s@]*polyfills\.js:\d+:\d+/g, "(the kit)");
}
