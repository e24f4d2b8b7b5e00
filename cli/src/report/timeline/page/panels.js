// The words beside and below the chart.
import { byId, html } from "./dom.js";
import { outageWords, outages } from "./outages.js";
import { run, runnersOf } from "./run.js";
import { state } from "./state.js";
import { counted, itemList, nodeList, seconds } from "./words.js";

/** A line that moves the cursor when it is pressed. @param {number} at @param {string} text @param {import("./dom.js").Attributes} attributes */
export function momentLine(at, text, attributes, when = seconds(at)) {
  return html("li", { "data-at": at, ...attributes }, html("button", {}, html("time", {}, when), html("span", {}, text)));
}

/** What never changes. */
export function drawFixedPanels() {
  byId("title").textContent = run.title;
  byId("about").textContent = run.about;
  byId("stamp").textContent = `Digest ${run.digest}, Quorate ${run.release}.`;
  const looks = /** @type {Record<string, string[]>} */ ({ ">": ["step", "◆ "], "!": ["alarm", "✖ "], "|": ["faint", ""] });
  byId("story").append(...run.story.map(({ at, when, sign, text }) => {
    const [look, mark] = looks[sign] ?? ["", ""];
    return momentLine(at, mark + text, { class: look }, when);
  }));
  byId("ending").append(...run.ending.map((sentence) => html("li", {}, sentence)));
  if (run.badEnding) byId("ending").append(html("li", { class: "alarm" }, `∅ ${run.badEnding}`));
  byId("violations").append(...run.violations.map(({ at, invariant, message }, index) =>
    momentLine(at, `${invariant}: ${message}`, { "data-index": index })));
  byId("unlisted").append(...run.verdicts.filter(({ unlisted }) => unlisted > 0).map(({ invariant, unlisted }) => {
    const last = run.violations.findLast((it) => it.invariant === invariant)?.at ?? 0;
    return html("li", { class: "alarm" }, `${invariant} is broken ${counted(unlisted, "more time")} from ${seconds(last)} on, which this page does not show.`);
  }));
  if (run.violations.length === 0) byId("violations").append(html("li", {}, "None."));
  const worstFirst = ["violated", "held", "not-judged"].flatMap((kind) => run.verdicts.filter(({ verdict }) => verdict === kind));
  byId("verdicts").append(...worstFirst.map(({ invariant, verdict, reason, unlisted }) => {
    if (verdict === "not-judged") return html("li", { class: "faint" }, `– ${invariant} is not judged: ${reason}`);
    const first = run.violations.findIndex((it) => it.invariant === invariant);
    if (first < 0) return html("li", {}, `✓ ${invariant} held`);
    const times = run.violations.filter((it) => it.invariant === invariant).length + unlisted;
    return momentLine(run.violations[first].at, `✖ ${invariant} is violated${times > 1 ? ` ${times} times` : ""}`, { class: "alarm", "data-index": first });
  }));
  byId("verdicts").append(...run.notes.map((note) => html("li", {}, `Note: ${note}`)));
  byId("left-out").hidden = run.leftOut.length === 0;
  byId("left-out").lastElementChild?.append(...run.leftOut.map((sentence) => html("li", {}, sentence)));
  byId("kinds").append(...run.frames.filter(({ sent }) => sent > 0).map(({ kind }) =>
    html("label", {}, html("input", { type: "checkbox", value: kind }), kind)));
}

export function drawBanner() {
  const chosen = run.violations[state.violation];
  const held = run.verdicts.filter((it) => it.verdict === "held").length;
  byId("banner").classList.toggle("broken", Boolean(chosen || run.badEnding || held === 0));
  for (const id of ["previous-violation", "next-violation"]) byId(id).hidden = !chosen;
  const ending = run.badEnding ? [html("strong", { class: "alarm" }, `∅ ${run.badEnding}`), " "] : [];
  if (!chosen) {
    const counts = `${held} held, ${run.verdicts.length - held} not judged.`;
    const verdict = held === 0 ? "Nothing was judged." : `${run.badEnding ? "No invariant broken" : "✓ Nothing broken"}: ${counts}`;
    const notes = run.notes.map((note) => html("strong", {}, ` Note: ${note}`));
    byId("violation").replaceChildren(...ending, verdict, ...notes);
    return;
  }
  const unlisted = run.verdicts.reduce((sum, it) => sum + it.unlisted, 0);
  const more = unlisted > 0 ? `, and ${unlisted} later ones are not shown` : "";
  const place = html("span", { class: "faint" }, ` (${state.violation + 1} of ${run.violations.length}${more}) `);
  const name = html("span", { class: "alarm" }, `✖ ${chosen.invariant}`);
  byId("violation").replaceChildren(name, ` at ${seconds(chosen.at)}: ${chosen.message}`, place, ...ending);
}

export function drawOwners() {
  /** @type {Map<string, { runners: number[], items: number[] }>} */
  const groups = new Map();
  for (const item of run.items.keys()) {
    const runners = runnersOf(item, state.now);
    groups.set(runners.join(), { runners, items: [...(groups.get(runners.join())?.items ?? []), item] });
  }
  const troubleFirst = [...groups.values()].sort((one, other) => Number(one.runners.length === 1) - Number(other.runners.length === 1));
  const lines = troubleFirst.flatMap(({ runners, items }) => {
    if (runners.length === 1) return html("li", {}, `${nodeList(runners)}: ${itemList(items)}`);
    if (runners.length > 1) return html("li", { class: "alarm" }, `‼ ${nodeList(runners)} at once: ${itemList(items)}`);
    if (!run.hasAllLanes) return html("li", { class: "faint" }, `no node with a lane: ${itemList(items)}`);
    const current = outages.filter(({ from, to }) => from <= state.now && (state.now < to || to === run.end));
    return (current.length ? current.map(outageWords) : [`nobody: ${itemList(items)}`]).map((words) => html("li", { class: "alarm" }, `∅ ${words}`));
  });
  byId("owners").replaceChildren(...(lines.length ? lines : [html("li", { class: "faint" }, "This run has no work.")]));
}
