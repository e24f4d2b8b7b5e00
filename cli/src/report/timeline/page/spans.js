// What each lane shows, as spans of time.
import { ENDED, LEADER, LIFE, PAUSED, RELEASING, STATUS, isUnreachable, leaderOf, processOf, run, runnersOf, selves, spansOf, stageOf, statusOf, views, work } from "./run.js";
import { endingOf, itemList, nodeList } from "./words.js";

/** @typedef {{ look: string, text: string } | null} Look */
/** @typedef {import("./run.js").Change} Change */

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
  const twice = items.filter((item) => runnersOf(item, at).some((other, _, all) => other === lane && all.length > 1));
  const releasing = items.filter((item) => held[item] === RELEASING && !twice.includes(item));
  const rest = items.filter((item) => !twice.includes(item) && !releasing.includes(item));
  const parts = [twice.length && `‼ ${itemList(twice)}`, itemList(rest), releasing.length && `releasing ${itemList(releasing)}`];
  return items.length ? { look: twice.length ? "twice" : "holding", text: parts.filter(Boolean).join("; ") } : null;
}

/** @param {number} cell */
const isSuspicious = (cell) => isUnreachable(cell) || statusOf(cell) === "down";

/** @param {number} lane @param {number} at @returns {string} */
function suspicion(lane, at) {
  const cells = views.at(at);
  const observers = [...cells.keys()].filter((observer) => isSuspicious(cells[observer][lane]));
  return observers.length ? `suspected by ${nodeList(observers)}` : "";
}

const lifeOrWork = [...selves.changes, ...work.changes].sort((one, other) => one.at - other.at);
const workChanges = new Set(work.changes);

/** A change on one lane can make work on another run twice, or end that. @param {Change} change @returns {number[]} */
function sharers(change) {
  const held = work.at(change.at);
  const items = workChanges.has(change) ? [change.column] : [...run.items.keys()].filter((item) => held[change.row][item]);
  return [...held.keys()].filter((lane) => lane === change.row || items.some((item) => held[lane][item]));
}

const plainSpans = spansOf(selves.changes, ({ row }) => [row], standing);
/** @type {typeof plainSpans | undefined} */
let fullSpans;

/** @param {boolean} withWork Whether the words also say what it holds. */
export function standingSpans(withWork) {
  if (!withWork) return plainSpans;
  fullSpans ??= spansOf(lifeOrWork, sharers, (lane, at) => {
    const [own, held] = [standing(lane, at), holding(lane, at)];
    return own && held ? { ...own, text: `${own.text} · ${held.text}` } : own;
  });
  return fullSpans;
}

export const holdingSpans = spansOf(lifeOrWork, sharers, holding);
export const suspicionSpans = spansOf(
  views.changes.filter(({ value, before }) => isSuspicious(value) !== isSuspicious(before)),
  ({ column }) => [column],
  suspicion,
);
