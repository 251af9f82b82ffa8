"""Turns YAML into JSON values without YAML 1.1's surprises.

`no` and `2026-06-15` stay text. Values are built from the parser's events, so no tag constructs an object.
"""

import math
import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, NoReturn

import yaml

from agentboundary._io.limits import MAX_DEPTH, MAX_DOCUMENT_VALUES
from agentboundary.errors import InputError

_Path = tuple[str | int, ...]
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,999}|[1-9][0-9]{0,2}(_[0-9]{3}){1,9})")
_FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


class YamlDocument:
    """The `value` of one YAML document, and the `lines` on which its parts stand."""

    def __init__(self, data: bytes, name: str) -> None:
        self.lines: dict[_Path, int] = {}
        self._as_typed: dict[_Path, str] = {}
        self._name = name
        self._anchors: dict[str, int] = {}
        self._budget = MAX_DOCUMENT_VALUES
        try:
            self._events = list(self._bounded(yaml.parse(data, _LOADER)))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = " (indent with spaces, not tabs)" if re.search(rb"(?m)^ *\t", data) else ""
            if "alias" in (error.context or ""):
                hint = " (quote text that starts with *)"
            raise InputError(f"{name}:{line}: not valid YAML: {error.problem}{hint}") from None
        except yaml.YAMLError as error:
            raise InputError(f"{name}: {str(error).splitlines()[0]}; save the file as UTF-8 text") from None
        self.value = self._only_document()

    def restore_text(self, path: _Path) -> bool:
        """Replaces the number or boolean at this path with the text as typed. Returns whether it did."""
        if not path or path not in self._as_typed:
            return False
        reduce(getitem, path[:-1], self.value)[path[-1]] = self._as_typed[path]
        return True

    def _only_document(self) -> Any:
        starts = [i for i, event in enumerate(self._events) if isinstance(event, yaml.DocumentStartEvent)]
        values = {start: self._value(start + 1, ())[0] for start in reversed(starts)}
        filled = [start for start in starts if values[start] is not None]
        if not filled:
            raise InputError(f"{self._name}: the file is empty")
        if len(filled) > 1:
            self._refuse(self._events[filled[1]], "a second YAML document starts here; use one for each file")
        return values[filled[0]]

    def _bounded(self, events: Iterator[Any]) -> Iterator[Any]:
        depth = 0
        for count, event in enumerate(events):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                self._refuse(event, f"nested more than {MAX_DEPTH} levels deep")
            if count > 3 * MAX_DOCUMENT_VALUES:
                self._refuse(event, f"more than {MAX_DOCUMENT_VALUES:,} values")
            yield event

    def _value(self, position: int, path: _Path, hops: int = 0) -> tuple[Any, int]:
        """Returns the value whose first event is at `position`, and the position after its last."""
        event = self._events[position]
        self.lines.setdefault(path, _line(event))
        self._budget -= 1
        if self._budget < 0 or len(path) + hops > MAX_DEPTH:
            cause = "aliases expand" if hops else "it runs"
            self._refuse(event, f"{cause} past {MAX_DOCUMENT_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._refuse(event, f"*{event.anchor} names no anchor; quote text that starts with *")
            return self._value(self._anchors[event.anchor], path, hops + 1)[0], position + 1
        if event.anchor and not hops:
            self._anchors[event.anchor] = position
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._refuse(event, f"the tag {event.tag} is not supported; quote text that starts with !")
        if isinstance(event, yaml.ScalarEvent):
            self._charge_for_text(event)
            return self._scalar(event, path), position + 1
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(position + 1, path, hops)
        items: list[Any] = []
        position += 1
        while not isinstance(self._events[position], yaml.SequenceEndEvent):
            item, position = self._value(position, (*path, len(items)), hops)
            items.append(item)
        return items, position + 1

    def _mapping(self, position: int, path: _Path, hops: int) -> tuple[dict[str, Any], int]:
        members: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while not isinstance(key := self._events[position], yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                self._refuse(key, "a key must be text")
            if key.value == "<<" and not key.style:
                inherited_now, position = self._merged(position + 1, path, hops + 1)
                inherited = inherited_now | inherited
                continue
            if key.value in members:
                self._refuse(key, f"the key {key.value!r} is repeated")
            self._charge_for_text(key)
            self.lines[*path, key.value] = _line(key)
            members[key.value], position = self._value(position + 1, (*path, key.value), hops)
        return inherited | members, position + 1

    def _merged(self, position: int, path: _Path, hops: int) -> tuple[dict[str, Any], int]:
        # Spellings are collected apart, so that an inherited one cannot replace that of an overriding member.
        own, self._as_typed = self._as_typed, {}
        value, after = self._value(position, path, hops)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            self._refuse(self._events[position], "<< merges mappings only")
        for inherited_path, text in self._as_typed.items():
            own.setdefault(path + inherited_path[len(path) + isinstance(value, list) :], text)
        self._as_typed = own
        return {name: member for source in reversed(sources) for name, member in source.items()}, after

    def _scalar(self, event: Any, path: _Path) -> Any:
        text: str = event.value
        value: object
        if event.style or event.tag:
            return text
        if text in _CONSTANTS:
            value = _CONSTANTS[text]
        elif _INTEGER.fullmatch(text):
            value = int(text)
        elif _FLOAT.fullmatch(text) and math.isfinite(float(text)):
            value = float(text)
        else:
            return text
        if value is not None:
            self._as_typed[path] = text
        return value

    def _charge_for_text(self, event: Any) -> None:
        self._budget -= len(event.value) >> 7  # so that aliases cannot multiply a long text either

    def _refuse(self, event: Any, reason: str) -> NoReturn:
        raise InputError(f"{self._name}:{_line(event)}: {reason}")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
