// Frames as arrows between lanes.
import { box, label, line, svg, tooltip } from "./dom.js";
import { countUntil, framesByKind, run } from "./run.js";
import { state } from "./state.js";
import { counted, frameWords, seconds } from "./words.js";

/** @typedef {import("./run.js").Frame} Frame */
/** @typedef {import("./lanes.js").Layout} Layout */

const MOST_ARROWS = 500;
const WIDEST_VIEW = 15_000_000;
const MOST_LABELS = 12;

/** A frame that was sent earlier may still be in flight. @param {Frame[]} all @returns {Frame[]} */
function inView(all) {
  const sent = all.slice(0, countUntil(all, state.to));
  const follows = (/** @type {Frame} */ { from, to }) => [-1, from, to].includes(state.followed);
  return sent.filter((frame) => frame.at + Math.max(frame.flight, 0) >= state.from && follows(frame));
}

/** @param {Frame} frame @param {Layout} layout @param {boolean} labelled @returns {SVGElement} */
function arrow(frame, { x, middle }, labelled) {
  const { at, from, to, flight, kind } = frame;
  const title = tooltip(`${seconds(at)}: ${frameWords(frame)}`);
  const [x1, y1] = [x(at), middle(from)];
  if (flight >= 0) return line(`arrow ${kind}`, x1, y1, x(at + flight), middle(to), title);
  const [x2, y2] = [x1 + 10, middle(to) - Math.sign(to - from) * 6];
  const cross = svg("path", { class: "cross", d: `M${x2 - 4} ${y2 - 4}l8 8m0 -8l-8 8` });
  const words = labelled ? [label("violation-mark halo", x2 + 7, y2 + 4, `${kind} dropped`)] : [];
  return svg("g", {}, title, line(`arrow dropped ${kind}`, x1, y1, x2, y2), cross, ...words);
}

/** The parts of the view outside `windows`. @param {[number, number][]} windows @returns {number[][]} */
function gaps(windows) {
  const edges = [-Infinity, ...windows.flat(), Infinity].map((at) => Math.max(state.from, Math.min(at, state.to)));
  return edges.flatMap((edge, index) => (index % 2 === 0 && edges[index + 1] > edge ? [[edge, edges[index + 1]]] : []));
}

/** @param {Layout} layout @returns {{ shapes: SVGElement[], note: string }} */
export function drawArrows(layout) {
  if (state.to - state.from > WIDEST_VIEW) return { shapes: [], note: "Zoom in to see frames." };
  const chosen = run.frames.flatMap(({ kind, windows }, index) =>
    state.kinds.has(kind) ? [{ kind, shown: inView(framesByKind[index]), missing: windows ? gaps(windows) : [] }] : []);
  // The rarer kinds are the more telling, so they are the last to go.
  chosen.sort((one, other) => one.shown.length - other.shown.length);
  /** @type {Frame[]} */
  const drawn = [];
  const [notes, strips] = [/** @type {string[]} */ ([]), /** @type {SVGElement[]} */ ([])];
  for (const { kind, shown, missing } of chosen) {
    if (drawn.length + shown.length <= MOST_ARROWS) drawn.push(...shown);
    else notes.push(`${counted(shown.length, `${kind} frame`)} are too many to draw: zoom in, or follow one node.`);
    if (missing.length > 0) notes.push(`Above the hatched strip, ${kind} frames were left out.`);
    strips.push(...missing.map(([from, to]) => box("unkept", layout.x(from), layout.bottom, layout.x(to) - layout.x(from), 6)));
  }
  const isTelling = (/** @type {Frame} */ frame) => frame.flight < 0 && frame.kind !== "gossip" && frame.kind !== "heartbeat";
  const labelled = drawn.filter(isTelling).length <= MOST_LABELS;
  const whose = state.followed < 0 ? "" : ` from or to ${run.lanes[state.followed]}`;
  const summary = `${counted(drawn.length, "frame")}${whose} shown, ${drawn.filter(({ flight }) => flight < 0).length} dropped.`;
  const arrows = drawn.reverse().map((frame) => arrow(frame, layout, labelled && isTelling(frame)));
  return { shapes: [...strips, ...arrows], note: [summary, ...notes].join(" ") };
}
