import type { Clock } from "./clock.js";
import { Immediate, Timeout } from "./timers.js";

export type Job = () => unknown;

/**
 * Code may poll with `setImmediate` for ever, so a step ends after this many turns, and time passes. The wait grows
 * while the polling lasts: a short chain stays as quick as in Node, and a long one stays cheap to simulate.
 */
const TURNS_IN_A_STEP: number = 100;
const WAIT_GROWS_US: number = 5;
const LONGEST_WAIT_US: number = 10_000;

/** One process's timers and immediates, in the order of Node's event loop. */
export class EventLoop {
  /** The next to fire is last. Those due at the same time fire in the order that they were set. */
  private readonly timers: Timeout[] = [];
  private readonly dueUs: Map<Timeout, number> = new Map();
  private readonly immediates: Immediate[] = [];
  private waitUs: number = 0;
  private ids: number = 0;

  constructor(private readonly clock: Clock) {}

  nextId(): number {
    return ++this.ids;
  }

  /** Node drops the fraction of a delay. */
  arm(timer: Timeout, fromUs: number = this.clock.nowUs): void {
    this.disarm(timer);
    const dueUs = fromUs + Math.trunc(timer._idleTimeout) * 1000;
    this.timers.splice(this.timers.findLastIndex((other) => this.due(other) > dueUs) + 1, 0, timer);
    this.dueUs.set(timer, dueUs);
  }

  disarm(timer: Timeout): void {
    if (this.dueUs.delete(timer)) this.timers.splice(this.timers.lastIndexOf(timer), 1);
  }

  isArmed(timer: Timeout): boolean {
    return this.dueUs.has(timer);
  }

  find(id: number | string): Timeout | undefined {
    return this.timers.find((timer) => String(timer) === String(id));
  }

  enqueue(immediate: Immediate): void {
    this.immediates.push(immediate);
  }

  /** What one step runs. `input` takes the place of the timers in the first turn, as I/O comes just before immediates. */
  *jobs(input?: Job): Generator<Job, undefined> {
    for (let turn = 0; turn < TURNS_IN_A_STEP; turn++) {
      if (turn === 0 && input) yield input;
      else yield* this.dueTimers();
      for (const immediate of this.immediates.splice(0)) {
        if (!immediate._destroyed) yield () => Immediate.fire(immediate);
      }
      if (!this.immediates.some((immediate) => immediate.hasRef())) {
        this.waitUs = 0;
        return;
      }
    }
    this.waitUs = Math.min(this.waitUs + WAIT_GROWS_US, LONGEST_WAIT_US);
  }

  nextTickUs(): number | null {
    const nextUs = Math.min(this.due(this.timers.at(-1)), this.waitUs > 0 ? this.clock.nowUs + this.waitUs : Infinity);
    return nextUs === Infinity ? null : nextUs;
  }

  private *dueTimers(): Generator<Job, undefined> {
    const nowUs = this.clock.nowUs;
    while (this.due(this.timers.at(-1)) <= nowUs) {
      const timer = this.timers.at(-1) as Timeout;
      this.disarm(timer);
      yield () => Timeout.fire(timer, this.clock.nowUs);
    }
  }

  private due(timer: Timeout | undefined): number {
    return (timer && this.dueUs.get(timer)) ?? Infinity;
  }
}
