"""What conflicts after the sandbox has read a file and the host has edited it, and what does not."""

import signal

import pytest

from agentboundary.sandbox.errors import CommitConflictError, SandboxError
from tests.sandbox.filesystem.mounted import Mounted, kinds, new_pending, on_host
from tests.sandbox.filesystem.test_daemon import python


def conflicts(workspace):
    return [change.path for change in workspace.diff() if change.conflict]


@pytest.mark.parametrize(
    "outside", ["echo host >> a.txt", "mv a.txt old; echo host > a.txt; rm old", "rm a.txt", ": > a.txt"]
)
@pytest.mark.parametrize(
    "inside",
    [
        "echo mine > a.txt",
        "echo mine 1<> a.txt",
        "grep -rq . .; echo mine > t; mv t a.txt",
        "echo a > a.txt",
        "touch a.txt; ln a.txt twin; echo mine > twin",
    ],
)
def test_writing_after_a_stale_read_conflicts(mount, source, outside, inside):
    workspace = mount()
    workspace.run("cat a.txt")
    on_host(source, outside)
    workspace.run(inside)
    workspace.close()
    assert conflicts(mount(pending=workspace.pending)) == ["a.txt"]


@pytest.mark.parametrize(
    ("outside", "inside", "result"),
    [
        ("touch a.txt", "echo mine > a.txt", "mine\n"),
        ("echo x > a.txt; echo a > t; mv t a.txt", "sed -i s/a/mine/ a.txt", "mine\n"),
        ("echo host >> a.txt", "echo mine >> a.txt", "a\nhost\nmine\n"),
        ("echo host >> a.txt", "chmod +x a.txt", "a\nhost\n"),
        ("chmod +x a.txt", "echo mine > a.txt", "mine\n"),
        ("rm a.txt; mkdir a.txt", "rmdir a.txt; echo mine > a.txt", "mine\n"),
    ],
)
def test_a_change_that_undoes_nothing_lands(mount, source, outside, inside, result):
    workspace = mount()
    workspace.run("cat a.txt")
    on_host(source, outside)
    workspace.run(inside)
    workspace.commit()
    assert (source / "a.txt").read_text() == result


def test_a_link_that_was_read_and_retargeted(mount, source):
    on_host(source, "ln -s a.txt link")
    workspace = mount()
    workspace.run("readlink link")
    on_host(source, "ln -sf b.txt link")
    workspace.run("ln -sf c.txt link")
    assert conflicts(workspace) == ["link"]


@pytest.mark.parametrize("settle", [lambda w: w.commit(force=True), lambda w: w.discard()])
@pytest.mark.parametrize("change", [">", ">>"])
def test_later_changes_start_from_the_version_that_was_kept(mount, source, settle, change):
    workspace = mount()
    workspace.run("cat a.txt")
    for round in range(2):
        on_host(source, f"echo host {round} > a.txt")
        workspace.run(f"echo mine {change} a.txt")
        on_host(source, "echo more >> a.txt")
        assert conflicts(workspace) == ["a.txt"]
        settle(workspace)
        workspace.run("echo again > a.txt")
        assert kinds(workspace.commit()) == {"a.txt": "modified"}


def test_git_on_both_sides_in_turn_is_no_conflict(mount, source):
    on_host(source, "git init -q; git add .; git commit -qm one")
    workspace = mount()
    workspace.run("git log; git --no-optional-locks status")
    on_host(source, "echo 2 >> b.txt; git commit -qam two; git gc -q")
    workspace.run("echo 3 >> a.txt; git commit -qam three")
    workspace.commit()
    assert on_host(source, "git log --format=%s; git status -s") == "three\ntwo\none\n"


def test_a_read_outlives_a_killed_daemon_and_its_caller(mount, source):
    pending = new_pending(source)
    script = f"""
w = Mounted(Pending.open(sys.argv[1]))
w.run("cat a.txt")
os.kill(w.daemon_pid, {signal.SIGKILL})
os._exit(0)
"""
    assert python(script, pending.id).wait() == 0
    with open(pending.directory / "reads.jsonl", "ab") as log:
        log.write(b'["torn')
    on_host(source, "echo host >> a.txt")
    workspace = mount(pending=pending)
    workspace.run("cat b.txt; echo mine > a.txt")
    with pytest.raises(CommitConflictError):
        workspace.commit()
    workspace.discard()


def test_a_damaged_record_of_reads_is_named_and_can_be_removed_with_the_sandbox(daemon, source):
    pending = new_pending(source)
    (pending.directory / "reads.jsonl").write_text('["a.txt", null]\nnonsense\n')
    with pytest.raises(SandboxError, match=r"reads\.jsonl:2: this line is damaged"):
        Mounted(pending)
    pending.remove()
