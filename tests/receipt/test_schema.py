import json
import re
import uuid
from datetime import UTC, datetime, timedelta, timezone

import jsonschema
import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import InputError, check_conformance, validate_receipt
from agentboundary.bundled import SCHEMAS
from agentboundary.receipt.builder import seal_receipt
from agentboundary.receipt.ids import derived_receipt_id, new_receipt_id
from agentboundary.receipt.provenance import LEAF_PATHS, completeness_score, present_leaves
from agentboundary.receipt.times import SECOND, format_time, instant
from tests.receipt.samples import (
    ARGUMENTS,
    NOW,
    OMIT,
    edited,
    json_values,
    make_full_receipt,
    make_receipt,
    paths_in,
)

FULL = make_full_receipt()
V0_1 = edited(FULL, dict.fromkeys(("prior_receipt", "provenance", "completeness_score"), OMIT))
V0_1["version"] = "agentboundary/v0.1"

FORMATS = jsonschema.FormatChecker(["uuid"])


@FORMATS.checks("date-time", raises=ValueError)
def is_time(text):
    """`jsonschema` has no checker of its own for this format."""
    shape = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"
    return not isinstance(text, str) or bool(re.fullmatch(shape, text) and datetime.fromisoformat(text))


def other_engine(folder, version):
    schema = json.loads((folder / f"action-receipt-{version.partition('/')[2]}.json").read_text())
    return jsonschema.Draft202012Validator(schema, format_checker=FORMATS)


@st.composite
def mutants(draw):
    receipt = draw(st.sampled_from([FULL, V0_1, edited(FULL, {"approval": OMIT})]))
    likely = [
        OMIT,
        "",
        "require-approval",
        "blocked",
        "observed",
        NOW,
        NOW + "\n",
        "a" * 64,
        "A" * 64,
        1,
        1.5,
        {},
    ]
    path = draw(st.sampled_from([p for p in paths_in(receipt) if p != "version"]))
    value = draw(st.sampled_from(likely) | json_values)
    if draw(st.integers(0, 9)) == 0 and value is not OMIT:
        path += "_unknown"
    return edited(receipt, {path: value})


@pytest.mark.parametrize("file", sorted(SCHEMAS.glob("*.json")), ids=lambda file: file.name)
def test_each_schema_is_a_valid_schema(file):
    assert jsonschema.Draft202012Validator(jsonschema.Draft202012Validator.META_SCHEMA).is_valid(
        json.loads(file.read_text())
    )


@settings(max_examples=500)
@given(mutants())
def test_both_schema_engines_agree(receipt):
    assert (validate_receipt(receipt) == []) == other_engine(SCHEMAS, receipt["version"]).is_valid(receipt)


@settings(max_examples=300)
@given(receipt=mutants())
def test_our_schemas_accept_what_upstreams_accept(external, receipt):
    theirs = other_engine(external / "upstream/schemas", receipt["version"])
    assert (validate_receipt(receipt) == []) == theirs.is_valid(receipt)


def test_a_refused_approval_can_be_recorded_unlike_upstream(external):
    refused = make_receipt({"policy.decision": "require-approval", "execution.status": "blocked"})
    assert validate_receipt(refused) == []
    assert not other_engine(external / "upstream/schemas", refused["version"]).is_valid(refused)


@pytest.mark.parametrize("path", [p for p in paths_in(FULL) if p.endswith(("_hash", "receipt_id", "_at"))])
def test_a_trailing_newline_is_refused(path):
    value = FULL
    for step in path.split("."):
        value = value[step]
    receipt = edited(FULL, {path: value + "\n"})
    assert validate_receipt(receipt)[0].startswith(path)
    assert not other_engine(SCHEMAS, FULL["version"]).is_valid(receipt)


@pytest.mark.parametrize(
    "value", [None, [], "text", {}, {"version": []}, {"version": "v9"}, {"version": object()}]
)
def test_what_is_no_receipt_gets_a_reason(value):
    assert len(validate_receipt(value)) == 1


def test_every_rfc_3339_form_is_valid_and_keeps_its_order():
    ascending = [
        "0000-01-01T00:00:00Z",
        "2016-12-31T23:59:59.999999998Z",
        "2016-12-31t23:59:59.999999999z",
        "2016-12-31T23:59:60Z",
        "2016-12-31T18:59:60.1-05:00",
        "2017-01-01T05:29:60.9+05:30",
        "2017-01-01T00:00:00-00:00",
        "2016-12-31T23:30:00.000000000001-00:30",
        "9999-12-31T23:59:59-23:59",
    ]
    assert all(validate_receipt(make_receipt({"issued_at": text})) == [] for text in ascending)
    assert sorted(set(map(instant, ascending))) == list(map(instant, ascending))


@given(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1)), st.integers(-1439, 1439))
def test_instants_agree_with_datetime(moment, offset):
    moment = moment.replace(tzinfo=timezone(timedelta(minutes=offset)))
    microseconds = (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
    assert instant(moment.isoformat()) == instant(format_time(moment)) == microseconds * SECOND // 10**6


def test_ids_are_uuids_of_the_stated_versions():
    assert uuid.UUID(new_receipt_id()).version == 8
    assert uuid.UUID(derived_receipt_id("a", "b")).version == 8
    assert derived_receipt_id("a", "b") == derived_receipt_id("a", "b") != derived_receipt_id("ab")


def test_twelve_observed_and_five_inferred_score_0_852():
    receipt = make_receipt()
    leaves = present_leaves(receipt)
    receipt["provenance"] = dict.fromkeys(leaves[:12], "observed") | dict.fromkeys(leaves[12:], "inferred")
    assert (len(leaves), completeness_score(receipt)) == (17, 0.852)
    assert present_leaves(FULL) == list(LEAF_PATHS) and len(LEAF_PATHS) == 30


def test_the_score_follows_every_leaf_that_can_be_absent():
    for listed in LEAF_PATHS:
        for path in paths_in(FULL):
            receipt = edited(FULL, {path: OMIT}) | {"provenance": {listed: "observed"}}
            if not validate_receipt(receipt):
                leaves = present_leaves(receipt)
                assert completeness_score(receipt) == (listed in leaves) * 1000 // len(leaves) / 1000


@given(st.text(min_size=1) | st.just('x","receipt_id":"'))
def test_a_sealed_receipt_is_canonical_and_hashes_to_its_hash(text):
    draft = edited(FULL, {"tool.name": text, "target.system": text})
    line = seal_receipt(draft, V0_1)
    assert line == rfc8785.dumps(draft)
    assert check_conformance(json.loads(line), 3, arguments=ARGUMENTS) == []


@pytest.mark.parametrize("change", [{"target.environment": "production"}, {"actor.id": "\ud800"}])
def test_an_invalid_receipt_is_never_sealed(change):
    with pytest.raises(InputError, match="cannot make a valid receipt"):
        seal_receipt(edited(FULL, change), None)
