// Saves the receipts that match a filter as a CSV file in which no cell is a formula.

import { el, printable } from "./dom.js";
import { timeText } from "./words.js";

const ROWS_AT_ONCE = 5000;
const FIELDS = ["time", "capability", "what", "target", "actor", "on_behalf_of", "decision", "policy", "outcome", "error", "late_outcome", "approver", "answer", "approved_at", "mark", "id"];
const HEADINGS = { time: "time_utc", approved_at: "approved_at_utc", mark: "finding", id: "receipt_id" };
// Where lists are separated by semicolons, a spreadsheet starts a new cell at each, even within these quotes.
const FORMULA_START = /(^|;)(?=[ "]*[-=+@＝＋－＠])/g;

function cell(text) {
  return `"${printable(text ?? "").replace(FORMULA_START, "$1'").replaceAll('"', '""')}"`;
}

function line(row) {
  const value = (field) => (["time", "approved_at"].includes(field) && row[field] != null ? timeText(row[field]) : row[field]);
  return `${FIELDS.map((field) => cell(value(field))).join(",")}\r\n`;
}

export async function exportRows(source, filter) {
  const parts = ["\ufeff", `${FIELDS.map((field) => HEADINGS[field] ?? field).join(",")}\r\n`];
  for (let offset = 0; ; offset += ROWS_AT_ONCE) {
    const rows = await source.rows(filter, offset, ROWS_AT_ONCE);
    parts.push(rows.map(line).join(""));
    if (rows.length < ROWS_AT_ONCE) break;
  }
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  el("a", { href, download: "receipts.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
