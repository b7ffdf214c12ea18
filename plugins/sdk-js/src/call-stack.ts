/**
 * Tells the host where the author's code was when a call ran out of fuel, time or memory, or trapped.
 *
 * No script can run then, and WebAssembly's frames are only the engine's. So the build makes the author's functions
 * keep a stack in linear memory, and the host reads it afterwards. It is three lines of text:
 *
 *     planhost.call-stack
 *     0003000a                                      a slot for each open function, outermost first
 *     [["run", "src/plugin.js", 12], ...]           the sites, which slots name by their index in base 36
 *
 * The stack ends at the first slot that is empty.
 */

import { share } from "planhost:kit/memory";
import { facts } from "./facts.ts";

const HEADING = "planhost.call-stack\n";
const SLOTS = 256;

/* eslint-disable prefer-const, @typescript-eslint/no-unused-vars -- the bundle's first line declares these, for the code that the build inserts */
declare let planhost$slots: Int32Array;
/** How many slots are taken. Writing past the last one does nothing. */
declare let planhost$depth: number;
declare let planhost$Frame: typeof Frame;

/** The place in the stack of an `async` function, which gives up its slot at a pause and takes one at its next site. */
class Frame {
  slot = -1;
  site = 0;
  /** Its neighbours in the ring of frames that wait at an `await`. A `Set` would cost much more fuel. */
  older: Frame = this;
  newer: Frame = this;
  /** The newest in the ring when the current statement began. */
  newestBefore: Frame = this;

  at(site: number): void {
    if (this.slot < 0) {
      this.slot = planhost$depth++;
      if (this.newer !== this) this.stopWaiting();
    }
    planhost$slots[this.slot] = this.site = site;
    this.newestBefore = ring.older;
  }

  wait<T>(value: T): T {
    if (this.newer === this) {
      // If a function that this statement called is waiting too, that one says more, and stays the newest.
      this.older = ring.older === this.newestBefore ? ring.older : ring;
      this.newer = this.older.newer;
      this.older.newer = this.newer.older = this;
    }
    return this.leave(value, true);
  }

  leave<T>(value: T, waits = false): T {
    if (!waits && this.newer !== this) this.stopWaiting();
    if (this.slot >= 0) planhost$depth = this.slot;
    this.slot = -1;
    // While nothing runs, the stack shows the newest wait.
    planhost$slots[planhost$depth] = planhost$depth === 0 ? ring.older.site : 0;
    return value;
  }

  stopWaiting(): void {
    this.older.newer = this.newer;
    this.newer.older = this.older;
    this.older = this.newer = this;
  }
}

/** The start and the end of the ring. */
const ring = new Frame();

const shared = share(`${HEADING}${"\0".repeat(4 * SLOTS)}\n${facts.sites}`);
planhost$slots = new Int32Array(shared.buffer, shared.start + HEADING.length, SLOTS);
planhost$depth = 0;
planhost$Frame = Frame;

/** Shows the host where the stack is, by asking for a setting whose key is that memory. */
export const showCallStack = shared.show;
