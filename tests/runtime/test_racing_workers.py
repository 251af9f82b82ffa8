import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from agentboundary import Boundary, verify
from agentboundary.ledger.opening import read_receipts

from .approvers import refunds

ACTIONS = 60


def test_racing_workers_that_are_killed_run_each_approved_action_at_most_once(tmp_path):
    policies, program = refunds({}, approvals_required=2), Path(__file__).with_name("racing_workers.py")
    Boundary(tmp_path, policies).close()
    command = [sys.executable, program, tmp_path, json.dumps(policies), str(ACTIONS)]
    seen = defaultdict(list)
    for event, number, detail in map(str.split, subprocess.check_output(command, text=True).splitlines()):
        seen[event, int(number)].append(detail)
    assert len(seen["ended", -9]) >= 5 and len(seen["ended", 0]) == 6

    with Boundary(tmp_path, policies) as boundary:
        assert boundary.detached() == {}
    receipts = list(read_receipts(tmp_path, with_arguments=True))
    assert sorted(arguments["cents"] for _, arguments in receipts) == list(range(ACTIONS))
    for receipt, arguments in receipts:
        number, execution = arguments["cents"], receipt["execution"]
        once = [receipt["receipt_id"]]
        allowed = {"success": [once], "failure": [once, []], "blocked": [[]]}
        assert seen["ran", number] in allowed[execution["status"]]
        assert execution.get("error_code") in (None, "interrupted", "approval-refused")
        assert not seen["refused", number] or execution["error_code"] == "approval-refused"
        assert len(seen["approved", number]) == len(set(seen["approved", number]))
    assert any(receipt["execution"]["status"] == "success" for receipt, _ in receipts)
    report = verify(tmp_path)
    assert (report.verdict, report.level) == ("verified", 4)
