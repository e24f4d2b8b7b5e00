/** A virtual timer, with the methods that code written for Node's own expects. */
export class Timer {
  dueUs: number = 0;

  constructor(
    private readonly timers: Timers,
    readonly id: number,
    readonly callback: () => unknown,
    readonly delayUs: number,
    readonly repeats: boolean,
  ) {}

  close(): this {
    this.timers.cancel(this.id);
    return this;
  }

  refresh(): this {
    this.timers.arm(this.close());
    return this;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  hasRef(): boolean {
    return true;
  }

  [Symbol.toPrimitive](): number {
    return this.id;
  }
}

/** One process's timers. Those due at the same time fire in the order that they were set. */
export class Timers {
  nowUs: number = 0;
  /** The next to fire is last. */
  private readonly queue: Timer[] = [];
  private created: number = 0;

  /** As in Node, a delay that is out of range or no number is 1 ms. */
  after(ms: number | undefined, callback: () => unknown, repeats: boolean): Timer {
    const delay = Number(ms);
    return this.add(callback, Math.ceil((delay >= 1 && delay < 2 ** 31 ? delay : 1) * 1000), repeats);
  }

  immediately(callback: () => unknown): Timer {
    return this.add(callback, 0, false);
  }

  private add(callback: () => unknown, delayUs: number, repeats: boolean): Timer {
    return this.arm(new Timer(this, ++this.created, callback, delayUs, repeats));
  }

  arm(timer: Timer): Timer {
    timer.dueUs = this.nowUs + timer.delayUs;
    this.queue.splice(this.queue.findLastIndex((other) => other.dueUs > timer.dueUs) + 1, 0, timer);
    return timer;
  }

  cancel(id: number): void {
    const index = this.queue.findLastIndex((timer) => timer.id === id);
    if (index >= 0) this.queue.splice(index, 1);
  }

  nextDueUs(): number | undefined {
    return this.queue.at(-1)?.dueUs;
  }

  /** Those set meanwhile wait for the next tick, so an endless chain of them shows as a spin and not as a hang. */
  *takeDue(): Generator<() => unknown, undefined> {
    const newest = this.created;
    for (
      let next = this.queue.at(-1);
      next && next.dueUs <= this.nowUs && next.id <= newest;
      next = this.queue.at(-1)
    ) {
      this.queue.pop();
      if (next.repeats) this.arm(next);
      yield next.callback;
    }
  }
}
