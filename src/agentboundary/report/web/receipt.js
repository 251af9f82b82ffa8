// One receipt in full, in a panel over the page.

import { readAddress, writeAddress } from "./address.js";
import { el, facts, fill, foreign } from "./dom.js";
import { findingText } from "./findings.js";
import { markBadge } from "./table.js";
import { decisionLabel, inUtc, number, outcomeBadge, timeText } from "./words.js";

const SOURCES = { observed: "Seen by the recorder", inferred: "Inferred, not seen", synthesized: "Filled in, since it was not known" };
const WARNINGS = {
  changed: "This receipt was changed after it was issued. Do not rely on what it says below.",
  suspect: "This receipt may have been changed after it was issued.",
};
const SEALED = /\[(sealed|secret):[0-9a-f]{64}:[0-9a-f]{16}\]/;

/** The panel follows `receipt` in the address. */
export function receiptPanel(source, summary) {
  const element = el("dialog", { class: "panel", "aria-labelledby": "receipt-title", onclick: ({ target }) => target === element && element.close() });
  element.addEventListener("close", () => element.open || writeAddress({ receipt: "" }));
  let shown = "";

  async function show() {
    const key = readAddress("receipt");
    if (key === shown) return;
    shown = key;
    if (!key) return element.close();
    const found = await source.receipt(key);
    if (key !== shown) return;
    const title = found ? [foreign(found.row.capability || "Not a valid receipt"), " ", markBadge(found.row.mark)] : "No such receipt";
    const close = el("button", { onclick: () => element.close() }, "Close");
    const body = found ? receiptView(found, findingsOf(summary, found.row.key)) : el("p", {}, "The address names a receipt that is not here.");
    fill(element, el("div", {}, el("header", {}, el("h2", { id: "receipt-title" }, title), close), body));
    if (!element.open) element.showModal();
  }
  return { element, show };
}

function findingsOf(summary, key) {
  return summary.findings.flatMap((kind) =>
    kind.findings.filter((finding) => finding.leads.some((lead) => lead.key === key)).map((finding) => ({ kind, finding })),
  );
}

/** Takes what `source.receipt` gives. */
export function receiptView(found, findings = []) {
  const { row, text } = found;
  const receipt = text && row.outcome !== "invalid" ? JSON.parse(text) : null;
  return [
    findings.length > 0 && findingsNotice(row.mark, findings),
    receipt && [
      part("Action", actionFacts(row, receipt)),
      part("Arguments", found.arguments_note && el("p", { class: "note" }, found.arguments_note), found.arguments != null && valueView(JSON.parse(found.arguments))),
      part("Policy", facts([["Decision", decisionLabel(receipt.policy.decision)], ["Policy", foreign(receipt.policy.name)], ["Version", foreign(receipt.policy.version)]])),
      receipt.approval && part("Approval", approvalFacts(receipt.approval, found.votes ?? [])),
      part("Provenance", provenanceFacts(receipt)),
    ],
    part(
      "Record",
      facts([
        ["Receipt", row.id && code(row.id)],
        ["Read from", found.file && [foreign(found.file), found.line && `, line ${number(found.line)}`]],
        ["Hash it states", receipt && code(receipt.receipt_hash)],
        ["Follows", receipt?.prior_receipt && code(receipt.prior_receipt.receipt_id)],
      ]),
      text ? el("details", { open: !receipt }, el("summary", {}, "The text that was checked"), el("pre", {}, foreign(text, { code: true, lines: true }))) : el("p", { class: "note" }, found.arguments_note),
    ),
  ];
}

function findingsNotice(mark, findings) {
  const details = ({ kind, finding }) => el("details", { open: !WARNINGS[mark] }, el("summary", {}, kind.title), findingText(finding));
  const { advice } = findings[0].kind;
  return el(
    "div",
    { class: `notice ${mark === "note" ? "plain" : "bad"}` },
    WARNINGS[mark] && el("strong", {}, WARNINGS[mark]),
    findings.map(details),
    advice && el("p", {}, el("strong", {}, "What to do: "), advice),
  );
}

const part = (title, ...content) => el("section", {}, el("h3", {}, title), content);
const code = (text) => text && foreign(text, { code: true });
const joined = (...texts) => texts.filter(Boolean).map((text, index) => [index > 0 && " · ", foreign(text)]);

function actionFacts(row, { actor, agent, tool, target, execution, provenance }) {
  const isEndKnown = row.outcome !== "unknown" && !row.late_outcome && provenance?.["execution.completed_at"] !== "synthesized";
  return facts([
    ["Outcome", [outcomeBadge(row.outcome), " ", !row.late_outcome && code(execution.error_code), row.outcome === "unknown" && el("small", {}, "Nobody saw how it ended. It may have taken effect.")]],
    ["Reported late", row.late_outcome && [foreign(inUtc(row.late_outcome)), el("small", {}, "The receipt says that it was interrupted. The ledger recorded this afterwards.")]],
    ["Time (UTC)", timeText(row.time)],
    ["Ended (UTC)", isEndKnown && timeText(execution.completed_at)],
    ["Actor", joined(actor.id, actor.display_name)],
    ["On behalf of", row.on_behalf_of && foreign(row.on_behalf_of)],
    ["Agent", joined(`${agent.framework} ${agent.framework_version}`, agent.model, agent.model_version)],
    ["Tool", joined(tool.name, tool.version)],
    ["Target", joined(target.system, target.environment, target.resource_id)],
    ["Result", code((row.late_outcome && row.result) || execution.result_ref)],
  ]);
}

function approvalFacts(approval, votes) {
  const voteFacts = (vote) =>
    facts([
      [vote.answer === "refuse" ? "Refused by" : "Approved by", [joined(vote.approver.id, vote.approver.display_name, vote.approver.role), vote.backing && el("small", {}, vote.backing)]],
      ["Time (UTC)", timeText(vote.time)],
      ...Object.entries(vote.facts ?? {}).map(([name, value]) => [name === "note" ? "Note" : foreign(name), valueView(value, { code: false })]),
    ]);
  const isProse = approval.context && !approval.context.startsWith("{");
  return [
    votes.length ? votes.map(voteFacts) : el("p", { class: "note" }, "The approval could not be read."),
    (isProse || !votes.length) && facts([["Context", approval.context && foreign(approval.context, { lines: true })]]),
  ];
}

function provenanceFacts({ provenance, completeness_score: score }) {
  if (!provenance) return el("p", { class: "note" }, "This receipt does not say how its values were obtained.");
  const bySource = Map.groupBy(Object.keys(provenance), (field) => provenance[field]);
  const fields = ([source, names]) => [SOURCES[source] ?? source, source === "observed" && bySource.size === 1 ? `All ${names.length} values that it lists` : code(names.join(", "))];
  return facts([...[...bySource].map(fields), ["Completeness", score != null && `${score} of 1`]]);
}

/** Any JSON value, in full. A string that could pass for another kind of value is quoted. */
export function valueView(value, { code: isCode = true } = {}) {
  if (typeof value === "string") {
    const isAmbiguous = /^(|true|false|null|\[\]|\{\}|-?[\d.]+(e[-+]?\d+)?|["\s].*|.*\s)$/s.test(value);
    const text = foreign(isAmbiguous && isCode ? `"${value}"` : value, { code: isCode, lines: true });
    return SEALED.test(value) ? [text, el("small", {}, "The part in brackets has the form of a sealed value, which is not in this file.")] : text;
  }
  if (value === null || typeof value !== "object" || Object.keys(value).length === 0) return code(JSON.stringify(value));
  const name = (key) => (Array.isArray(value) ? `[${key}]` : foreign(key || '""'));
  return facts(Object.entries(value).map(([key, item]) => [name(key), valueView(item, { code: isCode })]), "facts values");
}
