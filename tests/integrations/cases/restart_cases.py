"""Approvals across a real restart of the worker and of its recorder."""

import json
import os
import signal
import subprocess
import sys

from agentboundary.ledger.opening import read_receipts
from tests.server.recorder.support import CLIENTS, Recorder

FRAMEWORKS = "langgraph", "openai-agents", "pydantic-ai", "fastmcp"
JUST_OVER = "100.00000000000000000001"
POLICIES = """
policies:
  - {name: pay, version: "1", rule: allow, capabilities: ["*.pay"], limit: {field: order.total, max: 100}}
"""


def test_another_process_resumes_what_a_killed_one_paused(tmp_path):
    def work():
        command = [sys.executable, "-m", "tests.integrations.cases.worker", tmp_path, recorder.url]
        environment = os.environ | {"AGENTBOUNDARY_TOKEN": CLIENTS["service:shop"]}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    with Recorder(policies=POLICIES) as recorder:
        first = work()
        assert first.returncode == -signal.SIGKILL, first.stderr
        recorder.kill()
        recorder.start()
        waiting = recorder.approvals().waiting()
        approved = [one["id"] for one in waiting if one["arguments"]["order"]["total"] != 900]
        assert (len(waiting), [recorder.approve(one) for one in approved]) == (8, [0] * 4)
        second = work()
        assert second.returncode == 0, second.stderr
        results, ran = json.loads(second.stdout)
        assert results == dict.fromkeys(FRAMEWORKS, "done")
        assert ran == [f"canary {name} {JUST_OVER}" for name in FRAMEWORKS]
        assert (recorder.approvals().waiting(), recorder.verified().receipts) == ([], 8)
        recorded = list(read_receipts(recorder.ledger, with_arguments=True))

    assert "canary" not in str(recorded)
    for receipt, arguments in recorded:
        execution, is_approved = receipt["execution"], receipt["receipt_id"] in approved
        assert execution.get("error_code", "success") == ("success" if is_approved else "withdrawn")
        assert arguments["order"] == {"total": f"{JUST_OVER}e0" if is_approved else 900}
        assert receipt["actor"]["id"] == "service:shop" and "user:carol" in receipt["actor"]["display_name"]
        assert receipt["agent"]["framework"] in execution["result_ref"]  # the trace id
