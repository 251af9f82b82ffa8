// A sandbox's calls beside its changes, and the panel that opens any receipt of a ledger.

import { call } from "./api.js";
import { addressOf, code, failure, unreadReceipt } from "./parts.js";
import { writeAddress } from "./shared/address.js";
import { el, foreign, section } from "./shared/dom.js";
import { receiptPanel } from "./shared/receipt.js";
import { counted, outcomeBadge } from "./shared/words.js";

const MOST_LISTED = 60;
const NAME_PART = /[\w.-]/;

/** It follows `receipt` in the address, which is here a receipt's id. */
export function ledgerPanel(ledger, signal) {
  const panel = receiptPanel({ receipt: (id) => call("timeline/receipt", { ledger, id }).catch(unreadReceipt) }, { findings: [] });
  addEventListener("hashchange", () => panel.element.isConnected && panel.show(), { signal });
  return panel;
}

function callList(calls) {
  const item = (one) =>
    el(
      "li",
      {},
      el(
        "button",
        { onclick: () => writeAddress({ receipt: one.id }) },
        el("span", { class: "row" }, el("strong", {}, foreign(one.capability)), one.outcome !== "success" && outcomeBadge(one.outcome)),
        el("span", { class: "cut" }, code(one.what)),
      ),
    );
  return el("ol", { class: "calls" }, calls.map(item));
}

function names(text, name) {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    if (!NAME_PART.test(text[at - 1] ?? "") && !NAME_PART.test(text[at + name.length] ?? "")) return true;
  }
  return false;
}

/** The calls that name a file, or a commit's subject. A program that one of them ran may have changed more. */
export function mentions(calls, name, noun) {
  const found = name ? calls.filter((one) => one.outcome !== "blocked" && names(one.what, name)) : [];
  const title = `${counted(found.length, "call")} ${found.length === 1 ? "names" : "name"} this ${noun}`;
  return found.length > 0 && el("details", { class: "mentions" }, el("summary", {}, title), callList(found));
}

export function callsView({ calls, is_cut: isCut, error }, ledger) {
  const blocked = calls.filter(({ outcome }) => outcome === "blocked").length;
  const extent = isCut || calls.length > MOST_LISTED ? "The latest, in order." : `${counted(calls.length, "call")}${blocked ? `, ${blocked} blocked` : ""}.`;
  return section(
    "calls",
    "What led here",
    error ? failure(error) : [el("p", { class: "note" }, extent), callList(calls.slice(-MOST_LISTED))],
    el("a", { class: "up", href: addressOf({ view: "timeline", ledger }) }, "The whole timeline →"),
  );
}
