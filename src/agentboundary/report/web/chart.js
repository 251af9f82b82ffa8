// Actions over time as stacked bars, and the commonest values beside their counts.

import { writeAddress } from "./address.js";
import { el, foreign } from "./dom.js";
import { valueLabel } from "./filters.js";
import { OUTCOMES, counted, number, outcomeLabel, timeText } from "./words.js";

const DAY = 86400;
const STEPS = new Map([
  [1, "second"], [10, "10 seconds"], [60, "minute"], [600, "10 minutes"], [3600, "hour"], [6 * 3600, "6 hours"],
  [DAY, "day"], [7 * DAY, "7 days"], [30 * DAY, "30 days"], [365 * DAY, "365 days"], [3650 * DAY, "10 years"], [73000 * DAY, "200 years"],
]);
const MOST_BARS = 92;
const FEWEST_BARS = 12;
const MOST_VALUES = 5;

/** The seconds that one bar stands for, given the first and last time in milliseconds. */
export function barSeconds(first, last, atLeast = 1) {
  return [...STEPS.keys()].find((step) => step >= atLeast && (last - first) / 1000 / step < MOST_BARS) ?? 73000 * DAY;
}

export function chartView({ seconds, bars, undated }) {
  const note = undated > 0 && el("p", { class: "note" }, `Not in the chart: ${counted(undated, "receipt")} with no known time.`);
  if (!bars.length) return note;
  const step = seconds * 1000;
  const byStart = new Map(bars.map((bar) => [bar.start, bar.counts]));
  const first = Math.min(...byStart.keys());
  const length = Math.max((Math.max(...byStart.keys()) - first) / step + 1, FEWEST_BARS);
  const kinds = [...new Set([...Object.keys(OUTCOMES), ...bars.flatMap((bar) => Object.keys(bar.counts))])].filter((kind) => bars.some((bar) => bar.counts[kind]));
  const tallest = Math.max(...bars.map((bar) => kinds.reduce((sum, kind) => sum + (bar.counts[kind] ?? 0), 0)));
  const label = (time) => timeText(time).slice(0, seconds >= DAY ? -9 : seconds >= 60 ? -3 : undefined);
  const name = (kind) => (kind === "absent" ? "Not in this file" : outcomeLabel(kind));

  function bar(_, index) {
    const counts = byStart.get(first + index * step) ?? {};
    const present = kinds.filter((kind) => counts[kind]);
    const title = [label(first + index * step), ...present.map((kind) => `${name(kind)}: ${number(counts[kind])}`)].join("\n");
    const part = (kind) => {
      const element = el("i", { "data-outcome": kind });
      element.style.height = `${(100 * counts[kind]) / tallest}%`;
      return element;
    };
    return el("div", { title }, present.map(part));
  }
  const caption = `Actions per ${STEPS.get(seconds) ?? counted(seconds, "second")}, UTC`;
  const ends = [first, first + (length - 1) * step].map(label);
  return el(
    "figure",
    { class: "chart" },
    el("figcaption", {}, el("span", {}, caption), el("span", { class: "legend" }, kinds.map((kind) => el("span", {}, el("i", { "data-outcome": kind }), name(kind))))),
    el("div", { class: "bars", role: "img", "aria-label": `${caption}, from ${ends[0]} to ${ends[1]}, at most ${tallest}`, "data-top": number(tallest) }, Array.from({ length }, bar)),
    el("div", { class: "axis" }, ends.map((text) => el("span", {}, text))),
    note,
  );
}

/** Each value is a button that filters by it. */
export function countsView(counts) {
  const titles = { outcome: "By outcome", decision: "By decision", capability: "By capability", approver: "By approver" };
  const list = ([field, title]) => {
    const rest = counts[field].length - MOST_VALUES;
    const item = ([value, count]) =>
      el("li", {}, el("button", { class: "link", onclick: () => writeAddress({ [field]: value, page: "" }) }, foreign(valueLabel(field, value))), el("span", {}, number(count)));
    return el(
      "div",
      { "data-field": field },
      el("h3", {}, title),
      el("ul", { class: "plain" }, counts[field].slice(0, MOST_VALUES).map(item)),
      rest > 0 && el("p", { class: "note" }, "and others"),
      counts[field].length === 0 && el("p", { class: "note" }, "None"),
    );
  };
  return el("div", { class: "counts" }, Object.entries(titles).map(list));
}
