"""CEL's values, and the budget that limits the work done on them.

A JSON value is used as Python has it. Code here goes by exact type, since a bool or a `Uint` is also an int.
An evaluation error is one of `ERRORS`, as Python raises them.
"""

from collections.abc import Iterator
from enum import Enum
from typing import Any

ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)
INT_RANGE, UINT_RANGE = range(-(2**63), 2**63), range(2**64)
MAX_STEPS = 5_000_000
CHARACTERS_PER_STEP = 64


class Uint(int):
    """An unsigned integer."""


class Duration(int):
    """A span of time, in nanoseconds."""


class Timestamp(int):
    """An instant, in nanoseconds since 1970."""


class _BoolKey(Enum):
    """Stands for a bool as a map's key, where Python would take True for 1."""

    FALSE, TRUE = False, True


NUMBERS = (int, Uint, float)
TYPES: dict[str, type] = {
    "bool": bool,
    "bytes": bytes,
    "double": float,
    "int": int,
    "list": list,
    "map": dict,
    "null_type": type(None),
    "string": str,
    "type": type,
    "uint": Uint,
    "google.protobuf.Duration": Duration,
    "google.protobuf.Timestamp": Timestamp,
}


class OverBudget(Exception):
    """An evaluation took too many steps. Unlike other errors, this one is never overruled."""


class Evaluation:
    """The variables of one evaluation, and the steps that it has left.

    Steps are counted, not timed, so that a verifier reaches the same decision as the emitter.
    """

    __slots__ = ("_is_extended", "_steps", "variables")

    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables
        self._steps = MAX_STEPS
        self._is_extended = False

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            if self._is_extended:
                raise OverBudget
            # Large inputs earn more steps. They are measured only now, since few evaluations get this far.
            self._is_extended = True
            inputs = [value for name, value in self.variables.items() if name.startswith(".")]
            self.spend(-2 * sum(len(part) + 1 if type(part) is str else 1 for part in walk(inputs)))


def walk(value: Any) -> Iterator[Any]:
    """Yields a value and every value inside it."""
    pending = [value]
    while pending:
        yield (value := pending.pop())
        if type(value) in (list, dict):
            pending += value.values() if type(value) is dict else value


def equal(evaluation: Evaluation, left: Any, right: Any) -> bool:
    """CEL's `==`: numbers compare by value, and other values of different types are unequal."""
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        kind = type(left)
        if kind is not type(right):
            if kind not in NUMBERS or type(right) not in NUMBERS or not _same_number(left, right):
                return False
        elif kind is list or kind is dict:
            if len(left) != len(right):
                return False
            evaluation.spend(4 * len(left))
            if kind is list:
                pending += zip(left, right, strict=True)
            elif left.keys() == right.keys():
                pending += [(value, right[key]) for key, value in left.items()]
            else:
                return False
        else:
            if (kind is str or kind is bytes) and len(left) > CHARACTERS_PER_STEP and len(left) == len(right):
                evaluation.spend(len(left) // CHARACTERS_PER_STEP)
            if left != right:
                return False
    return True


def _same_number(left: float, right: float) -> bool:
    return float(left) == float(right) if float in (type(left), type(right)) else left == right


def to_key(value: Any) -> Any:
    """The key under which a dict holds a CEL map's entry."""
    if type(value) is bool:
        return _BoolKey(value)
    if type(value) is str or type(value) in NUMBERS:
        return value
    raise TypeError("not a map key")


def sorted_keys(mapping: dict[Any, Any]) -> list[Any]:
    """A map's keys in a fixed order: bools, then numbers, then strings by code point."""
    keys = [key.value if type(key) is _BoolKey else key for key in mapping]
    return sorted(keys, key=lambda key: (type(key) is str, type(key) is not bool, key))
