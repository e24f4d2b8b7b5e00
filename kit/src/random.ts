/** A generator like `Math.random` from 16 hexadecimal digits. It is SFC32, so it needs only 32-bit arithmetic. */
export class Random {
  private a: number = 0;
  private b: number;
  private c: number;
  private counter: number = 1;

  constructor(seed: string) {
    this.b = Number.parseInt(seed.slice(8), 16) | 0;
    this.c = Number.parseInt(seed.slice(0, 8), 16) | 0;
    // Seeds that differ in one bit need a few rounds to part.
    for (let round = 0; round < 12; round++) this.word();
  }

  next(): number {
    return ((this.word() >>> 5) * 2 ** 26 + (this.word() >>> 6)) / 2 ** 53;
  }

  private word(): number {
    const result = (this.a + this.b + this.counter) | 0;
    this.counter = (this.counter + 1) | 0;
    this.a = this.b ^ (this.b >>> 9);
    this.b = (this.c + (this.c << 3)) | 0;
    this.c = (((this.c << 21) | (this.c >>> 11)) + result) | 0;
    return result >>> 0;
  }
}
