"""Finds the Git LFS files that new commits point to, and copies them to the host."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from agentboundary._io.folder import Folder, copy_entry
from agentboundary.sandbox.git.pointers import MAX_POINTER_BYTES, POINTER, stored_at
from agentboundary.sandbox.git.quarantine import Quarantine, object_types
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import GitError


def pointers(own: GitFolder, quarantine: Quarantine, blobs: Iterable[str]) -> dict[str, str]:
    """Returns the SHA-256 that each of these blobs points to, if it is a pointer and the repository uses LFS."""
    if not any(os.path.lexists(f"{folder}/lfs") for folder in (own.folder, own.record.common_folder)):
        return {}
    found = object_types(quarantine.git, blobs)
    small = [name for name, (_, kind, size) in found.items() if kind == "blob" and size < MAX_POINTER_BYTES]
    matches = zip(small, map(POINTER.match, quarantine.contents(small)), strict=True)
    return {name: match[1].decode() for name, match in matches if match}


def holds(git_folder: Path, digest: str) -> bool:
    """Whether the folder's LFS store has this very content."""
    with suppress(OSError), Folder.at(git_folder) as folder:
        state = folder.state(stored_at(digest))
        return bool(state and stat.S_ISREG(state.mode) and state.digest == digest)
    return False


def copy_to_host(own: GitFolder, digests: Iterable[str]) -> None:
    with Folder.at(own.folder) as ours, Folder.at(own.record.common_folder) as theirs:
        for digest in digests:
            path, draft = stored_at(digest), f"{digest}.part"
            if theirs.state(path, digest=False) or not ours.state(path, digest=False):
                continue
            theirs.make_folders(os.path.dirname(path), 0o777)
            with theirs.open_folder(os.path.dirname(path)) as folder:
                try:
                    copy_entry(ours, path, folder, draft)
                    if (
                        not stat.S_ISREG(mode := folder.stat(draft).st_mode)
                        or folder.digest(draft, mode) != digest
                    ):
                        raise GitError(f"its LFS file {digest} is damaged")
                    os.chmod(draft, 0o644, dir_fd=folder.fd)
                    folder.sync([draft])
                    os.rename(draft, digest, src_dir_fd=folder.fd, dst_dir_fd=folder.fd)
                    folder.sync([""])
                finally:
                    folder.remove(draft)
