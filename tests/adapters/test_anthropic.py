"""Managed Agents and Claude Code."""

import pytest

from agentboundary.errors import InputError
from tests.adapters.support import records, sample

MANAGED, CODE = "anthropic-managed-agents", "claude-code"


def events():
    return records(sample(MANAGED, "events.json"))


def turns(name="transcript.jsonl"):
    return [line for line in records(sample(CODE, name)) if line["type"] in ("user", "assistant", "result")]


def test_managed_agents_sample(load):
    result = load(MANAGED, sample(MANAGED, "events.json"))
    assert result.calls == [
        ("read", "allow", "success", None, None),
        ("merge_pull_request", "require-approval", "success", None, "unknown"),
        ("bash", "require-approval", "blocked", "approval-refused", None),
        ("bash", "allow", "failure", None, None),
        ("create_ticket", "allow", "success", None, None),
    ]
    assert (result.summary.records, result.summary.imported, result.summary.not_an_action) == (17, 12, 5)
    merge = result.receipts[1]
    assert (merge["tool"]["capability"], merge["target"]["system"]) == (
        "mcp.github.merge_pull_request",
        "github",
    )
    assert merge["approval"]["approved_at"] == "2026-12-01T09:00:08.750000Z"


def test_an_absent_permission_is_not_an_observed_allow(load):
    log = events()[2:4]
    del log[0]["evaluated_permission"]
    assert load(MANAGED, log).receipts[0]["provenance"]["policy.decision"] == "synthesized"


def test_a_session_object_describes_only_the_events_after_it(load):
    session = sample(MANAGED, "session.json")
    receipt = load(MANAGED, session, events()).receipts[0]
    assert (receipt["agent"]["model"], receipt["policy"]["version"]) == ("demo-model", "3")
    assert {r["agent"]["model"] for r in load(MANAGED, events()[:4], session, events()[4:]).receipts} == {
        "unknown"
    }


def test_violations_in_managed_agents_show(load):
    denied, refused, unasked, late = events(), events(), events(), events()
    denied[2]["evaluated_permission"] = "deny"
    refused[11]["is_error"] = False
    del unasked[6]
    late[6]["processed_at"] = "2026-12-01T10:00:00Z"
    assert load(MANAGED, denied).failures == ["LEVEL_4_DENY_EXECUTED"]
    assert load(MANAGED, refused).failures == load(MANAGED, unasked).failures == ["LEVEL_4_ESCALATE_EXECUTED"]
    assert load(MANAGED, late).failures == ["LEVEL_4_APPROVAL_AFTER_EXECUTION"]


def test_an_export_without_confirmations_accuses_nobody(load):
    result = load(MANAGED, [event for event in events() if event["type"].endswith(("_use", "_result"))])
    assert (len(result.calls), result.summary.rejected, result.failures) == (3, 4, [])


@pytest.mark.parametrize("time", [None, "2026-12-01T09:00:10Z"])
def test_approvals_without_a_usable_time_stay_earlier_and_distinct(load, time):
    log = events()
    log[10]["result"], log[11]["is_error"] = "allow", False
    log[6]["processed_at"] = log[10]["processed_at"] = time
    log[11]["processed_at"] = log[7]["processed_at"]
    result = load(MANAGED, log)
    assert result.failures == []
    assert result.receipts[1]["provenance"]["approval.approved_at"] == ("inferred" if time else "synthesized")


def test_a_result_without_its_call_is_rejected(load):
    assert load(MANAGED, events()[3:4]).problems == load(CODE, turns()[2:3]).problems == [("rejected", 1)]


def test_final_closes_calls_that_began_but_not_those_that_wait(load):
    result = load(MANAGED, [events()[2], events()[4]], final=True)
    assert result.calls == [("read", "allow", "failure", "outcome-unknown", None)]
    assert result.summary.pending_calls == 1


def test_claude_code_sample(load):
    result = load(CODE, sample(CODE, "transcript.jsonl"))
    assert result.calls == [
        ("Read", "allow", "success", None, None),
        ("Write", "require-approval", "success", None, "unknown"),
        ("Bash", "deny", "blocked", "policy-denied", None),
        ("Bash", "require-approval", "blocked", "approval-refused", None),
        ("Bash", "allow", "failure", None, None),
        ("mcp__billing__refund", "require-approval", "success", None, "unknown"),
    ]
    assert result.arguments[5] == {"charge": "ch_100", "amount": 4200}
    assert result.receipts[5]["agent"]["framework_version"] == "2.1.358"
    assert result.receipts[5]["target"]["system"] == "billing"


def test_a_rewritten_input_is_not_passed_off_as_what_ran(load):
    result = load(CODE, sample(CODE, "refusals.jsonl"))
    assert (result.calls[4], result.arguments[4]) == (
        ("Bash", "require-approval", "success", None, "unknown"),
        None,
    )
    assert [call[2:4] for call in result.calls[2:4]] == [
        ("blocked", "invalid-input"),
        ("blocked", "unknown-tool"),
    ]


def test_transcripts_from_before_decisions_were_recorded(load):
    log = turns()
    for line in log:
        line.pop("permissionDecision", None)
        line.pop("toolDenialKind", None)
    refusal = {"is_error": True, "content": "The user doesn't want to proceed with this tool use."}
    log[8]["message"]["content"][0].update(refusal)
    log[12]["message"]["content"][0].update(refusal)
    result = load(CODE, log)
    assert [call[2:4] for call in result.calls] == [
        ("success", None),
        ("success", None),
        ("blocked", "policy-denied"),
        ("blocked", "approval-refused"),
        ("failure", None),
        ("failure", "outcome-unknown"),  # an MCP server may say anything
    ]
    assert result.receipts[0]["provenance"]["policy.decision"] == "synthesized"


def test_the_streams_list_of_denials_marks_calls_as_blocked(load):
    log = turns("sdk-stream.jsonl")
    for line in log:
        line.pop("tool_result_meta", None)
    assert [call[0] for call in load(CODE, log).calls if call[3] == "policy-denied"] == ["Read", "Bash"]


def test_a_rejected_call_that_ran_shows(load):
    log = turns()
    del log[6]["message"]["content"][0]["is_error"]
    assert load(CODE, log).failures == ["LEVEL_4_DENY_EXECUTED"]


def test_a_forked_session_repeats_no_call(load):
    assert len(load(CODE, turns(), [line | {"sessionId": "fork"} for line in turns()]).calls) == 6


def test_call_ids_that_are_used_again_are_other_calls(load):
    log = turns()[1:5]
    log[2]["message"]["content"][0]["id"] = log[0]["message"]["content"][0]["id"]
    log[3]["message"]["content"][0]["tool_use_id"] = log[0]["message"]["content"][0]["id"]
    assert [call[0] for call in load(CODE, log).calls] == ["Read", "Write"]


def test_half_an_emoji_costs_no_receipt(load):
    log = turns()[1:5]
    log[1]["message"]["content"][0]["content"] = "cut \ud83d"
    log[2]["message"]["content"][0]["input"] = {"text": "\\ud83d 😀 \ud83d"}
    result = load(CODE, log)
    assert result.arguments[1] == {"text": "\\ud83d 😀 \ufffd"}
    assert [receipt["provenance"]["arguments_hash"] for receipt in result.receipts] == [
        "observed",
        "inferred",
    ]


def test_hook_payloads_are_not_a_transcript(load):
    with pytest.raises(InputError, match="not a log of claude-code"):
        load(CODE, [{"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Bash"}])
