"""Reads the YAML and JSON files that people write: policies, scenarios and settings."""

import os
from pathlib import Path
from typing import Any

from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import InvalidJson, parse_json
from agentboundary.receipt.schema import schema_problems

MAX_DOCUMENT_BYTES = 8 * 2**20
MAX_VALUES = 100_000
DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")


def load_document(path: str | os.PathLike[str], schema_name: str) -> Any:
    """The file's JSON value, once docs/schemas/<schema_name>.json accepts it."""
    return parse_document(read_document(path), os.fspath(path), schema_name)


def read_document(path: str | os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
    return data


def parse_document(data: bytes, name: str, schema_name: str) -> Any:
    """Like `load_document`, for content in hand. It is JSON if `name` ends in .json, else YAML."""
    if not name.lower().endswith(".json"):
        from agentboundary.documents.yaml_values import parse_yaml

        return parse_yaml(data, name, schema_name)
    try:
        value = parse_json(strip_bom(data))
    except InvalidJson as error:
        raise InputError(f"{name}:{error.line}: not valid JSON: {error}") from None
    if _count_values(value) > MAX_VALUES:
        raise InputError(f"{name}: more than {MAX_VALUES:,} values")
    if problems := schema_problems(schema_name, value):
        raise InputError("\n".join(f"{name}: {problem}" for problem in problems[:10]))
    return value


def _count_values(value: Any) -> int:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count_values, members))


def documents_in(folder: Path) -> list[Path]:
    """The YAML and JSON files below a folder, in order of path, skipping names that start with _ or a dot."""
    found = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(("_", ".")):
            continue
        if entry.is_dir():
            found += documents_in(entry)
        elif entry.suffix.lower() in DOCUMENT_SUFFIXES:
            found.append(entry)
    return found
