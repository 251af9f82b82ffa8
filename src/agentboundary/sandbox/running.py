"""A sandbox between its start and its stop: the mount, the runtime, the proxy and the running commands."""

import hashlib
import os
import resource
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from agentboundary.ledger import places
from agentboundary.ledger.errors import LedgerError
from agentboundary.locations import config_directory, state_directory
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.commands import terminal
from agentboundary.sandbox.commands.execution import Execution, Request
from agentboundary.sandbox.commands.inherited import inherited_environment
from agentboundary.sandbox.commands.jobs import Command, Job, PipedJob, Sink
from agentboundary.sandbox.errors import (
    InvalidConfigurationError,
    SandboxError,
    SandboxNotRunningError,
    SandboxUnavailableError,
)
from agentboundary.sandbox.filesystem.connection import held
from agentboundary.sandbox.filesystem.workspace import Workspace
from agentboundary.sandbox.git.config import give_identity
from agentboundary.sandbox.guest import NO_GUEST, Guest
from agentboundary.sandbox.monitor import Monitor
from agentboundary.sandbox.network.options import NetworkOptions
from agentboundary.sandbox.receipts import Receipts, Refusals
from agentboundary.sandbox.reserve import FOR_A_START, FOR_RECEIPTS, Reserve
from agentboundary.sandbox.runtimes import runtime_class
from agentboundary.sandbox.runtimes.base import CONTROL, Layout, Runtime
from agentboundary.sandbox.runtimes.exposure import keys_kept_in_place
from agentboundary.sandbox.runtimes.place import working_folder
from agentboundary.sandbox.runtimes.rootfs import check_mount
from agentboundary.sandbox.settings import (
    DEFAULT_OUTPUT_BYTES,
    DEFAULT_TIMEOUT_SECONDS,
    Duration,
    Settings,
    seconds,
)
from agentboundary.sandbox.types import CommandRequest

if TYPE_CHECKING:
    from agentboundary.policy.actions import Policy
    from agentboundary.runtime.attempt import Attempt

T = TypeVar("T")

_PATIENCE_SECONDS = 2.0  # the least that the filesystem gets to answer, before and after a command
_CHECK_IN_WAIT_SECONDS = 0.2
_MAX_COMMAND_BYTES = 8 * 2**20
_MAX_ARGUMENT_BYTES = 2**17 - 1  # the kernel's limit
_NO_NETWORK = (
    "A command that failed had tried to use the network, but no host is allowed. Add: --allow-host HOST"
)
_ONLY_BY_PROXY = (
    "A command that failed had tried to use the network directly. "
    "Here the allowed hosts can be reached only through the proxy that https_proxy names: "
    "direct connections need the bwrap runtime, and nftables in the kernel."
)
_ONLY_TCP = "A command that failed had tried to use UDP or another kind of packet. Only TCP leaves a sandbox."


class RunningSandbox:
    def __init__(
        self,
        pending: Pending,
        settings: Settings,
        network: NetworkOptions,
        refusals: Refusals,
        on_notice: Callable[[str], None],
        hosted: bool = False,
        guest: Guest = NO_GUEST,
    ) -> None:
        self.id = pending.id
        self._limits = settings.limits
        self.output_bytes = self._limits.output_bytes or DEFAULT_OUTPUT_BYTES
        self._on_notice = on_notice
        self._why_no_connection = _NO_NETWORK
        self._changed = threading.Condition()
        self._draining = threading.Lock()
        self._running: set[Execution] = set()
        self._stopping = False
        self.environment = {"LANG": "C.UTF-8", "SHELL": guest.shell}
        _make_room_for_descriptors()
        kind = runtime_class(settings.runtime)
        self.reserve = Reserve(pending.directory, top_up=True)
        # Only the daemon can hold a folder to the byte, so a limit that was asked for keeps all writes with it.
        may_bypass = not (hosted or self._limits.pending_bytes or self._limits.scratch_bytes)
        is_first_start = not (pending.directory / "tmp").exists()
        with self.reserve.lent(FOR_A_START), _diagnosing(kind), ExitStack() as resources:
            places.remember_secret(pending.directory.parent)
            self.mount = resources.enter_context(
                closing(
                    Workspace(pending, shared=kind.needs_host_mount, hosted=hosted, may_bypass=may_bypass)
                )
            )
            self.runtime = kind(_make_layout(pending, settings, self.mount, guest))
            until_stopped = resources.enter_context(ExitStack())
            resources.callback(self.runtime.stop)
            if is_first_start and not hosted:
                give_identity(self.runtime.layout.home)
            self.runtime.start()
            until_stopped.enter_context(keys_kept_in_place(self.runtime.layout, self.runtime.shown))
            self.environment |= self.runtime.environment | inherited_environment(self.runtime.layout)
            self.environment |= self.mount.git.environment()
            self._monitor = resources.enter_context(closing(Monitor(self.runtime, on_notice)))
            gateway, has_way_out = None, settings.allow_hosts or network.credentials or network.ask_hosts
            if has_way_out or network.published:
                from agentboundary.sandbox.network.gateway import SandboxNetwork  # takes 20 ms to import

                gateway = SandboxNetwork(self.runtime, settings.allow_hosts, network, on_notice, hosted)
            self.receipts = resources.enter_context(
                closing(Receipts(pending, settings, refusals, network.approver, guest.open_calls))
            )
            resources.callback(self.record_denials)
            if gateway:
                ask = self.receipts.ask_about_host
                self.environment |= gateway.open(self._begin_connection, ask, self.environment, resources)
                if has_way_out:
                    self._why_no_connection = _ONLY_TCP if gateway.has_direct_route else _ONLY_BY_PROXY
            if network.services:
                from agentboundary.sandbox.network.services import offer_services

                offer_services(network.services, self.runtime.layout.control, resources, on_notice)
            self._resources = resources.pop_all()
        if is_first_start and self.runtime.unlimited:
            on_notice(self.runtime.unlimited)

    def needs_restart(self) -> bool:
        """Whether it is idle, and lacks a mount that a new start would give it."""
        return not (self._running or self.runtime.processes()) and self.mount.git.lacks_folder()

    def end_commands(self) -> None:
        """Kills the running commands, waits for their receipts, and admits no more."""
        with self._changed:
            self._stopping = True
            self.cancel(lambda _execution: True)
            self._changed.wait_for(lambda: not self._running)

    def cancel(self, chosen: Callable[[Execution], bool]) -> None:
        with self._changed:
            for execution in filter(chosen, self._running):
                execution.cancel()

    def close(self) -> None:
        with self.reserve.lent(FOR_A_START):
            self._resources.close()

    def prepare(self, request: CommandRequest, attached: bool) -> Execution:
        env, stdin = dict(request.env or {}), request.stdin_bytes
        limit = self.time_limit(request.timeout, None if attached else DEFAULT_TIMEOUT_SECONDS)
        if attached and terminal.has_terminal():
            env = terminal.terminal_environment() | env

        def make_job(command: Command, sink: Sink) -> PipedJob:
            if attached:
                return terminal.AttachedJob(self.runtime, command)
            return PipedJob(self.runtime, command, stdin, sink)

        if not (argv := request.argv):
            raise InvalidConfigurationError("The command is empty")
        folder, named = working_folder(request.workdir, self.mount.place)
        words = list(map(receipt_text, argv))
        recorded = words[-1] if isinstance(request.command, str) else words
        arguments = {"command": recorded, "workdir": receipt_text(named), "env": sorted(env)}
        if request.stdin is not None:
            arguments["stdin_sha256"] = hashlib.sha256(stdin).hexdigest()
        start = partial(self._start, Command(argv, self.environment | env, folder), make_job)
        return Execution(self, Request(request.text, arguments, limit, start))

    def time_limit(self, timeout: Duration, default: float | None = DEFAULT_TIMEOUT_SECONDS) -> float | None:
        given = [limit for limit in (seconds(timeout), self._limits.timeout_seconds) if limit is not None]
        return min(given) if given else default

    def admit(self, execution: Execution) -> Callable[[str | None, int | None], None]:
        """Records the command's intent, and returns the function that writes its receipt."""
        room = FOR_RECEIPTS + 8 * len(execution.request.text)  # the journal holds the text too

        def conclude(error_code: str | None, exit_code: int | None) -> None:
            try:
                self._monitor.finish_check()
                if self.runtime.tried_direct_connection() and error_code:
                    self._on_notice(self._why_no_connection)
                if notice := self.runtime.stray_files_notice():
                    self._on_notice(notice)
                self.record_denials(deadline=max(execution.deadline, time.monotonic() + _PATIENCE_SECONDS))
            finally:
                try:
                    result = None if exit_code is None else f"exit:{exit_code}"
                    status: Literal["failure", "success"] = "failure" if error_code else "success"
                    with self.reserve.lent(room):
                        attempt.finish(status, result_ref=result, error_code=error_code)
                finally:
                    self._forget(execution)
            self.runtime.prepare_next()

        with self._changed:
            if self._stopping:
                raise SandboxNotRunningError(self.id, "stopped")
            self._running.add(execution)
        try:
            self._require_fit_to_run()
            if self.mount.git.is_behind():
                self.runtime.while_idle(self.mount.git.follow_host)
            limit = execution.request.timeout
            if not self.mount.refresh(limit and time.monotonic() + max(limit, _PATIENCE_SECONDS)):
                execution.time_out()
            with self.reserve.lent(room):
                attempt = self.receipts.begin_command(execution.request.arguments)
        except BaseException:
            self._forget(execution)
            raise
        return conclude

    def check_in(self) -> None:
        deadline = time.monotonic() + _CHECK_IN_WAIT_SECONDS
        if self.mount.refresh(deadline):  # an agent that runs for hours should see the host's edits too
            self.record_denials(final=False, deadline=deadline)

    def record_denials(self, final: bool = True, deadline: float | None = None) -> None:
        notices = []
        with suppress(TimeoutError), held(self._draining, deadline):
            events = self.mount.drain(deadline)
            self.receipts.note_denials(events, final=final)
            if self.receipts.owes_denials:
                self._record_or_stop(self.receipts.write_denials)
            notices = events.notices
        for notice in notices:
            self._on_notice(notice)

    def _begin_connection(self, target: str, arguments: dict[str, Any], policy: "Policy") -> "Attempt":
        return self._record_or_stop(partial(self.receipts.begin_connection, target, arguments, policy))

    def _record_or_stop(self, write: Callable[[], T]) -> T:
        """Writes receipts. If that takes the reserve, the commands are stopped first, or they would take it."""
        if self.reserve.is_short(FOR_RECEIPTS):
            self._monitor.stop_commands("The disk that holds the sandbox is full")
        try:
            with self.reserve.lent(FOR_RECEIPTS):
                return write()
        except LedgerError:
            self._monitor.stop_commands("A receipt could not be written")
            with self.reserve.all_lent():
                return write()

    def _require_fit_to_run(self) -> None:
        if problem := self._monitor.exposure.problem():
            raise SandboxError(f"The command was not run: {problem}. Start the sandbox again to hide it.")
        if self.reserve.is_spent():
            raise SandboxError(
                "The command was not run: the disk that holds the sandbox has no room for its receipts. "
                "Free some space, or commit or discard the sandbox."
            )
        if self.receipts.owes_denials:
            self.record_denials(final=False)

    def _forget(self, execution: Execution) -> None:
        with self._changed:
            self._running.discard(execution)
            self._changed.notify_all()

    def _start(self, command: Command, make_job: Callable[[Command, Sink], PipedJob], sink: Sink) -> Job:
        if all(len(os.fsencode(word)) <= _MAX_ARGUMENT_BYTES for word in command.argv):
            return make_job(command, sink)
        if list(command.argv[:-1]) != ["/bin/sh", "-c"]:
            raise InvalidConfigurationError(f"An argument is longer than {_MAX_ARGUMENT_BYTES:,} bytes")
        # Agents write whole files as here-documents, which outgrow an argument.
        script = self.runtime.layout.control / os.urandom(8).hex()
        script.write_bytes(os.fsencode(command.argv[-1]))
        job = make_job(command._replace(argv=["/bin/sh", f"{CONTROL}/{script.name}"]), sink)
        job.resources.callback(script.unlink)
        return job


def _make_room_for_descriptors() -> None:
    """Raises the soft limit on open files once a quarter of it is in use, since each sandbox holds a few."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    lowest_free = os.open(os.devnull, os.O_RDONLY)
    os.close(lowest_free)
    if lowest_free > soft // 4 > 0:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(4 * soft, hard), hard))


@contextmanager
def _diagnosing(kind: type[Runtime]) -> Iterator[None]:
    """Explains a failed start by what the machine lacks. Probing that is too slow to do beforehand."""
    try:
        yield
    except (SandboxUnavailableError, OSError) as error:
        raise SandboxUnavailableError(
            kind.unavailable_reason() or f"The sandbox cannot start: {error}"
        ) from error


def receipt_text(text: str) -> str:
    """Escapes bytes that are not UTF-8, for a receipt. Refuses text that no process can be given."""
    try:
        data = os.fsencode(text)
    except (UnicodeError, TypeError):
        raise InvalidConfigurationError("A command must be valid text") from None
    if b"\0" in data or len(data) > _MAX_COMMAND_BYTES:
        raise InvalidConfigurationError(
            f"A command cannot hold a NUL, or more than {_MAX_COMMAND_BYTES >> 20} MiB"
        )
    return data.decode(errors="backslashreplace")


def _make_layout(pending: Pending, settings: Settings, mount: Workspace, guest: Guest) -> Layout:
    state = pending.directory
    shutil.rmtree(state / "run", ignore_errors=True)
    outermost = [
        f for f in pending.scratch if not any(f.startswith(f"{other}/") for other in pending.scratch)
    ]
    scratch = {folder: state / "scratch" / str(number) for number, folder in enumerate(outermost)}
    for folder in (
        state / "tmp",
        state / "home",
        state / "beside",
        state / "run/control",
        state / "run/own",
        *scratch.values(),
    ):
        folder.mkdir(parents=True, exist_ok=True)
    mounts = [Path(path) for path in settings.mounts]
    own = (*pending.protected, config_directory(), state_directory(), state.parent)
    protected = [path.resolve() for path in own]
    resolved = [path.resolve() for path in mounts]
    protected += [*places.secrets_in([pending.source, *resolved]), *places.secrets_above(resolved)]
    real_mounts = {check_mount(path, pending.source, protected) for path in mounts}
    return Layout(
        sandbox_id=pending.id,
        source=pending.source,
        workspace=Path(mount.path),
        place=mount.place,
        binds=mount.git.borrowed(),
        git=mount.git.mounts(),
        enter=mount.enter,
        daemon_pid=mount.daemon_pid,
        tmp=state / "tmp",
        beside=state / "beside",
        home=guest.home or state / "home",
        control=state / "run/control",
        own=state / "run/own",
        scratch=scratch,
        unjudged=mount.unjudged,
        mounts=mounts,
        views={
            folder: mount.show(folder, protected, real_mounts) for folder in real_mounts if folder.is_dir()
        },
        protected=protected,
        tools=settings.tools,
        limits=settings.limits,
        image=settings.image,
        guest=guest,
    )
