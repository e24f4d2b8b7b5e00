// What the reader is looking at, and the ways to change that.
import { countUntil, framesByKind, run } from "./run.js";
import { frameWords, logLines, moments } from "./words.js";

const NARROWEST = 2_000;
const SECOND = 1_000_000;

export const USUAL_KINDS = run.frames.map(({ kind }) => kind).filter((kind) => kind !== "heartbeat");

export const state = {
  now: run.focus,
  from: run.start,
  to: run.end,
  /** The index of the chosen violation. */
  violation: 0,
  /** The lane whose frames and changes alone are shown, or -1. */
  followed: -1,
  kinds: new Set(USUAL_KINDS),
  /** What the list beside the chart has: `changes`, `log` or `messages`. */
  feed: "changes",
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

/** @type {import("./words.js").Moment[] | undefined} */
let messages;

/** What the list beside the chart goes through, and the arrow keys with it. */
export function followedMoments() {
  let all = state.feed === "log" ? logLines : moments;
  if (state.feed === "messages") {
    messages ??= framesByKind.flat().map((it) => ({ at: it.at, lanes: [it.from, it.to], kind: it.kind, text: () => frameWords(it) }))
      .sort((one, other) => one.at - other.at);
    all = messages.filter(({ kind }) => state.kinds.has(kind));
  }
  return state.followed < 0 ? all : all.filter(({ lanes }) => lanes.length === 0 || lanes.includes(state.followed));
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

/** At the first violation, with the steps that led to it. With none, on the stretch in which something happens. */
export function openView() {
  const violation = Math.max(0, run.violations.findIndex(({ at }) => at === run.focus));
  Object.assign(state, { now: run.focus, violation, followed: -1, kinds: new Set(USUAL_KINDS), feed: "changes" });
  if (run.violations.length > 0) {
    const causes = run.steps.filter(({ at }) => at <= run.focus && at >= run.focus - 30 * SECOND);
    const from = (causes[0]?.at ?? run.focus - 10 * SECOND) - SECOND / 2;
    show(from, Math.max((run.focus - from) * 2, 2 * SECOND));
    return;
  }
  const events = moments.filter(({ at }) => at >= 0);
  const [first, last] = [events[0]?.at ?? run.start, events.at(-1)?.at ?? 0];
  const margin = Math.max((last - first) / 10, SECOND / 2);
  show(first - margin, last - first + 2 * margin);
  state.now = events[0]?.at ?? 0;
}
