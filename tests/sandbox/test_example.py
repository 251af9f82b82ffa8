import subprocess
import sys
from pathlib import Path

from tests.sandbox.support import receipts

EXAMPLE = Path(__file__).parents[2] / "examples/incident-agent/agent.py"


def test_the_incident_agent_meets_all_four_levels(tmp_path, sandboxes_work):
    done = subprocess.run([sys.executable, EXAMPLE, tmp_path / "ledger"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "orders.csv\n" in done.stdout
    assert "customer-0193" not in done.stdout
    assert "payment-token" not in done.stdout
    assert "))'\n0\n[exit 0]" in done.stdout
    on_files = [
        (receipt["policy"]["decision"], receipt["tool"]["capability"], receipt["target"]["resource_id"])
        for receipt, arguments in receipts(tmp_path / "ledger")
        if "path" in arguments
    ]
    assert on_files == [
        ("deny", "fs.read", "exports/orders.csv"),
        ("deny", "fs.read", "secrets"),
        ("deny", "fs.write", "logs/checkout.txt"),
        ("allow", "fs.write", "app/pricing.py"),
        ("allow", "fs.write", "reports/incident.md"),
    ]
