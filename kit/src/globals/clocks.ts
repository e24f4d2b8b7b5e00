import { current } from "../host.js";
import { divert } from "./divert.js";

export function installClocks(): void {
  installDate();
  installPerformance();
  divert(process.hrtime, "bigint", (host) => BigInt(host.clock.readUs()) * 1000n);
  divert(process, "hrtime", (host, [since]: [[number, number]?], real) => {
    if (since !== undefined && !(Array.isArray(since) && since.length === 2)) return real(since);
    const [seconds, nanos] = since ?? [0, 0];
    const elapsed = host.clock.readUs() * 1000 - (seconds * 1e9 + nanos);
    const whole = Math.floor(elapsed / 1e9);
    return [whole, elapsed - whole * 1e9];
  });
  divert(process, "uptime", (host) => host.now() / 1000);
}

function installDate(): void {
  const orNow = (args: unknown[]): unknown[] => (args.length === 0 && current ? [current.wallNow()] : args);
  divert(Date, "now", (host) => host.wallNow());
  globalThis.Date = new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, orNow(args), target),
    apply: (real) => Reflect.construct(real, orNow([])).toString(),
  });
  Date.prototype.constructor = Date;

  // Without a date, these read the clock themselves.
  const formats = Intl.DateTimeFormat.prototype;
  const dated = (date: unknown): unknown => (date === undefined ? current?.wallNow() : date);
  divert(formats, "formatToParts", (_, [date]: [unknown?], real) => real(dated(date)));
  const realFormat = Object.getOwnPropertyDescriptor(formats, "format")?.get;
  Object.defineProperty(formats, "format", {
    get(this: Intl.DateTimeFormat) {
      const format = realFormat?.call(this);
      return (date: unknown): string => format(dated(date));
    },
  });
}

interface Span {
  start?: unknown;
  end?: unknown;
  duration?: number;
}

function installPerformance(): void {
  const realOrigin = performance.timeOrigin;
  Object.defineProperty(performance, "timeOrigin", {
    get: () => current?.clock.originMs ?? realOrigin,
    configurable: true,
  });
  divert(performance, "now", (host) => host.now());
  divert(performance, "mark", (host, [name, options]: [string, { startTime?: number }?], real) => {
    return real(name, { ...options, startTime: options?.startTime ?? host.now() });
  });
  divert(performance, "measure", (host, [name, from, end]: [string, (string | Span)?, string?], real) => {
    const span: Span = typeof from === "object" ? { ...from } : { start: from };
    const hasEnd = (end ?? span.end) !== undefined || (span.start !== undefined && span.duration !== undefined);
    return hasEnd ? real(name, from, end) : real(name, { ...span, end: host.now() });
  });
}
