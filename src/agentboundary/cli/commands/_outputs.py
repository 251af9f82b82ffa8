"""Checks and opens the file that an option names for output."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, TextIO
from urllib.parse import unquote

from agentboundary._io.files import PRIVATE, replacing
from agentboundary._io.progress import progress_bar
from agentboundary.errors import InputError
from agentboundary.ledger.layout import ANCHORS, POLICIES, SET_ASIDE, WRITERS, holds_ledger
from agentboundary.locations import config_directory

_AnyPath = str | os.PathLike[str]


def check_output(output: _AnyPath | None, *inputs: _AnyPath | None) -> None:
    """Refuses to write to an input, into an input folder, into any ledger or among the user's keys."""
    if output is None:
        return
    with suppress(FileNotFoundError):
        os.stat(output)  # a loop of links, or a folder that cannot be entered, fails before the work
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


@contextmanager
def destination(path: str | None, is_private: bool = True) -> Iterator[BinaryIO]:
    """Opens that file, which appears only once it is whole, or else standard output."""
    if path is None:
        # A terminal, or a pager at the end of a pipe, shows the output itself.
        with progress_bar("Writing") if stat.S_ISREG(os.fstat(1).st_mode) else nullcontext():
            yield sys.stdout.buffer
    elif os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, "wb") as stream:
            yield stream
    else:
        with (
            progress_bar("Writing"),
            replacing(os.path.realpath(path), PRIVATE if is_private else 0o666) as file,
        ):
            yield file


@contextmanager
def as_text(output: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(output, "utf-8", "backslashreplace")
    try:
        yield text
    finally:
        text.detach()
    output.flush()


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
