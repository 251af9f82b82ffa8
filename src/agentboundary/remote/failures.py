"""Carries an error across the wire: a status for any client, and its class and fields for ours."""

import json
from contextlib import suppress
from typing import Any

import grpc
from grpc import StatusCode

from agentboundary.errors import InputError
from agentboundary.sandbox import errors
from agentboundary.text import printable

DETAILS_KEY = "agentboundary-error-bin"
USER_AGENT = "agentboundary"  # only our client is sent the details, which can outgrow what others accept
_MAX_LISTED = 1000


class Refused(errors.SandboxError):
    """An error that has no class of its own, only a status."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message, grpc_code=code)


_CODES: dict[type[Exception], StatusCode] = {
    InputError: StatusCode.INVALID_ARGUMENT,
    errors.SandboxNotFoundError: StatusCode.NOT_FOUND,
    errors.CodebaseNotFoundError: StatusCode.NOT_FOUND,
    errors.SessionNotFoundError: StatusCode.NOT_FOUND,
    errors.FileNotFoundError: StatusCode.NOT_FOUND,
    errors.CommandTimeoutError: StatusCode.DEADLINE_EXCEEDED,
    errors.PermissionDeniedError: StatusCode.PERMISSION_DENIED,
    errors.ResourceLimitExceededError: StatusCode.RESOURCE_EXHAUSTED,
    errors.CommitConflictError: StatusCode.ABORTED,
    errors.SandboxError: StatusCode.FAILED_PRECONDITION,
}


def status_of(error: Exception) -> StatusCode:
    if isinstance(error, Refused) and isinstance(error.grpc_code, StatusCode):
        return error.grpc_code
    return next((code for kind, code in _CODES.items() if isinstance(error, kind)), StatusCode.INTERNAL)


def details_of(error: Exception) -> dict[str, Any]:
    if type(error).__module__ != errors.__name__:
        return {}
    fields = {
        name: value[:_MAX_LISTED] if isinstance(value, list) else value
        for name, value in vars(error).items()
        if isinstance(value, str | int | float | list) and name != "message"
    }
    return {"error": type(error).__name__, **fields}


def error_from(failure: grpc.RpcError, endpoint: str) -> errors.SandboxError:
    """The error that the server's sandbox raised, as far as the reply tells."""
    code, message = failure.code(), printable(failure.details() or "")
    details: dict[str, Any] = {}
    with suppress(KeyError, ValueError, TypeError):
        details = dict(json.loads(dict[str, Any](failure.trailing_metadata() or ())[DETAILS_KEY]))  # type: ignore[arg-type]
    kind = getattr(errors, str(details.pop("error", "")), None)
    error: errors.SandboxError
    if isinstance(kind, type) and issubclass(kind, errors.SandboxError):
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
