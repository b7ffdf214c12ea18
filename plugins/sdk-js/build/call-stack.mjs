/**
 * Makes the author's functions record where they are, in the stack that `src/call-stack.ts` describes.
 *
 * Recording costs fuel, so only statements that can take long do it: loops, waits, and calls that are not
 * known to be quick. A function with none of those is left as it is.
 */

import { Buffer } from "node:buffer";
import { shown } from "./modules.mjs";
import { isFunction, nameOf, positionsIn, walk } from "./syntax.mjs";

/**
 * @typedef {import("./syntax.mjs").Node} Node
 * @typedef {import("./syntax.mjs").Fn} Fn
 * @typedef {[name: string, file: string, line: number]} Site
 */

/** The host reads a table of at most 1 MiB. */
const MAX_SITES = 8000;
const LOOPS = ["DoWhileStatement", "ForInStatement", "ForOfStatement", "ForStatement", "WhileStatement"];
const CALLS = ["CallExpression", "NewExpression", "TaggedTemplateExpression", "AwaitExpression", "YieldExpression"];
/** The language's own functions and methods that call no other code, and always end soon. */
const QUICK_BUILTINS = new Set(
  `BigInt Boolean Error Number String isArray isFinite isInteger isNaN parseFloat parseInt add at charAt charCodeAt
   codePointAt delete endsWith entries fromCharCode get has hasOwn includes indexOf join keys padEnd padStart pop push
   set slice split startsWith substring toFixed toLowerCase toString toUpperCase trim values`.split(/\s+/),
);

/**
 * @param {Node} program
 * @param {import("./syntax.mjs").Edits} edits
 * @param {string} id
 * @param {Site[]} sites Gains this module's.
 */
export function recordCalls(program, edits, id, sites) {
  const { functions, statements } = findSlowParts(program);
  if (sites.length + statements.size > MAX_SITES) return;
  const positionOf = positionsIn(edits.original);
  /** @type {(node: Node, before: string, after: string) => void} */
  const wrap = ({ start, end }, before, after) => void edits.appendRight(start, before).prependLeft(end, after);

  walk(program, (node, ancestors) => {
    const owner = ancestors.findLast(isFunction);
    const name = owner && functions.get(owner);
    if (owner === undefined || name === undefined) return;
    const parent = ancestors.at(-1);
    const pauses = owner.async;
    const enter = pauses
      ? "const planhost$frame = new planhost$Frame(); try {"
      : "const planhost$frame = planhost$depth++; try {";
    const leave = pauses
      ? "} finally { planhost$frame.leave(); }"
      : "} finally { planhost$slots[planhost$depth = planhost$frame] = 0; }";
    const record = () => {
      const slot = slotOf(sites.push([name, shown(id), positionOf(node.start).line + 1]) - 1);
      return pauses ? `planhost$frame.at(${slot});` : `planhost$slots[planhost$frame] = ${slot};`;
    };

    if (node === owner.body && node.type === "BlockStatement") {
      const first = node.body.find((statement) => !("directive" in statement && statement.directive)) ?? node;
      edits.appendLeft(first.start, `;${enter}`).prependRight(node.end - 1, leave);
    } else if (node === owner.body) {
      wrap(node, `{ ${enter} ${record()} return `, ` ${leave} }`);
    } else if (parent?.type === "ForOfStatement" && parent.await && node !== parent.left) {
      // The loop waits before each round.
      if (node === parent.right) wrap(node, "planhost$frame.wait(", ")");
      else wrap(node, `{ try { ${record()}`, "} finally { planhost$frame.wait(); } }");
    } else if (statements.has(node)) {
      const isInList = parent?.type === "BlockStatement" || parent?.type === "SwitchCase";
      if (isInList) edits.appendRight(node.start, record());
      else wrap(node, `{ ${record()}`, "}");
    }

    if (node.type === "AwaitExpression") wrap(node.argument, " planhost$frame.wait(", ")");
    if (node.type === "YieldExpression" && node.argument === null) wrap(node, "", " planhost$frame.leave()");
    else if (node.type === "YieldExpression" && node.argument !== null)
      wrap(node.argument, " planhost$frame.leave(", ")");
  });
}

/** @param {number} site The integer whose bytes spell this index as four digits in base 36. */
function slotOf(site) {
  return Buffer.from(site.toString(36).padStart(4, "0")).readInt32LE();
}

/** @param {Node} program */
function findSlowParts(program) {
  /** @type {Map<Fn, string>} */
  const names = new Map();
  /** @type {{ node: Node, owner: Fn, statement: Node }[]} */
  let parts = [];
  walk(program, (node, ancestors) => {
    if (isFunction(node)) names.set(node, functionName(node, ancestors.at(-1)));
    if (!LOOPS.includes(node.type) && !CALLS.includes(node.type)) return;
    const start = ancestors.findLastIndex(isFunction);
    const owner = /** @type {Fn | undefined} */ (ancestors[start]);
    const path = [...ancestors.slice(start + 1), node];
    if (owner === undefined || path[0] !== owner.body) return;
    const statement = path.findLast((part, index) => isStatement(part, path[index - 1])) ?? path[0];
    parts.push({ node, owner, statement });
  });

  // A function that only calls quick ones is quick. Those that call themselves never become so.
  const declared = new Set(names.values());
  for (let before = Infinity; parts.length < before;) {
    before = parts.length;
    const slow = new Set(parts.map(({ owner }) => names.get(owner)));
    parts = parts.filter(({ node }) => !isQuickCall(node, declared, slow));
  }
  const owners = [...new Set(parts.map(({ owner }) => owner))].filter(canBeWrapped);
  return {
    functions: new Map(owners.map((owner) => [owner, names.get(owner)])),
    statements: new Set(parts.map(({ statement }) => statement)),
  };
}

/**
 * It goes by names alone. A mistake only makes a backtrace less exact.
 *
 * @param {Node} node
 * @param {Set<string>} declared The names of the module's functions.
 * @param {Set<string | undefined>} slow Those of them that may be slow.
 */
function isQuickCall(node, declared, slow) {
  if (node.type !== "CallExpression" && node.type !== "NewExpression") return false;
  const { callee } = node;
  const isMethod = callee.type === "MemberExpression" && !callee.computed;
  const name = nameOf(isMethod ? callee.property : callee) ?? "";
  if (isMethod && nameOf(callee.object) === "Math") return true;
  const isOwn = declared.has(name) && (!isMethod || callee.object.type === "ThisExpression");
  return !slow.has(name) && (isOwn || QUICK_BUILTINS.has(name));
}

/**
 * Whether another statement may be put before this node.
 *
 * @param {Node} node
 * @param {Node | undefined} parent
 */
function isStatement(node, parent) {
  if (parent === undefined || parent.type === "LabeledStatement" || node.type === "BlockStatement") return false;
  const isList = parent.type === "BlockStatement" || parent.type === "SwitchCase";
  return node.type.endsWith("Statement") ? parent.type !== "StaticBlock" : isList && node.type.endsWith("Declaration");
}

/**
 * Inside `try`, a function cannot share its name with a `var` or another function, and TypeScript cannot find the
 * place to assign a constructor's properties. A plain generator would pay at each `yield`, so its time is put down to
 * the line that takes its values.
 *
 * @param {Fn} owner
 */
function canBeWrapped({ async, generator, params, body }) {
  if ((generator && !async) || params.some(({ type }) => type === "TSParameterProperty")) return false;
  if (body?.type !== "BlockStatement") return true;
  const names = body.body.flatMap((node) => (node.type === "FunctionDeclaration" ? [nameOf(node.id)] : []));
  let isShared = new Set(names).size < names.length;
  if (names.length === 0) return true;
  walk(body, (node) => {
    if (node.type !== "VariableDeclaration" || node.kind !== "var") return;
    isShared ||= node.declarations.some(({ id }) => id.type !== "Identifier" || names.includes(id.name));
  });
  return !isShared;
}

/**
 * @param {Fn} owner
 * @param {Node | undefined} parent
 */
function functionName(owner, parent) {
  const holder = parent?.type === "VariableDeclarator" ? parent.id : parent && "key" in parent ? parent.key : undefined;
  return nameOf(owner.id) ?? nameOf(holder) ?? "<anonymous>";
}
