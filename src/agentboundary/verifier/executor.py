"""Runs the two steps on this machine. `cluster` runs the same two on Dask."""

import marshal
import os
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import accumulate, chain, islice
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeVar

from agentboundary.verifier.chunks import CheckSettings, Chunk, ChunkSummary, check_chunk
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.merge import merge_partition

if TYPE_CHECKING:
    from agentboundary._io.workers import Workers

_T = TypeVar("_T")

_CHUNKS_WORTH_WORKERS = 6
_MOST_DEFAULT_JOBS = 8
_SHARD_BYTES_IN_MEMORY = 16 * 2**20


class Executor(Protocol):
    most_partitions: int
    reads_whole_files: bool
    """Whether a file that cannot be read by range is left to one worker, in place of being sent in pieces."""

    def check(self, settings: CheckSettings, chunks: Iterable[Chunk]) -> Iterator[ChunkSummary]:
        """Summaries in the order of the chunks. The executor keeps the shards."""

    def merge(self, settings: CheckSettings) -> Iterator[Tally]:
        """One tally for each partition."""


class LocalExecutor:
    """Shards wait in a nameless temporary file, so memory does not grow with the log."""

    most_partitions = 512
    reads_whole_files = False

    def __init__(self, resources: ExitStack, jobs: int | None) -> None:
        self._resources = resources
        self._jobs = jobs or min(_usable_cores(), _MOST_DEFAULT_JOBS)
        self._workers: Workers | None = None
        self._recent: list[list[bytes]] = []
        """The shards of each chunk since the last were put in the file."""
        self._file: IO[bytes] | None = None
        self._offsets: list[array[int]] = []
        """For each time that shards were put in the file, where those of each partition start."""

    def check(self, settings: CheckSettings, chunks: Iterable[Chunk]) -> Iterator[ChunkSummary]:
        chunks, held_bytes = iter(chunks), 0
        first = list(islice(chunks, _CHUNKS_WORTH_WORKERS))
        if self._jobs > 1 and len(first) == _CHUNKS_WORTH_WORKERS:
            from agentboundary._io.workers import Workers

            self._workers = self._resources.enter_context(Workers(self._jobs, settings))
        for summary, shards in self._map(check_chunk, settings, chain(first, chunks)):
            self._recent.append(shards)
            if (held_bytes := held_bytes + sum(map(len, shards))) > _SHARD_BYTES_IN_MEMORY:
                self._put_away()
                held_bytes = 0
            yield summary

    def merge(self, settings: CheckSettings) -> Iterator[Tally]:
        if self._workers:
            self._workers.share(settings)  # those of step 1 knew less about each ledger
        return self._map(merge_partition, settings, map(self._shards_of, range(settings.partitions)))

    def _map(
        self, function: Callable[[CheckSettings, Any], _T], settings: CheckSettings, items: Iterable[Any]
    ) -> Iterator[_T]:
        return (
            self._workers.map(function, items) if self._workers else map(partial(function, settings), items)
        )

    def _put_away(self) -> None:
        from tempfile import TemporaryFile

        file = self._file = self._file or self._resources.enter_context(TemporaryFile())  # noqa: SIM115
        sizes = (file.write(marshal.dumps(shards)) for shards in zip(*self._recent, strict=True))
        self._offsets.append(array("q", accumulate(sizes, initial=file.tell())))
        self._recent = []

    def _shards_of(self, partition: int) -> list[bytes]:
        shards: list[bytes] = []
        for offsets in self._offsets:
            assert self._file
            self._file.seek(offsets[partition])
            shards += marshal.loads(self._file.read(offsets[partition + 1] - offsets[partition]))
        return shards + [recent[partition] for recent in self._recent]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
