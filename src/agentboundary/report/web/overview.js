// The first screen: the verdict, the facts behind it, and what was and was not shown.

import { badge, el, facts, foreign, goTo, section } from "./dom.js";
import { counted, inUtc, number, timeText } from "./words.js";

const VERDICTS = {
  verified: ["Verified", "good", "✓"],
  consistent: ["Consistent", "calm", "="],
  incomplete: ["Incomplete", "warn", "!"],
  failed: ["Failed", "bad", "✕"],
};
const CLAIM_MARKS = { shown: ["good", "✓", "Shown"], refuted: ["bad", "✕", "Does not hold"], open: ["plain", "–", "Not shown"] };
const SIGNATURES = { pinned: ["good", "Trusted key"], disputed: ["bad", "Key in doubt"], unpinned: ["warn", "Not a key that you trust"], none: ["warn", "No valid signature"] };
const MOST_NAMES = 3;

export function verdictView(summary) {
  const [title, tone, sign] = VERDICTS[summary.verdict];
  const findings = summary.findings.length > 0;
  return el(
    "header",
    { class: "card verdict", id: "verdict" },
    el(
      "div",
      { class: "headline" },
      el("span", { class: `sign ${tone}`, "aria-hidden": "true" }, sign),
      el("div", {}, el("h1", {}, title), el("p", {}, summary.meaning)),
      findings && el("button", { class: tone === "bad" ? "primary" : null, onclick: () => goTo("findings") }, "See the findings"),
    ),
    facts(
      [
        ["Evidence", [counted(summary.receipts, "receipt"), summary.level && el("small", {}, summary.level)]],
        ["Ledgers covered", listed(summary.covered)],
        ["Period (UTC)", period(summary.period)],
        ["Signed by", listed(summary.signers)],
        ["Time vouched for by", listed(summary.time_vouchers)],
        ["Report made (UTC)", [timeText(summary.made), el("small", {}, `by agentboundary ${summary.version}`)]],
      ],
      "facts grid",
    ),
  );
}

function listed(entries) {
  const rest = entries.length - MOST_NAMES;
  return [
    entries.slice(0, MOST_NAMES).map(([name, note]) => el("div", {}, foreign(name), note && el("small", {}, foreign(note)))),
    rest > 0 && el("small", {}, `and ${number(rest)} more, listed under Ledgers`),
  ];
}

function period(given) {
  const { first, last, undated } = given ?? {};
  const minute = (time) => el("span", { class: "whole" }, timeText(time).slice(0, -3));
  return [
    first == null ? "Unknown" : [minute(first), " to ", minute(last)],
    undated > 0 && el("small", {}, `and ${counted(undated, "receipt")} with no known time`),
  ];
}

export function claimMark(claim) {
  const [tone, sign, label] = CLAIM_MARKS[claim.state];
  return el("span", { class: `mark ${tone}`, role: "img", "aria-label": label }, sign);
}

export function claimsView(summary) {
  // Statements that stay open for one reason give it once.
  const item = (claims) =>
    el(
      "li",
      { "data-state": claims[0].state },
      claims.map((claim) => [claimMark(claim), el("div", {}, claim.text)]),
      claims[0].reason && el("small", {}, claims.length > 1 && (claims.length > 2 ? `For all ${claims.length}: ` : "For both: "), claims[0].reason),
    );
  const having = (state) => {
    const claims = summary.claims.filter((claim) => claim.state === state);
    return [...Map.groupBy(claims, (claim) => (state === "open" ? claim.reason : claim.name)).values()].map(item);
  };
  const shown = having("shown");
  return el(
    "div",
    { class: "columns" },
    section(
      "not-shown",
      "What was not shown",
      el("ul", { class: "claims" }, having("refuted"), having("open")),
      summary.not_checked.length > 0 &&
        el("div", { class: "note unchecked" }, el("strong", {}, "Not checked"), el("ul", {}, summary.not_checked.map((what) => el("li", {}, foreign(what))))),
    ),
    section("shown", "What was shown", shown.length ? el("ul", { class: "claims" }, shown) : el("p", { class: "note" }, "Nothing.")),
  );
}

export function ledgersView(summary) {
  if (!summary.ledgers.length) return null;
  const lines = (texts) => el("ul", { class: "plain" }, texts.map((line) => el("li", {}, foreign(line))));
  const view = (ledger) =>
    el(
      "article",
      { class: "ledger" },
      el("h3", {}, foreign(ledger.paths[0])),
      facts([
        ["Covered", ledger.extent],
        ["Also read from", ledger.paths.length > 1 && lines(ledger.paths.slice(1))],
        ["Name in its checkpoint", ledger.origin && foreign(ledger.origin, { code: true })],
        ["Signature", badge(...SIGNATURES[ledger.signature])],
        ["Key", ledger.key && [foreign(ledger.key, { code: true }), ledger.key_owner && el("small", {}, "held by ", foreign(ledger.key_owner))]],
        ["Actions still open", ledger.open_actions.length > 0 && lines(ledger.open_actions.map(inUtc))],
        ...ledger.sections.map(({ title, lines: texts }) => [title, lines(texts.map(inUtc))]),
      ]),
    );
  return section("ledgers", "Ledgers", summary.ledgers.map(view));
}
