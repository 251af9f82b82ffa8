import contextlib
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary.errors import InputError
from agentboundary.policy.paths import PathRules, decide_path_action
from agentboundary.sandbox.changes.commit import CommitRecorder
from agentboundary.sandbox.errors import CommitConflictError
from tests.sandbox.filesystem.mounted import kinds, on_host, snapshot, write

EDITS = (
    "echo 2 >> a.txt; rm b.txt; mkdir -p new/empty; printf x > 'new/a b'; chmod +x src/main.py; ln -s a.txt l"
)


def test_the_source_is_untouched_until_commit(mount, source):
    before, workspace = snapshot(source), mount()
    workspace.run(EDITS + "; touch src/sub/deep.py; echo > brief; rm brief")
    assert snapshot(source) == before
    assert kinds(workspace.diff()) == {
        "a.txt": "modified",
        "b.txt": "deleted",
        "src/main.py": "modified",
        **dict.fromkeys(["l", "new/a b", "new/empty"], "added"),
    }
    expected = snapshot(workspace.host_path)
    workspace.close()
    workspace.pending.commit()
    assert snapshot(source) == expected
    assert workspace.pending.diff() == []


def test_changes_are_recorded_with_their_hashes_before_they_land(mount, source):
    workspace, recorded = mount("agent-safe", "write /a.txt", "write /deep/er/**"), []
    workspace.run("echo 2 > a.txt; mkdir deep")

    class Watcher(CommitRecorder):
        @contextlib.contextmanager
        def record_changes(self, changes):
            recorded.extend(changes)
            assert (source / "a.txt").read_text() == "a\n"
            yield {}
            assert (source / "a.txt").read_text() == "2\n"

    assert workspace.commit(recorder=Watcher()) == recorded
    assert [recorded[0].before, recorded[0].after] == [
        hashlib.sha256(x).hexdigest() for x in (b"a\n", b"2\n")
    ]
    rules = PathRules(workspace.pending.rules)
    assert [decide_path_action(rules, c.capability, c.arguments) for c in recorded] == ["allow", "allow"]


def test_nothing_lands_if_it_cannot_be_recorded(mount, source):
    before, workspace = snapshot(source), mount()
    workspace.run(EDITS)
    recorder = CommitRecorder()
    recorder.record_changes = lambda changes: 1 / 0
    with pytest.raises(ZeroDivisionError):
        workspace.commit(recorder=recorder)
    assert snapshot(source) == before
    assert len(workspace.commit()) == 6


def test_chosen_paths(mount, source):
    workspace = mount()
    workspace.run(EDITS)
    assert kinds(workspace.commit(["./new/a b", source / "b.txt"])) == {
        "b.txt": "deleted",
        "new/a b": "added",
    }
    assert kinds(workspace.discard("/workspace/src/")) == {"src/main.py": "modified"}
    assert set(kinds(workspace.diff())) == {"a.txt", "l", "new/empty"}
    assert workspace.commit([]) == []
    with pytest.raises(InputError, match="Nothing is pending at typo"):
        workspace.commit(["a.txt", "typo"])
    with pytest.raises(InputError, match="not a path inside"):
        workspace.commit(["../x"])


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ("echo mine > a.txt", "echo host > a.txt"),
        ("echo mine > a.txt", "rm a.txt"),
        ("echo mine > a.txt", "chmod +x a.txt"),
        ("rm a.txt", "echo host > a.txt"),
        ("mv a.txt c", "echo host > a.txt"),
        ("echo mine > new", "echo host > new"),
        ("echo mine > src/main.py", "rm -r src"),
    ],
)
def test_a_conflict_stops_the_commit_unless_it_is_forced(mount, source, inside, outside):
    workspace = mount()
    workspace.run(f"{inside}; echo other > b.txt")
    on_host(source, outside)
    before = snapshot(source)
    with pytest.raises(CommitConflictError) as raised:
        workspace.commit()
    assert snapshot(source) == before
    assert raised.value.paths == [change.path for change in workspace.diff() if change.conflict]
    workspace.refresh()
    expected = snapshot(workspace.host_path)
    workspace.commit(force=True)
    assert snapshot(source) == expected


@pytest.mark.parametrize(
    "outside", ["touch a.txt", "cp a.txt t; mv t a.txt", "echo mine > a.txt", "mkdir d; : > d/y"]
)
def test_what_is_no_conflict(mount, source, outside):
    workspace = mount()
    workspace.run("echo mine > a.txt; mkdir d; : > d/x")
    on_host(source, outside)
    workspace.commit()
    assert (source / "a.txt").read_text() == "mine\n"


def test_an_edit_between_reading_and_saving_is_a_conflict(mount, source):
    workspace = mount()
    workspace.run("cat a.txt > draft; echo mine >> draft")
    write(source, {"a.txt": "host's work\n"})
    workspace.run("mv draft a.txt")
    with pytest.raises(CommitConflictError):
        workspace.commit()


def test_two_sandboxes_apply_each_change_once(mount, source):
    one, other = mount(), mount()
    one.run("echo one > a.txt; rm b.txt")
    one.commit()
    other.run("echo other > a.txt; echo back > b.txt; echo other > src/main.py")
    one.run("echo one > src/main.py")
    other.commit()
    with pytest.raises(CommitConflictError, match=r"src/main\.py"):
        one.commit()
    one.discard()
    assert one.commit() == []
    assert one.run("cat a.txt b.txt src/main.py") == "other\nback\nother\n"


@pytest.mark.parametrize(
    ("inside", "outside"),
    [("rm -r src", "echo > src/sub/.env"), ("echo mine > src/new", "rm -r src; ln -s ../out src")],
)
def test_even_force_neither_follows_a_link_nor_deletes_unseen_files(mount, source, tmp_path, inside, outside):
    (tmp_path / "out").mkdir()
    workspace = mount()
    workspace.run(inside)
    on_host(source, outside)
    before = snapshot(tmp_path)
    with pytest.raises(CommitConflictError, match="Even force"):
        workspace.commit(force=True)
    assert snapshot(tmp_path) == before


def test_saving_over_a_link_replaces_the_link(mount, source, tmp_path):
    write(tmp_path, {"out/file": "host"})
    on_host(source, "ln -s ../out/file file; ln -s ../out folder")
    workspace = mount()
    workspace.run("echo mine > t; mv t file; rm folder; mkdir folder; echo mine > folder/file")
    workspace.commit()
    assert on_host(source, "cat file folder/file ../out/file") == "mine\nmine\nhost"


def test_state_on_another_filesystem(mount, source):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as home:
        workspace = mount(home=home)
        workspace.run(EDITS)
        expected = snapshot(workspace.host_path)
        workspace.commit()
        assert snapshot(source) == expected


def test_files_keep_their_owner_even_when_root_commits(mount, source):
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    on_host(source, f"chown -R {owner[0]}:{owner[1]} .; chmod 600 a.txt")
    workspace = mount()
    workspace.run(EDITS)
    workspace.commit()
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in source.rglob("*")} == {owner}


def test_git_can_apply_the_unified_diff(mount, source, tmp_path):
    write(source, {"long": "".join(f"{n}\n" for n in range(30_000)), "crlf": "a\r\nb\r\n"})
    copy = shutil.copytree(source, tmp_path / "copy")
    workspace = mount()
    workspace.run(EDITS + r"""; rmdir new/empty; : > nothing; echo > "$(printf 'caf\351\n"')" """)
    workspace.run("sed -i 's/^9$/x/; s/^29990$/y/' long; sed -i s/b/c/ crlf; ln -sf x src/sub/deep.py")
    patch = b"".join(workspace.unified_diff())
    assert patch.startswith(b"diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n a\n+2\n")
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=copy, check=True)
    assert snapshot(copy) == snapshot(workspace.host_path)
    workspace.run(r"printf '\0' > binary")
    assert b"Binary files /dev/null and b/binary differ" in b"".join(workspace.unified_diff("binary"))


def test_any_edit_gives_a_patch_that_applies(mount, source):
    workspace = mount()
    texts = st.lists(st.sampled_from(["a\n", "a\n", "a\n" * 5, "b\n", "c"]), max_size=12).map("".join)

    @settings(max_examples=100)
    @given(texts, texts)
    def check(before, after):
        workspace.discard()
        write(source, {"a.txt": before})
        workspace.write_bytes("a.txt", after.encode())
        if patch := b"".join(workspace.unified_diff()):
            subprocess.run(["git", "apply"], input=patch, cwd=source, check=True)
        assert Path(source, "a.txt").read_text() == after

    check()


def test_an_extended_attribute_does_not_land(mount, source):
    with mount() as workspace:
        workspace.run("echo > new")
    os.setxattr(workspace.pending.directory / "files/new", "user.planted", b"x")
    workspace.pending.commit()
    assert "user.planted" not in os.listxattr(source / "new")
