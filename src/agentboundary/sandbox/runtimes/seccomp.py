"""Compiles the system-call filter with libseccomp. It refuses what namespaces do not separate."""

import ctypes
import errno
import os
from ctypes import c_int, c_uint32, c_uint64, c_void_p
from functools import cache

from agentboundary._io import libc
from agentboundary.sandbox.errors import SandboxUnavailableError

# Elsewhere the ioctl numbers differ, or socketcall(2) hides the arguments of socket(2) from the filter.
_MACHINES = ("x86_64", "aarch64", "riscv64")
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C  # both type into a terminal
_AF_VSOCK = 40  # reaches the hypervisor from any network namespace
_DISABLED = ("add_key", "request_key", "keyctl", "syslog", "bpf", "perf_event_open", "userfaultfd")
# A call, its error, and the values of arguments (by index) for which it applies.
_Rule = tuple[str, int, dict[int, int]]
_RULES: list[_Rule] = [
    *((call, errno.ENOSYS, {}) for call in _DISABLED),
    ("io_uring_setup", errno.ENOSYS, {}),  # its operations would bypass this filter
    ("ioctl", errno.EPERM, {1: _TIOCSTI}),
    ("ioctl", errno.EPERM, {1: _TIOCLINUX}),
    ("socket", errno.EAFNOSUPPORT, {0: _AF_VSOCK}),
]
_CLONE_NEWUSER = 0x10000000
_NO_USER_NAMESPACES: list[_Rule] = [  # these values are flags, which count among any others
    ("unshare", errno.EPERM, {0: _CLONE_NEWUSER}),
    ("clone", errno.EPERM, {0: _CLONE_NEWUSER}),
    ("clone3", errno.ENOSYS, {}),  # a filter cannot read its flags. Programs fall back on clone
]
_ACT_ALLOW, _ACT_ERRNO, _ATTR_BAD_ARCH, _ARCH_NATIVE, _CMP_MASKED_EQ = (
    0x7FFF0000,
    0x50000,
    2,
    0,
    7,
)  # seccomp.h


class _Comparison(ctypes.Structure):  # struct scmp_arg_cmp
    _fields_ = (("arg", c_uint32), ("op", c_int), ("mask", c_uint64), ("value", c_uint64))


@cache
def compiled_filter(machine: str = os.uname().machine, *, refuse_user_namespaces: bool = False) -> bytes:
    """Returns the BPF program that `bwrap --seccomp` reads, or raises SandboxUnavailableError."""
    if machine not in _MACHINES:
        raise SandboxUnavailableError(
            f"The sandbox has no system-call filter for {machine}, only for {', '.join(_MACHINES)}."
        )
    try:
        library = ctypes.CDLL("libseccomp.so.2")
        library.seccomp_init.restype = c_void_p
        context = c_void_p(library.seccomp_init(_ACT_ALLOW))
        try:
            return _compile(library, context, machine, _NO_USER_NAMESPACES if refuse_user_namespaces else [])
        finally:
            library.seccomp_release(context)
    except OSError as error:
        raise SandboxUnavailableError(
            f"libseccomp 2.5 or newer is needed ({error}). Install it, for example with: sudo apt install libseccomp2"
        ) from None


def _compile(library: ctypes.CDLL, context: c_void_p, machine: str, flag_rules: list[_Rule]) -> bytes:
    def call(function: str, *arguments: object) -> None:
        if (status := library[function](context, *arguments)) < 0:
            raise OSError(f"{function}: {os.strerror(-status)}")

    # Calls by any other convention, such as 32-bit or x32, have other numbers and are all refused.
    call("seccomp_attr_set", _ATTR_BAD_ARCH, _ACT_ERRNO | errno.ENOSYS)
    call("seccomp_arch_remove", _ARCH_NATIVE)
    call("seccomp_arch_add", library.seccomp_arch_resolve_name(machine.encode()))
    for rule in (*_RULES, *flag_rules):
        name, error, values = rule
        # Only the low 32 bits are compared, because the kernel ignores the rest.
        tests = [
            _Comparison(index, _CMP_MASKED_EQ, value if rule in flag_rules else 0xFFFFFFFF, value)
            for index, value in values.items()
        ]
        array = (_Comparison * len(tests))(*tests)
        number = library.seccomp_syscall_resolve_name(name.encode())
        call("seccomp_rule_add_array", _ACT_ERRNO | error, number, len(array), array)
    with open(libc.memfd_create("seccomp"), "rb") as program:
        call("seccomp_export_bpf", program.fileno())
        program.seek(0)
        return program.read()
