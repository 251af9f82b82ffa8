"""Runs the two steps on a Dask cluster.

Shards travel between workers only, in rounds of bounded fan-out, so no machine holds every id.
Each is the result of a task, so Dask makes it again if its worker dies.
"""

import marshal
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from operator import getitem
from typing import Any, TypeVar

from agentboundary._io.pieces import PIECE_BYTES
from agentboundary._version import __version__
from agentboundary.errors import AgentBoundaryError, InputError, MissingExtraError
from agentboundary.verifier.chunks import CheckSettings, Chunk, ChunkSummary, check_chunk
from agentboundary.verifier.findings import Tally
from agentboundary.verifier.merge import merge_partition

try:
    import distributed
except ImportError as error:
    raise MissingExtraError("--scheduler", "cluster") from error

T = TypeVar("T")

_TASK_BYTES = 8 * PIECE_BYTES
_FAN_OUT = 8
_PATIENCE_SECONDS = 30

Bundle = bytes
"""Marshalled: for each partition of some range, its shards in the order of their chunks."""


class ClusterExecutor:
    most_partitions = 4096
    reads_whole_files = True

    def __init__(self, resources: ExitStack, address: str) -> None:
        def installed_version() -> str:  # nested, so sent by value: a machine without this package can answer
            try:
                return str(__import__("agentboundary").__version__)
            except Exception as error:
                return str(error)

        self._address = address
        self._bundles: list[Any] = []
        client_class: Any = distributed.Client
        with self._explained():
            self._client = resources.enter_context(client_class(address, timeout=10, set_as_default=False))
            # The scheduler unpickles each task, and says only that it was lost if it cannot.
            _demand_version(f"the scheduler at {address}", self._client.run_on_scheduler(installed_version))
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            for worker, version in self._client.run(installed_version).items():
                _demand_version(f"the worker at {worker}", version)

    def check(self, settings: CheckSettings, chunks: Iterable[Chunk]) -> Iterator[ChunkSummary]:
        pending: deque[Any] = deque()
        most_pending = 4 * sum(self._client.nthreads().values())
        for batch in _tasks(chunks):
            checked = self._submit(_check, _Opaque(settings), _Opaque(batch))
            pending.append(self._submit(getitem, checked, 0))
            self._bundles.append(self._submit(getitem, checked, 1))
            if len(pending) > most_pending:
                yield from self._result(pending.popleft()).value
        while pending:
            yield from self._result(pending.popleft()).value

    def merge(self, settings: CheckSettings) -> Iterator[Tally]:
        tallies = self._shuffle(settings, self._bundles, settings.partitions)
        self._bundles = []
        return map(self._result, tallies)

    def _shuffle(self, settings: CheckSettings, bundles: list[Any], partitions: int) -> list[Any]:
        if partitions <= _FAN_OUT:
            return [self._submit(_merge, _Opaque(settings), *bundles)]
        width = max(_FAN_OUT, -(-partitions // _FAN_OUT))
        splits = [self._submit(_split, width, *batch) for batch in _batches(bundles, _FAN_OUT)]
        tallies = []
        for index, start in enumerate(range(0, partitions, width)):
            narrower = [self._submit(getitem, split, index) for split in splits]
            tallies += self._shuffle(settings, narrower, min(width, partitions - start))
        return tallies

    def _submit(self, *call: object) -> Any:
        return self._client.submit(*call, pure=False)

    def _result(self, future: Any) -> Any:
        with self._explained():
            while True:
                try:
                    return future.result(timeout=_PATIENCE_SECONDS)
                except TimeoutError:
                    self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except AgentBoundaryError:
            raise
        except Exception as error:  # Dask has no common base for its errors
            raise AgentBoundaryError(
                f"the cluster at {self._address} could not do the work: {error}"
            ) from error


class _Opaque:
    """Keeps Dask from searching a value for futures and rebuilding its tuples."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _demand_version(machine: str, version: str) -> None:
    if version != __version__:
        raise AgentBoundaryError(f"{machine} needs agentboundary {__version__}, but answers: {version}")


def _check(settings: _Opaque, batch: _Opaque) -> tuple[_Opaque, Bundle]:
    try:
        summaries, shards = zip(*(check_chunk(settings.value, chunk) for chunk in batch.value), strict=True)
    except AgentBoundaryError as error:
        # A worker has its own files, credentials and extras, so the cause may lie on that machine alone.
        raise InputError(f"on the worker at {distributed.get_worker().address}: {error}") from error
    return _Opaque(summaries), marshal.dumps(list(zip(*shards, strict=True)))


def _split(width: int, *bundles: Bundle) -> list[Bundle]:
    return [marshal.dumps(partitions) for partitions in _batches(_joined(bundles), width)]


def _merge(settings: _Opaque, *bundles: Bundle) -> Tally:
    tally = Tally(settings.value.findings_per_code)
    for shards in _joined(bundles):
        tally.merge(merge_partition(settings.value, shards))
    return tally


def _joined(bundles: Iterable[Bundle]) -> Iterator[list[bytes]]:
    for lists in zip(*map(marshal.loads, bundles), strict=True):
        yield [shard for shards in lists for shard in shards]


def _tasks(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """Groups chunks by their size, so that a whole file or segment shares its task with little else."""
    task: list[Chunk] = []
    size = 0
    for chunk in chunks:
        task.append(chunk)
        if (size := size + max(PIECE_BYTES, sum(part.piece.size for part in chunk))) >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def _batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
