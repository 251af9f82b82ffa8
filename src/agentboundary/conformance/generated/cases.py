"""Makes the cases of a seed, and shrinks and saves those that an implementation fails."""

import json
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from agentboundary._version import __version__
from agentboundary.conformance.protocol import Implementation, Unsupported
from agentboundary.conformance.runner import Result, refuse_unclaimed, run_scenario
from agentboundary.conformance.scenarios import PROFILES, Scenario
from agentboundary.errors import InputError, MissingExtraError

try:
    import hypothesis
    from hypothesis import strategies as st
except ImportError:
    raise MissingExtraError("run --generated", "generated") from None

from agentboundary.conformance.generated.choices import Choices, Document, Family
from agentboundary.conformance.generated.commitment_cases import COMMITMENT_FAMILIES
from agentboundary.conformance.generated.history_cases import HISTORY_FAMILIES
from agentboundary.conformance.generated.log_cases import LOG_FAMILIES
from agentboundary.conformance.generated.receipt_cases import RECEIPT_FAMILIES

FAMILIES = (*RECEIPT_FAMILIES, *LOG_FAMILIES, *HISTORY_FAMILIES, *COMMITMENT_FAMILIES)
FAILURES = Path("generated-failures")
MOST_SAVED = 5
_SHRINKING_TRIES, _SHRINKING_SECONDS = 1000, 20


class _StillFails(Exception):
    pass


class _OutOfTries(BaseException):
    """Not an `Exception`, which Hypothesis would take for a failure."""


class GeneratedCases:
    """Case n depends only on the seed, n and what the implementation claims, so it can be run alone."""

    def __init__(self, implementation: Implementation, count: int, seed: int | None) -> None:
        self._implementation, self._count = implementation, count
        self._seed = secrets.randbelow(10**6) if seed is None else seed
        self._saved: list[Path] = []
        self._origins: dict[str, Family] = {}
        self._claims = cache(self._is_claimed)
        self._families = [one for one in FAMILIES if all(map(self._claims, one.requirements + one.relies_on))]
        if not self._families:
            raise InputError("--generated: the cases are for verifiers, and this implementation claims none")

    def scenarios(self, is_wanted: Callable[[str], bool] = bool) -> Iterator[Scenario]:
        """The cases, less those whose names are not wanted. The families take turns."""
        for number in range(1, self._count + 1):
            family = self._families[(self._seed + number) % len(self._families)]
            if is_wanted(name := f"generated-{self._seed}-{number}-{family.name}"):
                self._origins[name] = family
                drawn: list[Scenario] = []
                self._explore(name, drawn.append)
                yield drawn[0]

    def save_failures(self, results: list[Result]) -> None:
        """Shrinks the first failure of each family, up to `MOST_SAVED`, and writes them as scenario files."""
        firsts: dict[str, Result] = {}
        for result in results:
            if result.wrong and (family := self._origins.get(result.scenario.name)):
                firsts.setdefault(family.name, result)
        for scenario in map(self._shrunk, list(firsts.values())[:MOST_SAVED]):
            FAILURES.mkdir(parents=True, exist_ok=True)
            scenario.path.write_text(json.dumps(scenario.document, indent=2) + "\n", encoding="ascii")
            self._saved.append(scenario.path)

    def lines(self) -> Iterator[str]:
        """Says how to repeat the cases, and where the failures are."""
        yield ""
        yield (
            f"To repeat the generated cases, pass --generated {self._count} --seed {self._seed}, "
            f"with agentboundary {__version__} and Hypothesis {hypothesis.__version__}. Add --name for one of them."
        )
        if self._saved:
            yield "These failures were shrunk, and each file fails by itself when it is given to `run`:"
            yield from (f"  {path}" for path in self._saved)

    def to_json(self) -> Document:
        made = {"count": self._count, "seed": self._seed, "hypothesis": hypothesis.__version__}
        return {"generated": made | {"saved": list(map(str, self._saved))}}

    def _shrunk(self, failure: Result) -> Scenario:
        failing, deadline, tries = [failure.scenario], time.monotonic() + _SHRINKING_SECONDS, 0

        def attempt(scenario: Scenario) -> None:
            nonlocal tries
            if (tries := tries + 1) > _SHRINKING_TRIES or time.monotonic() > deadline:
                raise _OutOfTries
            if run_scenario(scenario, self._implementation).status == failure.status:
                failing.append(scenario)
                raise _StillFails

        with suppress(_StillFails, _OutOfTries, hypothesis.errors.Flaky):
            self._explore(failure.scenario.name, attempt)
        return min(failing, key=lambda scenario: len(json.dumps(scenario.document)))

    def _explore(self, name: str, visit: Callable[[Scenario], None]) -> None:
        """Visits the case of that name and, if the visit raises, ever smaller ones of its family."""
        family = self._origins[name]
        rank = max(PROFILES.index(_citing(one).profile) for one in family.requirements)
        heading = {"name": name, "description": family.description, "requirements": list(family.requirements)}

        selection = ["--generated", str(self._count), "--seed", str(self._seed), "--name", name]

        def may_use(requirement: str) -> bool:
            return self._claims(requirement) and PROFILES.index(_citing(requirement).profile) <= rank

        @st.composite
        def documents(draw: st.DrawFn) -> Document | None:
            # Hypothesis starts with the simplest example, whatever the seed. This makes that one free.
            return family.build(Choices(draw, may_use)) if draw(st.booleans()) else None

        @hypothesis.seed(name)
        @hypothesis.settings(_settings())
        @hypothesis.given(documents())
        def explore(document: Document | None) -> None:
            if document:
                visit(Scenario(FAILURES / f"{name}.json", heading | document, selection))

        explore()

    def _is_claimed(self, requirement: str) -> bool:
        try:
            refuse_unclaimed(_citing(requirement), self._implementation.greeting)
        except Unsupported:
            return False
        return True


@cache
def _citing(requirement: str) -> Scenario:
    """A verifier's scenario that cites only this, by which to ask for its profile and whether it is claimed."""
    return Scenario(Path(), {"name": requirement, "requirements": [requirement], "log": {}, "expect": {}})


@cache
def _settings() -> hypothesis.settings:
    hypothesis.configuration.set_hypothesis_home_dir(_scratch().name)  # or it writes to the user's folder
    return hypothesis.settings(
        max_examples=2,
        derandomize=False,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        verbosity=hypothesis.Verbosity.quiet,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="agentboundary-")
