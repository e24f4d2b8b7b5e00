/** A generator like `Math.random` from 16 hexadecimal digits. It is SFC32, so it needs only 32-bit arithmetic. */
export function seededRandom(seed: string): () => number {
  let a = 0;
  let b = Number.parseInt(seed.slice(8), 16) | 0;
  let c = Number.parseInt(seed.slice(0, 8), 16) | 0;
  let counter = 1;
  const word = (): number => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return result >>> 0;
  };
  // Seeds that differ in one bit need a few rounds to part.
  for (let round = 0; round < 12; round++) word();
  return () => ((word() >>> 5) * 2 ** 26 + (word() >>> 6)) / 2 ** 53;
}
