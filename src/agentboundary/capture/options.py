"""The options of the proxy and the hook. Importing this loads nothing heavy."""

from pathlib import Path
from typing import NamedTuple


class Options(NamedTuple):
    """With `observe`, the policies are only rehearsed. An `environment` of None was not stated."""

    ledger: Path
    policies: Path | None
    observe: bool
    actor: str | None
    environment: str | None
    approval_timeout: float
