// Who sees whom as what, at the current moment.
import { byId, html } from "./dom.js";
import { LEADER, LIFE, STATUS, isAlive, isUnreachable, leaderOf, processOf, run, selves, statusOf, views } from "./run.js";
import { state } from "./state.js";
import { nodeList } from "./words.js";

const UNLISTED = "–";
const MOST_NAMED = 24;

/** @param {number} observer @param {number} member @returns {string} */
function opinion(observer, member) {
  const own = selves.at(state.now);
  const cell = observer === member ? own[member][STATUS] : views.at(state.now)[observer][member];
  const status = statusOf(cell);
  if (status === "" || status === "removed") return UNLISTED;
  const old = observer !== member && processOf(cell) !== processOf(own[member][LIFE]) ? "old " : "";
  return old + (isUnreachable(cell) ? `${status}?` : status);
}

/** @param {number[]} lanes @param {(lane: number) => string[]} key @returns {number[][]} */
function groupAlike(lanes, key) {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (const lane of lanes) {
    const name = state.grouped && lane !== state.followed ? key(lane).join() : String(lane);
    groups.set(name, [...(groups.get(name) ?? []), lane]);
  }
  return [...groups.values()];
}

/** What most say. Of equals, what the first says. @param {string[]} opinions @returns {string} */
function commonest(opinions) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const it of opinions) counts.set(it, (counts.get(it) ?? 0) + 1);
  return [...counts].sort((one, other) => other[1] - one[1])[0]?.[0] ?? "";
}

/** @param {string} scope @param {number[]} lanes @returns {HTMLElement} */
function heading(scope, lanes) {
  const names = nodeList(lanes);
  return html("th", { scope, title: names, class: lanes[0] === state.followed ? "followed" : "" }, names.length > MOST_NAMED ? `${run.lanes[lanes[0]]} and ${lanes.length - 1} more` : names);
}

/** @param {string} text @param {string} usual @returns {HTMLElement} */
function opinionCell(text, usual) {
  if (text === usual) return html("td", { class: text === UNLISTED ? "gone" : "" }, text);
  return html("td", { class: "differs", title: `most say ${usual}`, "aria-label": `${text}, but most say ${usual}` }, text);
}

export function drawMatrix() {
  const own = selves.at(state.now);
  const observers = [...run.lanes.keys()].filter((lane) => isAlive(own[lane][LIFE]));
  const opinions = run.lanes.map((_, member) => observers.map((observer) => opinion(observer, member)));
  const members = [...run.lanes.keys()].filter((lane) => observers.includes(lane) || opinions[lane].some((it) => it !== UNLISTED));
  const leaders = observers.map((observer) => leaderOf(own[observer][LEADER]) || UNLISTED);

  const groups = groupAlike(members, (member) => opinions[member]);
  const columns = [leaders, ...groups.map(([member]) => opinions[member])];
  const usual = columns.map(commonest);
  const viewOf = (/** @type {number} */ observer) => columns.map((column) => column[observers.indexOf(observer)]);
  const rows = groupAlike(observers, viewOf).map((group) =>
    html("tr", { class: group[0] === state.followed ? "followed" : "" }, heading("row", group), ...viewOf(group[0]).map((text, column) => opinionCell(text, usual[column]))));
  const titles = [html("th", {}, "sees →"), html("th", { scope: "col" }, "leader"), ...groups.map((group) => heading("col", group))];
  byId("matrix").replaceChildren(html("thead", {}, html("tr", {}, ...titles)), html("tbody", {}, ...rows));

  const disputed = members.filter((member) => new Set(opinions[member]).size > 1);
  const topics = [new Set(leaders).size > 1 && "the leader", nodeList(disputed)].filter(Boolean).join(" and on ");
  const key = html("span", { class: "faint" }, ` A box differs from most of its column; ? is unreachable, ${UNLISTED} not listed.`);
  const agreed = observers.length ? "All views agree." : "No process runs.";
  byId("agreement").replaceChildren(html("b", {}, topics ? `Views differ on ${topics}.` : agreed), key);
}

/** Brings the followed node's row and column to the middle of the matrix, and moves nothing else. */
export function scrollMatrix() {
  const pane = byId("views");
  const [row, column] = ["row", "col"].map((scope) => pane.querySelector(`th.followed[scope=${scope}]`)?.getBoundingClientRect());
  const { left, top, width, height } = pane.getBoundingClientRect();
  pane.scrollBy(column ? column.left - left - width / 2 : 0, row ? row.top - top - height / 2 : 0);
}
