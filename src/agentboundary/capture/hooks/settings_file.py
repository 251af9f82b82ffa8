"""Edits an agent's settings, which are JSON that may have comments. All other text stays as it is."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agentboundary.errors import InputError

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)|\A\ufeff", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

Place = tuple[str | int, ...]


class _Item(NamedTuple):
    key: str | int
    start: int
    """Where its name starts, if it has one."""
    value_start: int
    end: int


class SettingsText:
    """A JSON object as text. A place is the names and indexes that lead to a value."""

    def __init__(self, text: str) -> None:
        self._set(text if _blanked(text).strip() else text + "\n" * bool(text.strip("\ufeff")) + "{}\n")
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def put(self, place: Place, value: Any) -> None:
        """Replaces the value there, or adds it at the end of its object or array."""
        items, start, end = self._container(place[:-1])
        if item := _last(items, place[-1]):
            self._splice(item.value_start, item.end, self._written(value, self._indent_at(item.start)))
            return
        outer = self._indent_at(start)
        is_spread = items and "\n" in self.text[start : items[-1].start]
        indent = self._indent_at(items[-1].start) if is_spread else outer + "  "
        name = f"{json.dumps(place[-1])}: " if isinstance(place[-1], str) else ""
        cut = len(self.text[: end - 1].rstrip())  # after any comment on the last item
        closing = "" if "\n" in self.text[cut:end] else self._newline + outer
        added = self._newline + indent + name + self._written(value, indent) + closing
        if items and "," not in _blanked(self.text)[items[-1].end : cut]:
            added, cut = "," + self.text[items[-1].end : cut] + added, items[-1].end
        self._splice(cut, len(self.text[: end - 1].rstrip()), added)

    def remove(self, place: Place) -> None:
        items, start, _ = self._container(place[:-1])
        item, bare = _last(items, place[-1]), _blanked(self.text)
        assert item
        text, first = self.text, len(self.text[: item.start].rstrip(" \t"))
        if following := re.compile(r"\s*,").match(bare, item.end):
            comma = following.end() - 1
        else:
            comma = bare.rfind(",", start, item.start)
        if comma >= 0:
            text = f"{text[:comma]} {text[comma + 1 :]}"
        if text[first - 1] == "\n" and (rest := re.compile(r"[ \t]*\r?\n").match(text, item.end)):
            self._set(text[:first] + text[rest.end() :])
        else:
            self._set(text[: item.start] + text[item.end :])

    def _set(self, text: str) -> None:
        self.text, self._plain = text, _LAST_COMMA.sub(lambda found: found[1] or " ", _blanked(text))
        try:
            self.value = json.loads(self._plain)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not JSON: {error}") from None
        if not isinstance(self.value, dict):
            raise InputError("it must hold a JSON object")

    def _splice(self, start: int, end: int, text: str) -> None:
        self._set(self.text[:start] + text + self.text[end:])

    def _container(self, place: Place) -> tuple[list[_Item], int, int]:
        start, end = self._plain.index("{"), len(self._plain.rstrip())
        for key in place:
            item = _last(list(self._items(start)), key)
            assert item
            start, end = item.value_start, item.end
        return list(self._items(start)), start, end

    def _items(self, opening: int) -> Iterator[_Item]:
        position, index = opening + 1, 0
        while self._plain[start := self._skip(position)] not in "]}":
            key, position = _DECODER.raw_decode(self._plain, start)
            if self._plain[opening] == "[":
                yield _Item(index, start, start, position)
            else:
                _, position = _DECODER.raw_decode(self._plain, value_start := self._skip(position))
                yield _Item(key, start, value_start, position)
            index += 1

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self._plain, position)
        return gap.end() if gap else position

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=2).replace("\n", self._newline + indent)


def _blanked(text: str) -> str:
    """Returns the text with spaces in place of its comments and byte order mark."""
    return _COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _last(items: list[_Item], key: str | int) -> _Item | None:
    """Of two members with one name, the agents read the last."""
    return next((item for item in reversed(items) if item.key == key), None)
