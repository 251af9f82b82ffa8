"""Random edits on both sides. Every line is unique, so a line that a commit loses or brings back can be traced.

The agent is as forgetful as can be: it keeps the first text that it saw of each file, and writes that back.
"""

import contextlib
import itertools
import os
import random
import shutil
import stat
from pathlib import Path

import pytest

from agentboundary.sandbox.changes.upper_layer import UPPER
from agentboundary.sandbox.errors import CommitConflictError
from tests.sandbox.filesystem.mounted import Mounted, new_pending, snapshot, write

FOLDERS = ["d", "e", "g"]
FILES = ["a", "b", *(f"{folder}/{name}" for folder in FOLDERS for name in "ab")]
IMPOSSIBLE = (FileNotFoundError, FileExistsError)


def lines(state):
    return set(state[1].decode().split()) if state and state[1] else set()


def related(one, other):
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


def save_by_rename(file, text, mode):
    draft = file.with_name("draft")
    draft.write_text(text)
    draft.chmod(mode)
    draft.rename(file)


class Model:
    def __init__(self, source, seed):
        self.source, self.random, self.serials = source, random.Random(seed), itertools.count()
        write(source, {path: self.line("first") for path in FILES[:6]})
        self.mount = Mounted(new_pending(source))
        self.memory = {}  # the agent's text and mode of each file
        self.may_go = set()  # lines that someone deleted knowingly, or that a conflict warned of
        self.must_stay_gone = set()  # (path, line) that the host removed
        self.new_modes = set()  # paths whose mode the agent chose
        self.moved_to = set()  # where the agent has put a file of its own, which the host may have too
        self.edited = set()  # paths that the host really changed

    def line(self, author):
        return f"{author}{next(self.serials)}\n"

    def inside(self, path):
        return Path(self.mount.host_path, path)

    def host_edits(self, running=True):
        let_it_notice = self.mount.refresh if running else lambda: None
        path, other = self.random.sample(FILES, 2)
        file, before = self.source / path, snapshot(self.source)
        old, new = (self.source / folder for folder in self.random.sample(FOLDERS, 2))
        with contextlib.suppress(*IMPOSSIBLE):
            text = file.read_text() if file.exists() else ""
            match self.random.choice(["write", "save", "delete", "chmod", "move", "folder", "touch", "undo"]):
                case "write":
                    file.parent.mkdir(exist_ok=True)
                    file.write_text(text + self.line("host"))
                case "save":
                    mode = file.stat().st_mode
                    file.unlink()
                    let_it_notice()
                    save_by_rename(file, text + self.line("host"), mode)
                case "delete":
                    shutil.rmtree(old) if self.random.random() < 0.2 else file.unlink()
                case "chmod":
                    file.chmod(file.stat().st_mode ^ 0o100)
                case "move":
                    file.rename(self.source / other)
                case "folder" if not new.exists():
                    old.rename(new)
                case "touch":
                    os.utime(file)
                case "undo":
                    mode = file.stat().st_mode
                    file.write_text("mistake")
                    let_it_notice()
                    save_by_rename(file, text, mode)
        after = snapshot(self.source)
        for path in before.keys() | after.keys():
            if before.get(path) != after.get(path):
                self.edited.add(path)
                removed = lines(before.get(path)) - lines(after.get(path))
                self.must_stay_gone |= {(path, line) for line in removed if path not in self.moved_to}
                self.may_go |= removed

    def recall(self, path):
        if path not in self.memory:
            self.memory[path] = self.inside(path).read_text(), self.inside(path).stat().st_mode
        return self.memory[path]

    def agent_reads(self):
        for path in self.random.sample(FILES, 3):
            with contextlib.suppress(FileNotFoundError):
                self.inside(path).read_text()
                self.recall(path)

    def agent_edits(self):
        path, other = self.random.sample(FILES, 2)
        file, line = self.inside(path), self.line("agent")
        if path not in self.memory and not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.touch()
        text, mode = self.recall(path)
        with contextlib.suppress(*IMPOSSIBLE):
            how = self.random.choice(["write", "r+", "save", "append", "delete", "chmod", "move", "touch"])
            match how:
                case "write" | "r+":
                    with open(file, "r+" if how == "r+" else "w") as opened:
                        opened.write(text + line)
                        opened.truncate()
                case "save":
                    save_by_rename(file, text + line, mode)
                case "append":
                    with open(file, "a") as opened:
                        opened.write(line)
                case "delete":
                    file.unlink()
                    self.may_go.update(self.memory.pop(path)[0].split())
                    self.new_modes.add(path)
                case "chmod":
                    file.chmod(mode ^ 0o100)
                    self.memory[path] = text, mode ^ 0o100
                    self.new_modes.add(path)
                case "move":
                    replaced = self.recall(other)[0] if self.inside(other).exists() else ""
                    file.rename(self.inside(other))
                    self.may_go.update(replaced.split())
                    self.moved(path, other)
                case "touch":
                    os.utime(file)
            if how in ("write", "r+", "save", "append"):
                self.memory[path] = text + line, mode

    def agent_renames_a_folder(self):
        old, new = self.random.sample(FOLDERS, 2)
        if self.inside(old).exists() and not self.inside(new).exists():
            names = os.listdir(self.inside(old))
            self.inside(old).rename(self.inside(new))
            for name in names:
                self.moved(f"{old}/{name}", f"{new}/{name}")

    def moved(self, old, new):
        self.memory.pop(new, None)
        if old in self.memory:
            self.memory[new] = self.memory.pop(old)
        self.new_modes |= {old, new}
        self.moved_to.add(new)
        self.must_stay_gone = {pair for pair in self.must_stay_gone if pair[0] != new}

    def restart(self):
        self.mount.close()
        self.host_edits(running=False)
        self.mount = Mounted(self.mount.pending)

    def commit(self):
        changes, before = self.mount.diff(), snapshot(self.source)
        conflicts = [change.path for change in changes if change.conflict]
        for path in conflicts:
            assert any(related(path, edited) for edited in self.edited), f"a false conflict at {path}"
            self.may_go |= lines(before.get(path))
        chosen = [self.random.choice(changes).path] if changes and self.random.random() < 0.5 else None
        try:
            self.mount.commit(chosen)
        except CommitConflictError as error:
            assert snapshot(self.source) == before
            self.settle(self.random.choice(error.paths))
            return
        after = snapshot(self.source)
        if not chosen:
            self.moved_to.clear()
        kept = set().union(*map(lines, after.values()))
        kept |= self.pending_lines()  # half of a rename may still be pending
        for path, old in before.items():
            assert not {line for line in lines(old) - kept - self.may_go if "agent" not in line}, path
            assert path in self.new_modes or after.get(path, old)[0] == old[0], path
        for path, new in after.items():
            assert not {(path, line) for line in lines(new) - lines(before.get(path))} & self.must_stay_gone

    def pending_lines(self):
        return set().union(*map(lines, snapshot(self.mount.pending.directory / UPPER).values()))

    def settle(self, path):
        pending = self.pending_lines()
        try:
            if self.random.random() < 0.5:
                self.mount.commit([path], force=True)
            else:
                self.mount.discard([path])
        except CommitConflictError:
            self.mount.discard([path])
        self.may_go |= pending - self.pending_lines()
        self.memory = {known: kept for known, kept in self.memory.items() if not related(known, path)}
        self.must_stay_gone = {pair for pair in self.must_stay_gone if not related(pair[0], path)}
        if path in FILES:
            self.edited.discard(path)

    def check_freshness(self):
        """Looks without reading, since a read would change what conflicts."""
        pending = [change.path for change in self.mount.diff()]
        for path in set(FILES):
            if not any(related(path, changed) for changed in pending):
                found = [
                    file.exists() and (stat.S_IMODE(file.stat().st_mode), file.stat().st_size)
                    for file in (self.inside(path), self.source / path)
                ]
                assert found[0] == found[1], path


@pytest.mark.parametrize("seed", range(int(os.environ.get("AGENTBOUNDARY_EXAMPLES", "30"))))
def test_no_host_edit_is_lost_without_a_conflict(daemon, tmp_path, seed):
    model = Model(tmp_path / "source", seed)
    steps = {
        model.host_edits: 5,
        model.agent_edits: 6,
        model.agent_reads: 2,
        model.agent_renames_a_folder: 1,
        model.restart: 1,
        model.commit: 3,
    }
    try:
        for step in model.random.choices(list(steps), list(steps.values()), k=60):
            step()
            model.mount.refresh()
        model.check_freshness()
    finally:
        model.mount.close()
