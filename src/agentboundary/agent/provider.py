"""Works out which hosts an agent needs for its model, and which of the user's keys they get."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from agentboundary.agent.profile import AgentProfile
from agentboundary.errors import InputError
from agentboundary.sandbox.network.credentials import make_credential
from agentboundary.sandbox.network.hosts import Authority, loopback_addresses, parse_authority

_TAIL = 20  # Claude Code remembers an accepted key by that many of its last characters


class Provider(NamedTuple):
    base_url: str
    hosts: list[str]
    """Besides the host that gets the keys."""
    keys: list[str]
    """The names of the variables that hold one."""
    placeholders: dict[str, str]


def find_provider(profile: AgentProfile, variables: Mapping[str, str]) -> Provider:
    url = variables.get(profile.base_url_variable, "").strip() or profile.base_url
    host, port = _authority(url, profile.base_url_variable or "base_url")
    keys = [name for name in profile.keys if variables.get(name, "").strip()]
    hosts, placeholders = list(profile.hosts), {"base_url": url}
    if keys:
        stand_in = make_credential(keys[0], variables[keys[0]], [url]).stand_in
        placeholders |= {"key_variable": keys[0], "key_tail": stand_in[-_TAIL:]}
    else:
        hosts += [str(Authority(name, port)) for name in (host, *loopback_addresses(host))]
        hosts += profile.login_hosts
    return Provider(url, hosts, keys, placeholders)


def _authority(url: str, name: str) -> Authority:
    try:
        parts = urlsplit(url)
        host, port = parse_authority(parts.netloc)
        return Authority(host, port or {"http": 80, "https": 443}[parts.scheme])
    except (ValueError, KeyError):
        # The value is not repeated, since it may hold a login.
        raise InputError(f"{name} must be a URL without a login, as in https://api.example.com") from None
