"""The system-call filter: in a real sandbox, and in an interpreter for processors that this machine lacks."""

import json
import os
import struct
from errno import EAFNOSUPPORT, EBADF, ENOSYS, EPERM

import pytest

from agentboundary.sandbox import SandboxUnavailableError
from agentboundary.sandbox.runtimes import seccomp

# From the kernel's tables: the audit architecture, ioctl, socket, and then add_key, request_key, keyctl,
# syslog, bpf, perf_event_open, userfaultfd and io_uring_setup.
GENERIC = (29, 198, {217, 218, 219, 116, 280, 241, 282, 425})
MACHINES = {
    "x86_64": (0xC000003E, 16, 41, {248, 249, 250, 103, 321, 298, 323, 425}),
    "aarch64": (0xC00000B7, *GENERIC),
    "riscv64": (0xC00000F3, *GENERIC),
}
I386, ARM, X32 = 0x40000003, 0x40000028, 0x40000000
TIOCSTI, TIOCLINUX, TCGETS, AF_VSOCK, HIGH_BITS = 0x5412, 0x541C, 0x5401, 40, 1 << 32
CALLER = """
import ctypes, json, sys
libc = ctypes.CDLL(None, use_errno=True)
for call in json.load(sys.stdin):
    print(ctypes.get_errno() if libc.syscall(*map(ctypes.c_long, call + [0] * 4)) < 0 else 0)
"""


def test_the_refusals_in_a_real_sandbox(sandbox):
    _, ioctl, socket, disabled = MACHINES[os.uname().machine]
    expected = {(number, -1, 0): ENOSYS for number in disabled}
    for high in (0, HIGH_BITS):
        expected |= {(ioctl, -1, high | request): EPERM for request in (TIOCSTI, TIOCLINUX)}
        expected[socket, high | AF_VSOCK, 1] = EAFNOSUPPORT
    expected |= {(ioctl, -1, TCGETS): EBADF, (socket, 2, 1): 0, (X32 | socket, 2, 1): ENOSYS}
    result = sandbox.run(["python3", "-c", CALLER], stdin=json.dumps(list(expected)))
    assert dict(zip(expected, map(int, result.stdout.split()), strict=True)) == expected


def error_for(program, architecture, number, first=0, second=0):
    """Runs a classic BPF program on one call. Returns its errno, or 0 if the call is allowed."""
    data = struct.pack("<IIQ6Q", number, architecture, 0, first, second, 0, 0, 0, 0)
    position = value = 0
    while True:
        code, if_true, if_false, constant = struct.unpack_from("<HBBI", program, 8 * position)
        position += 1
        if code == 0x06:
            assert constant == 0x7FFF0000 or constant >> 16 == 5
            return constant & 0xFFFF
        if code == 0x20:
            value = struct.unpack_from("<I", data, constant)[0]
        elif code == 0x54:
            value &= constant
        else:
            position += if_true if {0x15: value == constant, 0x35: value >= constant}[code] else if_false


@pytest.mark.parametrize("machine", MACHINES)
def test_the_program_of_each_processor_refuses_exactly_these_calls(machine):
    architecture, ioctl, socket, disabled = MACHINES[machine]
    program = seccomp.compiled_filter(machine)
    values = [high | low for high in (0, HIGH_BITS) for low in (0, TIOCSTI, TIOCLINUX, TCGETS, AF_VSOCK)]
    for number in range(600):
        for first, second in [*((value, 0) for value in values), *((0, value) for value in values)]:
            expected = ENOSYS if number in disabled else 0
            if number == ioctl and second % HIGH_BITS in (TIOCSTI, TIOCLINUX):
                expected = EPERM
            if number == socket and first % HIGH_BITS == AF_VSOCK:
                expected = EAFNOSUPPORT
            assert error_for(program, architecture, number, first, second) == expected, number
        for foreign in {I386, ARM, *(other[0] for other in MACHINES.values())} - {architecture}:
            assert error_for(program, foreign, number) == ENOSYS
        if machine == "x86_64":
            assert error_for(program, architecture, X32 | number) == ENOSYS


def test_an_unknown_processor_gets_no_filter():
    with pytest.raises(SandboxUnavailableError, match="no system-call filter for s390x"):
        seccomp.compiled_filter("s390x")


def test_a_rule_that_the_library_does_not_know_is_never_left_out(monkeypatch):
    monkeypatch.setattr(seccomp, "_RULES", [("no_such_call", ENOSYS, {})])
    with pytest.raises(SandboxUnavailableError, match="or newer is needed"):
        seccomp.compiled_filter.__wrapped__()
