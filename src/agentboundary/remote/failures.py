"""Converts errors to and from the wire: a gRPC status for any client, plus class and fields for ours."""

import json
from contextlib import suppress
from typing import Any

import grpc
from grpc import StatusCode

from agentboundary.errors import InputError
from agentboundary.sandbox import errors
from agentboundary.sandbox.types import CommandTimeoutError
from agentboundary.text import printable

DETAILS_KEY = "agentboundary-error-bin"
USER_AGENT = "agentboundary"  # only our client is sent the details, which can outgrow what others accept
_MAX_LISTED = 1000
_CLASSES = {
    kind.__name__: kind
    for kind in (*vars(errors).values(), CommandTimeoutError)
    if isinstance(kind, type) and issubclass(kind, errors.SandboxError)
}


class StatusError(errors.SandboxError):
    """An error that is told apart only by its gRPC status."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message, grpc_code=code)


_CODES: dict[type[Exception], StatusCode] = {
    InputError: StatusCode.INVALID_ARGUMENT,
    errors.SandboxNotFoundError: StatusCode.NOT_FOUND,
    errors.CodebaseNotFoundError: StatusCode.NOT_FOUND,
    errors.SessionNotFoundError: StatusCode.NOT_FOUND,
    errors.FileNotFoundError: StatusCode.NOT_FOUND,
    CommandTimeoutError: StatusCode.DEADLINE_EXCEEDED,
    errors.PermissionDeniedError: StatusCode.PERMISSION_DENIED,
    errors.ResourceLimitExceededError: StatusCode.RESOURCE_EXHAUSTED,
    errors.CommitConflictError: StatusCode.ABORTED,
    errors.SandboxError: StatusCode.FAILED_PRECONDITION,
}


def status_of(error: Exception) -> StatusCode:
    if isinstance(error, StatusError) and isinstance(error.grpc_code, StatusCode):
        return error.grpc_code
    return next((code for kind, code in _CODES.items() if isinstance(error, kind)), StatusCode.INTERNAL)


def details_of(error: Exception) -> dict[str, Any]:
    if type(error) not in _CLASSES.values():
        return {}
    fields = {
        name: value[:_MAX_LISTED] if isinstance(value, list) else value
        for name, value in vars(error).items()
        if isinstance(value, str | int | float | list) and name != "message"
    }
    return {"error": type(error).__name__, **fields}


def error_from(failure: grpc.RpcError, endpoint: str) -> errors.SandboxError:
    """Rebuilds the error that the server raised, as far as the reply describes it."""
    code, message = failure.code(), printable(failure.details() or "")
    details: dict[str, Any] = {}
    with suppress(KeyError, ValueError, TypeError, RecursionError):
        details = dict(json.loads(dict[str, Any](failure.trailing_metadata() or ())[DETAILS_KEY]))  # type: ignore[arg-type]
    error: errors.SandboxError
    if kind := _CLASSES.get(str(details.pop("error", ""))):
        error = kind.__new__(kind)
        errors.SandboxError.__init__(error, message)
        vars(error).update(details)
    elif code is StatusCode.UNAVAILABLE:
        error = errors.ConnectionError(endpoint, message)
    elif code is StatusCode.INVALID_ARGUMENT:
        error = errors.InvalidConfigurationError(message)
    else:
        error = errors.SandboxError(message)
    error.grpc_code = code
    return error
