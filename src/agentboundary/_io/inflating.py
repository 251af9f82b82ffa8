"""Undoes gzip and deflate with zlib-ng, which is twice as quick as zlib."""

from collections.abc import Callable

from zlib_ng import zlib_ng

_PACKED_BLOCK_BYTES = 2**16


class DamagedData(ValueError):
    """The data is not what its format or its checksum says."""


class Inflater:
    """Reads one raw deflate stream, or any number of gzip members."""

    def __init__(self, read: Callable[[int], bytes], *, is_gzip: bool) -> None:
        self.is_cut = False
        """Whether the data ended before its end mark."""
        self._read, self._is_gzip, self._waiting = read, is_gzip, b""
        self._stream = zlib_ng.decompressobj(31 if is_gzip else -15)

    def read(self, count: int) -> bytes:
        """Returns so many bytes, or fewer at the end."""
        blocks = []
        while count and not self.is_cut and (not self._stream.eof or self._starts_next_member()):
            packed = self._waiting or self._read(_PACKED_BLOCK_BYTES)
            try:
                blocks.append(block := self._stream.decompress(packed, count))
            except zlib_ng.error as error:  # type: ignore[misc]  # its stub calls the class an instance
                raise DamagedData(error) from None
            count -= len(block)
            self._waiting = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            self.is_cut = not (packed or block or self._stream.eof)
        return b"".join(blocks)

    def _starts_next_member(self) -> bool:
        while self._is_gzip and (packed := self._waiting or self._read(_PACKED_BLOCK_BYTES)):
            self._waiting = packed.lstrip(b"\0")  # a tape pads its last block
            if self._waiting:
                if not b"\x1f\x8b".startswith(self._waiting[:2]):
                    raise DamagedData("something else follows its end")
                self._stream = zlib_ng.decompressobj(31)
                return True
        return False
