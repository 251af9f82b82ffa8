"""A stored upper layer: the changed files, and their logs."""

import contextlib
import os
import stat
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Self

from agentboundary._io.folder import MISSING, FileState, Folder, ancestors, is_directory, same, set_mode
from agentboundary.policy.paths import PathRules
from agentboundary.sandbox.changes.layer_logs import LayerLog, ReadLog, create_log
from agentboundary.sandbox.changes.overlay_marks import OverlayMarks
from agentboundary.sandbox.changes.unjudged import is_refused, shown_log, unjudged_folders

UPPER = "files"


def create_layer(home: Folder) -> None:
    """Creates an empty upper layer and its log, unless they exist."""
    home.make_folders(UPPER, 0o700)
    create_log(home)


class UpperLayer:
    """Reads and prunes the layer, while no command writes to it."""

    def __init__(self, home: Folder, rules: PathRules) -> None:
        self._home, self.log, self._rules = home, LayerLog(home), rules
        self.stand_ins: set[str] = set()  # private files in place of hidden ones, which are no changes
        self.files = home.open_folder(UPPER)
        self.entries: dict[str, os.stat_result] = {}
        self._true_modes: dict[str, int] = {}
        self._digests: dict[int, str | None] = {}  # by inode
        self._entered: tuple[str, Folder] | None = None
        self._marks: list[OverlayMarks] = []
        self._unjudged: tuple[str, ...] = ()  # how the paths below an overlay start

    def __enter__(self) -> Self:
        positions = {"": self._rules.root}
        try:
            overlays = unjudged_folders(self._home)
            self._unjudged = unjudged = tuple(f"{folder}/" for folder in overlays.values())
            for path, status in self.files.walk():
                self.entries[path] = status
                above, _, name = path.rpartition("/")
                position = positions[above].step(name, stat.S_ISDIR(status.st_mode))
                if stat.S_ISDIR(status.st_mode):
                    positions[path] = position
                elif position.stand_in:
                    self.stand_ins.add(path)
                if path.startswith(unjudged) and (
                    above in self.stand_ins or is_refused(position, path in positions)
                ):
                    self.stand_ins.add(path)  # the rules would have refused it, so it never lands either
                # A command may have left files that even their owner cannot read or remove.
                needed = stat.S_IRWXU if stat.S_ISDIR(status.st_mode) else stat.S_IRUSR
                if status.st_mode & needed != needed:
                    set_mode(self.files, path, status.st_mode | needed)
                    self._true_modes[path] = status.st_mode
            self._read_marks(overlays)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._leave()
        with self.files:
            for path, mode in sorted(self._true_modes.items(), reverse=True):
                with contextlib.suppress(*MISSING):
                    set_mode(self.files, path, mode)

    def erase_marks(self) -> None:
        """Stores what overlays have left in the layer's own form, which must precede any change to it."""
        if self._marks:
            self.log.save()
        while self._marks:
            self._marks.pop().erase()

    def parent_of(self, path: str) -> tuple[Folder, str]:
        """Returns a path's folder and name. The folder stays open until the next call, which often wants it too."""
        above, _, name = path.rpartition("/")
        if self._entered is None or self._entered[0] != above:
            self._leave()
            self._entered = above, self.files.enter(above)
        return self._entered[1], name

    def unjudged_secrets(self) -> list[str]:
        """Returns the stand-ins that were written through an overlay, of which the filesystem could give no notice."""
        found = (path for path in self.stand_ins if path.startswith(self._unjudged))
        return sorted(path for path in found if path.rpartition("/")[0] not in self.stand_ins)

    def paths(self) -> set[str]:
        return (self.entries.keys() - self.stand_ins) | self.log.whiteouts

    def state(self, path: str) -> FileState | None:
        status = self.entries.get(path)
        # A socket means nothing without the process behind it.
        if status is None or stat.S_ISSOCK(status.st_mode) or path in self.stand_ins:
            return None
        try:
            if status.st_ino not in self._digests:
                folder, name = self.parent_of(path)
                self._digests[status.st_ino] = folder.digest(name, status.st_mode)
            return FileState.of(status, self._digests[status.st_ino])
        except MISSING:
            return None

    def is_untouched(self, path: str) -> bool:
        """Whether the sandbox has left a path as it found it."""
        return path not in self.log.outdated and same(self.log.base.get(path), self.state(path))

    def is_shared(self, status: os.stat_result) -> bool:
        """Whether a file also has a name outside the layer, as one has that a commit linked into the source."""
        return not stat.S_ISDIR(status.st_mode) and status.st_nlink > self._names[status.st_ino]

    def forget_reads(self, paths: Iterable[str]) -> None:
        """Forgets what was read of paths whose conflicts the user is settling. `drop` saves that."""
        for path in paths:
            self._reads.set(path, None)

    def drop(self, paths: Iterable[str], source: Folder, *, discarded: bool = False) -> None:
        """Removes these paths' files and whiteouts, so that the source shows through."""
        self.erase_marks()
        dropped = set(paths)
        dropped |= {
            above for path in dropped for above in ancestors(path) if self._is_unchanged_folder(above)
        }
        kept = (self.paths() | self.stand_ins) - dropped
        needed = {above for path in kept for above in ancestors(path)}
        self._note_settled(dropped, source, discarded)
        self.log.drop_whiteouts(dropped)
        for path in sorted(dropped, reverse=True):
            self.log.forget(path)
            if path not in self.entries:
                continue
            if not stat.S_ISDIR(self.entries[path].st_mode):
                folder, name = self.parent_of(path)
                folder.remove(name)
            elif path not in needed:
                self.files.remove_folder(path)
            elif (theirs := source.state(path, digest=False)) and is_directory(theirs):
                self.log.base[path] = theirs
                set_mode(self.files, path, theirs.mode | stat.S_IRWXU)
                self._true_modes[path] = theirs.mode
        self._leave()
        self.log.save()

    def _read_marks(self, overlays: dict[str, str]) -> None:
        for name, folder in overlays.items():
            if shown := ReadLog(self._home, shown_log(name)).seen:
                self._marks.append(marks := OverlayMarks(self.files, folder, self.entries))
                marks.translate(self.log, shown, self._reads.seen)
                self.stand_ins -= marks.void
                for path in marks.void:
                    del self.entries[path]

    def _leave(self) -> None:
        if self._entered:
            os.close(self._entered[1].fd)
        self._entered = None

    @cached_property
    def _names(self) -> Counter[int]:
        return Counter(status.st_ino for status in self.entries.values())

    @cached_property
    def _reads(self) -> ReadLog:
        return ReadLog(self._home)

    def _note_settled(self, paths: set[str], source: Folder, discarded: bool) -> None:
        """Notes the version of each path from which the sandbox's next change to it will start."""
        reads = self._reads
        for path in paths:
            seen, base = reads.seen.get(path), self.log.base.get(path)
            if seen and not (base and same(seen._replace(mode=base.mode), base)):
                continue  # the user has not been told of the host's edit since that read
            state = self.state(path)
            if discarded and not self.is_untouched(path):
                state = source.state(path) if base else None
            if state and seen and base and seen.mode != base.mode:
                state = state._replace(mode=seen.mode)  # nor of its change of mode
            reads.set(path, None if is_directory(state) else state)
        with contextlib.suppress(OSError):  # a discard must work on a full disk
            reads.save()

    def _is_unchanged_folder(self, path: str) -> bool:
        base, status = self.log.base.get(path), self.entries.get(path)
        return is_directory(base) and status is not None and same(base, FileState.of(status))
