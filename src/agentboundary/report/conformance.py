"""The page that `run --html` writes."""

from collections.abc import Collection, Iterable

from agentboundary._version import __version__
from agentboundary.conformance.requirements import requirements as specified
from agentboundary.conformance.runner import ERROR, SKIPPED, Result
from agentboundary.conformance.summary import RunSummary, level_name
from agentboundary.report.markup import Html, closing, opening, table, tag
from agentboundary.text import counted, printable

_HEADLINES = {0: ("Passed", "good", "✓"), 1: ("Failed", "bad", "✕"), 3: ("Incomplete", "warn", "!")}
_TONES = ("bad", "warn", "plain", "good")
_HOW_TO_READ = (
    "A level is reached when every scenario up to it passed, in that profile and in the role's profiles "
    "above it. A skipped scenario is not a wrong answer, but it never counts toward a level. "
    "One that a filter left out is counted as skipped here."
)


def conformance_page(summary: RunSummary) -> str:
    cited = {name for result in summary.results for name in result.scenario.requirements}
    cited |= {name for grade in summary.grades for name in grade.failing_requirements}
    requirements = _requirements(cited)
    grades = (
        (role, profile, tag("strong", level_name(level)), *counts, _links(failing, requirements))
        for role, profile, level, *counts, failing in summary.grades
    )
    worst_first = sorted(summary.results, key=lambda result: _TONES.index(_outcome(summary, result)[1]))
    statement = summary.statement or "This was not the whole bundled suite, so it supports no statement."
    label = "Search by name, outcome or requirement"
    search = (
        tag("input", type="search", placeholder=label, aria_label=label),
        tag("p", id="matches", role="status"),
    )
    headings = ("Role", "Profile", "Reached", "Passed", "Failed", "Errors", "Skipped", "Failing")
    body = tag(
        "main",
        _headline(summary),
        _section("Grades", table(headings, grades, id="grades"), tag("p", _HOW_TO_READ, class_="note")),
        _section("Statement", (tag("p", line) for line in statement.split("\n"))),
        _section(
            "Scenarios",
            tag("div", search, class_="toolbar"),
            table(
                ("Outcome", "Scenario", "Role", "Level", "Requirements"),
                (_row(summary, result, requirements) for result in worst_first),
                id="scenarios",
            ),
        ),
        _section("Requirements", tag("dl", requirements.values(), class_="facts"), id="requirements"),
    )
    title = f"{_HEADLINES[summary.exit_status][0]}: conformance of {summary.title}"
    return (
        opening(title, "style.css", "conformance.css", script="conformance.js")
        + body
        + closing("conformance.js")
    )


def _section(title: str, *content: object, **attributes: object) -> Html:
    return tag("section", tag("h2", title), content, **attributes)


def _headline(summary: RunSummary) -> Html:
    word, tone, sign = _HEADLINES[summary.exit_status]
    facts = [f"{summary.totals}."]
    if excused := sum(map(summary.is_excused, summary.results)):
        facts.append(f"{counted(excused, 'failure')} expected.")
    if surprises := sum(map(summary.passed_unexpectedly, summary.results)):
        facts.append(
            f"{counted(surprises, 'scenario')} passed although listed as failing, which fails the run."
        )
    words = tag(
        "div", tag("h1", word), tag("p", "Conformance of ", tag("bdi", summary.title), ": ", " ".join(facts))
    )
    return tag(
        "header",
        tag("div", tag("span", sign, class_=f"sign {tone}", aria_hidden="true"), words, class_="headline"),
        tag("p", f"Graded by agentboundary {__version__}. Exit status {summary.exit_status}.", class_="note"),
        class_="card",
    )


def _outcome(summary: RunSummary, result: Result) -> tuple[str, str, str]:
    """Its word, its tone and a remark. The tone is `bad` for exactly those that fail the run."""
    if summary.passed_unexpectedly(result):
        return "Failed", "bad", "unexpected pass"
    if summary.is_excused(result):
        return "Failed", "warn", "as expected"
    if result.wrong:
        return "Failed", "bad", "with an error" if result.status == ERROR else ""
    return ("Skipped", "plain", "") if result.status == SKIPPED else ("Passed", "good", "")


def _row(summary: RunSummary, result: Result, requirements: Collection[str]) -> tuple[object, ...]:
    scenario, (word, tone, remark) = result.scenario, _outcome(summary, result)
    failures = list(result.failures)
    if summary.passed_unexpectedly(result):
        failures.append("It passes now: take it off the list of expected failures.")
    story = [
        tag("strong", scenario.name),
        tag("div", scenario.description),
        *(tag("small", printable(failure, 600), class_="bad") for failure in failures),
        tag("small", printable(result.reason, 600)),
    ]
    outcome = tag("span", word, class_=f"badge {tone}"), " ", tag("small", remark)
    return outcome, story, scenario.role, scenario.level, _links(scenario.requirements, requirements)


def _links(names: Iterable[str], known: Collection[str]) -> list[object]:
    """A scenario of the user's own may cite an id that the specification does not have."""
    return [
        (", " if index else "", tag("a", name, href=f"#{name}") if name in known else name)
        for index, name in enumerate(names)
    ]


def _requirements(cited: Collection[str]) -> dict[str, Html]:
    """The first paragraph of each cited requirement, so that the links need no network."""
    found = {}
    for name, (words, page) in specified().items():
        if name in cited:
            parts = (tag("code", part) if n % 2 else part for n, part in enumerate(words.split("`")))
            found[name] = tag(
                "div", tag("dt", name), tag("dd", parts, tag("small", f"In full: {page}")), id=name
            )
    return found
