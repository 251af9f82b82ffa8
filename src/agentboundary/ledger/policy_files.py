"""The files under policies/: a numbered, append-only list whose Merkle root the checkpoint carries."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agentboundary._io.files import is_regular
from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import InvalidJson, parse_arguments


def policy_file(number: int, entry: Mapping[str, Any]) -> tuple[str, bytes]:
    """The name and content of the file for the policy at that place in the list, counted from 1."""
    label = re.sub(r"[^A-Za-z0-9.]+", "-", f"{entry['name']:.60}-{entry['version']:.40}")
    return f"{number:06}-{label}.json", canonical_json(dict(entry)) + b"\n"


def in_list_order(names: Iterable[str]) -> list[str]:
    """By number. A file without one comes last, and one that is no policy file is left out."""

    def place(name: str) -> tuple[float, str]:
        number = re.match(r"[0-9]{1,18}(?=-)", name)
        return int(number[0]) if number else float("inf"), name

    return sorted((name for name in names if name.endswith(".json") and name[0] != "."), key=place)


def read_policy_files(folder: Path) -> dict[str, bytes]:
    files = {}
    for name in in_list_order(os.listdir(folder) if folder.is_dir() else ()):
        if is_regular(folder / name):
            with (folder / name).open("rb") as file:
                files[name] = file.read(min(os.fstat(file.fileno()).st_size, MAX_RECORD_BYTES))
    return files


def parse_policy_file(data: bytes) -> dict[str, Any] | None:
    try:
        entry = parse_arguments(data)
    except InvalidJson:
        return None
    return entry if isinstance(entry, dict) else None
