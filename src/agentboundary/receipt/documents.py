"""Parses a policy, scenario or settings file, and checks it against its schema."""

import os
from typing import Any

from agentboundary._io.documents import read_document
from agentboundary._io.limits import MAX_DOCUMENT_VALUES
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import InvalidJson, parse_json
from agentboundary.receipt.schema import schema_problems

_PROBLEMS_SHOWN = 10


def load_document(path: str | os.PathLike[str], schema_name: str) -> Any:
    """Returns the value of a YAML or JSON file that docs/schemas/<schema_name>.json accepts."""
    name, data = os.fspath(path), read_document(path)
    if not name.lower().endswith(".json"):
        return parse_document(data, name, schema_name)
    try:
        value = parse_json(data)
    except InvalidJson as error:
        raise error.in_file(name) from None
    if _count_values(value) > MAX_DOCUMENT_VALUES:
        raise InputError(f"{name}: more than {MAX_DOCUMENT_VALUES:,} values")
    if problems := schema_problems(schema_name, value):
        raise InputError("\n".join(f"{name}: {problem}" for problem in problems[:_PROBLEMS_SHOWN]))
    return value


def parse_document(data: bytes, name: str, schema_name: str) -> Any:
    """Like `load_document`, for YAML in hand. Where the schema wants a string, `1.10` stays as typed."""
    from agentboundary._io.yaml_values import YamlDocument  # saves 10 ms where no YAML is read

    document = YamlDocument(data, name)
    problems = schema_problems(schema_name, document.value)
    if sum(document.restore_text(p.path) for p in problems if p.wants_string):
        problems = schema_problems(schema_name, document.value)
    if problems:
        shown = problems[:_PROBLEMS_SHOWN]
        raise InputError("\n".join(f"{name}:{document.lines.get(p.path, 1)}: {p}" for p in shown))
    return document.value


def _count_values(value: Any) -> int:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count_values, members))
