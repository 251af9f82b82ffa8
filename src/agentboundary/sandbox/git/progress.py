"""Shows on a terminal how far the first reading of a large repository has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from agentboundary.sandbox.git.host import HostRepository

_QUIET_SECONDS = 0.5
_INDEX_BYTES_FOR_AN_OBJECT = 28


@contextmanager
def progress(host: HostRepository) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with the number of objects that were just read."""
    done, bar, due = 0, list[Any](), time.monotonic() + _QUIET_SECONDS

    def advance(count: int) -> None:
        nonlocal done, due
        done += count
        if time.monotonic() < due:
            return
        due = time.monotonic() + 0.1
        if not bar and sys.stderr and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            indexes = (file for store in host.stores for file in store.glob("pack/*.idx"))
            total = sum(file.lstat().st_size for file in indexes) // _INDEX_BYTES_FOR_AN_OBJECT
            bar.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
            bar[0].add_task("Reading the repository's history, once", total=total or None)
        if bar:
            bar[0].update(bar[0].task_ids[0], completed=done)

    with ExitStack() as stack:
        yield advance
