"""Stored samples, which every later release must open. Never regenerate them.

The hook left four calls open in the ledger, and the waiting room's files were copied just after an
approval. The key is for this test alone.
"""

import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agentboundary._io.locks import lock, unlock
from agentboundary.capture.options import Options
from agentboundary.ledger.keys import default_key_file
from agentboundary.locations import state_directory
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.capture.evidence import answer, receipts, story
from tests.runtime.approvers import approve_waiting

SAMPLES = Path(__file__).with_name("format-1")


@pytest.fixture(autouse=True)
def sample_key(private_user_folders):
    default_key_file().parent.mkdir(parents=True)
    shutil.copy(SAMPLES / "test-signing-key", default_key_file())
    default_key_file().chmod(0o600)


def test_calls_that_the_hook_left_open_are_finished(tmp_path):
    ledger = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger")

    def send(name, **event):
        event |= {"hook_event_name": name, "session_id": "s1", "tool_input": {"command": "make"}}
        options = Options(ledger, tmp_path / "never-read.yaml", False, None, None, 0)
        assert answer("claude-code", event, options, lambda: datetime(2027, 1, 5, tzinfo=UTC)) is None

    for tool, call in (("Read", "allowed"), ("Bash", "prompted"), ("Write", "approved")):
        send("PostToolUse", tool_name=tool, tool_use_id=call)
    send("SessionEnd")
    assert story(ledger) == [
        ("Read", "allow", "success", None),
        ("Bash", "require-approval", "success", None),
        ("Write", "require-approval", "success", None),
        ("Bash", "require-approval", "blocked", "outcome-unknown"),
    ]
    approvers = [receipt.get("approval", {}).get("approver") for receipt in receipts(ledger)]
    assert approvers == [None, {"id": "unknown"}, {"id": "user:lead"}, None]


def test_the_waiting_room_reads_stored_files_and_writes_the_same_members():
    room, folder = WaitingRoom(), state_directory() / "approvals"
    shutil.copytree(SAMPLES / "approvals", folder, dirs_exist_ok=True)
    [request], [answer] = folder.glob("*.request"), folder.glob("*.answer")
    stored = json.loads(answer.read_text().partition("\n")[2])
    lock(waiter := os.open(request, os.O_RDONLY))
    try:
        assert room.waiting() == []  # it has been answered
        answer.unlink()
        assert [listing["arguments"] for listing in room.waiting()] == [{"command": "make"}]
        approve_waiting(request.stem, "user:lead", "fine")
    finally:
        unlock(waiter)
    written = json.loads(answer.read_text().partition("\n")[2])
    varying = dict.fromkeys(("approved_at", "context"))
    assert written | varying == stored | varying
    assert json.loads(written["context"]) | {"os_user": "root"} == json.loads(stored["context"])
