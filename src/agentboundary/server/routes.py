"""The REST routes, and the call that each one makes."""

import re
from typing import NamedTuple

from agentboundary.remote.methods import METHODS, Method

JSON, LINES, BYTES = "application/json", "application/x-ndjson", "application/octet-stream"


class Route(NamedTuple):
    verb: str
    path: str
    call: str
    gives: str = JSON

    @property
    def method(self) -> Method:
        return METHODS[self.call]

    @property
    def path_fields(self) -> list[str]:
        return re.findall(r"{(\w+)", self.path)


_CODEBASE, _SANDBOX, _SESSION = (
    "/v1/codebases/{codebase_id}",
    "/v1/sandboxes/{sandbox_id}",
    "/v1/sessions/{session_id}",
)

ROUTES = (
    Route("POST", "/v1/codebases", "CreateCodebase"),
    Route("GET", "/v1/codebases", "ListCodebases"),
    Route("GET", _CODEBASE, "GetCodebase"),
    Route("DELETE", _CODEBASE, "DeleteCodebase"),
    Route("GET", _CODEBASE + "/files", "ListFiles"),
    Route("PUT", _CODEBASE + "/files/{file_path:path}", "UploadFiles"),
    Route("GET", _CODEBASE + "/files/{file_path:path}", "DownloadFile", BYTES),
    Route("POST", "/v1/sandboxes", "CreateSandbox"),
    Route("GET", "/v1/sandboxes", "ListSandboxes"),
    Route("GET", _SANDBOX, "GetSandbox"),
    Route("DELETE", _SANDBOX, "DestroySandbox"),
    Route("POST", _SANDBOX + "/start", "StartSandbox"),
    Route("POST", _SANDBOX + "/stop", "StopSandbox"),
    Route("POST", _SANDBOX + "/exec", "Exec"),
    Route("POST", _SANDBOX + "/exec/stream", "ExecStream", LINES),
    Route("POST", _SANDBOX + "/sessions", "CreateSession"),
    Route("GET", _SANDBOX + "/sessions", "ListSessions"),
    Route("GET", _SESSION, "GetSession"),
    Route("DELETE", _SESSION, "DestroySession"),
    Route("POST", _SESSION + "/exec", "SessionExec"),
    Route("POST", _SESSION + "/exec/stream", "SessionExecStream", LINES),
    Route("GET", _SANDBOX + "/files", "ListSandboxFiles"),
    Route("PUT", _SANDBOX + "/files/{path:path}", "WriteSandboxFile"),
    Route("GET", _SANDBOX + "/files/{path:path}", "ReadSandboxFile", BYTES),
    Route("GET", _SANDBOX + "/explain/{path:path}", "Explain"),
    Route("GET", _SANDBOX + "/diff", "Diff"),
    Route("GET", _SANDBOX + "/patch", "Patch", "text/x-diff"),
    Route("POST", _SANDBOX + "/commit", "Commit"),
    Route("POST", _SANDBOX + "/discard", "Discard"),
    Route("GET", _SANDBOX + "/denials", "ListDenials"),
    Route("GET", _SANDBOX + "/receipts", "ListReceipts"),
    Route("GET", _SANDBOX + "/checkpoint", "GetCheckpoint"),
    Route("GET", _SANDBOX + "/ledger", "ExportLedger", "application/zip"),
)
