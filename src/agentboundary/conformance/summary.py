"""Sums up one run, for every form of output."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentboundary._io.documents import read_document
from agentboundary._version import __version__
from agentboundary.conformance.advice import advice_for
from agentboundary.conformance.grades import grade_results
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.runner import PASSED, SKIPPED, Result
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError
from agentboundary.text import printable


class RunSummary:
    def __init__(
        self,
        greeting: Message,
        suite: list[Scenario],
        results: list[Result],
        *,
        expected_failures: frozenset[str] = frozenset(),
        bundled: bool = False,
        options: Sequence[str] = (),
    ) -> None:
        """`options` are those of `run` that chose the implementation."""
        self.options = options
        self.implementation: dict[str, str] = greeting["implementation"]
        self.title = printable(f"{self.implementation['name']} {self.implementation['version']}", 120)
        self.results = results
        self.expected_failures = expected_failures
        self.passed = sum(result.status == PASSED for result in results)
        self.failed = sum(result.wrong for result in results)
        self.skipped = sum(result.status == SKIPPED for result in results)
        self.totals = f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"
        roles = {result.scenario.role for result in results} & set(greeting["roles"])
        self.grades = [grade for grade in grade_results(suite, results) if grade.role in roles]
        self.statement = self._statement(len(suite)) if bundled and len(results) == len(suite) else None

    def is_excused(self, result: Result) -> bool:
        return result.wrong and result.scenario.name in self.expected_failures

    def passed_unexpectedly(self, result: Result) -> bool:
        return result.status == PASSED and result.scenario.name in self.expected_failures

    @property
    def exit_status(self) -> int:
        if any((r.wrong and not self.is_excused(r)) or self.passed_unexpectedly(r) for r in self.results):
            return 1
        return 3 if self.skipped == len(self.results) else 0

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "failed": self.failed,
            "skipped": self.skipped,
            "implementation": self.implementation,
            "suite_version": __version__,
            "grades": [grade._asdict() for grade in self.grades],
            "statement": self.statement,
            "unexpected_passes": [r.scenario.name for r in self.results if self.passed_unexpectedly(r)],
            "results": [
                {
                    "scenario": result.scenario.name,
                    "passed": result.status == PASSED,
                    "failures": list(result.failures),
                    "duration_ms": result.duration_ms,
                    "status": result.status,
                    "reason": result.reason,
                    "expected_failure": result.scenario.name in self.expected_failures,
                    "role": result.scenario.role,
                    "level": result.scenario.level,
                    "profile": result.scenario.profile,
                    "requirements": result.scenario.requirements,
                }
                | (advice_for(result, self.options)._asdict() if result.wrong else {})
                for result in self.results
            ],
        }

    def _statement(self, total: int) -> str:
        lines = [
            f"{self.title} was graded by the agentboundary {__version__} conformance suite. "
            f"Of {total} scenarios: {self.totals}."
        ]
        for role in dict.fromkeys(grade.role for grade in self.grades):
            own = [grade for grade in self.grades if grade.role == role]
            levels = [level_name(own[0].level) + (f" on {own[0].profile}" if len(own) > 1 else "")]
            levels += [f"{level_name(grade.level)} with {grade.profile}" for grade in own[1:]]
            failing = ", ".join(dict.fromkeys(id_ for grade in own for id_ in grade.failing_requirements))
            lines.append(
                f"- {role.title()}: {', '.join(levels)}." + (f" Fails {failing}." if failing else "")
            )
        return "\n".join(lines)


def level_name(level: int) -> str:
    return f"Level {level}" if level else "no level"


def read_expected_failures(path: Path, suite: list[Scenario]) -> frozenset[str]:
    """Reads one scenario name from each line. `#` starts a comment, and an unknown name is an error."""
    known = {scenario.name for scenario in suite}
    names = set()
    for number, line in enumerate(read_document(path).splitlines(), 1):
        if b"\0" in line:
            raise InputError(f"{path}:{number}: not UTF-8 text; save the file as UTF-8")
        if name := line.partition(b"#")[0].decode(errors="replace").strip():
            if name not in known:
                raise InputError(f"{path}:{number}: no scenario is named {printable(name, 120)}")
            names.add(name)
    return frozenset(names)
