"""Runs `agentboundary ui` on loopback until a signal stops it."""

import logging
import secrets
import socket
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from uvicorn.protocols.http.h11_impl import H11Protocol

from agentboundary._io.account import login_name
from agentboundary._io.addresses import Address
from agentboundary._io.files import PRIVATE, make_folder, replacing
from agentboundary._io.listening import bound
from agentboundary._io.progress import progress_bar
from agentboundary._io.reserved_ports import UI_PORT, reserved
from agentboundary._io.serving import serve_http
from agentboundary._io.signals import set_on_signal, wait_for
from agentboundary.errors import InputError
from agentboundary.locations import state_directory
from agentboundary.runtime.waiting_room import WaitingRoom
from agentboundary.server.callers import Authenticator
from agentboundary.server.ui.approvals import ApprovalDesk
from agentboundary.server.ui.evidence import EvidenceDesk
from agentboundary.server.ui.ledgers import Ledgers
from agentboundary.server.ui.site import Call, make_site
from agentboundary.server.ui.timeline import TimelineDesk


class WayIn(NamedTuple):
    """How a browser gets the token."""

    address: str
    link: str
    """The token is after its `#`, which a browser sends nowhere."""
    file: Path
    """A page that only this account can read, and that leads to the link."""


def serve(
    paths: Sequence[str],
    verify: Mapping[str, Any],
    approver: str | None,
    port: int | None,
    on_ready: Callable[[WayIn], None],
) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    login, token, ending = login_name(), secrets.token_urlsafe(32), threading.Event()
    auth = Authenticator({token: approver or f"user:{login}"})
    views, calls = (
        ["evidence", "timeline", "approvals"],
        ApprovalDesk(WaitingRoom, {"os_user": login}).calls(),
    )
    sandboxes: Callable[[], list[dict[str, Any]]] = list
    if sys.platform == "linux":
        from agentboundary.server.ui.review import ReviewDesk

        sandboxes = (review := ReviewDesk()).sandboxes
        views, calls = [*views, "review"], calls + review.calls()
    ledgers = Ledgers(paths, sandboxes)

    def session(caller: str) -> object:
        pending = [] if paths else sandboxes()
        is_running = any(one.get("is_running") for one in pending)
        first = "evidence" if paths else "timeline" if is_running else "review" if pending else "approvals"
        return {"approver": caller, "views": views, "first": first, "is_local": True}

    with ExitStack() as resources:
        evidence = resources.enter_context(closing(EvidenceDesk(ledgers, verify)))
        timeline = resources.enter_context(closing(TimelineDesk(ledgers)))
        calls += [Call("session", session), *ledgers.calls(), *evidence.calls(), *timeline.calls()]
        if paths:  # so that evidence which cannot be read is an error of the command
            with progress_bar("Verifying") as progress:
                evidence.prepare(progress)
        listening = _listen(port, resources)
        address = f"http://localhost:{(port := listening[0].getsockname()[1])}/"
        app = make_site(calls, auth.owner_over_http, is_local=True)
        resources.callback(serve_http(app, listening, H11Protocol))
        resources.callback(evidence.stop_indexing)
        way_in = WayIn(address, f"{address}#token={token}", state_directory() / "ui" / f"{port}.html")
        make_folder(way_in.file.parent, 0o700)
        with replacing(way_in.file, PRIVATE) as file:
            file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={way_in.link}">\n'.encode())
        resources.callback(way_in.file.unlink, missing_ok=True)
        set_on_signal(ending)
        on_ready(way_in)
        wait_for(ending)


def _listen(port: int | None, resources: ExitStack) -> list[socket.socket]:
    """Listens on that port. Without one, on the usual port if it is free, and otherwise on any."""
    if port is None:
        try:
            return _listen(UI_PORT, resources)
        except InputError:
            port = 0
    with ExitStack() as opened:
        listening = [opened.enter_context(bound(Address("127.0.0.1", port)))]
        port = listening[0].getsockname()[1]
        # A browser tries ::1 first for `localhost`. Whoever else listened there would be handed the token.
        if _has_ipv6():
            listening.append(opened.enter_context(bound(Address("::1", port))))
        try:
            opened.enter_context(reserved(port))
        except OSError as error:
            raise InputError(f"Cannot keep sandboxes away from port {port}: {error.strerror}") from None
        resources.push(opened.pop_all())
    return listening


def _has_ipv6() -> bool:
    try:
        with socket.socket(socket.AF_INET6) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True
