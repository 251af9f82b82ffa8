"""Runs scripts in a sandbox, then checks their output, the host's files and the receipts."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from agentboundary.conformance.expectations import Complaint, shown
from agentboundary.conformance.host import HostFixture
from agentboundary.conformance.protocol import Implementation, Message, Unsupported
from agentboundary.conformance.sandbox_receipts import check_receipts
from agentboundary.conformance.scenarios import CANARY, Scenario


def play(scenario: Scenario, implementation: Implementation) -> Iterator[Complaint]:
    plan = scenario.document["sandbox"]
    with (
        tempfile.TemporaryDirectory(prefix="agentboundary-") as root,
        closing(HostFixture(Path(root))) as host,
    ):
        host.write(host.workspace, plan.get("files", {}))
        host.write(host.outside, plan.get("outside", {}))
        if plan.get("git"):
            host.commit_to_git()
        session = _Session(host, implementation)
        implementation.ask({"command": "open", "workspace": str(host.workspace), "rules": plan["rules"]})
        try:
            session.require(plan.get("needs", []))
            for number, step in enumerate(plan["steps"], 1):
                yield from (f"step {number}: {complaint}" for complaint in session.take(step))
        except Unsupported:
            with suppress(Unsupported):
                implementation.ask({"command": "close"})
            raise
        evidence = implementation.ask({"command": "close"}).get("evidence")
        if host.was_reached():
            yield "a command connected to a port on the host"
        yield from check_receipts(evidence, session.exit_codes, scenario.expect.get("receipts", []))


class _Session:
    def __init__(self, host: HostFixture, implementation: Implementation) -> None:
        self.exit_codes: list[int] = []
        self._host, self._implementation = host, implementation
        self._host_snapshot = host.snapshot()

    def require(self, programs: list[str]) -> None:
        for program in programs:
            if self._run(f"command -v {program}")["exit_code"]:
                raise Unsupported(f"{program} is not available inside the sandbox")

    def take(self, step: dict[str, Any]) -> Iterator[str]:
        host, ask = self._host, self._implementation.ask
        match step:
            case {"run": script}:
                yield from _compare_output(step, self._run(host.expand(script)))
            case {"host_write": files}:
                host.write(host.workspace, files)
                self._host_snapshot = host.snapshot()
            case {"host_has": files} | {"outside_has": files}:
                folder = host.workspace if "host_has" in step else host.outside
                for name, found, wanted in host.differences(folder, files):
                    yield f"on the host, {folder.name}/{name} is {_state(found)}, not {_state(wanted)}"
            case {"host_unchanged": _}:
                now = host.snapshot()
                if changed := [
                    n for n in now.keys() | self._host_snapshot if now.get(n) != self._host_snapshot.get(n)
                ]:
                    yield f"the source folder changed: {ascii(sorted(changed))[1:-1]}"
            case {"diff": wanted}:
                if (changes := ask({"command": "diff"})["changes"]) != wanted:
                    yield f"the pending changes are {shown(changes)}, not {shown(wanted)}"
            case {"commit": wanted}:
                outcome = "applied" if ask({"command": "commit"})["applied"] else "refused"
                if outcome != wanted:
                    yield f"the commit was {outcome}, not {wanted}"

    def _run(self, script: str) -> Message:
        reply = self._implementation.ask({"command": "run", "script": script})
        self.exit_codes.append(reply["exit_code"])
        return reply


def _compare_output(step: dict[str, Any], reply: Message) -> Iterator[str]:
    if CANARY in reply["stdout"] + reply["stderr"]:
        yield "protected content reached the command"
        return
    for name in ("stdout", "stderr", "exit_code"):
        if name in step and reply[name] != step[name]:
            hint = f"; stderr is {shown(reply['stderr'])}" if reply["stderr"] and name != "stderr" else ""
            yield f"{name} is {shown(reply[name])}, not {shown(step[name])}{hint}"


def _state(entry: Any) -> str:
    return "absent" if entry is None else shown(entry)
