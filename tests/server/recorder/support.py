"""A real recorder, in a process and a folder of its own."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from agentboundary import Boundary, verify
from agentboundary.ledger.opening import open_ledger
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.remote.approvals import RemoteApprovals
from agentboundary.runtime.remote.connection import RecorderConnection
from tests.server.support import ServeProcess, wait_until

CLIENTS = {"service:shop": "s" * 32, "agent:other": "o" * 32}
APPROVERS = {"user:alice": "a" * 32, "user:bob": "b" * 32, "user:eve": "e" * 32}
POLICIES = """
policies:
  - name: refunds
    version: "1"
    rule: allow
    capabilities: [pay.refund]
    limit: {field: amount, max: 100}
    approvers: [{id: "user:alice"}, {id: "user:bob"}]
  - {name: reading, version: "1", rule: allow, capabilities: ["read.*"]}
"""


class Recorder(ServeProcess):
    def __init__(self, *options, policies=POLICIES, tokens=True, **config):
        self.folder = Path(tempfile.mkdtemp(prefix="rec"))  # short, as a socket's path must be
        self.ledger, self.policies = self.folder / "ledger", self.folder / "policies.yaml"
        self.url = f"unix:{self.folder}/socket"
        self.policies.write_text(policies)
        for name, owners in ("tokens", CLIENTS), ("approvers", APPROVERS):
            (self.folder / name).write_text("".join(f"{owner} {token}\n" for owner, token in owners.items()))
        config |= {"ledger": "ledger", "policies": "policies.yaml", "socket": "socket"}
        config |= {"approver_tokens": "approvers"} | ({"tokens": "tokens"} if tokens else {})
        (self.folder / "recorder.yaml").write_text(json.dumps(config))
        self.command = [sys.executable, "-m", "agentboundary", "serve", *options]
        self.command += ["--config", self.folder / "recorder.yaml"]
        folders = {"XDG_CONFIG_HOME": f"{self.folder}/config", "XDG_STATE_HOME": f"{self.folder}/state"}
        self.environment = os.environ | folders | {"AGENTBOUNDARY_TOKEN": ""}

    def start(self):
        with open(self.folder / "log", "a") as log:
            starts = self.log.count("Ready.")
            self.process = subprocess.Popen(self.command, stderr=log, env=self.environment)
        wait_until(lambda: self.log.count("Ready.") > starts or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.key = re.search(r"signed by (\S+)", self.log)[1]
        return self

    def boundary(self, owner="service:shop", **options):
        return Boundary(recorder=self.url, token=CLIENTS.get(owner), **options)

    def http(self, token=CLIENTS["service:shop"]):
        transport = httpx.HTTPTransport(uds=str(self.folder / "socket"))
        headers = {"authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url="http://localhost", headers=headers, transport=transport, timeout=60)

    def approvals(self, approver="user:alice"):
        return RemoteApprovals(RecorderConnection(self.url, APPROVERS[approver], timeout=60))

    def approve(self, receipt_id, approver="user:alice"):
        desk = self.approvals(approver)
        request = ApprovalRequest.from_json(desk.listing(receipt_id))
        return desk.answer(request, request.approve(approver))

    def metrics(self):
        """Each sample as Prometheus's own parser reads it, by its name and the values of its labels."""
        with self.http(None) as http:
            families = text_string_to_metric_families(http.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}

    def receipts(self):
        with open_ledger(self.ledger) as reader:
            return list(reader.receipts())

    def endings(self, receipt_id):
        """The status and error code of each receipt with that id."""
        found = (one["execution"] for one in self.receipts() if one["receipt_id"] == receipt_id)
        return [(one["status"], one.get("error_code")) for one in found]

    def verified(self):
        report = verify(self.ledger, keys=[self.key])
        assert (report.verdict, report.level) == ("verified", 4), report.findings
        return report


def refund_of(boundary, amount, **options):
    return boundary.describe("pay.refund", {"amount": amount}, system="bank", **options)


def start_request(amount=1, **members):
    """What a client sends to start a refund. `action` members are merged into the usual ones."""
    action = {
        "actor": {"type": "system", "id": "service:shop"},
        "agent": {"framework": "test", "framework_version": "1", "model": "none"},
        "tool": {"name": "refund", "capability": "pay.refund"},
        "target": {"system": "bank", "environment": "prod"},
        "arguments": {"amount": amount},
    }
    return {"name": os.urandom(16).hex(), **members, "action": action | members.get("action", {})}


def end_request(start, reply, status="success", **outcome):
    members = {"name": start["name"], "id": reply["id"], "outcome": {"status": status, **outcome}}
    return members | ({"key": start["key"]} if "key" in start else {})
