"""Finds the calls that the Claude Code hook recorded, so that an import does not add them again."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import chain
from typing import Any

from agentboundary.ledger.entries import Entry, arguments_line
from agentboundary.ledger.erasure_records import parse_erasure
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import encode_plain
from agentboundary.receipt.markers import MARKER_START, Hidden, open_arguments
from agentboundary.receipt.parsing import parse_arguments

HOOKED_VENDOR = "claude-code"

_SESSION = "session:"
_UNIQUE_ID = "toolu_"

_Call = tuple[str, str, str]
"""A call's id, tool and session."""


class HookedCalls:
    def __init__(self, ledger: Ledger) -> None:
        # Open calls come first, so that one which closes meanwhile is seen at least once.
        detached = list(ledger.detached().values())
        self._calls: set[bytes | None] = set()
        by_hash: dict[str, _Call] = {}
        mark = f'"resource_id":"{_SESSION}'.encode()
        with open_ledger(ledger.path) as reader:
            for receipt in chain((entry.draft for entry in detached), reader.receipts(containing=mark)):
                self._calls.add(alias := hooked_alias(receipt))
                if alias and not (call := receipt["execution"]["result_ref"]).startswith(_UNIQUE_ID):
                    session = receipt["target"]["resource_id"].removeprefix(_SESSION)
                    by_hash[receipt["receipt_id"]] = call, receipt["tool"]["name"], session
            self._calls.update(alias for leaves in reader.range.archived for alias in leaves.aliases())
            self._sealed: dict[_Call, list[Any]] = {}
            """What is known of the arguments of calls that their hash would identify, were it not salted."""
            for receipt_id, known in _sealed_arguments(detached, reader) if by_hash else ():
                if receipt_id in by_hash:
                    self._sealed.setdefault(by_hash[receipt_id], []).append(known)
        self._calls.discard(None)

    def __bool__(self) -> bool:
        return bool(self._calls)

    def __contains__(self, unsealed: Entry) -> bool:
        imported = unsealed.draft
        call = imported["execution"]["result_ref"].rpartition("/")[2]
        session = imported["actor"]["id"].partition("/")[0]
        return _identity(imported, session, call) in self._calls or any(
            _may_be(known, parse_arguments(unsealed.arguments or b"null"))
            for known in self._sealed.get((call, imported["tool"]["name"], session), ())
        )


def _sealed_arguments(detached: list[Entry], ledger: LedgerReader) -> Iterator[tuple[str, Any]]:
    """The actions that have sealed values or were erased, each with as much of its arguments as is known."""
    open_lines = (
        parse_arguments(arguments_line(entry.draft["receipt_id"], entry.arguments, entry.openings))
        for entry in detached
        if entry.arguments
    )
    for line in chain(open_lines, ledger.argument_lines(containing=MARKER_START.encode())):
        opened = open_arguments(line["receipt_id"], line["arguments"], line.get("openings") or {})
        yield line["receipt_id"], opened.arguments
    for erasure in filter(None, map(parse_erasure, ledger.records)):
        yield from ((receipt_id, Hidden()) for receipt_id in erasure.receipts if not erasure.fields)


def hooked_alias(receipt: Receipt) -> bytes | None:
    """What identifies a call that the hook recorded. A ledger keeps it when the receipt is archived."""
    resource, call = receipt["target"].get("resource_id", ""), receipt["execution"].get("result_ref")
    if call and receipt["agent"]["framework"] == HOOKED_VENDOR and resource.startswith(_SESSION):
        return _identity(receipt, resource.removeprefix(_SESSION), call)
    return None


def _may_be(known: Any, value: Any) -> bool:
    """Whether arguments with hidden values agree with those in all that is known."""
    if type(known) is Hidden:
        return not known.pieces or (type(value) is str and all(piece in value for piece in known.pieces))
    if type(known) is type(value) is dict:
        return known.keys() == value.keys() and all(_may_be(known[name], value[name]) for name in known)
    if type(known) is type(value) is list:
        return len(known) == len(value) and all(map(_may_be, known, value))
    return bool(known == value)


def _identity(receipt: Receipt, session: str, call: str) -> bytes:
    """Identifies a call. Anthropic's ids are unique across sessions, but some gateways reuse theirs."""
    names = [call, receipt["tool"]["name"]]
    if not call.startswith(_UNIQUE_ID):
        names += [session, receipt["arguments_hash"]]
    return sha256(encode_plain(names)).digest()[:16]
