"""Drafts a trust file from evidence."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

import yaml

from agentboundary.errors import InputError
from agentboundary.ledger.reader import LedgerReader
from agentboundary.tlog.key_changes import ancestors
from agentboundary.tlog.notes import VerifierKey
from agentboundary.verifier.acceptance import obstacle_to_accepting
from agentboundary.verifier.result import Report

_HEADER = """\
# A DRAFT. All that is below was copied from the evidence, so it is only the word of whoever made that.
# Confirm each key and the list of ledgers by another route, such as a call to their owner.
# Then remove the next line. Until you do, no verdict is better than incomplete.
draft: true
version: 1
"""
_FROM_ELSEWHERE = """
# The evidence cannot tell you whom else to trust. Get these from their owners.
# witnesses:
#   - key: WITNESS_KEY
#     list: witness-ledgers.jsonl
# quorum: 1
# time_authorities:
#   - certificate: authority-root.pem
# anchored_within_seconds: 900
# approvers:
#   - id: user:release-manager
#     keys: [ssh-ed25519 AAAA...]
# stolen_keys:
#   - key: VERIFIER_KEY
#     since: 2027-01-31T09:30:00Z

# Without your own copy of the approved policies, each ledger is judged by those that it holds.
# policies: [approved-policies.yaml]
"""


def draft_trust_file(report: Report, readers: Sequence[LedgerReader]) -> str:
    """The YAML text, given the report on the evidence and the ledgers in it."""
    by_name = {reader.name: reader for reader in readers}
    keys: dict[VerifierKey, None] = {}
    ledgers = []
    for ledger in report.ledgers:
        if not (ledger.key and ledger.origin):
            raise InputError(
                f"{ledger.paths[0]} has no right signature; examine it with `agentboundary verify`"
            )
        signer, reader = VerifierKey.parse(ledger.key), by_name[ledger.paths[0]]
        changes = [change for path in ledger.paths for change in by_name[path].key_changes]
        keys[first := [signer, *ancestors(signer, changes)][-1]] = None
        ledgers += [f"  - origin: {_quoted(ledger.origin)}", f"    name: {_quoted(ledger.paths[0])}"]
        ledgers += [f"    owner: {_quoted(first.name)}"]
        # A kept checkpoint stands for receipts that were seen, and excuses their absence later.
        if (
            reader.signed_note
            and not reader.excerpt
            and not ledger.is_partial
            and ledger.authenticity != "none"
        ):
            ledgers.append(f"    checkpoint: {_quoted(reader.signed_note.decode())}")
    if not keys:
        raise InputError("there is no signed ledger here to draft a trust file from")
    lines = [
        _HEADER,
        "# Each stands for the keys that it hands over to. Put its true owner's name on it.",
        "keys:",
    ]
    for key in keys:
        lines += [f"  - key: {_quoted(str(key))}", f"    owner: {_quoted(key.name)}"]
    lines += [
        "",
        "# Add any that were left out. Later evidence must still begin with each checkpoint.",
        "ledgers:",
    ]
    lines += [*ledgers, _FROM_ELSEWHERE.rstrip(), *_policies(readers), *_acceptances(report, readers)]
    return "\n".join([*lines, ""])


def _policies(readers: Sequence[LedgerReader]) -> Iterator[str]:
    named = (f"{each.get('name')} version {each.get('version')}" for one in readers for each in one.policies)
    return (f"#   The evidence holds {_quoted(name)}." for name in dict.fromkeys(named))


def _acceptances(report: Report, readers: Sequence[LedgerReader]) -> Iterator[str]:
    failures = [finding for finding in report.findings if finding.severity == "fail"]
    if acceptable := [each for each in failures if not obstacle_to_accepting(each.code, each.receipt_id)]:
        yield "\n# These checks failed. Accept one only when you know its cause, and give that as the reason."
        yield "# accepted:"
    hashes = _hashes({each.receipt_id.lower() for each in acceptable if each.receipt_id}, readers)
    for finding in acceptable:
        yield f"#   - code: {finding.code}"
        if finding.receipt_id:
            yield f"#     receipt_id: {_quoted(finding.receipt_id)}"
            yield f"#     receipt_hash: {_quoted(hashes.get(finding.receipt_id.lower(), ''))}"
        yield f"#     message: {_quoted(finding.message)}"
        yield "#     reason:"


def _hashes(receipt_ids: set[str], readers: Sequence[LedgerReader]) -> dict[str, str]:
    """The hash of the last receipt with each of these ids."""
    hashes = {}
    for reader in readers if receipt_ids else ():
        for line in reader.lines():
            with suppress(InputError):  # a damaged line has a finding that cannot be accepted
                receipt = reader.parse(line.data, line.number)
                if receipt and (receipt_id := receipt["receipt_id"].lower()) in receipt_ids:
                    hashes[receipt_id] = receipt["receipt_hash"]
    return hashes


def _quoted(text: str) -> str:
    """One line of ASCII, so that the evidence's text can neither add a member nor end a comment."""
    return yaml.safe_dump(text, default_style='"', width=sys.maxsize).rstrip("\n")
