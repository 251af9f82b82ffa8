"""Joins the spans by which several libraries traced one call. They are called twins here.

A call has at most one span from each library, so the calls that one library shows are never merged.
"""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from hashlib import sha256
from itertools import groupby
from operator import itemgetter

import msgspec

from agentboundary.adapters.joins import OverflowList
from agentboundary.adapters.model import Action
from agentboundary.adapters.vendors.span_conventions import MONOCLE, Convention
from agentboundary.adapters.vendors.span_tree import SpanCall, take_over
from agentboundary.adapters.vendors.spans import Span, nanoseconds
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import canonical_text

_LONGEST_KEPT_ARGUMENTS = 4096
"""Longer ones are hashed at once, and shorter ones only if a second library turns up."""
_MOST_PARALLEL_CALLS = 256
_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE spans (span PRIMARY KEY, call, library, parent, tool, trace, call_id, service, digest,
                        start, finish, sighting);
    CREATE INDEX by_call ON spans (call);
    CREATE TABLE actions (call, rank, action);
"""
"""`call` is the span that leads the twins and names their receipt."""


class _Sighting(msgspec.Struct, array_like=True, gc=False):
    span: str
    parent: str
    trace: str
    library: str
    service: str | None
    tool: str | None
    call_id: str | None
    arguments: bytes | None
    digest: str | None
    """Of the arguments, which it replaces."""
    start: int
    end: int
    has_own_traces: bool


_Test = Callable[[_Sighting, _Sighting], bool]
"""Whether a span and one that ended no earlier show the same call."""

_sighting = msgspec.msgpack.Decoder(_Sighting).decode
_action = msgspec.msgpack.Decoder(Action).decode


class Twins:
    def __init__(self) -> None:
        self._sightings: OverflowList[_Sighting] = OverflowList(_Sighting)
        self._libraries: set[str] = set()
        self.are_possible = False

    def add(self, span: Span, call: SpanCall, convention: Convention) -> None:
        action, library = call.action, span.origin.library or convention.name  # a dump names no library
        self._libraries.add(library)
        self.are_possible = len(self._libraries) > 1
        is_short = len(action.arguments or b"") <= _LONGEST_KEPT_ARGUMENTS
        start = nanoseconds(span.start)
        self._sightings.append(
            _Sighting(
                span.id,
                span.parent,
                span.trace,
                library,
                span.origin.service,
                action.tool,
                call.call_id,
                action.arguments if is_short else None,
                None if is_short else _digest(action.arguments),
                start if 0 < start < 2**63 else 0,
                action.time if isinstance(action.time, int) else 0,
                convention.name == MONOCLE,
            )
        )

    def joined(self, actions: Iterable[tuple[str, Action]]) -> Iterator[Action]:
        """Takes the id and the action of each span that is still held, and yields one action for each call."""
        if not self.are_possible:
            yield from map(itemgetter(1), actions)
            return
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(_TABLES)
            database.executemany(
                f"INSERT OR IGNORE INTO spans VALUES ({'?, ' * 11}?)", map(_row, self._sightings)
            )
            _pair_with_parents(database)
            _pair(database, "trace || call_id", _overlap)
            _pair(database, "trace || call_id", _agree)
            _pair(database, "ifnull(service, '') || digest", _runs_within)
            for span, action in actions:
                if len(twins := [twin.span for twin in _twins(database, span)]) > 1:
                    row = (twins[0], twins.index(span), msgspec.msgpack.encode(action))
                    database.execute("INSERT INTO actions VALUES (?, ?, ?)", row)
                else:
                    yield action
            rows = database.execute("SELECT call, action FROM actions ORDER BY call, rank")
            for call, group in groupby(rows, itemgetter(0)):
                yield _merged([_action(packed) for _, packed in group], _twins(database, call))


def _digest(arguments: bytes | None) -> str | None:
    try:
        return sha256(canonical_text(arguments)).hexdigest() if arguments else None
    except InputError:
        return None


def _row(seen: _Sighting) -> tuple[object, ...]:
    seen.arguments, seen.digest = None, seen.digest or _digest(seen.arguments)
    place = (seen.span, seen.span, seen.library, seen.parent)
    call = (seen.tool, seen.trace, seen.call_id, seen.service, seen.digest)
    return (*place, *call, seen.start, seen.end, msgspec.msgpack.encode(seen))


def _twins(database: sqlite3.Connection, span: str) -> list[_Sighting]:
    """Returns the spans of this span's call, with their leader first."""
    query = """
        SELECT sighting FROM spans WHERE call = (SELECT call FROM spans WHERE span = ?)
        ORDER BY span <> call, span
    """
    return [_sighting(packed) for (packed,) in database.execute(query, (span,))]


def _join(database: sqlite3.Connection, inner: str, outer: str) -> bool:
    """Makes one call of the two spans' calls, unless a library shows both or their ids differ."""
    first, second = _twins(database, inner), _twins(database, outer)
    if first[0].span == second[0].span:
        return True
    both = first + second
    if len({seen.library for seen in both}) < len(both) or len({seen.call_id for seen in both} - {None}) > 1:
        return False
    database.execute("UPDATE spans SET call = ? WHERE call = ?", (second[0].span, first[0].span))
    return True


def _pair_with_parents(database: sqlite3.Connection) -> None:
    """Joins spans to a parent of the same tool. Of several children, the others were earlier attempts."""
    query = """
        SELECT child.span, above.span FROM spans child JOIN spans above ON child.parent = above.span
        WHERE child.tool = above.tool AND child.library <> above.library
        ORDER BY above.span, child.finish DESC, child.span
    """
    for child, parent in database.execute(query):
        _join(database, child, parent)


def _pair(database: sqlite3.Connection, key: str, is_one_call: _Test) -> None:
    """Joins spans that agree in their tool and in `key`, which is SQL, and that pass the test."""
    query = f"""
        SELECT {key} AS shared, tool, sighting FROM spans WHERE shared IS NOT NULL
        ORDER BY shared, tool, finish, start DESC, span
    """
    for _, rows in groupby(database.execute(query), itemgetter(0, 1)):
        unpaired: dict[str, deque[_Sighting]] = {}
        for later in (_sighting(row[2]) for row in rows):
            for earlier in (spans for library, spans in unpaired.items() if library != later.library):
                fitting = [seen for seen in earlier if is_one_call(seen, later)]
                # The earliest start goes first, since any span that holds it holds the others too.
                for seen in sorted(fitting, key=lambda seen: seen.start):
                    if _join(database, seen.span, later.span):
                        earlier.remove(seen)
                        break
            unpaired.setdefault(later.library, deque(maxlen=_MOST_PARALLEL_CALLS)).append(later)


def _overlap(earlier: _Sighting, later: _Sighting) -> bool:
    return 0 < later.start <= earlier.end


def _agree(earlier: _Sighting, later: _Sighting) -> bool:
    """Whether neither their services nor their arguments differ. Some models give every call the same id."""
    pairs = ((earlier.service, later.service), (earlier.digest, later.digest))
    return all(None in pair or pair[0] == pair[1] for pair in pairs)


def _runs_within(earlier: _Sighting, later: _Sighting) -> bool:
    """Whether one runs within its sibling. Monocle keeps traces of its own, so the same service must do."""
    are_siblings = earlier.parent and earlier.parent == later.parent
    may_be_twins = are_siblings or (later.service and (earlier.has_own_traces or later.has_own_traces))
    return bool(may_be_twins) and 0 < later.start <= earlier.start


def _merged(actions: list[Action], twins: list[_Sighting]) -> Action:
    action, *others = actions
    for other in others:
        take_over(action, other)
        action.records += other.records
    action.aliases += tuple(seen.span for seen in twins)  # one that is no longer held has a receipt
    return action
