"""Formats a run as plain lines, since a table library takes longer to import than the run takes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from click import style

from agentboundary.conformance.advice import advice_for
from agentboundary.conformance.runner import ERROR, FAILED, PASSED, SKIPPED, Result
from agentboundary.conformance.summary import RunSummary
from agentboundary.text import counted, printable

_MARKS = {
    PASSED: ("pass", "green"),
    FAILED: ("FAIL", "red"),
    ERROR: ("ERROR", "red"),
    SKIPPED: ("skip", "yellow"),
}
_ROW = "{:<10}{:<12}{:>6}{:>8}{:>8}{:>8}{:>9}  {}"


def result_lines(result: Result, listed: bool, options: Sequence[str]) -> Iterator[str]:
    """Formats one result. `listed` says that the scenario is among the expected failures."""
    mark, colour = _MARKS[result.status]
    notes = list(result.failures)
    if listed and result.wrong:
        mark, colour, notes = "xfail", "yellow", []
    elif listed and result.status == PASSED:
        mark, colour, notes = "XPASS", "red", ["it passes now: take it off the list of expected failures"]
    cited = ", ".join(result.failing_requirements)
    yield f"{style(mark.ljust(5), colour)} {printable(result.scenario.name)}" + (
        f"  [{cited}]" if notes and cited else ""
    )
    for note in notes:
        yield f"        {printable(note, 600)}"
    if result.wrong and not listed:
        yield from (
            f"        {style(printable(line), dim=True)}" for line in advice_for(result, options).lines()
        )


def summary_lines(summary: RunSummary) -> Iterator[str]:
    reasons = Counter(
        (result.status == SKIPPED, result.reason) for result in summary.results if result.reason
    )
    if reasons:
        yield ""
    for (whole, reason), count in reasons.items():
        fate = "skipped" if whole else "checked in part"
        yield f"{counted(count, 'scenario')} {fate}: {printable(reason, 600)}"
    if summary.grades:
        yield ""
        yield style(
            _ROW.format("role", "profile", "level", "passed", "failed", "errors", "skipped", "failing"),
            bold=True,
        )
    for role, profile, level, *counts, failing in summary.grades:
        yield _ROW.format(role, profile, level or "none", *counts, ", ".join(failing)).rstrip()
    yield ""
    if summary.statement:
        yield summary.statement
        yield ""
    if excused := sum(map(summary.is_excused, summary.results)):
        yield f"{counted(excused, 'failure')} expected"
    yield summary.totals
