"""Runs the server: recovers from a crash, listens, expires sandboxes, and drains on a signal."""

import ctypes
import logging
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing

from agentboundary.anchoring import anchoring
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.layout import ledgers_at
from agentboundary.sandbox.local import ready_for_sandboxes
from agentboundary.server import grpc_listeners, listeners
from agentboundary.server.callers import tcp_authenticator
from agentboundary.server.config import Config
from agentboundary.server.data_folder import DataFolder
from agentboundary.server.rest_transport import make_app
from agentboundary.server.service import Service

_EXPIRY_CHECK_SECONDS = 0.25
_M_ARENA_MAX = -8


def serve(config: Config, announce: Callable[[str], None]) -> None:
    """Serves until SIGTERM or SIGINT. A second signal ends running commands at once."""
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    listeners.check_tls(config)
    listeners.allow_many_descriptors()
    _share_one_heap()
    ending = threading.Event()
    with ExitStack() as resources:
        data = resources.enter_context(closing(DataFolder(config.data)))
        auth, key = tcp_authenticator(config), load_or_create_key()
        resources.enter_context(
            anchoring(
                lambda: ledgers_at(data.ledgers), config.witnesses, config.timestamps, config.anchor_every
            )
        )
        resources.enter_context(ready_for_sandboxes())
        service = Service(data, config)
        resources.callback(service.sandboxes.close)
        service.sandboxes.recover()

        def on_signal(_number: int, _frame: object) -> None:
            # In a thread, since a signal handler may interrupt the holder of a lock that these take.
            work = (lambda: service.commands.drain(0)) if service.is_draining else ending.set
            service.is_draining = True
            threading.Thread(target=work, daemon=True).start()

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, on_signal)

        def add_listener(listener: listeners.Listener) -> None:
            resources.callback(listener.stop)
            announce(listener.description)

        if config.socket:
            add_listener(grpc_listeners.on_socket(service, config.socket))
        if config.grpc:
            add_listener(grpc_listeners.on_grpc_port(service, auth, config.grpc, config))
        if config.http:
            app = make_app(service, auth)
            add_listener(listeners.on_http_port(app, config.http, config, "REST", auth.description))
        announce(f"Ready. Data is in {config.data}; ledgers are signed by {key.verifier}")
        while not ending.wait(_EXPIRY_CHECK_SECONDS):
            service.sandboxes.expire()
        service.commands.drain(config.limits.drain_seconds)


def _share_one_heap() -> None:
    """Makes glibc use one malloc arena. With one for each thread, memory grows as long as load lasts."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
