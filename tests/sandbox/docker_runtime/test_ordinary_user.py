"""Most people reach Docker through its group, not as root."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.sandbox.docker_runtime.engine import obstacle, private_engine
from tests.sandbox.runtimes.test_ordinary_user import USER, as_user

__all__ = ["as_user"]

CHOSEN = "commit or time_out or privilege or scratch or a_mount or listed_hosts or kill_9 or job_control or test_space"


def test_the_runtime_needs_no_root(as_user):
    if reason := obstacle():
        pytest.skip(reason)
    with ExitStack() as stack:
        meeting = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        meeting.chmod(0o755)
        for name in ("pid", "host"):
            os.mkfifo(meeting / name)
            os.chown(meeting / name, USER, USER)
        (meeting / "fuse.conf").write_text("user_allow_other\n")
        (meeting / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\nguest:x:{USER}:{USER}::/:/bin/sh\n")
        tests = ["--basetemp=~/tests", "--tb=short", "-x", "-k", CHOSEN, str(Path(__file__).parent)]
        pool = stack.enter_context(ThreadPoolExecutor())
        guest = pool.submit(as_user, "tests.sandbox.docker_runtime.guest", str(meeting), *tests)
        enter = ["nsenter", "--mount", "--target", (meeting / "pid").read_text()]
        with (meeting / "host").open("w") as answer:
            for name in ("fuse.conf", "passwd"):  # in the guest's mount namespace alone
                subprocess.run([*enter, "mount", "--bind", meeting / name, f"/etc/{name}"], check=True)
            engine = stack.enter_context(private_engine(enter))
            socket = Path(engine.host.removeprefix("unix://"))
            socket.parent.parent.chmod(0o711)
            os.chown(socket, USER, USER)
            answer.write(engine.host)
        done = guest.result()
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
