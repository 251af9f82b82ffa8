"""Fills the read-only store from which a sandbox's git folder borrows the host's objects."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from agentboundary._io.folder import Folder, copy_entry
from agentboundary.sandbox.git.blobs import StagedFiles
from agentboundary.sandbox.git.cache import ObjectCache, pack
from agentboundary.sandbox.git.history import sizes
from agentboundary.sandbox.git.host import HostRepository
from agentboundary.sandbox.git.index import Index
from agentboundary.sandbox.git.pointers import stored_at
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import Git

_MAX_COPIED_BYTES = 1 << 30  # of LFS files, where they cannot be linked


def lend_objects(own: GitFolder, host: HostRepository, cache: ObjectCache, git: Git, index: Index) -> None:
    """Adds what the host has now. Nothing is taken away, since the sandbox's commits may build on it."""
    packs, is_new = own.base / "objects/pack", not own.base.exists()
    packs.mkdir(parents=True, exist_ok=True)
    hidden = cache.hidden()
    if staged_too := index.staged and cache.content.among(index.staged, {*hidden, *index.secret}):
        hidden = sorted({*hidden, *staged_too})
    # A blob that also stands at a hidden path shows only while the sandbox can read it as a file anyway.
    contested = set(map(bytes.fromhex, index.readable)).intersection(hidden) if hidden else set()
    unveiled = _readable_now(host, git, index, contested) if contested else set()
    hidden = [name for name in hidden if name not in unveiled] if unveiled else hidden
    loose = unveiled | (index.staged - contested)
    if not is_new:
        before = set(map(bytes.fromhex, own.placeholders()))
        gone = before.difference(hidden, loose)
        hidden = sorted({*hidden, *(gone - cache.shown() if gone else ())})
        loose -= sizes(own.git(), loose - before).keys() if loose else set()

    large_files = [name for layer in cache.layers for name in layer.large_files]
    if loose:
        large_files += pack(git, host, set(sizes(git, loose)), packs / f"pack-{os.urandom(16).hex()}")[1]
    placeholders = [cache.placeholders(hidden)] if hidden else []
    for stem in (*cache.packs(), *placeholders):
        for file in (stem.with_suffix(".pack"), stem.with_suffix(".idx")):
            _link(file, packs / file.name)
        if host.promised:
            (packs / stem.name).with_suffix(".promisor").touch()
    for file in packs.glob("hidden-*"):
        if cache.folder / file.stem not in placeholders:
            file.unlink()
    own.save_placeholders(b"".join(hidden))
    if large_files:
        _lend_large_files(host.common, own.base, large_files)


def _readable_now(host: HostRepository, git: Git, index: Index, blobs: set[bytes]) -> set[bytes]:
    """Returns the blobs whose readable file still has that content, and is no other name for a hidden one."""
    staged, found = StagedFiles(git, host.record.object_format), set()
    with Folder.at(host.record.top) as files:
        for blob in blobs:
            path = index.readable[blob.hex()]
            with suppress(OSError):
                if files.stat(path).st_nlink == 1 and staged.matches(path, blob.hex(), files, path):
                    found.add(blob)
    return found


def _link(file: Path, target: Path) -> None:
    if not target.exists():
        try:
            os.link(file, target)
        except OSError:  # another filesystem
            shutil.copyfile(file, draft := target.with_name("draft"))
            draft.rename(target)


def _lend_large_files(common: Path, base: Path, names: list[str]) -> None:
    """Puts LFS files where git-lfs looks for those of a borrowed store."""
    room = _MAX_COPIED_BYTES
    with Folder.at(common) as theirs, Folder.at(base) as ours:
        for name in reversed(names):
            folder = os.path.dirname(stored_at(name))
            with (
                suppress(FileNotFoundError, NotADirectoryError, FileExistsError),
                theirs.enter(folder) as source,
            ):
                if not stat.S_ISREG((status := source.stat(name)).st_mode):
                    continue
                ours.make_folders(folder, 0o700)
                with ours.enter(folder) as target:
                    try:
                        os.link(name, name, src_dir_fd=source.fd, dst_dir_fd=target.fd, follow_symlinks=False)
                    except OSError:
                        if not target.state(name, digest=False) and status.st_size <= room:
                            room -= status.st_size
                            copy_entry(source, name, target, name)
