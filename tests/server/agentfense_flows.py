"""Uses the server through the published AgentFense SDK. It runs in that SDK's own environment.

Arguments: the name of one function here, the endpoint, and a project folder.
"""

import asyncio
import hashlib
import sys
from contextlib import contextmanager
from datetime import timedelta

import agentfense as sdk


@contextmanager
def raising(kind, text=""):
    try:
        yield
    except kind as error:
        assert text in f"{error} {error.details}", error
    else:
        raise AssertionError(f"no {kind.__name__}")


def one_line_sandbox(endpoint, project):
    with sdk.Sandbox.from_local(
        project, preset="agent-safe", endpoint=endpoint, labels={"a": "b"}
    ) as sandbox:
        assert sandbox.status is sdk.SandboxStatus.RUNNING
        assert sandbox.info.labels == {"a": "b"}
        assert sandbox.info.permissions == sdk.get_preset("agent-safe")
        assert sandbox.run("python3 main.py").stdout == "hello\n"
        assert "canary" not in sandbox.run("cat secrets/db.txt; grep -r . .; env").output
        assert not sandbox.run("echo x > main.py").success
        assert sandbox.run("mkdir -p output && echo x > output/a && cat output/a").stdout == "x\n"
        sandbox.write_file("/workspace/notes.txt", "one")
        assert sandbox.run("cat notes.txt").stdout == sandbox.read_file("notes.txt") == "one"
        assert sandbox.list_files("src", recursive=True) == ["src/app.py"]
        assert "output" not in sandbox.list_files()  # it is not committed
        with raising(sdk.CommandExecutionError):
            sandbox.run("exit 3", raise_on_error=True)
        with raising(sdk.CommandTimeoutError):
            sandbox.exec("sleep 60", timeout=timedelta(seconds=0.3))
        with sandbox.session() as session:
            session.exec("cd src; export NAME=kept")
            assert session.exec('printf "$PWD $NAME"').stdout == "/workspace/src kept"
        assert sandbox.stop().status is sdk.SandboxStatus.STOPPED
        with raising(sdk.SandboxError, "not running"):
            sandbox.run("true")
        assert sandbox.start().refresh().run("cat output/a").stdout == "x\n"
        assert sdk.Sandbox.connect(sandbox.id, endpoint).run("cat output/a").stdout == "x\n"
        with sdk.Sandbox.from_codebase(sandbox.codebase_id, endpoint=endpoint) as viewer:
            assert "main.py" in viewer.run("ls").stdout
            assert not viewer.run("cat main.py").success
    with sdk.SandboxClient(endpoint) as client, raising(sdk.SandboxError, "There is no codebase"):
        client.get_codebase(sandbox.codebase_id)


def low_level_client(endpoint, _project):
    client = sdk.SandboxClient(endpoint)
    codebase = client.create_codebase("demo", "flows")
    for path in ("public/a", "docs/a", "metadata/a", "secrets/a"):
        client.upload_file(codebase.id, path, b"text")
    large = bytes(range(256)) * 30_000
    assert client.upload_file(codebase.id, "large", large).checksum == hashlib.md5(large).hexdigest()
    assert client.download_file(codebase.id, "large") == large
    assert [(f.path, f.name, f.size) for f in client.list_files(codebase.id, "/docs")] == [("docs/a", "a", 4)]
    (listed,) = client.list_codebases("flows")
    assert (listed.file_count, listed.size) == (5, len(large) + 16)
    with raising(sdk.InvalidConfigurationError):
        client.upload_file(codebase.id, "../outside", b"")

    rules = [
        {"pattern": "**/*", "permission": "read"},
        sdk.PermissionRule("/docs/", sdk.Permission.WRITE, sdk.PatternType.DIRECTORY),
        {"pattern": "/metadata/**", "permission": "view"},
        {"pattern": "/secrets/**", "permission": "none"},
    ]
    sandbox = client.create_sandbox(codebase.id, rules, expires_in=timedelta(hours=1))
    assert sandbox.status is sdk.SandboxStatus.PENDING and sandbox.expires_at > sandbox.created_at
    assert client.start_sandbox(sandbox.id).started_at
    assert [found.id for found in client.list_sandboxes(codebase.id)] == [sandbox.id]
    assert client.exec(sandbox.id, "ls").stdout.split() == ["docs", "large", "metadata", "public"]
    for command, works in {
        "cat public/a": True,
        "echo x > public/a": False,
        "echo x > docs/new": True,
        "ls -l metadata/a": True,
        "cat metadata/a": False,
        "ls secrets": False,
    }.items():
        assert client.exec(sandbox.id, command).success is works, command
    with raising(sdk.SandboxError, "destroy them first"):
        client.delete_codebase(codebase.id)
    with raising(sdk.PermissionDeniedError):
        client.create_sandbox(codebase.id, rules, runtime=sdk.RuntimeType.DOCKER, image="some/image")
    with raising(sdk.InvalidConfigurationError):
        client.create_sandbox(codebase.id, [{"pattern": "[", "permission": "none"}])

    session = client.create_session(sandbox.id, env={"A": "1"})
    assert client.session_exec(session.id, "echo $A # comment").stdout == "1\n"
    assert client.get_session(session.id).status is sdk.SessionStatus.ACTIVE
    assert [found.id for found in client.list_sessions(sandbox.id)] == [session.id]
    client.destroy_session(session.id)
    assert client.list_sessions(sandbox.id) == []
    client.destroy_sandbox(sandbox.id)
    client.delete_codebase(codebase.id)
    assert client.list_codebases("flows") == []


def input_and_output(endpoint, project):
    with sdk.Sandbox.from_local(project, preset="read-only", endpoint=endpoint) as sandbox:
        result = sandbox.exec("cat; pwd; echo $A >&2", stdin="in ", env={"A": "1"}, workdir="/workspace/src")
        assert (result.stdout, result.stderr, result.exit_code) == ("in /workspace/src\n", "1\n", 0)
        assert result.duration > timedelta(0)
        assert sandbox.run(r"printf 'a\377b'").stdout == "a\ufffdb"
        flood = sandbox.run(
            r"echo first; head -c 6000000 /dev/zero | tr '\0' '\377'; echo last; seq 99999 >&2"
        )
        assert flood.stdout.startswith("first\n") and flood.stdout.endswith("last\n")
        assert "left out" in flood.stdout and len(flood.stderr.split()) == 99999
        assert list(sandbox.exec_stream("echo out; sleep 0.2; echo err >&2; exit 3")) == [b"out\n", b"err\n"]
        assert sum(map(len, sandbox.exec_stream("head -c 6000000 /dev/zero"))) == 6000000


def asynchronous(endpoint, project):
    async def flow():
        opened = await sdk.AsyncSandbox.from_local(project, preset="development", endpoint=endpoint)
        async with opened as sandbox:
            results = await asyncio.gather(*(sandbox.run(f"echo {n}") for n in range(8)))
            assert [int(result.stdout) for result in results] == list(range(8))
            assert b"".join([chunk async for chunk in sandbox.exec_stream("seq 3")]) == b"1\n2\n3\n"
            async with await sandbox.session() as session:
                await session.exec("cd docs")
                assert (await session.exec("ls")).stdout == "guide.md\n"
            await sandbox.write_file("new.txt", "text")
            assert await sandbox.read_file("new.txt") == "text"
            async with sdk.AsyncSandboxClient(endpoint) as client:
                assert (await client.get_sandbox(sandbox.id)).status is sdk.SandboxStatus.RUNNING

    asyncio.run(flow())


def shared_codebase(endpoint, project):
    """On a server that commits after each command."""
    with sdk.Sandbox.from_local(project, preset="full-access", endpoint=endpoint) as first:
        with sdk.Sandbox.from_codebase(first.codebase_id, "full-access", endpoint=endpoint) as second:
            first.run("echo first > main.py; rm docs/guide.md")
            assert first.read_file("main.py") == second.run("cat main.py").stdout == "first\n"
            second.run("echo second > main.py; echo again > docs/guide.md")
            assert first.run("cat main.py docs/guide.md").stdout == "second\nagain\n"
            first.write_file("main.py", "uploaded")
            assert second.run("cat main.py").stdout == first.read_file("main.py") == "uploaded"
        first.run("ln -s /etc/passwd link")
        with raising(sdk.SandboxError, "not a regular file"):
            first.read_file("link")
        assert first.run("git init -q . && git add -A && git commit -qm one").stderr == ""
        assert ".git/HEAD" in first.list_files(".git")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
