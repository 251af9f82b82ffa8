"""Checks an installation by starting the agent and waiting for its first event. No model is asked."""

import os
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agentboundary.capture.hooks.dialects import AGENTS
from agentboundary.capture.hooks.process import REPORT_VARIABLE
from agentboundary.errors import AgentBoundaryError

PATIENCE_SECONDS = 90
_GRACE_SECONDS = 10


class HookNotRunning(AgentBoundaryError):
    """The hook is in the settings, but the agent does not run it, or it fails."""


def try_hook(agent: str, program: str, folder: Path, is_scratch: bool) -> None:
    """Starts the agent in the folder, with a socket that never answers for its model, until the hook reports."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        socket.create_server(("127.0.0.1", 0)) as model,
        open(Path(scratch, "output"), "w+", errors="replace") as output,
    ):
        report = Path(scratch, "report")
        arguments, variables = _start(agent, f"http://127.0.0.1:{model.getsockname()[1]}", is_scratch)
        environment = os.environ | variables | {REPORT_VARIABLE: str(report), "NO_COLOR": "1"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        with started([program, *arguments], cwd=folder, env=environment, **streams) as process:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not _read(report) and process.poll() is None and time.monotonic() < deadline:
                if select.select([model], [], [], 0)[0]:  # it has got past the start of its session
                    deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
                time.sleep(0.02)
        if not (reported := _read(report)):
            output.seek(0)
            said = output.read().strip()[-1000:]
            raise HookNotRunning(
                f"{AGENTS[agent]} started without running it. "
                "Do its settings turn hooks off, or hold something that it cannot read, such as comments?"
                + (f" It said:\n{said}" if said else "")
            )
        if reported.strip():
            raise HookNotRunning(reported.strip())


@contextmanager
def started(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs the command in a process group of its own, which ends with the block."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            end_group(process, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)
            end_group(process)


def end_group(process: "subprocess.Popen[bytes]", how: int = signal.SIGKILL) -> None:
    with suppress(OSError):
        os.killpg(process.pid, how)


def _read(report: Path) -> str:
    return report.read_text() if report.exists() else ""


def _start(agent: str, model: str, is_scratch: bool) -> tuple[list[str], dict[str, str]]:
    """Returns the arguments and variables with which the agent starts a session."""
    if agent == "claude-code":
        return ["--init-only"], {}
    if agent == "codex":
        provider = f'model_providers.trial={{name="trial",base_url="{model}",wire_api="responses"}}'
        options = ["--ephemeral", "--skip-git-repo-check", "-c", provider, "-c", 'model_provider="trial"']
        return ["exec", *options, "."], {}
    if agent == "gemini":
        # A login with Google has no such address, so the prompt is a command that asks no model.
        variables = {"GOOGLE_GEMINI_BASE_URL": model, "GEMINI_API_KEY": "none"}
        return ["--skip-trust"] * is_scratch + ["-p", "/about"], variables
    variables = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": model, "COPILOT_MODEL": "gpt-5"}
    return ["-p", "."], variables | {"COPILOT_PROVIDER_API_KEY": "none"}
