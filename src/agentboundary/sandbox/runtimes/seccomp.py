"""A system-call filter for what namespaces do not separate."""

import errno
import os
import struct
from functools import cache
from typing import NamedTuple


class _Calls(NamedTuple):
    audit_architecture: int
    ioctl: int
    socket: int
    refused: tuple[int, ...]  # add_key, request_key, keyctl, syslog, bpf, perf_event_open, userfaultfd


_GENERIC = (29, 198, (217, 218, 219, 116, 280, 241, 282))
ARCHITECTURES = {
    "x86_64": _Calls(0xC000003E, 16, 41, (248, 249, 250, 103, 321, 298, 323)),
    "aarch64": _Calls(0xC00000B7, *_GENERIC),
    "riscv64": _Calls(0xC00000F3, *_GENERIC),
}
_IO_URING_SETUP = 425  # its operations would pass this filter unseen
_X32_CALLS = 0x40000000
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C  # both type into a terminal
_AF_VSOCK = 40  # reaches the hypervisor from any network namespace

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24  # offsets in seccomp_data
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000

_Instruction = tuple[int, int, int, int]


@cache
def compiled_filter() -> bytes:
    """The classic BPF program that `bwrap --seccomp` reads."""
    calls = ARCHITECTURES[os.uname().machine]
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, calls.audit_architecture),
        (_RETURN, 0, 0, _ERRNO | errno.ENOSYS),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _ERRNO | errno.ENOSYS),
        *_refuse((*calls.refused, _IO_URING_SETUP), errno.ENOSYS),
        *_refuse_argument(calls.ioctl, _SECOND_ARGUMENT, (_TIOCSTI, _TIOCLINUX), errno.EPERM),
        *_refuse_argument(calls.socket, _FIRST_ARGUMENT, (_AF_VSOCK,), errno.EAFNOSUPPORT),
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _refuse(values: tuple[int, ...], error: int) -> list[_Instruction]:
    return [step for value in values for step in ((_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, _ERRNO | error))]


def _refuse_argument(call: int, argument: int, values: tuple[int, ...], error: int) -> list[_Instruction]:
    # Only the low 32 bits are compared, because the kernel ignores the rest.
    body = [(_LOAD, 0, 0, argument), *_refuse(values, error), (_RETURN, 0, 0, _ALLOW)]
    return [(_IF_EQUAL, 0, len(body), call), *body]
