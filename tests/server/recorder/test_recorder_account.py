"""A recorder under one account, and its client under another."""

import json
import os
import subprocess
import sys

import pytest

from tests.server.recorder.support import CLIENTS, Recorder

RECORDERS_USER, CLIENTS_USER = 54401, 54402

# It gives up root only after its imports, since Python may be installed in root's home.
CLIENT = """
import json, os, sys
from pathlib import Path
from agentboundary import ApprovalPending, Boundary, InputError
from agentboundary.runtime.remote.approvals import RemoteApprovals
from agentboundary.runtime.remote.connection import RecorderConnection

url, token, user, *paths = sys.argv[1:]

def act():
    with Boundary(recorder=url, token=token) as boundary:
        boundary.call("read.file", dict, {}, system="disk")
        try:
            boundary.submit(boundary.describe("pay.refund", {"amount": 500}, system="bank"), "k")
        except ApprovalPending as pending:
            return pending.request

act()
os.setgroups([]), os.setgid(int(user)), os.setuid(int(user))
request, refusal = act(), None
try:
    RemoteApprovals(RecorderConnection(url, token)).answer(request, request.approve("user:alice"))
except InputError as error:
    refusal = str(error)
readable, writable = ([path for path in paths if os.access(path, mode)] for mode in (os.R_OK, os.W_OK))
print(json.dumps([request.id, refusal, readable, writable]))
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become other users")
def test_a_client_under_another_account_can_act_and_cannot_sign_or_approve():
    recorder = Recorder()
    folder, socket = recorder.folder, str(recorder.folder / "socket")
    for path in (folder, *folder.iterdir()):
        os.chown(path, RECORDERS_USER, RECORDERS_USER)
    folder.chmod(0o755)  # so that only the modes which the recorder chooses protect its files
    (folder / "approvers").chmod(0o600)
    as_user = ["setpriv", f"--reuid={RECORDERS_USER}", f"--regid={RECORDERS_USER}", "--clear-groups"]
    may_read_python = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    recorder.command[:0] = as_user + may_read_python
    with recorder:
        with recorder.boundary() as boundary:
            boundary.call("read.file", dict, {}, system="disk")
        paths = [str(path) for path in folder.rglob("*")]
        key, *stored = (
            str(folder / name)
            for name in ("config/agentboundary/signing-key", "ledger/journal", "ledger/arguments.jsonl")
        )
        assert {key, *stored} <= set(paths) and os.stat(key).st_uid == RECORDERS_USER

        command = [
            sys.executable,
            "-c",
            CLIENT,
            recorder.url,
            CLIENTS["service:shop"],
            str(CLIENTS_USER),
            *paths,
        ]
        receipt_id, refusal, readable, writable = json.loads(subprocess.check_output(command))
        assert "--approver-tokens" in refusal
        assert ({key, *stored} & set(readable), writable) == (set(), [socket])
        assert [one["id"] for one in recorder.approvals().waiting()] == [receipt_id]
        assert recorder.verified().receipts == 3
