"""Findings that the user has looked into and accepted. They are still shown, and no longer decide the verdict."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from agentboundary.text import printable
from agentboundary.verifier.findings import Finding

_WITHOUT_RECEIPT = ("KEY_STOLEN", "KEY_RETIRED", "WITNESSED_LEDGER_MISSING")
"""Each of these says exactly what it is about: a root hash, or a ledger at a size."""
_OPEN_ENDED = re.compile(r".*HASH_MISMATCH|.*_INVALID|INVALID_JSON|.*CHAIN.*")
"""Once a receipt has one of these, it or what precedes it can be changed at will with no further finding."""
_OTHER_PLACE = re.compile(r" See line [0-9]+( of .*)?\.\Z")


class Acceptance(NamedTuple):
    code: str
    receipt_id: str | None
    receipt_hash: str | None
    message: str
    reason: str
    file: str

    @property
    def subject(self) -> tuple[str | None, ...]:
        return subject_of(self)


def subject_of(finding: Finding | Acceptance) -> tuple[str | None, ...]:
    """What tells one finding from another, wherever its files lie and however its words were wrapped."""
    words = _OTHER_PLACE.sub("", " ".join(finding.message.split()))
    return finding.code, (finding.receipt_id or "").lower(), finding.receipt_hash, words


def obstacle_to_accepting(code: str, receipt_id: str | None) -> str | None:
    """Says why such a finding cannot be accepted, if it cannot."""
    if _OPEN_ENDED.fullmatch(code):
        return f"{code} cannot be accepted, since that would also cover any further change to the evidence"
    if not receipt_id and code not in _WITHOUT_RECEIPT:
        return f"an acceptance needs a receipt_id, unless its code is one of {', '.join(_WITHOUT_RECEIPT)}"
    return None


def accept(
    findings: Sequence[Finding], acceptances: Sequence[Acceptance], cut_short: Collection[str]
) -> tuple[list[Finding], list[Finding]]:
    """Returns the findings with the accepted ones marked, and a note on each acceptance that covers none.

    `cut_short` are the codes of which there are more findings than were kept.
    """
    reasons = {each.subject: each.reason for each in acceptances}
    left = Counter(each.subject for each in acceptances)
    marked = []
    for finding in findings:
        subject = subject_of(finding)
        # Each copy of a ledger repeats a finding about the whole of it.
        if left[subject] > 0 or (subject in reasons and not finding.receipt_id):
            left[subject] -= 1
            finding = finding._replace(severity="info", accepted=reasons[subject])
        marked.append(finding)
    unused = []
    for each in acceptances:
        if left[each.subject] > 0:
            left[each.subject] -= 1
            among = " among those shown" if each.code in cut_short else ""
            among += " on a receipt with that hash" if each.receipt_hash else ""
            message = (
                f"No {each.code} finding{among} is the one that you accepted: {printable(each.message, 200)}"
            )
            unused.append(Finding("ACCEPTANCE_UNUSED", "info", message, each.file, None, each.receipt_id))
    return marked, unused
