"""Follows the end of a ledger as it grows: what has a receipt, and what is still under way. It verifies nothing."""

import threading
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from agentboundary._io.locks import shared_lock
from agentboundary.errors import InputError
from agentboundary.ledger.journal import Journal
from agentboundary.ledger.layout import JOURNAL
from agentboundary.policy.actions import ALLOW
from agentboundary.query.index import EvidenceIndex
from agentboundary.query.members import members_of
from agentboundary.query.questions import Match, Question
from agentboundary.query.rows import Row, row_of
from agentboundary.receipt.approvals import read_answers
from agentboundary.receipt.parsing import DECODE_ERRORS, parse_arguments
from agentboundary.receipt.times import format_time, instant
from agentboundary.report.spool import milliseconds
from agentboundary.server.ui.evidence import in_full
from agentboundary.server.ui.ledgers import Ledgers
from agentboundary.server.ui.site import Call

_MOST_EVENTS = 500
_TAIL_BYTES = 4 * 2**20
_EFFECTS = ("fs.read", "fs.write", "fs.delete", "git.commit", "git.ref", "net.connect")
"""What a sandbox records of its own accord, and not as a call."""

Event = dict[str, Any]


class _Chosen(Struct, forbid_unknown_fields=True):
    ledger: str


class _Named(_Chosen, forbid_unknown_fields=True):
    id: str


class TimelineDesk:
    def __init__(self, ledgers: Ledgers) -> None:
        self._ledgers, self._turn = ledgers, threading.Lock()
        self._followed: tuple[str, EvidenceIndex] | None = None
        self._finished: list[Event] = []

    def calls(self) -> list[Call]:
        return [Call("timeline", self._events, _Chosen), Call("timeline/receipt", self._receipt, _Named)]

    def close(self) -> None:
        if followed := self._followed:
            self._followed = None
            followed[1].close()

    def _events(self, _caller: str, chosen: _Chosen) -> object:
        # In this order, an action that ends meanwhile is seen twice and not missed.
        under_way = _under_way(Path(self._ledgers.require(chosen.ledger)))
        with self._turn:
            self._follow(chosen.ledger)
            finished = self._finished
        ended = {event["id"] for event in finished}
        events = [*reversed(finished), *(event for event in under_way if event["id"] not in ended)]
        return {"events": sorted(events, key=lambda event: event["time"]), "most": _MOST_EVENTS}

    def _receipt(self, _caller: str, named: _Named) -> object:
        with self._turn:
            match = self._follow(self._ledgers.require(named.ledger)).find(named.id)
        if not match or match.absent:  # it may lie before the part that is followed
            with EvidenceIndex([named.ledger]) as index:
                match = index.find(named.id)
        if not (match and match.receipt):
            return None
        votes = []
        with suppress(InputError, KeyError):
            votes = read_answers(match.receipt["approval"]).votes
        for vote in votes:
            is_signed = vote.pop("signature", None)
            vote["backing"] = "It has a signature, not checked here" if is_signed else "Not signed"
        return in_full(match) | {"row": _event_of(match), "votes": votes}

    def _follow(self, ledger: str) -> EvidenceIndex:
        if self._followed and self._followed[0] == ledger:
            index = self._followed[1]
            is_new = index.catch_up()
        else:
            self.close()
            index, is_new = EvidenceIndex([ledger], tail_bytes=_TAIL_BYTES), True
            self._followed = ledger, index
        if is_new:
            try:
                self._finished = list(map(_event_of, _latest(index, Question())))
            except InputError:
                self.close()  # or the next request would find nothing new
                raise
        return index


def calls_of_sandbox(ledger: str, sandbox_id: str, since: datetime) -> object:
    """The latest calls and denials in a sandbox's ledger since it was made, apart from other sandboxes'."""
    recent = Question(since=instant(format_time(since)))
    with EvidenceIndex([ledger]) as index:
        calls = [name for (name,), _ in index.ask(recent).counts(["capability"]) if name not in _EFFECTS]
        made = _latest(index, recent._replace(exact={"capability": calls})) if calls else []
        denied = _latest(index, recent._replace(exact={"capability": _EFFECTS, "outcome": ["blocked"]}))
    own = [match for match in (*made, *denied) if _member(match.arguments, "sandbox") in (None, sandbox_id)]
    events = sorted(map(_event_of, reversed(own)), key=lambda event: event["time"])
    return {"calls": events, "is_cut": _MOST_EVENTS in (len(made), len(denied))}


def _latest(index: EvidenceIndex, question: Question) -> list[Match]:
    return list(index.ask(question).matches(limit=_MOST_EVENTS, newest_first=True, in_full=True))


def _under_way(ledger: Path) -> list[Event]:
    journal, events = Journal(secret=None), []
    unreadable = OSError, *DECODE_ERRORS, ValueError, KeyError, TypeError
    with suppress(*unreadable):  # as a copy's may be. The receipts are still shown
        with shared_lock(ledger), open(ledger / JOURNAL, "rb") as file:
            journal.catch_up(file.fileno())
            orphans = {intent.receipt_id for intent in journal.orphans(ledger)}
        for intent in list(journal.intents.values())[-_MOST_EVENTS:]:
            draft = intent.unpack_draft()
            # What waits for a person is for its approvers to read.
            is_waiting = draft["policy"]["decision"] != ALLOW and "approval" not in draft
            arguments = None if is_waiting or not intent.arguments else parse_arguments(intent.arguments)
            state = (
                "abandoned"
                if intent.receipt_id in orphans
                else "waiting"
                if is_waiting or intent.wait
                else "running"
            )
            event = _event(row_of(members_of(draft), arguments), arguments)
            events.append(event | {"outcome": state, "error": "", "is_open": True})
    return events


def _event_of(match: Match) -> Event:
    return _event(match.row, match.arguments)


def _event(row: Row, arguments: Any) -> Event:
    # Any tool's arguments may have such members. Only the sandbox's own say what they seem to.
    own = arguments if row.tool == "agentboundary.sandbox" else None
    during, count = _member(own, "during"), _member(own, "count")
    return {
        **{
            name: getattr(row, name)
            for name in (
                "capability",
                "what",
                "decision",
                "outcome",
                "approver",
                "on_behalf_of",
                "late_outcome",
                "result",
            )
        },
        "id": row.receipt_id,
        "time": milliseconds(row.time),
        "error": "" if row.late_outcome else row.error_code,
        "during": during if isinstance(during, list) else [],
        "times": count if isinstance(count, int) else 1,
    }


def _member(arguments: Any, name: str) -> Any:
    return arguments.get(name) if isinstance(arguments, dict) else None
