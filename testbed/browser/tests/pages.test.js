import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { fileURLToPath } from "node:url";
import { count, matrix, now, press, text, visit } from "../reader.js";
import { launch } from "../support.js";

const { open, close, problems } = await launch();
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(close);

const LOST_LEAVE = "run lost-leave-frame --protocol lww";
const HOSTILE = "</script><b>a|b</b><!--<script> & \"q\"";

/** The index of the first violation from time zero on. @param {{ violations: { at_ms: number }[] }} result */
const firstAfterForming = (result) => result.violations.findIndex((it) => it.at_ms >= 0);

test("it opens at the first violation after the forming, and goes back to those before", async () => {
  const { page, result } = await open(LOST_LEAVE);
  const first = firstAfterForming(result);
  assert.equal(await now(page), result.violations[first].at_ms);
  assert.ok((await text(page, "#violation")).includes(result.violations[first].message));
  await press(page, "p");
  assert.ok((await now(page)) < 0 && (await now(page)) >= result.violations.at(first - 1).at_ms);
  assert.match(await text(page, "#violation"), /clean-start/);
  assert.equal(await count(page, ".lane"), 5);
});

test("the matrix at the end is the run's own result, in every design", async () => {
  for (const design of ["lww", "vector-clock", "consensus"]) {
    const { page, result } = await open(`run dual-leaders --protocol ${design}`);
    await press(page, "End");
    const [[, , ...members], ...rows] = await matrix(page);
    const shown = rows.map(([node, leader, ...cells]) => {
      const listed = cells.map((cell, index) => [members[index], cell.replace("?", "")]).filter(([, status]) => status !== "–");
      return [node, leader, Object.fromEntries(listed)];
    });
    const running = Object.entries(result.nodes).filter(([, node]) => node.state === "running");
    assert.deepEqual(shown, running.map(([name, node]) => [name, node.leader ?? "–", node.members]));
  }
});

test("a split shows as a band, two leaders, work that runs twice and marked disagreement", async () => {
  const { page } = await open("run dual-leaders --protocol lww");
  await visit(page, 500, 0, 30_000);
  assert.match(await text(page, "#agreement"), /All views agree/);
  assert.equal(await count(page, "#matrix .differs"), 0);
  await visit(page, 29_000, 0, 30_000);
  assert.match(await text(page, "#agreement"), /Views differ on the leader/);
  assert.match((await page.locator("#matrix .differs").first().getAttribute("aria-label")) ?? "", /but most say/);
  assert.match(await text(page, "#owners"), /‼ n1, n3 at once: singleton-0/);
  for (const node of ["n1", "n3"]) assert.match(await text(page, `[data-node=${node}] text`), /★ leader[^]*‼ singleton-0/);
  assert.doesNotMatch(await text(page, "[data-node=n2] text"), /leader/);
  assert.match(await text(page, ".step:has(.band) title"), /1.000s to 60.000s: the network splits/);
});

test("zooming in shows frames, with the dropped one marked and heartbeats hidden", async () => {
  const { page } = await open(LOST_LEAVE);
  await press(page, "0");
  assert.equal(await count(page, ".arrow"), 0);
  await press(page, "+", "+", "+", "+", "+", "+");
  assert.equal(await count(page, ".arrow.leave"), 4);
  assert.match(await text(page, "g:has(> .dropped) > title"), /^1.000s: \S+ from n3 to n2, \d+ bytes, dropped: Farewell$/);
  assert.equal(await count(page, ".arrow.heartbeat"), 0);
  await press(page, "h");
  assert.ok((await count(page, ".arrow.heartbeat")) > 0);
  await press(page, "ArrowDown", "ArrowDown");
  assert.equal(await count(page, ".arrow.leave"), 1);
});

test("the keyboard alone moves through time and works the controls", async () => {
  const { page } = await open(LOST_LEAVE);
  const chosen = async () => Number(/\((\d+) of/.exec(await text(page, "#violation"))?.[1]);
  const [start, first] = [await now(page), await chosen()];
  await press(page, "ArrowRight");
  assert.ok((await now(page)) > start);
  await press(page, "ArrowLeft");
  assert.equal(await now(page), start);
  await press(page, "Home");
  assert.ok((await now(page)) < 0);
  await press(page, "Tab", "Tab", "Enter");
  assert.equal(await chosen(), first + 1);
});

test("a click moves the cursor, and a drag moves the view", async () => {
  const { page } = await open(LOST_LEAVE);
  await visit(page, 0, 10_000, 20_000);
  await press(page, "0", "+");
  const { x, y, width } = (await page.locator("#timeline").boundingBox()) ?? assert.fail();
  await page.mouse.click(x + width / 2, y + 150);
  const before = await now(page);
  await page.mouse.down();
  await page.mouse.move(x + width / 4, y + 150);
  await page.mouse.up();
  assert.equal(await now(page), before);
  await page.mouse.click(x + width / 4, y + 150);
  assert.ok(before > 10_000 && Math.abs((await now(page)) - before) < 200);
});

test("a run with nothing in it still draws", async () => {
  const { page } = await open("run -", { nodes: 0, settle: "0s" });
  await press(page, "n", "ArrowRight", "+", "ArrowDown");
  assert.match(await text(page, "#agreement"), /No process runs/);
  assert.match(await text(page, "#violation"), /Nothing was judged/);
});

test("a bad ending is in the banner, and the time without an owner is drawn", async () => {
  const steps = ["n1", "n2"].map((node) => ({ at: "1s", do: "crash", node }));
  const { page, result } = await open("run -", { nodes: 3, work: { singletons: 1 }, steps });
  assert.deepEqual(result.violations, []);
  assert.match(await text(page, "#violation"), /It ended with no leader for .* and singleton-0 unowned for .* No invariant broken/);
  assert.match(await text(page, "#lanes .unowned"), /^no owner for 90\.000s, 1\.000s to 91\.000s: singleton-0/);

  const calm = await open("run -", { nodes: 3, work: { singletons: 1 } });
  assert.match(await text(calm.page, "#violation"), /^✓ Nothing broken/);
  assert.equal(await count(calm.page, "#lanes .unowned"), 0);
});

test("50 nodes over 10 minutes stay under 5 MB, and the page says what it left out", async () => {
  const side = Array.from({ length: 50 }, (_, index) => `n${index + 1}`);
  const steps = [
    { at: "5m", do: "partition", groups: [side.slice(0, 20), side.slice(20)], for: "60s" },
    { at: "8m30s", do: "leave", node: "n50" },
  ];
  const { page, result, bytes } = await open("run - --protocol lww", { nodes: 50, work: { singletons: 1, shards: 64 }, steps });
  assert.ok(bytes < 5_000_000, `${bytes} bytes`);
  assert.equal(await count(page, ".lane"), 50);
  assert.equal(await now(page), result.violations[firstAfterForming(result)].at_ms);
  assert.match(await text(page, "#left-out"), /Of \d+ heartbeat frames, the \d+ nearest/);
  await visit(page, 299_000, 100_000, 101_000);
  assert.deepEqual(await matrix(page), [["sees →", "leader", "n1–n50"], ["n1–n50", "n1", "up"]]);
  await visit(page, 100_500, 100_000, 101_000);
  await press(page, "h");
  assert.match(await text(page, "#frames-note"), /heartbeat frames were left out/);
});

test("a protocol's own events, commands and answers are in its lanes, and a durable member stays the same", async () => {
  const steps = [{ at: "1s", do: "command", node: "n2", name: "take", data: HOSTILE }, { at: "2s", do: "restart", node: "n2" }];
  const tickets = `exec:node ${fileURLToPath(new URL("../../../kit/dist/example/tickets.js", import.meta.url))}`;
  const { page } = await open(["run", "-", "--protocol", tickets], { nodes: 3, settle: "2s", steps });
  await visit(page, 2000, 0, 3000);
  assert.match(await text(page, "#lanes .own"), /n2 is given take #1 "<\/script>.*\n.*n2 answers take #1 1\n.*n2 reports opened \{issued: 1\}/);
  assert.equal(await count(page, "#lanes .step"), 1);
  assert.match(await text(page, "#changes"), /n2 answers take #1 1.*n2 starts again as the same member/s);
  await visit(page, 3000, 0, 3000);
  assert.doesNotMatch(await text(page, "#matrix"), /old/);
});

test("names and descriptions stay text in both pages", async () => {
  const scenario = { name: HOSTILE, about: HOSTILE, nodes: 3, steps: [{ at: "1s", do: "join", node: "n4", roles: ["<b>x</b>"] }] };
  const timeline = (await open("run -", scenario)).page;
  assert.equal(await text(timeline, "#about"), HOSTILE);
  assert.ok((await timeline.title()).startsWith(HOSTILE));
  assert.equal(await count(timeline, "header b, #story b, #lanes b"), 0);
  const comparison = (await open("compare - --seeds 1 --variant <b>v</b>=lww", scenario)).page;
  assert.ok((await text(comparison, "h1")).includes(HOSTILE));
  assert.match(await text(comparison, "svg text"), /<b>v<\/b>/);
  assert.equal(await count(comparison, "b, script"), 0);
});

test("a comparison's charts draw its figures", async () => {
  const { page } = await open("compare lost-leave-frame --protocol lww,consensus --seeds 5 --check handoff-first");
  const bars = page.getByRole("img", { name: /break an invariant/ }).locator("g rect");
  const [lww, consensus] = await bars.evaluateAll((rects) => rects.map((rect) => rect.getBoundingClientRect().width));
  assert.ok(lww > 50 && consensus === 0);
  assert.equal(await count(page, "figure svg"), 4);
  assert.match(await page.getByRole("img", { name: /^Waits/ }).textContent() ?? "", /\d+ms \/ \d+ms/);
  assert.match(await text(page, "dd"), /From the request until the leaver has stopped/);
  assert.equal(await page.locator("h2").last().textContent(), "What to choose");
});
