"""Answers one question, in SQL that both databases speak. `r` is a receipt, and `a` its arguments."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from weakref import finalize

from agentboundary.errors import InputError
from agentboundary.query.database import Database
from agentboundary.query.fields import CountedField, column_of
from agentboundary.query.members import members_of
from agentboundary.query.originals import LOCATION, Originals
from agentboundary.query.questions import REASONS, Match, Question
from agentboundary.query.rows import Row, row_of
from agentboundary.receipt.times import SECOND

_JOIN = "LEFT JOIN arguments a ON a.link = r.link"
_CELLS = ", ".join(map(column_of, Row._fields))
_WHY_ABSENT = (
    "CASE WHEN e.value IS NOT NULL THEN 'erased' WHEN s.id IS NOT NULL THEN 'altered' ELSE 'withheld' END"
)
_WHY_JOINS = """LEFT JOIN erased e ON e.value = lower(r.receipt_id)
    LEFT JOIN (SELECT DISTINCT receipt_id AS id FROM all_arguments) s ON s.id = lower(r.receipt_id)"""
_ALPHABETS = {"time": "[-+:.0-9TtZz]*", "receipt_id": "[-0-9A-Fa-f]*"}
"""These columns are slow to search, since no two cells are alike, and most texts cannot be in them."""
_ONLY_IN_BRIEF = r'^ |[:,"\\[\]…]|[eE]-?[0-9]'
"""The brief form of arguments spells these otherwise than JSON does. Any other text in it is in the JSON too."""
_FEW_ROWS, _MOST_ROWS = 2000, 2**62
_table_numbers = count()


class Answer:
    """It holds until the index catches up with the evidence."""

    def __init__(
        self, database: Database, originals: Originals, question: Question, unused: list[str], only: str = ""
    ) -> None:
        """Tables that are no longer needed are named in `unused`. `only` picks one receipt, or any copy of one."""
        self._database, self._originals, self._unused = database, originals, unused
        self._table = "all_receipts" if only else "receipts"
        origins = {one.origin or one.name for one in originals.files if one.kind == "receipts"}
        self._order = ["r.place"] if len(origins) == 1 else ["r.seconds", "r.fraction", "r.place"]
        self._needs_arguments = "what" in (*question.exact, *question.patterns)
        self._condition = only or " AND ".join(self._filters(question)) or "TRUE"
        if question.search:
            self._narrow_to(f"SELECT place FROM {self._new_table(self._holding(question.search))}")
        self._verdicts: str | None = None
        if question.where is not None:
            self._verdicts = self._judge(question.where)
            wanted = "<>" if question.undecided else "="
            self._narrow_to(f"SELECT place FROM {self._verdicts} WHERE verdict {wanted} 'true'")
        elif question.undecided:
            raise InputError("only a condition can leave receipts undecided, so give --where too")
        self._population = self._from()
        if question.sample:
            size, seed = question.sample
            rank = f"sha256({database.text(seed + ':')} || lower(r.receipt_id))"
            ranked = (
                f"SELECT r.place {self._from()} ORDER BY {rank}, r.identity LIMIT {min(size, _MOST_ROWS)}"
            )
            self._narrow_to(f"SELECT place FROM {self._new_table(ranked)}")

    @cached_property
    def total(self) -> int:
        return int(next(self._database.rows(f"SELECT count(*) {self._from()}"))[0])

    @cached_property
    def population(self) -> int:
        """The number of receipts from which a sample was drawn."""
        return int(next(self._database.rows(f"SELECT count(*) {self._population}"))[0])

    @cached_property
    def undecided(self) -> dict[str, int]:
        """On how many receipts the condition could not be evaluated, for each key of REASONS that applies."""
        if not self._verdicts:
            return {}
        found = dict(self._database.rows(f"SELECT verdict, count(*) FROM {self._verdicts} GROUP BY 1"))
        if "absent" in found:
            absent = f"r.place IN (SELECT place FROM {self._verdicts} WHERE verdict = 'absent')"
            sql = f"SELECT {_WHY_ABSENT}, count(*) FROM receipts r {_WHY_JOINS} WHERE {absent} GROUP BY 1"
            found |= dict(self._database.rows(sql))
        return {reason: found[reason] for reason in REASONS if reason in found}

    def matches(
        self, offset: int = 0, limit: int | None = None, *, newest_first: bool = False, in_full: bool = False
    ) -> Iterator[Match]:
        """In the ledger's own order, or by time if there are several ledgers."""
        order = ", ".join(column + " DESC" * newest_first for column in self._order)
        chosen = f"SELECT r.* {self._from()}"
        if offset or limit is not None:
            most = _MOST_ROWS if limit is None else min(limit, _MOST_ROWS)
            page = f"SELECT r.place {self._from()} ORDER BY {order} LIMIT {most} OFFSET {min(offset, _MOST_ROWS)}"
            chosen = f"SELECT * FROM {self._table} WHERE place IN ({page})"
        reasons: dict[int, str] | None = None
        # A few rows are quicker to read from the evidence than to pick out of every column of the index.
        is_read = in_full or (
            self._originals.are_plain and (self.total if limit is None else limit) <= _FEW_ROWS
        )
        sql = f"SELECT r.line, {LOCATION} {'' if is_read else ', ' + _CELLS} FROM ({chosen}) r {_JOIN} ORDER BY {order}"
        for cells in self._database.rows(sql):
            line, place, _, identity, stored_at, _ = cells[:6]
            absent, receipt, arguments = "", None, None
            if stored_at is None:
                reasons = self._unusual_absences(chosen) if reasons is None else reasons
                absent = reasons.get(place, "withheld")
            if is_read:
                receipt, record = self._originals.read(*cells[1:])
                arguments = record and record["arguments"]
                row = row_of(members_of(receipt), arguments, self._originals.late.get(identity))
            else:
                row = Row._make(cells[6:])
            file, line = self._originals.file_and_line(place, line)
            yield (
                Match(row, file, line, absent, receipt, arguments)
                if in_full
                else Match(row, file, line, absent)
            )

    def counts(self, names: Sequence[str]) -> list[tuple[tuple[str, ...], int]]:
        """How many receipts have each combination of those fields' values, the largest number first."""
        fields = [CountedField(name, self._database.reads_json) for name in names]
        found = Counter[tuple[str, ...]]()
        if all(field.sql for field in fields):
            columns = ", ".join(str(field.sql) for field in fields)
            source = self._from(with_arguments=any(field.reads_arguments for field in fields))
            groups = ", ".join(str(number + 1) for number in range(len(fields)))
            for *values, number in self._database.rows(
                f"SELECT {columns}, count(*) {source} GROUP BY {groups}"
            ):
                found[tuple(field.label(value) for field, value in zip(fields, values, strict=True))] += (
                    number
                )
        else:
            found.update(tuple(field.of(match) for field in fields) for match in self.matches(in_full=True))
        return sorted(found.items(), key=lambda item: (-item[1], item[0]))

    def period(self) -> tuple[int, int] | None:
        """The first and last second since 1970. A time in the first day of 1970 stands for an unknown one."""
        known = "(r.seconds < 0 OR r.seconds >= 86400)"
        first, last = next(
            self._database.rows(f"SELECT min(r.seconds), max(r.seconds) {self._from()} AND {known}")
        )
        return None if first is None else (first, last)

    def timeline(self, seconds: int) -> list[tuple[int, str, int]]:
        """The number of receipts with each outcome in each span of that length, by the span's start."""
        start = f"r.seconds - (r.seconds % {seconds:d} + {seconds:d}) % {seconds:d}"
        return list(
            self._database.rows(
                f"SELECT {start}, r.outcome, count(*) {self._from()} GROUP BY 1, 2 ORDER BY 1, 2"
            )
        )

    def _from(self, with_arguments: bool = False) -> str:
        join = _JOIN if with_arguments or self._needs_arguments else ""
        return f"FROM {self._table} r {join} WHERE {self._condition}"

    def _narrow_to(self, places: str) -> None:
        self._condition, self._needs_arguments = f"r.place IN ({places})", False

    def _filters(self, question: Question) -> Iterator[str]:
        text = self._database.text
        if not question.records:
            yield "NOT r.is_record"
        for name, values in question.exact.items():
            if values:
                yield f"{column_of(name)} IN ({', '.join(map(text, values))})"
        for name, patterns in question.patterns.items():
            if patterns:
                yield f"({' OR '.join(self._database.like(column_of(name), one) for one in patterns)})"
        for moment, sense in ((question.since, ""), (question.until, "NOT ")):
            if moment is not None:
                second, fraction = divmod(moment, SECOND)
                yield f"{sense}(r.seconds > {second} OR (r.seconds = {second} AND r.fraction >= {fraction}))"

    def _holding(self, text: str) -> str:
        """A query for the receipts that have the text in a cell or in their arguments."""

        def within(column: str, part: str = text) -> str:
            return f"instr(lower({column}), lower({self._database.text(part)})) > 0"

        names = [name for name in Row._fields[:-1] if re.fullmatch(_ALPHABETS.get(name, "(?s).*"), text)]
        in_cells = " OR ".join(within(column_of(name)) for name in names)
        as_json = json.dumps(text, ensure_ascii=False)[1:-1]
        in_arguments = f"{within('what')} OR {within('recorded', as_json)}"
        if re.search(_ONLY_IN_BRIEF, text):
            in_arguments += f" OR {within('brief')}"
        links = f"SELECT link FROM arguments WHERE {in_arguments}"
        chosen = f"SELECT r.place {self._from()}"
        return f"{chosen} AND ({in_cells}) UNION {chosen} AND r.link IN ({links})"

    def _judge(self, where: str) -> str:
        """Makes a table with a verdict for each receipt on which the condition is not false."""
        from agentboundary.policy.selection import Selection  # most questions need no CEL
        from agentboundary.query.narrowing import UNSETTLED, bounds_of

        database, selection = self._database, Selection(where)
        bounds = bounds_of(selection.tree, database.text) if database.reads_json else UNSETTLED
        reads = selection.reads_arguments
        cause = "CASE WHEN a.place IS NULL THEN 'absent' ELSE 'error' END" if reads else "'error'"
        columns = ", ".join(["r.*", f"{cause} AS cause", *(bounds.columns if reads else ())])
        values = (
            f"SELECT {columns} {self._from(with_arguments=reads)} AND {bounds.without_arguments} IS NOT FALSE"
        )
        judged = f"SELECT place, cause, {bounds.at_least} AS at_least, {bounds.at_most} AS at_most FROM ({values}) r"
        verdict = (
            "CASE WHEN at_least THEN 'true' WHEN at_least IS NULL AND at_most IS NULL THEN cause ELSE '' END"
        )
        # The limit keeps DuckDB from working out `at_most` once for the filter and again for the result.
        table = self._new_table(
            f"SELECT place, {verdict} AS verdict FROM ({judged} LIMIT {_MOST_ROWS}) j WHERE at_most IS NOT FALSE"
        )
        if not next(database.rows(f"SELECT count(*) FROM {table} WHERE verdict = ''"))[0]:
            return table
        places: dict[str, list[int]] = defaultdict(list)
        unsettled = f"r.place IN (SELECT place FROM {table} WHERE verdict = '')"
        for location in database.rows(
            f"SELECT {LOCATION} FROM receipts r {_JOIN} WHERE {unsettled} ORDER BY 1"
        ):
            if (found := selection.judge(*self._originals.read(*location))) != "false":
                places[found].append(location[0])
        database.run(f"DELETE FROM {table} WHERE verdict = ''")
        for result, own in places.items():
            database.run(f"INSERT INTO {table} SELECT value, '{result}' FROM ({database.values(own)}) v")
        return table

    def _unusual_absences(self, chosen: str) -> dict[int, str]:
        unusual = "a.place IS NULL AND (e.value IS NOT NULL OR s.id IS NOT NULL)"
        sql = f"SELECT r.place, {_WHY_ABSENT} FROM ({chosen}) r {_JOIN} {_WHY_JOINS} WHERE {unusual}"
        return dict(self._database.rows(sql))

    def _new_table(self, query: str) -> str:
        name = f"answer_{next(_table_numbers)}"
        self._database.run(f"CREATE TABLE {name} AS {query}")
        finalize(self, self._unused.append, name)
        return name
