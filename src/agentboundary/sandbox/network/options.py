"""The network options that last for one process. They hold secrets and functions, so they are never stored."""

import os
import re
import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.settings import as_list, checked_environment
from agentboundary.text import printable

if TYPE_CHECKING:
    from agentboundary.runtime.approval_request import ApprovalRequest
    from agentboundary.runtime.model import Reply
    from agentboundary.sandbox.network.credentials import Credential

HostApprover = Callable[["ApprovalRequest"], "Reply | Awaitable[Reply]"]
Service = Callable[[socket.socket], object]


class NetworkOptions(NamedTuple):
    credentials: tuple["Credential", ...] = ()
    ask_hosts: bool | HostApprover = False
    published: Mapping[int, int] = MappingProxyType({})  # the host's port, and the sandbox's
    services: Mapping[str, Service] = MappingProxyType({})

    @property
    def approver(self) -> HostApprover | None:
        return self.ask_hosts if callable(self.ask_hosts) else None

    def without_secrets(self, env: Mapping[str, str]) -> dict[str, str]:
        """Puts the stand-in wherever a variable holds a credential, whatever its name."""
        for credential in self.credentials:
            env = {name: credential.hidden_in(value) for name, value in env.items()}
        return dict(env)


def network_options(
    credentials: Mapping[str, str | Iterable[str]] | None = None,
    ask_hosts: bool | HostApprover = False,
    publish: Iterable[int | str] = (),
    services: Mapping[str, Service] | None = None,
    env: Mapping[str, str] | None = None,
) -> NetworkOptions:
    """Checks the options. A credential's value comes from `env`, or else from this process's variables."""
    found: list[Credential] = []
    for name, hosts in (credentials or {}).items():
        from agentboundary.sandbox.network.credentials import make_credential  # it loads the policy engine

        checked_environment({name: ""})
        found.append(make_credential(name, {**os.environ, **(env or {})}.get(name, ""), as_list(hosts)))
    for name in services or ():
        if not re.fullmatch(r"[a-z0-9-]{1,40}", name):
            raise InvalidConfigurationError(
                f"A service's name is up to 40 lower-case letters, digits and hyphens, not {name!r:.60}"
            )
    published: dict[int, int] = {}
    for outside, inside in map(_ports, [publish] if isinstance(publish, int | str) else publish):
        if published.setdefault(outside, inside) != inside:
            raise InvalidConfigurationError(f"The host's port {outside} is published twice")
    return NetworkOptions(tuple(found), ask_hosts, published, dict(services or {}))


def _ports(given: int | str) -> tuple[int, int]:
    match = re.fullmatch(r"(?:([0-9]{1,5}):)?([0-9]{1,5})", str(given))
    ports = (int(match[1] or match[2]), int(match[2])) if match else (0, 0)
    if not all(0 < port < 65536 for port in ports):
        raise InvalidConfigurationError(
            f"Cannot publish '{printable(str(given), 60)}': it is not PORT or HOST_PORT:PORT, as in 8080:3000"
        )
    return ports
