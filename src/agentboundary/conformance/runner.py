"""Runs scenarios against an implementation."""

import importlib
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from agentboundary.conformance.expectations import AtLevel, Complaint, Unchecked
from agentboundary.conformance.protocol import Implementation, ImplementationError, Message, Unsupported
from agentboundary.conformance.scenarios import AUDIT, CANARY, Scenario
from agentboundary.errors import InputError

PASSED, FAILED, ERROR, SKIPPED = "passed", "failed", "error", "skipped"

_SECRET_VARIABLE = "CONFORMANCE_SECRET"


class Result(NamedTuple):
    scenario: Scenario
    status: str
    failures: tuple[str, ...] = ()
    failing_requirements: tuple[str, ...] = ()
    reason: str = ""
    """Why the scenario, or part of it, did not run."""
    blocked_level: int | None = None
    """The lowest level that the implementation cannot reach because of this result."""
    duration_ms: float = 0.0

    @property
    def wrong(self) -> bool:
        return self.status in (FAILED, ERROR)


@contextmanager
def started(command: str | None = None, timeout: float = 30) -> Iterator[Implementation]:
    """Starts the command, or our own implementation, with a secret in the environment for sandboxes to hide."""
    os.environ[_SECRET_VARIABLE] = f"{CANARY}-from-the-environment"
    try:
        implementation: Implementation  # importing only the one that is needed saves 5 to 11 ms
        if command is None:
            from agentboundary.conformance.reference import Reference

            implementation = Reference()
        else:
            from agentboundary.conformance.process import Program

            implementation = Program(command, timeout)
        with closing(implementation):
            yield implementation
    finally:
        os.environ.pop(_SECRET_VARIABLE, None)


def run_scenario(scenario: Scenario, implementation: Implementation) -> Result:
    begun = time.perf_counter()
    result = _play(scenario, implementation)
    return result._replace(duration_ms=round((time.perf_counter() - begun) * 1000, 2))


def _play(scenario: Scenario, implementation: Implementation) -> Result:
    complaints: list[Complaint] = []
    had_error = False
    try:
        refuse_unclaimed(scenario, implementation.greeting)
        kind = importlib.import_module(f"agentboundary.conformance.kinds.{scenario.kind}")
        for complaint in kind.play(scenario, implementation):
            complaints.append(complaint)
    except Unsupported as declined:
        complaints.append(Unchecked(scenario.level, str(declined)))
    except ImplementationError as error:
        had_error = True
        complaints.append(str(error))
    except InputError as error:
        raise InputError(f"{scenario.path}: {error}") from None

    faults = [AtLevel(scenario.level, c) if isinstance(c, str) else c for c in complaints]
    failures = [fault for fault in faults if isinstance(fault, AtLevel)]
    unchecked = [fault for fault in faults if isinstance(fault, Unchecked)]
    if failures:  # what went wrong before the implementation declined is still wrong
        status = ERROR if had_error else FAILED
    else:
        status = SKIPPED if any(part.level <= scenario.level for part in unchecked) else PASSED
    broken = (
        id_ for f in failures for id_ in ([f.requirement] if f.requirement else scenario.graded_requirements)
    )
    return Result(
        scenario,
        status,
        tuple(failure.message for failure in failures),
        tuple(dict.fromkeys(broken)),
        "; ".join(part.reason for part in unchecked),
        min((fault.level for fault in faults), default=None),
    )


def refuse_unclaimed(scenario: Scenario, greeting: Message) -> None:
    if scenario.role not in greeting["roles"]:
        raise Unsupported(f"the implementation does not take the {scenario.role} role")
    if scenario.profile == AUDIT and AUDIT not in greeting.get("features", ()):
        raise Unsupported(f"the implementation does not have the `{AUDIT}` feature")
    declined = set(greeting.get("declines", ()))
    if declined.intersection(scenario.requirements):
        raise Unsupported("the implementation declines the requirement")
    if "COND-3" in declined and scenario.has_conditions():
        raise Unsupported("the implementation declines conditions")
