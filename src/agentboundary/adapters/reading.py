"""Runs an adapter over files, and accounts for each record in them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from agentboundary._io.splitter import split_texts
from agentboundary._io.streams import open_json
from agentboundary.adapters.model import Action, Adapter
from agentboundary.adapters.registry import BUILT_IN, find_adapter
from agentboundary.adapters.summary import Place, Summary
from agentboundary.errors import InputError

_RECORDS_TO_RECOGNISE = 10_000
_TEXTS_PER_PROGRESS_STEP = 512
_BAD_RECORD = (ValueError, msgspec.DecodeError, OverflowError, RecursionError)
_OFFSET = re.compile(r" \(byte (\d+)\)")
_ESCAPE = re.compile(rb"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)

_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


class _ForeignFile(InputError):
    """Nothing in the file is this vendor's."""

    def __init__(self, file: str, cause: str) -> None:
        super().__init__(f"{file}: {cause}")
        self.file = file


class _Unreadable(msgspec.Struct):
    reason: str


def read_actions(adapter: Adapter, files: Sequence[str], advance: Callable[[int], None]) -> Iterator[Action]:
    """Every action, finished or not. A file of another kind stops it before the first one."""
    summary = adapter.summary
    try:
        for name in _in_order(type(adapter), summary.adapter, files):
            for record in _records(adapter, name, advance):
                summary.records += 1
                if type(record) is _Unreadable:
                    summary.reject(adapter.place, record.reason)
                    adapter.missed()
                    continue
                try:
                    yield from adapter.read(record)
                except _BAD_RECORD as error:
                    summary.reject(adapter.place, _reason(error))
                except KeyError as error:  # from an adapter that reads plain dicts
                    summary.reject(adapter.place, f"it lacks the member {error}")
    except _ForeignFile as error:
        raise InputError(f"{error}{_hint(error.file)}") from None
    yield from adapter.finish()


def _in_order(kind: type[Adapter], vendor: str, files: Sequence[str]) -> Sequence[str]:
    """Also makes sure that each file is this vendor's. A pipe can be read only once, so it must wait."""
    if len(files) == 1:
        return files
    positions = {name: _position(kind, vendor, name) for name in files if _can_reread(name)}
    return sorted(files, key=positions.__getitem__) if positions.keys() == set(files) else files


def _position(kind: type[Adapter], vendor: str, name: str) -> float:
    scout = kind(Summary(vendor))
    for record in _records(scout, name, lambda _: None):
        if type(record) is not _Unreadable and scout.recognises(record):
            with suppress(*_BAD_RECORD):
                return scout.position(record)
    return 0


def _can_reread(name: str) -> bool:
    return name != "-" and (os.path.isfile(name) or not os.path.exists(name))


def _hint(name: str) -> str:
    for vendor in BUILT_IN if _can_reread(name) else ():
        with suppress(InputError):
            _position(find_adapter(vendor), vendor, name)
            return f". Try --from {vendor}"
    return ""


def _records(adapter: Adapter, name: str, advance: Callable[[int], None]) -> Iterator[Any]:
    """The file's records, with pages opened, while `adapter.place` follows them."""
    walk = _Walk(adapter)
    first_fault, count = "", 0
    for record in walk.file(name, advance):
        if not walk.recognised:
            count += 1
            if type(record) is _Unreadable and not first_fault:
                first_fault = f" (line {adapter.place.line}: {record.reason})"
            if count > _RECORDS_TO_RECOGNISE:
                break
        yield record
    if count and not walk.recognised:
        raise _ForeignFile(name, f"this is not a log of {adapter.summary.adapter}{first_fault}")


class _Walk:
    def __init__(self, adapter: Adapter) -> None:
        self.recognised = False
        self._adapter = adapter
        self._decode = msgspec.json.Decoder(adapter.record_type).decode
        self._item = 0

    def file(self, name: str, advance: Callable[[int], None]) -> Iterator[Any]:
        adapter, line, reported = self._adapter, 0, 0
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            source = open_json(name, file)
            are_documents, texts = split_texts(source)
            for count, (line, text) in enumerate(texts):
                adapter.place, self._item = Place(name, line, 0), 0
                is_array = text[:1] != b"{" and text.lstrip().startswith(b"[")
                record = _decoded(_items if is_array else self._decode, text)
                if type(record) is _Unreadable:
                    if are_documents:
                        _require_json(text, adapter.place)
                    yield record
                elif (members := record if is_array else self._unpack(record)) is None:
                    yield record
                else:
                    yield from self._page(members, name, line)
                if are_documents or not count % _TEXTS_PER_PROGRESS_STEP:
                    advance(source.bytes_read - reported)
                    reported = source.bytes_read
        advance(source.bytes_read - reported)
        if source.is_cut:
            adapter.place = Place(name, line + 1, 0)
            yield _Unreadable("the gzip data ends early, so records may be missing from here on")

    def _page(self, texts: Iterable[Any], name: str, line: int) -> Iterator[Any]:
        for text in texts:
            record = _decoded(self._decode, text)
            if type(record) is _Unreadable or (inner := self._unpack(record)) is None:
                self._item += 1
                self._adapter.place = Place(name, line, self._item)
                yield record
            else:
                yield from self._page(inner, name, line)

    def _unpack(self, record: Any) -> Iterable[Any] | None:
        if not self.recognised:
            self.recognised = self._adapter.recognises(record)
        return self._adapter.unpack(record)


def _decoded(decode: Callable[[Any], Any], text: bytes | msgspec.Raw) -> Any:
    try:
        return decode(text)
    except _BAD_RECORD as error:
        # JavaScript programs cut long results in mid-emoji, which must not cost the call its receipt.
        mended = _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], whole := bytes(text))
        return _Unreadable(_reason(error, whole)) if mended == whole else _decoded(decode, mended)


def _require_json(text: bytes, place: Place) -> None:
    """Past a syntax error in a document, there is no telling where its records begin and end."""
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except _BAD_RECORD as error:
        line, reason = place.line, _reason(error, text)
        if found := _OFFSET.search(str(error)):
            line += text.count(b"\n", 0, int(found[1]))
            reason = reason.replace(found[0], "")
        raise InputError(f"{place.file}:{line}: {reason}") from None


def _reason(error: BaseException, text: bytes = b"") -> str:
    if found := _OFFSET.search(str(error)):
        offset = int(found[1])
        if text.startswith((b"NaN", b"Infinity"), offset):
            return "it holds NaN or Infinity, which JSON has no place for"
        if b"\r" in text[max(0, offset - 2) : offset] and b"\n" not in text:
            return "its lines end in a bare carriage return; save it with line feeds"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8; save the file as UTF-8"
    if "truncated" in str(error):
        return "the JSON ends early; if it is still being written, import the file again later"
    return str(error)[:300]
