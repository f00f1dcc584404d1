"""The system calls that code may not make, as the BPF program that bubblewrap takes."""

import errno
import struct
from typing import NamedTuple


class SystemCall(NamedTuple):
    x86_64: int
    aarch64: int


Call = SystemCall  # The name that it was released under.


ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# These seem not to exist, so a library falls back as it would on an older kernel.
_MISSING = {
    # Its flags are behind a pointer, where a filter cannot see them.
    "clone3": SystemCall(435, 435),
    # No namespace parts the code from the server's keyring.
    "add_key": SystemCall(248, 217),
    "request_key": SystemCall(249, 218),
    "keyctl": SystemCall(250, 219),
    # They hold memory that is charged to no process.
    "memfd_create": SystemCall(319, 279),
    "memfd_secret": SystemCall(447, 447),
    "shmget": SystemCall(29, 194),
    "semget": SystemCall(64, 190),
    "msgget": SystemCall(68, 186),
    # Much of the kernel lies behind them, and no analysis needs them.
    "ptrace": SystemCall(101, 117),
    "bpf": SystemCall(321, 280),
    "io_uring_setup": SystemCall(425, 425),
    "perf_event_open": SystemCall(298, 241),
    "userfaultfd": SystemCall(323, 282),
}
_CLONE, _UNSHARE = SystemCall(56, 220), SystemCall(272, 97)
_FALLOCATE, _PRCTL, _SOCKET = SystemCall(285, 47), SystemCall(157, 167), SystemCall(41, 198)

_CLONE_NEWUSER, _AF_VSOCK, _PR_SET_PDEATHSIG, _PR_SET_DUMPABLE = 0x10000000, 40, 1, 4
_FIRST_X32_CALL = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16  # Offsets in the kernel's seccomp_data.
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000


def program(machine: str) -> bytes:
    def refuse(call: SystemCall, error: int, test: int = _IF_AT_LEAST, argument: int = 0) -> bytes:
        """Fails the call if its first argument passes the test, as any does by default."""
        return (
            _step(_LOAD, _NUMBER)
            + _step(_IF_EQUAL, getattr(call, machine), skip_if_not=3)
            + _step(_LOAD, _FIRST_ARGUMENT)
            + _step(test, argument, skip_if_not=1)
            + _step(_RETURN, _FAIL | error)
        )

    steps = [
        # The calls have other numbers in the machine's 32-bit modes, so those are refused whole.
        _step(_LOAD, _ARCHITECTURE),
        _step(_IF_EQUAL, ARCHITECTURES[machine], skip_if_not=2),
        _step(_LOAD, _NUMBER),
        _step(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_not=1),
        _step(_RETURN, _FAIL | errno.ENOSYS),
        *(refuse(call, errno.ENOSYS) for call in _MISSING.values()),
        # In a user namespace of its own, code could mount a tmpfs of any size.
        refuse(_CLONE, errno.EPERM, _IF_ANY_BIT, _CLONE_NEWUSER),
        refuse(_UNSHARE, errno.EPERM, _IF_ANY_BIT, _CLONE_NEWUSER),
        # It could take a whole disk between two looks. The C library writes zeros instead.
        refuse(_FALLOCATE, errno.EOPNOTSUPP),
        # A virtual machine's sockets to its host pass through a network namespace.
        refuse(_SOCKET, errno.EAFNOSUPPORT, _IF_EQUAL, _AF_VSOCK),
        # With the first, code could outlive the worker. With the second, it could hide its usage.
        refuse(_PRCTL, errno.EPERM, _IF_EQUAL, _PR_SET_PDEATHSIG),
        refuse(_PRCTL, errno.EPERM, _IF_EQUAL, _PR_SET_DUMPABLE),
        _step(_RETURN, _ALLOW),
    ]
    return b"".join(steps)


def _step(operation: int, value: int, skip_if_not: int = 0) -> bytes:
    return struct.pack("=HBBI", operation, 0, skip_if_not, value)
