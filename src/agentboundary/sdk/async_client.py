"""The client for asyncio. Each method hands the blocking one to a thread, and has no logic of its own."""

from collections.abc import Mapping

from agentboundary.remote.client import SandboxClient
from agentboundary.sandbox.options import DEFAULT_ENDPOINT
from agentboundary.sandbox.settings import Duration, StrPath
from agentboundary.sandbox.types import ExecResult
from agentboundary.sdk.asynchronous import (
    AsyncOpener,
    AsyncSessionWrapper,
    AsyncWrapper,
    async_exec,
    async_method,
    async_stream,
)


class AsyncSandboxClient(AsyncWrapper[SandboxClient]):
    """`SandboxClient`, with coroutines for its methods."""

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        secure: bool = False,
        *,
        token: str | None = None,
        ca_file: StrPath | None = None,
    ) -> None:
        super().__init__(SandboxClient(endpoint, secure, token=token, ca_file=ca_file))

    close = async_method(SandboxClient.close)
    create_codebase = async_method(SandboxClient.create_codebase)
    get_codebase = async_method(SandboxClient.get_codebase)
    list_codebases = async_method(SandboxClient.list_codebases)
    delete_codebase = async_method(SandboxClient.delete_codebase)
    upload_file = async_method(SandboxClient.upload_file)
    download_file = async_method(SandboxClient.download_file)
    list_files = async_method(SandboxClient.list_files)
    create_sandbox = async_method(SandboxClient.create_sandbox)
    get_sandbox = async_method(SandboxClient.get_sandbox)
    list_sandboxes = async_method(SandboxClient.list_sandboxes)
    start_sandbox = async_method(SandboxClient.start_sandbox)
    stop_sandbox = async_method(SandboxClient.stop_sandbox)
    destroy_sandbox = async_method(SandboxClient.destroy_sandbox)
    exec = async_exec(SandboxClient.prepare)
    exec_stream = async_stream(SandboxClient.prepare)
    get_session = async_method(SandboxClient.get_session)
    list_sessions = async_method(SandboxClient.list_sessions)
    destroy_session = async_method(SandboxClient.destroy_session)
    diff = async_method(SandboxClient.diff)
    patch = async_method(SandboxClient.patch)
    commit = async_method(SandboxClient.commit)
    discard = async_method(SandboxClient.discard)
    receipts = async_method(SandboxClient.receipts)
    checkpoint = async_method(SandboxClient.checkpoint)
    export_ledger = async_method(SandboxClient.export_ledger)

    def create_session(
        self, sandbox_id: str, shell: str = "/bin/sh", env: Mapping[str, str] | None = None
    ) -> AsyncOpener[AsyncSessionWrapper]:
        return AsyncOpener(lambda: AsyncSessionWrapper(self.blocking.create_session(sandbox_id, shell, env)))

    session = create_session

    async def session_exec(self, session_id: str, command: str, timeout: Duration = None) -> ExecResult:
        return await AsyncSessionWrapper(self.blocking.open_session(session_id)).exec(command, timeout)
