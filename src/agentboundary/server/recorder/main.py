"""Runs a recorder until a signal stops it."""

import logging
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack

from agentboundary._io.signals import set_on_signal, wait_for
from agentboundary.runtime.boundary import Boundary
from agentboundary.server import listeners
from agentboundary.server.callers import Authenticator
from agentboundary.server.config import Config
from agentboundary.server.recorder.access import RecorderAccess
from agentboundary.server.recorder.actions import ActionService
from agentboundary.server.recorder.hooks import HookService
from agentboundary.server.recorder.metrics import Metrics
from agentboundary.server.recorder.routes import RecorderService, make_app
from agentboundary.server.recorder.upkeep import Upkeep
from agentboundary.server.recorder.watch import Watch


def serve(config: Config, announce: Callable[[str], None]) -> None:
    """Serves until SIGTERM or SIGINT. Actions that are open then stay so, for the next start."""
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    listeners.check_tls(config)
    listeners.allow_many_descriptors()
    access, policy_watch = RecorderAccess(config), Watch([config.policies])
    clients, ending, metrics = access.clients, threading.Event(), Metrics()
    with ExitStack() as resources:
        boundary = resources.enter_context(
            Boundary(
                config.ledger,
                config.policies,
                approval_timeout=config.hooks.approval_timeout,
                webhook=config.webhook,
                webhook_secret=config.webhook_secret,
                witnesses=config.witnesses,
                timestamps=config.timestamps,
                anchor_every=config.anchor_every,
            )
        )
        actions = ActionService(boundary, access.actors, config.limits, metrics)
        hooks = HookService(boundary, config.hooks, metrics)
        upkeep = resources.enter_context(
            Upkeep(boundary, actions, hooks, config, metrics, access, policy_watch)
        )
        service = RecorderService(boundary, actions, hooks, upkeep, metrics, config.limits, access.approvers)
        set_on_signal(ending)
        signal.signal(signal.SIGHUP, lambda *_: upkeep.reload_soon())

        def add_listener(listener: listeners.Listener) -> None:
            resources.callback(listener.stop)
            announce(listener.description)

        if config.socket:
            # With tokens, other accounts may connect. Without, the socket's mode is all that guards it.
            auth, mode = (clients, 0o666) if config.tokens else (Authenticator(None, "only you"), 0o600)
            app = make_app(service, auth)
            add_listener(listeners.on_http_socket(app, config.socket, mode, "Recorder", auth.description))
        if config.http:
            app = make_app(service, clients)
            add_listener(listeners.on_http_port(app, config.http, config, "Recorder", clients.description))
        announce(f"Ready. The ledger is {boundary.path}, signed by {boundary.verifier_key}")
        wait_for(ending)
        hooks.close()
