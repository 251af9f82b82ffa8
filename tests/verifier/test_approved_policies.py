"""`--policies`: each receipt must be what one approved set, taken whole, would have decided."""

import json
import tempfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import ActionBlocked, Boundary, InputError, Sandbox, verify
from agentboundary.ledger.opening import open_ledger
from agentboundary.policy.actions import load_policies
from agentboundary.sandbox import unavailable_reason
from tests.ledger.support import receipts_in
from tests.receipt.samples import arguments_lines, json_lines, make_receipt

MISMATCH, DOWNGRADE = "LEVEL_4_POLICY_DECISION_MISMATCH", "LEVEL_4_POLICY_DOWNGRADE"
NOT_APPLIED = "POLICIES_NOT_APPLIED"


def entry(name, rule="allow", capability="pay.*", **more):
    return {"name": name, "version": "1", "rule": rule, "capabilities": [capability], **more}


LARGE, ROUTINE = entry("large", "deny", when="arguments.amount > 500"), entry("routine")
ENTRIES = [
    LARGE,
    ROUTINE,
    entry("small", when="arguments.amount < 10"),
    entry("limited", limit={"field": "amount", "max": 100}),
    entry("frozen", "deny", "pay.refund"),
    entry("other", capability="mail.*"),
]


def record(ledger, policies, *amounts):
    with Boundary(ledger, policies, approver=lambda request: request.approve("user:lead")) as boundary:
        for amount in amounts:
            with suppress(ActionBlocked):
                boundary.call("pay.refund", dict, {"amount": amount}, system="pay.example")
    return ledger


def outcome(report):
    return report.verdict, report.counts


def test_the_approved_entries_in_another_order_fail(tmp_path):
    report = verify(record(tmp_path, [ROUTINE, LARGE], 5, 90_000), policies=[LARGE, ROUTINE])
    assert [(f.code, f.line) for f in report.findings] == [(MISMATCH, 3)]
    assert "comes after policy large version 1, which gives deny" in report.findings[0].message


_SETS = st.lists(st.sampled_from(ENTRIES), unique_by=id, max_size=4)


@settings(max_examples=40)
@given(used=_SETS, approved=st.lists(_SETS, min_size=1, max_size=2))
def test_exactly_the_receipts_that_no_set_would_give_fail(used, approved):
    def ruling(entries, amount):
        policy, decision, _ = load_policies(entries).evaluate("pay.refund", {"amount": amount})
        return policy.name, decision

    amounts = [5, 50, 200, 900, "x"]
    with tempfile.TemporaryDirectory() as folder:
        report = verify(record(folder, used, *amounts), policies=approved)
    wrong = [n for n, a in enumerate(amounts, 2) if all(ruling(s, a) != ruling(used, a) for s in approved)]
    assert [finding.line for finding in report.findings] == wrong
    assert report.verdict == ("failed" if wrong else "verified")


def test_the_option_is_repeated_for_each_set(cli, tmp_path):
    record(tmp_path / "ledger", [ROUTINE], 90_000)
    record(tmp_path / "ledger", [LARGE, ROUTINE], 90_000)
    (tmp_path / "old.json").write_text(json.dumps({"policies": [ROUTINE]}))
    (tmp_path / "new.json").write_text(json.dumps({"policies": [LARGE, ROUTINE]}))

    def status(*files):
        return cli("verify", "ledger", *(f"--policies={file}" for file in files), cwd=tmp_path).returncode

    assert [status("old.json"), status("new.json"), status("old.json", "new.json")] == [1, 1, 0]
    assert status("old.json", "") == 2
    assert verify(tmp_path, policies=[tmp_path / "new.json", tmp_path / "old.json"]).verdict == "verified"


def test_two_sets_cannot_give_one_version_different_text(tmp_path):
    with pytest.raises(InputError, match="routine version 1 is defined twice"):
        verify(record(tmp_path, [ROUTINE], 5), policies=[[ROUTINE], [entry("routine", "deny")]])


def test_missing_arguments_leave_it_incomplete_only_if_they_are_needed(tmp_path):
    arguments = record(tmp_path, [ROUTINE], 5, 90_000) / "arguments.jsonl"
    arguments.write_bytes(arguments.read_bytes().splitlines(keepends=True)[0])
    report = verify(tmp_path, policies=[LARGE, ROUTINE])
    assert (report.exit_status, [(f.code, f.line) for f in report.findings]) == (
        3,
        [("ARGUMENTS_MISSING", 3), (NOT_APPLIED, 3)],
    )
    arguments.unlink()
    report = verify(tmp_path, policies=[LARGE, ROUTINE])
    assert report.verdict == "incomplete"
    assert (
        "could not be applied: the arguments are needed" in report.meaning
        and "(2 receipts)" in report.meaning
    )
    assert verify(tmp_path, policies=[ROUTINE, LARGE]).verdict == "verified"


@pytest.mark.parametrize(
    ("changes", "verdict", "counts"),
    [
        (
            {"policy.name": "x", "provenance": {"policy.version": "synthesized"}},
            "incomplete",
            {NOT_APPLIED: 1},
        ),
        ({"policy.name": "agentboundary.observe-only"}, "incomplete", {NOT_APPLIED: 1}),
        ({"policy.name": "agentboundary.unanswered.large"}, "incomplete", {NOT_APPLIED: 1}),
        (
            {"policy.name": "sandbox.commands", "tool.capability": "sandbox.exec"},
            "incomplete",
            {NOT_APPLIED: 1},
        ),
        ({"policy.name": "sandbox.commands"}, "failed", {DOWNGRADE: 1}),
        ({"policy.name": "agentboundary.unreadable"}, "failed", {DOWNGRADE: 1}),
        (
            {"policy.name": "agentboundary.unapproved", "policy.decision": "deny"},
            "failed",
            {"LEVEL_4_DENY_EXECUTED": 1},
        ),
        (
            {
                "policy.name": "agentboundary.unreadable",
                "policy.decision": "deny",
                "execution.status": "blocked",
            },
            "consistent",
            {},
        ),
    ],
)
def test_no_name_lets_an_action_past_the_approved_policies(changes, verdict, counts, tmp_path):
    receipts = [make_receipt(changes)]
    (tmp_path / "log.jsonl").write_bytes(json_lines(receipts))
    (tmp_path / "arguments.jsonl").write_bytes(arguments_lines(receipts))
    assert outcome(verify(tmp_path, policies=[entry("none", "deny", "*")])) == (verdict, counts)


def test_a_sandbox_agrees_with_the_policies_that_it_stored(tmp_path):
    if reason := unavailable_reason():
        pytest.skip(reason)
    (project := tmp_path / "project").mkdir()
    (project / ".env").write_text("secret")
    ledger = tmp_path / "ledger"
    for preset in ("agent-safe", "development"):
        with Sandbox.from_local(project, preset=preset, ledger=ledger) as sandbox:
            sandbox.run("cat .env; mkdir -p output; echo x > output/a; echo y > b")
            sandbox.commit()
    with open_ledger(ledger) as reader:
        stored = reader.policies
    assert outcome(verify(ledger, policies=stored)) == ("verified", {})
    assert verify(ledger, policies=[ROUTINE]).verdict == "incomplete"
    assert verify(ledger, policies=stored[:-1]).counts.keys() == {DOWNGRADE}
    assert MISMATCH in verify(ledger, policies=[entry("frozen", "deny", "fs.write"), *stored]).counts


def test_the_hook_agrees_with_the_policies_that_it_enforced(cli, tmp_path):
    bash = entry(
        "bash", "require-approval", "claude-code.bash", when="arguments.command.startsWith('git push')"
    )
    (file := tmp_path / "policies.json").write_text(
        json.dumps({"policies": [bash, entry("rest", "allow", "*.bash")]})
    )

    def send(name, call, command="", tool="Bash"):
        event = {
            "hook_event_name": name,
            "session_id": "s",
            "permission_mode": "default",
            "tool_use_id": call,
        }
        event |= {"tool_name": tool, "tool_input": {"command": command}}
        cli(
            "hook",
            "claude-code",
            "--policies",
            file,
            "--ledger",
            tmp_path / "l",
            input=json.dumps(event),
            check=True,
        )

    for call, command in enumerate(["ls", "git push"]):
        send("PreToolUse", str(call), command)
        send("PostToolUse", str(call), command)
    send("PreToolUse", "no policy matches", tool="Write")
    report = verify(tmp_path / "l", policies=file)
    assert (report.verdict, report.receipts, report.level) == ("verified", 3, 4)

    send("PreToolUse", "never answered", "git push")
    send("SessionEnd", "")
    assert outcome(verify(tmp_path / "l", policies=file)) == ("verified", {})
    unanswered = receipts_in(tmp_path / "l")[-1]
    assert (unanswered["policy"]["decision"], "approval" in unanswered) == ("require-approval", False)
    assert unanswered["execution"]["error_code"] == "outcome-unknown"
