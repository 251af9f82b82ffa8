"""Runs an adapter over files, and accounts for each record in them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from agentboundary._io.limits import MAX_IMPORTED_BYTES
from agentboundary._io.splitter import TORN, split_records
from agentboundary._io.streams import Source, file_format, open_json
from agentboundary._io.texts import split_texts
from agentboundary.adapters.mending import mended, split_line
from agentboundary.adapters.model import RECORD_ERRORS, Action, Adapter, NotUnderstood
from agentboundary.adapters.summary import Place, Summary
from agentboundary.errors import InputError

_RECORDS_TO_RECOGNISE = 10_000
_TEXTS_PER_PROGRESS_STEP = 512
_LARGEST_WHOLE_ARRAY = 16 * 2**20
_PAGE_MEMBERS = (
    *("data", "items", "runs", "results", "messages", "$set", "trace", "result", "entries"),
    *("batches", "resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "spans"),
)
"""Lead to the records in a page. They are the same for all adapters, since each may be tried on any file."""
_ARRAY_START = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*\{")
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_TEXTS = (msgspec.Raw, bytes)
_ENDS_EARLY = "the JSON ends early; if it is still being written, import the file again later"
_GZIP_ENDS_EARLY = "the gzip data ends early, so records may be missing from here on"
_OFFSET = re.compile(r" \(byte (\d+)\)")

_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


class ForeignFile(InputError):
    """Nothing in the file is this vendor's."""

    def __init__(self, name: str, vendor: str, detail: str) -> None:
        super().__init__(f"{name}: this is not a log of {vendor}{detail}")
        self.name = name


class _Unreadable(msgspec.Struct):
    reason: str


def read_actions(adapter: Adapter, files: Sequence[str], advance: Callable[[int], None]) -> Iterator[Action]:
    """Yields every action, finished or not. `advance` is called with the number of bytes read."""
    summary = adapter.summary
    for name in files:
        for record in _FileReader(adapter, name).records(advance):
            summary.records += 1
            if type(record) is _Unreadable:
                summary.reject(adapter.place, record.reason)
                adapter.missed()
                continue
            try:
                yield from adapter.read(record)
            except NotUnderstood as error:
                summary.cannot_understand(adapter.place, str(error))
            except RECORD_ERRORS as error:
                summary.reject(adapter.place, _reason(error))
            except KeyError as error:  # from an adapter that reads plain dicts
                summary.reject(adapter.place, f"it lacks the member {error}")
    yield from adapter.finish()
    adapter.strays.report(summary)


def first_position(kind: type[Adapter], vendor: str, name: str) -> float | None:
    """Returns where the file is sorted among the vendor's, or None if it is empty. May raise `ForeignFile`."""
    scout = kind(Summary(vendor))
    reader = _FileReader(scout, name)
    for record in reader.records():
        if reader.is_recognised and type(record) is not _Unreadable:
            with suppress(*RECORD_ERRORS):
                return scout.position(record)
    return 0 if reader.is_recognised else None


class _FileReader:
    """Decodes the records of one file and of the pages in it, and keeps `adapter.place` up to date."""

    def __init__(self, adapter: Adapter, name: str) -> None:
        self._adapter, self._name = adapter, name
        self._decode = adapter.decoder()
        self.is_recognised = False
        self._item = 0

    def records(self, advance: Callable[[int], None] = lambda _: None) -> Iterator[Any]:
        """Yields each record or `_Unreadable`. Raises `ForeignFile` if the adapter recognises none."""
        first_fault, count = "", 0
        records = self._read(advance)
        for record in records:
            if not self.is_recognised:
                count += 1
                if type(record) is _Unreadable and not first_fault:
                    first_fault = f" (line {self._adapter.place.line}: {record.reason})"
                if count > _RECORDS_TO_RECOGNISE:
                    break
            yield record
            if self.is_recognised:
                yield from records
        self._adapter.text = b""  # it may be a large page
        if count and not self.is_recognised:
            raise ForeignFile(self._name, self._adapter.summary.adapter, first_fault)

    def _read(self, advance: Callable[[int], None]) -> Iterator[Any]:
        adapter, name, line, previous, reported = self._adapter, self._name, 0, 0, 0
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            if (packed := adapter.unpack_binary(name, file)) is not None:
                adapter.place = Place(name, 1, 0)
                yield from self._page(packed, 1)
                advance(os.fstat(file.fileno()).st_size)
                return
            if file_format(file.peek()[:4]) == "parquet":
                raise ForeignFile(name, adapter.summary.adapter, " (it is Parquet)")
            if file.peek()[:4] == _ZSTANDARD:
                raise InputError(f"{name}: this is compressed with Zstandard. Unpack it first.")
            source = open_json(name, file)
            if source.is_packed and (packed := adapter.unpack_binary(name, source)) is not None:
                yield from self._page(packed, 1)
                if source.is_cut:
                    yield _Unreadable(_GZIP_ENDS_EARLY)
                advance(source.bytes_read)
                return
            if os.fstat(file.fileno()).st_size > _LARGEST_WHOLE_ARRAY and _ARRAY_START.match(source.peek()):
                yield from self._elements(source, advance)
                return
            are_documents, texts = split_texts(source, _PAGE_MEMBERS)
            for count, (line, text) in enumerate(texts):
                if line != previous:
                    self._item, previous = 0, line
                adapter.place = Place(name, line, 0)
                is_array = text[:1] != b"{" and text.lstrip().startswith(b"[")
                record = _decoded(_items if is_array else self._decode, text)
                if type(record) is _Unreadable:
                    if are_documents:
                        _require_json(mended(text), adapter.place)
                    elif len(pieces := list(split_line(text, self._is_record))) > 1:
                        yield from self._page(pieces, line)
                        continue
                    yield record
                elif (members := record if is_array else self._unpack(record)) is None:
                    adapter.text = text
                    yield record
                else:
                    yield from self._page(members, line)
                if are_documents or not count % _TEXTS_PER_PROGRESS_STEP:
                    advance(source.bytes_read - reported)
                    reported = source.bytes_read
        advance(source.bytes_read - reported)
        if source.is_cut:
            adapter.place = Place(name, line + 1, 0)
            yield _Unreadable(_GZIP_ENDS_EARLY)

    def _elements(self, source: Source, advance: Callable[[int], None]) -> Iterator[Any]:
        """Reads a large array without holding it."""
        reported = 0
        for line, text in split_records(source, MAX_IMPORTED_BYTES):
            if isinstance(text, str):
                self._adapter.place = Place(self._name, line, self._item + 1)
                yield _Unreadable(_ENDS_EARLY if text == TORN else text)
            else:
                yield from self._page([text], line)
            if source.bytes_read > reported:
                advance(source.bytes_read - reported)
                reported = source.bytes_read

    def _page(self, texts: Iterable[Any], line: int) -> Iterator[Any]:
        adapter, name, unpack = self._adapter, self._name, self._adapter.unpack
        for record in texts:
            text: bytes | msgspec.Raw = b""
            if type(record) in _TEXTS:
                text, record = record, _decoded(self._decode, record)
            if (
                type(record) is _Unreadable
                or (inner := (unpack if self.is_recognised else self._unpack)(record)) is None
            ):
                self._item += 1
                adapter.place, adapter.text = Place(name, line, self._item), text
                yield record
            else:
                yield from self._page(inner, line)

    def _is_record(self, text: bytes) -> bool:
        record = _decoded(self._decode, text)
        return type(record) is not _Unreadable and self._adapter.recognises(record)

    def _unpack(self, record: Any) -> Iterable[Any] | None:
        if not self.is_recognised:
            self.is_recognised = self._adapter.recognises(record)
        return self._adapter.unpack(record)


def _decoded(decode: Callable[[Any], Any], text: bytes | msgspec.Raw) -> Any:
    try:
        return decode(text)
    except RECORD_ERRORS as error:
        better = mended(whole := bytes(text))
        return _Unreadable(_reason(error)) if better == whole else _decoded(decode, better)


def _require_json(text: bytes, place: Place) -> None:
    """Raises InputError for a syntax error, past which the records of a document cannot be told apart."""
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except RECORD_ERRORS as error:
        line, reason = place.line, _reason(error)
        if found := _OFFSET.search(str(error)):
            line += text.count(b"\n", 0, int(found[1]))
            reason = reason.replace(found[0], "")
        raise InputError(f"{place.file}:{line}: {reason}") from None


def _reason(error: BaseException) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8; save the file as UTF-8"
    if "truncated" in str(error):
        return _ENDS_EARLY
    return str(error)[:300]
