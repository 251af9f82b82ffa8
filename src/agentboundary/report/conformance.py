"""The page that `run --html` writes."""

from agentboundary._version import __version__
from agentboundary.conformance.runner import ERROR, FAILED, PASSED, SKIPPED, Result
from agentboundary.conformance.summary import RunSummary, level_name
from agentboundary.report.markup import Html, document, search_box, table, tag
from agentboundary.text import printable

_OUTCOMES = {
    FAILED: ("wrong", "fail"),
    ERROR: ("error", "fail"),
    SKIPPED: ("skipped", "skip"),
    PASSED: ("passed", "pass"),
}
_HOW_TO_READ = (
    "A level is reached when every scenario up to it passed, in that profile and in the role's profiles "
    "above it. A skipped scenario is not a wrong answer, but it never counts toward a level."
)


def conformance_page(summary: RunSummary) -> str:
    title = f"Conformance of {summary.title}"
    grades = (
        (role, profile, tag("strong", level_name(level)), *counts, ", ".join(failing))
        for role, profile, level, *counts, failing in summary.grades
    )
    worst_first = sorted(summary.results, key=lambda result: list(_OUTCOMES).index(result.status))
    statement = summary.statement or "This was not the whole bundled suite, so it supports no statement."
    return document(
        title,
        tag("h1", title),
        tag("p", f"{summary.totals}. Graded by agentboundary {__version__}."),
        table(("Role", "Profile", "Reached", "Passed", "Wrong", "Errors", "Skipped", "Failing"), grades),
        tag("p", _HOW_TO_READ),
        tag("h2", "Statement"),
        (tag("p", line) for line in statement.split("\n")),
        tag("h2", "Scenarios"),
        search_box("scenarios", "Search by name, outcome or requirement"),
        table(
            ("Outcome", "Scenario", "Role", "Level", "Requirements"),
            (_row(summary, result) for result in worst_first),
            id="scenarios",
        ),
    )


def _row(summary: RunSummary, result: Result) -> tuple[Html, list[Html], str, int, str]:
    scenario = result.scenario
    outcome, colour = _OUTCOMES[result.status]
    listed = " (listed as an expected failure)" if scenario.name in summary.expected_failures else ""
    story = [
        tag("strong", scenario.name + listed),
        tag("div", scenario.description),
        *(tag("div", printable(failure, 600), class_="fail") for failure in result.failures),
        tag("div", printable(result.reason, 600), class_="skip"),
    ]
    cited = ", ".join(scenario.requirements)
    return tag("span", outcome, class_=colour), story, scenario.role, scenario.level, cited
