"""The client for asyncio. Each method hands the blocking one to a thread, and has no logic of its own."""

from collections.abc import Mapping
from typing import Self

from agentboundary.remote.client import SandboxClient
from agentboundary.remote.connection import DEFAULT_ENDPOINT
from agentboundary.sandbox.asynchronous import AsyncSessionWrapper, Opening, delegated, executed, streamed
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

    close = delegated(SandboxClient.close)
    create_codebase = delegated(SandboxClient.create_codebase)
    get_codebase = delegated(SandboxClient.get_codebase)
    list_codebases = delegated(SandboxClient.list_codebases)
    delete_codebase = delegated(SandboxClient.delete_codebase)
    upload_file = delegated(SandboxClient.upload_file)
    download_file = delegated(SandboxClient.download_file)
    list_files = delegated(SandboxClient.list_files)
    create_sandbox = delegated(SandboxClient.create_sandbox)
    get_sandbox = delegated(SandboxClient.get_sandbox)
    list_sandboxes = delegated(SandboxClient.list_sandboxes)
    start_sandbox = delegated(SandboxClient.start_sandbox)
    stop_sandbox = delegated(SandboxClient.stop_sandbox)
    destroy_sandbox = delegated(SandboxClient.destroy_sandbox)
    exec = executed(SandboxClient.prepare)
    exec_stream = streamed(SandboxClient.prepare)
    get_session = delegated(SandboxClient.get_session)
    list_sessions = delegated(SandboxClient.list_sessions)
    destroy_session = delegated(SandboxClient.destroy_session)
    diff = delegated(SandboxClient.diff)
    patch = delegated(SandboxClient.patch)
    commit = delegated(SandboxClient.commit)
    discard = delegated(SandboxClient.discard)
    receipts = delegated(SandboxClient.receipts)
    checkpoint = delegated(SandboxClient.checkpoint)
    export_ledger = delegated(SandboxClient.export_ledger)

    def create_session(
        self, sandbox_id: str, shell: str = "/bin/sh", env: Mapping[str, str] | None = None
    ) -> Opening[AsyncSessionWrapper]:
        return Opening(lambda: AsyncSessionWrapper(self.blocking.create_session(sandbox_id, shell, env)))

    session = create_session

    async def session_exec(self, session_id: str, command: str, timeout: Duration = None) -> ExecResult:
        return await AsyncSessionWrapper(self.blocking.open_session(session_id)).exec(command, timeout)
