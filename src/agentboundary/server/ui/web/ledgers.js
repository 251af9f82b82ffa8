// Lets the reader choose a ledger.

import { addressOf, code, emptyState, lastName, pageHead, relativeTime, runningBadge } from "./parts.js";
import { el, foreign } from "./shared/dom.js";

export const ledgerName = (ledger) => foreign(lastName(ledger.sandbox?.source ?? ledger.path));

export function ledgerList(view, title, note, ledgers) {
  const item = (ledger) =>
    el(
      "li",
      {},
      el(
        "a",
        { href: addressOf({ view, ledger: ledger.path }) },
        el("span", { class: "row" }, el("strong", {}, ledgerName(ledger)), ledger.sandbox?.is_running ? runningBadge() : el("small", {}, relativeTime(ledger.written_at))),
        el("small", {}, code(ledger.path)),
      ),
    );
  const none = emptyState("No ledger was found", el("p", {}, "Run an agent with ", code("agentboundary agent"), ", or name some evidence: ", code("agentboundary ui PATH")));
  return [pageHead(title, note), ledgers.length ? el("ul", { class: "plain picks" }, ledgers.map(item)) : none];
}
