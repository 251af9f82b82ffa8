"""The client for asyncio. Each method hands the blocking one to a thread, and has no logic of its own."""

from collections.abc import Mapping
from typing import Self

from agentboundary.sandbox.asynchronous import AsyncSessionWrapper, _delegated, _executed, _Opening, _streamed
from agentboundary.sandbox.remote.client import SandboxClient
from agentboundary.sandbox.remote.connection import DEFAULT_ENDPOINT
from agentboundary.sandbox.settings import Duration, StrPath
from agentboundary.sandbox.types import ExecResult


class AsyncSandboxClient:
    """`SandboxClient`, with coroutines for its methods."""

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        secure: bool = False,
        *,
        token: str | None = None,
        ca_file: StrPath | None = None,
    ) -> None:
        self.blocking = SandboxClient(endpoint, secure, token=token, ca_file=ca_file)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    close = _delegated(SandboxClient.close)
    create_codebase = _delegated(SandboxClient.create_codebase)
    get_codebase = _delegated(SandboxClient.get_codebase)
    list_codebases = _delegated(SandboxClient.list_codebases)
    delete_codebase = _delegated(SandboxClient.delete_codebase)
    upload_file = _delegated(SandboxClient.upload_file)
    download_file = _delegated(SandboxClient.download_file)
    list_files = _delegated(SandboxClient.list_files)
    create_sandbox = _delegated(SandboxClient.create_sandbox)
    get_sandbox = _delegated(SandboxClient.get_sandbox)
    list_sandboxes = _delegated(SandboxClient.list_sandboxes)
    start_sandbox = _delegated(SandboxClient.start_sandbox)
    stop_sandbox = _delegated(SandboxClient.stop_sandbox)
    destroy_sandbox = _delegated(SandboxClient.destroy_sandbox)
    exec = _executed(SandboxClient.prepare)
    exec_stream = _streamed(SandboxClient.prepare)
    get_session = _delegated(SandboxClient.get_session)
    list_sessions = _delegated(SandboxClient.list_sessions)
    destroy_session = _delegated(SandboxClient.destroy_session)
    diff = _delegated(SandboxClient.diff)
    patch = _delegated(SandboxClient.patch)
    commit = _delegated(SandboxClient.commit)
    discard = _delegated(SandboxClient.discard)
    receipts = _delegated(SandboxClient.receipts)
    checkpoint = _delegated(SandboxClient.checkpoint)
    export_ledger = _delegated(SandboxClient.export_ledger)

    def create_session(
        self, sandbox_id: str, shell: str = "/bin/sh", env: Mapping[str, str] | None = None
    ) -> _Opening[AsyncSessionWrapper]:
        return _Opening(lambda: AsyncSessionWrapper(self.blocking.create_session(sandbox_id, shell, env)))

    session = create_session

    async def session_exec(self, session_id: str, command: str, timeout: Duration = None) -> ExecResult:
        return await AsyncSessionWrapper(self.blocking.open_session(session_id)).exec(command, timeout)
