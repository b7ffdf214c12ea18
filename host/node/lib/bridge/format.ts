/**
 * The form in which values cross to and from the native part. `src/wire.rs` is the other half.
 *
 * A value is a tag and then its data, little-endian. Text and bytes start with a 64-bit length. An array is its items
 * and `End`. An object is a key and a value for each field, and `End`.
 */

export const Tag = {
  Null: 0,
  False: 1,
  True: 2,
  Signed: 3,
  Unsigned: 4,
  Float: 5,
  Text: 6,
  Bytes: 7,
  Array: 8,
  Object: 9,
  End: 10,
} as const;

/** How many values are converted between two chances to pause. */
export const VALUES_PER_STEP = 256;
/** Likewise, the bytes of a long value. V8's collector never copies a piece of text that is this large. */
export const BYTES_PER_STEP = 256 * 1024;
