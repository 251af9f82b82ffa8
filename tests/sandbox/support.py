"""What the tests of whole sandboxes share."""

import functools
import os
import time

import psutil
import pytest

from agentboundary import verify
from agentboundary.ledger.opening import read_receipts
from agentboundary.sandbox import unavailable_reason

SECRET = "canary-7f3a"


@functools.cache
def _reason():
    return unavailable_reason()


def skip_or_fail(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_sandbox():
    if _reason():
        skip_or_fail(_reason())


def receipts(ledger, capability=None):
    """(receipt, arguments) pairs, from a ledger that verifies in full."""
    report = verify([ledger])
    assert (report.verdict, report.level, report.not_checked) == ("verified", 4, []), report.findings
    pairs = read_receipts(ledger, with_arguments=True)
    return [pair for pair in pairs if capability in (None, pair[0]["tool"]["capability"])]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)


def unique_sleep():
    """A command that `is_running` can tell from those of other tests."""
    return f"sleep 600.{int.from_bytes(os.urandom(4))}"


def is_running(command):
    return any(process.info["cmdline"] == command.split() for process in psutil.process_iter(["cmdline"]))
