/** Drains the callbacks that a piece of code left waiting, with a turn of the event loop only if there are any. */

import { AsyncResource } from "node:async_hooks";
import { promiseHooks } from "node:v8";

const realSetImmediate: typeof setImmediate = setImmediate;
const realNextTick: typeof process.nextTick = process.nextTick;
/** Made before any protocol ran, so it holds no store of an `AsyncLocalStorage`. */
const blank: AsyncResource = new AsyncResource("Step");
const resolved: Promise<void> = Promise.resolve();
let touched: boolean = false;

/** It settles just after the next piece of code has run, and must not count as that code's. */
let ownCheck: Promise<void> | undefined;

function touch(promise?: Promise<unknown>): void {
  touched ||= promise === undefined || promise !== ownCheck;
}

/** Notes each way to queue a microtask: making a promise, settling one, and asking outright. */
export function watchPromises(): void {
  promiseHooks.createHook({ init: touch, settled: touch });
  const noting: ProxyHandler<never> = {
    apply(real, self, args) {
      touch();
      return Reflect.apply(real, self, args);
    },
  };
  globalThis.queueMicrotask = new Proxy(queueMicrotask, noting);
}

/**
 * Runs `code`, and calls `next` once every callback that it queued has run and every unhandled rejection is known.
 *
 * A turn costs more than most whole steps. This takes a callback, since awaiting it would itself make a promise.
 */
export function runAndDrain(code: () => void, next: () => void): void {
  touched = false;
  // A context of its own, or `enterWith` would reach the next step, which may be another node's.
  blank.runInAsyncScope(() => new AsyncResource("Step").runInAsyncScope(code));
  if (touched) {
    realSetImmediate(next);
    return;
  }
  // The `nextTick`s come before this check. Resolving one promise with another shows only a microtask later.
  const check: Promise<void> = resolved.then(() => {
    ownCheck = check;
    if (touched) realSetImmediate(next);
    // In a microtask, the next piece of code would see its promises run before its `nextTick`s.
    else realNextTick(next);
  });
  touched = false;
}

/** After an uncaught error, Node leaves the remaining callbacks to its next turn, so there has to be one. */
export function drainAfterError(): void {
  touch();
  realSetImmediate(() => {});
}
