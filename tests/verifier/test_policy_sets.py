"""A ledger records each policy set, and `verify` holds every action to one that was recorded before it."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import Boundary, compute_arguments_hash, verify
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import load_policies, make_policy
from agentboundary.receipt.canonical import canonical_json
from tests.ledger.support import POLICIES, assert_verified, entries, fill, leaves_in, receipts_in
from tests.receipt.samples import make_receipt
from tests.report.pages import contents_of
from tests.verifier.test_approved_policies import DOWNGRADE, ENTRIES, LARGE, MISMATCH, ROUTINE, record


def pay(boundary, amount):
    return boundary.describe("pay.refund", {"amount": amount}, system="pay.example")


def claiming(policies, amount, number=0):
    """The entry that a boundary with those policies would write."""
    policy, decision, _ = load_policies(policies).evaluate("pay.refund", arguments := {"amount": amount})
    changes = {
        "tool.capability": "pay.refund",
        "policy": {"name": policy.name, "version": policy.version, "decision": decision},
        "arguments_hash": compute_arguments_hash(arguments),
        "execution.status": "blocked",
    }
    return Entry(make_receipt(changes, number=number), canonical_json(arguments))


def sets_in(report):
    listed = report.to_json()["ledgers"][0]["policy_sets"]
    return [([policy["name"] for policy in one["policies"]], one["receipts"]) for one in listed]


def proof_of(ledger, receipt, path):
    with open_ledger(ledger) as reader:
        path.write_text(make_proof(reader, receipt["receipt_id"], with_arguments=True))
    return path


def test_a_set_is_recorded_once_for_each_order(tmp_path):
    for policies in ([LARGE, ROUTINE], [LARGE, ROUTINE], [ROUTINE, LARGE], [LARGE, ROUTINE]):
        record(tmp_path, policies, 900)
        (tmp_path / "journal").unlink()
    assert (len(leaves_in(tmp_path)), len(list((tmp_path / "policies").iterdir()))) == (6, 2)
    assert_verified(tmp_path, 4)
    assert sets_in(verify(tmp_path)) == [(["large", "routine"], 3), (["routine", "large"], 1)]


def test_an_empty_set_is_recorded_only_if_it_judges(tmp_path):
    fill(tmp_path, 1)
    Boundary(tmp_path).close()
    assert len(leaves_in(tmp_path)) == 2
    record(tmp_path, [], 5)
    assert sets_in(verify(tmp_path))[1:] == [([], 1)]


def test_interleaved_slow_and_detached_actions_raise_no_alarm(tmp_path):
    with Boundary(tmp_path, [ROUTINE]) as old:
        slow = old.begin(pay(old, 900))
        old.detach(old.judge(pay(old, 901)), "call")
        record(tmp_path, [LARGE, ROUTINE], 5, 900)
        old.begin(pay(old, 902)).finish()
        old.begin(pay(old, 7), make_policy(ENTRIES[2])).finish()
        slow.finish()
    with Boundary(tmp_path) as other:
        other.resume("call").finish()
    assert_verified(tmp_path, 6)
    assert sets_in(verify(tmp_path)) == [(["routine"], 3), (["large", "routine"], 2), (["small"], 1)]


_SETS = st.lists(st.sampled_from(ENTRIES), unique_by=id, max_size=4)
_STEPS = st.tuples(_SETS, st.sampled_from([None, 5, 50, 200, 900, "x"]))


@settings(max_examples=60)
@given(first=_SETS, steps=st.lists(_STEPS, min_size=1, max_size=6))
def test_exactly_the_receipts_that_no_earlier_set_gives_fail_in_the_ledger_and_in_proofs(first, steps):
    """A step without an amount records its set. One with an amount claims that set's decision."""
    recorded, is_wrong = [first], {}
    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "ledger")) as ledger:
        ledger.add_policies(first)
        for number, (policies, amount) in enumerate(steps):
            if amount is None:
                ledger.add_policies(policies)
                recorded.append(policies)
                continue
            ledger.append([entry := claiming(policies, amount, number)])
            possible = [claiming(one, amount).draft["policy"] for one in recorded]
            is_wrong[entry.draft["receipt_id"]] = entry.draft["policy"] not in possible
        report = verify(ledger.path)
        failed = [finding for finding in report.findings if finding.severity == "fail"]
        assert [finding.receipt_id for finding in failed] == [key for key in is_wrong if is_wrong[key]]
        assert {finding.code for finding in failed} <= {MISMATCH, DOWNGRADE}
        for receipt in receipts_in(ledger.path):
            proved = verify(proof_of(ledger.path, receipt, Path(folder, "one.tlog-proof")))
            assert (proved.verdict, proved.level) == (
                ("failed", 3) if is_wrong[receipt["receipt_id"]] else ("verified", 4)
            )


def test_without_the_arguments_only_what_needs_them_is_unchecked(tmp_path):
    with Ledger(tmp_path) as ledger:
        ledger.add_policies([LARGE, ROUTINE])
        ledger.append([claiming([ROUTINE], 900)])
        assert verify(tmp_path).counts == {MISMATCH: 1}
        (tmp_path / "arguments.jsonl").unlink()
        report = verify(tmp_path)
        assert (report.verdict, report.level) == ("verified", 2)
        assert "policy decision: the arguments are needed" in report.not_checked[-1]
        ledger.add_policies([ENTRIES[4], ENTRIES[2]])
        ledger.append([Entry(claiming([ENTRIES[2]], 5, 1).draft)])
        assert verify(tmp_path).counts[MISMATCH] == 1


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("condition", [{}, {"when": "true"}])
def test_a_set_counts_from_its_own_line_in_a_long_ledger(tmp_path, jobs, condition):
    with Ledger(tmp_path) as ledger:
        ledger.add_policies(POLICIES[1:])
        ledger.append(entries(range(6001)))
        ledger.add_policies([POLICIES[0] | condition])
        ledger.append(entries(range(6001, 12_000)))
    report = verify(tmp_path, jobs=jobs)
    assert (report.receipts, report.counts) == (12_000, {DOWNGRADE: 6001})
    assert [finding.line for finding in report.findings] == list(range(2, 22))
    assert sets_in(report) == [(["drops", "deploys"], 0), (["refunds"], 5999)]


def test_every_report_lists_the_sets_with_their_periods(tmp_path, cli):
    ledger = record(record(tmp_path / "ledger", [ROUTINE], 1, 2), [LARGE | {"name": "<b>"}, ROUTINE], 3)
    first, second, third = (receipt["issued_at"] for receipt in receipts_in(ledger))
    lines = [f"routine v1: 2 receipts, {first} to {second}", f"<b> v1, routine v1: 1 receipt, {third}"]
    shown = cli("verify", ledger, "--html", tmp_path / "page.html").stdout
    assert f"  Policy sets:\n    {lines[0]}\n    {lines[1]}\n" in shown
    assert contents_of(tmp_path / "page.html").ledger_lines[:2] == lines[:2]
    listed = json.loads(cli("verify", ledger, "--json").stdout)["ledgers"][0]["policy_sets"]
    assert [(one["index"], one["first"], one["last"]) for one in listed] == [
        (0, first, second),
        (3, third, third),
    ]
    proofs = [
        proof_of(ledger, one, tmp_path / f"{n}.tlog-proof") for n, one in enumerate(receipts_in(ledger))
    ]
    for report in (verify(ledger, policies=[ROUTINE]), verify(proofs)):
        assert sets_in(report) == [(["routine"], 2), (["<b>", "routine"], 1)]


def test_a_proof_shows_no_policy_that_comes_after_its_own(tmp_path):
    fill(ledger := tmp_path / "ledger", 1)
    with open_ledger(proof_of(ledger, receipts_in(ledger)[0], tmp_path / "proof")) as proof:
        assert proof.policies == POLICIES[:1]
