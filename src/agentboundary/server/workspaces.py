"""Handles the calls on a sandbox's files and pending changes."""

import io
from collections.abc import Iterator

from agentboundary.errors import AgentBoundaryError
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import trees, wire
from agentboundary.sandbox import Change, errors
from agentboundary.server import admission
from agentboundary.server.callers import Caller
from agentboundary.server.codebase_folder import within_size
from agentboundary.server.codebases import CodebaseService, require_fields
from agentboundary.server.config import Config
from agentboundary.server.sandboxes import HostedSandbox, SandboxService, log


class WorkspaceService:
    def __init__(self, sandboxes: SandboxService, codebases: CodebaseService, config: Config) -> None:
        self._find, self._codebases, self._config = sandboxes.find, codebases, config

    def read_sandbox_file(self, caller: Caller, request: pb.SandboxFileRequest) -> Iterator[pb.FileChunk]:
        require_fields(path=request.path)
        with self._startable(caller, request.sandbox_id).locked() as workspace:
            return wire.file_chunks(
                io.BytesIO(workspace.read_file(request.path, self._config.limits.file_size))
            )

    def write_sandbox_file(self, caller: Caller, requests: Iterator[pb.SandboxFileRequest]) -> pb.Empty:
        head = next(requests, pb.SandboxFileRequest())
        hosted = self._startable(caller, head.sandbox_id)
        require_fields(path=head.path)
        hosted.refuse_if_expired()
        pieces = (request.data for part in ([head], requests) for request in part)
        data = b"".join(within_size(pieces, self._config.limits.file_size, head.total_size))
        with hosted.locked() as workspace:
            workspace.write_file(head.path, data)
        return pb.Empty()

    def list_sandbox_files(
        self, caller: Caller, request: pb.ListSandboxFilesRequest
    ) -> pb.ListSandboxFilesResponse:
        with self._startable(caller, request.sandbox_id).locked() as workspace:
            paths = workspace.list_files(request.path, request.recursive)
        return pb.ListSandboxFilesResponse(paths=map(wire.text, paths))

    def explain(self, caller: Caller, request: pb.SandboxFileRequest) -> pb.Explanation:
        with self._find(caller, request.sandbox_id).locked() as workspace:
            access = workspace.explain(trees.checked_path(request.path) + "/" * request.path.endswith("/"))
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
            for capability, resource, times in self._find(caller, request.sandbox_id).workspace.denials()
        ]
        return pb.ListDenialsResponse(denials=denials)

    def diff(self, caller: Caller, request: pb.ChangesRequest) -> pb.Changes:
        with self._find(caller, request.sandbox_id).locked() as workspace:
            return wire.changes_message(workspace.diff(trees.requested_paths(request), request.dependencies))

    def patch(self, caller: Caller, request: pb.ChangesRequest) -> Iterator[pb.FileChunk]:
        with self._find(caller, request.sandbox_id).locked() as workspace:
            return wire.file_chunks(io.BytesIO(workspace.patch(trees.requested_paths(request))))

    def commit(self, caller: Caller, request: pb.ChangesRequest) -> pb.Changes:
        hosted, paths = self._find(caller, request.sandbox_id), trees.requested_paths(request)
        with hosted.locked() as workspace:
            expected = [
                c
                for c in workspace.diff(paths, request.dependencies)
                if request.dependencies or not c.dependency_folder
            ]
            branch = request.branch if request.HasField("branch") else None
            return wire.changes_message(
                self._commit(hosted, expected, paths, request.force, request.dependencies, branch)
            )

    def discard(self, caller: Caller, request: pb.ChangesRequest) -> pb.Changes:
        with self._find(caller, request.sandbox_id).locked() as workspace:
            return wire.changes_message(workspace.discard(trees.requested_paths(request)))

    def auto_commit(self, hosted: HostedSandbox) -> str:
        """Under --auto-commit, commits what does not conflict. Returns a line for stderr if any is left."""
        if not self._config.auto_commit or hosted.request.manual_commit:
            return ""
        try:
            with hosted.locked() as workspace:
                changes = [change for change in workspace.diff(None) if not change.dependency_folder]
                conflicts = [change.path for change in changes if change.conflict]
                if clear := [c for c in changes if not any(_overlap(c.path, path) for path in conflicts)]:
                    self._commit(hosted, clear, [c.path for c in clear] if conflicts else None, False)
        except errors.SandboxNotFoundError:
            return ""
        except AgentBoundaryError as error:
            trouble = f"not committed: {error}"
        else:
            if not conflicts:
                return ""
            shown = ", ".join(repr(wire.text(path)) for path in conflicts[:10])
            trouble = f"not committed, since the codebase changed there too: {shown}"
        log.warning("%s: %s", hosted.id, trouble)
        return f"agentboundary: {trouble}\n"

    def _commit(
        self,
        hosted: HostedSandbox,
        expected: list[Change],
        paths: list[str] | None,
        force: bool,
        dependencies: bool = False,
        branch: str | None = None,
    ) -> list[Change]:
        codebase_id = hosted.description.codebase_id
        changes = self._codebases.folder(codebase_id).commit(
            expected, lambda: hosted.workspace.commit(paths, force, dependencies, branch)
        )
        if changes:
            self._codebases.mark_changed(codebase_id)
        return changes

    def _startable(self, caller: Caller, sandbox_id: str) -> HostedSandbox:
        """Finds a sandbox and checks that it may start, since the file calls start a stopped one briefly."""
        hosted = self._find(caller, sandbox_id)
        admission.check_host_access(hosted.request, self._config)
        return hosted


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
