"""Reads and writes JSON-RPC lines.

The server gets the client's own bytes, so a line that some parser could read differently from ours
could carry a call that no policy saw. Such a line is refused.
"""

import json
from typing import Any

import msgspec

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.capture.mcp.methods import CALL, JUDGED, NAME_MEMBERS, READ
from agentboundary.errors import InputError
from agentboundary.receipt.canonical import MAX_SAFE_INTEGER
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently, parse_json

Message = dict[str, Any]
RequestId = str | float

META = "io.modelcontextprotocol/"
PARSE_ERROR, INVALID_REQUEST, HEADER_MISMATCH = -32700, -32600, -32020  # as JSON-RPC and MCP define them
BLOCKED, NO_RESPONSE = 1403, 1502  # our own, outside the reserved range

_MESSAGE_MEMBERS = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
_CALL_MEMBERS = {name.casefold(): name for name in ("arguments", "requestState", "inputResponses")}
_split_batch = msgspec.json.Decoder(list[msgspec.Raw]).decode


def read_from_client(line: bytes, is_line: bool) -> tuple[list[tuple[Any, bytes]], bool]:
    """Returns each message with its bytes, and whether they came as a batch. Raises InputError."""
    if len(line) > MAX_RECORD_BYTES:
        raise InputError(f"the line is over {MAX_RECORD_BYTES >> 20} MiB long")
    text = line.rstrip(b"\r\n")
    if is_line and b"\r" in text:
        raise InputError("the line holds a carriage return, which some servers take for its end")
    value = parse_json(text)
    if isinstance(value, list):
        return list(zip(value, map(bytes, _split_batch(text)), strict=True)), True
    return [(value, text)], False


def read_leniently(line: bytes) -> list[Message]:
    """Returns the messages in a line, skipping whatever cannot be parsed."""
    try:
        value = decode_leniently(line)
    except DECODE_ERRORS:
        try:  # JavaScript servers write half surrogate pairs when they cut text short
            value = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            return []
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def ambiguity(message: Any) -> str | None:
    """Returns the reason if a server might read this message differently from the proxy."""
    if not isinstance(message, dict):
        return "a message must be a JSON object"
    for name in message.keys() - _MESSAGE_MEMBERS:
        if _normalized(name) in _MESSAGE_MEMBERS:
            return f"some servers would take the member {name!r:.60} for {_normalized(name)!r}"
    if (method := message.get("method")) is None:
        return None
    if not isinstance(method, str):
        return "the method must be a string"
    if method not in JUDGED:
        meant = _normalized(method)
        return f"some servers would take {method!r:.60} for {meant}" if meant in JUDGED else None
    if request_id(message.get("id")) is None:
        return f"{method} needs an id that is a string or a number, or its outcome could not be told"
    return _ambiguous_call(method, message.get("params"))


def confusable_names(value: Any) -> tuple[str, str] | None:
    """Finds two members of one object that a case-insensitive parser, such as Go's, would merge."""
    if isinstance(value, dict):
        seen: dict[str, str] = {}
        for name in sorted(value):
            if (first := seen.setdefault(_normalized(name), name)) != name:
                return first, name
        value = list(value.values())
    return next(filter(None, map(confusable_names, value)), None) if isinstance(value, list) else None


def request_id(value: Any) -> RequestId | None:
    """Returns a lookup key for the id, which still matches after a JavaScript server has rounded it."""
    if type(value) is int and MAX_SAFE_INTEGER < abs(value) < 10**300:
        return float(value)
    return value if type(value) in (str, int, float) else None


def alternate_id(key: RequestId) -> RequestId:
    """Converts "7" to 7 and 7 to "7", since some servers answer one with the other."""
    if not isinstance(key, str):
        return str(key)
    return int(key) if key.isascii() and key.isdigit() and len(key) < 16 else key


def member(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def error_response(message_id: Any, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": message_id, "error": {"code": code, "message": text}}


def refusal(call: Message, text: str) -> Message:
    """Builds the response to a call that did not run, in the form that its sender expects."""
    if call["method"] != CALL or member(call, "params", "task") is not None:  # no result can say so
        return error_response(call["id"], BLOCKED, text)
    result = {"content": [{"type": "text", "text": text}], "isError": True}
    if member(call, "params", "_meta", META + "protocolVersion"):
        result["resultType"] = "complete"
    return {"jsonrpc": "2.0", "id": call["id"], "result": result}


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


def frame(messages: list[bytes], is_batch: bool) -> bytes:
    if is_batch and messages:
        return b"[" + b",".join(messages) + b"]\n"
    return b"".join(message + b"\n" for message in messages)


def _ambiguous_call(method: str, params: Any) -> str | None:
    if not isinstance(params, dict):
        return f"the params of {method} must be an object"
    naming, longest = NAME_MEMBERS[method], MAX_RECORD_BYTES if method == READ else 1024
    meanings = _CALL_MEMBERS | {naming: naming}
    for name in params:
        if (meant := meanings.get(_normalized(name), name)) != name:
            return f"some servers would take the member {name!r:.60} for {meant!r}"
    tool = params.get(naming)
    if not isinstance(tool, str) or not 0 < len(tool) <= longest:
        return f"{method} needs a {naming}, as a string of at most {longest:,} characters"
    if tool != tool.strip() or not tool.isprintable():
        return f"the {naming} {tool!r:.80} has spaces around it or invisible characters"
    if not isinstance(params.get("arguments"), dict | None):
        return "the arguments must be an object"
    return None


def _normalized(name: str) -> str:
    """Normalizes a name as a parser would that ignores case and spaces, or stops at a NUL."""
    return name.partition("\0")[0].strip().replace("\u0130", "i").upper().casefold()
