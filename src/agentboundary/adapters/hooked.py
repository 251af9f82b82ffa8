"""Finds the calls that a coding agent's hook recorded, so that an import does not add them again."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from itertools import chain
from typing import Any

from agentboundary.adapters.vendors.values import is_unique_id
from agentboundary.agent_results import gemini_proposed_input
from agentboundary.ledger.entries import Entry, arguments_line
from agentboundary.ledger.erasure_records import parse_erasure
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.reader import LedgerReader
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json, encode_plain
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.markers import MARKER_START_BYTES, Hidden, open_arguments
from agentboundary.receipt.parsing import parse_arguments

_CODEX, _GEMINI = "codex", "gemini"
HOOKED_VENDORS = ("claude-code", _CODEX, _GEMINI)

_SESSION = "session:"
_UNIQUE_ID = "toolu_"

_Call = tuple[str, str, str]
"""A call's id, tool and session. Gemini CLI tells its hooks no ids, so there it is empty."""


class HookedCalls:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # Open calls come first, so that one which closes meanwhile is seen at least once.
        detached = list(ledger.detached().values())
        open_ids = {entry.draft["receipt_id"] for entry in detached}
        self._calls: Counter[bytes] = Counter()
        self._paired: set[str] = set()
        by_hash: dict[str, _Call] = {}
        mark = f'"resource_id":"{_SESSION}'.encode()
        with open_ledger(ledger.path) as reader:
            closed = (one for one in reader.receipts(containing=mark) if one["receipt_id"] not in open_ids)
            for receipt in chain((entry.draft for entry in detached), closed):
                if alias := hooked_alias(receipt):
                    self._calls[alias] += 1
                    call = _call(receipt, receipt["target"]["resource_id"].removeprefix(_SESSION))
                    if not call[0].startswith(_UNIQUE_ID) and receipt["agent"]["framework"] != _CODEX:
                        by_hash[receipt["receipt_id"]] = call
            self._calls.update(alias for leaves in reader.range.archived for alias in leaves.aliases())
            self._sealed: dict[_Call, list[Any]] = {}
            """What is known of the arguments of calls that their hash would identify, were it not salted."""
            for receipt_id, known in _sealed_arguments(detached, reader) if by_hash else ():
                if receipt_id in by_hash:
                    self._sealed.setdefault(by_hash[receipt_id], []).append(known)

    def __bool__(self) -> bool:
        return bool(self._calls)

    def others(self, unsealed: list[Entry]) -> list[Entry]:
        """Returns the imported entries whose calls the hook did not record."""
        held = set(self._ledger.holds({entry.draft["receipt_id"] for entry in unsealed}))
        return [entry for entry in unsealed if entry.draft["receipt_id"] in held or not self._pair(entry)]

    def _pair(self, unsealed: Entry) -> bool:
        """Whether the hook has a receipt for the call."""
        imported, text = unsealed.draft, unsealed.arguments or b"null"
        call = _call(imported, imported["actor"]["id"].partition("/")[0])
        if imported["agent"]["framework"] != _GEMINI:
            return _identity(imported, call) in self._calls or any(
                _may_be(known, parse_arguments(text)) for known in self._sealed.get(call, ())
            )
        ran = parse_arguments(text)
        if imported["receipt_id"] in self._paired or any(
            self._take(imported, call, form) for form in (ran, gemini_proposed_input(call[1], ran))
        ):
            self._paired.add(imported["receipt_id"])
        return imported["receipt_id"] in self._paired

    def _take(self, imported: Receipt, call: _Call, arguments: Any) -> bool:
        """Uses up one of the hook's receipts for equal calls, which nothing tells apart."""
        identity = _identity(imported | {"arguments_hash": sha256_hex(canonical_json(arguments))}, call)
        if self._calls[identity]:
            self._calls[identity] -= 1
            return True
        sealed = self._sealed.get(call, [])
        fitting = next((index for index, known in enumerate(sealed) if _may_be(known, arguments)), None)
        if fitting is not None:
            del sealed[fitting]
        return fitting is not None


def _sealed_arguments(detached: list[Entry], ledger: LedgerReader) -> Iterator[tuple[str, Any]]:
    """The actions that have sealed values or were erased, each with as much of its arguments as is known."""
    open_lines = (
        parse_arguments(arguments_line(entry.draft["receipt_id"], entry.arguments, entry.openings))
        for entry in detached
        if entry.arguments
    )
    for line in chain(open_lines, ledger.argument_lines(containing=MARKER_START_BYTES)):
        opened = open_arguments(line["receipt_id"], line["arguments"], line.get("openings") or {})
        yield line["receipt_id"], opened.arguments
    for erasure in filter(None, map(parse_erasure, ledger.records)):
        yield from ((receipt_id, Hidden()) for receipt_id in erasure.receipts if not erasure.fields)


def hooked_alias(receipt: Receipt) -> bytes | None:
    """What identifies a call that the hook recorded. A ledger keeps it when the receipt is archived."""
    resource, call = receipt["target"].get("resource_id", ""), receipt["execution"].get("result_ref")
    if call and receipt["agent"]["framework"] in HOOKED_VENDORS and resource.startswith(_SESSION):
        return _identity(receipt, _call(receipt, resource.removeprefix(_SESSION)))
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


def _call(receipt: Receipt, session: str) -> _Call:
    call_id = receipt["execution"]["result_ref"]
    if call_id.startswith("imported:"):
        call_id = call_id.split(":", 2)[-1].rpartition("/")[2]
    return "" if receipt["agent"]["framework"] == _GEMINI else call_id, receipt["tool"]["name"], session


def _identity(receipt: Receipt, call: _Call) -> bytes:
    """Identifies a call. The model vendors' ids are unique across sessions, but some gateways reuse theirs."""
    call_id, tool, session = call
    if receipt["agent"]["framework"] == _CODEX:  # its hooks get other tool names and inputs than its log
        names = [call_id] if is_unique_id(call_id) else [call_id, session]
    elif call_id.startswith(_UNIQUE_ID):
        names = [call_id, tool]
    else:
        names = [call_id, tool, session, receipt["arguments_hash"]]
    return sha256(encode_plain(names)).digest()[:16]
