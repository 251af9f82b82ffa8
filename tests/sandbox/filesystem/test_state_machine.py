"""The mount, and then the committed tree, must equal a plain folder after the same operations."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agentboundary._io import libc
from tests.sandbox.filesystem.mounted import Mounted, new_pending, snapshot, write

NAMES = st.sampled_from(["a", "b", "d", "e", "\udcff.wh.a"])
PATHS = st.one_of(NAMES, st.builds("{}/{}".format, st.sampled_from(["a", "d", "e", "d/e", "e/e"]), NAMES))
DATA = st.binary(max_size=6)
CREATING = st.sampled_from([os.O_TRUNC, os.O_APPEND, os.O_EXCL, 0])


def put(path, flags, data):
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o644)
    os.write(fd, data)
    os.close(fd)


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except OSError as error:
        return error.strerror


class MountAndFolder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.base = Path(tempfile.mkdtemp())
        self.source, self.plain = self.base / "source", self.base / "plain"
        write(self.source, {"a": "1", "b": "22", "d/a": "333", "d/e/a": "4444", "d/e/b": ""})
        (self.source / "e").mkdir()
        self.handles, self.edited_on_host = [], set()
        self.copy_source()
        self.mount = Mounted(new_pending(self.source))

    def teardown(self):
        self.close_handles()
        try:
            self.commit()
        finally:
            self.mount.close()
            self.mount.pending.remove()
            shutil.rmtree(self.base)

    def copy_source(self):
        """Also separates hard links, as a commit does for the sandbox."""
        self.close_handles()
        shutil.rmtree(self.plain, ignore_errors=True)
        shutil.copytree(self.source, self.plain, symlinks=True)
        self.committed = snapshot(self.source)

    def conflicts(self):
        """Every file has been read, so to replace one that the host has edited since is a conflict."""
        found = {change.path for change in self.mount.diff() if change.conflict}
        assert found <= self.edited_on_host
        return bool(found)

    def both(self, action, *paths):
        roots = self.mount.host_path, self.plain
        found, expected = (outcome(action, *(f"{root}/{path}" for path in paths)) for root in roots)
        assert found == expected

    @rule(path=PATHS, flags=CREATING, data=DATA)
    def write(self, path, flags, data):
        self.both(lambda file: put(file, flags, data), path)

    @rule(path=PATHS, size=st.integers(0, 9))
    def truncate(self, path, size):
        self.both(lambda file: os.truncate(file, size), path)

    @rule(path=PATHS, action=st.sampled_from([os.mkdir, os.rmdir, os.unlink]))
    def add_or_remove(self, path, action):
        self.both(action, path)

    @rule(path=PATHS)
    def remove_tree(self, path):
        self.both(shutil.rmtree, path)

    @rule(old=PATHS, new=PATHS)
    def rename(self, old, new):
        self.both(os.rename, old, new)

    @rule(one=PATHS, other=PATHS)
    def exchange(self, one, other):
        self.both(lambda *paths: libc.exchange(-1, *paths), one, other)

    @rule(path=PATHS)
    def count_subfolders(self, path):
        if (self.plain / path).is_dir() and self.plain.stat().st_nlink > 1:
            self.both(lambda folder: (os.stat(folder).st_nlink, os.stat(f"{folder}/..").st_nlink), path)

    @rule(old=PATHS, new=PATHS)
    def link(self, old, new):
        self.both(lambda one, other: os.link(one, other, follow_symlinks=False), old, new)

    @rule(path=PATHS, text=NAMES)
    def symlink(self, path, text):
        self.both(lambda link: os.symlink(text, link), path)

    @rule(path=PATHS, mode=st.sampled_from([0o700, 0o755]))
    def chmod(self, path, mode):
        self.both(lambda file: os.chmod(file, mode), path)

    @rule(path=PATHS)
    def hold_open(self, path):
        if (self.plain / path).is_file():
            self.handles.append(
                [os.open(f"{root}/{path}", os.O_RDWR) for root in (self.mount.host_path, self.plain)]
            )

    @precondition(lambda self: self.handles)
    @rule(offset=st.integers(0, 9), data=DATA)
    def write_held(self, offset, data):
        for fd in self.handles[offset % len(self.handles)]:
            os.pwrite(fd, data, offset)

    @rule()
    def close_handles(self):
        while self.handles:
            for fd in self.handles.pop():
                os.close(fd)

    @rule()
    def reopen(self):
        self.close_handles()
        self.mount.close()
        self.mount = Mounted(self.mount.pending)

    @rule()
    def commit(self):
        self.mount.commit(force=self.conflicts())
        assert snapshot(self.source) == snapshot(self.plain)
        assert self.mount.diff() == []
        self.copy_source()

    @rule(pick=st.integers(0, 20))
    def commit_one(self, pick):
        linked = any(
            p.lstat().st_nlink > 1 and not stat.S_ISDIR(p.lstat().st_mode) for p in self.plain.rglob("*")
        )
        if not linked and (changes := self.mount.diff()):
            path = changes[pick % len(changes)].path
            self.mount.commit([path], force=self.conflicts())
            self.committed = snapshot(self.source)
            assert self.committed.get(path) == snapshot(self.plain).get(path)

    @rule()
    def discard(self):
        self.mount.discard()
        self.copy_source()

    @rule(pick=st.integers(0, 20))
    def discard_one(self, pick):
        self.close_handles()
        if changes := self.mount.diff():
            path = changes[pick % len(changes)].path
            self.mount.discard([path])
            assert snapshot(self.mount.host_path).get(path) == self.committed.get(path)
            expected = snapshot(self.mount.host_path)
            self.mount.commit(force=self.conflicts())
            assert snapshot(self.source) == expected
            self.copy_source()

    @rule(old=PATHS, new=PATHS, data=DATA)
    def edit_on_host(self, old, new, data):
        self.commit()
        before = snapshot(self.source)
        outcome(os.rename, self.source / old, self.source / new)
        outcome(put, self.source / old, os.O_APPEND, data)
        self.mount.refresh()
        self.copy_source()
        self.edited_on_host |= {path for path, was in before.items() if self.committed.get(path) != was}
        # A hard link on the host is two files in the sandbox, and an edit reaches both.
        assert snapshot(self.mount.host_path) == self.committed

    @invariant()
    def the_trees_agree(self):
        assert snapshot(self.mount.host_path) == snapshot(self.plain)
        assert snapshot(self.source) == self.committed
        for inside, outside in self.handles:
            assert os.pread(inside, 99, 0) == os.pread(outside, 99, 0)
            assert os.fstat(inside).st_size == os.fstat(outside).st_size


def test_random_operations(daemon):
    examples = int(os.environ.get("AGENTBOUNDARY_EXAMPLES", "30"))
    run_state_machine_as_test(
        MountAndFolder, settings=settings(max_examples=examples, stateful_step_count=40)
    )
