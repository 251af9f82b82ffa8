"""Finds and reads the small files that people write: policies, scenarios and settings."""

import os
from pathlib import Path
from typing import IO

from agentboundary._io.limits import MAX_DOCUMENT_BYTES
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError


def read_document(path: str | os.PathLike[str]) -> bytes:
    """Returns the file's content without its byte order mark."""
    try:
        with open(path, "rb") as file:
            return read_whole(file, os.fspath(path), MAX_DOCUMENT_BYTES)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_whole(file: IO[bytes], name: str, limit: int) -> bytes:
    """Like `read_document`, for an open file of at most `limit` bytes."""
    if len(data := file.read(limit + 1)) > limit:
        raise InputError(f"{name}: larger than the limit of {limit >> 20} MiB")
    return strip_bom(data)


def documents_in(folder: Path) -> list[Path]:
    """Lists the YAML and JSON files below a folder by path, skipping names that start with _ or a dot."""
    found = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(("_", ".")):
            continue
        if entry.is_dir():
            found += documents_in(entry)
        elif entry.suffix.lower() in (".yaml", ".yml", ".json"):
            found.append(entry)
    return found
