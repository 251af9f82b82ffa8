"""Turns scenarios into plain JSON test vectors: a request of the protocol, its files, and the right answer."""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agentboundary._version import __version__
from agentboundary.conformance.big_integers import tagged
from agentboundary.conformance.expectations import field
from agentboundary.conformance.protocol import Implementation, Message
from agentboundary.conformance.reference import Reference
from agentboundary.conformance.requirements import requirements
from agentboundary.conformance.runner import PASSED, run_scenario
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError

_PATH_MEMBERS = ("log", "arguments", "policies", "ledger", "since", "witnessed", "trust", "workspace")
_FIXED_MEMBERS = ("arguments_hash", "policy.name", "policy.version", "policy.decision", "execution.status")


def make_vectors(scenarios: Iterable[Scenario]) -> dict[str, Any]:
    """The document of docs/vectors.md. A scenario that our own implementation fails is an error."""
    vectors = [_vector(scenario) for scenario in scenarios if _has_one_answer(scenario)]
    cited = {id_ for vector in vectors for id_ in vector["requirements"]}
    quotes = {id_: requirement.text for id_, requirement in requirements().items() if id_ in cited}
    return {"suite_version": __version__, "requirements": quotes, "vectors": vectors}


def _has_one_answer(scenario: Scenario) -> bool:
    if scenario.role == "verifier":
        return "failures_must_include" not in scenario.expect
    attempts = [*scenario.document.get("earlier", []), scenario.document.get("action", {})]
    # LIFE-4 leaves an emitter a choice when the arguments change.
    return scenario.role == "emitter" and not any("changed_arguments" in attempt for attempt in attempts)


def _vector(scenario: Scenario) -> dict[str, Any]:
    exchange = _Exchange(Reference())
    if (result := run_scenario(scenario, exchange)).status != PASSED:
        causes = "; ".join(result.failures) or result.reason
        raise InputError(f"{scenario.path}: this package does not pass it, so it gives no vector: {causes}")
    expected = exchange.reply
    if scenario.role == "emitter":
        expected = {"attempts": list(map(_fixed_part, expected["attempts"]))}
    return {
        "name": scenario.name,
        "description": scenario.description,
        "role": scenario.role,
        "profile": scenario.profile,
        "level": scenario.level,
        "requirements": scenario.requirements,
        "request": tagged(exchange.request),
        "files": exchange.files,
        "expected": expected,
    }


def _fixed_part(attempt: Message) -> Message:
    """What the specification fixes of an attempt's result, whatever the emitter's ids and error codes."""
    (receipt,) = attempt["receipts"]
    return {"calls": attempt["calls"], "receipt": {path: field(receipt, path) for path in _FIXED_MEMBERS}}


class _Exchange:
    """Passes a scenario's one request on, and keeps it with its files and its reply."""

    is_in_process = True

    def __init__(self, implementation: Implementation) -> None:
        self.greeting, self.close, self._ask = (
            implementation.greeting,
            implementation.close,
            implementation.ask,
        )
        self.request: Message = {}
        self.reply: Message = {}
        self.files: dict[str, Message] = {}

    def ask(self, request: Message) -> Message:
        self.request, self.reply = dict(request), self._ask(request)
        if request["command"] == "verify":
            self._take_files(
                Path(request["ledger"]).parent if "ledger" in request else Path(request["log"]).parents[1]
            )
        return self.reply

    def _take_files(self, root: Path) -> None:
        def relative(path: str | Path) -> str:
            return Path(path).relative_to(root).as_posix()

        self.request |= {name: relative(self.request[name]) for name in _PATH_MEMBERS if name in self.request}
        if "more" in self.request:
            self.request["more"] = list(map(relative, self.request["more"]))
        for file in filter(Path.is_file, sorted(root.rglob("*"))):
            data = file.read_bytes()
            try:
                self.files[relative(file)] = {"text": data.decode()}
            except UnicodeDecodeError:
                self.files[relative(file)] = {"base64": b64encode(data).decode()}
