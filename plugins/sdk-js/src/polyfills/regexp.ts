/** Unicode classes in patterns, such as `\p{L}`. The engine has no tables for them, so each is written out as ranges. */

import { define } from "./define.ts";

export interface Classes {
  /** Each spelling that may stand between the braces, with its index in `sets`. */
  names: Record<string, number | undefined>;
  /** `steps` lists the distances, in base 36, from one code point where membership changes to the next. */
  sets: { steps: string; strings?: string[] }[];
}

const END_OF_UNICODE = 0x110000;
const MAX_REMEMBERED = 256;
const MAY_HAVE_CLASS = /\\[pP]\{/;
const TOKEN = /\\([pP])\{([^}]*)\}|\\[^]|[[\]]/g;

export function install(classes: Classes): void {
  const Native = RegExp;
  const compiled = new Map<string, RegExp>();

  function construct(args: unknown[], target: typeof RegExp): RegExp {
    const [pattern, given] = args;
    const source: unknown = pattern instanceof Native ? pattern.source : pattern;
    const flags: unknown = given ?? (pattern instanceof Native ? pattern.flags : "");
    const hasClass = typeof source === "string" && typeof flags === "string" && MAY_HAVE_CLASS.test(source);
    if (!hasClass || !/[uv]/.test(flags)) return Reflect.construct(Native, args, target) as RegExp;

    const key = `${flags}/${source}`;
    if (compiled.size > MAX_REMEMBERED) compiled.clear();
    const model = compiled.get(key) ?? new Native(expand(source, flags.includes("v"), classes), flags);
    compiled.set(key, model);
    // Code that builds one pattern from another, or shows one, sees it as it was written.
    return Object.defineProperty(Reflect.construct(Native, [model], target), "source", { value: source });
  }

  const wrapper: typeof RegExp = new Proxy(Native, {
    apply: (_, __, args) => construct(args, Native),
    construct: (_, args, target) => construct(args, target === wrapper ? Native : (target as typeof RegExp)),
    // `split` and `matchAll` are fast only with the engine's own constructor.
    get: (_, name, owner) => Reflect.get(Native, name, owner === wrapper ? Native : owner) as unknown,
  });
  define(Native.prototype, { constructor: wrapper });
  define(globalThis, { RegExp: wrapper });
}

function expand(source: string, bracketsNest: boolean, { names, sets }: Classes): string {
  let depth = 0;
  return source.replace(TOKEN, (token, letter: string | undefined, name: string, offset: number) => {
    if (token === "[") depth = bracketsNest ? depth + 1 : 1;
    if (token === "]") depth = Math.max(depth - 1, 0);
    if (letter === undefined) return token;

    const set = sets[names[name] ?? -1];
    if (set === undefined || (set.strings !== undefined && (!bracketsNest || letter === "P"))) {
      throw new SyntaxError(`invalid property ${token} in the regular expression /${source}/`);
    }
    const ranges = rangesOf(set.steps, letter === "P" && !bracketsNest);
    if (!bracketsNest) return depth === 0 ? `[${ranges}]` : withinBrackets(ranges, source, offset, token);
    const strings = set.strings === undefined ? "" : `\\q{${set.strings.map(escaped).join("|")}}`;
    return `[${letter === "P" ? "^" : ""}${ranges}${strings}]`;
  });
}

/** A class cannot be one end of a range, and its ranges would hide that fault. */
function withinBrackets(ranges: string, source: string, offset: number, token: string): string {
  if (/^-[^\]]/.test(source.slice(offset + token.length))) {
    throw new SyntaxError(`${token} cannot start a range in the regular expression /${source}/`);
  }
  return ranges;
}

function rangesOf(steps: string, isNegated: boolean): string {
  let at = 0;
  const edges = steps.split(" ").flatMap((step) => (step === "" ? [] : (at += parseInt(step, 36))));
  if (isNegated) edges.splice(0, edges.length, 0, ...edges, END_OF_UNICODE);
  let ranges = "";
  for (let index = 0; index < edges.length; index += 2) {
    const [start = 0, end = 0] = [edges[index], edges[index + 1]];
    if (start < end) ranges += `\\u{${start.toString(16)}}-\\u{${(end - 1).toString(16)}}`;
  }
  return ranges;
}

function escaped(text: string): string {
  return text.replace(/[#*]/g, (sign) => `\\x${sign.charCodeAt(0).toString(16)}`);
}
