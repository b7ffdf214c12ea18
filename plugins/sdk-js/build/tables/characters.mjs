/** The characters that Node's Unicode data knows. */

const END_OF_UNICODE = 0x110000;

export function assignedCharacters() {
  const all = Array.from({ length: END_OF_UNICODE }, (_, code) => String.fromCodePoint(code));
  return all.filter((character) => !/[\p{Cn}\p{Co}\p{Cs}]/u.test(character));
}
