// The list beside the chart: the changes, log lines or messages around the cursor.
import { byId, html } from "./dom.js";
import { momentLine } from "./panels.js";
import { countUntil } from "./run.js";
import { followedMoments, state } from "./state.js";

const LINES_EACH_WAY = 40;

export function drawFeed() {
  const [all, list] = [followedMoments(), byId("changes")];
  const past = countUntil(all, state.now);
  const first = Math.max(0, past - LINES_EACH_WAY);
  const lines = all.slice(first, past + LINES_EACH_WAY).map(({ at, kind, text }) =>
    momentLine(at, text(), { class: at > state.now ? "later" : `${kind} ${at === state.now ? "current" : ""}` }));
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...(lines.length ? lines : [html("li", { class: "faint" }, "Nothing.")]));
  const latest = lines[past - first - 1];
  list.scrollTop = latest ? latest.offsetTop + Math.min(latest.offsetHeight, list.clientHeight / 2) - list.clientHeight * 0.7 : 0;
  if (hadFocus) latest?.querySelector("button")?.focus({ preventScroll: true });
}
