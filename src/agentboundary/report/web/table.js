// Receipts as the rows of a table, which become cards on a narrow screen.

import { writeAddress } from "./address.js";
import { badge, el, foreign } from "./dom.js";
import { decisionLabel, outcomeBadge, shortened, timeText } from "./words.js";

const MARKS = { changed: ["bad", "Changed"], suspect: ["bad", "May be changed"], fail: ["bad", "Finding"], note: ["plain", "Note"] };
const HEADINGS = ["Time (UTC)", "Action", "Actor", "Decision", "Outcome", "Approver", "Receipt"];

export function markBadge(mark) {
  return mark ? badge(...MARKS[mark]) : null;
}

/** A `heading` is repeated on every printed page. */
export function receiptTable(rows, heading) {
  return el(
    "table",
    { class: "receipts" },
    el("colgroup", {}, HEADINGS.map(() => el("col"))),
    el("thead", {}, heading && el("tr", {}, el("td", { colspan: HEADINGS.length }, heading)), el("tr", {}, HEADINGS.map((text) => el("th", { scope: "col" }, text)))),
    el("tbody", {}, rows.map(rowView)),
  );
}

/** Ids that were made together begin alike, so a screen shows their ends. */
function idView(id) {
  return el("code", { dir: "ltr" }, el("span", { class: "start" }, id.slice(0, -8)), id.slice(-8));
}

function rowView(row) {
  const under = (...content) => content.at(-1) && el("small", {}, content);
  const text = (value, options) => value && foreign(shortened(value), options);
  const [date, clock] = timeText(row.time).split(" ");
  const cells = [
    [el("span", { class: "whole" }, date), " ", clock && el("small", {}, clock)],
    [el("strong", {}, text(row.capability)), " ", markBadge(row.mark), under(text(row.what || row.target, { code: true }))],
    row.actor && [text(row.actor), under("for ", text(row.on_behalf_of))],
    row.decision && [decisionLabel(row.decision), under(text(row.policy))],
    [outcomeBadge(row.outcome), row.error !== "outcome-unknown" && under(text(row.error)), under(row.late_outcome && "reported late")],
    (row.approver || row.answer) && [text(row.approver), under(text(row.answer)), under(row.approved_at != null && timeText(row.approved_at))],
    el("button", { class: "link id", "aria-label": `Open receipt ${row.id}` }, row.id ? idView(row.id) : "Open"),
  ];
  const open = () => getSelection().type !== "Range" && writeAddress({ receipt: row.key });
  return el(
    "tr",
    { "data-key": row.key, "data-mark": row.mark || null, onclick: ({ target }) => (target.closest("button") ? writeAddress({ receipt: row.key }) : open()) },
    cells.map((cell, index) => el("td", { "data-label": HEADINGS[index] }, cell)),
  );
}
