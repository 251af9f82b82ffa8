"""Gives a remote sandbox the git folders that a local one would have, so that no hidden content is uploaded.

The commits that the server lands come back into these folders, and land here as a local sandbox's do.
"""

import os
import re
import shutil
import stat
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
from agentboundary.remote.connection import Connection
from agentboundary.sandbox import RefChange, errors
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.git import reflog
from agentboundary.sandbox.git.folders import GitFolders
from agentboundary.sandbox.git.record import GIT, GitFolder
from agentboundary.sandbox.guards.decision import WorkspaceFacts
from agentboundary.text import printable

_ABANDONED_SECONDS = 30 * 86400
_STORES = ("objects/pack", "lfs/objects")
_STORED = re.compile(r"objects/pack/pack-\w+\.(pack|idx)|lfs/objects/\w\w/\w\w/\w{64}", re.ASCII)
_TARGET = re.compile(r"HEAD|refs/(heads|tags)(/[^/.\0][^/\0]*)+")


class GitCopy:
    def __init__(self, connection: Connection, codebase_id: str, root: Path, facts: WorkspaceFacts) -> None:
        self._connection, self._codebase_id = connection, codebase_id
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

    def receive(self, refs: list[RefChange], state: Path) -> list[str]:
        """Downloads refs that the server has landed, for the sandbox in `state`. Returns their paths there."""
        (state / GIT).symlink_to(self._state / GIT)
        paths, downloaded = [], set()
        for change in refs:
            holders = (o for o in self.git.folders if change.path.startswith(join(o.record.path, "")))
            own = max(holders, key=lambda one: len(one.record.path), default=None)
            target, value = change.landed_on or "", change.new or ""
            if own and own.record.subfolder and change.type == "branch" and change.old and change.reason:
                target = change.path  # the graft must know which branch was rewritten
            if not (own and _TARGET.fullmatch(target) and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", value)):
                raise SandboxError(
                    f"The server landed {printable(change.path, 200)}, which has no place here"
                )
            with Folder.at(own.folder) as folder:
                if own not in downloaded:
                    downloaded.add(own)
                    self._download_objects(own, folder)
                log = reflog.log_of((name for name in change.sources if name in own.record.refs), value)
                for path, text in ((target, f"{value}\n"), (f"logs/{target}", log)):
                    above, _, name = path.rpartition("/")
                    folder.make_folders(above, 0o700)
                    with folder.open_folder(above) as parent:
                        parent.replace(name, os.fsencode(text))
            paths.append(join(own.record.path, target))
        return paths

    def _download_objects(self, own: GitFolder, folder: Folder) -> None:
        start, wanted = join(own.record.path, ".git/"), set[str]()
        for store in _STORES:
            with suppress(errors.FileNotFoundError):
                asked = {"codebase_id": self._codebase_id, "path": start + store, "recursive": True}
                listed = self._connection.call("ListFiles", **asked).files
                wanted.update(filter(_STORED.fullmatch, (file.path.removeprefix(start) for file in listed)))
        wanted = {path for path in wanted if not ((own.base / path).exists() or (own.folder / path).exists())}
        if wanted:
            paths = [
                os.fsencode(start + path) for path in sorted(wanted, reverse=True)
            ]  # a pack, then its index
            chunks = self._connection.stream("DownloadTree", codebase_id=self._codebase_id, paths=paths)
            for entry in trees.receive(chunks):
                if (path := entry.path.removeprefix(start)) not in wanted or not stat.S_ISREG(entry.mode):
                    raise SandboxError(f"The server sent {entry.path!r}, which was not asked for")
                folder.make_folders(path.rpartition("/")[0], 0o700)
                trees.install(folder, path, folder, trees.stage(entry, folder, durably=False))


def _remove(state: Path, maker: int) -> None:
    if os.getpid() == maker:  # a forked child leaves its parent's files alone
        shutil.rmtree(state, ignore_errors=True)
