/** Drains the callbacks that a piece of code left waiting, with a turn of the event loop only if there are any. */

import { promiseHooks } from "node:v8";

const realSetImmediate: typeof setImmediate = setImmediate;
const resolved: Promise<void> = Promise.resolve();
let touched: boolean = false;

/** It settles just after the next piece of code has run, and must not count as that code's. */
let ownCheck: Promise<void> | undefined;

function touch(promise?: Promise<unknown>): void {
  touched ||= promise === undefined || promise !== ownCheck;
}

/** Notes each way to queue a callback: making a promise, settling one, and asking outright. */
export function watchPromises(): void {
  promiseHooks.createHook({ init: touch, settled: touch });
  const noting: ProxyHandler<never> = {
    apply(real, self, args) {
      touch();
      return Reflect.apply(real, self, args);
    },
  };
  process.nextTick = new Proxy(process.nextTick, noting);
  globalThis.queueMicrotask = new Proxy(queueMicrotask, noting);
}

/**
 * Runs `code`, and calls `next` once every callback that it queued has run and every unhandled rejection is known.
 *
 * A turn costs more than most whole steps. This takes a callback, since awaiting it would itself make a promise.
 */
export function runAndDrain(code: () => void, next: () => void): void {
  touched = false;
  code();
  if (touched) {
    realSetImmediate(next);
    return;
  }
  // Resolving one promise with another shows only a microtask later.
  const check: Promise<void> = resolved.then(() => {
    ownCheck = check;
    if (touched) realSetImmediate(next);
    else next();
  });
  touched = false;
}
