"""Turns the allow-list into policies, which both the proxy and a verifier evaluate."""

import ipaddress
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agentboundary.policy.actions import (
    ALLOW,
    DENY,
    REQUIRE_APPROVAL,
    PolicySet,
    Ruling,
    load_policies,
    make_policy,
)
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.text import printable

_CAPABILITY = "net.connect"
_MAX_HOSTS = 1000

_AUTHORITY = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<plain>[^:]+))(?::(?P<port>[0-9]{1,5}))?")
_NAME = re.compile(r"(?=.{1,253}\Z)([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_REFUSED = {"name": "sandbox.network.refused", "version": "1", "rule": DENY, "capabilities": [_CAPABILITY]}
ASK_FIRST = make_policy(
    {"name": "sandbox.network.ask", "version": "1", "rule": REQUIRE_APPROVAL, "capabilities": ["net.allow"]}
)
OWN_UI = make_policy(_REFUSED | {"name": "sandbox.network.ui"})
PUBLISHED = make_policy(
    {"name": "sandbox.network.published", "version": "1", "rule": ALLOW, "capabilities": ["net.accept"]}
)
# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_CARRY_IPV4 = [ipaddress.IPv6Network(text) for text in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
# Older Pythons call the first one global. The second is a cloud platform's own service.
_ALSO_RESTRICTED = [ipaddress.ip_network(text) for text in ("192.0.0.0/24", "168.63.129.16/32", "fec0::/10")]

_NEVER_ASKED = [*_ALSO_RESTRICTED, *map(ipaddress.ip_network, ("100.100.100.200", "fd00:ec2::/32"))]


class Authority(NamedTuple):
    host: str
    port: int | None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port is None else f"{host}:{self.port}"


def parse_authority(text: str) -> Authority:
    """Parses and normalises HOST or HOST:PORT. Raises ValueError."""
    match = _AUTHORITY.fullmatch(f"[{text}]" if text.count(":") > 1 and "[" not in text else text)
    if not match or not 0 < int(match["port"] or 1) < 65536:
        raise ValueError(text)
    port = int(match["port"]) if match["port"] else None
    if match["bracketed"] and "%" not in text:
        return Authority(str(ipaddress.IPv6Address(match["bracketed"])), port)
    name = (match["plain"] or "").encode("idna").decode().lower().removesuffix(".")
    if not _NAME.fullmatch(name):
        raise ValueError(text)
    return Authority(name, port)


def parse_pattern(text: str) -> Authority:
    """Like `parse_authority`, but the host may be `*` or start with `*.`."""
    try:
        if not re.match(r"\*([.:]|\Z)", text):
            return parse_authority(text)
        host, port = parse_authority(f"x{text[1:]}")
        return Authority(f"*{host[1:]}", port)
    except ValueError:
        raise InvalidConfigurationError(
            f"'{printable(text, 100)}' is not HOST or HOST:PORT. Examples: example.com, *.example.com:443, [::1]:80"
        ) from None


def _plain(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """Returns the IPv4 address that an IPv6 address carries, if it does."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address) or ip.is_loopback:
        return ip
    if any(ip in net for net in _CARRY_IPV4):
        return ipaddress.IPv4Address(int(ip) % 2**32)
    return ip.sixtofour or ip


def loopback_addresses(host: str) -> list[str]:
    """Lists the loopback addresses that the host is known to stand for, without a lookup."""
    if host == "localhost":
        return ["127.0.0.1", "::1"]
    return [host] if is_address(host) and ipaddress.ip_address(host).is_loopback else []


def is_this_host(address: str) -> bool:
    """Whether a connection to that address would reach a server that listens on loopback."""
    return (ip := _plain(address)).is_loopback or ip.is_unspecified


def may_be_asked(target: Authority) -> bool:
    """Whether a person may be asked about it. Nobody is asked to open the addresses of a cloud's own services."""
    if not is_address(target.host):
        return True
    ip = _plain(target.host)
    return not (ip.is_link_local or ip.is_unspecified or any(ip in net for net in _NEVER_ASKED))


def is_restricted(address: str) -> bool:
    """Whether it is loopback, private, link-local or otherwise not a host on the public internet."""
    ip = _plain(address)
    return not ip.is_global or ip.is_multicast or ip.is_reserved or any(ip in net for net in _ALSO_RESTRICTED)


def connection_arguments(target: Authority, addresses: Sequence[str] = ()) -> dict[str, Any]:
    restricted = [str(ipaddress.ip_address(address)) for address in addresses if is_restricted(address)]
    return {"host": target.host, "port": target.port, "addresses": list(addresses), "restricted": restricted}


class AllowList:
    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = sorted(set(map(parse_pattern, patterns)), key=lambda p: ("*" in p.host, str(p)))
        if len(self.patterns) > _MAX_HOSTS:
            raise InvalidConfigurationError(
                f"The allow-list is longer than the limit of {_MAX_HOSTS:,} hosts"
            )
        listed = [pattern for pattern in self.patterns if is_address(pattern.host)]
        self.policies: PolicySet = load_policies([*(_entry(p, listed) for p in self.patterns), _REFUSED])

    def judge(self, target: Authority, addresses: Sequence[str] = ()) -> Ruling:
        return self.policies.evaluate(_CAPABILITY, connection_arguments(target, addresses))

    def narrow(self, target: Authority, addresses: Sequence[str]) -> Sequence[str]:
        """Keeps only the listed addresses, if any are: `localhost` also resolves to ::1."""
        listed = [a for a in addresses if is_restricted(a) and self.judge(target, [a]).decision == ALLOW]
        return listed or addresses

    def unlisted(self, target: Authority, addresses: Sequence[str]) -> list[str]:
        return [a for a in addresses if is_restricted(a) and self.judge(target, [a]).decision != ALLOW]

    def has_domain_of(self, target: Authority) -> bool:
        """Whether an entry other than a bare `*` has the target."""
        return any(
            port in (None, target.port)
            and (host == target.host or (host.startswith("*.") and target.host.endswith(host[1:])))
            for host, port in self.patterns
        )

    def explain_refusal(self, target: Authority, addresses: Sequence[str]) -> tuple[str, str]:
        """Returns why a connection was refused, and what the user can do about it."""
        unlisted = self.unlisted(target, addresses)
        missing = Authority(unlisted[0], target.port) if unlisted else target
        cause = f"leads to {missing.host}, which is" if unlisted else "is"
        reason = f"{target} {cause} not on the allow-list"
        if not (is_address(missing.host) and is_restricted(missing.host)):
            return reason, f"If you trust that host, add: --allow-host {missing}"
        if ipaddress.ip_address(missing.host).is_link_local:
            return reason, "That is a link-local address, where clouds hand out credentials."
        return reason, f"That is not a public address. If you trust it, add: --allow-host {missing}"


def is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _entry(pattern: Authority, listed: list[Authority]) -> dict[str, Any]:
    addresses = [pattern] if pattern in listed else listed
    is_listed = " || ".join(_matches("address", address) for address in addresses) or "false"
    when = f"{_matches('arguments.host', pattern)} && arguments.restricted.all(address, {is_listed})"
    return {
        "name": "sandbox.network",
        "version": sha256_hex(when.encode())[-16:],
        "description": f"Connections to {pattern}",
        "rule": ALLOW,
        "capabilities": [_CAPABILITY],
        "when": when,
    }


def _matches(variable: str, pattern: Authority) -> str:
    text = json.dumps(pattern.host.removeprefix("*"))
    host = f"{variable}.endsWith({text})" if "*" in pattern.host else f"{variable} == {text}"
    return host if pattern.port is None else f"{host} && arguments.port == {pattern.port}"
