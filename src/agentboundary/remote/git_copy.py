"""Gives a remote sandbox the git folders that a local one would have, so that no hidden content is uploaded."""

import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentboundary._io.folder import Folder, join
from agentboundary.locations import state_directory
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import trees
from agentboundary.sandbox.git.folders import GitFolders
from agentboundary.sandbox.guards.decision import WorkspaceFacts

_ABANDONED_SECONDS = 30 * 86400


class GitCopy:
    def __init__(self, root: Path, facts: WorkspaceFacts) -> None:
        home = state_directory() / "remote-git"
        home.mkdir(0o700, parents=True, exist_ok=True)
        for old in home.iterdir():
            with suppress(OSError):
                if time.time() - old.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(old)
        self._state = Path(tempfile.mkdtemp(dir=home))
        weakref.finalize(self, _remove, self._state, os.getpid())
        self.git = GitFolders(self._state, facts, is_own=True, for_upload=True)
        self.git.start(root, self._state)

    def chunks(self) -> Iterator[pb.TreeChunk]:
        """Sends each as a whole git folder, with the objects that it borrows here."""
        for own in self.git.folders:
            for part in (own.folder, own.base):
                with Folder.at(part) as folder:
                    paths = ["", *(path for path, _ in folder.walk() if path != "objects/info/alternates")]
                    yield from trees.send(folder, paths, under=join(own.record.path, ".git"))


def _remove(state: Path, maker: int) -> None:
    if os.getpid() == maker:  # a forked child leaves its parent's files alone
        shutil.rmtree(state, ignore_errors=True)
