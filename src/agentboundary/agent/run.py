"""One run of an agent: what it adds to a sandbox, and what is recorded around it."""

import json
import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr
from itertools import filterfalse, islice
from pathlib import Path

from agentboundary.agent import local_settings
from agentboundary.agent.banner import Banner
from agentboundary.agent.calls import ReportedCalls
from agentboundary.agent.home import AgentHome
from agentboundary.agent.installation import find_installation, hook_interpreter
from agentboundary.agent.profile import load_profile
from agentboundary.agent.provider import find_provider
from agentboundary.agent.settings_files import HOOK_SERVICE, as_text, managed_files
from agentboundary.agent.summary import AgentSummary
from agentboundary.agent.transcripts import HOOKS, RunRecords, RunStart, keep_after_kill
from agentboundary.capture.hooks.source import EventSource
from agentboundary.capture.options import Options
from agentboundary.capture.tracker import CallTracker, notice
from agentboundary.errors import InputError
from agentboundary.ledger.layout import RECEIPTS
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.records import is_record
from agentboundary.policy.actions import load_policies
from agentboundary.receipt.builder import Receipt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import FAILURE, Outcome
from agentboundary.sandbox.commands.terminal import has_terminal
from agentboundary.sandbox.guest import Guest
from agentboundary.sandbox.local import LocalWorkspace
from agentboundary.sandbox.runtimes.place import project_place
from agentboundary.sandbox.types import RuntimeType
from agentboundary.text import counted, printable

POLICIES_LABEL = "agent-policies"
"""The sandbox's label for the path of the policies with which it began."""

_STARTER = Path(__file__).parent.parent / "policy" / "starter.yaml"


class AgentRun:
    def __init__(
        self,
        name: str,
        arguments: Sequence[str],
        policies: str | None,
        approval_timeout: float,
        project: Path,
        env: Mapping[str, str],
    ) -> None:
        """Checks everything, and writes nothing. `env` has the variables that the user passes in."""
        profile, variables = load_profile(name), {**os.environ, **env}
        for word in (part for argument in arguments for part in argument.split("=", 1)):
            if reason := profile.refused_arguments.get(word):
                raise InputError(printable(f"{word} cannot be used: {reason}"))
        self._installation, provider = find_installation(profile), find_provider(profile, variables)
        place = {"project": str(project_place(project, ()))}
        self._profile = profile = profile.completed(provider.placeholders | place)
        if fixed := [name for name, value in env.items() if profile.env.get(name, value) != value]:
            raise InputError(f"--env {fixed[0]} cannot apply, since the profile {name} sets that variable")
        self._policies = load_policies(os.path.expanduser(policies or _STARTER))
        self._timeout, self._project, self._home = approval_timeout, project, AgentHome(name, project)
        self._calls: ReportedCalls | None = None

        self.argv = [str(self._installation.program), *profile.arguments, *arguments]
        passed = (*profile.passed_variables, profile.base_url_variable)
        self.environment = (
            {name: variables[name] for name in passed if name in variables} | {**env} | profile.env
        )
        self.hosts, self.credentials = provider.hosts, dict.fromkeys(provider.keys, provider.base_url)
        self.services = {HOOK_SERVICE: self._serve}
        version = self._installation.version
        self.identity = {"framework": profile.hooks} | ({"framework_version": version} if version else {})
        self.labels = {POLICIES_LABEL: os.path.abspath(os.path.expanduser(policies))} if policies else {}
        self.summary = AgentSummary(name)

    def guest(self, runtime: str | None) -> Guest:
        """Makes the agent's home, and returns what its sandbox needs."""
        if runtime == RuntimeType.DOCKER:
            raise InputError("An agent runs from this machine's installation, so it needs --runtime bwrap")
        profile, python = self._profile, hook_interpreter(self._project)
        if not (self.credentials or self._home.path.exists()):
            notice(
                f"No key is set in {' or '.join(profile.keys) or 'a variable'}. You can log in inside, once for "
                f"this project, but the agent's commands can read that login. {profile.login_hint}"
            )
        # A git commit that held the personal settings could not land.
        ignored = {".config/git/ignore": "".join(f"**/{path}\n" for path in profile.local_settings)}
        self._home.furnish(ignored | as_text(profile.home), profile.forgotten)
        return Guest(
            home=self._home.path,
            programs=[python],
            installations=self._installation.folders,
            etc_files=managed_files(profile, python, self._timeout),
            shell="/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh",
            appears_as_root=profile.appears_as_root,
            open_calls=lambda: self._calls.open_calls() if self._calls else [],
        )

    @contextmanager
    def recorded(self, workspace: LocalWorkspace) -> Iterator[None]:
        """Answers the hooks during the block. Then stops the sandbox, ends the calls and keeps the transcripts."""
        profile, home = self._profile, self._home
        keep_after_kill(workspace.id, is_own=True)
        with ExitStack() as ending:
            boundary = Boundary(workspace.ledger, self._policies, actor=workspace.actor, agent=self.identity)
            ending.enter_context(boundary)
            options = Options(boundary.path, None, False, None, "dev", self._timeout)
            source = EventSource(
                scope=workspace.id,
                version=self._installation.version,
                open_transcript=home.open_transcript,
                on_breach=self.summary.note_breach,
            )
            # Denials are collected before each event, so that they name the calls that were open until then.
            tracker = CallTracker(options, "dev", boundary=boundary)
            banner = Banner() if has_terminal() and os.isatty(2) else None
            self._calls = ReportedCalls(profile.hooks, tracker, source, workspace.record_denials, banner)
            start = RunStart(
                self.summary.name, self.identity, profile.transcripts, home.transcripts(profile.transcripts)
            )
            records = RunRecords(start, boundary, workspace.id, self._project)
            records.note_start()
            ending.callback(
                self._conclude, self._calls, records, boundary, workspace.id, boundary.ledger.size
            )
            ending.callback(self._calls.close)
            ending.callback(workspace.stop)
            local_settings.bring_back(profile.local_settings, home.local_settings, workspace)
            ending.callback(local_settings.set_aside, profile.local_settings, home.local_settings, workspace)
            if banner:
                ending.enter_context(redirect_stderr(banner))
            yield

    def _serve(self, connection: socket.socket) -> None:
        if self._calls:
            self._calls.serve(connection)

    def _conclude(
        self, calls: ReportedCalls, records: RunRecords, boundary: Boundary, sandbox_id: str, size_before: int
    ) -> None:
        receipts = _latest_receipts(boundary.path, boundary.ledger.size - size_before)
        self.summary.count(calls.among(receipts))
        self.summary.transcripts, changed = records.keep_transcripts()
        if lost := changed - len(self.summary.transcripts):
            self.summary.warnings.append(
                f"{counted(lost, 'transcript')} in {self._home.path} could not be copied and recorded."
            )
        # A person may log in and leave before any hook is due. A headless agent connects in order to work.
        has_connected = any(receipt["tool"]["capability"] == "net.connect" for receipt in receipts)
        if not calls.events and (changed or (has_connected and self.credentials and not has_terminal())):
            records.record(HOOKS, sandbox_id, {"events": 0}, Outcome(FAILURE, None, "never-fired"))
            self.summary.warnings.append(
                f"THE HOOKS NEVER FIRED. Any tool calls of {self.summary.name} were neither judged by the policies "
                "nor given receipts. The sandbox still confined them. Its version may be too old, or your "
                "organisation's settings may replace ours."
            )


def _latest_receipts(ledger: Path, count: int) -> list[Receipt]:
    newest = (json.loads(line) for _, line in RecordFile.at(ledger / RECEIPTS).lines_backward())
    return list(islice(filterfalse(is_record, newest), count))[::-1]
