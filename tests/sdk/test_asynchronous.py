import asyncio
import inspect
from pathlib import Path

import pytest

from agentboundary.sandbox import (
    AsyncSandbox,
    AsyncSessionWrapper,
    CommandExecutionError,
    CommandTimeoutError,
    Sandbox,
    SessionWrapper,
)
from agentboundary.sandbox.changes.pending import Pending
from tests.sandbox.support import is_running, receipts, unique_sleep


@pytest.mark.parametrize(
    ("blocking", "twin"), [(Sandbox, AsyncSandbox), (SessionWrapper, AsyncSessionWrapper)]
)
def test_every_method_has_a_twin(blocking, twin):
    methods = {name for name, member in inspect.getmembers(blocking, callable) if not name.startswith("_")}
    assert methods - set(dir(twin)) == {"prepare"}


def test_the_same_work(project):
    async def main():
        async with await AsyncSandbox.from_local(project, "development") as sandbox:
            assert (await sandbox.run("cat a.txt .env")).stdout == "a\n"
            await sandbox.write_file("b.txt", "b")
            async with sandbox.session() as session:
                await session.exec("cd src")
                assert [chunk async for chunk in session.exec_stream("ls")] == [b"main.py\n"]
            stream = sandbox.exec_stream("cat; exit 2", stdin="in")
            assert ([chunk async for chunk in stream], stream.exit_code) == ([b"in"], 2)
            with pytest.raises(CommandTimeoutError):
                await sandbox.run("sleep 60", timeout=0.1)
            assert await sandbox.stop() is sandbox
            assert [change.path for change in await sandbox.commit()] == ["b.txt"]
        return sandbox.ledger

    assert len(receipts(asyncio.run(main()), "sandbox.exec")) == 5


def test_more_commands_at_once_than_a_thread_pool_holds(project):
    meet = "touch /tmp/here-{}; until [ $(ls /tmp | grep -c here-) = 40 ]; do sleep 0.3; done"

    async def main():
        async with AsyncSandbox.from_local(project) as sandbox:
            return await asyncio.gather(*(sandbox.run(meet.format(number)) for number in range(40)))

    assert all(result.success for result in asyncio.run(main()))


@pytest.mark.parametrize("in_session", [False, True])
def test_cancelling_a_task_kills_its_command(project, in_session):
    sleep = unique_sleep()

    async def main():
        async with AsyncSandbox.from_local(project) as sandbox:
            runner = await sandbox.session() if in_session else sandbox
            task = asyncio.create_task(runner.run(sleep))
            while not is_running(sleep):
                await asyncio.sleep(0.02)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert not is_running(sleep)
            assert (await runner.run("echo next")).stdout == "next\n"

    asyncio.run(main())


def test_cancelling_the_opening_leaves_no_sandbox(project, tmp_path):
    async def main():
        task = asyncio.create_task(AsyncSandbox.from_local(project, home=tmp_path / "state"))
        await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert list(Path(tmp_path / "state").iterdir()) == []


def test_an_exception_keeps_the_work(project):
    async def main():
        async with AsyncSandbox.from_local(project, "development") as sandbox:
            await sandbox.run("touch new; false", raise_on_error=True)

    with pytest.raises(CommandExecutionError):
        asyncio.run(main())
    assert [change.path for pending in Pending.all() for change in pending.diff()] == ["new"]
