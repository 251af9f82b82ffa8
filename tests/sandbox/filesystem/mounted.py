"""A source folder, a mount of it, and a bare shell on that mount."""

import contextlib
import os
import stat
import subprocess
from pathlib import Path

import pytest

from agentboundary.policy.paths import PathRules, PermissionRule, decide_path_action
from agentboundary.policy.presets import resolve_rules
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.filesystem.connection import acquire_daemon, keep_daemon
from agentboundary.sandbox.filesystem.workspace import Workspace

GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
}
_CAPTURED = {
    "capture_output": True,
    "text": True,
    "errors": "replace",
    "env": GIT_ENVIRONMENT,
    "timeout": 120,
}


@contextlib.contextmanager
def working_daemon():
    with keep_daemon():
        try:
            acquire_daemon(shared=False).release()
        except SandboxUnavailableError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
        yield


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def snapshot(folder, prefix=""):
    """Each path with its type, mode and content."""
    found = {}
    for entry in os.scandir(folder):
        path, mode = prefix + entry.name, entry.stat(follow_symlinks=False).st_mode
        if stat.S_ISDIR(mode):
            found |= {path: (oct(mode), None), **snapshot(entry.path, path + "/")}
        elif stat.S_ISREG(mode):
            with open(entry.path, "rb") as file:
                found[path] = oct(mode), file.read()
        else:
            found[path] = oct(mode), os.readlink(entry.path) if stat.S_ISLNK(mode) else None
    return found


def on_host(folder, script):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, **_CAPTURED)
    assert done.returncode == 0, done.stderr
    return done.stdout


def kinds(changes):
    return {change.path: change.kind for change in changes}


def new_pending(source, preset="full-access", *rules, **options):
    """A rule is typed as in 'write /src/**'."""
    own = [PermissionRule(*rule.split()[::-1]) for rule in rules]
    return Pending.create(source, resolve_rules(preset, own), guard_git=preset != "full-access", **options)


class Mounted(Workspace, contextlib.AbstractContextManager):
    def __init__(self, pending, **options):
        super().__init__(pending, **options)
        self.pending = pending

    def __exit__(self, *_):
        self.close()

    def command(self, script):
        system = [
            part for top in ("/usr", "/bin", "/lib", "/lib64", "/etc") for part in ("--ro-bind-try", top, top)
        ]
        binds = [part for bind in self.git.borrowed() for part in ("--ro-bind", *bind)]
        own = [bind for git in self.git.mounts() for bind in git.at(Path("/workspace"))]
        return [
            *(*self.enter, "bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", *system),
            *(
                "--dev",
                "/dev",
                "--proc",
                "/proc",
                "--tmpfs",
                "/tmp",
                *binds,
                "--bind",
                self.path,
                "/workspace",
            ),
            *(part for bind in own for part in ("--bind", *bind)),
            *("--chdir", "/workspace", "sh", "-ec", script),
        ]

    def attempt(self, script):
        self.git.follow_host()
        self.refresh()
        return subprocess.run(self.command(script), **_CAPTURED)

    def run(self, script):
        done = self.attempt(script)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def refused(self, script):
        done = self.attempt(script)
        assert done.returncode != 0, done.stdout
        assert "CANARY" not in done.stdout + done.stderr
        return done.stderr

    def denials(self):
        """Also checks that the verifier would agree with each."""
        denials, rules = self.drain().denials, PathRules(self.pending.rules)
        assert all(decide_path_action(rules, d.capability, d.arguments) == "deny" for d in denials)
        return {(denial.capability, denial.path, denial.guard) for denial in denials}
