/** Finds what the bundled code needs from its surroundings. Code that the bundler has dropped needs nothing. */

import { UNICODE_CLASS } from "./bundle.mjs";
import { isAuthors, packageOf } from "./modules.mjs";
import { isFunction, nameOf, parse, positionsIn, specifierOf, textOf, walk } from "./syntax.mjs";

/**
 * @typedef {import("./syntax.mjs").Node} Node
 *
 * @typedef {object} Need Something that code uses without asking whether it is there.
 * @property {"module" | "computed-module" | "global" | "file"} kind
 * @property {string} name
 * @property {string} id The module that uses it.
 * @property {number} [line]
 *
 * @typedef {object} Found
 * @property {Need[]} needs
 * @property {Set<string>} globals Those that some code may use untested. It is a need if its package never tests for it.
 * @property {Set<string>} words Every name of a variable or a property.
 * @property {Set<string>} members The names that follow a dot.
 * @property {Set<string>} ownTexts The strings in the author's modules.
 * @property {boolean} mayUseUnicodeClasses
 */

/** The globals of Node.js and of browsers that the engine lacks, and that the kit either supplies or refuses. */
const ABSENT = new Set(
  `Buffer process global setImmediate clearImmediate navigator __dirname __filename Worker SharedWorker WebSocket
   WebAssembly XMLHttpRequest`.split(/\s+/),
);
/** What the bundler calls for a `require` that it could not follow. It throws. */
const UNBUNDLED_REQUIRE = "__require";
const GLOBAL_OBJECTS = ["globalThis", "global", "self", "window"];

/** @param {import("./bundle.mjs").Bundled} bundled */
export function survey({ code, originOf, importers, commonJs, modules }) {
  const program = parse("bundle.mjs", code);
  if (program === undefined)
    throw new Error("the bundle is not a valid module: is all of its code valid in strict mode?");
  const positionOf = positionsIn(code);
  /** @type {Found} */
  const found = {
    needs: [],
    globals: new Set(),
    words: new Set(),
    members: new Set(),
    ownTexts: new Set(),
    mayUseUnicodeClasses: false,
  };
  const scopes = new Scopes();
  /** @type {{ need: Need, scopes: Node[] }[]} Unless the name turns out to be a variable's, or to be tested for. */
  const unsure = [];
  /** @type {Set<string>} */
  const tested = new Set();
  /** @type {(name: string, id: string) => string} */
  const testOf = (name, id) => `${name} ${packageOf(id)?.folder ?? id}`;

  walk(program, (node, ancestors) => {
    scopes.note(node, ancestors);
    if (node.type === "ImportDeclaration" && !/^(wasi|planhost):/.test(node.source.value)) {
      const all = importers.get(node.source.value)?.filter((id) => !commonJs.has(id)) ?? [];
      const used = all.filter((id) => modules.includes(id));
      for (const id of used.length > 0 ? used : all) found.needs.push({ kind: "module", name: node.source.value, id });
    }
    if (!SURVEYED.includes(node.type)) return;
    const { line, column } = positionOf(node.start);
    const origin = originOf(line, column);
    if (origin === undefined) return;
    const parent = ancestors.at(-1);
    noteUse(found, node, parent, origin.id);
    if (node.type === "Identifier" && ABSENT.has(node.name) && isTest(node, parent)) {
      tested.add(testOf(node.name, origin.id));
    }
    const need = needOf(node, parent);
    if (need === undefined || isGuarded(node, ancestors, need, code)) return;
    if (need.kind === "global") unsure.push({ need: { ...need, ...origin }, scopes: [...ancestors] });
    else found.needs.push({ ...need, ...origin });
  });

  for (const { need, scopes: around } of unsure) {
    if (scopes.declare(around, need.name)) continue;
    found.globals.add(need.name);
    if (!tested.has(testOf(need.name, need.id))) found.needs.push(need);
  }
  return found;
}

const SURVEYED = ["Identifier", "Literal", "TemplateLiteral", "CallExpression", "NewExpression", "ImportExpression"];

/**
 * @param {Found} found
 * @param {Node} node
 * @param {Node | undefined} parent
 * @param {string} id
 */
function noteUse(found, node, parent, id) {
  if (node.type === "Identifier") {
    found.words.add(node.name);
    if (parent?.type === "MemberExpression" && parent.property === node) found.members.add(node.name);
  }
  const text = textOf(node);
  if (text !== undefined && isAuthors(id)) found.ownTexts.add(text);
  if (text !== undefined && UNICODE_CLASS.test(text)) found.mayUseUnicodeClasses = true;
  if ((node.type === "NewExpression" || node.type === "CallExpression") && node.arguments.length > 1) {
    // A pattern that is put together at run time may come from an input. Classes need the flag `u` or `v`.
    const callee = node.callee.type === "MemberExpression" ? node.callee.property : node.callee;
    const [pattern, flags = "u"] = node.arguments.map(textOf);
    found.mayUseUnicodeClasses ||= nameOf(callee) === "RegExp" && pattern === undefined && /[uv]/.test(flags);
  }
}

/**
 * @param {Node} node
 * @param {Node | undefined} parent
 * @returns {Pick<Need, "kind" | "name"> | undefined}
 */
function needOf(node, parent) {
  const specifier = specifierOf(node, UNBUNDLED_REQUIRE);
  if (specifier !== undefined) {
    const name = textOf(specifier);
    return name === undefined ? { kind: "computed-module", name: "" } : { kind: "module", name };
  }
  if (node.type === "NewExpression" && nameOf(node.callee) === "URL") {
    const [path, base] = node.arguments;
    const isBesideModule = base?.type === "MemberExpression" && base.object.type === "MetaProperty";
    return isBesideModule ? { kind: "file", name: textOf(path) ?? "" } : undefined;
  }
  const isGlobal = node.type === "Identifier" && ABSENT.has(node.name) && !isProperty(node, parent);
  if (parent?.type === "UnaryExpression" && parent.operator === "typeof") return undefined;
  return isGlobal ? { kind: "global", name: node.name } : undefined;
}

/** @type {(node: Node, parent: Node | undefined) => boolean} */
function isProperty(node, parent) {
  if (parent === undefined || !("computed" in parent) || parent.computed) return false;
  return ("key" in parent && parent.key === node) || ("property" in parent && parent.property === node);
}

/** @type {(node: Node, parent: Node | undefined) => boolean} `typeof Worker`, or `globalThis.Worker`. */
function isTest(node, parent) {
  if (parent?.type === "UnaryExpression") return parent.operator === "typeof";
  if (parent?.type !== "MemberExpression" || parent.property !== node) return false;
  return GLOBAL_OBJECTS.includes(nameOf(parent.object) ?? "");
}

/**
 * Whether the code is ready for the thing to be absent: it first asks what it runs on, or catches the error.
 * For a global that is not enough, since most `try` blocks are there for something else.
 *
 * @param {Node} node
 * @param {Node[]} ancestors
 * @param {Pick<Need, "kind" | "name">} need
 * @param {string} code
 */
function isGuarded(node, ancestors, { kind, name }, code) {
  const isGlobal = kind === "global";
  return ancestors.some((outer, index) => {
    const inner = ancestors[index + 1] ?? node;
    if (outer.type === "TryStatement") return !isGlobal && outer.handler !== null && outer.block === inner;
    if (outer.type === "MemberExpression") return !isGlobal && nameOf(outer.property) === "catch";
    const isChoice = outer.type === "IfStatement" || outer.type === "ConditionalExpression";
    const test = isChoice ? outer.test : outer.type === "LogicalExpression" ? outer.left : inner;
    if (test === inner) return false;
    const text = code.slice(test.start, test.end);
    return isGlobal ? text.includes(`typeof ${name}`) : ENVIRONMENT_TEST.test(text);
  });
}

const ENVIRONMENT_TEST = /\btypeof (process|window|self|define|crypto)\b|\bis_?node/i;

/** The variables of each function, whatever block they are in. */
class Scopes {
  /** @type {Map<Node | undefined, Set<string>>} */
  #names = new Map();

  /**
   * @param {Node} node
   * @param {Node[]} ancestors
   */
  note(node, ancestors) {
    if (node.type !== "Identifier" || !ABSENT.has(node.name)) return;
    const index = ancestors.findLastIndex(({ type }) => !/Pattern$|^RestElement$|^Property$/.test(type));
    const [holder, child = node] = ancestors.slice(index);
    if (holder === undefined) return;
    const isParameter = isFunction(holder) && holder.params.some((parameter) => parameter === child);
    if (!isParameter && !("id" in holder && holder.id === child)) return;
    const scope = isParameter ? holder : (ancestors.slice(0, index).findLast(isFunction) ?? ancestors[0]);
    this.#names.set(scope, (this.#names.get(scope) ?? new Set()).add(node.name));
  }

  /**
   * @param {Node[]} ancestors
   * @param {string} name
   */
  declare(ancestors, name) {
    return ancestors.some((scope) => this.#names.get(scope)?.has(name));
  }
}
