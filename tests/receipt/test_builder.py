"""Sealing remembers each provenance that it has seen, which must never show in a result."""

import random

import pytest
import rfc8785

from agentboundary import InputError, compute_receipt_hash, validate_receipt
from agentboundary.receipt.builder import seal_receipt
from agentboundary.receipt.provenance import LEAF_PATHS, present_leaves
from tests.receipt.samples import OMIT, edited, make_full_receipt, make_receipt

WEIGHTS = {"observed": 2, "inferred": 1, "synthesized": 0}
OPTIONAL = ["actor.display_name", "agent.model_version", "tool.version", "target.resource_id"]
OPTIONAL += ["execution.error_code", "execution.result_ref", "approval.context", "approval.approver.role"]


def test_a_receipt_does_not_depend_on_those_sealed_before():
    chance, full = random.Random(0), make_full_receipt()
    provenances = [
        {path: chance.choice(list(WEIGHTS)) for path in chance.sample(LEAF_PATHS, 20)} for _ in range(20)
    ]
    for _ in range(1500):
        drafted, prior = chance.choice(provenances), chance.choice([None, full])
        draft = edited(full, dict.fromkeys(chance.sample(OPTIONAL, 1), OMIT) | {"provenance": drafted})
        assert seal_receipt(draft, prior) == rfc8785.dumps(draft)
        link = {f"prior_receipt.{name}": "observed" for name in ("receipt_id", "receipt_hash") if prior}
        assert draft["provenance"] == drafted | link
        weights = [WEIGHTS[draft["provenance"].get(path, "synthesized")] for path in present_leaves(draft)]
        assert draft["completeness_score"] == sum(weights) * 500 // len(weights) / 1000
        assert (validate_receipt(draft), draft["receipt_hash"]) == ([], compute_receipt_hash(draft))
        draft["provenance"].clear()  # the caller owns it


@pytest.mark.parametrize("provenance", [{"receipt_id": "guessed"}, {"moon": "observed"}, [], None])
def test_a_bad_provenance_is_refused_each_time(provenance):
    seal_receipt(make_receipt({"provenance": {"receipt_id": "observed"}}), None)
    for _ in range(2):
        with pytest.raises(InputError, match="provenance"):
            seal_receipt(make_receipt({"provenance": provenance}), None)
