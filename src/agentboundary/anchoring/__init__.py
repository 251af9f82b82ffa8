"""Private. Gets a ledger's checkpoint cosigned by witnesses and stamped by authorities, once or on a schedule."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

__all__ = ["anchoring"]


def anchoring(
    ledgers: Callable[[], Iterable[Path]],
    witnesses: str | Sequence[str],
    timestamps: str | Sequence[str],
    every: float | None,
) -> AbstractContextManager[object]:
    """Anchors the ledgers in the background while it is entered. With no service named, it loads nothing."""
    if not witnesses and not timestamps and every is None:
        return nullcontext()
    from agentboundary.anchoring.schedule import Schedule
    from agentboundary.anchoring.services import parse_services

    return Schedule(ledgers, parse_services(witnesses, timestamps), every)
