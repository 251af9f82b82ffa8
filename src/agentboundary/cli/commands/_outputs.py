"""The check that every option which writes a file must pass."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from agentboundary.errors import InputError
from agentboundary.ledger.layout import ANCHORS, POLICIES, SET_ASIDE, WRITERS, holds_ledger
from agentboundary.locations import config_directory

_AnyPath = str | os.PathLike[str]


def check_output(output: _AnyPath | None, *inputs: _AnyPath | None) -> None:
    """Refuses to write to an input, into an input folder, into any ledger or among the user's keys."""
    if output is None:
        return
    target = Path(os.path.realpath(output))
    for given in (os.fspath(path) for path in inputs if path):
        source = unquote(given.removeprefix("file://")) if given.startswith("file://") else given
        if target.is_relative_to(os.path.realpath(source)) or (
            target.is_file() and _leads_to(source, target)
        ):
            raise InputError(f"{output}: this would write into the input {given}; name a file outside it")
    folder = (
        target.parent.parent
        if target.parent.name in (ANCHORS, POLICIES, SET_ASIDE, WRITERS)
        else target.parent
    )
    if holds_ledger(folder) or target.parent == config_directory().resolve():
        raise InputError(f"{output}: this would write into a ledger or among your keys; name another file")


def check_page_output(output: _AnyPath | None, *inputs: _AnyPath | None) -> None:
    """Also refuses to replace what is not a page, as `--html *.zip` would with the first of the archives."""
    check_output(output, *inputs)
    if output and os.path.isfile(output) and not os.fspath(output).lower().endswith((".html", ".htm")):
        with open(output, "rb") as file:
            if file.read(1) not in (b"", b"<"):
                raise InputError(f"{output} exists and is not a web page; name another file")


def _leads_to(source: str, target: Path) -> bool:
    """Whether reading an input would reach that file, through links of either kind or standard input."""
    wanted, pending, searched = target.stat(), [source], set()
    while pending:
        path = pending.pop()
        with suppress(OSError):
            status = os.stat(0 if path == "-" else path)
            if os.path.samestat(status, wanted):
                return True
            if stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in searched:
                searched.add((status.st_dev, status.st_ino))
                pending += [os.path.join(path, name) for name in os.listdir(path)]
    return False
