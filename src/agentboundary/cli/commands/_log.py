"""Turns the options of `log` into a question, and writes the answer."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import NamedTuple

import click

from agentboundary._io.progress import progress_bar
from agentboundary.cli.commands._outputs import as_text, check_output, destination
from agentboundary.errors import InputError, MissingExtraError
from agentboundary.ledger.periods import parse_moment
from agentboundary.query import notices, tables
from agentboundary.query.fields import CountedField
from agentboundary.query.index import SMALL_BYTES, EvidenceIndex, can_cache
from agentboundary.query.listing import Listing
from agentboundary.query.questions import Match, Question
from agentboundary.query.rows import Row
from agentboundary.query.sources import measure
from agentboundary.receipt.builder import Receipt
from agentboundary.text import printable

_PATTERN_OPTIONS = (
    "actor",
    "on_behalf_of",
    "trace_id",
    "result",
    "capability",
    "decision",
    "status",
    "outcome",
)
_LAYOUT_OF_SUFFIX = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
_TEXT_WRITERS = {"table": tables.write_aligned, "csv": tables.write_csv, "jsonl": tables.write_objects}
_TAILS = (2**16, 2**20, 2**23)

_Texts = tuple[str, ...]


class LogRequest(NamedTuple):
    paths: _Texts
    where: str | None
    undecided: bool
    since: str | None
    until: str | None
    actor: _Texts
    on_behalf_of: _Texts
    trace_id: _Texts
    result: _Texts
    capability: _Texts
    decision: _Texts
    status: _Texts
    outcome: _Texts
    search: str
    last: int | None
    sample: int | None
    seed: str | None
    count_by: _Texts
    arguments: bool
    archive: str | None
    records: bool
    verify: bool | None
    trust: str | None
    keys: _Texts
    no_cache: bool
    layout: str | None
    as_json: bool
    output: str | None

    @property
    def demands_verdict(self) -> bool:
        return bool(self.verify or self.keys or self.trust is not None)

    @property
    def is_quicker_without_index(self) -> bool:
        """Whether to list the evidence as it is read. Filters are worth an index only if that is kept."""
        chosen = (self.where, self.since, self.until, self.last, self.sample, self.archive)
        if any(one is not None for one in chosen) or self.search or self.count_by or self.arguments:
            return False
        return self.no_cache or not any(getattr(self, name) for name in _PATTERN_OPTIONS) or not can_cache()


def answer_request(request: LogRequest) -> int:
    """Returns the exit status."""
    layout, question = _layout_of(request), _question_of(request)
    # Archived segments before the period stay unread, unless a verdict on the whole is asked for.
    since = None if request.records or request.demands_verdict or request.archive is None else question.since
    size, is_one_folder = measure(request.paths, request.archive, since)
    verifies = request.demands_verdict or (request.verify is None and since is None and size <= SMALL_BYTES)
    if not verifies and request.is_quicker_without_index:
        with ExitStack() as resources:
            if listing := Listing.of(request.paths, question, resources):
                return _list(listing, layout, request.output)
    may_be_in_tail = not verifies and is_one_folder and request.last is not None
    tail = _tail_with_answer(request, question) if may_be_in_tail else None
    with tail or _open_index(request, since, verifies) as index:
        answer, absent = index.ask(question), Counter[str]()
        problems, late = index.problems, list[Row]()

        def matches(in_full: bool) -> Iterator[Match]:
            found: Iterable[Match] = answer.matches(in_full=in_full)
            if request.last is not None:
                found = list(answer.matches(limit=request.last, newest_first=True, in_full=in_full))[::-1]
                if len(found) == request.last and len({match.file for match in found}) <= 1:
                    problems[:] = [one for one in problems if found and not _is_before(one, found[0])]
            for match in found:
                if match.absent and request.arguments:
                    absent[match.absent] += 1
                if match.row.late_outcome and layout == "jsonl":
                    late.append(match.row)
                yield match

        def said() -> list[str]:
            sentences = [
                *notices.gaps(index.ledgers, index.unread, question),
                *notices.answer_notices(answer, question, absent),
                *notices.late_outcomes(late),
                *notices.unreadable_lines(problems, index.unreadable),
                notices.verification_notice(index.report),
            ]
            return list(map(printable, sentences))

        def table() -> tables.Table:
            if request.count_by:
                return tables.counts_table(request.count_by, answer.counts(request.count_by))
            return _table_of(layout, matches(request.arguments), request.arguments)

        receipts = None if request.count_by else tables.receipts_of(matches(True), request.arguments)
        more = _write(layout, request.output, table, receipts, said)
        if index.lacks_extra:
            more.append(str(MissingExtraError("Answering quickly on evidence of this size", "query")))
        click.echo("\n".join([*more, *said()]), err=True)
        status = index.report.exit_status if index.report is not None and request.demands_verdict else 0
        return status or (2 if problems else 0)


def _list(listing: Listing, layout: str, path: str | None) -> int:
    def said() -> list[str]:
        sentences = [
            *notices.gaps(listing.ledgers, listing.unread, Question()),
            *notices.unreadable_lines(listing.problems, listing.unreadable),
            notices.verification_notice(None),
        ]
        return list(map(printable, sentences))

    more = _write(layout, path, lambda: _table_of(layout, listing.matches(), False), listing.receipts(), said)
    click.echo("\n".join([*more, *said()]), err=True)
    return 2 if listing.problems else 0


def _is_before(problem: tuple[str, int, str], match: Match) -> bool:
    return problem[0] == match.file and problem[1] < match.line


def _layout_of(request: LogRequest) -> str:
    suffix = os.path.splitext(request.output or "")[1].lower()
    layout = "jsonl" if request.as_json else request.layout or _LAYOUT_OF_SUFFIX.get(suffix, "table")
    if layout in ("xlsx", "parquet"):
        from agentboundary.query.table_files import require_writer

        if request.output is None:
            raise click.UsageError(f"--format {layout} needs --output FILE.")
        require_writer(layout)
    check_output(request.output, *request.paths, request.trust, request.archive)
    if request.output and os.path.isfile(request.output):
        with open(request.output, "rb") as file:  # as `-o *.zip` would, with the first of the archives
            if file.read(2) == b"PK" and suffix != ".xlsx":
                raise InputError(f"{request.output} exists and is an archive; name another file")
    return layout


def _question_of(request: LogRequest) -> Question:
    """Refuses a mistake before any evidence is read."""
    mistakes = {
        "--seed needs --sample.": request.seed is not None and not request.sample,
        "--undecided needs --where.": request.undecided and request.where is None,
        "--last does not go with --sample or --count-by.": request.last is not None
        and (request.sample or request.count_by),
        "--arguments does not go with --count-by.": request.arguments and request.count_by,
        "--no-verify does not go with --trust or --key.": request.verify is False and request.demands_verdict,
        "--count-by names a field twice.": len(set(request.count_by)) < len(request.count_by),
    }
    if mistake := next(filter(mistakes.get, mistakes), None):
        raise click.UsageError(mistake)
    if request.where is not None:
        from agentboundary.policy.selection import Selection

        Selection(request.where)
    for name in request.count_by:
        CountedField(name)
    now = datetime.now(UTC)
    since, until = (
        None if text is None else parse_moment(text, now) for text in (request.since, request.until)
    )
    seed = os.urandom(8).hex() if request.seed is None else request.seed
    return Question(
        patterns={name: getattr(request, name) for name in _PATTERN_OPTIONS},
        since=since,
        until=until,
        where=request.where,
        search=request.search,
        records=request.records,
        undecided=request.undecided,
        sample=(request.sample, seed) if request.sample else None,
    )


def _open_index(request: LogRequest, since: int | None, verifies: bool) -> EvidenceIndex:
    with progress_bar("Reading") as progress:
        return EvidenceIndex(
            request.paths,
            verify={"trust": request.trust, "keys": request.keys} if verifies else None,
            archive=request.archive,
            archived_since=since,
            use_cache=not request.no_cache,
            progress=progress,
        )


def _tail_with_answer(request: LogRequest, question: Question) -> EvidenceIndex | None:
    """The last few receipts of a large ledger are usually found, with their arguments, near its end."""
    if request.where is not None:  # what it leaves undecided is counted over all receipts
        return None
    for tail_bytes in _TAILS:
        with ExitStack() as resources:
            index = resources.enter_context(EvidenceIndex(request.paths, tail_bytes=tail_bytes))
            found = list(index.ask(question).matches(limit=request.last, newest_first=True))
            has_all = len(found) == request.last and not index.unreadable
            if has_all and not any(
                one.absent == "withheld" and index.ledgers[0].has_arguments for one in found
            ):
                resources.pop_all()
                return index
    return None


def _write(
    layout: str,
    path: str | None,
    table: Callable[[], tables.Table],
    receipts: Iterator[Receipt] | None,
    said: Callable[[], list[str]],
) -> list[str]:
    """Writes the table, or as JSON Lines the receipts if there are any. Returns what more there is to say."""
    with destination(path) as output:
        if layout in ("xlsx", "parquet"):
            from agentboundary.query.table_files import write_parquet, write_workbook

            def about() -> list[str]:
                return [printable(f"Asked: {_command_line()}"), *said()]

            return (write_workbook if layout == "xlsx" else write_parquet)(table(), about, output)
        with as_text(output) as text:
            if layout == "jsonl" and receipts:
                tables.write_receipts(receipts, text)
            else:
                _TEXT_WRITERS[layout](table(), text)
    return []


def _table_of(layout: str, matches: Iterable[Match], with_arguments: bool) -> tables.Table:
    return (tables.brief_table if layout == "table" else tables.full_table)(matches, with_arguments)


def _command_line() -> str:
    import shlex

    return shlex.join(["agentboundary", *sys.argv[1:]])
