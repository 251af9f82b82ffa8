"""Shows on a terminal that long work is going on, and how far it has come."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

_QUIET_SECONDS = 0.7
_SECONDS_PER_FRAME = 0.2


@dataclass(eq=False)
class _Work:
    label: str
    done: int = 0
    total: int | None = None
    started: float = field(default_factory=time.monotonic)

    def update(self, done: int, total: int | None) -> None:
        self.done, self.total = done, total


_under_way: list[_Work] = []


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None] | None]:
    """Draws one line on standard error once the work has taken a moment, and removes it afterwards.

    It gives a function to call with the amount done and the total, or None unless standard error is a terminal.
    Without those calls, the line shows only the time taken. An inner bar takes the outer one's place.
    """
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    _under_way.append(work := _Work(label))
    ended = threading.Event()
    drawing = threading.Thread(target=_draw, args=(work, ended), daemon=True)
    if is_outermost := _under_way[0] is work:
        drawing.start()
    try:
        yield work.update
    finally:
        _under_way.remove(work)
        ended.set()
        if is_outermost:
            drawing.join()


def _draw(outermost: _Work, ended: threading.Event) -> None:
    if ended.wait(_QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    # Left to itself, rich would send standard output to the terminal too, though it may be a file.
    live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    with live:
        while not ended.is_set():
            work = (outermost, *_under_way)[-1]
            done, total = work.done, work.total or None
            share = f"{min(done / total, 1):.0%}" if total else ""
            line = Table.grid(padding=(0, 1))
            seconds = time.monotonic() - outermost.started
            line.add_row(work.label, ProgressBar(total, done, width=24), share, f"{seconds:.0f} s")
            live.update(line, refresh=True)
            ended.wait(_SECONDS_PER_FRAME)
