// The verifier's findings, by kind: what happened, to which receipt, and what to do next.

import { writeAddress } from "./address.js";
import { badge, el, foreign, section } from "./dom.js";
import { inUtc, number } from "./words.js";

const FIRST_SHOWN = 3;
const GRAVITY = { fail: ["bad", "Failed"], accepted: ["calm", "Accepted"], gap: ["warn", "Missing"], note: ["plain", "Note"] };

export function findingsView(summary) {
  return summary.findings.length ? section("findings", "Findings", summary.findings.map(kindView)) : null;
}

function kindView(kind) {
  const rest = kind.findings.slice(FIRST_SHOWN);
  const unlisted = kind.count - kind.findings.length;
  const list = (findings) => el("ul", { class: "plain" }, findings.map(findingView));
  return el(
    "article",
    { class: "finding", "data-code": kind.code },
    el("h3", {}, badge(...GRAVITY[kind.gravity]), " ", kind.title, kind.count > 1 && ` (${number(kind.count)})`),
    list(kind.findings.slice(0, FIRST_SHOWN)),
    rest.length > 0 && el("details", {}, el("summary", {}, `${number(rest.length)} more`), list(rest)),
    unlisted > 0 && el("p", { class: "note" }, `Another ${number(unlisted)} of this kind are not listed, and their rows are not marked.`),
    kind.advice && el("p", { class: "advice" }, el("strong", {}, "What to do: "), kind.advice),
  );
}

function findingView(finding) {
  const open = ({ key, label }) => el("button", { class: "small", onclick: () => writeAddress({ receipt: key }) }, label);
  return el(
    "li",
    {},
    findingText(finding),
    finding.leads.length > 0 && el("p", { class: "actions" }, finding.leads.map(open)),
  );
}

/** What one finding says, and where. */
export function findingText(finding) {
  const place = [finding.file && foreign(finding.file), finding.line && `, line ${number(finding.line)}`];
  return [
    el("p", {}, inUtc(finding.message)),
    finding.explanation && el("p", { class: "explanation" }, finding.explanation),
    finding.accepted && el("p", {}, "Accepted: ", foreign(finding.accepted)),
    el("p", { class: "note" }, el("code", {}, finding.code), finding.file && " · ", place, finding.receipt_id && [" · ", foreign(finding.receipt_id, { code: true })]),
  ];
}
