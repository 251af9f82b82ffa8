"""Shows notices on the top rows of an agent's screen. A line that scrolled would garble what the agent draws."""

import io
import os
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agentboundary.text import printable

_SAVE_CURSOR, _RESTORE_CURSOR, _REVERSE, _PLAIN = "\x1b7", "\x1b8", "\x1b[0;7m", "\x1b[0m"
_MAX_ROWS = 3
_REDRAW_SECONDS = 1.0


class Banner(io.StringIO):
    """Stands in for standard error while the agent has the terminal."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.RLock()
        self._waits: list[str] = []
        self._rows = 0

    def write(self, text: str) -> int:
        super().write(text[:0])  # it refuses bytes, by which click knows a stream of text
        with self._lock:
            if text.strip() and not self._waits:
                self._draw(text.strip(), ring=" waits for " in text)
        return len(text)

    @contextmanager
    def waiting(self, text: str) -> Iterator[None]:
        """Rings, and shows the text in place of all others during the block."""
        with self._lock:
            self._waits.append(text)
            self._draw(text, ring=True)
        again = threading.Timer(_REDRAW_SECONDS, self._draw_wait)  # the agent may still be drawing the call
        again.start()
        try:
            yield
        finally:
            again.cancel()
            with self._lock:
                self._waits.remove(text)
                self._draw_wait()

    def _draw_wait(self) -> None:
        with self._lock:
            self._draw(self._waits[-1] if self._waits else "")

    def _draw(self, text: str, ring: bool = False) -> None:
        with suppress(OSError):
            line = text and f"agentboundary: {printable(text, 500)}"
            rows = textwrap.wrap(line, os.get_terminal_size(2).columns or 80, break_on_hyphens=False)[
                :_MAX_ROWS
            ]
            shown = rows + [""] * (self._rows - len(rows))
            self._rows = len(rows)
            drawing = "".join(f"\x1b[{n};1H{_PLAIN}\x1b[2K{_REVERSE}{row}" for n, row in enumerate(shown, 1))
            alert = f"\x1b]9;{line}\x07\a" * ring  # 9: a desktop notification
            os.write(2, f"{alert}{_SAVE_CURSOR}{drawing}{_RESTORE_CURSOR}".encode())
