/** Virtual timers, with the methods and the habits of Node's own. */

import { AsyncResource } from "node:async_hooks";
import type { EventLoop } from "./event-loop.js";

export type Callback = (...args: unknown[]) => unknown;

const LONGEST_MS: number = 2 ** 31 - 1;

export class Timeout {
  /** The delay, or -1 once cleared. This and `_destroyed` are Node's names, which libraries read. */
  _idleTimeout: number;
  _destroyed: boolean = false;
  readonly #loop: EventLoop;
  readonly #id: number;
  readonly #callback: Callback;
  readonly #args: unknown[];
  readonly #repeats: boolean;
  /** It carries the stores of `AsyncLocalStorage` to the callback. */
  #context: AsyncResource = new AsyncResource("Timeout");
  #hasRef: boolean = true;

  constructor(loop: EventLoop, callback: Callback, ms: unknown, args: unknown[], repeats: boolean) {
    const delay = (ms as number) * 1;
    if (delay > LONGEST_MS) {
      process.emitWarning(`A delay of ${delay} ms is too long, and becomes 1 ms.`, "TimeoutOverflowWarning");
    }
    this._idleTimeout = delay >= 1 && delay <= LONGEST_MS ? delay : 1;
    this.#loop = loop;
    this.#id = loop.nextId();
    this.#callback = callback;
    this.#args = args;
    this.#repeats = repeats;
    this.refresh();
  }

  /** The loop has taken it out of its queue. */
  static fire(timer: Timeout, nowUs: number): void {
    try {
      timer.#context.runInAsyncScope(timer.#callback, timer, ...timer.#args);
    } finally {
      if (timer.#repeats && !timer._destroyed) timer.#loop.arm(timer, nowUs);
      else if (!timer.#loop.isArmed(timer)) timer._destroyed = true;
    }
  }

  close(): this {
    this._idleTimeout = -1;
    this._destroyed = true;
    this.#loop.disarm(this);
    return this;
  }

  /** It revives a timer that has fired, but none that was cleared. */
  refresh(): this {
    if (this._idleTimeout < 0) return this;
    if (this._destroyed) this.#context = new AsyncResource("Timeout");
    this._destroyed = false;
    this.#loop.arm(this);
    return this;
  }

  ref(): this {
    this.#hasRef = true;
    return this;
  }

  /** It still fires, since a node's sockets would keep it alive. */
  unref(): this {
    this.#hasRef = false;
    return this;
  }

  hasRef(): boolean {
    return this.#hasRef;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export class Immediate {
  _destroyed: boolean = false;
  readonly #callback: Callback;
  readonly #args: unknown[];
  readonly #context: AsyncResource = new AsyncResource("Immediate");
  #hasRef: boolean = true;

  constructor(loop: EventLoop, callback: Callback, args: unknown[]) {
    this.#callback = callback;
    this.#args = args;
    loop.enqueue(this);
  }

  static fire(immediate: Immediate): void {
    immediate._destroyed = true;
    immediate.#context.runInAsyncScope(immediate.#callback, immediate, ...immediate.#args);
  }

  ref(): this {
    this.#hasRef = true;
    return this;
  }

  /** It then waits until something else wakes the process. */
  unref(): this {
    this.#hasRef = false;
    return this;
  }

  hasRef(): boolean {
    return this.#hasRef && !this._destroyed;
  }

  [Symbol.dispose](): void {
    this._destroyed = true;
  }
}
