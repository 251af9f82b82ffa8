"""What a row of the table of parsers holds, and helpers for writing one."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agentboundary._io.folder import Folder

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/ledger/format-2"


class Parser(NamedTuple):
    """`parse` takes bytes, and may write in the current folder. `encode` turns its result into bytes again."""

    samples: list[bytes]
    parse: Callable
    encode: Callable | None = None
    rounds: int = 300
    """How many damaged inputs the quick test tries."""


def files(pattern, folder=STORED):
    """The files under 30 kB, or else the smallest."""
    found = [path.read_bytes() for path in sorted(folder.glob(pattern))]
    return [data for data in found if len(data) < 30_000] or [min(found, key=len)]


def lines(pattern, folder=STORED):
    return [line for data in files(pattern, folder) for line in data.splitlines()]


def of_text(parse):
    return lambda data: parse(data.decode(errors="replace"))


def as_text(value):
    return str(value).encode()


def saved(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return Path(name).absolute()


def of_file(name, read):
    return lambda data: read(saved(name, data))


def in_folder(name, read):
    def parse(data):
        with Folder.at(saved(name, data).parent) as folder:
            return read(folder)

    return parse


def as_json(*values):
    return [json.dumps(value).encode() for value in values]
