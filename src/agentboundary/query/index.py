"""Opens evidence for questions. `questions.py` shows how it is used."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from threading import Event
from typing import TYPE_CHECKING, Any, Self

from agentboundary.errors import InputError
from agentboundary.ledger.erasure_records import wholly_erased
from agentboundary.ledger.reader import LedgerReader
from agentboundary.query import cache, sources
from agentboundary.query.answers import Answer
from agentboundary.query.database import Database, SqliteDatabase
from agentboundary.query.late_outcomes import apply_late_outcomes
from agentboundary.query.originals import Originals
from agentboundary.query.questions import Match, Question
from agentboundary.verifier.inputs import Evidence

if TYPE_CHECKING:
    from concurrent.futures import Future

    from agentboundary.verifier.result import Report

SMALL_BYTES = 16 * 2**20
"""Evidence of up to this size is read afresh each time, and leaves nothing in the cache."""

_COPIES = """SELECT place FROM all_receipts JOIN (
        SELECT identity, min(source) AS earliest FROM all_receipts GROUP BY 1 HAVING min(source) < max(source)
    ) d USING (identity) WHERE source > earliest
    UNION ALL SELECT place FROM (
        SELECT place, row_number() OVER (PARTITION BY link ORDER BY length DESC, place) AS rank FROM all_arguments
        WHERE link IN (SELECT link FROM all_arguments GROUP BY 1 HAVING count(*) > 1)
    ) d WHERE rank > 1"""
"""A receipt that one file holds twice is a replay, and stays in sight. The longest line has the most openings."""


def can_cache() -> bool:
    """Whether the extra is installed that keeps an index of large evidence."""
    return find_spec("duckdb") is not None


class EvidenceIndex:
    """Ledgers, exports, proofs, logs and folders of them, as `verify` takes them. One thread at a time may use it."""

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        *,
        verify: Mapping[str, Any] | None = None,
        archive: str | None = None,
        archived_since: int | None = None,
        use_cache: bool = True,
        tail_bytes: int | None = None,
        progress: Callable[[int, int | None], None] | None = None,
        in_background: bool = False,
    ) -> None:
        """With `verify`, which holds options of `agentboundary.verify`, a private copy of the receipts and
        arguments is verified, and every answer comes from that copy and from nothing that was cached.

        `archive` holds archived segments to read too, but for those that end before `archived_since`.
        With `tail_bytes`, only the ends of plain files are read, and line numbers mean nothing.
        With `in_background`, only `report` is ready at once. Questions wait for the index, and raise its errors.
        """
        self._paths, self._verify, self._progress = [os.fspath(path) for path in paths], verify, progress
        if "" in self._paths:
            raise InputError("a path is empty")
        self._archive, self._archived_since, self._tail_bytes = archive, archived_since, tail_bytes
        self._use_cache = use_cache and verify is None
        self._resources, self._unused = ExitStack(), list[str]()
        self._database: Database = SqliteDatabase(tail_bytes)
        self._seen: object = None
        self._in_background, self._is_stopped = in_background, False
        self._loading: Future[None] | None = None
        self._wait_is_over = Event()
        self.report: Report | None = None
        """What `verify` found in exactly the bytes that answers come from. None if that was not asked for."""
        self.ledgers: list[LedgerReader] = []
        self.unread: list[str] = []
        """Files that may hold receipts, and were passed over."""
        self.lacks_extra = False
        """Whether the evidence is large, and the extra that would keep its index is not installed."""
        try:
            self.catch_up()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def stop_loading(self) -> None:
        """Ends loading in the background, and makes the questions that wait for it fail. Any thread may call it."""
        self._is_stopped = True
        self._wait_is_over.set()

    def close(self) -> None:
        self.stop_loading()
        if self._loading:
            self._loading.exception()
        self._resources.close()
        self._database.close()
        cache.sweep()

    def ask(self, question: Question = Question()) -> Answer:  # noqa: B008 (it is immutable)
        self._wait()
        while self._unused:
            self._database.drop(self._unused.pop())
        return Answer(self._database, self._originals, question, self._unused)

    def find(self, receipt_id: str) -> Match | None:
        """The first receipt with that id, in full."""
        self._wait()
        return self._one(f"lower(r.receipt_id) = {self._database.text(receipt_id.lower())}")

    def at(self, file: str, line: int) -> Match | None:
        """The receipt at a place that a finding or a match names, in full."""
        self._wait()
        return self._one(self._originals.condition_for(file, line))

    @property
    def unreadable(self) -> int:
        """The number of lines that are not receipts, and so are in no answer."""
        self._wait()
        return sum(block.unreadable for blocks in self._originals.blocks for block in blocks)

    @property
    def problems(self) -> list[tuple[str, int, str]]:
        """The file, line and cause of some of those, among them each file's last."""
        self._wait()
        return self._originals.problems()

    def catch_up(self) -> bool:
        """Takes in what has changed, and returns whether anything may have. Earlier answers are then void."""
        self._wait()
        with ExitStack() as resources:
            opened_at = time.time_ns()
            evidence = Evidence(resources, self._paths, ())
            seen = self._state_of(evidence, opened_at)
            if seen is not None and seen == self._seen and self._database.is_intact():
                return False
            self._seen, report = None, None
            if self._verify is None:
                self._add_segments(evidence, resources)
            else:
                report, evidence = self._verified(resources)
            self._resources.close()
            self._resources = resources.pop_all()
        if self._in_background:
            from concurrent.futures import ThreadPoolExecutor  # `log` needs none

            self._progress, thread = None, ThreadPoolExecutor(1)
            self._wait_is_over.clear()
            self._loading = thread.submit(self._load, evidence, opened_at, self._resources)
            self._loading.add_done_callback(lambda _: self._wait_is_over.set())
            thread.shutdown(wait=False)
        else:
            self._load(evidence, opened_at, self._resources)
        self._seen, self.report = seen, report
        return True

    def _wait(self) -> None:
        if self._loading:
            self._wait_is_over.wait()
            self._require_open()
            self._loading.result()

    def _require_open(self) -> None:
        if self._is_stopped:
            raise InputError("the evidence was closed")

    def _state_of(self, evidence: Evidence, opened_at: int) -> object:
        """What stays equal for as long as the evidence does, or None if there is no telling."""
        stamps = sources.stamps_of(evidence, opened_at)
        notes = [(one.signed_note, list(one.record_files)) for one in sources.ledgers_in(evidence)]
        return None if None in stamps else (stamps, notes)

    def _add_segments(self, evidence: Evidence, resources: ExitStack) -> None:
        if self._archive is not None:
            sources.add_segments(evidence, self._archive, self._archived_since, resources)

    def _verified(self, resources: ExitStack) -> tuple["Report", Evidence]:
        from agentboundary.verification import verify  # slow to import

        frozen = []

        def prepare(evidence: Evidence) -> None:
            self._add_segments(evidence, resources)
            sources.freeze(evidence, resources)
            frozen.append(evidence)

        options = {"progress": self._progress, **(self._verify or {})}
        return verify(self._paths, prepare=prepare, **options), frozen[0]

    def _load(self, evidence: Evidence, opened_at: int, resources: ExitStack) -> None:
        files = sources.files_in(evidence, resources)
        total, done = sum(one.file.size for one in files), 0
        if total > SMALL_BYTES and not self._tail_bytes and not self._database.reads_json:
            self.lacks_extra = not can_cache()
            if not self.lacks_extra:
                from agentboundary.query.cached_database import CachedDatabase

                self._database.close()
                self._database = CachedDatabase(self._use_cache)

        def advance(size: int) -> None:
            nonlocal done
            self._require_open()
            if self._progress:
                self._progress(done := done + size, total)

        database = self._database
        self._originals = Originals(files, database.load(files, opened_at, advance), resources)
        self.ledgers = sources.ledgers_in(evidence)
        self.unread = sources.unread_in(evidence)
        erased = wholly_erased(record for one in self.ledgers for record in one.records)
        for name in ("VIEW IF EXISTS receipts", "VIEW IF EXISTS arguments"):
            database.run(f"DROP {name}")
        for table, columns in (("erased", "value VARCHAR"), ("copies", "place BIGINT")):
            database.run(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
            database.run(f"DELETE FROM {table}")
        if erased:
            database.run(f"INSERT INTO erased {database.values(erased)}")
        if database.may_repeat:
            database.run(f"INSERT INTO copies {_COPIES}")
        has_copies = database.may_repeat and next(database.rows("SELECT count(*) FROM copies"))[0]
        once = "WHERE place NOT IN (SELECT place FROM copies)" if has_copies else ""
        receipts = apply_late_outcomes(database, self._originals, self.ledgers)
        database.run(f"CREATE VIEW receipts AS {receipts} {once}")
        database.run(f"CREATE VIEW arguments AS SELECT * FROM all_arguments {once}")

    def _one(self, condition: str) -> Match | None:
        answer = Answer(self._database, self._originals, Question(), self._unused, only=condition)
        return next(iter(list(answer.matches(limit=1, in_full=True))), None)
