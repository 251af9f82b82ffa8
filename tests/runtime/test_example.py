import subprocess
import sys
from pathlib import Path


def test_three_actions_a_verified_ledger_and_a_caught_edit(tmp_path):
    example = Path(__file__).parents[2] / "examples/caught_edit.py"
    assert subprocess.check_output([sys.executable, example], cwd=tmp_path, text=True).splitlines() == [
        "refunded 4200 cents of ch_1",
        "refunded 95000 cents of ch_2",
        "db.drop was blocked: policy schema-changes version 1 says deny",
        "evidence: verified, 3 receipts, Level 4",
        "edited: failed, CHECKPOINT_ROOT_MISMATCH",
    ]
