"""The audit report: one page for a reader who is not a programmer."""

import re
from collections import Counter
from collections.abc import Sequence

from agentboundary._version import __version__
from agentboundary.report.markup import Html, document, search_box, table, tag
from agentboundary.report.timeline import OUTCOMES, timeline_chart
from agentboundary.text import counted, printable
from agentboundary.verifier.activity import OTHERS, Activity
from agentboundary.verifier.result import LEVEL_NAMES, Report

_MOST_COUNTED_ROWS = 25
_DECISIONS = {
    "allow": "Allowed",
    "deny": "Denied",
    "escalate": "Escalated",
    "require-approval": "Needed approval",
}
_TRUST = {"pinned": "Trusted", "unpinned": "Not one that you trust", "none": "Vouches for nothing here"}
_LEVEL_CLAIMS = (
    "Every receipt is well formed.",
    "Every action that required an approval, and ran, records one.",
    "Each receipt and its arguments match the fingerprints that it carries.",
    "Each decision follows from its policy, nothing denied ran, and each approval was valid and appears here once.",
)
_SIGNED_CLAIM = (
    "A trusted key signed exactly these receipts: none was added, changed, removed or reordered since."
)
_NEVER_PROVED = (
    "That every action got a receipt. One that went around the boundary leaves no trace here.",
    "That the recorder told the truth about times, names and outcomes, or kept its key to itself.",
)


def render_page(report: Report, paths: Sequence[str]) -> str:
    """The page's HTML. `report` must come from `verify(..., activity=True)`."""
    sections = [_verdict(report, paths), _ledgers(report), _proof(report), _findings(report)]
    if report.activity and report.activity.timeline:
        sections += [
            _section("What happened, and when", timeline_chart(report.activity)),
            _counts(report.activity),
            _receipts(report.activity, report.receipts),
        ]
    advice = "Anyone can edit a web page. To rely on this result, run the verifier on the evidence yourself."
    footer = tag("p", f"Made by agentboundary {__version__}. {advice}", class_="note")
    return document(f"{report.verdict.capitalize()}: agent activity report", sections, footer)


def _section(heading: str, *content: object) -> Html:
    return tag("section", tag("h2", heading), content)


def _verdict(report: Report, paths: Sequence[str]) -> Html:
    source = ", ".join(paths[:3]) + (f" and {len(paths) - 3:,} more" if len(paths) > 3 else "")
    facts = f"{counted(report.receipts, 'receipt')} from {source}. A receipt records one action that an agent tried."
    if report.level:
        facts += f" Level {report.level} of 4 ({LEVEL_NAMES[report.level]})."
    return tag(
        "header",
        tag("h1", report.verdict.capitalize()),
        tag("p", report.meaning),
        tag("p", facts, class_="note"),
        [tag("p", line, class_="note") for line in report.answers_in_words],
        class_=report.verdict,
    )


def _ledgers(report: Report) -> Html | None:
    rows = [
        (
            (", ".join(ledger.paths[:3]), ledger.paths[3:] and f" and {len(ledger.paths) - 3:,} more"),
            (ledger.extent, ledger.history and f", {ledger.history}"),
            (
                _TRUST[ledger.authenticity],
                tag(
                    "p",
                    tag("code", ledger.key),
                    ledger.key_owner and f", held by {ledger.key_owner}",
                    class_="note",
                ),
            ),
            [
                tag("p", f"{action.capability}, since {action.since}")
                for action in ledger.open_actions[:_MOST_COUNTED_ROWS]
            ]
            or "None listed",
        )
        for ledger in report.ledgers
    ]
    headings = ("Evidence", "Covered", "Key", "Actions still open")
    details = [
        (
            tag("h3", section.title, f" of {ledger.paths[0]}" if len(rows) > 1 else None),
            tag("ul", (tag("li", line) for line in section.lines), class_=section.name),
        )
        for ledger in report.ledgers
        for section in ledger.sections
    ]
    return _section("Ledgers covered", table(headings, rows, id="ledgers"), details) if rows else None


def _proof(report: Report) -> Html:
    proved, unproved = list(_LEVEL_CLAIMS[: report.level]), list(_LEVEL_CLAIMS[report.level :])
    is_partial = any(ledger.is_partial for ledger in report.ledgers)
    (proved if report.verdict == "verified" and not is_partial else unproved).insert(0, _SIGNED_CLAIM)
    if is_partial:
        proved = [f"Among the receipts that are here: {claim[0].lower()}{claim[1:]}" for claim in proved]
    if report.verdict == "verified" and is_partial:
        proved.insert(0, "A trusted key signed each of these receipts, as part of a longer ledger.")
    unproved = [f"That {claim[0].lower()}{claim[1:]}" for claim in unproved] + list(_NEVER_PROVED)
    if report.archived:
        unproved.insert(
            0, f"Anything about the {counted(report.archived, 'archived receipt')}, not read here."
        )
    unchecked = [tag("p", f"Not checked: {what}.", class_="note") for what in report.not_checked]
    return tag(
        "div",
        _section("What was proved", tag("ul", (tag("li", claim) for claim in proved or ["Nothing."]))),
        _section("What was not proved", tag("ul", (tag("li", claim) for claim in unproved)), unchecked),
        class_="columns",
    )


def _findings(report: Report) -> Html:
    if not report.findings:
        return _section("Findings", tag("p", "None."))
    rows = (
        (
            tag(
                "b",
                "Accepted" if finding.accepted else "Failed" if finding.severity == "fail" else "Note",
                class_=finding.severity,
            ),
            (
                finding.message,
                finding.accepted and tag("p", "Accepted: ", finding.accepted),
                tag("p", tag("code", finding.code, " ", finding.receipt_id), class_="note"),
            ),
            (finding.file, finding.line and f", line {finding.line:,}"),
        )
        for finding in report.findings
    )
    shown = Counter(finding.code for finding in report.findings)
    more = (
        tag("p", f"{count - shown[code]:,} more of kind {code} are not listed.", class_="note")
        for code, count in report.counts.items()
        if count > shown[code]
    )
    return _section("Findings", table(("Result", "What happened", "Where"), rows, id="findings"), more)


def _counts(activity: Activity) -> Html:
    capabilities: Counter[str] = Counter()
    decisions: Counter[str] = Counter()
    for (capability, decision, _), count in activity.actions.items():
        capabilities[capability] += count
        decisions[_DECISIONS[decision]] += count
    return tag(
        "div",
        _section("By kind of action", _count_table("Capability", capabilities)),
        _section("By the policy's decision", _count_table("Decision", decisions)),
        _section("By approver", _count_table("Approver", activity.approvers)),
        class_="columns",
    )


def _count_table(heading: str, counts: Counter[str]) -> Html:
    rows = [(printable(name, 80), n) for name, n in counts.most_common(_MOST_COUNTED_ROWS) if name != OTHERS]
    if rest := counts.total() - sum(count for _, count in rows):
        rows.append((OTHERS, rest))
    return table((heading, "Actions"), rows, id=heading.lower()) if rows else tag("p", "None recorded.")


def _receipts(activity: Activity, total: int) -> Html:
    sample = [row for _, row in sorted(activity.routine + activity.notable, key=lambda pair: pair[0])]
    rows = (
        (
            re.sub(r"\.\d+", "", row["time"]).upper().replace("T", " ").replace("Z", " UTC"),
            row["capability"],
            _DECISIONS[row["decision"]],
            (
                tag("span", OUTCOMES[row["status"]], class_=row["status"]),
                row["error"] and f" ({row['error']})",
            ),
            [tag("p", answer) for answer in row["answers"]],
            *(row[name] for name in ("actor", "target", "policy")),
            tag("code", row["id"]),
        )
        for row in sample
    )
    note = (
        f"This table holds {len(sample):,} of the {total:,} receipts: the last {len(activity.routine):,} that were "
        f"allowed and succeeded, and the last {len(activity.notable):,} other valid ones. The chart and the counts "
        "cover every valid receipt. The log command of agentboundary searches a whole ledger."
    )
    headings = ("Time", "Action", "Decision", "Outcome", "Answers", "Actor", "Target", "Policy", "Receipt")
    return _section(
        "Receipts",
        tag("p", note, class_="note") if len(sample) < total else None,
        search_box("receipts", "Search these receipts"),
        table(headings, rows, id="receipts"),
    )
