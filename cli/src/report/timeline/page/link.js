// The state as the part of an address after `#`, and back.
import { run } from "./run.js";
import { USUAL_KINDS, follow, followedMoments, moveTo, openView, show, state } from "./state.js";
import { seconds } from "./words.js";

/** @returns {string} */
export function linkHere() {
  const kinds = run.frames.map(({ kind }) => kind).filter((kind) => state.kinds.has(kind)).join();
  const parts = [
    // With its fraction, even one of zero, a time is exact.
    `at=${(state.now / 1000).toFixed(3)}&from=${state.from / 1000}&to=${state.to / 1000}`,
    run.violations.length > 0 && `violation=${state.violation + 1}`,
    state.followed >= 0 && `follow=${run.lanes[state.followed]}`,
    kinds !== USUAL_KINDS.join() && `frames=${kinds}`,
    state.feed !== "changes" && `list=${state.feed}`,
  ];
  return `#${parts.filter(Boolean).join("&")}`;
}

/** Milliseconds, or seconds with an `s`. @param {string | null} text @returns {number} NaN if it is neither. */
function timeIn(text) {
  const [, number, unit] = /^(-?\d+(?:\.\d+)?)(s|ms)?$/.exec(text?.trim() ?? "") ?? [];
  return Math.round(Number(number) * (unit === "s" ? 1e6 : 1e3));
}

/** A time as the page displays it stands for all that is displayed with it. @param {string} text @returns {number} */
function momentIn(text) {
  const at = timeIn(text);
  if (at % 1000 !== 0 || /\.\d+$/.test(text)) return at;
  return followedMoments().findLast((it) => seconds(it.at) === seconds(at))?.at ?? at;
}

/** What the address leaves out, or gets wrong, is as the page would open. */
export function openLink() {
  openView();
  const link = new URLSearchParams(location.hash.slice(1));
  follow(run.lanes.indexOf(link.get("follow") ?? ""));
  if (link.has("frames")) state.kinds = new Set(link.get("frames")?.split(","));
  state.feed = ["log", "messages"].find((feed) => feed === link.get("list")) ?? "changes";

  const [at, from, to] = [momentIn(link.get("at") ?? ""), timeIn(link.get("from")), timeIn(link.get("to"))];
  const named = Number(link.get("violation")) - 1;
  const chosen = run.violations[named] ? named : run.violations.findIndex((it) => seconds(it.at) === seconds(at));
  if (chosen >= 0) state.violation = chosen;
  const now = Number.isFinite(at) ? at : run.violations[chosen]?.at;
  if (now !== undefined) moveTo(now);
  if (to > from) show(from, to - from);
}
