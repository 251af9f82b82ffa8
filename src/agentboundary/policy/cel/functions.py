"""CEL's standard operators and functions."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from typing import Any

from agentboundary.policy.cel import times
from agentboundary.policy.cel.values import (
    CHARACTERS_PER_STEP,
    INT_RANGE,
    NUMBERS,
    TYPES,
    UINT_RANGE,
    Duration,
    Evaluation,
    Timestamp,
    Uint,
    equal,
    to_key,
)
from agentboundary.receipt.canonical import canonical_json

Overloads = dict[tuple[type, ...], Callable[..., Any]]

OVERLOADS: dict[tuple[str, str, int], Overloads] = defaultdict(dict)
"""By kind of call, name and number of operands, then by their types. Each takes the evaluation first."""

_DOUBLE = r"(?ai)[+-]?(?:(?:\d++\.?+\d*+|\.\d++)(?:e[+-]?\d++)?|inf|infinity|nan)"
_BOOLS = {text: text[0] in "1tT" for text in "1 t true True TRUE 0 f false False FALSE".split()}  # noqa: SIM905
_REGEX_BYTES = 2**21


def _define(kinds: str, name: str, types: tuple[type, ...], function: Callable[..., Any]) -> None:
    for kind in kinds.split():
        OVERLOADS[kind, name, len(types)][types] = function


def _define_pure(
    kinds: str, name: str, types: tuple[type, ...], function: Callable[..., Any], steps: int = 0
) -> None:
    """Defines a function that costs `steps`, and a step for every few characters of the text that it is given."""
    texts = [index for index, kind in enumerate(types) if kind in (str, bytes)]

    def metered(evaluation: Evaluation, *operands: Any) -> Any:
        characters = 0
        for index in texts:
            characters += len(operands[index])
        evaluation.spend(steps + characters // CHARACTERS_PER_STEP)
        return function(*operands)

    _define(kinds, name, types, metered if texts or steps else lambda _, *operands: function(*operands))


def _int(value: float) -> int:
    if int(value) not in INT_RANGE or (type(value) is float and value == INT_RANGE.start):
        raise OverflowError
    return int(value)


def _uint(value: float) -> Uint:
    if value < 0 or int(value) not in UINT_RANGE:
        raise OverflowError
    return Uint(value)


def _quotient(left: int, right: int) -> int:
    """Divides and rounds toward zero."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: int, right: int) -> int:
    if (left, right) == (INT_RANGE.start, -1):
        raise OverflowError
    return left - right * _quotient(left, right)


def _divide_doubles(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _concatenate(evaluation: Evaluation, left: Any, right: Any) -> Any:
    evaluation.spend((len(left) + len(right)) * (8 if type(left) is list else 1))
    return left + right


def _list_contains(evaluation: Evaluation, wanted: Any, elements: list[Any]) -> bool:
    if type(wanted) is str:
        evaluation.spend(len(elements) * (16 + len(wanted)) // CHARACTERS_PER_STEP)
        return wanted in elements
    evaluation.spend(4 * len(elements))
    return any(equal(evaluation, wanted, element) for element in elements)


def _element(elements: list[Any], index: float) -> Any:
    if index < 0 or index != int(index):
        raise IndexError
    return elements[int(index)]


def _checked_text(pattern: str, text: str) -> str:
    """Refuses the spellings of numbers that only Python reads, such as `1_000` and digits beyond ASCII."""
    if not re.fullmatch(pattern, text):
        raise ValueError(text)
    return text


def _parse_integer(sign: str, text: str) -> int:
    digits = _checked_text(f"{sign}[0-9]++", text).lstrip("+-0")[:21]  # 21 digits overflow already
    return int(digits or 0) * (-1 if text[0] == "-" else 1)


def _parse_double(text: str) -> float:
    if math.isinf(value := float(_checked_text(_DOUBLE, text))) and "n" not in text.lower():
        raise OverflowError
    return value


def _format_double(value: float) -> str:
    if math.isfinite(value):
        return canonical_json(value).decode()
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


@lru_cache(maxsize=64)
def _compile_regex(pattern: str) -> Any:
    """The compiled pattern, or the reason why it is not valid."""
    import re2  # takes 5 ms, and most conditions have no pattern

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, _REGEX_BYTES
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        return error.args[0].decode(errors="replace")


def regex(evaluation: Evaluation, pattern: str) -> Any:
    """Compiles an RE2 pattern, and charges for that whether or not it was cached."""
    evaluation.spend(10 * len(pattern))
    compiled = _compile_regex(pattern)
    if isinstance(compiled, str):
        evaluation.spend(_REGEX_BYTES // 16)
        raise ValueError(compiled)
    evaluation.spend(compiled.programsize)
    return compiled


def search(evaluation: Evaluation, text: str, compiled: Any) -> bool:
    evaluation.spend(20 + len(text) * (compiled.programsize + 10) // 100)
    return compiled.search(str.encode(text)) is not None


def _define_arithmetic() -> None:
    def define(name: str, left: type, right: type, result: Callable[[Any], Any], function: Any) -> None:
        _define("operator", name, (left, right), lambda _, a, b: result(function(a, b)))

    shared = {"+": operator.add, "-": operator.sub, "*": operator.mul}
    for name, function in (shared | {"/": _quotient, "%": _remainder}).items():
        define(name, int, int, _int, function)
        define(name, Uint, Uint, _uint, function)
    for name, function in (shared | {"/": _divide_doubles}).items():
        define(name, float, float, float, function)
    for name in "+-":
        define(name, Duration, Duration, times.duration, shared[name])
        define(name, Timestamp, Duration, times.timestamp, shared[name])
    define("+", Duration, Timestamp, times.timestamp, operator.add)
    define("-", Timestamp, Timestamp, times.duration, operator.sub)
    for kind in (str, bytes, list):
        _define("operator", "+", (kind, kind), _concatenate)
    _define_pure("operator", "-", (int,), lambda value: _int(-value))
    _define_pure("operator", "-", (float,), operator.neg)
    _define_pure("operator", "!", (bool,), operator.not_)


def _define_comparisons() -> None:
    def as_doubles(compare: Callable[[float, float], bool], _: Evaluation, left: float, right: float) -> bool:
        return compare(float(left), float(right))

    for name, compare in {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}.items():
        for kind in (bool, str, bytes, Duration, Timestamp):
            _define_pure("operator", name, (kind, kind), compare)
        for pair in product(NUMBERS, repeat=2):
            if float in pair:
                _define("operator", name, pair, partial(as_doubles, compare))
            else:
                _define_pure("operator", name, pair, compare)


def _define_containers() -> None:
    for kind in TYPES.values():
        _define("operator", "in", (kind, list), _list_contains)
    for kind in (bool, str, *NUMBERS):
        _define_pure("operator", "in", (kind, dict), lambda key, mapping: to_key(key) in mapping)
        _define_pure("operator", "[]", (dict, kind), lambda mapping, key: mapping[to_key(key)])
    for kind in NUMBERS:
        _define_pure("operator", "[]", (list, kind), _element)
    for kind in (str, bytes, list, dict):
        _define("function method", "size", (kind,), lambda _, value: len(value))
    _define_pure("method", "contains", (str, str), operator.contains)
    _define_pure("method", "startsWith", (str, str), str.startswith)
    _define_pure("method", "endsWith", (str, str), str.endswith)
    _define(
        "function method",
        "matches",
        (str, str),
        lambda run, text, pattern: search(run, text, regex(run, pattern)),
    )


def _define_conversions() -> None:
    conversions: dict[str, dict[type, Callable[[Any], Any]]] = {
        "bool": {bool: bool, str: _BOOLS.__getitem__},
        "bytes": {bytes: bytes},
        "double": dict.fromkeys(NUMBERS, float) | {str: _parse_double},
        "int": dict.fromkeys(NUMBERS, _int)
        | {
            str: lambda text: _int(_parse_integer("[+-]?", text)),
            Timestamp: lambda time: time // times.SECOND,
        },
        "uint": dict.fromkeys(NUMBERS, _uint) | {str: lambda text: _uint(_parse_integer("[+]?", text))},
        "string": {
            bool: lambda value: "true" if value else "false",
            int: str,
            Uint: str,
            float: _format_double,
            str: str,
            Duration: times.format_duration,
            Timestamp: times.format_timestamp,
        },
        "duration": {Duration: Duration, str: times.parse_duration},
        "timestamp": {
            Timestamp: Timestamp,
            str: times.parse_timestamp,
            int: lambda seconds: times.timestamp(seconds * times.SECOND),
        },
    }
    for name, sources in conversions.items():
        for kind, convert in sources.items():
            _define_pure("function", name, (kind,), convert, steps=20)
    # These two make a copy, so they cost as much as building the text.
    _define("function", "bytes", (str,), lambda run, text: run.spend(len(text)) or text.encode())
    _define("function", "string", (bytes,), lambda run, data: run.spend(len(data)) or data.decode())
    for kind in TYPES.values():
        _define("function", "type", (kind,), lambda _, value: type(value))
        _define("function", "dyn", (kind,), lambda _, value: value)


def _define_time_fields() -> None:
    def calendar_field(name: str, *time_and_zone: Any) -> int:
        return times.CALENDAR_FIELDS[name](times.local_time(*time_and_zone))

    for name in times.CALENDAR_FIELDS:
        _define_pure("method", name, (Timestamp,), partial(calendar_field, name), steps=20)
        _define_pure("method", name, (Timestamp, str), partial(calendar_field, name), steps=20)
    for name, unit in {"getHours": "h", "getMinutes": "m", "getSeconds": "s"}.items():
        _define_pure("method", name, (Duration,), partial(_quotient, right=times.UNITS[unit]))
    _define_pure(
        "method", "getMilliseconds", (Duration,), lambda span: _remainder(_quotient(span, 10**6), 1000)
    )


_define_arithmetic()
_define_comparisons()
_define_containers()
_define_conversions()
_define_time_fields()
