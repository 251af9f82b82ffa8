"""Stored samples, which every later release must open. Never regenerate them.

The ledger was left by a killed process, with one action running and one detached. Its key is for
this test alone.
"""

import shutil
from pathlib import Path

import pytest

from agentboundary import Boundary, verify
from tests.ledger.support import POLICIES, endings, refund

SAMPLES = Path(__file__).with_name("format-1")
KEY = (SAMPLES / "verifier-key").read_text()


@pytest.mark.parametrize(("name", "count"), [("ledger", 3), ("export.zip", 3), ("receipt.tlog-proof", 1)])
def test_it_verifies(name, count):
    report = verify(SAMPLES / name, keys=[KEY])
    assert (report.verdict, report.receipts, report.level) == ("verified", count, 4)


def test_it_is_recovered_and_extended(tmp_path):
    ledger = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger")
    with Boundary(ledger, POLICIES, key_file=SAMPLES / "test-signing-key") as boundary:
        boundary.resume("call-2").finish("failure", error_code="declined")
        refund(boundary)
    assert endings(ledger)[3:] == [("failure", "interrupted"), ("failure", "declined"), ("success", None)]
    report = verify(ledger, keys=[KEY], since=SAMPLES / "earlier-checkpoint")
    assert (report.verdict, report.receipts, report.level) == ("verified", 6, 4)
