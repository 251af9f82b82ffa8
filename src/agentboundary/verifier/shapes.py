"""Reads a valid receipt quickly, if one of the same shape has been seen.

Receipts have the same shape if they have the same members and differ only in ids, hashes, times, free text
and the capability. An emitter repeats a few shapes, so the whole schema runs only on the first receipt of each.
In the others only the leaves need checking, and both the parser and the checks for that are made from the schema.
"""

from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Raw

from agentboundary.policy.actions import member_at
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently, lost_no_member
from agentboundary.receipt.schema import RECEIPT_SCHEMAS, V0_2, compile_schema, load_schema

Fields = Any
"""A valid receipt whose members are attributes. An absent one is `UNSET`, and so is the `receipt_hash`."""

_SCHEMA = load_schema(RECEIPT_SCHEMAS[V0_2])  # it has every member of the older one, with the same syntax
_PART_OF_SHAPE = ("version", "provenance", "completeness_score")
_PARSED_KEYWORDS = {"description", "type", "enum", "minLength"}
_HASH_MEMBER_BYTES = len('"receipt_hash":"",') + 64
_LINE_END_BYTES = len("\r\n")
_MOST_SHAPES = 2048
_LONGEST_EXAMPLE = 2**13

_encode = msgspec.json.Encoder().encode


class Shape:
    """What the receipts of one shape have in common."""

    __slots__ = ("example", "leaves_are_valid", "leaves_of")

    def __init__(self, example: dict[str, Any]) -> None:
        self.example = example
        present = tuple(path for path in _UNPARSED_LEAVES if member_at(example, path) is not None)
        self.leaves_of, self.leaves_are_valid = _leaf_check(present)

    def example_with(self, capability: str) -> dict[str, Any]:
        return self.example | {"tool": self.example["tool"] | {"capability": capability}}


ValidReceipt = tuple[Shape, Fields, str, bytes]
"""Its shape, its fields, the hash that it states and the bytes to be hashed."""

_known: dict[bytes, tuple[Shape, Fields | None, int]] = {}
"""A shape. If the key spells it in another way than RFC 8785, also canonical fields and the bytes they save."""


def read_known(text: bytes | str) -> ValidReceipt | None:
    """Reads a receipt if its shape is known, it is valid, and no member is repeated."""
    if isinstance(text, str):
        return None
    try:
        fields = _decode(text)
        shape, respelt, saved = _known[_key_of(fields)]
    except (*DECODE_ERRORS, KeyError):
        return None
    if not shape.leaves_are_valid(shape.leaves_of(fields)):
        return None
    if respelt:
        for name in _PART_OF_SHAPE:
            setattr(fields, name, getattr(respelt, name))
    stated_hash, fields.receipt_hash = fields.receipt_hash, UNSET
    body = _encode(fields)
    # No string has a shorter spelling than the canonical one, so such a text has no room for a repeated member.
    if len(text) - len(body) - saved <= _HASH_MEMBER_BYTES + _LINE_END_BYTES or lost_no_member(text, body, 2):
        return shape, fields, stated_hash, body
    return None


def learn(text: bytes, receipt: dict[str, Any]) -> ValidReceipt:
    """Reads a text that the strict parser and the schema have accepted as that receipt, and notes its shape."""
    fields = _decode(text)
    written_key = _key_of(fields)
    for name in receipt.keys() & _PART_OF_SHAPE:
        setattr(fields, name, Raw(canonical_json(receipt[name])))
    key = _key_of(fields)
    shape = known[0] if (known := _known.get(key)) else Shape(receipt)
    if len(_known) >= _MOST_SHAPES:
        _known.clear()
    if len(text) <= _LONGEST_EXAMPLE:
        _known[written_key] = shape, fields, len(written_key) - len(key)
        _known[key] = shape, None, 0
    stated_hash, fields.receipt_hash = fields.receipt_hash, UNSET
    return shape, fields, stated_hash, _encode(fields)


def value_of(body: bytes) -> dict[str, Any]:
    """The receipt as a dictionary, without its hash."""
    receipt: dict[str, Any] = decode_leniently(body)
    return receipt


def _key_of(fields: Fields) -> bytes:
    """Holds which optional members are there, and all but the capability of what the schema or a rule relates."""
    execution, approval = fields.execution, fields.approval
    return _encode(
        (
            fields.version,
            fields.provenance,
            fields.completeness_score,
            fields.policy,
            execution.status,
            execution.error_code is UNSET,
            execution.result_ref is UNSET,
            fields.actor.display_name is UNSET,
            fields.agent.model_version is UNSET,
            fields.tool.version is UNSET,
            fields.target.resource_id is UNSET,
            fields.prior_receipt is UNSET,
            approval is UNSET
            or (
                approval.context is UNSET,
                approval.approver.display_name is UNSET,
                approval.approver.role is UNSET,
            ),
        )
    )


def _members(schema: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The schema of each member of an object, in canonical order."""
    for name, member in sorted(schema["properties"].items()):
        yield name, _SCHEMA["$defs"][member["$ref"].rpartition("/")[2]] if "$ref" in member else member


def _type_of(schema: dict[str, Any]) -> Any:
    """The type with which the parser enforces an object's members, and a leaf's `_PARSED_KEYWORDS`."""
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "string":
        return Annotated[str, msgspec.Meta(min_length=schema.get("minLength"))]
    fields: list[Any] = []
    for name, member in _members(schema):
        kind, absent = (
            (Raw, Raw()) if schema is _SCHEMA and name in _PART_OF_SHAPE else (_type_of(member), UNSET)
        )
        fields.append((name, kind) if name in schema["required"] else (name, kind, absent))
    return msgspec.defstruct(
        "Fields", fields, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
    )


def _unparsed_leaves(schema: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The path and schema of each leaf of which the schema asks more than the parser checks."""
    for name, member in _members(schema):
        if (path := prefix + name) in _PART_OF_SHAPE:
            continue
        if "properties" in member:
            yield from _unparsed_leaves(member, f"{path}.")
        elif not _PARSED_KEYWORDS.issuperset(member):
            yield path, member


@cache
def _leaf_check(paths: tuple[str, ...]) -> tuple[Callable[[Fields], Any], Callable[[Any], bool]]:
    """A function that takes those leaves from a receipt, and one that runs their schemas on them."""
    schemas = [_UNPARSED_LEAVES[path] for path in paths]
    leaves = {"$schema": _SCHEMA["$schema"], "type": "array", "prefixItems": schemas}
    return attrgetter(*paths), compile_schema(leaves).is_valid


_UNPARSED_LEAVES = dict(_unparsed_leaves(_SCHEMA))
_decode = msgspec.json.Decoder(_type_of(_SCHEMA)).decode
