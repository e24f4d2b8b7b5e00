/** Ordinary code, which must say the same under the kit as under Node alone. Each ends when its promise settles. */

import { AsyncLocalStorage } from "node:async_hooks";
import { log } from "node:console";
import { EventEmitter, getEventListeners, once } from "node:events";
import { performance as importedPerformance } from "node:perf_hooks";
import { hrtime, nextTick, stdout, uptime } from "node:process";
import * as timers from "node:timers";
import { setInterval as every, setImmediate as pass, scheduler, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** Before the kit has changed anything, as a library might. */
const { nextTick: copiedNextTick } = process;

function say(...seen: unknown[]): void {
  console.log(JSON.stringify(seen));
}

async function sayFailure(attempt: () => unknown): Promise<void> {
  try {
    say("no failure", await attempt());
  } catch (error) {
    const { name, code, message, cause, constructor: type } = error as Error & { code: unknown };
    say(name, code, message, String(cause), type.name, error instanceof DOMException);
  }
}

function sayQueueOrder(where: string): void {
  Promise.resolve().then(() => {
    say(where, "promise");
    process.nextTick(say, where, "tick from a promise");
    queueMicrotask(() => say(where, "microtask from a promise"));
  });
  process.nextTick(say, where, "tick");
}

/** A real timer may be a little early by another clock, or very late on a busy machine. */
function isAbout(ms: number, expected: number): boolean {
  return ms > expected - 5 && ms < expected + 60_000;
}

const bad = (value: unknown): never => value as never;

export const snippets: Record<string, () => Promise<unknown>> = {
  async "polling with setImmediate lets a timer fire"() {
    let fired = false;
    setTimeout(() => (fired = true), 100);
    while (!fired) await new Promise((resolve) => setImmediate(resolve));
    const deadline = Date.now() + 20;
    while (Date.now() < deadline) await scheduler.yield();
    say("done");
  },
  async "a long chain of immediates ends before a distant timer"() {
    const late = setTimeout(say, 20_000, "late");
    for (let turn = 0; turn < 15_000; turn++) await pass();
    clearTimeout(late);
    say("done");
  },
  async "waiting for the clock in a loop ends, and makes timers due"() {
    await sleep(1);
    setTimeout(say, 5, "timer");
    const begun = performance.now();
    for (const deadline = Date.now() + 20; Date.now() < deadline; );
    await sleep(2);
    say(isAbout(performance.now() - begun, 20));
  },
  async "named imports work"() {
    nextTick(log, "tick");
    copiedNextTick(() => copiedNextTick(log, "copied"));
    await new Promise((resolve) => timers.setTimeout(resolve, 2));
    nextTick(() => nextTick(log, "alone"));
    await new Promise((resolve) => stdout.write("written\n", resolve));
    say(timers.setTimeout === setTimeout, setTimeout.name, log === console.log);
  },
  async "ticks come before promises, wherever they are queued"() {
    sayQueueOrder("handler");
    await sleep(1);
    setTimeout(() => {}, 1);
    setTimeout(sayQueueOrder, 1, "timer after an idle one");
    setTimeout(sayQueueOrder, 1, "timer");
    await sleep(5);
    setImmediate(() => {});
    setImmediate(sayQueueOrder, "immediate");
    await pass();
  },
  async "immediates run a turn at a time"() {
    setImmediate(() => {
      say("first");
      setImmediate(say, "next turn");
      clearImmediate(third);
    });
    setImmediate(say, "second");
    const third = setImmediate(say, "third");
    await pass();
    await pass();
  },
  async "refresh revives a fired timer but not a cleared one"() {
    const cleared = setTimeout(say, 1, "cleared");
    clearTimeout(cleared);
    cleared.refresh();
    setInterval(say, 1, "closed").close().refresh();
    let count = 0;
    const fired = setTimeout(() => say("fired", ++count), 1);
    await sleep(5);
    fired.refresh();
    await sleep(5);
    clearTimeout(fired);
    fired.refresh();
    await new Promise<void>((resolve) => {
      const again = setTimeout(() => (++count < 5 ? again.refresh() : resolve()), 1);
    });
    say(count);
  },
  async "a callback's this is its timer"() {
    await new Promise<void>((resolve) => {
      const interval = setInterval(function (this: NodeJS.Timeout) {
        say(this === interval, this.constructor.name);
        clearInterval(this);
        const immediate = setImmediate(function (this: NodeJS.Immediate) {
          say(this === immediate, this.constructor.name, this.hasRef(), "refresh" in this);
          resolve();
        });
      }, 1);
    });
  },
  async "handles keep their state, and are cleared in every way"() {
    const timer = setTimeout(say, 1, "by text");
    say(timer.hasRef(), timer.unref().hasRef(), timer.ref().hasRef());
    clearTimeout(`${timer}`);
    clearInterval(+setTimeout(say, 1, "by number"));
    setTimeout(say, 1, "disposed")[Symbol.dispose]();
    setImmediate(say, "disposed")[Symbol.dispose]();
    clearTimeout(bad(setImmediate(say, "the wrong clear does nothing")));
    for (const nothing of [undefined, null, {}, "text"]) clearTimeout(bad(nothing));
    await pass();
    await sleep(5);
    say(Reflect.get(timer, "_destroyed"));
  },
  async "odd delays are 1 ms, and fractions are dropped"() {
    for (const delay of [1.9, 0, -5, Number.NaN, undefined, "1", 1.1]) setTimeout(say, bad(delay), String(delay));
    await sleep(10);
  },
  async "an interval is set again after its callback"() {
    await new Promise<void>((resolve) => {
      let count = 0;
      const interval = setInterval(() => {
        say("interval");
        if (++count === 1) return setTimeout(say, 5, "set by the interval");
        clearInterval(interval);
        return resolve();
      }, 5);
    });
  },
  async "bad arguments get Node's errors"() {
    await sayFailure(() => setTimeout(bad("code"), 1));
    await sayFailure(() => setInterval(bad(undefined), 1));
    await sayFailure(() => setImmediate(bad(null)));
    await sayFailure(() => setTimeout(say, bad(1n)));
    await sayFailure(() => sleep(1, 0, bad(null)));
    await sayFailure(() => sleep(1, 0, { signal: bad(1) }));
    await sayFailure(() => pass(0, { ref: bad(1) }));
    await sayFailure(() => AbortSignal.timeout(-1));
    await sayFailure(() => hrtime(bad([1])));
  },
  async "AsyncLocalStorage follows timers, and reaches nothing else"() {
    const storage = new AsyncLocalStorage<string>();
    const show = (where: string): void => say(where, storage.getStore());
    setTimeout(() => storage.enterWith("entered"), 1);
    setTimeout(show, 1, "outside");
    const timer = storage.run("a", () => setTimeout(show, 1, "timeout"));
    await sleep(5);
    storage.run("b", () => setImmediate(show, "immediate"));
    await pass();
    await storage.run("c", () => sleep(5).then(() => show("sleep")));
    storage.run("d", () => timer.refresh());
    await sleep(5);
  },
  async "an abort is an AbortError with a cause"() {
    const soon = (): AbortSignal => {
      const controller = new AbortController();
      process.nextTick(() => controller.abort("why"));
      return controller.signal;
    };
    for (const signal of [soon, () => AbortSignal.abort("why")]) {
      await sayFailure(() => sleep(5000, 0, { signal: signal() }));
      await sayFailure(() => pass(0, { signal: signal() }));
      await sayFailure(() => scheduler.wait(5000, { signal: signal() }));
      await sayFailure(() => every(5000, 0, { signal: signal() }).next());
    }
    const { signal } = new AbortController();
    say(await sleep(1, "value", { signal }), getEventListeners(signal, "abort").length);
  },
  async "AbortSignal.timeout is a timer"() {
    const begun = performance.now();
    const signal = AbortSignal.timeout(20);
    await sayFailure(() => sleep(5000, 0, { signal }));
    await sayFailure(() => signal.throwIfAborted());
    await sayFailure(() => once(new EventEmitter(), "never", { signal: AbortSignal.timeout(1) }));
    say(isAbout(performance.now() - begun, 20));
  },
  async "every promised timer is virtual"() {
    let count = 0;
    for await (const value of every(2, "period")) {
      say(value);
      if (++count === 3) break;
    }
    say(await promisify(setTimeout)(1, "slept"), await promisify(setImmediate)("passed"), await scheduler.wait(1));
  },
  async "Date is still Date"() {
    class Stamp extends Date {}
    const date = new Date();
    say(date.constructor === Date, Date.name, Date.length, new Stamp() instanceof Date, typeof Date());
    say(new Stamp().constructor === Stamp, structuredClone(date) instanceof Date, new Date(bad(undefined)).getTime());
    const copy: Date = Reflect.construct(date.constructor, []);
    say(isAbout(Date.now() - copy.getTime(), 0), isAbout(Date.now() - new Stamp().getTime(), 0));
    const years = new Intl.DateTimeFormat("en", { year: "numeric" });
    say(years.format() === years.format(new Date()), years.formatToParts()[0]?.value === years.format());
  },
  async "all clocks agree"() {
    const clocks: (() => number)[] = [
      Date.now,
      () => importedPerformance.now(),
      () => uptime() * 1000,
      () => Number(hrtime.bigint()) / 1e6,
      () => hrtime()[0] * 1000 + hrtime()[1] / 1e6,
      () => performance.mark("now").startTime,
    ];
    const [before, begun] = [clocks.map((read) => read()), hrtime()];
    performance.mark("begun");
    await sleep(200);
    say(clocks.map((read, index) => isAbout(read() - (before[index] ?? 0), 200)));
    say(isAbout(hrtime(begun)[0] * 1000 + hrtime(begun)[1] / 1e6, 200));
    say(isAbout(performance.measure("slept", "begun").duration, 200), isAbout(performance.now(), 200));
    say(Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 1000);
  },
  async "the console formats as Node's"() {
    console.log("%s is %d", "n1", 5, { deep: [new Map([[1, 2]])] });
    console.group("group");
    console.info("two\nlines");
    console.groupEnd();
    console.count();
    console.count();
    console.table([{ a: 1 }]);
    console.dir({ a: { b: 1 } }, { depth: 0 });
    console.debug();
    new console.Console(process.stdout).log("a console of its own");
  },
};
