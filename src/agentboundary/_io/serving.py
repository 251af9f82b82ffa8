"""Runs an HTTP application on open sockets."""

import asyncio
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.types import ASGIApp

MAX_CALLS = 512  # that one listener serves at a time
MAX_CONNECTIONS = 4 * MAX_CALLS
LAST_REPLIES_SECONDS = 3


def http_server(app: ASGIApp, **options: Any) -> uvicorn.Server:
    """A server that logs nothing and believes no proxy's headers. `options` are further ones of uvicorn's."""
    usual: dict[str, Any] = {
        "lifespan": "off",
        "ws": "none",
        "log_config": None,
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        "limit_concurrency": MAX_CONNECTIONS,
        "timeout_keep_alive": 75,
        "timeout_graceful_shutdown": LAST_REPLIES_SECONDS,
    }
    settings = uvicorn.Config(app, **usual | options)
    settings.load()
    return uvicorn.Server(settings)


def serve_http(
    app: ASGIApp,
    listening: list[socket.socket],
    protocol: type[asyncio.Protocol],
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
) -> Callable[[], None]:
    """Serves in a thread, and returns the function that stops it."""
    server = http_server(app, http=protocol, ssl_certfile=tls_cert, ssl_keyfile=tls_key)
    thread = threading.Thread(target=server.run, args=(listening,), name="http", daemon=True)
    thread.start()

    def stop() -> None:
        server.should_exit = True
        thread.join()

    return stop
