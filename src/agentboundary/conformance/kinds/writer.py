"""Has a writer work on one ledger, step by step, and checks what each step leaves."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentboundary.conformance.attempts import attempts_of
from agentboundary.conformance.evidence import EvidenceFiles
from agentboundary.conformance.expectations import shown
from agentboundary.conformance.protocol import Implementation, Message, is_in_process
from agentboundary.conformance.scenario_keys import KEYS, cosigned
from agentboundary.conformance.scenarios import Scenario
from agentboundary.conformance.scratch import scratch_folder
from agentboundary.conformance.signed_evidence import LedgerFixture
from agentboundary.conformance.written_evidence import (
    action_ids,
    compare_texts,
    files_at,
    form_faults,
)
from agentboundary.errors import InputError
from agentboundary.ledger import layout
from agentboundary.policy.actions import ALLOW, load_policies
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.verification import verify

_OPERATIONS = ("append", "rotate", "export", "prove", "erase", "archive")
_END_OF_TIME = "2200-01-01T00:00:00Z"
_KEY = KEYS["holder"]
_PRIVATE_TEXT = _KEY.encode().strip().split(b"+", 4)[-1].decode()


def play(scenario: Scenario, implementation: Implementation) -> Iterator[str]:
    with scratch_folder(in_memory=is_in_process(implementation)) as root:
        session = _Session(scenario, implementation, root)
        for number, step in enumerate(scenario.document["writer"]["steps"], 1):
            if complaints := list(session.take(step)):
                yield from (f"step {number}: {complaint}" for complaint in complaints)
                return  # the next steps count on this one


class _Session:
    def __init__(self, scenario: Scenario, implementation: Implementation, root: Path) -> None:
        self._scenario, self._implementation, self._root = scenario, implementation, root
        self._ledger, self._segments = root / "evidence", root / "segments"
        self._key_file, self._kept = root / "keys" / "signing-key", root / "kept-checkpoint"
        self._segments.mkdir()
        self._key_file.parent.mkdir(0o700)
        self._key_file.touch(0o600)
        self._key_file.write_bytes(_KEY.encode())
        self._ids: list[str] = []
        self._actions = 0
        if "log" in scenario.document:
            LedgerFixture(scenario).write(self._ledger)
            self._actions = len(scenario.document["log"]["actions"])
            self._keep()

    def take(self, step: dict[str, Any]) -> Iterator[str]:
        if "tamper" in step:
            self._tamper(step["tamper"])
            return
        operation = next(name for name in _OPERATIONS if name in step)
        request = self._request(operation, step)
        before = files_at(self._ledger).get(layout.CHECKPOINT)
        reply = self._implementation.ask(request)
        if "refused" in reply:
            if "refusal" not in step:
                yield f"it refused: {reply['refused']}"
            elif reply["calls"]:
                yield "it refused, and yet the tool was called"
            elif files_at(self._ledger).get(layout.CHECKPOINT) != before:
                yield "it refused, and yet it signed"
            return
        if step.get("refusal") == "required":
            yield "it did not refuse"
            return
        if operation == "append":
            yield from self._compare_calls(request, reply["calls"])
        if operation == "rotate":
            yield from self._key_faults()
        elif "to" in request:
            yield from self._handover_faults(Path(request["to"]), step)
        else:
            yield from self._ledger_faults(step, is_dead=request.get("dies", False))

    def _request(self, operation: str, step: dict[str, Any]) -> Message:
        request: Message = {"command": "write", "operation": operation}
        request |= {"ledger": str(self._ledger), "key_file": str(self._key_file)}
        options = dict(step[operation])
        if "action" in options:
            if (number := options.pop("action")) > len(self._ids):
                raise InputError(f"{operation}: the ledger has no action {number}")
            options["receipt_id"] = self._ids[number - 1]
        match operation:
            case "append":
                attempts = attempts_of(self._scenario, options.pop("actions"))
                for attempt in attempts:
                    del attempt["receipt_id"]
                request |= {"policies": self._scenario.setup.get("policies", []), "attempts": attempts}
            case "export" | "prove":
                target = self._root / ("evidence.zip" if operation == "export" else "evidence.tlog-proof")
                target.unlink(missing_ok=True)
                request["to"] = str(target)
            case "erase":
                request |= {"fields": [], "reason": "asked for", "by": "user:privacy-officer"}
                request["segments"] = str(self._segments)
            case "archive":
                request |= {"before": _END_OF_TIME, "segments": str(self._segments)}
        return request | options

    def _tamper(self, edits: list[dict[str, Any]]) -> None:
        evidence = EvidenceFiles(dict(before := files_at(self._ledger)))
        for edit in edits:
            if edit["op"] == "cosign":
                evidence.files[layout.CHECKPOINT] = cosigned(evidence.files[layout.CHECKPOINT], edit["key"])
            else:
                evidence.apply(edit)
        for name in before.keys() - evidence.files.keys():
            (self._ledger / name).unlink()
        EvidenceFiles(dict(evidence.files.items() - before.items())).write(self._ledger)

    def _compare_calls(self, request: Message, calls: list[Any]) -> Iterator[str]:
        attempts = request["attempts"] * request.get("writers", 1)
        self._actions += len(attempts)
        policies, wanted = load_policies(request["policies"]), []
        for attempt in attempts:
            text = canonical_json(attempt["arguments"])
            if policies.evaluate(attempt["tool"]["capability"], parse_arguments(text))[1] == ALLOW:
                wanted.append(text)
        if sorted(map(canonical_json, calls)) != sorted(wanted):
            yield f"the tool got {shown(calls)}, not {shown(list(map(parse_arguments, wanted)))}"

    def _key_faults(self) -> Iterator[str]:
        for name, content in files_at(self._key_file.parent).items():
            if _PRIVATE_TEXT.encode() in content:
                yield f"{name} still holds the retired key"

    def _ledger_faults(self, step: dict[str, Any], is_dead: bool) -> Iterator[str]:
        files = files_at(self._ledger)
        if not is_dead:  # a kill may leave anything, as long as the next writer mends it
            yield from form_faults(files, wants_format_2=self._scenario.profile == "format-2")
            segments = sorted(self._segments.glob("*.zip"))
            yield from self._verify([self._ledger, *segments], step, self._actions)
            self._keep()
        for name, content in files_at(self._segments).items():
            files[f"segments/{name}"] = content
        yield from compare_texts(files, step.get("holds", {}), step.get("lacks", []))
        if any(_PRIVATE_TEXT.encode() in content for content in files.values()):
            yield "the ledger holds the private key"

    def _handover_faults(self, path: Path, step: dict[str, Any]) -> Iterator[str]:
        if not path.is_file():
            yield f"it did not write {path.name}"
            return
        yield from self._verify([path], step, 1 if "prove" in step else self._actions)
        yield from compare_texts(files_at(path), step.get("holds", {}), step.get("lacks", []))

    def _verify(self, paths: list[Path], step: dict[str, Any], actions: int) -> Iterator[str]:
        since = self._kept if self._kept.exists() and "prove" not in step else None
        try:
            report = verify(paths, keys=str(_KEY.verifier), level=step.get("level", 4), since=since)
        except InputError as error:
            yield f"what it wrote cannot be read: {error}"
            return
        if report.verdict != "verified":
            causes = [f"{one.code}: {one.message}" for one in report.findings if one.severity == "fail"]
            yield from causes or [
                f"what it wrote is {report.verdict}: {'; '.join(report.incomplete_because)}"
            ]
        elif report.receipts != actions:
            yield f"there are receipts of {report.receipts} actions, not of {actions}"

    def _keep(self) -> None:
        """Keeps the checkpoint, which every later state has to extend, and the ids of new actions."""
        files = files_at(self._ledger)
        if layout.CHECKPOINT in files:
            self._kept.write_bytes(files[layout.CHECKPOINT])
        self._ids += [one for one in action_ids(files) if one not in self._ids]
