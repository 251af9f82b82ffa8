"""Private. This package's own implementation of each role, behind the protocol."""

import json
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

from agentboundary._version import __version__
from agentboundary.conformance.protocol import PROTOCOL_VERSION, ImplementationError, Message, Unsupported
from agentboundary.conformance.scenarios import AUDIT, ROLES
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import parse_json
from agentboundary.receipt.schema import schema_problems

if TYPE_CHECKING:
    from agentboundary.conformance.reference.sandbox import SandboxRole

__all__: list[str] = []

_STATELESS = {
    "emit": "emitter",
    "check": "verifier",
    "verify": "verifier",
    "write": "writer",
    "witness": "witness",
}
"""By command, the module with the function of that name. Each is imported when it is first needed."""


class Reference:
    """Answers in this process. `runtime` and `image` are the sandbox's."""

    is_in_process = True

    def __init__(self, runtime: str = "bwrap", image: str | None = None) -> None:
        self.greeting: Message = {
            "protocol": PROTOCOL_VERSION,
            "implementation": {"name": "agentboundary", "version": __version__},
            "roles": list(ROLES),
            "features": ["clock", "ids", AUDIT],
        }
        self._runtime, self._image = runtime, image
        self._sandbox: SandboxRole | None = None

    def ask(self, request: Message) -> Message:
        command = request["command"]
        try:
            if command == "start":
                return self.greeting
            if command in _STATELESS:
                reply: Message = getattr(import_module(f"{__name__}.{_STATELESS[command]}"), command)(request)
                return reply
            if self._sandbox is None:  # the import takes 50 ms, which only sandbox scenarios need to pay
                from agentboundary.conformance.reference.sandbox import SandboxRole

                self._sandbox = SandboxRole(self._runtime, self._image)
            return self._sandbox.ask(request)
        except Unsupported:
            raise
        except Exception as error:
            raise ImplementationError(f"{type(error).__name__}: {error}") from error

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.stop()
            self._sandbox = None


def serve(reference: Reference, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answers until the input ends."""
    for number, line in enumerate(requests, 1):
        if not line.strip():
            continue
        request = _read_request(line, number)
        try:
            reply = reference.ask(request)
        except Unsupported as declined:
            reply = {"unsupported": str(declined)}
        except ImplementationError as error:
            reply = {"error": str(error)}
        replies.write(json.dumps({"seq": request["seq"], **reply}).encode() + b"\n")
        replies.flush()


def _read_request(line: bytes, number: int) -> Message:
    try:
        request = parse_json(line)
        if not isinstance(request, dict) or not isinstance(request.get("command"), str):
            raise InputError("a request is an object with `seq` and `command`")
        if problems := schema_problems("protocol", {request["command"]: {"request": request}}):
            raise InputError(str(problems[0]))
    except InputError as error:
        raise InputError(f"standard input:{number}: {error}") from None
    return request
