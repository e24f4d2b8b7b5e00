// The chart: an axis, rows of steps and violations, and one lane for each node.
import { drawArrows } from "./arrows.js";
import { box, byId, html, label, line, svg, tooltip } from "./dom.js";
import { outageLabel, outageStretches, outageWords, outages } from "./outages.js";
import { run } from "./run.js";
import { holdingSpans, isRoomy, standingSpans, suspicionSpans } from "./spans.js";
import { state } from "./state.js";
import { seconds } from "./words.js";

/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} top Of the first lane.
 * @property {number} bottom
 * @property {number} height Of each lane.
 * @property {(at: number) => number} x
 * @property {(lane: number) => number} middle Where arrows meet a lane.
 */
/** @template T @typedef {import("./spans.js").Span<T>} Span */

export const GUTTER = 46;
const AXIS = 18;
const ROW = 17;
const MOST_STEP_ROWS = 6;
const NARROWEST_SHAPE = 6;
const MOST_LINES_IN_A_TIP = 20;
const LETTER = 6.3;

/** @param {number} width @returns {(at: number) => number} */
export const scale = (width) => (at) => GUTTER + ((at - state.from) / (state.to - state.from)) * (width - GUTTER);

/** @param {{ at: number }} item */
const isInView = ({ at }) => at >= state.from && at <= state.to;

/** @param {string[]} lines @returns {SVGElement} */
function listTip(lines) {
  const more = lines.length > MOST_LINES_IN_A_TIP ? [`and ${lines.length - MOST_LINES_IN_A_TIP} more`] : [];
  return tooltip([...lines.slice(0, MOST_LINES_IN_A_TIP), ...more].join("\n"));
}

/** As much of `text` as fits, or else only its sign. @param {string} text @param {number} room @returns {string} */
function fitted(text, room) {
  const letters = Math.floor((room - 6) / LETTER);
  const sign = (letters > 0 && text.match(/^[★‼⊘∅]/)?.[0]) || "";
  return text.length <= letters ? text : letters >= 8 ? `${text.slice(0, letters - 1)}…` : sign;
}

/** @param {Layout} layout @returns {SVGElement[]} */
function axis({ x, width, bottom }) {
  const least = ((state.to - state.from) * 90) / (width - GUTTER);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((it) => it * decade).find((it) => it >= least) ?? decade;
  const shapes = [];
  for (let at = Math.ceil(state.from / step) * step; x(at) < width - 12; at += step) {
    shapes.push(line("grid", x(at), AXIS - 3, x(at), bottom), ...[11, bottom + AXIS].map((y) => label("tick", x(at), y, `${at / 1e6}s`)));
  }
  return shapes;
}

/** Each step takes the first row with room for its words. Once the rows are full, it has only its mark. @param {number} width */
function placeSteps(width) {
  const x = scale(width);
  /** @type {number[]} */
  const rowEnds = [];
  const placed = run.steps.filter(({ at, until }) => at <= state.to && (until ?? at) >= state.from).map((step) => {
    const [left, right] = [Math.max(x(step.at), GUTTER), Math.min(x(step.until ?? step.at), width)];
    const free = [...rowEnds, 0].findIndex((end) => end < left);
    if (free >= MOST_STEP_ROWS) return { step, left, right, row: MOST_STEP_ROWS, words: "" };
    const words = fitted(step.text, width - left - 8);
    rowEnds[free] = Math.max(right, left + 16 + words.length * LETTER);
    return { step, left, right, row: free, words };
  });
  return { placed, rows: Math.max(0, ...placed.map(({ row }) => row + 1)) };
}

/** @param {ReturnType<typeof placeSteps>["placed"][number]} placed @param {Layout} layout @returns {SVGElement} */
function drawStep({ step, left, right, row, words }, { top, bottom, height }) {
  const y = AXIS + row * ROW;
  const title = tooltip(`${seconds(step.at)}${step.until === null ? "" : ` to ${seconds(step.until)}`}: ${step.text}`);
  const group = svg("g", { class: "step" }, title);
  if (step.until === null) {
    group.append(line("step-line", left, y + 8, left, bottom), svg("path", { class: "fault", d: `M${left} ${y + 2}l6 6l-6 6l-6 -6z` }));
  } else {
    const bands = step.lanes?.map((lane) => [top + lane * height, height]) ?? [[top, bottom - top]];
    group.append(box("fault", left, y + 1, Math.max(right - left, 3), ROW - 3));
    group.append(...bands.map(([from, tall]) => box("band", left, from, right - left, tall)));
  }
  group.append(label("", left + 9, y + 12, words));
  return group;
}

/**
 * A span too short to see covers those that follow it closely, which bounds the shapes in a lane.
 * @template T @param {Span<T | null>[]} spans @param {Layout} layout @returns {{ left: number, room: number, span: Span<T> }[]}
 */
function visible(spans, { x, width }) {
  /** @type {{ left: number, room: number, span: Span<T> }[]} */
  const shown = [];
  for (const { from, to, state: what } of spans) {
    if (!what || to < state.from || from > state.to) continue;
    const [left, right, last] = [Math.max(x(from), GUTTER), Math.min(x(to), width), shown.at(-1)];
    if (last && right - last.left < NARROWEST_SHAPE) last.room = right - last.left;
    else shown.push({ left, room: right - left, span: { from, to, state: what } });
  }
  return shown;
}

/** @param {number} lane @param {Layout} layout @returns {SVGElement} */
function drawLane(lane, layout) {
  const [name, y] = [run.lanes[lane], layout.top + lane * layout.height];
  const [barTop, baseline, tall, second] = isRoomy ? [y + 2, y + 15, 17, 15] : [y + 1, y + 10, 11, 3];
  const group = svg("g", { class: "lane", "data-node": name });
  const title = (/** @type {Span<unknown>} */ { from, to }, /** @type {string} */ text) =>
    tooltip(`${name}, ${seconds(from)} to ${seconds(to)}: ${text}`);
  /** @param {string} look @param {number} left @param {number} level @param {string} words */
  const write = (look, left, level, words) => words && group.append(label(look, left + 4, level, words));
  if (lane === state.followed) group.append(box("followed", 0, y, GUTTER - 2, layout.height - 1));
  group.append(label(lane === state.followed ? "name on-leader" : "name", GUTTER - 8, baseline, name));
  for (const { left, room, span } of visible(standingSpans[lane], layout)) {
    const { look, text } = span.state;
    group.append(box(look, left, barTop, room - 0.5, tall, title(span, text)));
    write(look === "leader" ? "on-leader" : "", left, baseline, fitted(text, room));
  }
  for (const { left, room, span } of visible(holdingSpans[lane], layout)) {
    group.append(box(span.state.look, left, barTop + tall, room - 0.5, second, title(span, span.state.text)));
    if (isRoomy) write("", left, barTop + tall + 11, fitted(span.state.text, room));
  }
  for (const { left, room, span } of visible(suspicionSpans[lane], layout)) {
    const level = barTop + tall + second + 1;
    group.append(line("suspected", left, level, left + Math.max(room, 2), level, title(span, span.state)));
    if (isRoomy) write("suspicion", left, level + 11, fitted(span.state, room));
  }
  if (lane === state.followed) group.append(box("followed-lane", 1, y, layout.width - 2, layout.height - 1));
  return group;
}

/** A band across the lanes, and its length in a row above the violations. @param {Layout} layout @returns {SVGElement[]} */
function drawOutages({ x, width, top, bottom }) {
  const y = top - 2 * ROW;
  const stretches = outageStretches((state.to - state.from) / width).filter(({ from, to }) => to >= state.from && from <= state.to);
  return stretches.flatMap(({ from, to, state: together }, index) => {
    const [left, right] = [Math.max(x(from), GUTTER), Math.min(x(to), width)];
    // The words may run on beyond a short bar, as far as the next.
    const room = Math.min(x(stretches[index + 1]?.from ?? state.to), width) - left;
    const words = outageLabel(together);
    const brief = words.split(" ", 2).join(" ");
    const fits = room >= (brief.length + 12) * LETTER ? fitted(words, room) : room >= (brief.length + 1) * LETTER ? brief : fitted("∅", room);
    return [
      box("unowned-band", left, top, right - left, bottom - top),
      box("unowned", left, y + 1, right - left, ROW - 3, listTip(together.map(outageWords))),
      label("unowned-label", left + 4, y + 12, fits),
    ];
  });
}

/** A mark on its lane for each, but only one where they crowd. @param {import("./run.js").Remark[]} remarks @param {string} look @param {Layout} layout */
function drawRemarks(remarks, look, { x, middle }) {
  /** @type {Map<string, import("./run.js").Remark[]>} */
  const crowds = new Map();
  for (const remark of remarks.filter(([at]) => isInView({ at }))) {
    const place = `${remark[1]} ${Math.round(x(remark[0]) / NARROWEST_SHAPE)}`;
    if (!crowds.get(place)?.push(remark)) crowds.set(place, [remark]);
  }
  const offset = (look === "own" ? -1 : 1) * (isRoomy ? 8 : 5);
  return [...crowds.values()].map((crowd) => svg("circle", { class: look, cx: x(crowd[0][0]), cy: middle(crowd[0][1]) + offset, r: 2.2 },
    listTip(crowd.map(([at, , words]) => `${seconds(at)}: ${words}`))));
}

/** @param {Layout} layout @returns {SVGElement[]} */
function drawMarks({ x, middle, top, bottom, width }) {
  const promotions = run.promotions.filter(([at]) => isInView({ at })).map(([at, lane, member]) =>
    label("pin halo", x(at), middle(lane) + 4, "▲", tooltip(`${seconds(at)}: ${run.lanes[lane]} promotes ${member}`)));
  const violations = run.violations.map((it, index) => ({ ...it, index })).filter(isInView);
  const chosen = violations.find(({ index }) => index === state.violation);
  const marks = violations.map(({ at, invariant, message, index }) => svg("g", { class: "violation", "data-index": index },
    label("violation-mark pin", x(at), top - 5, "✖", tooltip(`${seconds(at)} ${invariant}: ${message}`))));
  if (!chosen) return [...promotions, ...marks];
  const at = x(chosen.at);
  const words = at > width / 2 ? label("violation-mark name halo", at - 8, top - 5, chosen.invariant) : label("violation-mark halo", at + 8, top - 5, chosen.invariant);
  const onLanes = chosen.lanes.map((lane) => label("violation-mark pin halo", at - 9, middle(lane) + 4, "✖"));
  return [...promotions, line("violation-line", at, top, at, bottom), ...marks, words, ...onLanes];
}

/** @returns {Layout} */
export function drawChart() {
  const width = byId("timeline").clientWidth;
  const { placed, rows } = placeSteps(width);
  const top = AXIS + (rows + 1 + Number(outages.length > 0)) * ROW;
  const height = isRoomy ? 52 : 17;
  const middle = (/** @type {number} */ lane) => top + lane * height + (isRoomy ? 10 : 6);
  const layout = { width, top, height, bottom: top + run.lanes.length * height, x: scale(width), middle };
  const { shapes, note } = drawArrows(layout);
  const [steps, lanes] = [placed.map((step) => drawStep(step, layout)), run.lanes.map((_, lane) => drawLane(lane, layout))];
  const plot = { x: GUTTER, width: width - GUTTER, height: layout.bottom + AXIS + 3 };
  const chart = byId("lanes");
  chart.setAttribute("height", String(plot.height));
  chart.classList.toggle("compact", !isRoomy);
  chart.replaceChildren(
    ...axis(layout),
    // Low lanes leave no gaps for a band to show through.
    ...(isRoomy ? [...steps, ...lanes] : [...lanes, ...steps]),
    svg("svg", { ...plot, viewBox: `${GUTTER} 0 ${plot.width} ${plot.height}` }, ...shapes),
    ...drawOutages(layout),
    ...drawRemarks(run.logs, "logged", layout),
    ...drawRemarks(run.own, "own", layout),
    ...drawMarks(layout),
  );
  byId("frames-note").textContent = note;
  drawOverview(width);
  return layout;
}

/** The whole run, with a frame around the part in view. @param {number} width */
function drawOverview(width) {
  const x = (/** @type {number} */ at) => GUTTER + ((at - run.start) / (run.end - run.start || 1)) * (width - GUTTER - 1);
  byId("overview").replaceChildren(
    box("track", GUTTER, 1, width - GUTTER, 24),
    ...run.steps.map(({ at, until }) => box("fault", x(at), 4, x(until ?? at) - x(at), 5)),
    ...[...new Set(run.violations.map(({ at }) => Math.round(x(at))))].map((left) => svg("text", { class: "violation-mark pin", x: left, y: 22, "font-size": 10 }, "✖")),
    box("window", x(state.from), 1, x(state.to) - x(state.from), 24),
  );
}

export function drawLegend() {
  const swatch = (/** @type {string} */ look) => box(look, 0, 0, 22, 12);
  /** @type {[SVGElement, string][]} */
  const entries = [
    [swatch("leader"), "★ regards itself as leader"], [swatch("up"), "up"], [swatch("joining"), "joining"],
    [swatch("leaving"), "leaving"], [swatch("paused"), "paused"], [swatch("holding"), "its work"],
    [swatch("twice"), "‼ work that runs twice"], [swatch("unowned"), "∅ work that runs nowhere"],
    [line("suspected", 0, 6, 22, 6), "others see it unreachable or down"],
    [swatch("fault"), "fault"], [label("pin", 11, 10, "▲"), "promotes"], [label("violation-mark pin", 11, 10, "✖"), "violation"],
  ];
  const dot = (/** @type {string} */ look) => svg("circle", { class: look, cx: 11, cy: 6, r: 2.2 });
  if (run.own.length > 0) entries.push([dot("own"), "its own event, command or answer"]);
  if (run.logs.length > 0) entries.push([dot("logged"), "logs a line"]);
  byId("legend").append(...entries.map(([shape, text]) => html("span", {}, svg("svg", { width: 22, height: 12 }, shape), text)));
}
