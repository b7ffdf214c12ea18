// Functions that end badly. The cases name their lines.

export function spin(text: string): never {
  for (;;) text.trim();
}

export function hoard(): never {
  const kept: Uint8Array[] = [];
  for (;;) kept.push(new Uint8Array(1 << 20).fill(1));
}

export async function doze(): Promise<void> {
  await Promise.resolve();
  await new Promise((resolve) => setTimeout(resolve, 60_000));
}

// prettier-ignore
export const sizeOf = (row: { name?: string }): number =>
  [row]
    .map((one) => one.name as string)
    .map((name) => name.length)
    .length;

export function descend(depth: number): number {
  return [depth].map((one) => descend(one + 1))[0];
}

export function majorOf(text: string): number {
  const parsed = JSON.parse(text) as { major: number };

  return parsed.major;
}
