"""Writes the audit report: one file that holds the views, the summary and the receipts."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TextIO

import msgspec
from zlib_ng import zlib_ng

from agentboundary.ledger.late_outcomes import INTERRUPTED, LateOutcome, is_interrupted
from agentboundary.query.members import members_in, receipt_in
from agentboundary.query.rows import LateEnding, row_of
from agentboundary.receipt.builder import Receipt
from agentboundary.report.arguments import NOT_ASKED_FOR, ChosenArguments, Shown
from agentboundary.report.browser_rows import BrowserRow, invalid_row, valid_row, votes_of
from agentboundary.report.leads import follow_findings, marks_of
from agentboundary.report.markup import Html, closing, opening, tag
from agentboundary.report.selection import MOST_RECEIPTS, ChosenReceipts
from agentboundary.report.spool import INVALID, Spool
from agentboundary.report.summary import summarize
from agentboundary.verifier.result import Report

_BLOCK_RECEIPTS, _BLOCK_BYTES = 1000, 4 * 2**20
_COMPRESSION = 3
_TEXT_LEFT_OUT = "Its text could hold anything, so it goes into this file only with --html-openings."


def write_page(
    output: TextIO, report: Report, paths: Sequence[str], spool: Spool, most: int = MOST_RECEIPTS
) -> None:
    """`spool` must have been the observer of the `verify` that gave this report."""
    trails = follow_findings(report.findings, spool)
    marks = marks_of(trails.values())
    selection = ChosenReceipts(spool, set(map(int, marks)), most)
    arguments = ChosenArguments(spool, selection.arguments_hashes)
    summary = summarize(report, paths, spool, trails)
    summary["holds"] = (
        "private values" if spool.has_openings else "arguments" if spool.has_arguments else None
    )
    contents = {
        "summary": summary,
        "fields": BrowserRow.__struct_fields__,
        "absent": selection.absent,
        "arguments_left_out": len(arguments.left_out),
        "arguments_note": "" if spool.has_arguments else NOT_ASKED_FOR,
    }
    verdict = report.verdict.capitalize()
    output.write(
        opening(f"{verdict}: agent activity report", "style.css", "evidence.css", script="report.js")
    )
    # A mail program's preview runs no scripts.
    advice = tag("p", "Open this file in a web browser to see the findings and the receipts.")
    output.write(
        tag("main", tag("noscript", tag("section", tag("h1", verdict), tag("p", report.meaning), advice)))
    )
    advice = tag(
        "p", "Anyone can edit a web page. To rely on this result, run the verifier on the evidence yourself."
    )
    output.write(tag("footer", advice, class_="note"))
    text = json.dumps(contents).replace("<", "\\u003c")
    output.write(tag("script", Html(text), type="application/json", id="contents"))
    with ThreadPoolExecutor(1) as thread:  # it packs one block while the next is made
        written = thread.submit(output.flush)
        for block in _blocks(spool, selection, arguments, marks, _LateEndings(report)):
            parts = list(map(msgspec.json.encode, zip(*block, strict=True)))
            written.result()
            written = thread.submit(_write_block, output, parts)
        written.result()
    output.write(closing("report.js"))


def _write_block(output: TextIO, parts: Sequence[bytes]) -> None:
    packed = [zlib_ng.compress(part, _COMPRESSION) for part in parts]
    for name, part in zip(("rows", "details", "arguments"), packed, strict=True):
        output.write(
            "\n" + tag("script", Html(base64.b64encode(part).decode()), type="text/plain", class_=name)
        )


class _LateEndings:
    """The late outcomes that the verifier found. Each counts only in its own ledger."""

    def __init__(self, report: Report) -> None:
        self._found: dict[tuple[str, str], tuple[tuple[str, ...], LateEnding]] = {}
        for ledger in report.ledgers:
            for data in (
                one for part in ledger.sections if part.name == "late_outcomes" for one in part.data
            ):
                late = LateOutcome(
                    **{name: data[name] for name in LateOutcome.__struct_fields__ if name in data}
                )
                ending = LateEnding(late, data["time"])
                self._found.setdefault((late.receipt_id, late.receipt_hash), (tuple(ledger.paths), ending))

    def of(self, receipt: Receipt, file: str) -> LateEnding | None:
        paths, ending = self._found.get((receipt["receipt_id"], receipt["receipt_hash"]), ((), None))
        return ending if file.startswith(paths) and is_interrupted(receipt) else None


def _blocks(
    spool: Spool,
    selection: ChosenReceipts,
    arguments: ChosenArguments,
    marks: Mapping[str, str],
    late: _LateEndings,
) -> Iterator[list[tuple[BrowserRow, Any, str | None]]]:
    """Receipts in groups, of which a browser unpacks the details only when it needs one."""
    block, size, nothing = [], 0, Shown()
    for number, entry, checked in spool.receipts(selection.numbers):
        key, shown, votes = str(number), nothing, list[Any]()
        text: str | None = checked.decode(errors="replace").strip()
        file, line = spool.circumstances.locate(entry.place)
        if entry.outcome == INVALID:
            row = invalid_row(key, marks.get(key, ""), entry, checked)
            if not spool.has_openings:
                text, shown = None, Shown(note=_TEXT_LEFT_OUT)
        else:
            receipt = members_in(checked)
            ending = (
                late.of(receipt_in(checked), file) if receipt.execution.error_code == INTERRUPTED else None
            )
            shown = arguments.of(entry) if spool.has_arguments else shown
            row = valid_row(
                key,
                marks.get(key, ""),
                entry,
                row_of(receipt, shown.value, ending),
            )
            votes = votes_of(receipt, entry.votes) if entry.votes else votes
        row.is_action = entry.role == "action"
        block.append(
            (row, (text, shown.note, votes, file.encode(errors="replace").decode(), line), shown.text)
        )
        size += len(checked) + len(shown.text or "")
        if len(block) == _BLOCK_RECEIPTS or size >= _BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block
