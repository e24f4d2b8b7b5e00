import timers from "node:timers";
import { current } from "../host.js";
import { type Callback, Immediate, Timeout } from "../timers.js";
import { divert } from "./divert.js";

export function installTimers(): void {
  for (const name of ["setTimeout", "setInterval"]) {
    divert(timers, name, (host, [callback, ms, ...args]: [Callback, ...unknown[]], real) => {
      if (typeof callback !== "function") return real(callback);
      return new Timeout(host.loop, callback, ms, args, name === "setInterval");
    });
  }
  divert(timers, "setImmediate", (host, [callback, ...args]: [Callback, ...unknown[]], real) => {
    return typeof callback === "function" ? new Immediate(host.loop, callback, args) : real(callback);
  });
  clearWith("clearTimeout", clearTimer);
  clearWith("clearInterval", clearTimer);
  clearWith("clearImmediate", (handle, real) => {
    if (handle instanceof Immediate) handle[Symbol.dispose]();
    else if (!(handle instanceof Timeout)) real(handle);
  });
  const { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate } = timers;
  Object.assign(globalThis, { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate });

  divert(AbortSignal, "timeout", (host, [ms]: [number], real) => {
    if (typeof ms !== "number" || ms !== ms >>> 0) return real(ms);
    const controller = new AbortController();
    const abort = (): void => {
      controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    };
    new Timeout(host.loop, abort, ms, [], false);
    return controller.signal;
  });
}

/** The handle decides which side clears it, since a real timer may be cleared in a step and a virtual one outside. */
function clearWith(name: string, clear: (handle: unknown, real: Callback) => void): void {
  const handler: ProxyHandler<Callback> = { apply: (real, _, [handle]) => clear(handle, real) };
  Reflect.set(timers, name, new Proxy(Reflect.get(timers, name), handler));
}

function clearTimer(handle: unknown, real: Callback): void {
  if (handle instanceof Timeout) handle.close();
  else if (current && (typeof handle === "number" || typeof handle === "string")) current.loop.find(handle)?.close();
  else real(handle);
}
