"""Tells when files that a recorder has read must be read again."""

from collections.abc import Iterable
from pathlib import Path

from agentboundary._io.documents import documents_in
from agentboundary.errors import InputError


class Watch:
    """Watches files and folders of documents, also through a link that is swapped. Make it before reading them."""

    def __init__(self, paths: Iterable[Path | None]) -> None:
        self._paths = list(filter(None, paths))
        self._read = self._seen = self._state()

    def has_changed(self) -> bool:
        """Waits until the files have stood still since the last call, so that one half written is not used."""
        before, self._seen = self._seen, self._state()
        return self._read != self._seen == before

    def stands_still(self) -> bool:
        return self._state() == self._seen

    def note_read(self) -> None:
        self._read = self._seen

    def forget(self) -> None:
        self._read = None

    def _state(self) -> object:
        try:
            files = [
                file for path in self._paths for file in (documents_in(path) if path.is_dir() else [path])
            ]
            states = [(file, file.stat()) for file in files]
            return [(file, state.st_ino, state.st_size, state.st_ctime_ns) for file, state in states]
        except (OSError, InputError) as error:
            return str(error)
