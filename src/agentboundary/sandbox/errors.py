"""The sandbox's errors. `CommandTimeoutError` is in types.py, beside the result that it holds."""

import builtins
from collections.abc import Iterable

from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.text import printable


class SandboxError(AgentBoundaryError):
    """Base of the sandbox's errors."""

    def __init__(self, message: str, details: str | None = None, grpc_code: object = None) -> None:
        super().__init__(message)
        self.message = message
        self.details = details
        self.grpc_code = grpc_code


class SandboxUnavailableError(SandboxError):
    """This machine cannot confine a command. The text gives the cause and the fix."""


class InvalidConfigurationError(SandboxError, InputError):
    """A setting is malformed, or cannot be honoured here."""


class ConnectionError(SandboxError):
    """A sandbox server could not be reached."""

    def __init__(self, endpoint: str, details: str | None = None) -> None:
        super().__init__(f"Cannot reach the sandbox server at {endpoint}", details)
        self.endpoint = endpoint


class SandboxNotFoundError(SandboxError):
    def __init__(self, sandbox_id: str) -> None:
        super().__init__(f"There is no sandbox {printable(sandbox_id)}")
        self.sandbox_id = sandbox_id


class SandboxNotRunningError(SandboxError):
    def __init__(self, sandbox_id: str, current_status: str) -> None:
        super().__init__(f"Sandbox {sandbox_id} is {current_status}, not running")
        self.sandbox_id = sandbox_id
        self.current_status = current_status


class CommandExecutionError(SandboxError):
    """The command's exit code was not 0, and the caller asked for that to be an error."""

    def __init__(self, command: str, exit_code: int, stdout: str = "", stderr: str = "") -> None:
        last_line = stderr.strip().rpartition("\n")[2]
        cause = f" ({printable(last_line, 200)})" if last_line else ""
        super().__init__(f"Exit code {exit_code}: {printable(command, 200)}{cause}")
        self.command = command
        self.exit_code = exit_code
        self.stdout = stdout
        self.stderr = stderr


class PermissionDeniedError(SandboxError):
    """The path rules refuse this operation."""

    def __init__(self, operation: str, path: str) -> None:
        super().__init__(f"The rules do not allow this: {operation} {printable(path)}")
        self.operation = operation
        self.path = path


class ResourceLimitExceededError(SandboxError):
    def __init__(self, resource_type: str, limit: object) -> None:
        super().__init__(f"Over the limit on {resource_type} ({limit})")
        self.resource_type = resource_type
        self.limit = limit


class CommitConflictError(SandboxError):
    """Files changed in the source after the sandbox changed them. Nothing was committed."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = list(paths)
        shown = ", ".join(map(printable, self.paths[:10])) + (", ..." if len(self.paths) > 10 else "")
        super().__init__(
            f"Nothing was committed, because these also changed outside the sandbox: {shown}. "
            "Commit other paths, discard these, or overwrite them with --force (force=True)."
        )


class CodebaseError(SandboxError):
    """Base of the errors about a codebase and its files."""


class CodebaseNotFoundError(CodebaseError):
    def __init__(self, codebase_id: str) -> None:
        super().__init__(f"There is no codebase {printable(codebase_id)}")
        self.codebase_id = codebase_id


class FileNotFoundError(CodebaseError, builtins.FileNotFoundError):
    """The file is missing or hidden; the two cannot be told apart."""

    def __init__(self, codebase_id: str, file_path: str) -> None:
        super().__init__(f"No such file: {printable(file_path)}")
        self.codebase_id = codebase_id
        self.file_path = file_path


class UploadError(CodebaseError):
    def __init__(self, file_path: str, codebase_id: str, details: str | None = None) -> None:
        super().__init__(f"Cannot upload {printable(file_path)} to {codebase_id}", details)
        self.file_path = file_path
        self.codebase_id = codebase_id


class SessionError(SandboxError):
    """Base of the errors about a shell session."""


class SessionNotFoundError(SessionError):
    def __init__(self, session_id: str) -> None:
        super().__init__(f"There is no session {printable(session_id)}")
        self.session_id = session_id


class SessionClosedError(SessionError):
    def __init__(self, session_id: str) -> None:
        super().__init__(f"Session {session_id} is closed")
        self.session_id = session_id
