"""Builds receipts in two steps: a producer drafts one, and the ledger seals it in chain order."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from msgspec import Raw

from agentboundary.errors import InputError
from agentboundary.receipt.canonical import encode_plain
from agentboundary.receipt.provenance import OBSERVED, completeness_score, shape_of
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, schema_validator, validate_receipt

Receipt = dict[str, Any]

_LINK_PROVENANCE = {"prior_receipt.receipt_id": OBSERVED, "prior_receipt.receipt_hash": OBSERVED}
_MOST_SHAPES, _MOST_FOR_A_SHAPE = 256, 16


class _SealedProvenance(NamedTuple):
    drafted: dict[str, str]
    complete: dict[str, str]
    encoded: Raw
    score: float


_recent_provenance: dict[object, tuple[_SealedProvenance, ...]] = {}


def draft_receipt(
    *,
    receipt_id: str,
    issued_at: str,
    actor: dict[str, str],
    agent: dict[str, str],
    tool: dict[str, str],
    target: dict[str, str],
    arguments_hash: str,
    policy: dict[str, str],
    execution: dict[str, str],
    approval: dict[str, Any] | None = None,
    provenance: dict[str, str] | None = None,
    version: str = V0_2,
) -> Receipt:
    """Returns a receipt without the link, score and hash, which depend on its place in a chain."""
    draft: Receipt = {
        "version": version,
        "receipt_id": receipt_id,
        "issued_at": issued_at,
        "actor": actor,
        "agent": agent,
        "tool": tool,
        "target": target,
        "arguments_hash": arguments_hash,
        "policy": policy,
        "execution": execution,
    }
    if approval is not None:
        draft["approval"] = approval
    if provenance is not None:
        draft["provenance"] = provenance
    return draft


def seal_receipt(draft: Receipt, prior: Mapping[str, Any] | None) -> bytes:
    """Adds the link, score and hash to the draft, checks the schema, and returns the canonical form."""
    if prior is not None and draft["version"] == V0_2:
        draft["prior_receipt"] = {"receipt_id": prior["receipt_id"], "receipt_hash": prior["receipt_hash"]}
    else:
        draft.pop("prior_receipt", None)
    draft["receipt_hash"] = "0" * 64
    members = draft.copy()
    if has_provenance := "provenance" in draft:
        members["provenance"] = {}  # it is half of a receipt, and is checked once for all that share it
    try:
        _require_valid(members)
        if has_provenance:
            _, complete, members["provenance"], score = _sealed_provenance(draft)
            draft["provenance"] = complete.copy()
            draft["completeness_score"] = members["completeness_score"] = score
        del members["receipt_hash"]
        # The fast encoder is safe here: names are ASCII, and the only number has three decimals.
        body = encode_plain(members)
    except (ValueError, TypeError):
        raise InputError(f"cannot make a valid receipt: {'; '.join(validate_receipt(draft))}") from None
    draft["receipt_hash"] = digest = sha256(body).hexdigest()
    # The hash sorts just before the receipt's own id, and no later member has a name like that.
    before, name, after = body.rpartition(b'"receipt_id":"')
    return b"".join((before, b'"receipt_hash":"', digest.encode(), b'",', name, after))


def _require_valid(receipt: Receipt) -> None:
    if not schema_validator(RECEIPT_SCHEMAS[receipt["version"]]).is_valid(receipt):
        raise ValueError


def _sealed_provenance(draft: Receipt) -> _SealedProvenance:
    """Checks, completes, encodes and scores the provenance of a draft that is otherwise valid."""
    drafted, shape = draft["provenance"], shape_of(draft)
    recent = _recent_provenance.get(shape, ())
    for sealed in recent:
        if sealed.drafted == drafted:
            return sealed
    _require_valid(draft)
    complete = drafted | _LINK_PROVENANCE if "prior_receipt" in draft else dict(drafted)
    score = completeness_score(draft | {"provenance": complete})
    encoded = Raw(encode_plain(complete))
    sealed = _SealedProvenance(dict(drafted), complete, encoded, int(score) if score.is_integer() else score)
    if len(_recent_provenance) >= _MOST_SHAPES:
        _recent_provenance.clear()
    _recent_provenance[shape] = (sealed, *recent)[:_MOST_FOR_A_SHAPE]
    return sealed
