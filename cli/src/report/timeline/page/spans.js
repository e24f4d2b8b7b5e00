// What each lane shows, as spans of time.
import { ENDED, Grid, LEADER, LIFE, PAUSED, RELEASING, STATUS, isUnreachable, leaderOf, processOf, run, runnersOf, selves, stageOf, statusOf, views, work } from "./run.js";
import { endingOf, itemList, nodeList } from "./words.js";

/** @typedef {{ look: string, text: string } | null} Look */
/** @typedef {import("./run.js").Change} Change */
/** @template T @typedef {{ from: number, to: number, state: T }} Span */

/** With more lanes, each has room for only one line of words. */
export const isRoomy = run.lanes.length <= 14;

/** @param {Change[][]} lists @returns {Change[]} */
const inOrder = (...lists) => lists.flat().sort((one, other) => one.at - other.at);

/** For each lane and item, whether it runs there and elsewhere too. @returns {Grid} */
function findOverlaps() {
  const items = [...run.items.keys()];
  const ofLives = selves.changes.filter(({ column }) => column === LIFE).flatMap((change) => {
    const held = work.at(change.at)[change.row];
    return items.filter((item) => held[item]).map((column) => ({ ...change, column }));
  });
  const sharers = items.map(() => /** @type {number[]} */ ([]));
  const numbers = [];
  let last = 0;
  for (const { at, column: item } of inOrder(work.changes, ofLives)) {
    const runners = runnersOf(item, at);
    const [before, after] = [sharers[item], runners.length > 1 ? runners : []];
    for (const lane of [...before, ...after].filter((it) => before.includes(it) !== after.includes(it))) {
      numbers.push(at - last, lane, item, Number(after.includes(lane)));
      last = at;
    }
    sharers[item] = after;
  }
  return new Grid(numbers, items.length);
}

const overlaps = findOverlaps();

/**
 * For each lane, the spans in which `read` gives the same.
 * @template T
 * @param {{ at: number, row: number }[]} changes When a lane must be read again, in order.
 * @param {(lane: number, at: number) => T} read
 * @returns {Span<T>[][]}
 */
function spansOf(changes, read) {
  const spans = run.lanes.map(() => /** @type {Span<T>[]} */ ([]));
  const latest = run.lanes.map(() => ({ at: -Infinity, key: "" }));
  for (const { at, row: lane } of changes) {
    if (latest[lane].at === at) continue;
    const [last, state] = [spans[lane].at(-1), read(lane, at)];
    const key = JSON.stringify(state);
    if (key !== latest[lane].key) {
      if (last) last.to = at;
      spans[lane].push({ from: at, to: run.end, state });
    }
    latest[lane] = { at, key };
  }
  return spans;
}

/** @param {number} lane @param {number} at @returns {Look} */
function standing(lane, at) {
  const own = selves.at(at)[lane];
  if (stageOf(own[LIFE]) >= ENDED) return { look: "ended", text: `⊘ ${endingOf(own[LIFE])}` };
  const [status, leads] = [statusOf(own[STATUS]) || "starting", leaderOf(own[LEADER]) === run.lanes[lane]];
  const process = processOf(own[LIFE]) > 1 ? ` (process ${processOf(own[LIFE])})` : "";
  const text = `${leads ? "★ leader, " : ""}${status}${process}`;
  return stageOf(own[LIFE]) === PAUSED ? { look: "paused", text: `paused: ${text}` } : { look: leads ? "leader" : status, text };
}

/** @param {number} lane @param {number} at @returns {Look} */
function holding(lane, at) {
  const held = work.at(at)[lane];
  const items = [...held.keys()].filter((item) => held[item]);
  const shared = overlaps.at(at)[lane];
  const twice = items.filter((item) => shared[item]);
  const releasing = items.filter((item) => held[item] === RELEASING && !shared[item]);
  const rest = items.filter((item) => held[item] !== RELEASING && !shared[item]);
  const parts = [twice.length && `‼ ${itemList(twice)}`, itemList(rest), releasing.length && `releasing ${itemList(releasing)}`];
  return items.length ? { look: twice.length ? "twice" : "holding", text: parts.filter(Boolean).join("; ") } : null;
}

/** @param {number} cell */
const isSuspicious = (cell) => isUnreachable(cell) || statusOf(cell) === "down";

/** @param {number} lane @param {number} at @returns {string} */
function suspicion(lane, at) {
  const cells = views.at(at);
  if (!isRoomy) return cells.some((view) => isSuspicious(view[lane])) ? "suspected" : "";
  const observers = [...cells.keys()].filter((observer) => isSuspicious(cells[observer][lane]));
  return observers.length ? `suspected by ${nodeList(observers)}` : "";
}

/** @param {number} lane @param {number} at @returns {Look} */
function standingWithWork(lane, at) {
  const [own, held] = [standing(lane, at), holding(lane, at)];
  return own && held ? { ...own, text: `${own.text} · ${held.text}` } : own;
}

const workChanges = inOrder(work.changes, overlaps.changes);
const suspicionChanges = views.changes.filter(({ value, before }) => isSuspicious(value) !== isSuspicious(before));

export const standingSpans = isRoomy ? spansOf(selves.changes, standing) : spansOf(inOrder(selves.changes, workChanges), standingWithWork);
export const holdingSpans = spansOf(workChanges, holding);
export const suspicionSpans = spansOf(suspicionChanges.map(({ at, column }) => ({ at, row: column })), suspicion);
