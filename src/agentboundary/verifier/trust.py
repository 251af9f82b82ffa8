"""What the user relies on, as opposed to what the evidence claims. It holds public keys only."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agentboundary._io.limits import MAX_DOCUMENT_BYTES
from agentboundary._io.text import with_unix_line_ends
from agentboundary.errors import InputError
from agentboundary.ledger.anchors import ParsedAnchor
from agentboundary.ledger.opening import kept_checkpoint
from agentboundary.policy.actions import PolicySet
from agentboundary.text import printable
from agentboundary.tlog.checkpoint import Checkpoint, is_signed_by_log_key, names_log_key
from agentboundary.tlog.cosignatures import WitnessKey
from agentboundary.tlog.key_changes import KeyChange
from agentboundary.tlog.notes import Note, VerifierKey, normalize_pasted
from agentboundary.verifier.acceptance import Acceptance, subject_of
from agentboundary.verifier.findings import FINDINGS_PER_CODE, Finding

if TYPE_CHECKING:
    from agentboundary.tlog.timestamps import TimeAuthority


class ExpectedLedger(NamedTuple):
    origin: str
    name: str | None
    owner: str | None


class Trust(NamedTuple):
    keys: Sequence[VerifierKey] = ()
    demands_signature: bool = False
    """Whether evidence that none of the keys signed is a failure."""
    earlier: Sequence[Checkpoint] = ()
    """Checkpoints that the user kept, each of which must still hold for its ledger."""
    policies: Sequence[PolicySet] = ()
    """Approved sets of policies, which replace a ledger's own. Each receipt must agree with one of them."""
    witnesses: Sequence[WitnessKey] = ()
    quorum: int | None = None
    """How many of the witnesses must have cosigned each receipt. None means all."""
    time_authorities: "Sequence[TimeAuthority]" = ()
    """One of them must have stamped each receipt."""
    anchored_within: float | None = None
    """The most seconds that may lie between a receipt's date and its first anchor."""
    anchoring_began: int | None = None
    """The instant from which the wait counts for a receipt that is dated earlier."""
    allows_late_imports: bool = True
    """Whether a receipt that says it was imported may wait longer than `anchored_within`."""
    witnessed: Sequence[ParsedAnchor] = ()
    """The lines of witnesses' lists. Each listed ledger must be there, and begin as the witness saw it."""
    key_changes: Sequence[KeyChange] = ()
    """Those that are known, whether or not they count."""
    owners: Mapping[bytes, str] = {}
    """By public key, whose it is."""
    stolen: Mapping[bytes, str] = {}
    """By public key, the time since which somebody else may have had it."""
    expected: Sequence[ExpectedLedger] = ()
    accepted: Sequence[Acceptance] = ()
    approvers: Mapping[str, Sequence[str]] = {}
    """By approver's id, the texts of their public keys."""
    draft: str | None = None
    """The name of the trust file, if nobody has confirmed it yet."""

    @property
    def demands_checkpoint(self) -> bool:
        """Whether receipts without a checkpoint are a failure."""
        return any(
            (self.demands_signature, self.earlier, self.witnesses, self.time_authorities, self.witnessed)
        )

    @property
    def findings_per_code(self) -> int:
        """How many findings of a code are kept: enough that the accepted ones hide no others."""
        return FINDINGS_PER_CODE + len(self.accepted)

    @property
    def judges_each_receipt(self) -> bool:
        """Whether it demands something that only the receipts themselves can show."""
        return bool(self.policies or self.approvers) or self.anchored_within is not None

    def accepts(self, finding: Finding) -> bool:
        subject = subject_of(finding)
        return any(each.subject == subject for each in self.accepted)


def parse_key(text: str) -> VerifierKey:
    """Parses a key that the user gave, with a hint for the usual mistake."""
    if os.path.isfile(text):
        raise InputError(f"{printable(text, 140)} is a file; pass the key that is in it, not its name")
    return VerifierKey.parse(text)


def read_time_authority(path: Path, name: str | None = None) -> "TimeAuthority":
    """Reads a PEM file with an authority's root certificate, and any that lead to it."""
    from agentboundary.tlog.timestamps import TimeAuthority  # slow to import

    try:
        with path.open("rb") as file:
            return TimeAuthority.parse(with_unix_line_ends(file.read(MAX_DOCUMENT_BYTES)), name)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: not a time authority's certificate: {error}") from None


def read_checkpoint(path: Path, keys: Sequence[VerifierKey]) -> Checkpoint:
    """Reads a kept checkpoint, alone or in a ledger. It is believed unless its signature shows damage."""
    data, _ = kept_checkpoint(path)
    try:
        return parse_checkpoint(data, keys)
    except InputError as error:
        raise InputError(f"{path}: not a checkpoint that --since can use: {error}") from None


def parse_checkpoint(data: bytes, keys: Sequence[VerifierKey]) -> Checkpoint:
    note = Note.parse(normalize_pasted(data))
    if any(names_log_key(note, key) and not is_signed_by_log_key(note, key) for key in keys):
        raise InputError("its signature is wrong")
    return Checkpoint.parse(note)
