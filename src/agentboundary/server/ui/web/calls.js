// A sandbox's calls beside its changes, and the panel that opens any receipt of a ledger.

import { call } from "./api.js";
import { addressOf, code, failure, unreadReceipt } from "./parts.js";
import { writeAddress } from "./shared/address.js";
import { el, foreign, section } from "./shared/dom.js";
import { receiptPanel } from "./shared/receipt.js";
import { counted, outcomeBadge } from "./shared/words.js";

const MOST_LISTED = 60;
const NAME_PART = /[\w.-]/;
// What the sandbox itself writes when changes land, or when a connection is let through.
const isCause = ({ capability, outcome }) => outcome === "blocked" || !/^(fs\.(write|delete)|git\.(commit|ref)|net\.connect)$/.test(capability);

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
  const found = name ? calls.filter((one) => isCause(one) && one.outcome !== "blocked" && names(one.what, name)) : [];
  const title = `${counted(found.length, "call")} ${found.length === 1 ? "names" : "name"} this ${noun}`;
  return found.length > 0 && el("details", { class: "mentions" }, el("summary", {}, title), callList(found));
}

export function callsView({ calls, is_cut: isCut, error }, ledger) {
  const causes = calls.filter(isCause);
  const blocked = causes.filter(({ outcome }) => outcome === "blocked").length;
  const extent = isCut || causes.length > MOST_LISTED ? "The latest, in order." : `${counted(causes.length, "call")}${blocked ? `, ${blocked} blocked` : ""}.`;
  return section(
    "calls",
    "What led here",
    error ? failure(error) : [el("p", { class: "note" }, extent), callList(causes.slice(-MOST_LISTED))],
    el("a", { class: "up", href: addressOf({ view: "timeline", ledger }) }, "The whole timeline →"),
  );
}
