"""Builds receipts in two steps: a producer drafts one, and the ledger seals it in chain order."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from agentboundary.errors import InputError
from agentboundary.receipt.canonical import encode_plain
from agentboundary.receipt.provenance import OBSERVED, completeness_score
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, schema_validator, validate_receipt

Receipt = dict[str, Any]

_LINK_PROVENANCE = {"prior_receipt.receipt_id": OBSERVED, "prior_receipt.receipt_hash": OBSERVED}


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
    draft.pop("prior_receipt", None)
    if prior is not None and draft["version"] == V0_2:
        draft["prior_receipt"] = {"receipt_id": prior["receipt_id"], "receipt_hash": prior["receipt_hash"]}
        if "provenance" in draft:
            draft["provenance"] = draft["provenance"] | _LINK_PROVENANCE
    draft["receipt_hash"] = "0" * 64
    try:
        if not schema_validator(RECEIPT_SCHEMAS[draft["version"]]).is_valid(draft):
            raise ValueError
        del draft["receipt_hash"]
        if "provenance" in draft:
            score = completeness_score(draft)
            draft["completeness_score"] = int(score) if score.is_integer() else score
        # The fast encoder is safe here: names are ASCII, and the only number has three decimals.
        body = encode_plain(draft)
    except (ValueError, TypeError):
        raise InputError(f"cannot make a valid receipt: {'; '.join(validate_receipt(draft))}") from None
    draft["receipt_hash"] = digest = sha256(body).hexdigest()
    # The hash sorts just before the receipt's own id, and no later member has a name like that.
    cut = body.rindex(b',"receipt_id":"')
    return b'%b,"receipt_hash":"%b"%b' % (body[:cut], digest.encode(), body[cut:])
