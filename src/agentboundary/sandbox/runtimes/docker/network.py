"""Gets sockets in a container's network.

Only root can enter that network, so a second container joins it, runs the host's Python, and passes them back.
"""

import os
import socket
import sys
from contextlib import ExitStack, closing

from agentboundary.sandbox.runtimes.base import Layout
from agentboundary.sandbox.runtimes.descriptors import owned
from agentboundary.sandbox.runtimes.docker.container import base_settings, bind, caller
from agentboundary.sandbox.runtimes.docker.engine import Engine, explained
from agentboundary.sandbox.runtimes.inner_sockets import HELPER, InnerSockets
from agentboundary.sandbox.runtimes.toolchains import SYSTEM_FOLDERS

_SOCKET_FOLDER = "/run/handover"
_TIMEOUT_SECONDS = 30


def start_socket_helper(
    engine: Engine, container: str, image: str, layout: Layout, resources: ExitStack
) -> InnerSockets:
    python = os.path.realpath(sys.executable)
    needed = {*SYSTEM_FOLDERS, "/etc/ld.so.cache", python, sys.base_prefix, os.path.realpath(sys.base_prefix)}
    folder = layout.own / "handover"
    folder.mkdir(0o700)
    mounts = [bind(os.path.realpath(path), path) for path in needed - {"/"} if os.path.exists(path)]
    # Nothing of the image's may run here, where the host's programs can be read.
    mounts += [bind(folder, _SOCKET_FOLDER), bind(os.devnull, "/etc/ld.so.preload")]
    argv = [python, "-I", "-S", "-c", HELPER, f"{_SOCKET_FOLDER}/socket"]
    settings = base_settings(
        image, layout.sandbox_id, caller(), argv, Mounts=mounts, NetworkMode=f"container:{container}"
    )
    settings["Env"] = [f"{name}=" for name in ("LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "GCONV_PATH")]
    with explained("Cannot open the sandbox's proxy"), ExitStack() as stack:
        place = owned(stack, os.open(folder, os.O_PATH))
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.bind(f"/proc/self/fd/{place}/socket")  # its real path may be too long for an address
        server.listen()
        server.settimeout(_TIMEOUT_SECONDS)
        helper = engine.api.create_container_from_config(settings)["Id"]
        resources.callback(engine.remove, helper)
        engine.api.start(helper)
        return resources.enter_context(closing(InnerSockets(server.accept()[0])))
