"""Provenance and the completeness score."""

from collections.abc import Mapping
from typing import Any

import msgspec

from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, load_schema

OBSERVED, INFERRED, SYNTHESIZED = "observed", "inferred", "synthesized"
LEAF_PATHS: tuple[str, ...] = tuple(
    load_schema(RECEIPT_SCHEMAS[V0_2])["properties"]["provenance"]["properties"]
)

_WEIGHTS = {OBSERVED: 2, INFERRED: 1, SYNTHESIZED: 0}
_STEPS = {path: path.split(".") for path in LEAF_PATHS}
_encode_as_ordered = msgspec.json.Encoder().encode
_scores: dict[object, float] = {}


def present_leaves(receipt: Mapping[str, Any]) -> list[str]:
    """Lists the `LEAF_PATHS` that the receipt has."""
    return [path for path, steps in _STEPS.items() if _has(receipt, steps)]


def shape_of(receipt: Mapping[str, Any]) -> tuple[object, ...]:
    """A value that two valid receipts share only if they have the same leaves. It is quicker than listing them."""
    approval = receipt.get("approval")
    return (
        len(receipt["actor"]),
        len(receipt["agent"]),
        len(receipt["tool"]),
        len(receipt["target"]),
        approval and (*approval, *approval["approver"]),
        "prior_receipt" in receipt,
        *receipt["execution"],
    )


def completeness_score(receipt: Mapping[str, Any]) -> float:
    """Computes a valid receipt's score from its provenance. Without provenance it is 0."""
    provenance = receipt.get("provenance", {})
    shape = _encode_as_ordered(provenance), shape_of(receipt)  # an emitter repeats a few of these
    if (score := _scores.get(shape)) is None:
        if len(_scores) >= 4096:
            _scores.clear()
        weights = [_WEIGHTS[provenance.get(path, SYNTHESIZED)] for path in present_leaves(receipt)]
        score = _scores[shape] = sum(weights) * 1000 // (2 * len(weights)) / 1000
    return score


def _has(value: Mapping[str, Any], steps: list[str]) -> bool:
    for step in steps:
        if step not in value:
            return False
        value = value[step]
    return True
