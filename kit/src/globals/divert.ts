import { current, type VirtualHost } from "../host.js";
import type { Callback } from "../timers.js";

export type Running = VirtualHost<unknown, unknown>;

/**
 * Sends the calls of `owner[name]` to `virtual` while a step runs. Outside a step, the real function still answers.
 *
 * `virtual` can call it too, which is how arguments that Node refuses get Node's own error.
 */
export function divert<Args extends unknown[]>(
  owner: object,
  name: string,
  virtual: (host: Running, args: Args, real: Callback) => unknown,
): void {
  const handler: ProxyHandler<Callback> = {
    apply(real, self, args) {
      if (!current) return Reflect.apply(real, self, args);
      return virtual(current, args as Args, (...passed) => Reflect.apply(real, self, passed));
    },
  };
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), handler));
}
