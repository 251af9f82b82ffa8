"""What the evidence was shown to be, derived from the findings and from which checks ran."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentboundary.report.codes import Topic, wording_of
from agentboundary.text import counted
from agentboundary.verifier.result import Report


class Claim(NamedTuple):
    name: str
    state: Literal["shown", "refuted", "open"]
    text: str
    """A sentence if it was shown, and otherwise a clause that starts with "That"."""
    reason: str = ""


class _Rule(NamedTuple):
    name: str
    statement: str
    about: set[Topic]
    """A failure on one of these contradicts it."""
    rests_on: set[Topic]
    """Any finding on one of these leaves it open."""
    lack: str | None = None
    """Why a check that it needs did not run."""
    remark: str = ""


_FORGED = {Topic.SIGNED_CONTENT, Topic.HISTORY, Topic.HASHES, Topic.FORM}
_NEVER_SHOWN = [
    Claim(
        "every-action",
        "open",
        "That every action got a receipt.",
        "An action that went around the recorder leaves no trace.",
    ),
    Claim(
        "honest-recorder",
        "open",
        "That the recorder told the truth, and kept its key to itself.",
        "Names and outcomes are the recorder's word.",
    ),
]


def claims_of(report: Report, unanswered: int = 0) -> list[Claim]:
    """Every statement that a page makes. One is shown only if its checks ran and no finding bears on it."""
    failures: dict[Topic, str] = {}
    doubts: dict[Topic, str] = {}
    for finding in report.findings:
        topic, title, _ = wording_of(finding.code)
        doubts.setdefault(topic, f"{title}. You accepted that." if finding.accepted else f"{title}.")
        if finding.severity == "fail" or finding.accepted:
            failures.setdefault(topic, doubts[topic])

    def judge(rule: _Rule) -> Claim:
        clause = f"That {rule.statement}."
        if reason := next((text for topic, text in failures.items() if topic in rule.about), None):
            return Claim(rule.name, "refuted", clause, reason)
        bearing = rule.about | rule.rests_on | {Topic.UNKNOWN}
        doubt = next((text for topic, text in doubts.items() if topic in bearing), None)
        if reason := rule.lack or (doubt and f"Left in doubt, since {doubt[0].lower()}{doubt[1:]}"):
            return Claim(rule.name, "open", clause, reason)
        return Claim(rule.name, "shown", f"{rule.statement[0].upper()}{rule.statement[1:]}.", rule.remark)

    rules = [*_about_ledgers(report), *_about_receipts(report, unanswered)]
    if not report.receipts:
        empty = Claim("any-action", "open", "Anything about any action.", "There are no receipts here.")
        return [empty, *(judge(rule) for rule in rules if rule.name in ("signature", "earlier"))]
    return [*map(judge, rules), *_NEVER_SHOWN]


def _about_ledgers(report: Report) -> Iterator[_Rule]:
    ledgers = report.ledgers
    signatures = {ledger.signature for ledger in ledgers}
    untrusted = None
    if not ledgers:
        untrusted = "Nothing here is signed."
    elif "none" in signatures:
        untrusted = "A ledger has no signature that could be confirmed."
    elif "unpinned" in signatures:
        untrusted = "The key came with the evidence, so anyone could have made it."
    which = "each ledger's" if len(ledgers) > 1 else "the ledger's"
    yield _Rule(
        "signature", f"a key that you trust signed {which} checkpoint", {Topic.SIGNATURE}, set(), untrusted
    )

    unsigned = untrusted
    if (
        not untrusted
        and report.authenticity != "pinned"
        and all(one.authenticity == "pinned" for one in ledgers)
    ):
        unsigned = "Some receipts are in plain files, which nothing signs."
    statement = "the receipts here are the ones that were signed, unchanged"
    yield _Rule("unchanged", statement, {Topic.SIGNED_CONTENT}, {*_FORGED, Topic.SIGNATURE}, unsigned)

    partial = next((f"Only {ledger.extent} are here." for ledger in ledgers if ledger.is_partial), None)
    if report.archived:
        partial = f"{counted(report.archived, 'receipt')} went to an archive that is not here."
    needs = {*_FORGED, Topic.SIGNATURE}
    yield _Rule("complete", "no signed receipt is left out", {Topic.EXTENT}, needs, unsigned or partial)

    if any(ledger.since for ledger in ledgers) or _has_finding_on(report, Topic.HISTORY):
        lack = None if all(ledger.since for ledger in ledgers) else "Not every ledger was compared with one."
        statement = "the history under your earlier checkpoint is unchanged"
        yield _Rule("earlier", statement, {Topic.HISTORY}, {*needs, Topic.EXTENT}, lack)

    anchors = [part.data for ledger in ledgers for part in ledger.sections if part.name == "anchors"]
    anchored = sum(data["receipts"] for data in anchors)
    lack = None
    if not anchored:
        lack = "No witness or time authority that you trust vouches for the time."
    elif len(anchors) < len(ledgers) or anchored < report.receipts or any(d["unanchored"] for d in anchors):
        lack = "Those whom you trust vouch for only some of the receipts."
    statement = "others vouch for a time by which each receipt existed"
    yield _Rule("time", statement, {Topic.TIME}, _FORGED, lack or (unsigned if not untrusted else None))


def _about_receipts(report: Report, unanswered: int) -> Iterator[_Rule]:
    is_partial = report.archived or any(ledger.is_partial for ledger in report.ledgers)
    here = " here" if is_partial or _has_finding_on(report, Topic.EXTENT) else ""
    word = "" if report.authenticity == "pinned" else "But the receipts could have been rewritten."
    no_arguments = "Some arguments were not there to check." if 3 in report.unchecked_levels else None
    no_policies = None
    if 4 in report.unchecked_levels:
        no_policies = "The policies, or the arguments that they read, were not there for some receipts."
    judged = {*_FORGED, Topic.POLICIES, Topic.DECISIONS, Topic.ARGUMENTS}

    statement = f"every receipt{here} is well formed"
    yield _Rule("well-formed", statement, {Topic.FORM}, set())
    statement = f"every receipt{here} fits its own hash and its link to an earlier one"
    yield _Rule("hashes", statement, {Topic.HASHES}, _FORGED, None, word)
    statement = f"the arguments{here} are the ones that the receipts record"
    yield _Rule("arguments", statement, {Topic.ARGUMENTS}, _FORGED, no_arguments, word)
    statement = f"every decision{here} follows from its policy"
    yield _Rule("decisions", statement, {Topic.DECISIONS}, judged, no_policies, word)
    statement = f"nothing that is recorded{here} as denied was carried out"
    yield _Rule("denials", statement, {Topic.DENIALS}, _FORGED, None, word)
    if claimed := report.approvals.claimed:
        word = f"{word} Not signed by the approver: {counted(claimed, 'approval')}.".strip()
    statement = f"every action{here} that needed an approval, and ran, records a valid one"
    lack = no_policies
    if unanswered:
        lack = f"Nobody saw the answer or the outcome of {counted(unanswered, 'such action')}, which may have run."
    yield _Rule("approvals", statement, {Topic.APPROVALS}, {*judged, Topic.DENIALS}, lack, word)


def _has_finding_on(report: Report, topic: Topic) -> bool:
    return any(wording_of(finding.code).topic is topic for finding in report.findings)
