"""A log's shortcuts give what the strict parser and the checks on one receipt give, on odd and damaged input."""

import json
import random
import re
import uuid
from collections import Counter
from contextlib import suppress

import pytest

from agentboundary import InputError, check_conformance, compute_arguments_hash, compute_receipt_hash, verify
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import InvalidJson, parse_arguments, parse_json
from agentboundary.receipt.provenance import completeness_score, present_leaves
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_1, V0_2, load_schema, schema_problems
from agentboundary.verifier import shapes
from agentboundary.verifier.trust import Trust
from tests.receipt.samples import (
    APPROVAL,
    NOW,
    OMIT,
    POLICY,
    arguments_lines,
    edited,
    json_lines,
    make_chain,
    make_full_receipt,
    make_receipt,
    paths_in,
)

POLICIES = [POLICY, {"name": "deploys", "version": "1", "rule": "require-approval", "capabilities": ["x"]}]
PATHS = [*paths_in(make_full_receipt()), "extra", "actor.extra", "approval.approver.extra"]
VALUES = [
    OMIT,
    *(None, True, 0, 1, 0.5, 1e-7, [], {}, {"id": "x"}, {"receipt_id": "inferred"}, APPROVAL),
    *(
        "",
        "x",
        '"\\\n\x7f\u2028😀',
        "human",
        "dev",
        "blocked",
        "failure",
        "deny",
        "require-approval",
        "deploys",
    ),
    *(V0_1, V0_2, NOW, "2026-06-13T00:00:00+02:00", "2026-02-30T00:00:00Z", NOW + "\n"),
    *("a" * 64, "A" * 64, "a" * 63, "a" * 64 + "\n", str(uuid.NAMESPACE_URL).upper(), uuid.NAMESPACE_URL.hex),
]
ACROSS_RECEIPTS = {"LEVEL_4_BROKEN_CHAIN", "LEVEL_4_RECEIPT_ID_REPLAY", "LEVEL_4_APPROVAL_REPLAY"}
INSERTS = [
    b" ",
    b'"',
    b"\\",
    b",",
    b"0",
    b"e0",
    b"\xff",
    b"\\ud800",
    b"\\u0022",
    b"\\u0061",
    b"\0",
    b"}",
    b"null",
]


@pytest.fixture(autouse=True)
def every_finding_is_shown(monkeypatch):
    monkeypatch.setattr(Trust, "findings_per_code", 10**6)


def scored(receipt):
    receipt = receipt | {"provenance": dict.fromkeys(present_leaves(make_full_receipt()), "observed")}
    receipt["provenance"]["receipt_id"] = "inferred"
    return receipt | {"completeness_score": completeness_score(receipt)}


def spelt(chance, value):
    """One of the ways to write a value on one line, now and then with a repeated member or other damage."""
    text = chance.choice(
        [
            canonical_json(value),
            json.dumps(value).encode(),
            json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(),
        ]
    )
    members = list(re.finditer(rb'"[\w.]*": ?("[^"\\]*"|[-\d.e]+|\{[^{}]*\})', text))
    if members and chance.random() < 0.1:
        member = chance.choice(members)
        twin = chance.choice([member[0], text[member.start() : member.start(1)] + b'"x"'])
        text = text[: member.start()] + twin + b"," + text[member.start() :]
    if chance.random() < 0.1:
        at = chance.randrange(1, len(text))
        text = text[:at] + chance.choice(INSERTS) + text[at + chance.randrange(2) :]
    return text + chance.choice([b"\n", b"\n", b"\r\n"])


def odd_receipts(chance):
    """Sound receipts, then each with every single change, in any order, and some with several."""
    bases = [
        make_receipt(),
        make_receipt({"version": V0_1}),
        make_receipt(
            {
                "tool.capability": "x",
                "policy.name": "deploys",
                "policy.decision": "require-approval",
                "execution.status": "blocked",
            }
        ),
        scored(make_receipt(prior=make_receipt())),
        scored(make_receipt({"approval": APPROVAL})),
        scored(make_full_receipt()),
    ]
    changes = [(path, value) for path in PATHS for value in VALUES]
    cases = [(base, [change]) for base in bases for change in changes]
    cases += [(chance.choice(bases), chance.choices(changes, k=chance.choice([0, 2]))) for _ in range(1500)]
    for base, chosen in [*((base, []) for base in bases), *chance.sample(cases, len(cases))]:
        receipt = base | {"receipt_id": str(uuid.UUID(int=chance.getrandbits(128)))}
        for path, value in chosen:
            with suppress(KeyError, TypeError):
                receipt = edited(receipt, {path: value})
        if receipt.get("receipt_hash") == base["receipt_hash"]:
            receipt["receipt_hash"] = compute_receipt_hash(receipt)
        yield spelt(chance, receipt)


def failures(findings):
    return {one.code for one in findings if one.severity == "fail"} - ACROSS_RECEIPTS


def by_line(report, name):
    lines = {}
    for finding in report.findings:
        if finding.file.endswith(name):
            lines.setdefault(finding.line, []).append(finding)
    return lines


def test_each_line_gets_the_findings_of_that_receipt_alone(tmp_path):
    minimum, lines = 0.97, [*json_lines(make_chain(2)).splitlines(True), *odd_receipts(random.Random(0))]
    (tmp_path / "log").write_bytes(b"".join(lines))
    found = by_line(verify(tmp_path / "log", policies=POLICIES, min_completeness=minimum, jobs=1), "log")
    kinds = Counter()
    for number, line in enumerate(lines, 1):
        try:
            receipt = parse_json(line)
        except InvalidJson:
            expected = {"INVALID_JSON"}
        else:
            expected = failures(
                check_conformance(receipt, 4, policies=POLICIES, minimum_completeness=minimum)
            )
        assert failures(found.get(number, ())) == expected, line
        if read := shapes.read_known(line):
            assert read[2:] == (receipt.pop("receipt_hash"), canonical_json(receipt))
        kinds.update([*expected, "quick" if read else "strict"])
    assert min(kinds[kind] for kind in ("quick", "INVALID_JSON", "SCHEMA_INVALID")) > 400
    assert len(kinds) >= 10


@pytest.mark.parametrize("digits", ["9007199254740993", "1" * 30, "1" * 400])
def test_a_long_number_is_not_taken_for_the_string_of_its_digits(tmp_path, digits):
    lines = json_lines(make_chain(2, {number: {"target.resource_id": digits} for number in (0, 1)}))
    (tmp_path / "log").write_bytes(digits.encode().join(lines.rsplit(f'"{digits}"'.encode(), 1)))
    [finding] = verify(tmp_path / "log", jobs=1).findings
    assert (finding.code, finding.line) == ("SCHEMA_INVALID", 2)
    assert "target.resource_id" in finding.message


def test_the_older_schema_gives_each_of_its_members_the_syntax_of_the_newer():
    """One parser reads both."""

    def syntax(schema):
        if not isinstance(schema, dict):
            return schema
        return {name: syntax(member) for name, member in schema.items() if name != "description"}

    older, newer = (syntax(load_schema(RECEIPT_SCHEMAS[version])) for version in (V0_1, V0_2))
    del older["properties"]["version"]
    for part in ("properties", "$defs"):
        assert older[part].items() <= newer[part].items()
    related = {"if", "then", "dependentRequired"}  # a new one may need a place in the key of a shape
    plain = {"$schema", "title", "type", "required", "additionalProperties", "properties", "$defs"}
    assert {*older, *newer} == plain | related


def test_each_line_of_arguments_is_read_as_the_strict_parser_reads_it(tmp_path):
    chance, receipts, lines, expected = random.Random(0), [], [], []
    leaves = [
        1,
        -0.0,
        1.0,
        0.0001,
        1e21,
        2**53,
        2**70,
        'é"\n',
        None,
        {"\uffff": 1, "😀": 2},
        {"a": [{"a": 1}]},
    ]
    for number in range(2000):
        arguments = {name: chance.choice(leaves) for name in chance.sample("abc", chance.randrange(4))}
        receipt_id = make_receipt(number=number)["receipt_id"]
        more = chance.choice([{}, {}, {}, {"openings": None}, {"openings": {}}, {"openings": 1}, {"z": 1.0}])
        lines.append(line := spelt(chance, {"receipt_id": receipt_id, "arguments": arguments} | more))
        try:
            entry = parse_arguments(line)
            expected.append({"SCHEMA_INVALID"} if schema_problems("arguments-record", entry) else set())
        except InputError:
            expected.append({"INVALID_JSON"})
        if not expected[-1]:
            stated = {
                "receipt_id": entry["receipt_id"],
                "arguments_hash": compute_arguments_hash(entry["arguments"]),
            }
            receipts.append(make_receipt(stated))
    (tmp_path / "log").write_bytes(json_lines(receipts))
    (tmp_path / "stored").write_bytes(arguments_lines([make_receipt(number=-1)] * 2) + b"".join(lines))
    report = verify(tmp_path / "log", arguments=tmp_path / "stored", jobs=1)
    found = by_line(report, "stored")
    assert [failures(found.get(number, ())) for number in range(3, len(lines) + 3)] == expected
    assert not by_line(report, "log")
    assert 1000 < len(receipts) < 1800
