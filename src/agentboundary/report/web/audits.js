// Where to look in this evidence for what audits commonly ask. It claims no compliance.

import { setFilter } from "./address.js";
import { el, goTo, section } from "./dom.js";
import { claimMark } from "./overview.js";

const DENIED = ["The denied actions", { decision: "deny" }];
const FOR_PEOPLE = [["Actions that needed approval", { decision: "require-approval" }], ["Actions sent to a person", { decision: "escalate" }]];
const UNSUCCESSFUL = [["Actions that failed", { outcome: "failure" }], ["Unknown outcomes", { outcome: "unknown" }]];
/** Each has its source, its question, the statements that bear on it, and the receipts to look at. */
const QUESTIONS = [
  ["SOC 2, CC7", "Is activity monitored, and are anomalies found and looked into?", ["unchanged", "denials"], [DENIED]],
  ["SOC 2, CC8", "Are changes authorized and approved before they are made?", ["decisions", "approvals"], FOR_PEOPLE],
  ["EU AI Act, Article 12", "Are events recorded automatically, so that operation can be traced?", ["complete", "time"], [["All receipts", {}]]],
  ["EU AI Act, Article 14", "Can people oversee the system, and overrule or stop it?", ["approvals"], FOR_PEOPLE],
  ["ISO/IEC 42001, A.6.2.6 and A.6.2.8", "Is operation monitored, and are event logs kept?", ["well-formed", "unchanged"], UNSUCCESSFUL],
];

export function auditsView(summary) {
  const item = (claim) =>
    el("li", {}, claimMark(claim), el("div", {}, claim.text.replace(/^That/, "Not shown: that")), claim.state === "shown" && claim.reason && el("small", {}, claim.reason));
  const link = ([label, filter]) => el("button", { class: "link", onclick: () => (setFilter(filter), goTo("receipts")) }, label);
  const row = ([source, question, names, filters]) =>
    el(
      "div",
      { class: "audit" },
      el("div", {}, el("h3", {}, source), el("p", {}, question), summary.receipts > 0 && el("div", { class: "actions" }, filters.map(link))),
      el("ul", { class: "claims" }, summary.claims.filter((claim) => names.includes(claim.name)).map(item)),
    );
  return section(
    "audits",
    "What audits ask",
    el("p", { class: "note" }, "This shows where the evidence bears on common questions. It is not a claim of compliance, which is for an auditor to judge."),
    QUESTIONS.map(row),
  );
}
