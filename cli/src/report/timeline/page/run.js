// The recorded run, and what was true at any moment of it. Times are microseconds from time zero.
import { byId } from "./dom.js";

/**
 * @typedef {{ at: number, until: number | null, text: string, lanes: number[] | null }} Step
 * @typedef {{ at: number, invariant: string, message: string, lanes: number[] }} Violation
 * @typedef {{ kind: string, sent: number, windows: [number, number][] | null, messages: [string, string | null][], numbers: number[] }} KeptFrames
 * @typedef {[number, number, string]} Remark When, on which lane, and what.
 * @typedef {object} Run As `data.rs` writes it.
 * @property {string} title
 * @property {string} about
 * @property {string} digest
 * @property {string} release
 * @property {number} start
 * @property {number} end
 * @property {number} focus
 * @property {string[]} lanes
 * @property {boolean} hasAllLanes
 * @property {string[]} statuses
 * @property {string[]} endings
 * @property {string[]} items
 * @property {number} singletons
 * @property {number[]} selves
 * @property {number[]} views
 * @property {number[]} work
 * @property {[number, number, string][]} promotions
 * @property {KeptFrames[]} frames
 * @property {Remark[]} logs
 * @property {Remark[]} own
 * @property {Step[]} steps
 * @property {Violation[]} violations
 * @property {{ invariant: string, verdict: string, reason: string, unlisted: number }[]} verdicts
 * @property {{ at: number, when: string, sign: string, text: string }[]} story
 * @property {string[]} ending
 * @property {string | null} badEnding
 * @property {string[]} notes
 * @property {string[]} leftOut
 */
/** @typedef {{ at: number, row: number, column: number, value: number, before: number }} Change */
/** @typedef {{ at: number, from: number, to: number, flight: number, bytes: number, kind: string, type: string, contents: string | null }} Frame */

/** @type {Run} */
export const run = JSON.parse(byId("data").textContent ?? "");

// The encoding of `recorder.rs`.
export const [LIFE, STATUS, LEADER] = [0, 1, 2];
export const [RUNNING, PAUSED, ENDED] = [1, 2, 3];
export const RELEASING = 2;
const UNREACHABLE = 8;

/** @param {number} life @returns {number} */
export const stageOf = (life) => life & 15;
/** Which process at its address a life or a view's cell is about. @param {number} value @returns {number} */
export const processOf = (value) => value >> 4;
/** @param {number} cell @returns {string} Empty if it was never listed. */
export const statusOf = (cell) => run.statuses[(cell & 7) - 1] ?? "";
/** @param {number} cell @returns {boolean} */
export const isUnreachable = (cell) => (cell & UNREACHABLE) !== 0;
/** @param {number} life @returns {boolean} */
export const isAlive = (life) => stageOf(life) === RUNNING || stageOf(life) === PAUSED;
/** @param {number} leader @returns {string} */
export const leaderOf = (leader) => (leader ? `n${leader - 1}` : "");

/** How many of `items`, which are in order, are at or before `at`. @param {{ at: number }[]} items @param {number} at */
export function countUntil(items, at) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].at <= at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A row for each lane, whose cells change over time. */
export class Grid {
  /** @param {number[]} numbers @param {number} columns */
  constructor(numbers, columns) {
    /** @type {Change[]} */
    this.changes = [];
    this.cells = run.lanes.map(() => /** @type {number[]} */ (Array(columns).fill(0)));
    for (let index = 0, at = 0; index < numbers.length; index += 4) {
      const [since, row, column, value] = numbers.slice(index, index + 4);
      at += since;
      this.changes.push({ at, row, column, value, before: this.cells[row][column] });
      this.cells[row][column] = value;
    }
    this.applied = this.changes.length;
  }

  /** Valid until the next call. @param {number} at @returns {number[][]} */
  at(at) {
    const wanted = countUntil(this.changes, at);
    while (this.applied < wanted) {
      const { row, column, value } = this.changes[this.applied++];
      this.cells[row][column] = value;
    }
    while (this.applied > wanted) {
      const { row, column, before } = this.changes[--this.applied];
      this.cells[row][column] = before;
    }
    return this.cells;
  }
}

export const selves = new Grid(run.selves, 3);
export const views = new Grid(run.views, run.lanes.length);
export const work = new Grid(run.work, run.items.length);

/** @type {Frame[][]} For each of `run.frames`, in order of sending. */
export const framesByKind = run.frames.map(({ kind, messages, numbers }) => {
  let at = 0;
  return Array.from({ length: numbers.length / 6 }, (_, index) => {
    const [since, from, to, flight, bytes, message] = numbers.slice(index * 6, index * 6 + 6);
    const [type, contents] = messages[message];
    at += since;
    return { at, from, to, flight, bytes, kind, type, contents };
  });
});

/** The lanes that hold `item` and are not paused. @param {number} item @param {number} at @returns {number[]} */
export function runnersOf(item, at) {
  const [held, lives] = [work.at(at), selves.at(at)];
  const runners = [];
  for (let lane = 0; lane < held.length; lane++) {
    if (held[lane][item] && stageOf(lives[lane][LIFE]) === RUNNING) runners.push(lane);
  }
  return runners;
}
