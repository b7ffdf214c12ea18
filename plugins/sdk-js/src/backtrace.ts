/** Turns the engine's stack of an exception into the functions, files and lines of the sources. */

import { facts } from "./facts.ts";

const MAX_FRAMES = 32;

interface Frame {
  function: string;
  file: string;
  line: number;
}

/** The frames, innermost first and without the kit's, and the innermost of them that is the author's. */
export function backtraceOf(error: Error): { backtrace: Frame[]; own: Frame | undefined } {
  const { files, ownFiles } = facts.places;
  const rows = facts.places.rows.split("\n");
  const frames: Frame[] = [];
  for (const [, name = "", row, column] of (error.stack ?? "").matchAll(/^(.*)@.*bundle\.js:(\d+):(\d+)$/gm)) {
    const spans = (rows[Number(row) - 1] ?? "").split(" ").map((span) => span.split(",").map(Number));
    const [, index = -1, line = 0] = spans.findLast(([start = 0]) => start < Number(column)) ?? [];
    const [file, last] = [files[index], frames.at(-1)];
    if (file === undefined || (last?.file === file && last.line === line && last.function === nameOf(name))) continue;
    frames.push({ function: nameOf(name), file, line });
  }

  const isOwn = ({ file }: Frame): boolean => ownFiles.includes(files.indexOf(file));
  // Where not all fit, the outer frames of packages go first.
  let room = MAX_FRAMES - frames.filter(isOwn).length;
  const backtrace = frames.filter((frame) => isOwn(frame) || room-- > 0).slice(0, MAX_FRAMES);
  return { backtrace, own: backtrace.find(isOwn) };
}

/** The engine writes `async*outer/inner<`, and the bundler makes names unique as `inner$1`. */
function nameOf(written: string): string {
  const name = written.replace(/^.*[*/]/, "").replace(/\$\d+$/, "");
  return name === "" || name.endsWith("<") ? "<anonymous>" : name;
}
