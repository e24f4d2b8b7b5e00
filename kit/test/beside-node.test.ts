import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { snippets } from "./snippets.js";

interface Answer {
  effects?: { type: string; text?: string }[];
  next_tick_us?: number | null;
  panic?: string;
}

const PROGRAM: string = fileURLToPath(new URL("run-snippet.js", import.meta.url));
/** In 2001, so that a real clock cannot pass for the node's. */
const WALL_US: number = 1e15;
const BOOTED_US: number = 4e10;

const kit = spawn(process.execPath, [PROGRAM], { stdio: ["pipe", "pipe", "inherit"] });
const answers: AsyncIterator<string> = createInterface(kit.stdout)[Symbol.asyncIterator]();
after(() => kit.stdin.end());

async function ask(request: object, nowUs: number = BOOTED_US): Promise<Answer> {
  kit.stdin.write(`${JSON.stringify({ id: 1, node: "n1", now_us: nowUs, wall_us: WALL_US + nowUs, ...request })}\n`);
  return JSON.parse((await answers.next()).value);
}

/** Plays the simulator: it gives each tick that is asked for, and time must pass between two. */
async function underTheKit(name: string): Promise<string> {
  await ask({ type: "reset", logs: true });
  await ask({ type: "start", incarnation: "1", random_seed: "0123456789abcdef", settings: {} });
  let [printed, nowUs] = ["", BOOTED_US];
  let answer = await ask({ type: "message", from: "n2", body: name });
  for (;;) {
    assert.equal(answer.panic, undefined);
    for (const { type, text } of answer.effects ?? []) {
      if (type === "stop") return printed;
      printed += `${text}\n`;
    }
    assert.ok(answer.next_tick_us && answer.next_tick_us > nowUs, `it is stuck after:\n${printed}`);
    nowUs = answer.next_tick_us;
    answer = await ask({ type: "tick" }, nowUs);
  }
}

for (const name of Object.keys(snippets)) {
  test(name, async () => {
    const underNode = execFileSync(process.execPath, [PROGRAM, name], { encoding: "utf8" });
    assert.notEqual(underNode, "");
    assert.equal(await underTheKit(name), underNode);
  });
}
