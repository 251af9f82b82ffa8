// All the evidence views, over any source.
//
// A source has four asynchronous methods. Times are milliseconds since 1970, or null if unknown.
//
//   summary()                     What `report.summary.summarize` returns.
//   counts(filter)                {total, counts, timeline, limits}
//       counts                    For capability, actor, outcome, decision and approver: [[value, count]], commonest first.
//       timeline                  {seconds, bars: [{start, counts: {outcome: count}}], undated}. Each start is a multiple
//                                 of `seconds`, which `barSeconds` in chart.js chooses.
//       limits                    Sentences on what this answer could not see.
//   rows(filter, offset, limit)   [{key, id, time, capability, what, target, actor, on_behalf_of, decision, policy, outcome,
//                                 error, late_outcome, approver, answer, approved_at, mark}]. `key` is a string that `receipt`
//                                 takes and that findings lead to. `mark` is "changed", "suspect", "fail", "note" or empty.
//   receipt(key)                  {row, text, arguments, arguments_note, votes, file, line}, or null. `text` and `arguments`
//                                 are JSON text. `votes` are as in docs/schemas/votes.json, each with its `backing` in words.
//
// A filter has any of: text (words that must all occur, in any case); capability, actor, outcome, decision and approver
// (exact); from and to (dates in UTC, both included); marked; and where (CEL), if the source has `takesConditions`.

import { activityView } from "./activity.js";
import { offerConditions } from "./address.js";
import { auditsView } from "./audits.js";
import { badge, el, fill, goTo } from "./dom.js";
import { findingsView } from "./findings.js";
import { claimsView, ledgersView, verdictView } from "./overview.js";
import { receiptPanel } from "./receipt.js";

/** Draws the views in `root`. `refresh` asks again for the receipts, and `signal` ends the listening. */
export async function showEvidence(root, source, { signal } = {}) {
  const summary = await source.summary();
  offerConditions(source.takesConditions);
  const activity = activityView(source, summary);
  const panel = receiptPanel(source, summary);
  const parts = [findingsView(summary), summary.receipts > 0 && activity.element, ledgersView(summary), auditsView(summary)].filter(Boolean);
  const link = (part) => el("button", { class: "link", onclick: () => goTo(part.id) }, part.firstChild.textContent);
  const holds = summary.holds && badge("warn", `This file holds ${summary.holds}`);
  const contents = el("nav", { class: "contents", "aria-label": "Sections" }, el("strong", {}, "Agent activity report ", holds), parts.map(link));
  fill(root, contents, verdictView(summary), claimsView(summary), parts, panel.element);

  const follow = () => Promise.all([activity.show(), panel.show()]);
  let folded = [];
  function beforePrint() {
    activity.layOutForPaper();
    folded = [...root.querySelectorAll("#findings details:not([open])")];
    for (const details of folded) details.open = true;
  }
  function afterPrint() {
    activity.clearPaper();
    for (const details of folded) details.open = false;
  }
  addEventListener("hashchange", follow, { signal });
  addEventListener("beforeprint", beforePrint, { signal });
  addEventListener("afterprint", afterPrint, { signal });
  await follow();
  return { refresh: () => activity.show({ again: true }) };
}
