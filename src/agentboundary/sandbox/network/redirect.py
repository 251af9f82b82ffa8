"""Sends every TCP connection that would leave a sandbox's network to one port on its loopback interface.

It tells the kernel over netlink what these commands would, so that neither program has to be installed:

    ip route add default dev lo src 127.0.0.1
    nft add rule ip sandbox output meta l4proto tcp ip daddr != 127.0.0.0/8 redirect to :PORT

The network still has no other interface, so without the rule nothing gets out.
"""

import os
import socket
import struct
from collections.abc import Sequence
from contextlib import ExitStack

from agentboundary.sandbox.runtimes.inner_sockets import InnerSockets

# From linux/netlink.h, rtnetlink.h, netfilter/nfnetlink.h and netfilter/nf_tables.h.
_ROUTE, _NETFILTER = 0, 12
_REQUEST, _ACKNOWLEDGE, _CREATE, _NESTED = 0x1, 0x4, 0x400, 0x8000
_NEW_ROUTE, _MAIN_TABLE, _AT_BOOT, _LINK_SCOPE, _UNICAST, _INTERFACE, _SOURCE = 24, 254, 3, 253, 1, 4, 7
_BATCH_BEGIN, _BATCH_END, _NFTABLES = 16, 17, 10
_NEW_TABLE, _NEW_CHAIN, _NEW_RULE = (_NFTABLES << 8 | kind for kind in (0, 3, 6))
_OUTPUT_HOOK, _NAT_PRIORITY = 3, -100
_REGISTER, _PROTOCOL, _NETWORK_HEADER, _EQUAL, _UNEQUAL = 1, 16, 1, 0, 1
_ORIGINAL_DESTINATION = 80
_LOOPBACK_INDEX, _DESTINATION_OFFSET = 1, 16

_Attributes = dict[int, "int | str | bytes | _Attributes | list[_Attributes]"]


def redirect_connections(sockets: InnerSockets, port: int, resources: ExitStack) -> None:
    """Raises OSError if the kernel cannot, or does not let this user."""
    steps: list[tuple[str, _Attributes]] = [
        ("meta", {1: _REGISTER, 2: _PROTOCOL}),
        ("cmp", {1: _REGISTER, 2: _EQUAL, 3: {1: bytes([socket.IPPROTO_TCP])}}),
        ("payload", {1: _REGISTER, 2: _NETWORK_HEADER, 3: _DESTINATION_OFFSET, 4: 1}),
        ("cmp", {1: _REGISTER, 2: _UNEQUAL, 3: {1: bytes([127])}}),
        ("immediate", {1: _REGISTER, 2: {1: port.to_bytes(2)}}),
        ("redir", {1: _REGISTER}),
    ]
    objects: dict[int, _Attributes] = {
        _NEW_TABLE: {1: "sandbox"},
        _NEW_CHAIN: {1: "sandbox", 3: "output", 4: {1: _OUTPUT_HOOK, 2: _NAT_PRIORITY}, 7: "nat"},
        _NEW_RULE: {1: "sandbox", 2: "output", 4: [{1: name, 2: step} for name, step in steps]},
    }
    family, batch = struct.pack("!BxH", socket.AF_INET, 0), struct.pack("!xxH", _NFTABLES)
    changes = [_message(kind, family + _packed(attributes)) for kind, attributes in objects.items()]
    # Closing it waits for the kernel to tidy up, which would slow the start.
    firewall = resources.enter_context(sockets.create(socket.AF_NETLINK, socket.SOCK_RAW, _NETFILTER))
    _send(firewall, changes, _message(_BATCH_BEGIN, batch, 0), _message(_BATCH_END, batch, 0))

    route = struct.pack("B3xBBBB4x", socket.AF_INET, _MAIN_TABLE, _AT_BOOT, _LINK_SCOPE, _UNICAST)
    route += _packed({_INTERFACE: struct.pack("I", _LOOPBACK_INDEX), _SOURCE: socket.inet_aton("127.0.0.1")})
    with sockets.create(socket.AF_NETLINK, socket.SOCK_RAW, _ROUTE) as routing:
        _send(routing, [_message(_NEW_ROUTE, route)])


def original_destination(client: socket.socket) -> tuple[str, int]:
    port, address = struct.unpack("!2xH4s8x", client.getsockopt(socket.IPPROTO_IP, _ORIGINAL_DESTINATION, 16))
    return socket.inet_ntoa(address), port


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
