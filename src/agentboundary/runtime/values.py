"""Converts an application's values to the JSON form in which they are judged and recorded."""

import dataclasses
import math
import sys
from base64 import b64encode
from collections import deque
from collections.abc import Callable, Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from typing import Any
from uuid import UUID

import msgspec

from agentboundary._io.limits import MAX_DEPTH
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.decimals import decimal_form
from agentboundary.receipt.sealing import SecretValue, marked_secret

Converters = Mapping[type, Callable[[Any], Any]]
"""For each of an application's classes, a function that returns a value which can be recorded.

That of `object` gets whatever has no other form.
"""

SCALARS = frozenset({str, int, float, bool, type(None)})

_BINARY = "base64:"
# The text of these says all that there is to them. They are named, so that none has to be imported.
_TEXT_MODULES = frozenset({"ipaddress", "fractions", "zoneinfo"})
_PYDANTIC_MODULES = frozenset({"pydantic", "pydantic_core", "pydantic_extra_types"})


class Unrecordable(Exception):
    """A value has no faithful JSON form. The text completes a sentence that starts with its place.

    Left among an action's arguments, it keeps the action from being judged as if it were whole.
    """

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.steps: list[str] = []
        """The way to the value, such as `.items` and `[0]`."""


def json_form(value: Any, converters: Converters, *, reveals_secrets: bool = True) -> Any:
    """Converts one argument or result. Raises Unrecordable."""
    return _Conversion(converters, reveals_secrets).of(value, 1)


def require_json(form: Any, depth: int = 1) -> None:
    """Raises Unrecordable at the first place in a JSON form that canonical JSON cannot hold."""
    if isinstance(form, Unrecordable):
        raise form
    if isinstance(form, float) and not math.isfinite(form):
        raise Unrecordable("is not a finite number")
    if isinstance(form, int):
        try:
            int.__repr__(form)
        except ValueError:
            raise Unrecordable("has more digits than Python writes") from None
    if isinstance(form, str) and form.encode(errors="replace").decode() != form:
        raise Unrecordable("holds half a surrogate pair")
    if isinstance(form, dict | list) and depth < MAX_DEPTH:
        for step, item in form.items() if isinstance(form, dict) else enumerate(form):
            require_json(step)
            try:
                require_json(item, depth + 1)
            except Unrecordable as error:
                error.steps[:] = [] if isinstance(form, SecretValue) else [_step(step), *error.steps]
                raise


class _Conversion:
    def __init__(self, converters: Converters, reveals_secrets: bool) -> None:
        self._converters, self._reveals_secrets = converters, reveals_secrets

    def of(self, value: Any, depth: int) -> Any:
        if type(value) in SCALARS:
            return value
        if depth >= MAX_DEPTH - 1:  # the line in arguments.jsonl adds a level
            raise Unrecordable(f"holds itself, or is nested {MAX_DEPTH} levels deep")
        try:
            return self._convert(value, depth + 1)
        except Unrecordable:
            raise
        except Exception as error:  # its text may quote the value, which may be private
            raise Unrecordable(f"raised {type(error).__name__} when it was converted") from error

    def _convert(self, value: Any, depth: int) -> Any:
        kind = type(value)
        for base in kind.__mro__[:-1] if self._converters and kind not in (dict, list) else ():
            if base in self._converters:
                return self.of(self._converters[base](value), depth)
        if kind is list:
            return [
                item if type(item) in SCALARS else self._inner(at, item, depth)
                for at, item in enumerate(value)
            ]
        if kind is dict and all(type(key) is str for key in value):
            return {
                key: one if type(one) in SCALARS else self._inner(key, one, depth)
                for key, one in value.items()
            }
        if isinstance(value, SecretValue):
            return value
        if callable(reveal := getattr(value, "get_secret_value", None)):  # such as Pydantic's SecretStr
            return self._secret(reveal(), depth)
        if isinstance(value, Mapping):
            named = {self._name(key, depth): member for key, member in value.items()}
            if len(named) < len(value):
                raise Unrecordable("has two keys that are the same as text")
            return self._convert(named, depth)
        if isinstance(value, list | tuple | deque):
            return self._convert(list(value), depth)
        if isinstance(value, Set):
            require_json(items := [self.of(item, depth) for item in value])
            return sorted(items, key=canonical_json)
        if isinstance(value, Enum):
            return self.of(value.value, depth)
        if isinstance(value, str | int | float):
            return value
        if (fields := _fields(value)) is not None:
            return self.of(fields, depth - 1)
        if _is_pydantic(value, "root_model", "RootModel"):
            return self.of(value.root, depth)
        if (form := _leaf(value)) is not None:
            return form
        if object in self._converters:
            return self.of(self._converters[object](value), depth)
        raise Unrecordable(
            f"is of type {kind.__name__}, which has no JSON form; "
            "give the Boundary a function for that type in converters="
        )

    def _inner(self, step: str | int, value: Any, depth: int) -> Any:
        try:
            return self.of(value, depth)
        except Unrecordable as error:
            error.steps.insert(0, _step(step))
            raise

    def _name(self, key: Any, depth: int) -> str:
        if type(key) is str:
            return key
        form = self.of(key, depth)
        if isinstance(form, SecretValue) or not isinstance(form, str | int | float):
            raise Unrecordable(f"has a key of type {type(key).__name__}, which cannot name a member")
        require_json(form)
        return str.__str__(form) if isinstance(form, str) else canonical_json(form).decode().strip('"')

    def _secret(self, secret: Any, depth: int) -> Any:
        try:
            return marked_secret(self.of(secret, depth)) if self._reveals_secrets else None
        except Unrecordable as error:
            error.steps.clear()  # the names inside it are secret too
            raise


def _step(step: str | int) -> str:
    return f".{step}" if isinstance(step, str) else f"[{step}]"


def _is_pydantic(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(f"pydantic.{module}"), name, ()))


def _fields(value: Any) -> dict[str, Any] | None:
    """Returns the fields of a model as the function reads them. A serializer could rename, change or drop some."""
    kind = type(value)
    if _is_pydantic(value, "root_model", "RootModel"):
        return None
    if _is_pydantic(value, "main", "BaseModel") or _is_pydantic(value, "v1.main", "BaseModel"):
        declared = kind.model_fields if hasattr(kind, "model_fields") else vars(value)
        extra = getattr(value, "__pydantic_extra__", None) or {}
        return extra | {name: member for name, member in vars(value).items() if name in declared}
    if isinstance(value, msgspec.Struct):
        config, members = value.__struct_config__, msgspec.structs.asdict(value)
        tag = {config.tag_field: config.tag} if config.tag_field else {}
        return tag | {name: member for name, member in members.items() if member is not msgspec.UNSET}
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    if (attributes := getattr(kind, "__attrs_attrs__", None)) is not None:
        return {attribute.name: getattr(value, attribute.name) for attribute in attributes}
    return None


def _leaf(value: Any) -> Any:
    """Returns the form of a value that holds no others, or None for an unknown type."""
    if isinstance(value, Decimal):
        try:
            return decimal_form(value)
        except ValueError as error:
            raise Unrecordable(str(error)) from None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return msgspec.to_builtins(value)
    if isinstance(value, bytes | bytearray):
        return _bytes_form(value)
    kind: type = type(value)
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if isinstance(value, PurePath | UUID) or packages & _TEXT_MODULES:
        return str(value)
    is_lazy = hasattr(value, "__next__")  # reading it would use it up
    if packages & _PYDANTIC_MODULES and "pydantic" in sys.modules and not is_lazy:  # URLs and the like
        return _pydantic_adapter(kind).dump_python(value, mode="json")
    return None


@lru_cache(maxsize=256)
def _pydantic_adapter(kind: type) -> Any:
    return sys.modules["pydantic"].TypeAdapter(kind)


def _bytes_form(value: bytes | bytearray) -> str:
    """Text stays readable, for the approver and for the search for secrets."""
    text = value.decode(errors="replace")
    is_text = text.encode() == value and "\0" not in text and not text.startswith(_BINARY)
    return text if is_text else _BINARY + b64encode(value).decode()
