"""A folder of whole files, which is local or at an fsspec URL."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO
from urllib.parse import unquote

from agentboundary._io.files import PRIVATE, make_folder, replacing
from agentboundary._io.folder import Folder
from agentboundary.errors import AgentBoundaryError, InputError, MissingExtraError

# What is read back from these may never have reached a disk.
_FLEETING = {"memory", "cached", "blockcache", "filecache", "simplecache"}
_SHORTEST_RANGE, _LONGEST_RANGE = 2**15, 2**23


@contextmanager
def explained(url: str) -> Iterator[None]:
    """Turns the errors of a filesystem, each of which has its own, into one that names the URL."""
    try:
        yield
    except AgentBoundaryError:
        raise
    except Exception as error:
        raise InputError(f"{url}: {getattr(error, 'strerror', None) or error}") from error


def filesystem_at(url: str) -> tuple[Any, str]:
    """The fsspec filesystem, and the path within it."""
    is_s3 = url.startswith("s3://")
    try:
        import fsspec

        if is_s3:
            import s3fs  # noqa: F401
    except ImportError as error:
        raise MissingExtraError("Using a URL", "s3" if is_s3 else "cluster") from error
    with explained(url):
        filesystem, path = fsspec.url_to_fs(url)
    return filesystem, path


def open_url(url: str, size: int | None) -> BinaryIO:
    """Opens the file at a URL, given the size that its store lists."""
    filesystem, path = filesystem_at(url)
    with explained(url):
        return (
            filesystem.open(path)
            if size is None
            else io.BufferedReader(_Fetched(filesystem, path, size, url))
        )


class _Fetched(io.RawIOBase):
    """Fetches ranges of a file, which grow while it is read in order.

    The files of fsspec fetch up to 50 MB after each seek, and their `readline` takes no limit.
    """

    def __init__(self, filesystem: Any, path: str, size: int, url: str) -> None:
        self._filesystem, self._path, self._size, self.name = filesystem, path, size, url
        self._position = self._start = 0
        self._data, self._least = b"", _SHORTEST_RANGE

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position < self._size and not 0 <= self._position - self._start < len(self._data):
            self._fetch(len(buffer))
        data = memoryview(self._data)[self._position - self._start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _fetch(self, count: int) -> None:
        is_in_order = bool(self._data) and self._position == self._start + len(self._data)
        self._least = min(2 * self._least, _LONGEST_RANGE) if is_in_order else _SHORTEST_RANGE
        end = min(self._position + max(count, self._least), self._size)
        with explained(self.name):
            self._data = self._filesystem.cat_file(self._path, start=self._position, end=end)
        self._start = 0 if len(self._data) == self._size else self._position  # a web server may ignore ranges


class Storage:
    def __init__(self, url: str) -> None:
        if not url:
            raise InputError("a path is empty")
        self.url = url
        self.path: Path | None = None
        """Set for a local folder, which needs no fsspec."""
        if url.startswith("file://") or "://" not in url:
            self.path = Path(unquote(url.removeprefix("file://")) if "://" in url else url)
        elif not _FLEETING.isdisjoint(link.partition("://")[0] for link in url.split("::")):
            raise InputError(f"{url}: this is memory or a cache; name the storage itself")
        else:
            self._filesystem, self._root = filesystem_at(url)

    def name_of(self, name: str) -> str:
        return str(self.path / name) if self.path else f"{self.url.rstrip('/')}/{name}"

    def size(self, name: str) -> int | None:
        """None if there is no such file."""
        with explained(self.name_of(name)):
            try:
                if self.path:
                    return (self.path / name).stat().st_size
                self._filesystem.invalidate_cache()
                return int(self._filesystem.size(self._within(name)))
            except FileNotFoundError:
                return None

    def open(self, name: str) -> BinaryIO:
        with explained(self.name_of(name)):
            if self.path:
                return open(self.path / name, "rb")
            size = self._filesystem.size(self._within(name))
            return io.BufferedReader(_Fetched(self._filesystem, self._within(name), size, self.name_of(name)))

    def put(self, name: str, source: IO[bytes]) -> None:
        """Stores the file from its start. In a local folder and on S3, it appears whole or not at all."""
        source.seek(0)
        with explained(self.name_of(name)):
            if not self.path:
                self._filesystem.put_file(source.name, self._made(name))
                return
            make_folder(self.path)
            with replacing(self.path / name, PRIVATE) as target:
                target.writelines(iter(lambda: source.read(2**20), b""))
            with Folder.at(self.path) as folder:
                os.fsync(folder.fd)

    def _within(self, name: str) -> str:
        return f"{self._root.rstrip('/')}/{name}"

    def _made(self, name: str) -> str:
        """Makes the folder where folders exist. A bucket is never made, since a misspelt one would be nobody's."""
        if not hasattr(self._filesystem, "split_path"):
            self._filesystem.makedirs(self._root, exist_ok=True)
        return self._within(name)
