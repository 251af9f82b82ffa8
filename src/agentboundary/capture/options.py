"""The options of the proxy and the hook. Importing this loads nothing heavy."""

from pathlib import Path
from typing import NamedTuple


class Options(NamedTuple):
    """The command line's options. With `observe`, policies warn and never block."""

    ledger: Path
    policies: Path | None
    observe: bool
    actor: str | None
    environment: str | None
    approval_timeout: float
    private: tuple[str, ...] = ()
    not_secret: tuple[str, ...] = ()
    witnesses: tuple[str, ...] = ()
    timestamps: tuple[str, ...] = ()
    anchor_every: float | None = None
    webhook: str | None = None
    webhook_secret: Path | None = None
    recorder: str | None = None
