"""What the capture tests share."""

import json
import time
from pathlib import Path

from agentboundary import verify
from agentboundary.capture.hooks.events import answer_event
from agentboundary.capture.hooks.source import PARENT
from agentboundary.capture.tracker import CallTracker
from agentboundary.runtime.model import utc_now
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.ledger.support import receipts_in

SAMPLES = Path(__file__).parent / "samples"


def write_policies(folder, *entries):
    """Each entry is (rule, capability pattern) or (rule, capability pattern, further members)."""
    policies = [
        {"name": f"p{number}", "version": "1", "rule": rule, "capabilities": [pattern], **dict(*more)}
        for number, (rule, pattern, *more) in enumerate(entries)
    ]
    path = folder / "policies.json"
    path.write_text(json.dumps({"policies": policies}))
    return path


def answer(agent, event, options, clock=utc_now):
    """Answers an event as a fresh hook process does, and returns what it prints."""
    tracker = CallTracker(options, "dev", clock)
    status, text = answer_event(agent, json.dumps(event).encode(), tracker, PARENT)
    tracker.close_ledger()
    assert status == 0, text
    return json.loads(text) if text else None


def receipts(ledger):
    return receipts_in(ledger)


def arguments(ledger):
    return [json.loads(line)["arguments"] for line in (ledger / "arguments.jsonl").read_bytes().splitlines()]


def story(ledger):
    """The tool, decision, status and error of each receipt, once the ledger has verified in full."""
    report = verify([ledger], jobs=1)
    assert (report.verdict, report.level, list(report.findings)) == ("verified", 4, [])
    return [
        (
            r["tool"]["name"],
            r["policy"]["decision"],
            r["execution"]["status"],
            r["execution"].get("error_code"),
        )
        for r in receipts(ledger)
    ]


def waiting(count=1):
    """The ids of the actions that wait for approval, once there are that many."""
    deadline = time.monotonic() + 60
    while len(listed := WaitingRoom().waiting()) != count:
        assert time.monotonic() < deadline, listed
        time.sleep(0.02)
    return [listing["id"] for listing in listed]
