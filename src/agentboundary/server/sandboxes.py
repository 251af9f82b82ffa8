"""The calls on a sandbox's life: made, started, stopped, expired, destroyed, and found again after a restart."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from agentboundary.errors import AgentBoundaryError
from agentboundary.ledger.writer import Ledger
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.sandbox import errors
from agentboundary.sandbox.changes.commit import STAGED
from agentboundary.sandbox.core import Sandbox
from agentboundary.sandbox.types import SandboxStatus
from agentboundary.server import admission
from agentboundary.server.callers import OPERATOR, Caller
from agentboundary.server.codebases import Codebases, required
from agentboundary.server.config import Config
from agentboundary.server.store import Store, page_size

log = logging.getLogger("agentboundary.server")

_RUNNING, _STOPPED = wire.number(SandboxStatus.RUNNING), wire.number(SandboxStatus.STOPPED)
_SERVER = Caller(OPERATOR, lambda _callback: None)


@dataclass
class Hosted:
    """`description` is replaced, never edited, so it can be read without the lock."""

    owner: str
    description: pb.Sandbox
    request: pb.CreateSandboxRequest
    home: Path
    opened: Sandbox | None = None
    destroyed: bool = False
    lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def id(self) -> str:
        return self.description.id

    @property
    def embedded(self) -> Sandbox:
        with self.lock:
            self.opened = self.opened or Sandbox.connect(self.id, home=self.home)
            return self.opened

    @property
    def has_expired(self) -> bool:
        expires_at = wire.moment(self.description, "expires_at")
        return expires_at is not None and expires_at <= datetime.now(UTC)


class Sandboxes:
    def __init__(self, store: Store, codebases: Codebases, config: Config) -> None:
        self._store, self._codebases, self._config = store, codebases, config
        self._hosted: dict[str, Hosted] = {}
        self._finding = threading.Lock()

    def find(self, caller: Caller, sandbox_id: str) -> Hosted:
        """Somebody else's cannot be told from one that does not exist."""
        required(sandbox_id=sandbox_id)
        with self._finding:
            hosted = self._hosted.get(sandbox_id) or self._load(sandbox_id)
        if hosted is None or not caller.owns(hosted.owner):
            raise errors.SandboxNotFoundError(sandbox_id[:100])
        return hosted

    @contextmanager
    def held(self, hosted: Hosted) -> Iterator[Sandbox]:
        """The embedded sandbox, which nobody starts, stops or destroys meanwhile."""
        with hosted.lock:
            if hosted.destroyed:
                raise errors.SandboxNotFoundError(hosted.id)
            yield hosted.embedded

    def running(self, hosted: Hosted) -> Sandbox:
        """One that ran when the server ended starts again at its first use."""
        with self.held(hosted) as sandbox:
            if hosted.has_expired or hosted.description.status != _RUNNING:
                status = wire.choice(SandboxStatus, hosted.description.status)
                raise errors.SandboxNotRunningError(hosted.id, "expired" if hosted.has_expired else status)
            return self._started(hosted, sandbox)

    def create_sandbox(self, caller: Caller, request: pb.CreateSandboxRequest) -> pb.Sandbox:
        codebase = self._codebases.find(caller, request.codebase_id)
        options = admission.sandbox_options(request, self._config)
        lifetime, limit = admission.lifetime(request, self._config), self._config.limits.sandboxes_per_owner
        sandbox_id, owner = f"sb_{os.urandom(8).hex()}", codebase.owner_id
        request.image = options["image"] or ""
        with self._store.admission:
            self._codebases.find(caller, codebase.id)
            if self._store.count("sandboxes", destroyed=0, owner=owner) >= limit:
                raise errors.ResourceLimitExceededError("sandboxes_per_owner", limit)
            info = Sandbox.from_local(
                self._codebases.shelf(codebase.id).path,
                **options,
                auto_start=False,
                ledger=self._store.ledgers / sandbox_id,
                protect=self._config.private_paths,
                actor=owner,
                project_file=False,
                home=self._store.sandboxes,
                sandbox_id=sandbox_id,
            ).info
            expires_at = datetime.now(UTC) + lifetime if lifetime else None
            description = pb.Sandbox(
                id=sandbox_id,
                codebase_id=codebase.id,
                permissions=request.permissions or map(wire.rule_message, info.permissions),
                status=wire.number(info.status),
                labels=request.labels,
                created_at=info.created_at,
                expires_at=expires_at,
                runtime=wire.number(info.runtime),
                image=info.image,
                resources=options["resources"].to_dict(),
            )
            self._store.run(
                "INSERT INTO sandboxes (id, owner, description, codebase_id, request, due) VALUES (?,?,?,?,?,?)",
                *(sandbox_id, owner, description.SerializeToString(), codebase.id),
                *(request.SerializeToString(), expires_at and expires_at.timestamp()),
            )
        return description

    def get_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Sandbox:
        return self.find(caller, request.sandbox_id).description

    def list_sandboxes(self, caller: Caller, request: pb.ListSandboxesRequest) -> pb.ListSandboxesResponse:
        chosen = {"destroyed": 0, "owner": caller.scope, "codebase_id": request.codebase_id or None}
        found, token = self._store.page(
            "sandboxes", page_size(request.page_size), request.page_token, **chosen
        )
        return pb.ListSandboxesResponse(sandboxes=map(pb.Sandbox.FromString, found), next_page_token=token)

    def start_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Sandbox:
        hosted = self.find(caller, request.sandbox_id)
        with self.held(hosted) as sandbox:
            if hosted.has_expired:
                raise errors.SandboxNotRunningError(hosted.id, "expired")
            try:
                self._started(hosted, sandbox)
            except AgentBoundaryError:
                self._set_status(hosted, SandboxStatus.ERROR)
                raise
            return self._set_status(hosted, SandboxStatus.RUNNING)

    def stop_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Sandbox:
        hosted = self.find(caller, request.sandbox_id)
        with self.held(hosted) as sandbox:
            sandbox.stop()
            return self._set_status(hosted, SandboxStatus.STOPPED)

    def destroy_sandbox(self, caller: Caller, request: pb.SandboxRequest) -> pb.Empty:
        self._destroy(self.find(caller, request.sandbox_id))
        return pb.Empty()

    def expire(self) -> None:
        """Stops those whose time is up, and destroys them unless they hold work that is not committed."""
        for (sandbox_id,) in self._store.run("SELECT id FROM sandboxes WHERE due <= ?", time.time()):
            with _logged(sandbox_id), self.held(hosted := self.find(_SERVER, sandbox_id)) as sandbox:
                sandbox.stop()
                self._set_status(hosted, SandboxStatus.STOPPED)
                if not sandbox.diff():
                    self._destroy(hosted)
            self._store.run("UPDATE sandboxes SET due = NULL WHERE id = ?", sandbox_id)

    def recover(self) -> None:
        """Finishes what a crash cut short: commits, and the receipts of running commands."""
        for folder in list(self._store.sandboxes.iterdir()):
            with _logged(folder.name):
                hosted = self.find(_SERVER, folder.name)
                sandbox = hosted.embedded
                if (folder / STAGED).exists():
                    sandbox.diff()
                if hosted.description.status == _RUNNING:
                    Ledger(self._store.ledgers / hosted.id).close()

    def close(self) -> None:
        """Their stored status stays, so the next server carries on."""
        for hosted in list(self._hosted.values()):
            with _logged(hosted.id), hosted.lock:
                if hosted.opened:
                    hosted.opened.stop()

    def _load(self, sandbox_id: str) -> Hosted | None:
        query = "SELECT owner, description, request FROM sandboxes WHERE id = ? AND NOT destroyed"
        for owner, description, request in self._store.run(query, sandbox_id):
            stored = pb.Sandbox.FromString(description), pb.CreateSandboxRequest.FromString(request)
            self._hosted[sandbox_id] = Hosted(owner, *stored, self._store.sandboxes)
        return self._hosted.get(sandbox_id)

    def _started(self, hosted: Hosted, sandbox: Sandbox) -> Sandbox:
        if sandbox.status is not SandboxStatus.RUNNING:
            admission.host_access(hosted.request, self._config)
        return sandbox.start()

    def _set_status(self, hosted: Hosted, status: SandboxStatus) -> pb.Sandbox:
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
        self._store.run(update, description.SerializeToString(), hosted.id)
        hosted.description = description
        return description

    def _destroy(self, hosted: Hosted) -> None:
        with hosted.lock:
            with _logged(hosted.id):  # one whose state is damaged or half removed must go as well
                hosted.embedded.destroy()
            hosted.destroyed = True
            with self._finding:
                # The row stays, since it says whose the ledger is.
                update = "UPDATE sandboxes SET destroyed = 1, due = NULL, description = '', request = ''"
                self._store.run(f"{update} WHERE id = ?", hosted.id)
                self._hosted.pop(hosted.id, None)
        if (remains := self._store.sandboxes / hosted.id).exists():
            self._store.delete_folder(remains)


@contextmanager
def _logged(sandbox_id: str) -> Iterator[None]:
    """One sandbox's trouble does not keep the others from being served."""
    try:
        yield
    except errors.SandboxNotFoundError:
        pass
    except (AgentBoundaryError, OSError) as error:
        log.error("%s: %s", sandbox_id, error)
