"""Cuts a file of evidence into blocks of whole lines, and tells which of them have changed since."""

import os
from collections import deque
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import chain, takewhile
from typing import BinaryIO

import msgspec
from cryptography.hazmat.primitives.ciphers import AEADEncryptionContext, Cipher, algorithms, modes

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary._io.pieces import ByteRange
from agentboundary.errors import InputError
from agentboundary.ledger.record_file import RecordFile

BLOCK_BYTES = 16 * 2**20
_READ_BYTES = 2**18
"""So much stays in the processor's cache."""
_BLOCKS_WORTH_THREADS = 8


class Block(msgspec.Struct):
    """A run of whole lines that has been indexed."""

    start: int
    end: int = 0
    key: bytes = b""
    tag: bytes = b""
    """The GMAC of its bytes under `key`, which is secret, and is used for no other block."""
    lines: int = 0
    """The number of line ends in it."""
    unreadable: int = 0
    problems: list[tuple[int, str]] = []
    """The last few lines that are not receipts, by number within the block, each with the cause."""
    stored: tuple[int, int] = (0, 0)
    """The size and ctime of its file in the cache."""

    def read(self, content: bytes | ByteRange) -> Iterator[bytes]:
        """Its lines. Once all are taken, `end`, `key` and `tag` describe exactly those bytes."""
        return chain.from_iterable(map(BytesIO, self._parts_of(content)))

    def _parts_of(self, content: bytes | ByteRange) -> Iterator[bytes]:
        if isinstance(content, bytes):
            content = ByteRange(partial(BytesIO, content), 0, len(content))
        self.key, self.end = os.urandom(16), self.start
        mac = _gmac(self.key)
        with content.opener() as stream:
            left = content.end - stream.seek(content.start)
            while left:
                part = stream.read(min(left, _READ_BYTES))
                part += stream.readline(left - len(part))
                if not part:
                    raise InputError(f"{stream.name}: it shrank while it was being read")
                mac.authenticate_additional_data(part)
                self.end, left = self.end + len(part), left - len(part)
                yield part
        mac.finalize()
        self.tag = mac.tag


def cut(file: RecordFile, start: int, size: int = BLOCK_BYTES) -> Iterator[tuple[int, bytes | ByteRange]]:
    """Each block from `start` on, with its offset. Those of a plain file are left for a worker to read."""
    with file.open() as stream:
        if file.path:
            stream.seek(start)
        else:
            deque(_parts(stream, start), 0)
        while start < file.size:
            end = min(start + size, file.size)
            data = b"" if file.path and stream.seek(end) else stream.read(end - start)
            rest = stream.readline(min(file.size - end, MAX_RECORD_BYTES + 1))
            if len(rest) > MAX_RECORD_BYTES:
                deque(file.lines(), 0)  # which raises an error that gives the line's number
            yield start, ByteRange(file.open, start, end + len(rest)) if file.path else data + rest
            start = end + len(rest)


def unchanged(file: RecordFile, blocks: list[Block]) -> list[Block]:
    """The blocks that still stand in the file, byte for byte, up to the first that does not."""

    def comes_next(block: Block, stream: BinaryIO) -> bool:
        mac, part = _gmac(block.key), b""
        for part in _parts(stream, block.end - block.start) if block.end <= file.size else ():
            mac.authenticate_additional_data(part)
        mac.finalize()
        # A last line without an end may have grown.
        return mac.tag == block.tag and (part.endswith(b"\n") or block.end == file.size)

    def stands(block: Block) -> bool:
        with file.open() as stream:
            stream.seek(block.start)
            return comes_next(block, stream)

    if not file.path or len(blocks) < _BLOCKS_WORTH_THREADS:
        with file.open() as stream:
            if blocks and blocks[0].start:  # only a plain file is indexed from its middle
                stream.seek(blocks[0].start)
            return list(takewhile(lambda block: comes_next(block, stream), blocks))
    from concurrent.futures import ThreadPoolExecutor  # reading lets other threads run

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _BLOCKS_WORTH_THREADS)) as threads:
        return blocks[: [*threads.map(stands, blocks), False].index(False)]


def _parts(stream: BinaryIO, size: int) -> Iterator[bytes]:
    for left in range(size, 0, -_READ_BYTES):
        yield stream.read(min(left, _READ_BYTES))


def _gmac(key: bytes) -> AEADEncryptionContext:
    """Nobody can forge its tag without the key, and it is ten times as quick as SHA-256."""
    return Cipher(algorithms.AES(key), modes.GCM(bytes(12))).encryptor()
