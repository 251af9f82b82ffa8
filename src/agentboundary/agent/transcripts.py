"""Keeps and records the transcripts of a run, at its end or, if it was killed, when its sandbox is next used."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from agentboundary._io.files import PRIVATE, make_folder, replacing
from agentboundary._version import __version__
from agentboundary.agent.home import AgentHome, Versions
from agentboundary.capture.tracker import notice
from agentboundary.errors import AgentBoundaryError
from agentboundary.locations import unkept_transcripts_note
from agentboundary.policy.actions import ALLOW, Policy
from agentboundary.receipt.sealing import EVERYTHING
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import Outcome
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.running import receipt_text
from agentboundary.sandbox.settings import Settings
from agentboundary.verifier.workspace import workspace_id

_TRANSCRIPT, HOOKS = "agent.transcript", "agent.hooks"
_OWN_RECORDS = Policy(
    {"name": "sandbox.agent", "version": "1", "rule": ALLOW, "capabilities": [HOOKS, _TRANSCRIPT]}
)


class RunStart(msgspec.Struct):
    """What must be known to find a run's transcripts. It is stored until they are kept."""

    profile: str
    agent: dict[str, str]
    pattern: str
    before: Versions


class RunRecords:
    """Writes the receipts that are about a run, and not about one of its calls."""

    def __init__(self, start: RunStart, boundary: Boundary, sandbox_id: str, project: Path) -> None:
        self._start, self._boundary, self._id, self._project = start, boundary, sandbox_id, project
        self._note = unkept_transcripts_note(sandbox_id)

    def note_start(self) -> None:
        make_folder(self._note.parent, 0o700)
        with replacing(self._note, PRIVATE) as file:
            file.write(json.dumps(msgspec.to_builtins(self._start)).encode())  # a name may not be UTF-8

    def record(self, capability: str, resource: str, arguments: dict[str, Any], outcome: Outcome) -> None:
        action = self._boundary.describe(
            capability,
            arguments | {"sandbox": self._id},
            system=workspace_id(self._project),
            environment="dev",
            name="agentboundary.agent",
            tool_version=__version__,
            resource_id=resource,
            not_secret=EVERYTHING,
        )
        self._boundary.record([(action, outcome)], _OWN_RECORDS)

    def keep_transcripts(self) -> tuple[list[Path], int]:
        """Returns the copies, and how many transcripts changed during the run."""
        home, copies = AgentHome(self._start.profile, self._project), []
        now = home.transcripts(self._start.pattern)
        changed = {path: version for path, version in now.items() if self._start.before.get(path) != version}
        for path, copy, digest, size in home.keep(changed, self._note.parent):
            arguments = {"path": receipt_text(path), "sha256": digest, "bytes": size}
            self.record(_TRANSCRIPT, receipt_text(path), arguments, Outcome(result_ref=f"sha256:{digest}"))
            copies.append(copy)
        self._note.unlink(missing_ok=True)
        with suppress(OSError):  # it holds copies
            self._note.parent.rmdir()
        return copies, len(changed)


def keep_after_kill(sandbox_id: str, is_own: bool = False) -> None:
    """Keeps the transcripts of a run that was killed. `is_own` says that this process holds the sandbox."""
    try:
        note, pending = unkept_transcripts_note(sandbox_id), Pending.open(sandbox_id)
        if not note.exists() or (pending.in_use and not is_own):
            return
        start = msgspec.convert(json.loads(note.read_bytes()), RunStart)
        settings = Settings.from_dict(pending.metadata)
        with Boundary(settings.ledger, actor=settings.actor, agent=start.agent) as boundary:
            copies, _ = RunRecords(start, boundary, sandbox_id, pending.source).keep_transcripts()
    except (AgentBoundaryError, OSError, ValueError) as error:  # the work can still be landed or dropped
        notice(f"The transcripts of the run that was killed could not be kept: {error}")
        return
    for copy in copies:
        notice(f"Kept a transcript of the run that was killed: {copy}")
