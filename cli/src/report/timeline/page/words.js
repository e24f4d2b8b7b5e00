// Times, nodes, holdings and changes in words.
import { ENDED, LIFE, PAUSED, RELEASING, STATUS, isAlive, isUnreachable, leaderOf, processOf, run, selves, stageOf, statusOf, views, work } from "./run.js";

/** @typedef {import("./run.js").Change} Change */
/** @typedef {{ at: number, lanes: number[], kind: string, text: () => string }} Moment */

/** As the terminal shows it. @param {number} at @returns {string} */
export const seconds = (at) => `${at < 0 ? "-" : ""}${(Math.trunc(Math.abs(at) / 1000) / 1000).toFixed(3)}s`;

/** @param {number} length @returns {string} */
export const duration = (length) => (length < 1000 ? `${length}µs` : seconds(length));

/** @param {number} count @param {string} noun @returns {string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Such as `n1–n4, n7`. @param {number[]} lanes In order. @returns {string} */
export function nodeList(lanes) {
  /** @type {number[][]} */
  const ranges = [];
  for (const number of lanes.map((lane) => Number(run.lanes[lane].slice(1)))) {
    const last = ranges.at(-1);
    if (last?.at(-1) === number - 1) last.push(number);
    else ranges.push([number]);
  }
  return ranges.flatMap((range) => (range.length > 2 ? `n${range[0]}–n${range.at(-1)}` : range.map((it) => `n${it}`))).join(", ");
}

/** Such as `singleton-0, shard/2, 5`. @param {number[]} items @returns {string} */
export function itemList(items) {
  const short = (/** @type {number} */ item, /** @type {number} */ index) =>
    index > 0 && items[index - 1] >= run.singletons ? run.items[item].replace("shard/", "") : run.items[item];
  return items.map(short).join(", ");
}

/** @param {number} life @returns {string} */
export function endingOf(life) {
  const ending = run.endings[stageOf(life) - ENDED];
  return ["left", "crashed", "panicked"].includes(ending) ? ending : `stopped (${ending})`;
}

/** @param {Change} change @returns {string} */
function ownChange({ row, column, value, before }) {
  const node = run.lanes[row];
  if (column === STATUS) return `${node} sees itself ${statusOf(value)}`;
  if (column !== LIFE) return leaderOf(value) === node ? `${node} regards itself as leader` : `${node} follows ${leaderOf(value) || "nobody"}`;
  if (stageOf(value) >= ENDED) return `${node} has ${endingOf(value)}`;
  if (stageOf(value) === PAUSED) return `${node} is paused`;
  if (stageOf(before) >= ENDED && processOf(before) === processOf(value)) return `${node} starts again as the same member`;
  return stageOf(before) === PAUSED ? `${node} resumes` : `${node} starts process ${processOf(value)}`;
}

/** What changed: the status, or else whether the member is heard. @param {Change} change @returns {string} */
function newOpinion({ at, column, value, before }) {
  const isSame = statusOf(value) === statusOf(before) && processOf(value) === processOf(before);
  const word = isSame ? (isUnreachable(value) ? "unreachable" : "reachable again") : statusOf(value);
  return processOf(value) < processOf(selves.at(at)[column][LIFE]) ? `${word} (the old process)` : word;
}

/** @param {import("./run.js").Frame} frame @returns {string} */
export function frameWords({ from, to, flight, bytes, type, contents }) {
  const fate = flight < 0 ? "dropped" : `${flight / 1000} ms in flight`;
  return `${type} from ${run.lanes[from]} to ${run.lanes[to]}, ${bytes} bytes, ${fate}${contents ? `: ${contents}` : ""}`;
}

/** @param {Change} change @returns {string} */
const workVerb = ({ value }) => (value === RELEASING ? "begins to release" : value ? "starts" : "stops");

/** Joins what one node does to several others or items at one instant. @param {Change[]} changes @param {(change: Change) => string} say */
function joined(changes, say) {
  /** @type {Map<string, { at: number, row: number, word: string, columns: number[] }>} */
  const groups = new Map();
  for (const change of changes) {
    const [{ at, row, column }, word] = [change, say(change)];
    const group = groups.get(`${at} ${row} ${word}`) ?? { at, row, word, columns: [] };
    groups.set(`${at} ${row} ${word}`, group);
    if (!group.columns.includes(column)) group.columns.push(column);
  }
  return [...groups.values()].map((group) => ({ ...group, columns: group.columns.sort((one, other) => one - other) }));
}

/** @param {number} at @param {number[]} lanes @param {string} kind @param {() => string} text @returns {Moment} */
const moment = (at, lanes, kind, text) => ({ at, lanes, kind, text });

/** The emptying of a stopped process's view is no news. @param {Change} change */
const isNews = ({ at, row, value }) => value !== 0 || isAlive(selves.at(at)[row][LIFE]);

export const logLines = run.logs.map(([at, lane, text]) => moment(at, [lane], "", () => `${run.lanes[lane]}: ${text}`));

/** Everything but frames and log lines, in order. */
export const moments = [
  ...run.steps.map((it) => moment(it.at, it.lanes ?? [], "step", () => `◆ ${it.text}`)),
  ...run.promotions.map(([at, lane, member]) => moment(at, [lane], "", () => `▲ ${run.lanes[lane]} promotes ${member}`)),
  ...run.own.map(([at, lane, text]) => moment(at, [lane], "", () => `● ${text}`)),
  ...selves.changes.filter(isNews).map((it) => moment(it.at, [it.row], "", () => ownChange(it))),
  ...joined(views.changes.filter(({ value }) => value), newOpinion).map(({ at, row, word, columns }) =>
    moment(at, [row, ...columns], "", () => `${run.lanes[row]} sees ${nodeList(columns)} ${word}`)),
  ...joined(work.changes, workVerb).map(({ at, row, word, columns }) =>
    moment(at, [row], "", () => `${run.lanes[row]} ${word} ${itemList(columns)}`)),
  ...[...new Map(run.violations.map((it) => [`${it.at} ${it.invariant} ${it.lanes}`, it])).values()]
    .map((it) => moment(it.at, it.lanes, "alarm", () => `✖ ${it.invariant} is broken`)),
].sort((one, other) => one.at - other.at);
