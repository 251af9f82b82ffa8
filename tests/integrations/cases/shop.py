"""The tools, policies and calls that the tests of all frameworks share."""

import json
import runpy
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

from click.testing import CliRunner
from fastmcp import FastMCP
from pydantic import BaseModel, Field

from agentboundary import Boundary
from agentboundary.cli import main
from agentboundary.receipt.approvals import read_answers
from tests.capture.evidence import arguments, receipts, story, write_policies

EXAMPLES = Path(__file__).parents[3] / "examples/frameworks"


class Order(BaseModel):
    total: Decimal = Field(alias="totalDue")


FIRST_TURN = [
    ("refund", {"charge": "small", "amount": "20"}),
    ("pay", {"order": {"totalDue": "19.99"}, "memo": "rent"}),
    ("wipe", {}),
    ("crash", {}),
]
"""Calls that need no approval."""
FIRST_STORY = [
    ("crash", "allow", "failure", "ValueError"),
    ("pay", "allow", "success", None),
    ("refund", "allow", "success", None),
    ("wipe", "deny", "blocked", "policy-denied"),
]
DODGES = [
    ("refund", {"charge": "text", "amount": "900"}),
    ("refund", {"charge": "default"}),
    ("pay", {"order": {"totalDue": "100.01", "total": 1}, "memo": "alias"}),
]
"""Calls that are over the limit only once they are validated."""
DODGES_JUDGED = [
    {"amount": 900, "charge": "text"},
    {"amount": 500, "charge": "default"},
    {"memo": "alias", "order": {"total": 100.01}},
]
BIG = ("refund", {"charge": "big", "amount": 900})


class Shop:
    recorder = None

    def __init__(self, folder):
        self.folder, self.ledger, self.ran, self.boundary = folder, folder / "evidence", [], None
        self.policies = write_policies(
            folder,
            ("allow", "*.refund", {"limit": {"field": "amount", "max": 100}}),
            ("allow", "*.pay", {"limit": {"field": "order.total", "max": 100}}),
            ("require-approval", "*.close", {"approvers": [{"id": "user:alice"}]}),
            ("deny", "*.wipe"),
            ("deny", "claude-code.bash", {"when": "arguments.command.contains('forbidden')"}),
            ("require-approval", "claude-code.bash", {"when": "arguments.command.contains('risky')"}),
            ("allow", "*"),
        )

        def refund(charge: str, amount: int = 500) -> str:
            """Refunds a charge."""
            assert type(amount) is int
            self.ran.append(charge)
            return f"refunded {charge}"

        async def pay(order: Order, memo: str) -> str:
            """Pays an order."""
            assert type(order.total) is Decimal
            self.ran.append(memo)
            return "paid"

        def close() -> str:
            """Closes the shop."""
            self.ran.append("close")
            return "closed"

        def wipe() -> str:
            """Wipes everything."""
            self.ran.append("wipe")
            return "wiped"

        def crash() -> str:
            """Fails."""
            raise ValueError("out of order")

        self.functions = [refund, pay, close, wipe, crash]

    def restart(self, **options):
        """Returns a new boundary, which shares nothing with the last but the ledger."""
        if self.boundary:
            self.boundary.close()
        self.boundary = (
            self.recorder.boundary() if self.recorder else Boundary(self.ledger, self.policies, **options)
        )
        return self.boundary

    def mcp_server(self):
        return FastMCP("shop", tools=self.functions)

    def approvals(self, *words):
        done = CliRunner().invoke(main, ["approvals", *words])
        assert done.exit_code == 0, done.output

    def waiting_arguments(self):
        found = [one.to_json()["arguments"] for one in self.boundary.waiting()]
        return sorted(json.loads(json.dumps(found)), key=DODGES_JUDGED.index)

    def story(self):
        return sorted(story(self.ledger), key=str)

    def receipts(self):
        return receipts(self.ledger)

    def arguments(self):
        return arguments(self.ledger)

    def approvers(self):
        """Who answered, by the id of the receipt."""
        answered = [receipt for receipt in self.receipts() if "approval" in receipt]
        return {
            one["receipt_id"]: read_answers(one["approval"]).votes[0]["approver"]["id"] for one in answered
        }

    def assert_agent(self, framework, package, model):
        expected = {"framework": framework, "framework_version": version(package), "model": model}
        assert [receipt["agent"] for receipt in self.receipts()] == [expected] * len(self.receipts())

    def assert_recorded(self):
        """Checks the recorder's ledger after FIRST_TURN, and BIG with an approval."""
        self.recorder.verified()
        endings = sorted(
            (one["tool"]["name"], one["execution"]["status"])
            for one in self.recorder.receipts()
            if not one["tool"]["capability"].startswith("agentboundary.")
        )
        assert endings == sorted(
            [(tool, status) for tool, _, status, _ in FIRST_STORY] + [("refund", "success")]
        )
        assert sorted(self.ran) == ["big", "rent", "small"]

    def run_example(self, name, monkeypatch):
        monkeypatch.chdir(self.folder)
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        assert story(self.ledger)[-1][1:] == ("escalate", "success", None)
        assert list(self.approvers().values()) == ["user:alice"]
