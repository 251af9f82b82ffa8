"""Holds the evidence against the list of ledgers that the user expects."""

from collections.abc import Iterable, Iterator

from agentboundary.text import printable
from agentboundary.verifier.authenticity import CheckpointCheck
from agentboundary.verifier.findings import Finding
from agentboundary.verifier.trust import Trust


def check_expected(sources: Iterable[CheckpointCheck], trust: Trust) -> Iterator[Finding]:
    """Yields what is missing, foreign or further, once every source has been checked."""
    by_origin: dict[str, list[CheckpointCheck]] = {}
    for source in sources if trust.expected else ():
        if checkpoint := source.ledger.checkpoint:
            by_origin.setdefault(checkpoint.origin, []).append(source)
    for origin, name, owner in trust.expected:
        what = printable(f"{name} ({origin})" if name else origin, 300)
        if not (found := by_origin.pop(origin, [])):
            yield Finding("LEDGER_MISSING", "fail", f"You expect the ledger {what}, and it is not here.")
        elif all(source.ledger.excerpt for source in found):
            message = f"You expect the ledger {what}, and only single proofs of it are here."
            yield Finding("LEDGER_PARTIAL", "info", message, found[0].ledger.name)
        for source in found:
            if owner and source.authenticity == "pinned" and source.key_owner != owner:
                whose = f"that of {source.key_owner}" if source.key_owner else "another"
                message = printable(
                    f"The ledger {what} belongs to {owner}, and the key that signed it is {whose}."
                )
                yield Finding("LEDGER_OWNER_MISMATCH", "fail", message, source.ledger.name)
    for origin, found in by_origin.items():
        message = (
            f"Your trust file does not list the ledger {printable(origin, 140)}, so its loss would not show."
        )
        yield Finding("LEDGER_UNEXPECTED", "info", message, found[0].ledger.name)
