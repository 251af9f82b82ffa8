"""Byte streams that can be looked into before they are read, with gzip undone within limits."""

import gzip
import io
import zlib
from collections.abc import Callable
from typing import BinaryIO

from agentboundary._io.limits import check_expansion, unpacked_weight
from agentboundary.errors import InputError

_SNIFF_BYTES = 2**16


class Source(io.BufferedReader):
    """A stream that can be looked into before it is read, and ends after `size` bytes."""

    is_cut = False
    """Whether compressed data ended before its end mark."""

    def __init__(self, name: str, stream: BinaryIO, size: int | None) -> None:
        self.label = name
        self.consumed = 0
        self._stream, self._size = stream, size
        super().__init__(_Raw(self._read_block), _SNIFF_BYTES)

    def add_weight(self, weight: int) -> None:
        """Counts toward the limit on expansion, which only compressed data has."""

    def _read_block(self, count: int) -> bytes:
        data = self._stream.read(count if self._size is None else min(count, self._size - self.consumed))
        self.consumed += len(data)
        return data


class Gunzipped(Source):
    def __init__(self, packed: Source) -> None:
        self._packed = packed
        self._gzip = gzip.GzipFile(fileobj=packed)
        super().__init__(packed.label, packed, None)

    def _read_block(self, count: int) -> bytes:
        data = bytearray()
        try:
            while len(data) < count and not self.is_cut and (block := self._gzip.read1(count - len(data))):
                data += block
        except EOFError:
            self.is_cut = True
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.label}: the gzip data is damaged ({error})") from None
        self.add_weight(unpacked_weight(unpacked := bytes(data)))
        return unpacked

    def add_weight(self, weight: int) -> None:
        self.consumed += weight
        check_expansion(self.label, self.consumed, self._packed.consumed)


class _Raw(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
