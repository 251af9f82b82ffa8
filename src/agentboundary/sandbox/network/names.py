"""Answers a sandbox's name lookups with placeholder addresses. No lookup is ever passed on.

A connection to a placeholder is then judged by the name that it stands for.
"""

import ipaddress
import socket
import struct
from collections.abc import Collection
from contextlib import suppress

from agentboundary.sandbox.network.acceptor import shut_down, start_thread
from agentboundary.sandbox.network.hosts import parse_authority

_PLACEHOLDERS = ipaddress.IPv4Network("198.18.0.0/16")  # set aside for benchmarks, so no real host has one
_HEADER = struct.Struct("!2sHHHHH")
_REPLY, _NO_SUCH_NAME = (
    0x8580,
    3,
)  # an authoritative reply, with recursion; the code to add for an unknown name
_IPV4_QUESTION = struct.pack("!HH", 1, 1)
_ANSWER = b"\xc0\x0c" + _IPV4_QUESTION + struct.pack("!IH", 60, 4)  # for the question's name, valid for 60 s


class NameServer:
    def __init__(self, listener: socket.socket, taken: Collection[str]) -> None:
        """Serves on that UDP socket. The addresses in `taken` stand for themselves."""
        self._listener, self._is_closed = listener, False
        self._free = (address for address in map(str, _PLACEHOLDERS.hosts()) if address not in taken)
        self._addresses: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._thread = start_thread(self._serve)

    def host_at(self, address: str) -> str:
        return self._names.get(address, address)

    def close(self) -> None:
        self._is_closed = True
        shut_down(self._listener)
        self._thread.join()
        self._listener.close()

    def _serve(self) -> None:
        while not self._is_closed:
            with suppress(OSError, ValueError, IndexError):
                query, client = self._listener.recvfrom(512)
                self._listener.sendto(self._reply(query), client)

    def _reply(self, query: bytes) -> bytes:
        labels, at = [], _HEADER.size
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length])
            at += 1 + length
        question, address = query[_HEADER.size : at + 5], self._placeholder(b".".join(labels))
        answer = _ANSWER + socket.inet_aton(address) if address and question.endswith(_IPV4_QUESTION) else b""
        flags = _REPLY if address else _REPLY | _NO_SUCH_NAME
        return _HEADER.pack(query[:2], flags, 1, bool(answer), 0, 0) + question + answer

    def _placeholder(self, asked: bytes) -> str | None:
        try:
            name = parse_authority(asked.decode("ascii")).host
        except ValueError:
            return None
        if name == "localhost" or name.endswith(".localhost"):  # for resolvers that skip /etc/hosts
            return "127.0.0.1"
        if name not in self._addresses and (address := next(self._free, None)):
            self._addresses[name], self._names[address] = address, name
        return self._addresses.get(name)
