import type { At } from "./lines.js";

/** After this many readings in one step, the code is taken to wait for the clock, and each reading takes 1 µs. */
const FREE_READINGS: number = 10_000;

/** One process's clocks. They stand still during a step, unless it waits for them in a loop. */
export class Clock {
  nowUs: number;
  readonly startedUs: number;
  /** The wall clock as the process started. */
  readonly originMs: number;
  readings: number = 0;
  private wallAheadUs: number = 0;

  constructor(start: At) {
    this.nowUs = start.now_us;
    this.startedUs = start.now_us;
    this.originMs = start.wall_us / 1000;
  }

  /** A step that waited may have run the clock past the next one's time. */
  set(at: At): void {
    this.nowUs = Math.max(this.nowUs, at.now_us);
    this.wallAheadUs = at.wall_us - at.now_us;
    this.readings = 0;
  }

  readUs(): number {
    return ++this.readings > FREE_READINGS ? ++this.nowUs : this.nowUs;
  }

  readWallUs(): number {
    return this.readUs() + this.wallAheadUs;
  }
}
