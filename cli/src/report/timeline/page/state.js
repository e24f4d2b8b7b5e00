// What the reader is looking at, and the ways to change that.
import { countUntil, run } from "./run.js";
import { moments } from "./words.js";

const NARROWEST = 2_000;
const SECOND = 1_000_000;

export const state = {
  now: run.focus,
  from: run.start,
  to: Math.max(run.end, run.start + NARROWEST),
  /** The index of the chosen violation. */
  violation: Math.max(0, run.violations.findIndex(({ at }) => at === run.focus)),
  /** The lane whose frames and changes alone are shown, or -1. */
  followed: -1,
  kinds: new Set(run.frames.map(({ kind }) => kind).filter((kind) => kind !== "heartbeat")),
  grouped: run.lanes.length > 9,
};

/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** @param {number} from @param {number} span */
export function show(from, span) {
  const fitted = Math.max(NARROWEST, Math.min(Math.round(span), run.end - run.start));
  state.from = clamp(Math.round(from), run.start, run.end - fitted);
  state.to = state.from + fitted;
}

/** The view follows, if it must. @param {number} at */
export function moveTo(at) {
  state.now = clamp(Math.round(at), run.start, run.end);
  const span = state.to - state.from;
  if (state.now < state.from || state.now > state.to) show(state.now - span / 2, span);
}

/** `anchor` stays where it is on the screen. @param {number} factor @param {number} anchor */
export function zoom(factor, anchor) {
  const span = Math.max(NARROWEST, (state.to - state.from) / factor);
  show(anchor - ((anchor - state.from) / (state.to - state.from)) * span, span);
}

export function followedMoments() {
  return state.followed < 0 ? moments : moments.filter(({ lanes }) => lanes.length === 0 || lanes.includes(state.followed));
}

/** @param {1 | -1} direction */
export function moveToChange(direction) {
  const all = followedMoments();
  const next = direction > 0 ? all[countUntil(all, state.now)] : all[countUntil(all, state.now - 1) - 1];
  moveTo(next?.at ?? (direction > 0 ? run.end : run.start));
}

/** It goes round at either end. @param {number} index */
export function chooseViolation(index) {
  if (run.violations.length === 0) return;
  state.violation = (index + run.violations.length) % run.violations.length;
  moveTo(run.violations[state.violation].at);
}

/** @param {number} lane */
export function follow(lane) {
  state.followed = clamp(lane, -1, run.lanes.length - 1);
}

/** @param {string} kind */
export function toggleKind(kind) {
  if (!state.kinds.delete(kind)) state.kinds.add(kind);
}

/** Where a link says, or else at the first violation, with the steps that led to it. */
export function openView() {
  const causes = run.steps.filter(({ at }) => at <= run.focus && at >= run.focus - 30 * SECOND);
  const from = (causes[0]?.at ?? run.focus - 10 * SECOND) - SECOND / 2;
  if (run.violations.length > 0) show(from, Math.max((run.focus - from) * 2, 2 * SECOND));
  const link = new URLSearchParams(location.hash.slice(1));
  const [at, first, last] = ["at", "from", "to"].map((name) => parseFloat(link.get(name) ?? "") * 1000);
  if (Number.isFinite(first) && last > first) show(first, last - first);
  if (Number.isFinite(at)) moveTo(at);
}

/** @returns {string} */
export const linkHere = () => `#at=${state.now / 1000}&from=${state.from / 1000}&to=${state.to / 1000}`;
