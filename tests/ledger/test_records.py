"""What a ledger records about itself is kept apart from its actions, in both directions."""

import json
import shutil
import subprocess
from base64 import b64decode, b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import Boundary, InputError, verify
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.errors import LedgerAltered
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.capabilities import mcp_capability, tool_capability
from benchmarks.harness import UPSTREAM, python_environment
from tests.ledger.support import (
    POLICIES,
    assert_verified,
    fill,
    leaves_in,
    receipts_in,
    replace_in,
    rewrite,
    rewrite_record,
    sign_again,
)
from tests.ledger.test_format_1 import FORMAT_1_KEY, SAMPLES
from tests.receipt.samples import make_receipt

RESERVED = "agentboundary.ledger.policies"
ANYTHING = [{"name": "all", "version": "1", "rule": "allow", "capabilities": ["*"]}]
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.text("a0", max_size=2),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["policies", "open", "receipt", "content"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.fixture
def ledger(tmp_path):
    fill(tmp_path / "ledger", 2)
    return tmp_path / "ledger"


def outcome(path):
    report = verify(path)
    return report.verdict, report.receipts, report.counts


def test_no_action_can_take_a_reserved_capability(tmp_path):
    entry = Entry(make_receipt({"tool.capability": RESERVED}))
    with Boundary(tmp_path, ANYTHING) as boundary:
        for attempt in (
            lambda: boundary.call(RESERVED, pytest.fail, {}, system="x"),
            lambda: boundary.action(RESERVED, system="x")(pytest.fail),
            lambda: boundary.ledger.append([entry]),
            lambda: boundary.ledger.append([entry], skip_known=True),
            lambda: boundary.ledger.write_intent(entry),
            lambda: boundary.ledger.complete_intents([entry]),
            lambda: boundary.ledger.append([Entry(leaves_in(tmp_path)[0])]),
        ):
            with pytest.raises(InputError, match="kept for what a ledger records about itself"):
                attempt()
        boundary.call("mail.send", dict, {"text": RESERVED}, system=RESERVED)
    assert_verified(tmp_path, 1)


@pytest.mark.parametrize("tool", [RESERVED, "mcp__agentboundary__ledger.key", "..agentboundary.ledger.key"])
def test_no_name_of_a_tool_or_server_leads_to_one(tool):
    for capability in (tool_capability("claude-code", tool), mcp_capability("agentboundary", tool)):
        assert capability.startswith(("claude-code.", "mcp."))


@pytest.mark.parametrize(
    "change",
    [
        {"actor": {"type": "agent", "id": "agent:support"}},
        {"execution": {"status": "success", "completed_at": "2027-01-01T00:00:00Z", "result_ref": "re_1"}},
        {"tool": {"name": "stripe", "capability": RESERVED}},
        {"provenance": {"receipt_id": "inferred"}},
    ],
)
def test_a_receipt_that_only_resembles_a_record_is_an_action_that_fails(ledger, change):
    leaves = leaves_in(ledger)
    rewrite(ledger, [*leaves, leaves[0] | {"receipt_id": "00000000-0000-4000-8000-000000000000"} | change])
    sign_again(ledger, load_or_create_key())
    for policies in (None, ANYTHING + POLICIES):
        report = verify(ledger, policies=policies)
        assert (report.verdict, report.receipts, report.counts["CAPABILITY_RESERVED"]) == ("failed", 3, 1)
    with open_ledger(ledger) as reader:
        assert len(list(reader.receipts())) == 3


def test_log_shows_records_only_when_asked(ledger, cli):
    def listed(*options):
        return list(map(json.loads, cli("log", ledger, "--json", *options).stdout.splitlines()))

    assert listed() == listed("--last", 9) == receipts_in(ledger)
    assert listed("--records") == listed("--records", "--last", 9) == leaves_in(ledger)
    assert "own records" in cli("prove", ledger, leaves_in(ledger)[0]["receipt_id"]).stderr


def test_its_receipts_pass_as_a_bare_log(ledger):
    report = verify(ledger / "receipts.jsonl", arguments=ledger / "arguments.jsonl", policies=POLICIES)
    assert (report.verdict, report.receipts, report.level) == ("consistent", 2, 4)
    assert report.not_checked == ["1 record of a ledger about itself (give the whole ledger)"]


def test_an_unknown_kind_is_never_a_pass(ledger, tmp_path):
    with Ledger(ledger) as writer:
        writer.append_record("refund", {"cents": 9000})
    assert outcome(ledger) == ("incomplete", 2, {"RECORD_UNKNOWN": 1})
    assert verify(ledger / "receipts.jsonl", policies=POLICIES).verdict == "failed"
    with open_ledger(ledger) as reader:
        (tmp_path / "one.tlog-proof").write_text(make_proof(reader, receipts_in(ledger)[0]["receipt_id"]))
    assert outcome(tmp_path / "one.tlog-proof") == ("incomplete", 1, {"RECORD_UNKNOWN": 1})


def test_a_record_that_is_not_in_the_tree_has_no_effect(ledger, tmp_path):
    shutil.copytree(ledger, fork := tmp_path / "fork")
    Boundary(fork, POLICIES[1:]).close()
    shutil.copy(fork / "records/3.json", ledger / "records")
    assert_verified(ledger, 2)
    fill(ledger, 1)
    assert_verified(ledger, 3)
    assert len(verify(ledger).to_json()["ledgers"][0]["policy_sets"]) == 1


def test_a_missing_record_is_missing_evidence_and_no_accusation(ledger):
    shutil.rmtree(ledger / "records")
    assert outcome(ledger) == ("incomplete", 2, {"RECORD_MISSING": 1, "UNSIGNED_POLICY": 3})
    assert verify(ledger).level == 3
    (ledger / "journal").unlink()
    with pytest.raises(LedgerAltered, match=r"records/0\.json was edited or removed"):
        Ledger(ledger)


def test_the_unsigned_manifest_does_not_decide_the_format(ledger):
    replace_in(ledger / "ledger.json", '"format": 2', '"format": 1')
    assert_verified(ledger, 2)


def test_no_content_signed_or_not_ends_in_a_traceback_or_a_pass(ledger, tmp_path):
    with open_ledger(ledger) as reader:
        header, extra_line, rest = make_proof(reader, receipts_in(ledger)[0]["receipt_id"]).split("\n", 2)

    @settings(max_examples=60)
    @given(_JSON, st.sampled_from(["index", "receipt", "proof", "content"]))
    def check(value, member):
        extra = json.loads(b64decode(extra_line.removeprefix("extra ")))
        if extra["records"][0][member] is not value:
            extra["records"][0][member] = value
            proof = tmp_path / "one.tlog-proof"
            proof.write_text(f"{header}\nextra {b64encode(json.dumps(extra).encode()).decode()}\n{rest}")
            with pytest.raises((InputError, AssertionError)):
                assert verify(proof)
        rewrite_record(ledger, 0, value)
        sign_again(ledger, load_or_create_key())
        assert verify(ledger).verdict == "failed"

    check()


UPSTREAM_CHECK = """
import json, sys
from agentboundary import check_conformance
hashes = {}
for receipt in map(json.loads, sys.stdin):
    found = check_conformance(receipt, 4, prior_receipt_ids=set(hashes), prior_receipt_hashes=hashes)
    print(json.dumps([check.code for check in found if check.severity == "fail"]))
    hashes[receipt["receipt_id"]] = receipt["receipt_hash"]
"""


def test_upstream_takes_the_file_of_an_upgraded_ledger_as_it_is(tmp_path):
    fill(ledger := shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger"), 1, key_file=FORMAT_1_KEY)
    command = [python_environment(UPSTREAM) / "python", "-P", "-c", UPSTREAM_CHECK]
    found = subprocess.check_output(command, input=(ledger / "receipts.jsonl").read_bytes())
    assert found.split() == [b"[]"] * 7
