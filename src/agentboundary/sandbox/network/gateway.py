"""Opens a running sandbox's ways out and in: the proxy, direct connections, and published ports."""

import errno
import socket
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

from agentboundary.errors import MissingExtraError

if not (find_spec("h11") and find_spec("wsproto")):
    raise MissingExtraError("Allowing hosts", "sandbox")

from agentboundary._io.reserved_ports import UI_PORT
from agentboundary.policy.actions import Policy
from agentboundary.runtime.attempt import Attempt
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.network.acceptor import Acceptor, Track
from agentboundary.sandbox.network.dialer import Begin, Dialer
from agentboundary.sandbox.network.hosts import (
    ASK_FIRST,
    PUBLISHED,
    AllowList,
    Authority,
    loopback_addresses,
    parse_pattern,
)
from agentboundary.sandbox.network.names import NameServer
from agentboundary.sandbox.network.options import NetworkOptions
from agentboundary.sandbox.network.proxy import Proxy
from agentboundary.sandbox.network.redirect import original_destination, redirect_connections
from agentboundary.sandbox.network.relay import Passage, relay
from agentboundary.sandbox.network.upstream import UpstreamProxies
from agentboundary.sandbox.runtimes.base import Runtime
from agentboundary.sandbox.runtimes.rootfs import HOSTNAME

_PROXY_PORT, _REDIRECT_PORT, _DNS_PORT = 31280, 31281, 53
_MAX_NOTICES = 20
_MAX_HOST_PORTS = 64  # each takes a thread
_OWN_NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0", HOSTNAME)

Ask = Callable[[str, dict[str, Any], Policy], Awaitable[Attempt]]


class SandboxNetwork:
    def __init__(
        self,
        runtime: Runtime,
        allow_hosts: Sequence[str],
        options: NetworkOptions,
        on_notice: Callable[[str], None],
        hosted: bool,
    ) -> None:
        """Checks the options, so that a mistake leaves no ledger behind."""
        self._runtime, self._options, self._on_notice, self._hosted = runtime, options, on_notice, hosted
        self._listed = list(map(parse_pattern, allow_hosts))
        self._recipients = [r for credential in options.credentials for r in credential.recipients]
        self._has_way_out = bool(self._listed or self._recipients or options.ask_hosts)
        self.has_direct_route = False
        hosts = list(allow_hosts)
        for host, port in (recipient.authority for recipient in self._recipients):
            hosts += [str(Authority(name, port)) for name in (host, *loopback_addresses(host))]
        if options.ask_hosts:
            from agentboundary.sandbox.network.questions import RememberedHosts  # asyncio is slow to import

            self._remembered = RememberedHosts(runtime.layout.source)
            hosts += self._remembered.read()
        self._allowed = AllowList(hosts)
        # An address wins over `localhost`, and a credential's host over both.
        targets = sorted(self._listed, key=lambda target: target.host != "localhost")
        self._host_ports = {
            Authority(address, target.port): target
            for target in (*targets, *(recipient.authority for recipient in self._recipients))
            for address in loopback_addresses(target.host)
            if target.port and target.port not in (_PROXY_PORT, _REDIRECT_PORT)
        }
        ours = {_PROXY_PORT, _REDIRECT_PORT, *(place.port for place in self._host_ports)}
        if taken := ours.intersection(options.published.values()):
            raise InvalidConfigurationError(
                f"Cannot publish port {taken.pop()}: inside, it leads to the host"
            )
        if UI_PORT in options.published:  # a page served there could leave a service worker, and use passkeys
            raise InvalidConfigurationError(f"Cannot publish on port {UI_PORT}: it is for `agentboundary ui`")
        self._noticed: set[str] = set()
        self._lock = threading.Lock()
        self._acceptor = Acceptor(on_notice)

    def open(
        self, begin: Begin, ask: Ask, inherited: Mapping[str, str], resources: ExitStack
    ) -> dict[str, str]:
        """Starts serving until `resources` closes. Returns the variables that commands need."""
        with ExitStack() as briefly:  # only a published port needs further sockets later
            self._sockets = self._runtime.inner_sockets(resources if self._options.published else briefly)
            resources.enter_context(closing(self._acceptor))
            self._open_ways_in(begin)
            return self._open_ways_out(begin, ask, inherited, resources) if self._has_way_out else {}

    def _open_ways_in(self, begin: Begin) -> None:
        for outside, inside in self._options.published.items():
            try:
                listener = socket.create_server(("127.0.0.1", outside), backlog=512)
            except OSError as error:
                cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
                raise InvalidConfigurationError(
                    f"Cannot publish on the host's port {outside}: {cause}"
                ) from None
            self._acceptor.serve(listener, partial(self._let_in, begin, outside, inside))

    def _open_ways_out(
        self, begin: Begin, ask: Ask, inherited: Mapping[str, str], resources: ExitStack
    ) -> dict[str, str]:
        environment = {c.name: c.stand_in for c in self._options.credentials}
        interception = None
        if any(recipient.uses_tls for recipient in self._recipients):
            from agentboundary.sandbox.network.tls import Interception  # takes 30 ms to import

            interception = Interception(
                self._runtime.layout.sandbox_id, self._runtime.layout.control, inherited
            )
            environment |= interception.environment()
        dialer = Dialer(
            self._allowed,
            begin,
            self._notice,
            credentials=self._options.credentials,
            interception=interception,
            # A server's clients get no use of its variables, which may hold a login.
            upstream=None if self._hosted else UpstreamProxies(self._on_notice),
            is_approved=self._open_questions(ask, resources) if self._options.ask_hosts else None,
        )
        proxy = Proxy(dialer, self._notice)
        self._acceptor.serve(self._sockets.listen("127.0.0.1", _PROXY_PORT), proxy.serve_request)
        forwarded = set()
        for (address, port), target in list(self._host_ports.items())[:_MAX_HOST_PORTS]:
            with suppress(OSError):  # as for ::1 without IPv6. The proxy still leads there
                self._acceptor.serve(self._sockets.listen(address, port), partial(proxy.serve_direct, target))
                forwarded.add(Authority(address, port))
        if self._runtime.may_change_network:
            self._open_direct_route(proxy, resources)
        return self._proxy_variables(forwarded) | environment

    def _proxy_variables(self, forwarded: set[Authority]) -> dict[str, str]:
        """Returns the variables that pip, npm, git, curl and Node read. `forwarded` ports lead to the host."""
        # The sandbox's own servers are reached directly, unless only the proxy leads to an entry of that name.
        behind_proxy = {
            host
            for host, port in self._listed
            if forwarded.isdisjoint(Authority(address, port) for address in loopback_addresses(host))
        }
        direct = ",".join(name for name in _OWN_NAMES if name not in behind_proxy)
        url = f"http://127.0.0.1:{_PROXY_PORT}"
        names = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
        return {**names, **{name.upper(): value for name, value in names.items()}, "NODE_USE_ENV_PROXY": "1"}

    def _open_questions(self, ask: Ask, resources: ExitStack) -> Callable[[Authority], bool]:
        from agentboundary.sandbox.network.questions import Questions

        def begin(target: Authority) -> Awaitable[Attempt]:
            if not self._options.approver:
                self._on_notice(
                    f"A connection to {target} waits for your answer: agentboundary approvals list"
                )
            return ask(str(target), target._asdict(), ASK_FIRST)

        return resources.enter_context(
            closing(Questions(begin, self._remembered, self._on_notice))
        ).is_approved

    def _open_direct_route(self, proxy: Proxy, resources: ExitStack) -> None:
        def serve(client: socket.socket, track: Track) -> None:
            address, port = original_destination(client)
            proxy.serve_direct(Authority(names.host_at(address), port), client, track)

        def redirect(loopback: str) -> None:
            redirect_connections(self._sockets, loopback, _REDIRECT_PORT, resources)
            self._acceptor.serve(self._sockets.listen(loopback, _REDIRECT_PORT), serve)

        with suppress(OSError):  # the user is told when a command then fails for the lack of it
            redirect("127.0.0.1")
            lookups = self._sockets.listen("127.0.0.1", _DNS_PORT, socket.SOCK_DGRAM)
            names = NameServer(lookups, {pattern.host for pattern in self._allowed.patterns})
            resources.callback(names.close)
            self.has_direct_route = True
            redirect("::1")

    def _let_in(self, begin: Begin, outside: int, inside: int, client: socket.socket, track: Track) -> None:
        with begin(f"127.0.0.1:{outside}", {"host_port": outside, "port": inside}, PUBLISHED) as attempt:
            for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
                with suppress(OSError):
                    server = track(self._sockets.create(family, socket.SOCK_STREAM))
                    server.connect((address, inside))
                    break
            else:
                attempt.finish("failure", error_code="unreachable")
                return
        relay(client, server, Passage())

    def _notice(self, text: str) -> None:
        """Tells the user once, since programs retry."""
        with self._lock:
            if text in self._noticed or len(self._noticed) >= _MAX_NOTICES or self._acceptor.is_closed:
                return
            self._noticed.add(text)
        self._on_notice(text)
