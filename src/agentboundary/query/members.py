"""Decodes a receipt that has passed its schema: whole, or in half the time only the members that rows use."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct, field

from agentboundary._io.text import strip_bom
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.parsing import decode_leniently


class _Actor(Struct, gc=False):
    type: str
    id: str
    display_name: str = ""


class _Agent(Struct, gc=False):
    framework: str
    model: str


class _Tool(Struct, gc=False):
    name: str
    capability: str


class _Target(Struct, gc=False):
    system: str
    environment: str
    resource_id: str | None = None


class _Policy(Struct, gc=False):
    name: str
    version: str
    decision: str


class _Execution(Struct, gc=False):
    status: str
    error_code: str | None = None
    result_ref: str = ""


class _Provenance(Struct, gc=False, frozen=True):
    issued_at: str = ""
    status: str = field(default="", name="execution.status")


class Members(Struct, gc=False):
    receipt_id: str
    issued_at: str
    actor: _Actor
    agent: _Agent
    tool: _Tool
    target: _Target
    arguments_hash: str
    policy: _Policy
    execution: _Execution
    approval: dict[str, Any] | None = None
    provenance: _Provenance = _Provenance()


_decode = msgspec.json.Decoder(Members).decode


def members_in(text: bytes) -> Members:
    try:
        return _decode(text)
    except msgspec.DecodeError:
        return members_of(_decode_unusual(text))


def members_of(receipt: Mapping[str, Any]) -> Members:
    """Takes a draft too."""
    return msgspec.convert(receipt, Members)


def receipt_in(text: bytes) -> Receipt:
    """Of a repeated member it keeps the last value, which is the one that the schema's check saw."""
    try:
        receipt: Receipt = decode_leniently(text)
    except msgspec.DecodeError:
        receipt = _decode_unusual(text)
    return receipt


def _decode_unusual(text: bytes) -> Any:
    """Takes a byte order mark, and a number of any size in a member that a repeated one overrides."""
    return json.loads(
        strip_bom(text).strip(), parse_int=lambda digits: digits if digits[15:] else int(digits)
    )
