"""Handles the calls that create, start, stop and destroy sandboxes. Also expires and recovers them."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from agentboundary.errors import AgentBoundaryError
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.sandbox import errors
from agentboundary.sandbox.local import LocalWorkspace
from agentboundary.sandbox.types import SandboxStatus
from agentboundary.server import admission
from agentboundary.server.callers import OPERATOR, Caller
from agentboundary.server.codebases import CodebaseService, require_fields
from agentboundary.server.config import Config
from agentboundary.server.data_folder import DataFolder, page_size

log = logging.getLogger("agentboundary.server")

_RUNNING, _STOPPED = wire.number(SandboxStatus.RUNNING), wire.number(SandboxStatus.STOPPED)
_SERVER = Caller(OPERATOR, lambda _callback: None)


@dataclass
class HostedSandbox:
    """A sandbox of this server. `description` is replaced, never edited, so reading it needs no lock."""

    owner: str
    description: pb.Sandbox
    request: pb.CreateSandboxRequest
    home: Path
    opened: LocalWorkspace | None = None
    destroyed: bool = False
    lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def id(self) -> str:
        return self.description.id

    @property
    def workspace(self) -> LocalWorkspace:
        with self.lock:
            self.opened = self.opened or LocalWorkspace.open(self.id, self.home, hosted=True)
            return self.opened

    @contextmanager
    def locked(self) -> Iterator[LocalWorkspace]:
        """Gives the workspace, and keeps others from starting, stopping or destroying it meanwhile."""
        with self.lock:
            if self.destroyed:
                raise errors.SandboxNotFoundError(self.id)
            yield self.workspace

    def refuse_if_expired(self) -> None:
        expires_at = wire.time_from(self.description, "expires_at")
        if expires_at and expires_at <= datetime.now(UTC):
            raise errors.SandboxNotRunningError(self.id, "expired")


class SandboxService:
    def __init__(self, data: DataFolder, codebases: CodebaseService, config: Config) -> None:
        self._data, self._codebases, self._config = data, codebases, config
        self._hosted: dict[str, HostedSandbox] = {}
        self._finding = threading.Lock()

    def find(self, caller: Caller, sandbox_id: str) -> HostedSandbox:
        """Returns the caller's sandbox. Another owner's is reported as missing."""
        require_fields(sandbox_id=sandbox_id)
        with self._finding:
            hosted = self._hosted.get(sandbox_id) or self._load(sandbox_id)
        if hosted is None or not caller.owns(hosted.owner):
            raise errors.SandboxNotFoundError(sandbox_id[:100])
        return hosted

    def running(self, hosted: HostedSandbox) -> LocalWorkspace:
        """Returns a running sandbox's workspace. One that ran when the last server ended is started now."""
        with hosted.locked() as workspace:
            hosted.refuse_if_expired()
            if hosted.description.status != _RUNNING:
                status = wire.enum_from(SandboxStatus, hosted.description.status)
                raise errors.SandboxNotRunningError(hosted.id, status)
            self._start(hosted)
            return workspace

    def create_sandbox(self, caller: Caller, request: pb.CreateSandboxRequest) -> pb.Sandbox:
        owner = self._codebases.find(caller, request.codebase_id).owner_id
        options = admission.sandbox_options(request, owner, self._config, self._data)
        lifetime, limit = admission.lifetime(request, self._config), self._config.limits.sandboxes_per_owner
        with self._data.admission:
            self._codebases.find(caller, request.codebase_id)  # it may have been deleted meanwhile
            if self._data.count("sandboxes", destroyed=0, owner=owner) >= limit:
                raise errors.ResourceLimitExceededError("sandboxes_per_owner", limit)
            info = LocalWorkspace.create(options, hosted=True).info()
            expires_at = datetime.now(UTC) + lifetime if lifetime else None
            description = pb.Sandbox(
                id=info.id,
                codebase_id=request.codebase_id,
                permissions=request.permissions or map(wire.rule_message, info.permissions),
                status=wire.number(info.status),
                labels=request.labels,
                created_at=info.created_at,
                expires_at=expires_at,
                runtime=wire.number(info.runtime),
                image=info.image,
                resources=options.resources,
            )
            self._data.run(
                "INSERT INTO sandboxes (id, owner, description, codebase_id, request, due) VALUES (?,?,?,?,?,?)",
                *(info.id, owner, description.SerializeToString(), request.codebase_id),
                *(request.SerializeToString(), expires_at and expires_at.timestamp()),
            )
        return description

    def get_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Sandbox:
        return self.find(caller, request.sandbox_id).description

    def list_sandboxes(self, caller: Caller, request: pb.ListSandboxesRequest) -> pb.ListSandboxesResponse:
        chosen = {"destroyed": 0, "owner": caller.scope, "codebase_id": request.codebase_id or None}
        found, token = self._data.page(
            "sandboxes", page_size(request.page_size), request.page_token, **chosen
        )
        return pb.ListSandboxesResponse(sandboxes=map(pb.Sandbox.FromString, found), next_page_token=token)

    def start_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Sandbox:
        hosted = self.find(caller, request.sandbox_id)
        with hosted.locked():
            hosted.refuse_if_expired()
            try:
                self._start(hosted)
            except AgentBoundaryError:
                self._set_status(hosted, SandboxStatus.ERROR)
                raise
            return self._set_status(hosted, SandboxStatus.RUNNING)

    def stop_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Sandbox:
        return self._stop(self.find(caller, request.sandbox_id))

    def destroy_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Empty:
        self._destroy(self.find(caller, request.sandbox_id))
        return pb.Empty()

    def expire(self) -> None:
        """Stops the sandboxes whose time is up, and destroys them unless they hold work that is not committed."""
        for (sandbox_id,) in self._data.run("SELECT id FROM sandboxes WHERE due <= ?", time.time()):
            with _logged(sandbox_id), (hosted := self.find(_SERVER, sandbox_id)).locked() as workspace:
                self._stop(hosted)
                if not workspace.diff(None):
                    self._destroy(hosted)
            self._data.run("UPDATE sandboxes SET due = NULL WHERE id = ?", sandbox_id)

    def recover(self) -> None:
        """Finishes what a crash cut short: commits, and the receipts of running commands."""
        for folder in list(self._data.sandboxes.iterdir()):
            with _logged(folder.name):
                self.find(_SERVER, folder.name).workspace.recover()

    def close(self) -> None:
        """Stops all sandboxes but keeps their stored status, so that the next server resumes them."""
        for hosted in list(self._hosted.values()):
            with _logged(hosted.id), hosted.lock:
                if hosted.opened:
                    hosted.opened.stop()

    def _load(self, sandbox_id: str) -> HostedSandbox | None:
        query = "SELECT owner, description, request FROM sandboxes WHERE id = ? AND NOT destroyed"
        for owner, description, request in self._data.run(query, sandbox_id):
            stored = pb.Sandbox.FromString(description), pb.CreateSandboxRequest.FromString(request)
            self._hosted[sandbox_id] = HostedSandbox(owner, *stored, self._data.sandboxes)
        return self._hosted.get(sandbox_id)

    def _start(self, hosted: HostedSandbox) -> None:
        if hosted.workspace.status is not SandboxStatus.RUNNING:
            admission.check_host_access(hosted.request, self._config)
            hosted.workspace.start()

    def _stop(self, hosted: HostedSandbox) -> pb.Sandbox:
        with hosted.locked() as workspace:
            workspace.stop()
            return self._set_status(hosted, SandboxStatus.STOPPED)

    def _set_status(self, hosted: HostedSandbox, status: SandboxStatus) -> pb.Sandbox:
        if hosted.description.status == wire.number(status):
            return hosted.description
        description = pb.Sandbox.FromString(hosted.description.SerializeToString())
        description.status = wire.number(status)
        if description.status == _RUNNING:
            description.started_at.GetCurrentTime()
            description.ClearField("stopped_at")
        elif description.status == _STOPPED:
            description.stopped_at.GetCurrentTime()
        update = "UPDATE sandboxes SET description = ? WHERE id = ?"
        self._data.run(update, description.SerializeToString(), hosted.id)
        hosted.description = description
        return description

    def _destroy(self, hosted: HostedSandbox) -> None:
        with hosted.lock:
            with _logged(hosted.id):  # one whose state is damaged or half removed must go as well
                hosted.workspace.destroy()
            hosted.destroyed = True
            with self._finding:
                # The row stays, since it says whose the ledger is.
                update = "UPDATE sandboxes SET destroyed = 1, due = NULL, description = '', request = ''"
                self._data.run(f"{update} WHERE id = ?", hosted.id)
                self._hosted.pop(hosted.id, None)
        if (remains := self._data.sandboxes / hosted.id).exists():
            self._data.delete_folder(remains)


@contextmanager
def _logged(sandbox_id: str) -> Iterator[None]:
    """Logs one sandbox's error and carries on, so that the others are still served."""
    try:
        yield
    except errors.SandboxNotFoundError:
        pass
    except (AgentBoundaryError, OSError) as error:
        log.error("%s: %s", sandbox_id, error)
