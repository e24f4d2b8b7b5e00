import assert from "node:assert/strict";
import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

interface Answer {
  effects?: { body?: unknown; text?: string; type?: string; message?: string }[];
  next_tick_us?: number | null;
  panic?: string;
  [field: string]: unknown;
}

const WALL_US: number = 1_767_225_600_000_000;

function at(ms: number, node: string = "n1"): object {
  return { node, now_us: ms * 1000, wall_us: WALL_US + ms * 1000 };
}

function start(node: string = "n1", seed: string = "0123456789abcdef"): object {
  return { type: "start", ...at(0, node), incarnation: "1", random_seed: seed, settings: { "gossip-every": 1500 } };
}

function probe(name: string, node: string = "n1"): object {
  return { type: "message", ...at(100, node), from: "n9", body: name };
}

function tick(ms: number, node: string = "n1"): object {
  return { type: "tick", ...at(ms, node) };
}

function spawn(requests: object[]): SpawnSyncReturns<string> {
  const input = requests.map((request, id) => `${JSON.stringify({ id, ...request })}\n`).join("");
  return spawnSync(process.execPath, [fileURLToPath(new URL("probe.js", import.meta.url))], {
    input,
    encoding: "utf8",
  });
}

function ask(...requests: object[]): Answer[] {
  const { status, stdout, stderr } = spawn(requests);
  assert.equal(status, 0, stderr);
  return stdout.split("\n", requests.length).map((line) => JSON.parse(line));
}

function said(answer: Answer | undefined): unknown[] {
  return answer?.effects?.map((effect) => effect.body) ?? [];
}

test("timers fire in order, each with its promises, and only on their own node", () => {
  const [, , set, other, fired] = ask(start(), start("n2"), probe("timers"), tick(200, "n2"), tick(200));
  assert.equal(set?.next_tick_us, 110_000);
  assert.deepEqual([said(other), said(fired), fired?.next_tick_us], [[], ["first", "second", "third"], null]);
});

test("an interval does not make up for a pause, and can clear itself", () => {
  const [, , first, late, last] = ask(start(), probe("interval"), tick(110), tick(500), tick(510));
  assert.deepEqual([said(first), said(late), late?.next_tick_us, last?.next_tick_us], [[1], [2], 510_000, null]);
});

test("promises are drained before the answer, and a sleep spans steps", () => {
  const [, begun, early, woken] = ask(start(), probe("promises"), tick(106), tick(107));
  assert.deepEqual([begun, early, woken].map(said), [["drained"], [], ["slept"]]);
});

test("every way to queue a callback is drained in its own step", () => {
  const answers = ask(start(), probe("microtask"), probe("nextTick"), probe("adopts"), tick(101));
  assert.deepEqual(answers.map(said), [[], ["ran"], ["ran"], [], ["ran"]]);
});

test("a restart drops the timers of the process before it", () => {
  assert.deepEqual(said(ask(start(), probe("timers"), start(), tick(200))[3]), []);
});

test("the clocks are the node's", () => {
  const wall = WALL_US / 1000 + 100;
  assert.deepEqual(said(ask(start(), probe("clocks"))[1]), [[100, wall, 100, 5]]);
});

test("randomness follows from the seed alone", () => {
  const draw = (seed: string): object[] => [start("n1", seed), probe("random")];
  const [, first, , other, , again] = ask(
    ...["00000000000000a0", "00000000000000a1", "00000000000000a0"].flatMap(draw),
  );
  assert.deepEqual(said(first), said(again));
  const draws = [said(first), said(other)].flat(2) as number[];
  assert.equal(new Set(draws.filter((draw) => draw >= 0 && draw < 1)).size, 4);
});

test("a message is copied as it is sent, and logs stay off the bridge", () => {
  assert.deepEqual(said(ask(start(), probe("mutation"))[1]), [{ state: "as sent" }]);
});

test("a throw and a rejection are panics of their own step", () => {
  const [, thrown, , rejected, , sound] = ask(start(), probe("throws"), start(), probe("rejects"), start(), tick(1));
  assert.match(thrown?.panic ?? "", /^RangeError: at once \(probe\.js:\d+\)$/);
  assert.match(rejected?.panic ?? "", /later/);
  assert.equal(sound?.panic, undefined);
});

test("a throw in a tick and an exit end only their own process, and its last words are kept", () => {
  const watched = { type: "reset", logs: true };
  const [, , thrown, , exited, , sound] = ask(
    ...[watched, start(), probe("throwsInATick"), start(), probe("exits"), start(), tick(1)],
  );
  assert.match(thrown?.panic ?? "", /in a tick/);
  assert.deepEqual(exited, {
    id: 4,
    effects: [{ type: "log", text: "giving up" }],
    panic: "it called process.exit(7)",
  });
  assert.equal(sound?.panic, undefined);
});

test("a log line is formatted only in a watched run, and changes nothing in it", () => {
  const run = (logs: boolean): object[] => [{ type: "reset", logs }, start(), probe("logs")];
  const [, , quiet, , , watched] = ask(...run(false), ...run(true));
  const [[wasFormatted, draw]] = said(quiet) as [[boolean, number]];
  assert.deepEqual([wasFormatted, said(watched)[2]], [false, [true, draw]]);
  assert.equal(watched?.effects?.[0]?.text, "\uFFFD");
  assert.match(watched?.effects?.[1]?.text ?? "", /could not be formatted: .*BigInt/);
});

test("a store that one step enters does not reach the next", () => {
  assert.deepEqual(said(ask(start(), start("n2"), probe("enters"), probe("store", "n2"))[3]), [null]);
});

test("a node that acts in another's step ends the program", () => {
  const { status, stderr } = spawn([start(), start("n2"), probe("waits"), probe("wakes", "n2")]);
  assert.equal(status, 1);
  assert.match(stderr, /n1 acted outside its own step/);
});

test("settings and capabilities change their names and units on the way", () => {
  const configure = (us: number): object => ({ type: "configure", settings: { "gossip-every": us } });
  const [hello, good, bad, , seen] = ask({ type: "hello" }, configure(1500), configure(0), start(), probe("settings"));
  assert.deepEqual(hello?.settings, [{ name: "gossip-every", type: "duration", default: "250ms", about: "A period." }]);
  assert.deepEqual(good?.capabilities, { graceful_leave: true, heartbeat_us: 1500 });
  assert.deepEqual(bad?.invalid, { setting: "gossip-every", reason: "it is 0" });
  assert.deepEqual(said(seen), [{ gossipEvery: 1.5 }]);
});

test("a broken connection reaches its handler", () => {
  const [, told] = ask(start(), { type: "disconnected", ...at(1), peer: "n2" });
  assert.deepEqual(told?.effects, [{ type: "send", to: "n2", kind: "join", body: "again" }]);
});

test("a command with no handler is refused", () => {
  assert.deepEqual(ask(start(), { type: "leave", ...at(1) })[1]?.effects, [{ type: "refused", reason: "unsupported" }]);
});

test("a request to the disk settles in the step that answers it", () => {
  const disk = (request: number, outcome: string, hex?: string): object => {
    return { type: "disk", ...at(101), request, outcome, hex };
  };
  const done = [1, 2, 3, 4].map((request) => disk(request, "done"));
  const [, asked, , early, written, , read, full] = ask(
    ...[start(), probe("disk"), ...done, disk(5, "read", "c3a9"), disk(6, "full")],
  );
  assert.deepEqual(asked?.effects, [
    { type: "write", request: 1, file: "log", hex: "c3a9" },
    { type: "write", request: 2, file: "log", offset: 4, hex: "ff" },
    { type: "truncate", request: 3, file: "log", length: 3 },
  ]);
  assert.deepEqual([early?.effects, written?.effects], [[], [{ type: "sync", request: 4, file: "log" }]]);
  assert.equal(said(read)[0], "é");
  assert.deepEqual(said(full), ["ENOSPC", "RangeError: the offset must be a whole number of 0 or more, and it is NaN"]);
});

function violations(answers: Answer[]): unknown[] {
  const effects = answers.flatMap((answer) => answer.effects ?? []);
  return effects.filter(({ type }) => type === "violation").map(({ message }) => message);
}

test("an invariant sees the events of all the nodes of one run, as they were reported", () => {
  const run = (second: string): object[] => [
    ...[{ type: "reset" }, start(), start("n2")],
    ...[probe("elected"), probe(second, "n2")],
  ];
  const answers = ask({ type: "hello" }, ...run("elected"), ...run("electedTooLate"));
  assert.deepEqual(answers[0]?.invariants, [{ name: "one-leader" }, { name: "echoes" }]);
  assert.deepEqual(answers[4]?.effects, [{ type: "event", name: "elected", data: { term: 1 } }]);
  assert.deepEqual(violations(answers), ['n2 made it [{"term":1},{"term":1}]']);
});

test("an invariant sees an answer with its command, and may throw", () => {
  const command = (id: number, name: string): object => ({ type: "command", ...at(1), command: id, name, data: "a" });
  const answers = ask({ type: "reset" }, start(), command(1, "echo"), command(2, "mumble"), tick(2));
  assert.deepEqual(answers[4]?.effects?.[0], { type: "answer", command: 1, data: "a" });
  assert.deepEqual(violations(answers), ["AssertionError [ERR_ASSERTION]: mumble"]);
});
