"""Opens a stream of JSON: recognises other formats by their first bytes, and undoes gzip within limits."""

import io
import re
from collections.abc import Callable
from typing import BinaryIO, Literal

from agentboundary._io.inflating import DamagedData, Inflater
from agentboundary._io.limits import check_expansion, unpacked_weight
from agentboundary._io.text import strip_bom
from agentboundary.errors import InputError

Format = Literal["gzip", "zip", "tar", "utf-16", "parquet", "proof"]

_BUFFER_BYTES = 2**16
_LARGEST_READ = 2**18  # what is copied from buffer to buffer stays in the processor's cache
_SIGNATURES: dict[Format, bytes] = {
    "gzip": rb"\x1f\x8b",
    "utf-16": rb"\xff\xfe|\xfe\xff|[{\[]\0.\0|\0[{\[]\0",
    "zip": rb"PK\x03\x04",
    "parquet": rb"PAR1",
    "proof": rb"\s*(c2sp\.org/tlog|agentboundary/consistency)-proof@v1",
    "tar": rb"(?=.{0,256}\0).{257}ustar[\0 ]",
}
_REFUSALS: dict[Format | None, str] = {
    "utf-16": "this is UTF-16 text, and JSON must be UTF-8. Save it as UTF-8.",
    "tar": "this is a tar archive. Unpack it first.",
    "zip": "a ZIP file is read only as a local file that holds a ledger. Unpack it.",
    "parquet": "this is a Parquet file. Export the records as JSON or JSON Lines.",
    "proof": "a proof must be given to `verify` as a local file, and not in gzip",
}


def file_format(head: bytes) -> Format | None:
    """Names the format of a file that starts with these bytes. None stands for JSON or anything else."""
    head = strip_bom(head)
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


class Source(io.BufferedReader):
    """A stream that ends after `size` bytes. Its first `peek` fills the buffer, even from a slow pipe."""

    is_cut = False
    """Whether gzip data ended before its end mark."""
    is_packed = False

    def __init__(self, name: str, stream: BinaryIO, size: int | None = None) -> None:
        self.label = name
        self.bytes_read = 0
        """Counts bytes of the file itself, before they are unpacked."""
        self._stream, self._size = stream, size
        super().__init__(_Raw(self._read_block), _BUFFER_BYTES)

    def add_weight(self, weight: int) -> None:
        """Counts work toward the limit on expansion, which only gzip data has."""

    def _read_block(self, count: int) -> bytes:
        data = self._stream.read(count if self._size is None else min(count, self._size - self.bytes_read))
        self.bytes_read += len(data)
        return data


def open_json(name: str, stream: BinaryIO, size: int | None = None, lines_only: bool = False) -> Source:
    """Returns the stream with gzip undone, or raises InputError if it has a known format other than JSON.

    `lines_only` is for a ledger's own files, in which gzip or ZIP data is damage for the caller to report.
    """
    source = Source(name, stream, size)
    kind = file_format(source.peek())
    if kind == "gzip" and not lines_only:
        source = _Gunzipped(source)
        kind = file_format(source.peek())
    if kind in _REFUSALS and (not lines_only or kind in ("utf-16", "tar")):
        raise InputError(f"{name}: {_REFUSALS[kind]}")
    return source


class _Gunzipped(Source):
    is_packed = True

    def __init__(self, packed: Source) -> None:
        self._packed, self._weight = packed, 0
        self._inflater = Inflater(packed.read, is_gzip=True)
        super().__init__(packed.label, packed)

    def add_weight(self, weight: int) -> None:
        self._weight += weight
        check_expansion(self.label, self._weight, self.bytes_read)

    def _read_block(self, count: int) -> bytes:
        try:
            data = self._inflater.read(count)
        except DamagedData as error:
            raise InputError(f"{self.label}: the gzip data is damaged ({error})") from None
        self.bytes_read, self.is_cut = self._packed.bytes_read, self._inflater.is_cut
        self.add_weight(unpacked_weight(data))
        return data


class _Raw(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._read(min(len(buffer), _LARGEST_READ))
        buffer[: len(data)] = data
        return len(data)
