"""The home folder that an agent has in one project. The agent writes it, so no link in it is followed."""

import fnmatch
import hashlib
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from agentboundary._io.files import PRIVATE, make_folder, replacing
from agentboundary._io.folder import MISSING, Folder, ancestors
from agentboundary.locations import state_directory
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.sandbox.runtimes.base import HOME

MAX_TRANSCRIPTS, MAX_TRANSCRIPT_BYTES = 1000, 2**30  # of one run
_PIECE_BYTES = 2**20

Versions = dict[str, tuple[int, int]]
"""The size of each file, and the time of its last change."""


class KeptTranscript(NamedTuple):
    path: str
    """Where it is in the agent's home."""
    copy: Path
    sha256: str
    size: int


class AgentHome:
    def __init__(self, profile: str, project: Path) -> None:
        name = f"{project.name[:40]}-{sha256_hex(os.fsencode(project))[:16]}"
        self._top = state_directory() / "agents" / profile / name
        self.path, self.local_settings = self._top / "home", self._top / "local-settings"

    def furnish(self, files: Mapping[str, str], forgotten: Sequence[str]) -> None:
        """Makes the home, and each of the files that it lacks. Deletes those that must not last."""
        make_folder(self._top, 0o700)
        self.path.mkdir(0o700, exist_ok=True)
        self.path.chmod(0o700)
        with Folder.at(self.path) as home:
            for path in forgotten:
                for step in reversed([path, *ancestors(path)]):
                    with suppress(*MISSING):  # a link on the way would lead to such a file inside
                        if not stat.S_ISDIR(home.stat(step).st_mode):
                            home.remove(step)
            for path, text in files.items():
                with suppress(OSError):  # it exists, or the agent has put something in its way
                    home.make_folders(path.rpartition("/")[0], 0o700)
                    with open(home.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as file:
                        file.write(text.encode())

    def open_transcript(self, named: str) -> BinaryIO | None:
        """Opens the file that an event names, if that is a regular one in this home."""
        path = named.removeprefix(f"{HOME}/")
        return self._open(path) if path != named and not {"", ".."} & set(path.split("/")) else None

    def transcripts(self, pattern: str) -> Versions:
        """Lists the files that match, such as `logs/*.jsonl`. There, `*` also matches slashes."""
        found: Versions = {}
        with suppress(OSError), Folder.at(self.path) as home:
            for path, status in home.walk(pattern.partition("*")[0].rpartition("/")[0]) if pattern else ():
                if stat.S_ISREG(status.st_mode) and fnmatch.fnmatchcase(path, pattern):
                    found[path] = status.st_size, status.st_ctime_ns
        return found

    def keep(self, changed: Versions, folder: Path) -> Iterator[KeptTranscript]:
        """Copies transcripts to where no sandbox reaches, since a later run may extend or delete them."""
        room = MAX_TRANSCRIPT_BYTES
        for path, (size, _) in sorted(changed.items(), key=lambda item: item[1])[:MAX_TRANSCRIPTS]:
            if (room := room - size) < 0:
                return
            make_folder(folder, 0o700)
            digest, left, copy = hashlib.sha256(), size, folder / "copy"
            with suppress(OSError):
                if not (source := self._open(path)):
                    continue
                with source, replacing(copy, PRIVATE) as file:
                    while piece := source.read(min(left, _PIECE_BYTES)):
                        digest.update(piece)
                        left -= file.write(piece)
                copy = copy.replace(folder / f"{digest.hexdigest()[:32]}.jsonl")
                yield KeptTranscript(path, copy, digest.hexdigest(), size - left)

    def _open(self, path: str) -> BinaryIO | None:
        with Folder.at(self.path) as home:
            return home.reader(path) if stat.S_ISREG(home.stat(path).st_mode) else None
