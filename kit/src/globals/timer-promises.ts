import { EventEmitter, on } from "node:events";
import timerPromises from "node:timers/promises";
import { type Callback, Immediate, Timeout } from "../timers.js";
import { divert, type Running } from "./divert.js";

interface Options {
  signal?: AbortSignal;
  ref?: boolean;
}

type Timed = [ms?: number, value?: unknown, options?: Options];

export function installTimerPromises(): void {
  const sleep = (host: Running, [ms, value, options]: Timed): Promise<unknown> =>
    wait((wake) => new Timeout(host.loop, wake, ms, [value], false), options);
  const pass = (host: Running, value?: unknown, options?: Options): Promise<unknown> =>
    wait((wake) => new Immediate(host.loop, wake, [value]), options);

  divert(timerPromises, "setTimeout", (host, args: Timed, real) => {
    return canStart(args[0], args[2]) ? sleep(host, args) : real(...args);
  });
  divert(timerPromises, "setImmediate", (host, [value, options]: [unknown?, Options?], real) => {
    return canStart(0, options) ? pass(host, value, options) : real(value, options);
  });
  divert(timerPromises, "setInterval", (host, args: Timed, real) => {
    return canStart(args[0], args[2]) ? every(host, args) : real(...args);
  });
  divert(timerPromises.scheduler, "wait", (host, [ms, options]: [number?, Options?], real) => {
    return canStart(ms, options) ? sleep(host, [ms, undefined, options]) : real(ms, options);
  });
  divert(timerPromises.scheduler, "yield", (host) => pass(host));
}

/** If not, the real function rejects without setting a timer. */
function canStart(ms: unknown = 0, options: Options = {}): boolean {
  if (typeof ms !== "number" || typeof options !== "object" || options === null || Array.isArray(options)) return false;
  const { signal, ref = true } = options;
  const isLive = typeof signal === "object" && signal !== null && "aborted" in signal && !signal.aborted;
  return typeof ref === "boolean" && (signal === undefined || isLive);
}

/** Node does not export the class, but `events.on` throws one for a signal that has aborted. */
function abortError(signal: AbortSignal | undefined): unknown {
  try {
    return on(new EventEmitter(), "never", { signal });
  } catch (error) {
    return error;
  }
}

function wait(set: (wake: Callback) => Timeout | Immediate, { signal, ref = true }: Options = {}): Promise<unknown> {
  let abort: () => void;
  const waiting = new Promise((resolve, reject) => {
    const timer = set(resolve);
    if (!ref) timer.unref();
    abort = () => {
      timer[Symbol.dispose]();
      reject(abortError(signal));
    };
    signal?.addEventListener("abort", abort);
  });
  return signal ? waiting.finally(() => signal.removeEventListener("abort", abort)) : waiting;
}

/** Periods that pass while the consumer is busy are owed to it, even after an abort. */
async function* every(host: Running, [ms, value, { signal } = {}]: Timed): AsyncGenerator<unknown> {
  let owed = 0;
  let wake = (): void => {};
  const elapse = (): void => {
    owed++;
    wake();
  };
  const timer = new Timeout(host.loop, elapse, ms, [], true);
  const abort = (): void => {
    timer.close();
    wake();
  };
  signal?.addEventListener("abort", abort);
  try {
    while (owed > 0 || !signal?.aborted) {
      if (owed === 0) await new Promise<void>((resolve) => (wake = resolve));
      if (owed === 0) continue;
      owed--;
      yield value;
    }
    throw abortError(signal);
  } finally {
    timer.close();
    signal?.removeEventListener("abort", abort);
  }
}
