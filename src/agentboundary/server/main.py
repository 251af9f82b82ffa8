"""The server's life: recover, listen, expire, drain."""

import ctypes
import logging
import resource
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing

from agentboundary.ledger.keys import load_or_create_key
from agentboundary.sandbox.errors import SandboxUnavailableError
from agentboundary.sandbox.filesystem.connection import keep_daemon, start_daemon
from agentboundary.sandbox.runtimes import unavailable_reason
from agentboundary.server import listeners
from agentboundary.server.callers import gate_for_tcp
from agentboundary.server.config import Config
from agentboundary.server.service import Service
from agentboundary.server.store import Store

_EXPIRY_CHECK_SECONDS = 0.25
_DESCRIPTORS = 65536
_M_ARENA_MAX = -8


def serve(config: Config, announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM or SIGINT. A second signal ends running commands at once."""
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    listeners.check_tls(config)
    _allow_many_descriptors()
    _share_one_heap()
    ending = threading.Event()
    with ExitStack() as resources:
        store = resources.enter_context(closing(Store(config.data)))
        gate, key = gate_for_tcp(config), load_or_create_key()
        if reason := unavailable_reason():
            raise SandboxUnavailableError(reason)
        resources.enter_context(keep_daemon())
        start_daemon()
        service = Service(store, config)
        resources.callback(service.sandboxes.close)
        service.sandboxes.recover()

        def on_signal(_number: int, _frame: object) -> None:
            # A handler may interrupt a holder of the locks that these take.
            work = (lambda: service.commands.drain(0)) if service.is_draining else ending.set
            service.is_draining = True
            threading.Thread(target=work, daemon=True).start()

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, on_signal)

        def listening(listener: listeners.Listener) -> None:
            resources.callback(listener.stop)
            announce(listener.description)

        if config.socket:
            listening(listeners.on_socket(service, config.socket))
        if config.grpc:
            listening(listeners.on_grpc_port(service, gate, config.grpc, config))
        if config.http:
            listening(listeners.on_http_port(service, gate, config.http, config))
        announce(f"Ready. Data is in {config.data}; ledgers are signed by {key.verifier}")
        while not ending.wait(_EXPIRY_CHECK_SECONDS):
            service.sandboxes.expire()
        service.commands.drain(config.limits.drain_seconds)


def _allow_many_descriptors() -> None:
    """Each running sandbox holds several, and the usual soft limit is 1024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _DESCRIPTORS)), hard))


def _share_one_heap() -> None:
    """glibc gives threads heaps of their own, whose unused parts grow for as long as the load lasts."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
