"""Copies the Python values that an action is called with, and converts them to JSON."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from agentboundary._io.limits import MAX_DEPTH
from agentboundary.errors import InputError
from agentboundary.receipt.sealing import marked_secret

_SCALARS = frozenset({str, int, float, bool, type(None)})


def json_form(value: Any, place: str = "arguments", depth: int = 0) -> Any:
    """Converts the value to JSON types. Raises InputError if it has no faithful JSON form."""
    if type(value) in _SCALARS:
        return value
    if depth >= MAX_DEPTH - 1:  # the line in arguments.jsonl adds a level
        raise InputError(f"{place:.80} holds itself, or is nested {MAX_DEPTH} levels deep")
    if isinstance(value, Mapping):
        for name in value:
            if not isinstance(name, str):
                raise InputError(f"{place} has the key {name!r:.80}, and keys must be strings")
        return {name: json_form(member, f"{place}.{name}", depth + 1) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [json_form(item, f"{place}[{index}]", depth + 1) for index, item in enumerate(value)]
    if isinstance(value, Enum):
        return json_form(value.value, place, depth + 1)
    if callable(reveal := getattr(value, "get_secret_value", None)):  # such as Pydantic's SecretStr
        secret = reveal()
        text = secret.decode(errors="backslashreplace") if isinstance(secret, bytes) else secret
        return marked_secret(json_form(text, place, depth + 1))
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | PurePath | UUID):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return json_form({f.name: getattr(value, f.name) for f in dataclasses.fields(value)}, place, depth)
    raise InputError(
        f"{place} is of type {type(value).__name__}, which has no JSON form; "
        "pass a plain value, or name the parameter in ignore="
    )


def copy_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a deep copy, so that the caller cannot change the arguments after the decision."""
    if _SCALARS.issuperset(map(type, arguments.values())):
        return dict(arguments)
    json_form(arguments)  # gives a clearer error for a bad value than deepcopy does
    try:
        return copy.deepcopy(dict(arguments))
    except (TypeError, RecursionError) as error:
        raise InputError(f"the arguments cannot be copied, to freeze them: {error}") from None


class Parameters:
    """Turns calls of one function into named arguments."""

    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        self._rest = next((name for name, p in parameters.items() if p.kind is p.VAR_KEYWORD), None)
        self._ignored = {ignore} if isinstance(ignore, str) else set(ignore)
        if unknown := self._ignored - parameters.keys():
            raise InputError(f"ignore= names {', '.join(sorted(unknown))}, which the function does not take")
        self._ignored |= {"self", "cls"} & set(list(parameters)[:1])
        is_ordinary = not self._ignored and all(
            p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters.values()
        )
        self._ordinary = parameters if is_ordinary else {}
        self._defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}

    def require_names(self, option: str, paths: Collection[str]) -> None:
        """Refuses a path that starts at no parameter, since a misspelt one would leave its value in clear."""
        known = {name.casefold() for name in self._signature.parameters} | {"*"}
        unknown = [path for path in paths if path.partition(".")[0].casefold() not in known]
        if unknown and not self._rest:
            raise InputError(f"{option}= names {', '.join(unknown)}, which the function does not take")

    def freeze(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Sequence[Any], dict[str, Any], Any]:
        """Returns copies of `args` and `kwargs`, and one JSON object of all arguments, defaults included."""
        named = dict(zip(self._ordinary, args, strict=False), **kwargs)
        if self._ordinary and len(named) == len(args) + len(kwargs):
            named = self._defaults | named
            if named.keys() == self._ordinary.keys() and _SCALARS.issuperset(map(type, named.values())):
                return args, kwargs, named  # scalars need no copy, and `bind` is slow
        call = self._signature.bind(*args, **kwargs)
        call.apply_defaults()
        named = {name: value for name, value in call.arguments.items() if name not in self._ignored}
        named = copy_arguments(named)
        call.arguments.update(named)
        rest = named.pop(self._rest, {}) if self._rest else {}
        if clash := named.keys() & rest.keys():
            raise InputError(f"two arguments are both named {', '.join(sorted(clash))}")
        return call.args, call.kwargs, json_form(named | rest)
