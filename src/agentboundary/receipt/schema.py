"""Runs the JSON Schemas in docs/schemas, the only statement of syntax."""

import json
from functools import cache
from typing import Any, NamedTuple

import jsonschema_rs

from agentboundary.bundled import SCHEMAS
from agentboundary.errors import InputError
from agentboundary.receipt.canonical import canonical_json
from agentboundary.text import printable

V0_1 = "agentboundary/v0.1"
V0_2 = "agentboundary/v0.2-alpha"
RECEIPT_SCHEMAS = {V0_1: "action-receipt-v0.1", V0_2: "action-receipt-v0.2-alpha"}


class SchemaProblem(NamedTuple):
    """One way in which a value breaks a schema."""

    path: tuple[str | int, ...]
    message: str
    wants_string: bool = False

    def __str__(self) -> str:
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"{printable(place.removeprefix('.'), 120)}: {self.message}" if place else self.message


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS / f"{name}.json").read_bytes())
    return schema


@cache
def schema_validator(name: str) -> jsonschema_rs.Validator:
    return compile_schema(load_schema(name), name)


def compile_schema(schema: dict[str, Any], name: str = "part") -> jsonschema_rs.Validator:
    # A reference names a file beside this one; nothing is ever fetched.
    return jsonschema_rs.validator_for(
        schema,
        validate_formats=True,
        base_uri=f"bundled:///{name}.json",
        retriever=lambda uri: load_schema(uri.rpartition("/")[2].removesuffix(".json")),
    )


def schema_problems(name: str, value: Any) -> list[SchemaProblem]:
    """Lists the ways in which a JSON value breaks docs/schemas/<name>.json."""
    validator = schema_validator(name)
    if validator.is_valid(value):
        return []
    return [problem for error in validator.iter_errors(value) for problem in _explain(error)]


def validate_receipt(receipt: object) -> list[str]:
    """Lists the ways in which a receipt breaks the schema of its version. A valid one gives none."""
    try:
        canonical_json(receipt)
    except InputError as error:
        return [str(error)]
    if not isinstance(receipt, dict):
        return ["a receipt must be a JSON object"]
    version = receipt.get("version")
    if not isinstance(version, str) or version not in RECEIPT_SCHEMAS:
        found = f"{printable(repr(version), 60)} is unknown" if "version" in receipt else "missing"
        return [f"version: {found}; it must be {V0_1} or {V0_2}"]
    return [str(problem) for problem in schema_problems(RECEIPT_SCHEMAS[version], receipt)]


def _explain(error: jsonschema_rs.ValidationError) -> list[SchemaProblem]:
    path, kind, kinds = tuple(error.instance_path), error.kind, jsonschema_rs.ValidationErrorKind
    if isinstance(kind, kinds.AdditionalProperties):
        return [SchemaProblem((*path, name), "unknown key") for name in kind.unexpected]
    message = error.message
    if isinstance(kind, kinds.Enum):
        message = f"{message.partition(' is not one of ')[0]} is not one of {json.dumps(kind.options)[1:-1]}"
    if len(message) > 200:  # it quotes the value first and gives the reason last
        message = f"{message[:60]}…{message[-120:]}"
    return [SchemaProblem(path, printable(message), isinstance(kind, kinds.Type) and "string" in kind.types)]
