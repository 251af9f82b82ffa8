"""The daemon's entry point. It serves until the caller closes the control socket or dies."""

import gc
import json
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.filesystem.daemon.loop import Loop
from agentboundary.sandbox.fuse_library import version_problem


def main(control_fd: int, shared: bool) -> None:
    control = socket.socket(fileno=control_fd)
    control.set_inheritable(False)
    os.umask(0)
    most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    # A signal sent to a whole service must leave the caller time to finish with its files.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGIO, signal.SIG_IGN)  # sent if the host opens a file during the watcher's lease
    sys.setswitchinterval(0.0005)
    gc.disable()
    loop = Loop()
    try:
        import pyfuse3  # only now, since it must find the loop in place of trio

        if problem := version_problem(pyfuse3.__version__):
            return _greet(control, error=problem)
        from agentboundary.sandbox.filesystem.daemon.control import Control

        mount = Control(control, loop, shared).mount
    except SandboxUnavailableError as error:
        return _greet(control, error=str(error))
    except ImportError as error:
        return _greet(
            control, error=f"pyfuse3 cannot be loaded ({error}). Install fuse3 and the [sandbox] extra."
        )
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    gc.enable()
    _greet(control, point=mount.point, namespaces=mount.namespaces)
    return loop.run()


def _greet(control: socket.socket, **greeting: object) -> None:
    with suppress(ConnectionError):  # the caller did not need a sandbox after all
        control.send(json.dumps(greeting).encode())
