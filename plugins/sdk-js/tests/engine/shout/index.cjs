// A package as many are written: it draws a number as it loads, and expects some of Node's globals.

const key = Math.random().toString(36);

exports.shout = (text) => `${text.toUpperCase()}${process.env.MARK ?? "!"}${key.length > 2 ? "" : "?"}`;
exports.later = (run) => setImmediate(run);
exports.each = function each(items, run) {
  for (const item of items) run(item);
};
