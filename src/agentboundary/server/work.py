"""The calls on what a sandbox sees and has changed."""

import os
from collections.abc import Iterator

from agentboundary.errors import AgentBoundaryError
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import trees, wire
from agentboundary.sandbox import errors
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.review import relative_path
from agentboundary.sandbox.core import Sandbox
from agentboundary.server import admission
from agentboundary.server.callers import Caller
from agentboundary.server.codebases import Codebases, required
from agentboundary.server.config import Config
from agentboundary.server.sandboxes import Hosted, Sandboxes, log
from agentboundary.server.shelf import within_size


class Work:
    def __init__(self, sandboxes: Sandboxes, codebases: Codebases, config: Config) -> None:
        self._sandboxes, self._codebases, self._config = sandboxes, codebases, config

    def read_sandbox_file(self, caller: Caller, request: pb.SandboxFileRequest) -> Iterator[pb.FileChunk]:
        required(path=request.path)
        with self._sandboxes.held(self._usable(caller, request.sandbox_id)) as sandbox:
            data = sandbox.read_file_bytes(request.path, limit=self._config.limits.file_size)
        return (pb.FileChunk(data=piece) for piece in wire.pieces(data))

    def write_sandbox_file(self, caller: Caller, requests: Iterator[pb.SandboxFileRequest]) -> pb.Empty:
        head = next(requests, pb.SandboxFileRequest())
        hosted = self._usable(caller, head.sandbox_id)
        required(path=head.path)
        if hosted.has_expired:
            raise errors.SandboxNotRunningError(hosted.id, "expired")
        pieces = (request.data for part in ([head], requests) for request in part)
        data = b"".join(within_size(pieces, self._config.limits.file_size, head.total_size))
        with self._sandboxes.held(hosted) as sandbox:
            sandbox.write_file(head.path, data)
        return pb.Empty()

    def list_sandbox_files(
        self, caller: Caller, request: pb.ListSandboxFilesRequest
    ) -> pb.ListSandboxFilesResponse:
        with self._sandboxes.held(self._usable(caller, request.sandbox_id)) as sandbox:
            paths = sandbox.list_files(request.path, request.recursive)
        return pb.ListSandboxFilesResponse(paths=map(wire.text, paths))

    def explain(self, caller: Caller, request: pb.SandboxFileRequest) -> pb.Explanation:
        with self._sandboxes.held(self._sandboxes.find(caller, request.sandbox_id)) as sandbox:
            access = sandbox.explain(trees.checked_path(request.path) + "/" * request.path.endswith("/"))
        return pb.Explanation(
            path=access.path,
            permission=wire.number(access.permission),
            rule=wire.rule_message(access.rule) if access.rule else None,
            reason=access.reason,
            overruled=map(wire.rule_message, access.overruled),
        )

    def list_denials(self, caller: Caller, request: pb.SandboxRequest) -> pb.ListDenialsResponse:
        denials = [
            pb.Denial(capability=capability, resource=wire.text(resource), times=min(times, 2**31 - 1))
            for capability, resource, times in self._sandboxes.find(
                caller, request.sandbox_id
            ).embedded.denials
        ]
        return pb.ListDenialsResponse(denials=denials)

    def diff(self, caller: Caller, request: pb.ChangesRequest) -> pb.Changes:
        with self._sandboxes.held(self._sandboxes.find(caller, request.sandbox_id)) as sandbox:
            return wire.changes_message(sandbox.diff(_paths(request)))

    def patch(self, caller: Caller, request: pb.ChangesRequest) -> Iterator[pb.FileChunk]:
        with self._sandboxes.held(self._sandboxes.find(caller, request.sandbox_id)) as sandbox:
            data = sandbox.patch(_paths(request))
        return (pb.FileChunk(data=piece) for piece in wire.pieces(data))

    def commit(self, caller: Caller, request: pb.ChangesRequest) -> pb.Changes:
        hosted, paths = self._sandboxes.find(caller, request.sandbox_id), _paths(request)
        with self._sandboxes.held(hosted) as sandbox:
            return wire.changes_message(
                self._commit(hosted, sandbox, sandbox.diff(paths), paths, request.force)
            )

    def discard(self, caller: Caller, request: pb.ChangesRequest) -> pb.Changes:
        with self._sandboxes.held(self._sandboxes.find(caller, request.sandbox_id)) as sandbox:
            return wire.changes_message(sandbox.discard(_paths(request)))

    def commit_automatically(self, hosted: Hosted) -> str | None:
        """Lands what does not conflict. Returns a sentence on anything that stays pending."""
        if not self._config.auto_commit or hosted.request.manual_commit:
            return None
        try:
            with self._sandboxes.held(hosted) as sandbox:
                changes = sandbox.diff()
                conflicts = [change.path for change in changes if change.conflict]
                if clear := [c for c in changes if not any(_overlap(c.path, path) for path in conflicts)]:
                    self._commit(
                        hosted, sandbox, clear, [c.path for c in clear] if conflicts else None, False
                    )
        except errors.SandboxNotFoundError:
            return None
        except AgentBoundaryError as error:
            trouble = f"not committed: {error}"
        else:
            if not conflicts:
                return None
            shown = ", ".join(repr(wire.text(path)) for path in conflicts[:10])
            trouble = f"not committed, since the codebase changed there too: {shown}"
        log.warning("%s: %s", hosted.id, trouble)
        return trouble

    def _commit(
        self, hosted: Hosted, sandbox: Sandbox, expected: list[Change], paths: list[str] | None, force: bool
    ) -> list[Change]:
        codebase_id = hosted.description.codebase_id
        changes = self._codebases.shelf(codebase_id).commit(
            expected, lambda: sandbox.commit(paths, force=force)
        )
        if changes:
            self._codebases.mark_changed(codebase_id)
        return changes

    def _usable(self, caller: Caller, sandbox_id: str) -> Hosted:
        """The file methods start a stopped sandbox for a moment."""
        hosted = self._sandboxes.find(caller, sandbox_id)
        admission.host_access(hosted.request, self._config)
        return hosted


def _paths(request: pb.ChangesRequest) -> list[str] | None:
    return [relative_path(path) for path in (*request.paths, *map(os.fsdecode, request.paths_bytes))] or None


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
