"""Converts messages to and from JSON, in the form that AgentFense's REST gateway reads and writes."""

import json
from collections.abc import Iterable
from typing import Any

from google.protobuf import json_format

from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import InvalidJson, parse_json
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.text import printable


def read_message(kind: Any, body: bytes, query: Iterable[tuple[str, str]], path: dict[str, str]) -> Any:
    """Builds a request from its body, query and path. An unknown field is an error: a typo could widen a grant."""
    try:
        given = parse_json(strip_bom(body).strip() or b"{}")
    except InvalidJson as error:
        raise InputError(f"The body is not JSON, at line {error.line}: {error}") from None
    if not isinstance(given, dict):
        raise InputError("The body must be a JSON object")
    fields = {name: field for field in kind.DESCRIPTOR.fields for name in (field.name, field.json_name)}
    for name, text in query:
        field = fields.get(name)
        if field and field.is_repeated:
            given[name] = [*listed, text] if isinstance(listed := given.get(name, []), list) else listed
        elif field and field.type == field.TYPE_BOOL:
            given[name] = {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text)
        else:
            given[name] = text
    try:
        message = json_format.ParseDict(given, kind())
        message.MergeFrom(kind(**path))
    except (json_format.ParseError, ValueError, TypeError, OverflowError) as error:
        raise InputError(printable(" ".join(str(error).split()), 500)) from None
    return message


def write_message(message: Any) -> bytes:
    value = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    _add_nulls(message, value)
    if isinstance(message, pb.ListReceiptsResponse):
        value["receipts"] = list(map(json.loads, message.receipts))
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def _add_nulls(message: Any, value: dict[str, Any]) -> None:
    for field in message.DESCRIPTOR.fields:
        kind = field.message_type
        if kind is None or kind.GetOptions().map_entry or value.setdefault(field.json_name) is None:
            continue
        if kind.file is pb.DESCRIPTOR:
            inner, written = getattr(message, field.name), value[field.json_name]
            for pair in zip(inner, written, strict=True) if field.is_repeated else [(inner, written)]:
                _add_nulls(*pair)
