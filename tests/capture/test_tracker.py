"""The call tracker alone, driven by an agent that is neither Claude Code nor an MCP client."""

from datetime import UTC, datetime, timedelta
from queue import SimpleQueue

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import ActionBlocked
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker, Fate, ToolCall
from agentboundary.policy.actions import PolicySet
from agentboundary.runtime import endings
from tests.capture.evidence import receipts, story, waiting, write_policies
from tests.runtime.approvers import approve_waiting

POLICIES = ("deny", "robot.drop"), ("require-approval", "robot.pay"), ("allow", "*")
FINISH = {"prompt": "a dialog", "duration": timedelta(0), "is_recorded": lambda: True}


def tracker_in(folder, **options):
    policies = write_policies(folder, *POLICIES)
    return CallTracker(Options(folder / "ledger", policies, False, None, None, 60), "dev", **options)


def call(tool):
    return ToolCall(f"robot.{tool}", {"n": 1}, None, "robot", {"name": tool})


@pytest.fixture
def judged(monkeypatch):
    """The capability of each evaluation of the policies."""
    seen, evaluate = [], PolicySet.evaluate

    def counted(self, capability, arguments):
        seen.append(capability)
        return evaluate(self, capability, arguments)

    monkeypatch.setattr(PolicySet, "evaluate", counted)
    return seen


def test_a_call_in_this_process_is_judged_once(tmp_path, judged):
    tracker, answers = tracker_in(tmp_path), SimpleQueue()
    tracker.end(tracker.start(call("read"), pytest.fail)[0], endings.SUCCEEDED)
    with pytest.raises(ActionBlocked):
        tracker.start(call("drop"), pytest.fail)
    payment, must_wait = tracker.start(call("pay"), answers.put)
    assert (must_wait, tracker.is_running(payment)) == (True, False)
    approve_waiting(*waiting(), "user:lead")
    assert answers.get(timeout=60) is None
    tracker.end(payment, endings.TOOL_ERROR)
    assert judged == ["robot.read", "robot.drop", "robot.pay"]
    assert story(tmp_path / "ledger") == [
        ("read", "allow", "success", None),
        ("drop", "deny", "blocked", "policy-denied"),
        ("pay", "require-approval", "failure", "tool-error"),
    ]


def test_a_call_that_another_process_ends_is_judged_once(tmp_path, judged):
    for tool, verb in {"read": "run", "drop": "deny", "pay": "ask"}.items():
        assert tracker_in(tmp_path).start_detached(tool, call(tool), host_can_ask=True).verb == verb
        assert tracker_in(tmp_path).finish_detached(tool, call(tool), endings.SUCCEEDED, **FINISH) is None
    assert judged == ["robot.read", "robot.drop", "robot.pay"]
    assert [row[2] for row in story(tmp_path / "ledger")] == ["success", "blocked", "success"]


def test_closing_cancels_waits_and_dates_unknown_endings_by_the_given_clock(tmp_path):
    now = datetime(2026, 6, 15, tzinfo=UTC)
    tracker = tracker_in(tmp_path, clock=lambda: now)
    tracker.start(call("read"), pytest.fail)
    now += timedelta(days=1)
    tracker.start(call("pay"), pytest.fail)
    tracker.close()
    assert [row[3] for row in story(tmp_path / "ledger")] == ["cancelled", "outcome-unknown"]
    times = [receipt["execution"]["completed_at"] for receipt in receipts(tmp_path / "ledger")]
    assert times == ["2026-06-16T00:00:00Z", "2026-06-15T00:00:00Z"]


STEPS = st.tuples(st.sampled_from(["start", "finish", "abandon"]), st.sampled_from(["read", "drop", "pay"]))


@settings(max_examples=20)
@given(steps=st.lists(STEPS, max_size=10))
def test_events_in_any_order_give_each_call_one_receipt(tmp_path_factory, steps):
    folder, open_calls, expected = tmp_path_factory.mktemp("calls"), set(), 0
    for step, tool in [("start", "read"), *steps]:
        tracker = tracker_in(folder)
        if step == "start":
            expected += tool not in open_calls
            if tracker.start_detached(tool, call(tool), host_can_ask=True).verb != "deny":
                open_calls.add(tool)
            continue
        open_calls.discard(tool)
        if step == "finish":
            tracker.finish_detached(tool, call(tool), endings.SUCCEEDED, **FINISH)
        else:
            tracker.abandon_detached(tool, lambda *_: Fate(endings.UNKNOWN))
    tracker_in(folder).abandon_detached("", lambda *_: Fate(endings.UNKNOWN))
    assert len(story(folder / "ledger")) == expected
