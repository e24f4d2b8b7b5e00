/** A program for the tests: a message names a piece of ordinary code to run, which sends back what it sees. */

import assert from "node:assert";
import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { type Host, serve, setting } from "../src/index.js";

type Say = (seen: unknown) => void;
type Settings = { gossipEvery: number };

const storage: AsyncLocalStorage<string> = new AsyncLocalStorage();
let wakeAnother: (() => void) | undefined;

const probes: Record<string, (say: Say, host: Host<unknown, Settings>) => unknown> = {
  timers(say) {
    setTimeout(say, 20, "second");
    setTimeout(say, 20, "third");
    setTimeout(() => Promise.resolve().then(() => say("first")), 10);
    clearTimeout(setTimeout(say, 5, "cancelled").unref());
    clearTimeout(Number(setTimeout(say, 5, "cancelled by number")));
  },
  interval(say) {
    let count = 0;
    const interval = setInterval(() => (++count > 2 ? clearInterval(interval) : say(count)), 10);
  },
  async promises(say) {
    for (let turn = 0; turn < 50; turn++) await new Promise((resolve) => process.nextTick(resolve));
    say("drained");
    await sleep(7);
    say("slept");
  },
  microtask: (say) => queueMicrotask(() => say("ran")),
  nextTick: (say) => process.nextTick(say, "ran"),
  adopts(say) {
    const ready = Promise.resolve("ran");
    new Promise((resolve) => setTimeout(resolve, 1, ready)).then(say);
  },
  clocks: (say) => say([performance.now(), Date.now(), new Date().getUTCMilliseconds(), new Date(5).getTime()]),
  random: (say) => say([Math.random(), Math.random()]),
  settings: (say, host) => say(host.settings),
  mutation(say) {
    const message = { state: "as sent" };
    say(message);
    message.state = "changed";
    console.log("a log line");
  },
  throws() {
    throw new RangeError("at once");
  },
  async rejects() {
    await null;
    throw new RangeError("later");
  },
  throwsInATick(say) {
    process.nextTick(() => assert.fail("in a tick"));
    process.nextTick(() => Promise.resolve().then(say));
  },
  exits(say) {
    console.error("giving up");
    process.exit(7);
    say("went on");
  },
  logs(say) {
    let isFormatted = false;
    const describe = (): string => {
      isFormatted = Math.random() >= 0;
      return "😀".slice(0, 1);
    };
    console.log("%s", { toString: describe });
    console.log("%j", 1n);
    say([isFormatted, Math.random()]);
  },
  async disk(say, { disk }) {
    await Promise.all([disk.append("log", "é"), disk.write("log", 4, Uint8Array.of(255)), disk.truncate("log", 3)]);
    await disk.sync("log");
    say((await disk.read("log")).toString());
    say(await disk.append("log", "x").catch((error) => error.code));
    say(await disk.write("log", Number.NaN, "x").catch(String));
  },
  elected(_, host) {
    const data = { term: 1 };
    host.reportEvent("elected", data);
    data.term = 2;
  },
  electedTooLate(_, host) {
    host.stop("left");
    host.reportEvent("elected", { term: 1 });
  },
  enters: () => storage.enterWith("n1's"),
  store: (say) => say(storage.getStore()),
  waits: (say) => new Promise<void>((resolve) => (wakeAnother = resolve)).then(say),
  wakes: () => wakeAnother?.(),
};

serve<unknown, Settings>({
  name: "probe",
  settings: { gossipEvery: setting.duration(250, "A period.") },
  validate: ({ gossipEvery }) => (gossipEvery > 0 ? undefined : { setting: "gossipEvery", reason: "it is 0" }),
  capabilities: ({ gossipEvery }) => ({ gracefulLeave: true, heartbeatMs: gossipEvery }),
  events: ["elected"],
  invariants: [
    {
      name: "one-leader",
      begin() {
        const terms: unknown[] = [];
        return (seen) => {
          if (seen.type !== "event") return undefined;
          terms.push(seen.data);
          return terms.length > 1 ? `${seen.by.address} made it ${JSON.stringify(terms)}` : undefined;
        };
      },
    },
    { name: "echoes", begin: () => (seen) => seen.type === "answer" && assert(seen.data === seen.asked, seen.name) },
  ],
  start: (host) => ({
    onCommand: ({ id, name, data }) => setTimeout(() => host.answer(id, name === "echo" ? data : undefined), 1),
    onMessage: (from, name) => probes[name as string]?.((seen) => host.send(from, "gossip", seen), host),
    onDisconnected: (peer) => host.send(peer, "join", "again"),
  }),
});
