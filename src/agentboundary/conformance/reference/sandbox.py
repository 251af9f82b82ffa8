"""The sandbox role: the public `Sandbox`, with a throwaway key and state folder."""

import logging
import tempfile
from contextlib import ExitStack
from pathlib import Path

from agentboundary.conformance.protocol import ImplementationError, Message, Unsupported
from agentboundary.conformance.reference.user_folders import throwaway_user_folders
from agentboundary.conformance.scratch import scratch_folder
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.records import RECORD_POLICY
from agentboundary.sandbox import CommitConflictError, Sandbox, SandboxUnavailableError, unavailable_reason
from agentboundary.sandbox.filesystem.connection import keep_daemon


class SandboxRole:
    def __init__(self, runtime: str, image: str | None) -> None:
        self._runtime, self._image = runtime, image
        self._unavailable = unavailable_reason(runtime)
        self._sandbox: Sandbox | None = None
        self._cleanup = ExitStack()
        if self._unavailable is None:
            # Pending changes stay on the disk, as they do in real use. Only the ledgers go to memory.
            self._cleanup.enter_context(throwaway_user_folders(in_memory=False))
            self._ledgers = self._cleanup.enter_context(scratch_folder(in_memory=True))
            self._cleanup.enter_context(keep_daemon())
            # Notices are advice for a workspace's owner, so the suite hides them.
            notices, ignore = logging.getLogger("agentboundary.sandbox"), logging.NullHandler()
            notices.addHandler(ignore)
            self._cleanup.callback(notices.removeHandler, ignore)

    def ask(self, request: Message) -> Message:
        if self._unavailable:
            raise Unsupported(self._unavailable)
        if request["command"] == "open":
            self._open(request["workspace"], request["rules"])
            return {}
        if (sandbox := self._sandbox) is None:
            raise ImplementationError("no sandbox is open")
        match request["command"]:
            case "run":
                result = sandbox.run(request["script"], timeout=20)
                return {"stdout": result.stdout, "stderr": result.stderr, "exit_code": result.exit_code}
            case "diff":
                return {"changes": {c.path: str(c.kind) for c in sandbox.diff() if not c.is_directory}}
            case "commit":
                try:
                    sandbox.commit()
                except CommitConflictError:
                    return {"applied": False}
                return {"applied": True}
        self._destroy()
        return {"evidence": _evidence_in(sandbox.ledger)}

    def stop(self) -> None:
        with self._cleanup:
            self._destroy()

    def _open(self, workspace: str, rules: list[Message]) -> None:
        self._destroy()
        try:
            self._sandbox = Sandbox.from_local(
                workspace,
                None,
                rules,
                ledger=tempfile.mkdtemp(dir=self._ledgers),
                runtime=self._runtime,
                image=self._image,
                project_file=False,
            )
        except SandboxUnavailableError as error:  # some causes show only on trying
            self._unavailable = str(error)
            raise Unsupported(self._unavailable) from None

    def _destroy(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            sandbox.destroy()


def _evidence_in(ledger: Path) -> Message:
    """A ledger's records are part of its chain, so they go along as receipts, with their content as arguments."""
    with open_ledger(ledger) as reader:
        contents = [(record.receipt["receipt_id"], record.content) for record in reader.records]
        return {
            "receipts": list(reader.receipts(with_records=True)),
            "arguments": [
                {"receipt_id": key, "arguments": value} for key, value in (*contents, *reader.arguments())
            ],
            "policies": [*reader.policies, RECORD_POLICY],
        }
