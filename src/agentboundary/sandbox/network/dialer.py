"""Judges each connection, records it, and opens it from the host.

A name is checked before it is resolved, so DNS cannot carry data out. Its addresses are then checked, and
only those are tried, which defeats DNS rebinding.
"""

import errno
import socket
import ssl
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NamedTuple

from agentboundary._io.reserved_ports import is_reserved
from agentboundary.policy.actions import ALLOW, Policy
from agentboundary.runtime.attempt import Attempt
from agentboundary.runtime.model import ActionBlocked
from agentboundary.sandbox.network.acceptor import Track
from agentboundary.sandbox.network.credentials import Credential, Recipient, Swap, may_send
from agentboundary.sandbox.network.exchange import HttpError
from agentboundary.sandbox.network.hosts import (
    OWN_UI,
    AllowList,
    Authority,
    connection_arguments,
    is_this_host,
    may_be_asked,
)
from agentboundary.sandbox.network.upstream import TunnelRefusedError, UpstreamProxies, UpstreamProxy

if TYPE_CHECKING:
    from agentboundary.sandbox.network.tls import Interception

Begin = Callable[[str, dict[str, Any], Policy], Attempt]


class Link(NamedTuple):
    """An open connection to a server."""

    server: socket.socket
    swap: Swap | None = None  # if requests on it get a credential
    inner_tls: ssl.SSLContext | None = None  # with which to answer the command, if that is HTTPS
    forwarder: UpstreamProxy | None = None  # if `server` is that proxy, and takes a plain HTTP request


class Dialer:
    def __init__(
        self,
        allowed: AllowList,
        begin: Begin,
        on_notice: Callable[[str], None],
        *,
        credentials: Sequence[Credential],
        interception: "Interception | None",
        upstream: UpstreamProxies | None,
        is_approved: Callable[[Authority], bool] | None,
    ) -> None:
        self._allowed, self._begin, self._on_notice = allowed, begin, on_notice
        self._interception, self._upstream, self._is_approved = interception, upstream, is_approved
        self._credentials: dict[Recipient, list[Credential]] = {}
        for credential in credentials:
            for recipient in credential.recipients:
                self._credentials.setdefault(recipient, []).append(credential)
        self._lock = threading.Lock()

    def connect(self, target: Authority, track: Track, is_http: bool = False) -> Link:
        """Raises HttpError with the reason. `is_http` says that one plain HTTP request will follow."""
        addresses = self._addresses(target)
        allowed, arguments = self._allowed, connection_arguments(target, addresses)
        kinds = [Recipient(target, False)] if is_http else [Recipient(target, True), Recipient(target, False)]
        recipient = next((r for r in kinds if r in self._credentials and may_send(r, addresses)), None)
        if recipient:
            arguments["credentials"] = [credential.name for credential in self._credentials[recipient]]
        is_ui = any(map(is_this_host, addresses)) and is_reserved(target.port)
        try:
            policy = OWN_UI if is_ui else allowed.judge(target, addresses).policy
            attempt = self._begin(str(target), arguments, policy)
        except ActionBlocked:
            reason, advice = allowed.explain_refusal(target, addresses)
            if is_ui:
                reason, advice = f"{target} is `agentboundary ui`", "No option allows that."
            self._on_notice(f"A connection was refused: {reason}. {advice}")
            raise HttpError(HTTPStatus.FORBIDDEN, reason) from None
        with attempt:
            try:
                link, peer = self._open(target, addresses, track, is_http)
                link = self._for_credentials(link, recipient, track) if recipient else link
            except OSError as error:
                code, cause = _failure(error)
                attempt.finish("failure", error_code=code)
                reason = f"{target} cannot be reached: {cause}"
            else:
                attempt.finish(result_ref=str(peer))
                return link
        self._on_notice(f"The allowed host {reason}.")
        raise HttpError(HTTPStatus.BAD_GATEWAY, reason)

    def _addresses(self, target: Authority) -> Sequence[str]:
        """Resolves a name that is allowed, after asking about it and about a private address that it leads to."""
        if not self._admits(target):
            return []
        addresses = []
        with suppress(OSError):
            addresses = _resolve(target)
        if unlisted := self._allowed.unlisted(target, self._allowed.narrow(target, addresses)):
            self._ask(Authority(min(unlisted, key=lambda address: ":" in address), target.port))
        return self._allowed.narrow(target, addresses)

    def _admits(self, target: Authority) -> bool:
        return self._allowed.judge(target).decision == ALLOW or self._ask(target)

    def _ask(self, target: Authority) -> bool:
        if not (self._is_approved and may_be_asked(target) and self._is_approved(target)):
            return False
        with self._lock:
            self._allowed = AllowList(map(str, [*self._allowed.patterns, target]))
        return True

    def _open(
        self, target: Authority, addresses: Sequence[str], track: Track, is_http: bool
    ) -> tuple[Link, Authority]:
        proxy = self._upstream and self._upstream.choose(target, addresses, is_http)
        if not proxy:
            server, peer = _first_to_answer(addresses, target.port, track)
            return Link(server), peer
        # That proxy resolves a name anew. So it gets only names that the user chose, not those that `*` let in.
        is_chosen = self._allowed.has_domain_of(target)
        if not (is_chosen or addresses):
            raise socket.gaierror
        try:
            server, peer = _first_to_answer(_resolve(proxy.address), proxy.address.port, track)
        except OSError as error:
            raise TunnelRefusedError(f"your proxy does not answer ({_failure(error)[1]})") from None
        if is_http and is_chosen:
            return Link(server, forwarder=proxy), peer
        proxy.open_tunnel(server, target if is_chosen else Authority(addresses[0], target.port))
        return Link(server), peer

    def _for_credentials(self, link: Link, recipient: Recipient, track: Track) -> Link:
        swap, host = Swap(recipient, self._credentials[recipient]), recipient.authority.host
        if not recipient.uses_tls:
            return link._replace(swap=swap)
        assert self._interception
        # Wrapping takes a socket's descriptor away, and the tracked one must be able to end the handshake.
        server = self._interception.towards_servers.wrap_socket(link.server.dup(), server_hostname=host)
        return Link(track(server), swap, self._interception.towards_commands(host))


def _resolve(target: Authority) -> list[str]:
    answers = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


def _first_to_answer(
    addresses: Sequence[str], port: int | None, track: Track
) -> tuple[socket.socket, Authority]:
    failure: OSError = socket.gaierror()
    for address in addresses:
        try:
            server = track(socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET))
            server.connect((address, port))
            return server, Authority(address, port)
        except OSError as error:
            failure = error
    raise failure


def _failure(error: OSError) -> tuple[str, str]:
    """Returns the receipt's error code, and the cause in words."""
    if isinstance(error, socket.gaierror):
        return "unresolved", "its name does not resolve"
    if isinstance(error, TunnelRefusedError):
        return "upstream-proxy", str(error)
    if isinstance(error, ssl.SSLCertVerificationError):
        return "untrusted-certificate", f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, ssl.SSLError):
        return "tls-failed", "TLS failed. If it speaks plain HTTP, name it for the credential with http://"
    return "unreachable", errno.errorcode.get(error.errno or errno.ETIMEDOUT, "no connection")
