"""Sends every TCP connection that would leave a sandbox's network to one port on its loopback interface.

It tells the kernel over netlink what these commands would, so that neither program has to be installed:

    ip route add local default table main dev lo src 127.0.0.1
    nft add rule ip sandbox output meta l4proto tcp ip daddr != 127.0.0.0/8 redirect to :PORT

It does the like for IPv6. The network still has no other interface, so without the rule nothing gets out.
"""

import ipaddress
import os
import socket
import struct
from collections.abc import Sequence
from contextlib import ExitStack

from agentboundary.sandbox.runtimes.inner_sockets import InnerSockets

# From linux/netlink.h, rtnetlink.h, netfilter/nfnetlink.h and netfilter/nf_tables.h.
_ROUTE, _NETFILTER = 0, 12
_REQUEST, _ACKNOWLEDGE, _CREATE, _NESTED = 0x1, 0x4, 0x400, 0x8000
_NEW_ROUTE, _MAIN_TABLE, _AT_BOOT, _HOST_SCOPE, _LOCAL, _INTERFACE, _SOURCE = 24, 254, 3, 254, 2, 4, 7
_BATCH_BEGIN, _BATCH_END, _NFTABLES = 16, 17, 10
_NEW_TABLE, _NEW_CHAIN, _NEW_RULE = (_NFTABLES << 8 | kind for kind in (0, 3, 6))
_OUTPUT_HOOK, _NAT_PRIORITY = 3, -100
_REGISTER, _PROTOCOL, _NETWORK_HEADER, _EQUAL, _UNEQUAL = 1, 16, 1, 0, 1
_ORIGINAL_DESTINATION = 80
_LOOPBACK_INDEX = 1

_Attributes = dict[int, "int | str | bytes | _Attributes | list[_Attributes]"]


def redirect_connections(sockets: InnerSockets, loopback: str, port: int, resources: ExitStack) -> None:
    """Raises OSError if the kernel cannot, or does not let this user."""
    address = ipaddress.ip_address(loopback).packed
    # Where a packet has its destination, and how a loopback address starts.
    family, offset, own = (
        (socket.AF_INET6, 24, address) if ":" in loopback else (socket.AF_INET, 16, address[:1])
    )
    steps: list[tuple[str, _Attributes]] = [
        ("meta", {1: _REGISTER, 2: _PROTOCOL}),
        ("cmp", {1: _REGISTER, 2: _EQUAL, 3: {1: bytes([socket.IPPROTO_TCP])}}),
        ("payload", {1: _REGISTER, 2: _NETWORK_HEADER, 3: offset, 4: len(own)}),
        ("cmp", {1: _REGISTER, 2: _UNEQUAL, 3: {1: own}}),
        ("immediate", {1: _REGISTER, 2: {1: port.to_bytes(2)}}),
        ("redir", {1: _REGISTER}),
    ]
    objects: dict[int, _Attributes] = {
        _NEW_TABLE: {1: "sandbox"},
        _NEW_CHAIN: {1: "sandbox", 3: "output", 4: {1: _OUTPUT_HOOK, 2: _NAT_PRIORITY}, 7: "nat"},
        _NEW_RULE: {1: "sandbox", 2: "output", 4: [{1: name, 2: step} for name, step in steps]},
    }
    head, batch = struct.pack("!BxH", family, 0), struct.pack("!xxH", _NFTABLES)
    changes = [_message(kind, head + _packed(attributes)) for kind, attributes in objects.items()]
    # Closing it waits for the kernel to tidy up, which would slow the start.
    firewall = resources.enter_context(sockets.create(socket.AF_NETLINK, socket.SOCK_RAW, _NETFILTER))
    _send(firewall, changes, _message(_BATCH_BEGIN, batch, 0), _message(_BATCH_END, batch, 0))

    route = struct.pack("B3xBBBB4x", family, _MAIN_TABLE, _AT_BOOT, _HOST_SCOPE, _LOCAL)
    route += _packed({_INTERFACE: struct.pack("I", _LOOPBACK_INDEX), _SOURCE: address})
    with sockets.create(socket.AF_NETLINK, socket.SOCK_RAW, _ROUTE) as routing:
        _send(routing, [_message(_NEW_ROUTE, route)])


def original_destination(client: socket.socket) -> tuple[str, int]:
    level, layout = (
        (socket.IPPROTO_IP, "!2xH4s8x")
        if client.family == socket.AF_INET
        else (socket.IPPROTO_IPV6, "!2xH4x16s4x")
    )
    port, address = struct.unpack(
        layout, client.getsockopt(level, _ORIGINAL_DESTINATION, struct.calcsize(layout))
    )
    return str(ipaddress.ip_address(address)), port


def _send(kernel: socket.socket, changes: Sequence[bytes], before: bytes = b"", after: bytes = b"") -> None:
    kernel.settimeout(10)
    kernel.send(b"".join((before, *changes, after)))
    for _ in changes:
        if error := -struct.unpack_from("16xi", kernel.recv(65536))[0]:
            raise OSError(error, os.strerror(error))


def _message(kind: int, body: bytes, flags: int = _ACKNOWLEDGE | _CREATE) -> bytes:
    return struct.pack("IHH8x", 16 + len(body), kind, _REQUEST | flags) + body


def _packed(attributes: _Attributes) -> bytes:
    packed = b""
    for kind, value in attributes.items():
        if isinstance(value, list):
            kind, value = kind | _NESTED, b"".join(_packed({1: item}) for item in value)
        elif isinstance(value, dict):
            kind, value = kind | _NESTED, _packed(value)
        elif not isinstance(value, bytes):
            value = value.to_bytes(4, signed=True) if isinstance(value, int) else f"{value}\0".encode()
        packed += struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)
    return packed
