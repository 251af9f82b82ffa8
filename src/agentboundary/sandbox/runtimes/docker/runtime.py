"""Keeps one container for each sandbox, and starts commands with `docker exec`."""

import os
import socket
from contextlib import ExitStack, suppress
from typing import Any

from agentboundary.sandbox.errors import InvalidConfigurationError, SandboxUnavailableError
from agentboundary.sandbox.runtimes import probe
from agentboundary.sandbox.runtimes.base import Launch, Process, Runtime
from agentboundary.sandbox.runtimes.docker.container import sandbox_container
from agentboundary.sandbox.runtimes.docker.engine import Engine, explained
from agentboundary.sandbox.runtimes.docker.network import start_socket_helper
from agentboundary.sandbox.runtimes.docker.process import Container, DockerProcess
from agentboundary.sandbox.runtimes.inner_sockets import InnerSockets
from agentboundary.sandbox.runtimes.rootfs import user_environment
from agentboundary.sandbox.runtimes.toolchains import SYSTEM_PATH
from agentboundary.text import printable

_DEFAULT_IMAGE = "ubuntu:22.04"

_FRAME_HEADER_BYTES = 8


class DockerRuntime(Runtime):
    needs_host_mount = True

    @staticmethod
    def unavailable_reason() -> str | None:
        if problem := probe.first_problem(probe.filesystem_problems()) or _mount_problem():
            return problem
        try:
            Engine().api.close()
        except SandboxUnavailableError as error:
            return str(error)
        return None

    def start(self) -> None:
        if self.layout.tools:
            raise InvalidConfigurationError(
                f"The docker runtime runs the image's programs, so it cannot take tools from the host "
                f"({printable(', '.join(self.layout.tools))}). Put them in the image, or use mounts"
            )
        self._engine = engine = Engine()
        self._resources.callback(engine.api.close)
        engine.remove_unstarted()
        name = self.layout.image or _DEFAULT_IMAGE
        image = engine.image(name)
        self._image = image["Id"]
        own = dict(pair.partition("=")[::2] for pair in (image.get("Config") or {}).get("Env") or ())
        self.environment = {"PATH": ":".join(SYSTEM_PATH)} | own | user_environment()
        self._container = Container(
            engine, self._run_container(name, image), self.layout.control, self._resources
        )

    def _spawn(self, launch: Launch) -> Process:
        return DockerProcess(self._container, launch)

    def inner_sockets(self, resources: ExitStack) -> InnerSockets:
        return start_socket_helper(self._engine, self._container.id, self._image, self.layout, resources)

    def _run_container(self, image_name: str, image: dict[str, Any]) -> str:
        engine, failure = self._engine, f"Cannot start a container of {printable(image_name)}"
        limits, self.unlimited = engine.limit_settings(self.layout.limits)
        settings = sandbox_container(self.layout, image, engine, limits)
        name = f"agentboundary-{self.layout.sandbox_id}-{os.urandom(3).hex()}"
        self._resources.callback(engine.remove, name)
        with explained(failure, InvalidConfigurationError):
            engine.api.create_container_from_config(settings, name)
            stream = self._resources.enter_context(engine.attached(name))
            engine.api.start(name)
            line = _first_line(stream)
        if line != b"\n":
            reason = printable(line.decode(errors="replace").strip(), 300) or "it ended at once"
            raise InvalidConfigurationError(f"{failure}, which needs a /bin/sh for this processor: {reason}")
        return name


def _first_line(stream: socket.SocketIO) -> bytes:
    received = b""
    while not received[_FRAME_HEADER_BYTES:].endswith(b"\n") and (data := stream.read(4096)):
        received += data
    return received[_FRAME_HEADER_BYTES:]


def _mount_problem() -> str | None:
    if problem := probe.program_problem("fusermount3"):
        return problem
    with suppress(OSError), open("/etc/fuse.conf") as settings:
        if os.geteuid() and "user_allow_other" not in (line.partition("#")[0].strip() for line in settings):
            return "Docker may not see your FUSE mounts. Add the line user_allow_other to /etc/fuse.conf."
    return None
