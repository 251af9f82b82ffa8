"""Runs the two steps on this machine. `cluster` runs the same two on Dask."""

import os
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import accumulate, chain, islice
from typing import IO, Any, Protocol

from agentboundary.verifier.chunks import CheckSettings, Chunk, ChunkSummary, check_chunk
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.merge import merge_partition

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
        self._map: Callable[[Callable[[CheckSettings, Any], Any], Iterable[Any]], Iterator[Any]]
        self._shards: IO[bytes]
        self._offsets: list[array[int]] = []

    def check(self, settings: CheckSettings, chunks: Iterable[Chunk]) -> Iterator[ChunkSummary]:
        from tempfile import SpooledTemporaryFile

        self._shards = self._resources.enter_context(SpooledTemporaryFile(_SHARD_BYTES_IN_MEMORY))  # noqa: SIM115
        chunks = iter(chunks)
        first = list(islice(chunks, _CHUNKS_WORTH_WORKERS))
        if self._jobs > 1 and len(first) == _CHUNKS_WORTH_WORKERS:
            from agentboundary._io.workers import Workers

            self._map = self._resources.enter_context(Workers(self._jobs, settings)).map
        else:
            self._map = lambda function, items: (function(settings, item) for item in items)
        for summary, shards in self._map(check_chunk, chain(first, chunks)):
            self._offsets.append(array("q", accumulate(map(len, shards), initial=self._shards.tell())))
            self._shards.write(b"".join(shards))
            yield summary

    def merge(self, settings: CheckSettings) -> Iterator[Tally]:
        # The workers still hold the settings of step 1, which knew less about each ledger.
        return self._map(_merge, ((settings, self._read_partition(n)) for n in range(settings.partitions)))

    def _read_partition(self, partition: int) -> list[bytes]:
        shards = []
        for offsets in self._offsets:
            self._shards.seek(offsets[partition])
            shards.append(self._shards.read(offsets[partition + 1] - offsets[partition]))
        return shards


def _merge(_: CheckSettings, work: tuple[CheckSettings, list[bytes]]) -> Tally:
    return merge_partition(*work)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
