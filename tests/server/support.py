"""Real servers, each in a process and a folder of its own, on a socket and on free loopback ports."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from agentboundary.sandbox import SandboxClient

TOKENS = {"team-a": "a" * 32, "team-b": "b" * 32, "user_001": "u" * 32}
PORTS = ("--grpc", "0", "--http", "0")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class ServeProcess:
    """A subclass has a `folder`, and a `start` that sets `process`."""

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.process.kill()
            shutil.rmtree(self.folder)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            assert self.process.wait(60) == 0, self.log
        assert "Traceback" not in self.log, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()


class Server(ServeProcess):
    def __init__(self, *options, config=None, tokens=True):
        self.folder = Path(tempfile.mkdtemp(prefix="serve"))  # short, as a socket's path must be
        self.data, self.socket = self.folder / "data", self.folder / "socket"
        self.endpoint = f"unix://{self.socket}"
        self.options = list(options)
        self.process = None
        if tokens:
            (self.folder / "tokens").write_text("".join(f"{o} {token}\n" for o, token in TOKENS.items()))
            self.options += ["--tokens", self.folder / "tokens"]
        if config:
            (self.folder / "server.yaml").write_text(config)
            self.options += ["--config", self.folder / "server.yaml"]

    def start(self):
        command = [
            sys.executable,
            "-m",
            "agentboundary",
            "serve",
            "--data",
            self.data,
            "--socket",
            self.socket,
        ]
        folders = {"XDG_CONFIG_HOME": f"{self.folder}/config", "XDG_STATE_HOME": f"{self.folder}/state"}
        environment = os.environ | folders | {"AGENTBOUNDARY_TOKEN": "", "SERVER_SECRET": "canary"}
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen([*command, *self.options], stderr=log, env=environment)
        wait_until(lambda: "Ready." in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.key = re.search(r"signed by (\S+)", self.log)[1]
        self.grpc = "".join(re.findall(r"gRPC on (127\S+)", self.log))
        self.url = "".join(re.findall(r"REST on (\S+)", self.log))
        return self

    def client(self, owner=None):
        """On the socket, or with an owner's token on the port."""
        return SandboxClient(self.grpc, token=TOKENS[owner]) if owner else SandboxClient(self.endpoint)

    def http(self, owner="team-a", **options):
        headers = {"authorization": f"Bearer {TOKENS[owner]}"} if owner else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, **options)


def codebase_with(client, files):
    codebase_id = client.create_codebase("project").id
    for path, content in files.items():
        client.upload_file(codebase_id, path, content)
    return codebase_id


def started(client, codebase_id, preset="development", **options):
    return client.start_sandbox(client.create_sandbox(codebase_id, preset=preset, **options).id).id


def outcomes(client, sandbox_id):
    """How each recorded command ended."""
    commands = [r for r in client.receipts(sandbox_id) if r["tool"]["capability"] == "sandbox.exec"]
    return [r["execution"].get("error_code", "success") for r in commands]
