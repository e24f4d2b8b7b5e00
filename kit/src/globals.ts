/** Points the timers, clocks and randomness that ordinary code uses at the process whose step is running. */

import { Console } from "node:console";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { current, type VirtualHost } from "./host.js";
import { watchPromises } from "./promises.js";
import { Timer } from "./timers.js";

type Running = VirtualHost<unknown, unknown>;
type Callback = (...args: unknown[]) => unknown;

let installed: boolean = false;

/** `serve` calls this. Call it earlier, and then `import()` them, for modules that copy a global as they load. */
export function installGlobals(): void {
  if (installed) return;
  installed = true;
  installTimers(globalThis);
  installTimers(timers);
  divert(timerPromises, "setTimeout", sleep);
  divert(timerPromises, "setImmediate", (host, value: unknown) => {
    return new Promise((resolve) => host.timers.immediately(() => resolve(value)));
  });
  syncBuiltinESMExports();
  installClocks();
  watchPromises();
  divert(Math, "random", (host) => host.random());
  // Standard output is the bridge's.
  Object.assign(console, new Console(process.stderr));
}

/** Outside a step, the real function still answers. */
function divert<Args extends unknown[]>(
  owner: object,
  name: string,
  virtual: (host: Running, ...args: Args) => unknown,
): void {
  const handler: ProxyHandler<Callback> = {
    apply: (real, self, args) => (current ? virtual(current, ...(args as Args)) : Reflect.apply(real, self, args)),
  };
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), handler));
}

function installTimers(owner: object): void {
  for (const name of ["setTimeout", "setInterval"]) {
    divert(owner, name, (host, callback: Callback, ms?: number, ...args: unknown[]) => {
      return host.timers.after(ms, () => callback(...args), name === "setInterval");
    });
  }
  divert(owner, "setImmediate", (host, callback: Callback, ...args: unknown[]) => {
    return host.timers.immediately(() => callback(...args));
  });
  for (const name of ["clearTimeout", "clearInterval", "clearImmediate"]) {
    divert(owner, name, (host, timer: unknown) => {
      if (timer instanceof Timer) timer.close();
      else if (typeof timer !== "object") host.timers.cancel(Number(timer));
    });
  }
}

function sleep(host: Running, ms?: number, value?: unknown, options?: { signal?: AbortSignal }): Promise<unknown> {
  const signal = options?.signal;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      timer.close();
      reject(signal?.reason);
    };
    const wake = (): void => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    };
    const timer = host.timers.after(ms, wake, false);
    signal?.addEventListener("abort", abort);
  });
}

function installClocks(): void {
  divert(performance, "now", (host) => host.now());
  divert(process.hrtime, "bigint", (host) => BigInt(host.timers.nowUs) * 1000n);
  divert(Date, "now", (host) => host.wallNow());
  globalThis.Date = new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, args.length > 0 ? args : [real.now()], target),
    apply: (real) => new real(real.now()).toString(),
  });
}
