import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_the_same_holds_without_root(daemon, tmp_path):
    """As user 1000 of a user namespace, with no capabilities, but still able to read this Python."""
    tests = [HERE / f"test_{name}.py" for name in ("containment", "posix", "daemon")]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/base"]
    done = subprocess.run(
        [
            "unshare",
            "--map-user=1000",
            "--map-group=1000",
            *command,
            *tests,
            HERE.parent / "changes/test_review.py",
        ],
        env={**os.environ, "CI": "true"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
