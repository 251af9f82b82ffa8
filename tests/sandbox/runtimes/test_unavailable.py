"""Each test takes one thing away, in namespaces of its own."""

import os
import shutil
import subprocess
import sys

import pytest

from agentboundary.sandbox import unavailable_reason
from agentboundary.sandbox.runtimes import probe

LACKS = {
    "bwrap": (f"mount --bind /dev/null {shutil.which('bwrap')}", "apt install bubblewrap"),
    "libseccomp": (
        "for f in $(/sbin/ldconfig -p | sed -n 's/.*libseccomp.so.2 .* => //p'); do mount --bind /dev/null $f; done",
        "apt install libseccomp2",
    ),
    "fuse": ("mount -t tmpfs none /dev; touch /dev/null", "modprobe fuse"),
    "user namespaces": ("echo 0 > /proc/sys/user/max_user_namespaces", "sysctl -w user.max_user_namespaces"),
}


@pytest.mark.parametrize("lack", LACKS)
@pytest.mark.parametrize(
    "command", [["doctor"], ["sandbox", "run", "--", "echo", "ran"]], ids=["doctor", "run"]
)
def test_the_cause_and_the_fix_are_named_and_nothing_runs(project, lack, command):
    take_away, fix = LACKS[lack]
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{take_away}; exec "$@"', "sh"]
    done = subprocess.run(
        [*private, sys.executable, "-m", "agentboundary", *command],
        cwd=project,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2, done.stderr
    assert fix in done.stdout + done.stderr
    assert "ran\n" not in done.stdout
    assert "Traceback" not in done.stderr


def test_another_system(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "needs Linux" in unavailable_reason()


def test_the_apparmor_rule_of_ubuntu(monkeypatch, tmp_path, sandboxes_work):
    (tmp_path / "kernel").mkdir()
    (tmp_path / "kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    monkeypatch.setattr(probe, "SETTINGS", tmp_path)
    monkeypatch.setattr(probe, "program", lambda _name: shutil.which("false", path=os.defpath))
    assert "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" in unavailable_reason()
