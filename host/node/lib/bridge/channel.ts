/** Sends and receives the messages of one host, without holding the event loop. */

import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers/promises";

import { decode } from "./decode.js";
import { encode } from "./encode.js";
import { native, type Pipe } from "./native.js";
import { inSlices, SLICE_MS, type Work } from "./slices.js";
import { Writer } from "./writer.js";

/** A method of the core's `Connection`, and its arguments. */
export type Outgoing =
  | [method: "request", id: number, name: string, params: object]
  | [method: "cancel" | "release", id: number]
  | [method: "finish", ticket: number, result: object]
  | [method: "log", ticket: number, level: string, message: string]
  | [method: "progress", ticket: number, fraction: number, message: string];

export class Channel {
  readonly pipe: Pipe;
  readonly #receive: (message: unknown) => void;
  #lastMessage = 0;

  constructor(receive: (message: unknown) => void) {
    this.#receive = receive;
    this.pipe = new native.Pipe(() => void this.#drain());
  }

  /** A short message is on its way when this returns, so it may overtake a long one. */
  send(message: Outgoing): Promise<void> {
    return inSlices(this.#write(message));
  }

  *#write(message: Outgoing): Work<void> {
    const number = (this.#lastMessage = (this.#lastMessage + 1) >>> 0);
    const writer = new Writer((chunk, isLast) => {
      this.pipe.write(number, chunk, isLast);
    });
    try {
      yield* encode(writer, message);
    } catch (error) {
      this.pipe.discard(number);
      throw error;
    }
  }

  async #drain(): Promise<void> {
    for (;;) {
      await setImmediate();
      const end = performance.now() + SLICE_MS;
      do {
        const bytes = this.pipe.take();
        if (!bytes) return;
        this.#receive(await inSlices(decode(bytes)));
      } while (performance.now() < end);
    }
  }
}
