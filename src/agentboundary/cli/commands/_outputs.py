"""The check that every option which writes a file must pass."""

import os
from pathlib import Path

from agentboundary.errors import InputError
from agentboundary.ledger.layout import POLICIES, holds_ledger
from agentboundary.locations import config_directory

_AnyPath = str | os.PathLike[str]


def check_output(output: _AnyPath | None, *inputs: _AnyPath | None) -> None:
    """Refuses to write to an input, into an input folder, into any ledger or among the user's keys."""
    if output is None:
        return
    target = Path(output).resolve()
    has_other_names = target.is_file() and target.stat().st_nlink > 1
    for given in filter(None, inputs):
        source = Path(os.fspath(given).removeprefix("file://")).resolve()
        files = [source, *source.rglob("*")] if has_other_names else []
        if target.is_relative_to(source) or any(file.exists() and file.samefile(target) for file in files):
            raise InputError(f"{output}: this would write into the input {given}; name a file outside it")
    folder = target.parent.parent if target.parent.name == POLICIES else target.parent
    if holds_ledger(folder) or target.parent == config_directory().resolve():
        raise InputError(f"{output}: this would write into a ledger or among your keys; name another file")
