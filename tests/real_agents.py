"""The real coding agents, at pinned versions, in a network namespace whose only peer is a scripted model.

with Stage(tmp_path, "codex", [shell("codex", "ls")]) as stage:
    stage.run_agent()                                 # headless, in stage.project, asking nothing
    stage.run(["agentboundary", "log", "evidence"])   # any other command, in the same surroundings
    stage.model.results
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import node_environment
from tests.scripted_model import Call, ScriptedModel


class Agent(NamedTuple):
    package: str
    version: str
    program: str
    model: str
    headless: str
    """The arguments with which it takes the prompt "go", and runs every tool without asking."""

    def folder(self):
        """The folder that holds its program, which is installed on first use."""
        return node_environment(f"{self.package}@{self.version}") / "node_modules" / ".bin"


AGENTS = {
    "claude-code": Agent(
        "@anthropic-ai/claude-code",
        "2.1.358",
        "claude",
        "claude-sonnet-4-5",
        "-p go --permission-mode dontAsk --allowedTools Bash,Monitor,Read,Write,Edit,WebFetch,mcp__store",
    ),
    "codex": Agent("@openai/codex", "0.177.4", "codex", "gpt-5.5", "exec -s danger-full-access go"),
    "gemini": Agent("@google/gemini-cli", "0.72.0", "gemini", "gemini-2.5-flash", "--skip-trust -y -p go"),
    "copilot": Agent("@github/copilot", "1.0.102", "copilot", "claude-sonnet-4.5", "-p go --allow-all-tools"),
}

_HOLD_NAMESPACE = """
import fcntl, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
test, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(test, [b"."], [listener.fileno()])
test.recv(1)
"""
_CODEX_CONFIG = """\
model = "{model}"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""
_GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
}


def shell(agent, command):
    """The call with which that agent runs a command."""
    return {
        "claude-code": Call("Bash", {"command": command}),
        "codex": Call("exec_command", {"cmd": command}),
        "gemini": Call("run_shell_command", {"command": command}),
        "copilot": Call("bash", {"command": command, "description": "A command"}),
    }[agent]


def write(agent, path, line):
    """The call with which that agent makes a file of one line. Copilot needs an absolute path."""
    return {
        "claude-code": Call("Write", {"file_path": str(path), "content": line + "\n"}),
        "codex": Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n"),
        "gemini": Call("write_file", {"file_path": str(path), "content": line + "\n"}),
        "copilot": Call("create", {"path": str(path), "file_text": line + "\n"}),
    }[agent]


class Stage:
    """A home folder, a git repository and a model for one agent. `play` gives the model another script."""

    def __init__(self, folder, agent, script=()):
        self.name, self.agent, self._script = agent, AGENTS[agent], script
        self.home, self.project = folder / "home", folder / "project"

    def __enter__(self):
        programs = self.agent.folder()
        with ExitStack() as stack:
            listener = self._enter_namespace(stack)
            self.model = stack.enter_context(ScriptedModel(self._script, listener=listener))
            self.environment = self.model.environment | {
                "HOME": str(self.home),
                "PATH": os.pathsep.join(
                    [str(programs), str(Path(sys.executable).parent), os.environ["PATH"]]
                ),
                "LANG": "C.UTF-8",
                "ANTHROPIC_MODEL": AGENTS["claude-code"].model,
                "GEMINI_MODEL": AGENTS["gemini"].model,
                "COPILOT_MODEL": AGENTS["copilot"].model,
                **{name: os.environ[name] for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME")},
            }
            if self.name == "copilot":  # it unpacks itself on first use, which is slow
                self.environment["XDG_CACHE_HOME"] = str(programs.parent.parent / "cache")
            self._furnish()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def play(self, script):
        self.model.scripts[""] = script
        self.model.calls.clear()
        self.model.results_by_id.clear()

    def inside(self, command):
        """The command line that runs the command in the namespace."""
        as_user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        return ["nsenter", f"--target={self._holder.pid}", *as_user, "--net", "--", *map(str, command)]

    def run(self, command, **options):
        usual = {"cwd": self.project, "env": self.environment, "capture_output": True, "text": True}
        stdin = {} if "input" in options else {"stdin": subprocess.DEVNULL}
        return subprocess.run(self.inside(command), **(usual | stdin | {"timeout": 120} | options))

    def run_agent(self, *arguments, **options):
        done = self.run([self.agent.program, *(arguments or self.agent.headless.split())], **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def _enter_namespace(self, stack):
        """Starts a process that keeps the namespace until the test ends, and returns a socket that listens in it."""
        ours, theirs = socket.socketpair()
        as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        with theirs:
            command = ["unshare", *as_user, "--net", sys.executable, "-c", _HOLD_NAMESPACE]
            self._holder = stack.enter_context(subprocess.Popen(command, stdin=theirs))
        _, descriptors, _, _ = socket.recv_fds(stack.enter_context(ours), 1, 1)
        assert descriptors, "no network namespace could be made"
        return socket.socket(fileno=descriptors[0])

    def _furnish(self):
        files = {
            ".codex/config.toml": _CODEX_CONFIG.format(model=AGENTS["codex"].model, url=self.model.url),
            ".gemini/settings.json": json.dumps(_GEMINI_SETTINGS),
            ".gitconfig": "[user]\nname = Tester\nemail = tester@example.com\n",
        }
        for name, content in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(content)
        subprocess.run(["git", "init", "-q", self.project], check=True, env=self.environment)
