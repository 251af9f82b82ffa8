"""Shows on a terminal how far the first reading of a large repository has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agentboundary._io.progress import progress_bar
from agentboundary.sandbox.git.host import HostRepository

_INDEX_BYTES_FOR_AN_OBJECT = 28


@contextmanager
def progress(host: HostRepository) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with the number of objects that were just read."""
    done, total = 0, None

    def advance(count: int) -> None:
        nonlocal done, total
        if not update:
            return
        if total is None:
            indexes = (file for store in host.stores for file in store.glob("pack/*.idx"))
            total = sum(file.lstat().st_size for file in indexes) // _INDEX_BYTES_FOR_AN_OBJECT
        update(done := done + count, total)

    with progress_bar("Reading the repository's history, once") as update:
        yield advance
