/** Parses a module, and walks its syntax tree. */

import { parseSync } from "./setup.mjs";

/**
 * @typedef {import("rolldown/utils").ESTree.Node} Node
 * @typedef {import("rolldown/utils").ESTree.Function | import("rolldown/utils").ESTree.ArrowFunctionExpression} Fn
 * @typedef {import("rolldown").RolldownMagicString} Edits
 */

/**
 * Gives nothing for a faulty module, which the bundler reports with its place.
 *
 * @param {string} file
 * @param {string} code
 */
export function parse(file, code) {
  const { program, errors } = parseSync(file, code, { sourceType: "unambiguous" });
  return errors.length === 0 ? program : undefined;
}

/**
 * Visits each node before its children.
 *
 * @param {Node} root
 * @param {(node: Node, ancestors: Node[]) => void} visit Gets the ancestors outermost first, in an array that is reused.
 */
export function walk(root, visit) {
  /** @type {Node[]} */
  const ancestors = [];
  /** @type {unknown[]} */
  const pending = [root];
  // Not recursive: generated code has chains of thousands of operators.
  while (pending.length > 0) {
    const next = /** @type {Node | unknown[] | typeof LEAVE} */ (pending.pop());
    if (next === LEAVE) {
      ancestors.pop();
      continue;
    }
    if ("type" in next) {
      visit(next, ancestors);
      ancestors.push(next);
      pending.push(LEAVE);
    }
    for (const child of Object.values(next).reverse()) if (typeof child === "object" && child) pending.push(child);
  }
}

const LEAVE = Symbol();

/**
 * @param {Node} node
 * @returns {node is Fn}
 */
export function isFunction(node) {
  return ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"].includes(node.type);
}

/** @param {Node | null | undefined} node A name, or text that is written out whole. */
export function nameOf(node) {
  if (node?.type === "Identifier" || node?.type === "PrivateIdentifier") return node.name;
  return textOf(node);
}

/** @param {Node | null | undefined} node */
export function textOf(node) {
  if (node?.type === "Literal" && typeof node.value === "string") return node.value;
  if (node?.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0]?.value.cooked ?? "";
  return undefined;
}

/**
 * What an `import()` or a `require()` asks for.
 *
 * @param {Node} node
 * @param {string} require The name of that function.
 */
export function specifierOf(node, require) {
  if (node.type === "ImportExpression") return node.source;
  const isRequire = node.type === "CallExpression" && nameOf(node.callee) === require;
  return isRequire ? node.arguments[0] : undefined;
}

/**
 * Gives a function from an offset in `code` to its line and column, both from 0.
 *
 * @param {string} code
 */
export function positionsIn(code) {
  const starts = [0, ...Array.from(code.matchAll(/\n/g), ({ index }) => index + 1)];
  return (/** @type {number} */ offset) => {
    let [line, past] = [0, starts.length];
    while (past - line > 1) {
      const middle = (line + past) >> 1;
      if ((starts[middle] ?? 0) <= offset) line = middle;
      else past = middle;
    }
    return { line, column: offset - (starts[line] ?? 0) };
  };
}
