"""Runs an HTTP application on open sockets."""

import asyncio
import socket
import threading
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

MAX_CALLS = 512  # that one listener serves at a time
MAX_CONNECTIONS = 4 * MAX_CALLS
LAST_REPLIES_SECONDS = 3


def serve_http(
    app: ASGIApp,
    listening: list[socket.socket],
    protocol: type[asyncio.Protocol],
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
) -> Callable[[], None]:
    """Serves in a thread, and returns the function that stops it."""
    settings = uvicorn.Config(
        app,
        http=protocol,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=LAST_REPLIES_SECONDS,
        ssl_certfile=tls_cert,
        ssl_keyfile=tls_key,
    )
    settings.load()
    server = uvicorn.Server(settings)
    thread = threading.Thread(target=server.run, args=(listening,), name="http", daemon=True)
    thread.start()

    def stop() -> None:
        server.should_exit = True
        thread.join()

    return stop
