// Where to look in this evidence for what audits commonly ask. It claims no compliance.

import { setFilter } from "./address.js";
import { el, goTo, section } from "./dom.js";
import { claimMark } from "./overview.js";

const QUESTIONS = [
  ["SOC 2, CC7", "Is activity monitored, and are anomalies found and looked into?", ["unchanged", "denials"], "The denied actions", { decision: "deny" }],
  ["SOC 2, CC8", "Are changes authorized and approved before they are made?", ["decisions", "approvals"], "The actions that needed approval", { decision: "require-approval" }],
  ["EU AI Act, Article 12", "Are events recorded automatically, so that operation can be traced?", ["complete", "time"], "All receipts", {}],
  ["EU AI Act, Article 14", "Can people oversee the system, and overrule or stop it?", ["approvals"], "The actions sent to a person", { decision: "escalate" }],
  ["ISO/IEC 42001, A.6.2.6 and A.6.2.8", "Is operation monitored, and are event logs kept?", ["well-formed", "unchanged"], "The actions that failed", { outcome: "failure" }],
];

export function auditsView(summary) {
  const row = ([source, question, names, label, filter]) => {
    const claims = summary.claims.filter((claim) => names.includes(claim.name));
    const item = (claim) => el("li", {}, claimMark(claim), el("div", {}, claim.state !== "shown" && "Not shown: ", claim.text));
    const look = summary.receipts > 0 && el("button", { class: "link", onclick: () => (setFilter(filter), goTo("receipts")) }, label);
    return el("div", { class: "audit" }, el("div", {}, el("h3", {}, source), el("p", {}, question), look), el("ul", { class: "claims" }, claims.map(item)));
  };
  return section(
    "audits",
    "What audits ask",
    el("p", { class: "note" }, "This is a guide to where the evidence bears on common questions. It is not a claim of compliance: that also depends on scope, people and procedures, and is for an auditor to judge."),
    QUESTIONS.map(row),
  );
}
