import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import agentboundary.sandbox as api
from agentboundary.sandbox import Sandbox
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.runtimes.cgroups import usable_parents
from tests.sandbox.filesystem.mounted import snapshot
from tests.sandbox.support import SECRET, eventually, is_running, receipts, unique_sleep


def test_the_source_is_untouched_until_commit(sandbox, project):
    before = snapshot(project)
    sandbox.run("echo b >> a.txt; rm src/main.py; echo new > new.txt", raise_on_error=True)
    assert snapshot(project) == before
    kinds = {change.path: change.kind for change in sandbox.diff()}
    assert kinds == {"a.txt": "modified", "new.txt": "added", "src/main.py": "deleted"}
    assert b"+b\n" in sandbox.patch("a.txt")

    sandbox.discard("new.txt")
    sandbox.commit()
    assert sorted(snapshot(project)) == [".env", "a.txt", "secrets", "secrets/db.txt", "src"]
    assert (project / "a.txt").read_text() == "a\nb\n"
    assert sandbox.diff() == []


def test_the_default_preset_is_agent_safe(project):
    with Sandbox.from_local(project) as sandbox:
        result = sandbox.run(
            "cat a.txt .env secrets/db.txt; echo x > a.txt; mkdir output && echo x > output/x"
        )
        assert result.stdout == "a\n"
        assert [change.path for change in sandbox.diff()] == ["output/x"]


def test_a_rule_of_the_user_beats_the_preset(open_sandbox):
    sandbox = open_sandbox("view-only", permissions=[{"pattern": "**/*", "permission": "read"}])
    assert sandbox.run("cat a.txt").stdout == "a\n"


def test_ignored_patterns_are_hidden(open_sandbox):
    assert open_sandbox(ignore_patterns=["*.py"]).list_files(recursive=True) == ["a.txt", "src"]


def test_file_methods_obey_the_rules(open_sandbox):
    sandbox = open_sandbox("agent-safe", permissions=[api.PermissionRule("/src/**", api.Permission.VIEW)])
    assert sandbox.read_file("/workspace/a.txt") == "a\n"
    sandbox.write_file("output/deep/x.bin", b"\xff")
    assert sandbox.run("cat output/deep/x.bin").stdout_bytes == sandbox.read_file_bytes("/output/deep/x.bin")
    with pytest.raises(api.SandboxError, match="not UTF-8"):
        sandbox.read_file("output/deep/x.bin")
    with pytest.raises(api.ResourceLimitExceededError):
        sandbox.read_file_bytes("a.txt", limit=1)
    with pytest.raises(FileNotFoundError):
        sandbox.read_file(".env")
    with pytest.raises(api.PermissionDeniedError):
        sandbox.read_file("src/main.py")
    with pytest.raises(api.PermissionDeniedError):
        sandbox.write_file("a.txt", "x")
    assert {refusal.resource for refusal in sandbox.denials} == {".env", "src/main.py", "a.txt"}


def test_a_conflict_is_refused_unless_forced(open_sandbox, project):
    first, second = open_sandbox(), open_sandbox()
    first.write_file("a.txt", "first")
    second.write_file("a.txt", "second")
    first.commit()
    with pytest.raises(api.CommitConflictError):
        second.commit()
    assert (project / "a.txt").read_text() == "first"
    second.commit(force=True)
    assert first.run("cat a.txt").stdout == "second"


def test_an_edit_on_the_host_is_seen_by_the_next_command(sandbox, project):
    assert sandbox.run("cat a.txt").stdout == "a\n"
    (project / "a.txt").write_text("edited")
    assert sandbox.run("cat a.txt").stdout == "edited"


def test_lifecycle(open_sandbox):
    sandbox = open_sandbox(auto_start=False, labels={"team": "a"})
    assert (sandbox.status, sandbox.info.labels, sandbox.info.started_at) == ("pending", {"team": "a"}, None)
    sandbox.write_file("early.txt", "early")
    with pytest.raises(api.SandboxNotRunningError):
        sandbox.run("true")
    sandbox.start().run("echo kept > /tmp/note")
    assert sandbox.stop().refresh().status == "stopped"
    assert sandbox.start().run("cat early.txt /tmp/note").stdout == "earlykept\n"
    assert (sandbox.codebase.name, sandbox.codebase.id) == ("project", sandbox.codebase_id)

    with pytest.raises(api.InvalidConfigurationError, match="your own folder"):
        sandbox.destroy(delete_codebase=True)
    sandbox.destroy()
    sandbox.destroy()
    with pytest.raises(api.SandboxNotFoundError):
        Sandbox.connect(sandbox.id)


def test_a_kept_sandbox_is_found_by_its_id(project):
    with Sandbox.from_local(project, "development", keep=True, env={"TOKEN": SECRET}) as sandbox:
        sandbox.run("echo kept > a.txt")
    with Sandbox.connect(sandbox.id) as again:
        assert again.start().run("cat a.txt .env; echo $TOKEN").stdout == "kept\n\n"
    Sandbox.connect(sandbox.id).commit()
    assert (project / "a.txt").read_text() == "kept\n"
    assert len(receipts(sandbox.ledger, "fs.write")) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"path": "/no/such/folder"}, "not a folder"),
        ({"preset": "lenient"}, "lenient"),
        ({"permissions": [{"pattern": "[", "permission": "none"}]}, r"\["),
        ({"runtime": "jail"}, "bwrap, docker"),
        ({"image": "busybox"}, "needs the docker runtime"),
        ({"resources": {"memory": 5}}, "Unknown limit"),
        ({"resources": {"pids_limit": 0}}, "above 0"),
        ({"env": {"A=B": "c"}}, "name of an environment variable"),
        ({"mounts": ["/no/such/folder"]}, "does not exist"),
        ({"mounts": ["/"]}, "narrower"),
        ({"mounts": ["a\0b"]}, "cannot be a path"),
        ({"mounts": ["~no-such-user/x"]}, "does not exist"),
        ({"path": "~no-such-user"}, "not a folder"),
        ({"ledger": "a\0b"}, "cannot be a path"),
        ({"env": {"A": "\ud800"}}, "must be text"),
        ({"allow_hosts": ["https://example.com/"]}, "not HOST or HOST:PORT"),
        ({"scratch": ["../up"]}, "not a path inside"),
        ({"scratch": ["**/node_modules"]}, "not a pattern"),
    ],
)
def test_bad_settings_are_refused_and_leave_nothing(open_sandbox, options, cause):
    with pytest.raises(ValueError, match=cause):
        open_sandbox(**options)
    assert [path for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file()] == []


def test_stop_ends_a_running_command_and_records_it(sandbox):
    sleep = unique_sleep()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sandbox.run, sleep)
        eventually(lambda: is_running(sleep))
        sandbox.stop()
        assert not is_running(sleep)
        assert running.result().exit_code == 137
    assert receipts(sandbox.ledger)[-1][0]["execution"]["error_code"] == "cancelled"


def test_many_sandboxes_in_many_threads_leave_nothing_behind(project):
    script = f"""
import os, psutil, threading
from concurrent.futures import ThreadPoolExecutor
from agentboundary import Sandbox

def use(number):
    with Sandbox.from_local({str(project)!r}, "development", allow_hosts=["example.invalid"]) as sandbox:
        sandbox.run(f"echo {{number}} > mine")
        sandbox.session().exec("sleep 600 &")
        assert sandbox.run("cat mine").stdout == f"{{number}}\\n"

me = psutil.Process()
before = me.num_fds()
with ThreadPoolExecutor(6) as pool:
    list(pool.map(use, range(12)))
assert me.children(recursive=True) == []
assert me.num_fds() == before, os.listdir("/proc/self/fd")
print(os.getpid())
"""
    done = subprocess.run([sys.executable, "-W", "error", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    groups = [
        group for parent in usable_parents().values() for group in parent.folder.glob("agentboundary-*")
    ]
    assert [group for group in groups if f"-{done.stdout.strip()}-" in group.name] == []


def test_a_session_outlives_the_thread_that_opened_it(sandbox):
    opened = []
    thread = threading.Thread(target=lambda: opened.append(sandbox.session()))
    thread.start()
    thread.join()
    eventually(lambda: thread.native_id not in [task.id for task in psutil.Process().threads()])
    assert opened[0].exec("echo alive").stdout == "alive\n"


def test_every_public_name_can_be_imported():
    assert all(getattr(api, name) is not None for name in api.__all__)


def test_the_soft_limit_on_descriptors_is_no_limit_on_sandboxes(project):
    script = f"""
import resource
from agentboundary import Sandbox
resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
sandboxes = [Sandbox.from_local({str(project)!r}) for _ in range(25)]
assert all(sandbox.run("true").success for sandbox in sandboxes)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_stored_settings_of_format_1_still_open(project, tmp_path):
    stored = {
        "ledger": str(tmp_path / "ledger"),
        "runtime": "bwrap",
        "image": None,
        "resources": {"timeout_seconds": 30.0, "output_bytes": 4},
        "mounts": [],
        "allow_hosts": ["example.invalid:443"],
        "passed_variables": ["XDG_STATE_HOME"],
        "tools": ["sh"],
        "labels": {"keep": "true"},
        "owner_id": "user_1",
        "codebase_name": "shop",
        "actor": "agent:old",
        "agent": {"framework": "example"},
    }
    pending = Pending.create(project, api.get_preset("read-only"), metadata=stored)
    with Sandbox.connect(pending.id).start() as sandbox:
        assert sandbox.run('test "$XDG_STATE_HOME" && test "$https_proxy" && echo 12345').stdout == "125\n"
    assert receipts(sandbox.ledger)[0][0]["actor"]["id"] == "agent:old"


def test_a_refused_commit_does_not_drop_the_work(project):
    with (
        pytest.raises(api.CommitConflictError) as refused,
        Sandbox.from_local(project, "development") as sandbox,
    ):
        sandbox.run("echo ours > a.txt")
        (project / "a.txt").write_text("theirs")
        sandbox.commit()
    assert sandbox.status == "stopped"
    assert f"sandbox diff {sandbox.id}" in refused.value.__notes__[0]
    Sandbox.connect(sandbox.id).commit(force=True)
    assert (project / "a.txt").read_text() == "ours\n"


@pytest.mark.parametrize(
    ("command", "error", "kept"),
    [
        ("touch new", KeyboardInterrupt(), True),
        ("true", KeyError(), False),
        ("touch new", SystemExit(0), False),
    ],
)
def test_only_unfinished_work_outlives_its_block(project, command, error, kept):
    with pytest.raises(type(error)), Sandbox.from_local(project, "development") as sandbox:
        sandbox.run(command)
        raise error
    assert [pending.id for pending in Pending.all()] == [sandbox.id] * kept


def test_a_path_with_nothing_pending_is_a_sandbox_error(sandbox):
    with pytest.raises(api.SandboxError, match="Nothing is pending at src"):
        sandbox.commit("src")
