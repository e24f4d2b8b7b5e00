// From keys and the pointer to the state, and from the state to the page.
import { byId } from "./dom.js";
import { drawFeed } from "./feed.js";
import { GUTTER, drawChart, drawLegend, scale } from "./lanes.js";
import { linkHere, openLink } from "./link.js";
import { drawMatrix, scrollMatrix } from "./matrix.js";
import { drawBanner, drawFixedPanels, drawOwners } from "./panels.js";
import { run } from "./run.js";
import { chooseViolation, follow, moveTo, moveToChange, show, state, toggleKind, zoom } from "./state.js";
import { seconds } from "./words.js";

/** A pointer that moves fewer pixels than this has clicked. */
const DRAG = 4;
/** Browsers limit how often the address may change. */
const LINKS_IN_TEN_SECONDS = 20;

const timeline = byId("timeline");
const grouped = /** @type {HTMLInputElement} */ (byId("grouped"));
/** @type {import("./lanes.js").Layout} */
let layout;
/** @type {Map<() => void, string>} */
const drawnWith = new Map();
let linkTimer = 0;
/** When the address was last changed. @type {number[]} */
let linkTimes = [];

/** Draws a part again only if what it depends on has changed. @param {() => void} draw @param {unknown[]} inputs */
function redraw(draw, ...inputs) {
  if (drawnWith.get(draw) !== inputs.join()) draw();
  drawnWith.set(draw, inputs.join());
}

function drawLanes() {
  layout = drawChart();
}

/** The panels beside the chart end with the window, wherever the page is scrolled to. */
function fitPanels() {
  const [page, banner] = [document.documentElement.style, byId("banner").getBoundingClientRect()];
  page.setProperty("--banner", `${banner.height}px`);
  page.setProperty("--above", `${banner.bottom}px`);
}

function scrollToFollowed() {
  timeline.querySelector(".followed")?.scrollIntoView({ block: "nearest" });
  scrollMatrix();
}

function render() {
  const { now, from, to, followed, violation } = state;
  redraw(drawBanner, violation);
  fitPanels();
  redraw(drawMatrix, now, followed, state.grouped);
  redraw(drawOwners, now);
  redraw(drawFeed, now, followed, state.feed, byId("changes").clientHeight, ...state.kinds);
  redraw(drawLanes, from, to, followed, violation, timeline.clientWidth, ...state.kinds);
  byId("now").textContent = seconds(now);
  byId("cursor").hidden = now < from || now > to;
  byId("cursor").style.left = `${scale(layout.width)(now)}px`;
  timeline.ariaValueNow = String(now / 1000);
  timeline.ariaValueText = seconds(now);
  grouped.checked = state.grouped;
  for (const input of byId("kinds").querySelectorAll("input")) input.checked = state.kinds.has(input.value);
  for (const input of byId("feeds").querySelectorAll("input")) input.checked = state.feed === input.value;
  redraw(scrollToFollowed, followed, state.grouped);
}

/** At once, so that a reload finds it, unless changes come as fast as in a drag. */
function updateLink() {
  const write = () => history.replaceState(null, "", linkHere());
  clearTimeout(linkTimer);
  linkTimes = [...linkTimes.filter((time) => time > performance.now() - 10_000), performance.now()];
  if (linkTimes.length <= LINKS_IN_TEN_SECONDS) write();
  else linkTimer = window.setTimeout(write, 300);
}

/** @param {() => void} change */
function act(change) {
  change();
  render();
  updateLink();
}

function visitLink() {
  clearTimeout(linkTimer);
  openLink();
  render();
}

/** @param {1 | -1} direction @param {boolean} far */
const advance = (direction, far) => (far ? moveTo(state.now + (direction * (state.to - state.from)) / 10) : moveToChange(direction));
/** @param {number} factor */
const zoomOnCursor = (factor) => zoom(factor, state.now >= state.from && state.now <= state.to ? state.now : (state.from + state.to) / 2);
const showAll = () => show(run.start, run.end - run.start);

/** @type {Record<string, (shift: boolean) => void>} */
const KEYS = {
  ArrowLeft: (shift) => advance(-1, shift),
  ArrowRight: (shift) => advance(1, shift),
  ArrowUp: () => follow(state.followed - 1),
  ArrowDown: () => follow(state.followed + 1),
  Escape: () => follow(-1),
  Home: () => moveTo(run.start),
  End: () => moveTo(run.end),
  "+": () => zoomOnCursor(2),
  "=": () => zoomOnCursor(2),
  "-": () => zoomOnCursor(0.5),
  0: showAll,
  n: () => chooseViolation(state.violation + 1),
  p: () => chooseViolation(state.violation - 1),
  h: () => toggleKind("heartbeat"),
};

/** In a list, up and down go from line to line. @param {KeyboardEvent} event @param {Element} target */
function moveInList(event, target) {
  const buttons = [...(target.closest(".moments")?.querySelectorAll("button") ?? [])];
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const next = step && buttons[buttons.findIndex((it) => it === target) + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    const scrolls = /^(Arrow|Home|End)/.test(event.key);
    if (scrolls && event.target instanceof Element && event.target.closest(".scroll, .moments, #feeds")) return moveInList(event, event.target);
    event.preventDefault();
    act(() => KEYS[event.key](event.shiftKey));
  });
}

/** @param {MouseEvent} event @returns {number} How far along the axis, from 0 to 1. */
const along = (event) => (event.clientX - timeline.getBoundingClientRect().left - GUTTER) / (layout.width - GUTTER);
/** @param {MouseEvent} event */
const timeUnder = (event) => state.from + along(event) * (state.to - state.from);

/** @param {PointerEvent} event @param {Element | null} mark The violation that was pressed. */
function click(event, mark) {
  const lane = Math.floor((event.clientY - timeline.getBoundingClientRect().top - layout.top) / layout.height);
  if (mark) chooseViolation(Number(mark.getAttribute("data-index")));
  else if (along(event) >= 0) moveTo(timeUnder(event));
  else follow(lane === state.followed ? -1 : lane);
}

function listenToPointer() {
  /** @type {{ x: number, at: number, mark: Element | null, dragged: boolean } | null} */
  let press = null;
  timeline.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !(event.target instanceof Element)) return;
    press = { x: event.clientX, at: timeUnder(event), mark: event.target.closest(".violation"), dragged: false };
    timeline.setPointerCapture(event.pointerId);
  });
  timeline.addEventListener("pointermove", (event) => {
    if (!press || (!press.dragged && Math.abs(event.clientX - press.x) < DRAG)) return;
    const [{ at }, span] = [press, state.to - state.from];
    press.dragged = true;
    act(() => show(at - along(event) * span, span));
  });
  timeline.addEventListener("pointerup", (event) => {
    if (press && !press.dragged) act(click.bind(null, event, press.mark));
  });
  timeline.addEventListener("lostpointercapture", () => (press = null));
  timeline.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    act(() => zoom(event.deltaY < 0 ? 1.3 : 1 / 1.3, timeUnder(event)));
  }, { passive: false });
  for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
    byId("overview").addEventListener(type, (event) => {
      if (event.buttons === 1) act(() => moveTo(run.start + along(event) * (run.end - run.start)));
    });
  }
}

function listenToControls() {
  const buttons = {
    "zoom-in": KEYS["+"], "zoom-out": KEYS["-"], "zoom-all": showAll, "next-violation": KEYS.n, "previous-violation": KEYS.p,
  };
  for (const [id, change] of Object.entries(buttons)) byId(id).addEventListener("click", () => act(() => change(false)));
  grouped.addEventListener("change", () => act(() => (state.grouped = grouped.checked)));
  for (const input of byId("kinds").querySelectorAll("input")) input.addEventListener("change", () => act(() => toggleKind(input.value)));
  for (const input of byId("feeds").querySelectorAll("input")) input.addEventListener("change", () => act(() => (state.feed = input.value)));
  document.addEventListener("click", ({ target }) => {
    const item = target instanceof Element ? target.closest("li[data-at]") : null;
    if (!(item instanceof HTMLElement)) return;
    const isBelowChart = Boolean(item.closest("#lists"));
    act(() => (item.dataset.index ? chooseViolation(Number(item.dataset.index)) : moveTo(Number(item.dataset.at))));
    if (isBelowChart) window.scrollTo(0, 0);
  });
}

drawFixedPanels();
drawLegend();
timeline.ariaValueMin = String(run.start / 1000);
timeline.ariaValueMax = String(run.end / 1000);
byId("feeds").querySelector("[value=log]")?.parentElement?.toggleAttribute("hidden", run.logs.length === 0);
// The link says where to look, so a reload should not scroll elsewhere.
history.scrollRestoration = "manual";
visitLink();
listenToKeys();
listenToPointer();
listenToControls();
new ResizeObserver(() => requestAnimationFrame(render)).observe(timeline);
window.addEventListener("hashchange", visitLink);
window.addEventListener("scroll", fitPanels);
