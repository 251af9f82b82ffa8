"""The fields by which receipts can be filtered and counted."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from agentboundary.errors import InputError
from agentboundary.query.questions import Match
from agentboundary.query.rows import Row, without_markers
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently, parse_arguments
from agentboundary.receipt.times import SECOND, instant
from agentboundary.text import printable

MISSING, NO_ARGUMENTS = "(missing)", "(no arguments)"

_PERIODS = {"year": 4, "month": 7, "day": 10, "hour": 13}
"""How many characters of a time in UTC name each."""
_WHAT = "coalesce(nullif(a.what, ''), nullif(r.resource, ''), a.brief, '')"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def column_of(name: str) -> str:
    """The SQL for a field of `Row`."""
    if name not in Row._fields:
        raise InputError(f"there is no column '{printable(name, 60)}'; there are {', '.join(Row._fields)}")
    return _WHAT if name == "what" else f"r.{name}"


class CountedField:
    """A column, a period such as `day`, or a dotted path that starts with `receipt` or `arguments`."""

    def __init__(self, name: str, reads_json: bool = False) -> None:
        from agentboundary.query.narrowing import RECEIPT_COLUMNS, argument_json

        self._name = name
        self._root, *self._path = name.split(".")
        self.reads_arguments = self._root == "arguments" or name == "what"
        self.sql: str | None
        """None if only the evidence itself has the value."""
        if name in _PERIODS:
            self.sql = "r.seconds - (r.seconds % 3600 + 3600) % 3600"
        elif name in Row._fields:
            self.sql = column_of(name)
        elif self._root == "receipt" and self._path:
            self.sql = RECEIPT_COLUMNS.get(".".join(self._path))
        elif self._root == "arguments":
            json = argument_json(self._path) if reads_json else None
            self.sql = json and f"CASE WHEN a.place IS NULL THEN '' ELSE {json} END"
        else:
            raise InputError(
                f"cannot count by '{printable(name, 60)}'. Name one of {', '.join([*Row._fields, *_PERIODS])}, "
                "or a path such as receipt.agent.model or arguments.currency"
            )

    def label(self, value: Any) -> str:
        """The text for what `sql` gave."""
        if self._name in _PERIODS:
            with suppress(OverflowError):
                return (_EPOCH + timedelta(seconds=value)).isoformat()[: _PERIODS[self._name]]
        elif self._name in Row._fields:
            return str(value)
        elif value is not None:
            return (
                _in_words(value)
                if self._root == "receipt"
                else _in_words(_parsed(value))
                if value
                else NO_ARGUMENTS
            )
        return MISSING

    def of(self, match: Match) -> str:
        """The same text, for a match in full."""
        if self._name in _PERIODS:
            return self.label(instant(match.row.time) // SECOND)
        if self._name in Row._fields:
            return str(getattr(match.row, self._name))
        if self._root == "arguments" and match.absent:
            return NO_ARGUMENTS
        value = match.receipt if self._root == "receipt" else match.arguments
        for step in self._path:
            if type(value) is not dict or step not in value:
                return MISSING
            value = value[step]
        return _in_words(value)


def _parsed(json: str) -> Any:
    return parse_arguments(json.encode())


def _in_words(value: Any) -> str:
    """JSON, but a string goes without quotation marks unless it could then pass for something else."""
    if type(value) is str and value and value[0] != "(":
        try:
            decode_leniently(value)
        except DECODE_ERRORS:
            return without_markers(value)
    return without_markers(canonical_json(value).decode())
