// What the receipts say happened: the filter, the chart, the counts and the table, all following the address.

import { currentFilter, readAddress, writeAddress } from "./address.js";
import { chartView, countsView } from "./chart.js";
import { el, fill, foreign, section } from "./dom.js";
import { exportRows } from "./export.js";
import { filterForm, filterInWords } from "./filters.js";
import { receiptTable } from "./table.js";
import { counted, number } from "./words.js";

const PAGE_ROWS = 25;
const MOST_PRINTED = 2000;

export function activityView(source, summary) {
  const form = filterForm(summary);
  const status = el("p", { role: "status", id: "matches", tabindex: -1 }, "Reading the receipts…");
  const [limits, charts, table, pages] = ["limits", "charts", "on-screen", "pages"].map((name) => el("div", { class: name }));
  const [stated, printed] = [el("p", { class: "on-paper" }), el("div", { class: "on-paper" })];
  const failed = (error) => fill(status, el("strong", { class: "bad" }, "The receipts could not be listed: ", foreign(error.message)));
  const save = el("button", { onclick: () => exportRows(source, currentFilter()).catch(failed) }, "Export CSV");
  const turn = (label, by) => el("button", { onclick: () => (writeAddress({ page: page + by > 1 ? page + by : "" }), status.focus()) }, label);
  const [earlier, position, later] = [turn("Previous", -1), el("span"), turn("Next", 1)];
  fill(pages, earlier, position, later);
  const element = section(
    "receipts",
    "Receipts",
    el("p", { class: "note" }, "A receipt records one action that an agent tried. ", summary.answers.join(" ")),
    summary.verdict === "failed" && el("p", { class: "notice bad" }, "This evidence failed its checks. What follows is only what it claims."),
    form.element,
    stated,
    charts,
    el("div", { class: "toolbar" }, status, el("div", { class: "actions" }, save, el("button", { onclick: () => print() }, "Print"))),
    limits,
    table,
    printed,
    pages,
  );
  let [asked, everything, page, forPaper] = [null, null, 1, { rows: [], total: 0 }];

  /** Draws what the address asks for, unless that is drawn already. `again` is for evidence that has grown. */
  async function show({ again = false } = {}) {
    const filter = currentFilter();
    const question = JSON.stringify([filter, readAddress("page")]);
    if (question === asked?.question && !again) return;
    const mine = (asked = { question });
    element.setAttribute("aria-busy", "true");
    try {
      if (!everything || again) everything = await source.counts({});
      const result = Object.keys(filter).length ? await source.counts(filter) : everything;
      const last = Math.max(Math.ceil(result.total / PAGE_ROWS), 1);
      const wanted = Math.min(Math.max(parseInt(readAddress("page")) || 1, 1), last);
      const rows = await source.rows(filter, (wanted - 1) * PAGE_ROWS, PAGE_ROWS);
      if (mine !== asked) return;
      page = wanted;
      // The button that has the keyboard is about to be replaced.
      if (charts.contains(document.activeElement)) status.focus({ preventScroll: true });
      form.show(filter, everything.counts);
      fill(status, el("strong", {}, result === everything ? counted(result.total, "receipt") : `${number(result.total)} of ${counted(everything.total, "receipt")}`), ". ", filterInWords(filter));
      fill(limits, (result.limits ?? []).map((text) => el("p", { class: "notice warn" }, text)));
      fill(charts, result.total > 0 && [chartView(result.timeline), countsView(result.counts)]);
      fill(table, rows.length ? receiptTable(rows) : el("p", { class: "empty" }, "No receipt here matches."));
      fill(position, `Page ${number(page)} of ${number(last)}`);
      [earlier.disabled, later.disabled, pages.hidden, save.disabled] = [page === 1, page === last, last === 1, !result.total];
      // Printing cannot wait for the source, so its rows are fetched beforehand.
      forPaper = { rows: page === 1 ? rows : [], total: result.total };
      const all = last === 1 ? rows : await source.rows(filter, 0, MOST_PRINTED);
      if (mine === asked) forPaper.rows = all;
    } catch (error) {
      if (mine !== asked) return;
      // The rows of the filter before must not stay to be printed under this one.
      forPaper = { rows: [], total: 0 };
      [pages.hidden, save.disabled] = [true, true];
      if (everything) form.show(filter, everything.counts);
      for (const stale of [charts, table, limits]) fill(stale);
      failed(error);
    }
    if (mine === asked) element.setAttribute("aria-busy", "false");
  }

  function layOutForPaper() {
    const { rows, total } = forPaper;
    const cut = `Only the first ${number(rows.length)} of these ${number(total)} are printed. Narrow the filter, or export them all.`;
    const statement = () => [...status.cloneNode(true).childNodes];
    fill(stated, statement());
    fill(printed, rows.length < total && el("p", { class: "notice warn" }, cut), rows.length > 0 && receiptTable(rows, statement()));
  }
  return { element, show, layOutForPaper, clearPaper: () => fill(printed) };
}
