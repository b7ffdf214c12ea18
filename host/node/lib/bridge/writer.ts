/** Writes the parts of one message, and hands them on in chunks. */

import { BYTES_PER_STEP, Tag } from "./format.js";
import type { Work } from "./slices.js";

/** A tag and eight bytes. */
const HEADER = 9;
/** The most bytes of UTF-8 for each unit of a string's length. */
const UTF8_PER_UNIT = 3;
const MAX_SIGNED = 2n ** 63n - 1n;

/** It must copy the chunk, whose memory is used again. */
type Sink = (chunk: Buffer, isLast: boolean) => void;

export class Writer {
  readonly #sink: Sink;
  #buffer = Buffer.allocUnsafe(1024);
  #size = 0;

  constructor(sink: Sink) {
    this.#sink = sink;
  }

  /** Makes room, which may change `#size`. */
  #reserve(size: number): Buffer {
    if (this.#size + size <= this.#buffer.length) return this.#buffer;
    this.#flush(false);
    const wanted = Math.max(size, Math.min(4 * this.#buffer.length, BYTES_PER_STEP));
    if (wanted > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(wanted);
    return this.#buffer;
  }

  #flush(isLast: boolean): void {
    this.#sink(this.#buffer.subarray(0, this.#size), isLast);
    this.#size = 0;
  }

  end(): void {
    this.#flush(true);
  }

  tag(tag: number): void {
    this.#size = this.#reserve(1).writeUInt8(tag, this.#size);
  }

  integer(tag: number, value: number): void {
    const buffer = this.#reserve(HEADER);
    buffer[this.#size] = tag;
    buffer.writeUInt32LE(value >>> 0, this.#size + 1);
    this.#size = buffer.writeInt32LE(Math.floor(value / 2 ** 32), this.#size + 5);
  }

  bigint(value: bigint): void {
    this.tag(value > MAX_SIGNED ? Tag.Unsigned : Tag.Signed);
    this.#size = this.#reserve(8).writeBigUInt64LE(BigInt.asUintN(64, value), this.#size);
  }

  float(value: number): void {
    this.tag(Tag.Float);
    this.#size = this.#reserve(8).writeDoubleLE(value, this.#size);
  }

  text(text: string): void {
    const size = this.#reserve(HEADER + UTF8_PER_UNIT * text.length).write(text, this.#size + HEADER);
    this.integer(Tag.Text, size);
    this.#size += size;
  }

  *longText(text: string): Work<void> {
    let size = 0;
    for (const piece of piecesOf(text)) {
      size += Buffer.byteLength(piece);
      yield;
    }
    this.integer(Tag.Text, size);
    for (const piece of piecesOf(text)) {
      const written = this.#reserve(UTF8_PER_UNIT * piece.length).write(piece, this.#size);
      this.#size += written;
      yield;
    }
  }

  *bytes(bytes: Uint8Array): Work<void> {
    const { length } = bytes;
    this.integer(Tag.Bytes, length);
    for (let start = 0; start < length; start += BYTES_PER_STEP) {
      if (start > 0) yield;
      if (bytes.length !== length) throw new TypeError("bytes were resized or transferred while they were being read");
      const piece = bytes.subarray(start, start + BYTES_PER_STEP);
      this.#reserve(piece.length).set(piece, this.#size);
      this.#size += piece.length;
    }
  }
}

function* piecesOf(text: string): Generator<string> {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + BYTES_PER_STEP / 4;
    // The halves of a surrogate pair stay together.
    if ((text.charCodeAt(end - 1) & 0xfc00) === 0xd800) end--;
    yield text.slice(start, end);
  }
}
