"""Tells addresses that stay on this machine from those that may not."""

import ipaddress


def is_loopback(host: str) -> bool:
    """No name is looked up, since what it resolves to can change."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def is_local(endpoint: str) -> bool:
    return endpoint.startswith("unix:") or is_loopback(endpoint.rpartition(":")[0])
