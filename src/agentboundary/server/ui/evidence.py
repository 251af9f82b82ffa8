"""Answers the evidence views' questions, from a private copy of exactly the bytes that were verified."""

import json
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from datetime import date
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from agentboundary.query.answers import Answer
from agentboundary.query.index import EvidenceIndex
from agentboundary.query.members import members_of
from agentboundary.query.notices import by_reason
from agentboundary.query.questions import Match, Question
from agentboundary.receipt.canonical import encode_plain
from agentboundary.receipt.times import SECOND, instant
from agentboundary.report.arguments import ABSENT
from agentboundary.report.browser_rows import BrowserRow, invalid_row, valid_row, votes_of
from agentboundary.report.leads import follow_findings, marks_of
from agentboundary.report.spool import INVALID, Spool, SpooledReceipt, known_time
from agentboundary.report.summary import summarize
from agentboundary.server.ui.ledgers import Ledgers
from agentboundary.server.ui.site import Call, Outdated
from agentboundary.text import counted

_FIELDS = ("capability", "actor", "outcome", "decision", "approver")
_MOST_VALUES, _MOST_SNAPSHOTS = 1000, 3
_QUICK_RECEIPTS = 20_000  # up to so many are verified anew whenever the view opens
_DAY = 86400
_NONE = ["\n"]  # no id is this, and an empty list would not filter

_Progress = Callable[[int, int | None], None] | None
_Place = tuple[str, int, str]
"""A file, a line and an id, since one line may hold an array of receipts."""


class _Opening(Struct, forbid_unknown_fields=True):
    ledger: str = ""
    """Empty for the evidence that the command was given."""
    again: bool = False


class _Filter(Struct, forbid_unknown_fields=True, rename={"first_day": "from", "last_day": "to"}):
    text: str = ""
    capability: str = ""
    actor: str = ""
    outcome: str = ""
    decision: str = ""
    approver: str = ""
    first_day: date | None = None
    last_day: date | None = None
    marked: str = ""
    where: str = ""


class _Asked(Struct, forbid_unknown_fields=True):
    snapshot: str
    filter: _Filter = field(default_factory=_Filter)
    seconds: Annotated[int, Meta(ge=1, le=2**40)] = _DAY
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=5000)] = 1
    key: str = ""


class EvidenceDesk:
    """Each question names the snapshot whose verdict the page shows, so the two always belong together."""

    def __init__(self, ledgers: Ledgers, verify: Mapping[str, Any]) -> None:
        self._ledgers, self._verify, self._turn = ledgers, verify, threading.Lock()
        self._snapshots: dict[str, _Snapshot] = {}

    def calls(self) -> list[Call]:
        def asking(method: Callable[[_Snapshot, _Asked], object]) -> Callable[[str, _Asked], object]:
            def handle(_caller: str, asked: _Asked) -> object:
                with self._turn:
                    if asked.snapshot not in self._snapshots:
                        raise Outdated("The evidence was verified anew in another tab. Reload this page.")
                    return method(self._snapshots[asked.snapshot], asked)

            return handle

        methods = _Snapshot.counts, _Snapshot.chart, _Snapshot.rows, _Snapshot.receipt
        questions = [Call(f"evidence/{method.__name__}", asking(method), _Asked) for method in methods]
        return [Call("evidence", self._open, _Opening), *questions]

    def prepare(self, progress: _Progress) -> None:
        self._take(self._ledgers.given, progress)

    def stop_indexing(self) -> None:
        """Ends the wait of any question whose index is still being built."""
        for snapshot in list(self._snapshots.values()):
            snapshot.stop_indexing()

    def close(self) -> None:
        with self._turn:
            while self._snapshots:
                self._snapshots.popitem()[1].close()

    def _open(self, _caller: str, opening: _Opening) -> object:
        paths = [self._ledgers.require(opening.ledger)] if opening.ledger else self._ledgers.given
        with self._turn:
            name = next((name for name, one in reversed(self._snapshots.items()) if one.paths == paths), None)
            if not name or opening.again or self._snapshots[name].summary["receipts"] <= _QUICK_RECEIPTS:
                name = self._take(paths, None)
            return self._snapshots[name].summary | {"snapshot": name}

    def _take(self, paths: Sequence[str], progress: _Progress) -> str:
        self._snapshots[name := secrets.token_hex(8)] = _Snapshot(paths, self._verify, progress)
        if len(self._snapshots) > _MOST_SNAPSHOTS:
            self._snapshots.pop(next(iter(self._snapshots))).close()
        return name


class _Snapshot:
    """Evidence as it was verified. A receipt's key is its number if a finding leads to it, and otherwise its place."""

    def __init__(self, paths: Sequence[str], verify: Mapping[str, Any], progress: _Progress) -> None:
        self.paths = list(paths)
        with ExitStack() as resources:
            self._spool = spool = resources.enter_context(Spool())
            options = {**verify, "observer": spool}
            self._index = resources.enter_context(
                EvidenceIndex(paths, verify=options, progress=progress, in_background=True)
            )
            report = self._index.report
            assert report is not None
            trails = follow_findings(report.findings, spool)
            self._marks = marks_of(trails.values())
            marked = spool.receipts(set(map(int, self._marks)))
            self._marked = {self._place(entry): str(number) for number, entry, _ in marked}
            self._unusual = {self._place(entry): entry for entry in spool.notable_entries()}
            self._answers: dict[str, Answer] = {}
            self.summary = summarize(report, paths, spool, trails)
            self.stop_indexing, self.close = self._index.stop_loading, resources.pop_all().close

    def counts(self, asked: _Asked) -> object:
        answer, counts = self._ask(asked.filter), {name: Counter[str]() for name in _FIELDS}
        groups = answer.counts(_FIELDS)
        for (*values, approvers), number in groups:
            for name, value in zip(_FIELDS, values, strict=False):
                counts[name][value] += number
            counts["approver"].update(dict.fromkeys(filter(None, approvers.split(", ")), number))
        limits = []
        if unreadable := self._index.unreadable:
            limits.append(
                f"Left out here: {counted(unreadable, 'line')} that cannot be read as a receipt. See the findings."
            )
        if len(asked.filter.text.split()) > 1:
            limits.append("These words are searched for as one phrase.")
        if undecided := answer.undecided:
            limits.append(
                f"The condition could not be evaluated on {by_reason(undecided)}. They may meet it, and are left out."
            )
        if (asked.filter.first_day or asked.filter.last_day) and (
            undated := self.summary["period"]["undated"]
        ):
            limits.append(
                f"A filter by date leaves out the {counted(undated, 'receipt')} with no known time."
            )
        return {
            "total": sum(number for _, number in groups),
            "counts": {name: counts[name].most_common(_MOST_VALUES) for name in _FIELDS},
            "period": answer.period(),
            "limits": limits,
        }

    def chart(self, asked: _Asked) -> object:
        bars: dict[int, dict[str, int]] = {}
        for start, outcome, number in self._ask(asked.filter, dated=True).timeline(asked.seconds):
            bars.setdefault(start, {})[outcome] = number
        return [{"start": start * 1000, "counts": counts} for start, counts in bars.items()]

    def rows(self, asked: _Asked) -> object:
        matches = self._ask(asked.filter).matches(asked.offset, asked.limit, in_full=True)
        return [self._row(match)[0] for match in matches]

    def receipt(self, asked: _Asked) -> object:
        if asked.key in self._marks:
            _, entry, text = next(self._spool.receipts({int(asked.key)}))
            place = self._place(entry)
            match = self._at(*place) if entry.outcome != INVALID else None
            if not match:
                row = invalid_row(asked.key, self._marks[asked.key], entry, text)
                return {
                    "row": _as_json(row),
                    "text": text.decode(errors="replace"),
                    "file": place[0],
                    "line": place[1],
                }
        else:
            line, receipt_id, file = [*asked.key.split(":", 2), "", ""][:3]
            match = self._at(file, int(line), receipt_id) if line.isdecimal() and len(line) < 18 else None
            if not match:
                return None
        described, entry = self._row(match)
        return in_full(match) | {
            "row": described,
            "votes": votes_of(members_of(match.receipt or {}), entry.votes),
        }

    def _at(self, file: str, line: int, receipt_id: str) -> Match | None:
        match = self._index.at(file, line)
        return match if match and match.row.receipt_id.lower() == receipt_id else self._index.find(receipt_id)

    def _place(self, entry: SpooledReceipt) -> _Place:
        return *self._spool.circumstances.locate(entry.place), entry.receipt_id

    def _row(self, match: Match) -> tuple[dict[str, Any], SpooledReceipt]:
        file, line, receipt_id = place = match.file, match.line, match.row.receipt_id.lower()
        receipt, key = match.receipt or {}, self._marked.get(place, f"{line}:{receipt_id}:{file}")
        entry = self._unusual.get(place) or SpooledReceipt(
            0, "action", "", receipt_id, time=known_time(members_of(receipt))
        )
        mark = self._marks.get(key, "")
        if place in self._unusual and entry.outcome == INVALID:  # the index is more lenient than the verifier
            return _as_json(invalid_row(key, mark, entry, encode_plain(receipt))), entry
        return _as_json(valid_row(key, mark, entry, match.row)), entry

    def _ask(self, chosen: _Filter, *, dated: bool = False) -> Answer:
        exact = {name: [value] for name in _FIELDS if (value := getattr(chosen, name))}
        if chosen.approver:
            exact["approver"] = [
                cell for cell in self._approvers if chosen.approver in cell.split(", ")
            ] or _NONE
        if chosen.marked:
            exact["receipt_id"] = [form for *_, id in self._marked for form in (id, id.upper())] or _NONE
        since = _start_of(chosen.first_day) if chosen.first_day else None
        if dated or chosen.last_day:  # the first day of 1970 stands for an unknown time
            since = max(since or 0, _DAY * SECOND)
        until = _start_of(chosen.last_day) + _DAY * SECOND if chosen.last_day else None
        where, search = chosen.where.strip() or None, chosen.text.strip()
        question = Question(exact, since=since, until=until, where=where, search=search)
        # One view asks for counts, a chart and rows, and a search or a condition is slow to work out.
        if (key := repr(question)) not in self._answers:
            self._answers = dict(list(self._answers.items())[-1:]) | {key: self._index.ask(question)}
        return self._answers[key]

    @cached_property
    def _approvers(self) -> list[str]:
        """Each cell of the column, which names all who approved one action."""
        return [cell for (cell,), _ in self._index.ask().counts(["approver"])]


def in_full(match: Match) -> dict[str, Any]:
    """What the receipt's panel shows, apart from the row and the votes."""
    return {
        "text": json.dumps(match.receipt, ensure_ascii=False),
        "arguments": None if match.absent else json.dumps(match.arguments, ensure_ascii=False),
        "arguments_note": ABSENT.get(match.absent, ""),
        "file": match.file,
        "line": match.line,
    }


def _as_json(row: BrowserRow) -> dict[str, Any]:
    return asdict(row) | {"approver": ", ".join(row.approvers)}


def _start_of(day: date) -> int:
    return instant(f"{day.isoformat()}T00:00:00Z")
