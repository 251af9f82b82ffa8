"""Settles as much of a CEL condition in DuckDB's SQL as can be settled exactly, and leaves the rest to the evaluator.

An error in CEL behaves under `&&`, `||` and `!` as NULL does in SQL. A part that has no exact translation is
assumed once to help and once to hinder, and a receipt is settled only if both ways agree. In the SQL, `r` is the
receipt, with the columns that `Bounds.columns` takes from its arguments, `a`.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from agentboundary.policy.cel.compiler import nodes
from agentboundary.policy.cel.parser import SyntaxNode

RECEIPT_COLUMNS = {
    "receipt_id": "r.receipt_id",
    "issued_at": "r.time",
    "actor.id": "r.actor",
    "actor.type": "r.actor_type",
    "agent.framework": "r.framework",
    "agent.model": "r.model",
    "tool.name": "r.tool",
    "tool.capability": "r.capability",
    "target.system": "r.system",
    "target.environment": "r.environment",
    "target.resource_id": "(CASE WHEN r.has_resource THEN r.resource END)",
    "policy.name": "r.policy",
    "policy.version": "r.policy_version",
    "policy.decision": "r.decision",
    "approval.approver.id": "r.first_approver",
    "execution.status": "r.status",
    "execution.error_code": "(CASE WHEN r.has_error_code THEN r.error_code END)",
}
"""The text members of a receipt that the index holds. Each is NULL where the receipt lacks it."""

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_TEXT_TESTS = {
    "startsWith": "starts_with",
    "endsWith": "ends_with",
    "contains": "contains",
    "matches": "regexp_matches",
}
_MOST_TESTS = 200


class Bounds(NamedTuple):
    """Three SQL conditions, each of which lets through all that the one before does."""

    at_least: str
    at_most: str
    without_arguments: str
    """The most that can be said from the receipt alone."""
    columns: tuple[str, ...] = ()
    """Each value is taken out of the JSON once, however often it is tested."""


UNSETTLED = Bounds("FALSE", "TRUE", "TRUE")


class _Operand(NamedTuple):
    """A value in SQL: `json` is NULL if it is missing, and `text` and `number` also if it has another type."""

    json: str
    text: str
    number: str = "NULL::DOUBLE"
    is_argument: bool = False


def argument_json(path: list[str]) -> str | None:
    """The JSON text of a value in the arguments, if its path can be written in SQL."""
    if not all(re.fullmatch(r"[\w -]+", step) for step in path):
        return None
    steps = "".join(f'."{step}"' for step in path)
    return f"json_extract(a.recorded, '${steps}')::VARCHAR"


def bounds_of(tree: SyntaxNode, literal: Callable[[str], str]) -> Bounds:
    """`literal` writes a text as SQL."""
    if _path(tree):  # a bare value, which the evaluator refuses unless it is a boolean
        return UNSETTLED
    tests = _Tests(literal)

    def bound(node: SyntaxNode, assumed: bool, reads_arguments: bool) -> str:
        kind, operator, children, _ = node
        if (kind, operator) == ("operator", "!"):
            return f"(NOT {bound(children[0], not assumed, reads_arguments)})"
        if kind == "operator" and operator in ("&&", "||") and len(children) <= _MOST_TESTS:
            parts = (bound(child, assumed, reads_arguments) for child in children)
            return f"({(' AND ' if operator == '&&' else ' OR ').join(parts)})"
        if not (test := tests.of(node)) or (test[1] and not reads_arguments):
            return str(assumed)
        if test[1]:
            return (
                f"(({test[0]}) OR r.is_odd IS TRUE)" if assumed else f"(({test[0]}) AND r.is_odd IS NOT TRUE)"
            )
        return f"({test[0]})"

    paths = [path[1:] for node in nodes(tree) if (path := _path(node))[:1] == ["arguments"] and path[1:]]
    values = {f"{argument_json(path)} AS {name[2:]}" for path in paths if (name := _extracted(path))}
    columns = ("a.is_odd", "a.recorded", *sorted(values))
    return Bounds(bound(tree, False, True), bound(tree, True, True), bound(tree, True, False), columns)


class _Tests:
    def __init__(self, literal: Callable[[str], str]) -> None:
        self._literal = literal

    def of(self, node: SyntaxNode) -> tuple[str, bool] | None:
        """The SQL of one test, and whether it reads the arguments."""
        kind, name, children, _ = node
        if (kind, name) == ("function", "has"):
            return _presence(children[0])
        if (flag := _operand(node)) and flag.is_argument:
            return f"CASE {flag.json} WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END", True
        if kind not in ("operator", "method") or len(children) != 2:
            return None
        left, right = children
        if kind == "operator" and name in _MIRRORED and left.kind == "literal":
            name, left, right = _MIRRORED[name], right, left
        if not (value := _operand(left)):
            return None
        sql = None
        if (kind, name, right.kind) == ("operator", "in", "list") and 0 < len(right.children) <= _MOST_TESTS:
            tests = [self._compare(value, "==", item) for item in right.children]
            sql = None if None in tests else " OR ".join(f"({test})" for test in tests)
        elif kind == "operator" and name in _MIRRORED:
            sql = self._compare(value, name, right)
        elif (
            kind == "method" and name in _TEXT_TESTS and right.kind == "literal" and type(right.value) is str
        ):
            sql = f"{_TEXT_TESTS[name]}({value.text}, {self._literal(right.value)})"
        return (sql, value.is_argument) if sql else None

    def _compare(self, value: _Operand, operator: str, other: SyntaxNode) -> str | None:
        constant: Any = other.value
        if other.kind != "literal":
            return None
        if type(constant) is str:
            left, right = value.text, self._literal(constant)
        elif type(constant) in (int, float):
            left, right = value.number, f"'{constant!r}'::DOUBLE"
        elif (constant is None or type(constant) is bool) and value.is_argument and operator in ("==", "!="):
            left, right = value.json, "'null'" if constant is None else f"'{str(constant).lower()}'"
        else:
            return None
        if operator not in ("==", "!="):
            return f"{left} {operator} {right}"
        # Values of different types are unequal, and only a missing one is an error.
        equal = f"({left} IS NOT DISTINCT FROM {right} OR ({value.json} IS NULL AND NULL))"
        return equal if operator == "==" else f"NOT {equal}"


def _presence(field: SyntaxNode) -> tuple[str, bool] | None:
    match _path(field):
        case ["receipt", "approval"]:
            return "r.first_approver IS NOT NULL", False
        case ["receipt", "target" | "execution", _] if value := _operand(field):
            return f"{value.json} IS NOT NULL", False
        case ["arguments", *outer, _] if value := _operand(field):
            holder = _extracted(outer) if outer else "r.recorded"
            return f"CASE WHEN starts_with({holder}, '{{') THEN {value.json} IS NOT NULL END", True
    return None


def _operand(node: SyntaxNode) -> _Operand | None:
    match _path(node):
        case ["capability"]:
            return _Operand("r.capability", "r.capability")
        case ["receipt", *steps] if "." not in "".join(steps) and ".".join(steps) in RECEIPT_COLUMNS:
            column = RECEIPT_COLUMNS[".".join(steps)]
            return _Operand(column, column)
        case ["arguments", *steps] if steps and (json := _extracted(steps)):
            # Only a string has a quotation mark first, and other JSON that is no number cannot be cast to one.
            text = f"(CASE WHEN starts_with({json}, '\"') THEN json_extract_string({json}, '$') END)"
            return _Operand(json, text, f"TRY_CAST({json} AS DOUBLE)", is_argument=True)
    return None


def _extracted(path: list[str]) -> str | None:
    return argument_json(path) and f"r.json_{'.'.join(path).encode().hex()}"


def _path(node: SyntaxNode) -> list[str]:
    """The variable and member names in an expression such as `arguments.a['b']`. Empty for any other."""
    kind, name, children, _ = node
    if kind == "name":
        return [name.removeprefix(".")]
    if (
        (kind, name) == ("operator", "[]")
        and children[1].kind == "literal"
        and type(children[1].value) is str
    ):
        kind, name = "select", children[1].value
    return [*outer, name] if kind == "select" and (outer := _path(children[0])) else []
