"""A folder of whole files, which is local or at an fsspec URL."""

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
            return (
                open(self.path / name, "rb") if self.path else self._filesystem.open(self._within(name), "rb")
            )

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
