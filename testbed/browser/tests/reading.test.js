// The timeline never misstates a run, and keeps its reader's place.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { fileURLToPath } from "node:url";
import { count, isOnScreen, now, openLink, press, text, visit } from "../reader.js";
import { launch } from "../support.js";

/** @typedef {import("playwright-core").Page} Page */

const { open, close, problems } = await launch();
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(close);

const SPLIT = "run dual-leaders --protocol lww";
const FIFTY = { nodes: 50, settle: "5s", work: { singletons: 1, shards: 50 }, steps: [{ at: "1s", do: "cut", from: "n7", to: "n40", for: "9s" }] };

/** @param {Page} page */
const ticks = (page) => text(page, "#lanes .tick");
/** Each as its time and its words. @param {Page} page @param {string} list */
const lines = (page, list) => page.locator(`${list} button`).evaluateAll((all) => all.map((it) => [...it.children].map((part) => part.textContent).join(" ")));

test("a line about several nodes has a range of time, and the event at a breach has its own line", async () => {
  const { page } = await open(SPLIT);
  const story = await lines(page, "#story");
  assert.ok(story.includes("3.125s n3 takes itself as leader") && story.includes("3.125s n3 acquires singleton-0"), story.join("\n"));
  assert.ok(story.includes("3.228s..3.478s n4, n5 report n1, n2 unreachable"));
  assert.deepEqual(story.filter((line) => /^[\d.]+s n\d(,|\.\.) ?n\d/.test(line)), ["0.000s n1..n5 are up, and n1 leads"]);
});

test("a member that is declared down is not said to be unreachable", async () => {
  const { page } = await open(SPLIT);
  await openLink(page, "at=6125");
  assert.match(await text(page, "#changes .current"), /n3 sees n1, n2 down[^]*n3 sees n1, n2 removed/);
  assert.doesNotMatch(await text(page, "#changes .current"), /unreachable/);
  await openLink(page, "at=3125");
  assert.match(await text(page, "#changes .current"), /n3 sees n1, n2 unreachable/);
});

test("every violation is shown, or else the page says how many are not", async () => {
  const { page } = await open(SPLIT);
  const resurrections = (await lines(page, "#violations")).filter((line) => line.includes("no-resurrection")).map(parseFloat);
  assert.equal(resurrections.length, 174);
  assert.ok(resurrections.some((at) => at > 60 && at < 100));
  assert.match(await text(page, "#verdicts"), /no-resurrection is violated 174 times/);
  assert.equal(await count(page, "#unlisted li"), 0);

  const steps = [{ at: "1s", do: "cut", from: "n1", to: ["n2", "n3", "n4"], for: "20m" }];
  const long = (await open("run - --protocol lww", { nodes: 5, steps })).page;
  assert.match(await text(long, "#unlisted"), /no-resurrection is broken \d+ more times from [\d.]+s on/);
  assert.match(await text(long, "#violation"), /later ones are not shown/);
});

test("a reload keeps the view with the cursor outside it, the violation and the followed node", async () => {
  const { page } = await open(SPLIT);
  await press(page, "n", "n", "n", "ArrowDown", "ArrowDown", "h");
  const { x, y, width } = (await page.locator("#timeline").boundingBox()) ?? assert.fail();
  await page.mouse.move(x + width - 20, y + 150);
  await page.mouse.down();
  await page.mouse.move(x + 60, y + 150);
  await page.mouse.up();
  assert.ok(await page.locator("#cursor").isHidden());
  const seen = async () => [await now(page), await ticks(page), await text(page, "#violation"), await text(page, "#frames-note")];
  const before = await seen();
  assert.match(String(before[3]), /from or to n2/);
  await page.reload();
  assert.deepEqual(await seen(), before);
});

test("a link that is pasted into an open tab is followed, and a bad one opens the page as usual", async () => {
  const { page } = await open(SPLIT);
  const opening = [await now(page), await ticks(page)];
  /** @param {string} link */
  const paste = (link) => page.evaluate((hash) => new Promise((done) => {
    window.addEventListener("hashchange", () => done(null), { once: true });
    location.hash = hash;
  }), link);
  await paste("at=40000.000&from=39000&to=41000&follow=n4");
  assert.equal(await now(page), 40_000);
  assert.match(await ticks(page), /^39s/);
  assert.equal(await count(page, "[data-node=n4] .followed"), 1);
  await paste("at=soon&from=9&to=1&violation=1e9&follow=<b>&list=x");
  assert.deepEqual([await now(page), await ticks(page)], opening);
});

test("a time as the page displays it leads to the event, and not to just before it", async () => {
  const { page, result } = await open(SPLIT);
  const { at_ms, message } = result.violations.find((/** @type {{ invariant: string }} */ it) => it.invariant === "single-promoter");
  for (const typed of [`${Math.trunc(at_ms)}`, `${Math.trunc(at_ms) / 1000}s`]) {
    await openLink(page, `at=${typed}`);
    assert.equal(await now(page), at_ms);
    assert.match(await text(page, "#changes .current"), /n1 promotes n6/);
    assert.ok((await text(page, "#violation")).includes(message));
  }
});

test("time without an owner has a band and a duration, and a run with nothing broken opens on its events", async () => {
  const { page, result } = await open("run -", { nodes: 3, work: { singletons: 1 }, steps: [{ at: "40s", do: "crash", node: "leader" }] });
  assert.deepEqual(result.violations, []);
  const length = (Math.trunc(result.availability.longest_unowned_ms) / 1000).toFixed(3);
  assert.equal(await text(page, ".unowned-label"), `∅ ${length}s without an owner: singleton-0`);
  assert.match(await text(page, "#owners"), new RegExp(`no owner for ${length}s, 40.000s to`));
  const [band, chart] = await Promise.all([".unowned-band", "#timeline"].map((it) => page.locator(it).boundingBox()));
  assert.ok(band && chart && band.width > chart.width / 2 && band.height > chart.height / 2);
  assert.equal(await now(page), 40_000);
});

test("at 50 nodes the matrix keeps its headings, Changes is on screen, and a followed node is marked and in sight", async () => {
  const { page } = await open("run - --protocol lww", FIFTY);
  await page.locator("#grouped").uncheck();
  assert.ok(await isOnScreen(page, "#changes li:has(+ .later)"));
  await page.locator("#timeline").focus();
  await page.evaluate(() => (location.hash = "follow=n47"));
  await page.locator("[data-node=n47] .followed").waitFor();
  await page.evaluate(() => [window, document.getElementById("views")].forEach((it) => it?.scrollTo(0, 0)));
  await press(page, "ArrowDown");
  assert.ok(await page.locator("#views").evaluate((pane) => pane.scrollTop > 0 && pane.scrollLeft > 0));
  for (const shown of ["[data-node=n48] .followed", "#matrix th.followed[scope=row]", "#matrix th.followed[scope=col]", "#changes"]) {
    assert.ok(await isOnScreen(page, shown), shown);
  }
  assert.equal(await text(page, "#matrix th.followed"), "n48\nn48");
  await openLink(page, "follow=n49");
  assert.ok(await isOnScreen(page, "[data-node=n49] .followed"));
  assert.equal(await text(page, "#matrix th.followed"), "n49\nn49");

  const verdict = page.locator("#verdicts button").last();
  const [, invariant] = /✖ (\S+)/.exec(await verdict.innerText()) ?? assert.fail();
  await verdict.click();
  assert.ok((await text(page, "#violation")).includes(invariant) && await isOnScreen(page, "#violation"));
});

test("inside a list the arrow keys go from line to line, and leave the chart alone", async () => {
  const { page } = await open(SPLIT);
  await visit(page, 9000, 0, 20_000);
  for (const list of ["#story", "#verdicts", "#violations", "#changes"]) {
    await page.locator(`${list} button`).first().focus();
    const before = await now(page);
    await press(page, "ArrowRight", "ArrowDown", "ArrowDown", "ArrowUp", "End");
    assert.deepEqual([await now(page), await count(page, ".lane .followed")], [before, 0], list);
    assert.ok(await page.locator(`${list} button`).nth(1).evaluate((it) => it === document.activeElement), list);
  }
});

test("a protocol's log lines, events and messages are shown, as text", async () => {
  const program = `exec:sh '${fileURLToPath(new URL("talker.sh", import.meta.url))}'`;
  const { page } = await open(["run", "-", "--protocol", program], { nodes: 1, settle: "1s", steps: [{ at: "1s", do: "leave", node: "n1" }] });
  assert.ok((await lines(page, "#changes")).includes('1.000s ● n1 reports voted "<b>"'));
  assert.ok((await lines(page, "#story")).includes("1.000s n1 logs: </script><b>bye</b>"));
  await page.getByLabel("Log", { exact: true }).check();
  assert.deepEqual(await lines(page, "#changes"), ["1.000s n1: </script><b>bye</b>"]);
  await page.getByLabel("Messages").check();
  assert.match(await text(page, "#changes"), /gossip from n1 to n1, .*: \{"term":"<b>7"\}/);
  assert.deepEqual([await count(page, "#lanes .logged"), await count(page, "#lanes .own"), await count(page, "#changes b, #story b")], [1, 1, 0]);
});
