// The times in which work runs nowhere.
import { LIFE, run, runnersOf, selves, work } from "./run.js";
import { duration, itemList, seconds } from "./words.js";

/** @typedef {{ from: number, to: number, items: number[] }} Outage */

/** From time zero on, in order. Items that stop and start together share one. @returns {Outage[]} */
function findOutages() {
  const changes = [...work.changes, ...selves.changes.filter(({ column }) => column === LIFE)];
  const times = [...new Set([0, ...changes.map(({ at }) => at).filter((at) => at > 0 && at < run.end), run.end])];
  /** @type {Map<number, number>} */
  const idleSince = new Map();
  /** @type {Map<string, Outage>} */
  const found = new Map();
  for (const at of times.sort((one, other) => one - other)) {
    for (const item of run.items.keys()) {
      const [from, isIdle] = [idleSince.get(item), at < run.end && runnersOf(item, at).length === 0];
      if (isIdle && from === undefined) idleSince.set(item, at);
      if (isIdle || from === undefined) continue;
      idleSince.delete(item);
      const outage = found.get(`${from} ${at}`) ?? { from, to: at, items: [] };
      outage.items.push(item);
      found.set(`${from} ${at}`, outage);
    }
  }
  return [...found.values()].sort((one, other) => one.from - other.from);
}

/** Work on a node without a lane would look unowned. */
export const outages = run.hasAllLanes ? findOutages() : [];

/** @param {Outage} outage @returns {string} */
export const outageWords = ({ from, to, items }) => `no owner for ${duration(to - from)}, ${seconds(from)} to ${seconds(to)}: ${itemList(items)}`;

/** @param {Outage[]} together @returns {string} */
export function outageLabel(together) {
  const longest = together.reduce((most, { from, to }) => Math.max(most, to - from), 0);
  const items = [...new Set(together.flatMap((it) => it.items))].sort((one, other) => one - other);
  return `∅ ${together.length > 1 ? "≤" : ""}${duration(longest)} without an owner: ${itemList(items)}`;
}

/** Outages that are less than `gap` apart are drawn as one. @param {number} gap */
export function outageStretches(gap) {
  /** @type {{ from: number, to: number, state: Outage[] }[]} */
  const stretches = [];
  for (const outage of outages) {
    if (outage.from >= (stretches.at(-1)?.to ?? -Infinity) + gap) stretches.push({ from: outage.from, to: outage.to, state: [] });
    const last = stretches[stretches.length - 1];
    last.to = Math.max(last.to, outage.to);
    last.state.push(outage);
  }
  return stretches;
}
