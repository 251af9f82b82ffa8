"""Runs one import: reads the files, and appends the receipts to a ledger in batches."""

import gc
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import msgspec

from agentboundary._io.workers import Workers
from agentboundary.adapters.hooked import HOOKED_VENDORS, HookedCalls
from agentboundary.adapters.model import Action, Time
from agentboundary.adapters.reading import ForeignFile, read_actions
from agentboundary.adapters.receipts import entry_for, receipt_id, with_seals
from agentboundary.adapters.registry import find_adapter
from agentboundary.adapters.sources import choose_logs, explained, own_logs
from agentboundary.adapters.summary import Place, Summary
from agentboundary.errors import InputError
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.sealing import Privacy

_BATCH_ACTIONS, _BATCH_BYTES = 4096, 8 * 2**20
_START_OF_1971 = 365 * 86_400 * 10**9
_UNHASHABLE = "calls have arguments with no canonical JSON form, which were left out"

_unpack = msgspec.msgpack.Decoder(list[Action]).decode

_Path = str | os.PathLike[str]


class _BatchCounts(NamedTuple):
    calls: int
    written: int
    unhashable: int


class _Closing(NamedTuple):
    held: list[str]
    """Those of the pending calls that have a receipt."""
    outdated: list[str]
    """The receipts that say `success` of a call which another of its records shows to have failed."""


def import_logs(
    vendor: str | None,
    files: _Path | Iterable[_Path] | None,
    ledger: _Path,
    *,
    environment: str | None = None,
    final: bool = False,
    source_key: bytes | None = None,
    private: Collection[str] = (),
    not_secret: Collection[str] = (),
    progress: Callable[[int, int | None], None] | None = None,
) -> Summary:
    """Appends a receipt for each finished call that the ledger lacks.

    `files` may name folders. With None for `vendor` it is recognised from the files, and with None for `files`
    this user's own logs of a coding agent are read. `final` says that the logs will not grow, so a call that
    began and has no result gets a receipt too. `private` and `not_secret` are as for `Boundary.action`.
    """
    if environment not in (None, "prod", "staging", "dev"):
        raise InputError(f"the environment is prod, staging or dev, not {environment}")
    privacy = Privacy.of(private, not_secret)
    paths = own_logs(vendor) if files is None else [files] if isinstance(files, str | os.PathLike) else files
    summary, names = choose_logs(vendor, [os.fspath(path) for path in paths], os.fspath(ledger))
    kind = find_adapter(summary.adapter)
    if source_key is not None and not kind.checks_signatures:
        raise InputError(f"{summary.adapter} logs carry no signatures that a source key could check")
    adapter = kind(summary, source_key)
    adapter.prepare(names, final)
    actions = read_actions(adapter, names, _progress_counter(names, progress))
    try:
        _write(
            actions,
            _BatchWriter(summary.adapter, os.path.abspath(ledger), environment, privacy),
            summary,
            final,
        )
    except ForeignFile as error:
        raise explained(error, summary.adapter) from None
    return summary


def _write(actions: Iterable[Action], writer: "_BatchWriter", summary: Summary, final: bool) -> None:
    pending: dict[str, int] = {}
    batches = _batches(actions, summary, pending, final)
    first = next(batches)  # by now each file has proved to be this vendor's, so the ledger may be made
    second = next(batches, None)
    if second is None:
        _count(summary, [writer.write(first)])
        closing = writer.close(list(pending))
    else:
        # Sealing costs about as much as reading, so it gets a core of its own.
        with Workers(1, writer) as worker:
            _count(summary, worker.map(_write_without_gc, chain((first, second), batches)))
            (closing,) = worker.map(_BatchWriter.close, [list(pending)])
    # An older snapshot of a call may lie beside the one in which it finished.
    summary.imported += sum(pending.pop(key) for key in closing.held)
    summary.pending, summary.pending_calls = sum(pending.values()), len(pending)
    for outdated in closing.outdated:
        reason = f"{outdated} says success, but the log now shows that the call failed or was refused"
        summary.report("outdated-receipt", Place(writer.path, 0, 0), f"{reason}; import into a new ledger")


def _batches(
    actions: Iterable[Action], summary: Summary, pending: dict[str, int], final: bool
) -> Iterator[bytes]:
    """Yields the finished actions as one or more MessagePack batches, and counts the rest in `pending`."""
    batch: list[Action] = []
    size = 0
    for action in actions:
        if action.status == "running" and final:
            action.status = "unknown"
        if action.status in ("running", "waiting"):
            pending[action.key] = pending.get(action.key, 0) + action.records
            continue
        for event in (action, action.approval):
            if event and event.time and not _is_real(event.time):
                event.time = None
        summary.imported += action.records
        batch.append(action)
        size += len(action.arguments or b"")
        if len(batch) == _BATCH_ACTIONS or size > _BATCH_BYTES:
            yield msgspec.msgpack.encode(batch)
            batch, size = [], 0
    yield msgspec.msgpack.encode(batch)


def _is_real(time: Time) -> bool:
    """Whether the time is not one of the extremes that stand in for "no time"."""
    return _START_OF_1971 <= time < 2**63 if isinstance(time, int) else 1970 < time.year < 9999


def _count(summary: Summary, results: Iterable[_BatchCounts]) -> None:
    for calls, written, unhashable in results:
        summary.new_receipts += written
        summary.known_calls += calls - written
        if unhashable:
            summary.notices[_UNHASHABLE] += unhashable


def _progress_counter(
    names: list[str], progress: Callable[[int, int | None], None] | None
) -> Callable[[int], None]:
    total = sum(map(os.path.getsize, names)) if all(map(os.path.isfile, names)) else None
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    return advance


class _BatchWriter:
    """Appends batches to the ledger. It opens the ledger on first use, so it can be sent to a worker."""

    def __init__(self, vendor: str, path: str, environment: str | None, privacy: Privacy) -> None:
        self._vendor, self.path, self._environment, self._privacy = vendor, path, environment, privacy
        self._ledger: Ledger | None = None
        self._hooked: HookedCalls | None = None
        self._failed: set[str] = set()
        """The ids of earlier receipts whose calls did not succeed."""

    def write(self, packed: bytes) -> _BatchCounts:
        """Appends a receipt for each action in the batch that the ledger lacks."""
        try:
            actions = _unpack(packed)
        except msgspec.ValidationError as error:
            raise InputError(
                f"the adapter {self._vendor} gave an action that is not valid: {error}"
            ) from None
        if self._ledger is None:
            self._ledger = Ledger(self.path)
            self._hooked = HookedCalls(self._ledger) if self._vendor in HOOKED_VENDORS else None
        calls = len(actions)
        actions = self._without_aliased(actions, self._ledger)
        entries = [entry_for(action, self._vendor, self._environment) for action in actions]
        unhashable = sum(bool(a.arguments) and not e.arguments for a, e in zip(actions, entries, strict=True))
        if self._hooked:
            entries = self._hooked.others(entries)
        entries = [with_seals(entry, self._privacy) for entry in entries]
        return _BatchCounts(calls, self._ledger.append(entries, skip_known=True), unhashable)

    def close(self, pending: list[str]) -> _Closing:
        """Closes the ledger, given the keys of the pending calls."""
        assert self._ledger
        with self._ledger:
            return _Closing(list(self._held(pending, self._ledger)), self._outdated())

    def _held(self, keys: Iterable[str], ledger: Ledger) -> set[str]:
        ids = {receipt_id(self._vendor, key): key for key in keys}
        return {ids[found] for found in ledger.holds(ids)} if ids else set()

    def _without_aliased(self, actions: list[Action], ledger: Ledger) -> list[Action]:
        """Leaves out the calls that have a receipt under any of their keys, in the ledger or in this batch."""
        keys = {key for action in actions if action.aliases for key in (action.key, *action.aliases)}
        if not keys:
            return actions
        taken, new = self._held(keys, ledger), []
        for action in actions:
            if action.aliases and (earlier := taken.intersection((action.key, *action.aliases))):
                if action.status in ("failure", "blocked"):
                    self._failed.update(receipt_id(self._vendor, key) for key in earlier)
            else:
                taken.add(action.key)
                new.append(action)
        return new

    def _outdated(self) -> list[str]:
        if not self._failed:
            return []
        with open_ledger(self.path) as reader:
            successes = reader.receipts(containing=b'"status":"success"')
            return [receipt["receipt_id"] for receipt in successes if receipt["receipt_id"] in self._failed]


def _write_without_gc(writer: _BatchWriter, packed: bytes) -> _BatchCounts:
    """Writes a batch in a worker, where garbage collection costs time and finds no cycle."""
    gc.disable()
    return writer.write(packed)
