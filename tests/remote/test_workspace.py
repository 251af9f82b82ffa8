"""`Sandbox` with an endpoint does what the embedded one does."""

import asyncio
import os
import shutil
import subprocess
import time

import pytest

from agentboundary import verify
from agentboundary.sandbox import AsyncSandbox, AsyncSandboxClient, Sandbox, SandboxClient, errors
from tests.server.support import codebase_with, outcomes, wait_until


@pytest.fixture
def remote(server, project):
    with Sandbox.from_local(project, "development", endpoint=server.endpoint) as sandbox:
        yield sandbox


def tree(root):
    def described(path):
        content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        return path.lstat().st_mode, content

    return {str(path.relative_to(root)): described(path) for path in root.rglob("*")}


def attempt(action, *arguments, **options):
    try:
        return action(*arguments, **options)
    except errors.SandboxError as error:
        return type(error), getattr(error, "path", None), getattr(error, "stdout", None)


def story(sandbox):
    def ran(*arguments, **options):
        result = sandbox.run(*arguments, **options)
        return result.stdout_bytes, result.stderr, result.exit_code, result.command

    yield ran("ls -A; ./tool.sh; readlink link; cat secrets/db.txt")
    yield ran(["printf", "%s|", "a b", "$HOME"])
    yield ran(r"cat; printf '\377'; echo $KEPT $A ${PWD##*/}", stdin=b"\xfe", env={"A": "1"}, workdir="src")
    yield attempt(sandbox.run, "echo early; sleep 60", timeout=2)
    yield attempt(sandbox.run, "exit 2", raise_on_error=True)
    yield attempt(sandbox.run, "true", env={"1": ""})
    with sandbox.exec_stream("echo out; sleep 0.2; echo err >&2; exit 3") as stream:
        yield [(chunk.stream, bytes(chunk)) for chunk in stream], stream.exit_code
    with sandbox.session() as session:
        session.exec("cd src")
        yield (
            session.run("echo ${PWD##*/} $KEPT").stdout,
            list(session.exec_stream("printf a")),
            session.status,
        )
        yield [found.id for found in sandbox.sessions()] == [session.id]
    yield session.status, attempt(session.exec, "true")
    sandbox.write_file("/workspace/new/big", b"\0" * 3_000_000)
    yield len(sandbox.read_file_bytes("new/big")), sandbox.list_files("", True), sandbox.read_file("main.py")
    yield attempt(sandbox.read_file, ".env"), attempt(sandbox.write_file, "a.key", "x")
    yield sandbox.explain("a.key"), sandbox.explain("src/app.py"), ("fs.write", "a.key", 1) in sandbox.denials
    yield ran(
        r"echo two >> src/app.py; rm -r docs; chmod +x main.py; rm link; mkdir link empty2; echo > link/a;"
        r"rmdir empty; echo > empty; ln -s /etc/passwd out; echo > $(printf '\377'); echo > dropped"
    )
    yield [(c.path, c.kind, c.before, c.after, c.is_directory) for c in sandbox.diff()]
    yield sandbox.patch("src"), sandbox.commit([]), sandbox.discard([]), sandbox.diff([])
    yield [change.path for change in sandbox.discard("dropped")]
    yield [change.path for change in sandbox.commit([sandbox.root / "src"])], tree(sandbox.root)
    yield sandbox.stop().status, attempt(sandbox.run, "true")
    yield [change.path for change in sandbox.commit()], sandbox.diff(), tree(sandbox.root)


def test_it_behaves_as_the_embedded_one(server, project, tmp_path):
    (project / "tool.sh").write_text("#!/bin/sh\necho tool\n")
    (project / "tool.sh").chmod(0o755)
    (project / "link").symlink_to(".env")
    (project / "empty").mkdir()
    shutil.copytree(project, tmp_path / "twin", symlinks=True)
    options = {"preset": "development", "env": {"KEPT": "kept"}}
    with (
        Sandbox.from_local(tmp_path / "twin", **options) as embedded,
        Sandbox.from_local(project, endpoint=server.endpoint, **options) as remote,
    ):
        for expected, found in zip(story(embedded), story(remote), strict=True):
            assert found == expected
        assert {name for name in dir(embedded) if name[0] != "_"} <= set(dir(remote))
        assert isinstance(remote, Sandbox)
    assert (project / "src/app.py").read_text() == "one\ntwo\n"


def test_hidden_files_are_not_uploaded_and_the_copy_goes_with_the_sandbox(server, client, remote):
    files = client.list_files(remote.codebase_id, recursive=True)
    assert [file.path for file in files] == ["docs", "docs/guide.md", "main.py", "src", "src/app.py"]
    remote.destroy()
    assert not (server.data / "codebases" / remote.codebase_id).exists()
    assert not (server.data / "sandboxes" / remote.id).exists()


def test_an_edit_in_the_local_folder_is_a_conflict(remote, project):
    remote.run("echo theirs > main.py; echo new > new.txt")
    (project / "main.py").write_text("mine")
    assert [bool(change.conflict) for change in remote.diff()] == [True, False]
    with pytest.raises(errors.CommitConflictError) as raised:
        remote.commit()
    assert raised.value.paths == ["main.py"]
    assert (project / "main.py").read_text() == "mine" and not (project / "new.txt").exists()
    remote.commit(force=True)
    assert (project / "main.py").read_text() == "theirs\n"


def test_a_local_save_by_rename_conflicts_after_a_restart_and_a_touch_does_not(remote, project):
    remote.run("echo first > other.txt")
    remote.commit()
    remote.run("cat main.py other.txt")
    (project / "draft").write_text("mine")
    (project / "draft").rename(project / "main.py")
    (project / "other.txt").touch()
    remote.stop()
    remote.start()
    remote.run("echo theirs | tee main.py other.txt")
    assert {change.path: bool(change.conflict) for change in remote.diff()} == {
        "main.py": True,
        "other.txt": False,
    }


def test_a_block_that_ends_in_an_error_keeps_its_pending_work(server, client, project):
    sandbox = Sandbox.from_local(project, "development", endpoint=server.endpoint)
    sandbox.run("echo work > main.py")
    (project / "main.py").write_text("mine")
    with pytest.raises(errors.CommitConflictError) as raised, sandbox:
        sandbox.commit()
    assert sandbox.id in raised.value.__notes__[0]
    assert Sandbox.connect(sandbox.id, server.endpoint).read_file("main.py") == "work\n"
    with pytest.raises(KeyError), Sandbox.from_local(project, endpoint=server.endpoint) as idle:
        raise KeyError
    with pytest.raises(errors.SandboxNotFoundError):
        client.get_sandbox(idle.id)


def test_a_commit_spares_what_was_never_uploaded(server, project):
    (project / "docs/id.key").write_text("kept")
    with Sandbox.from_local(project, "development", endpoint=server.endpoint) as sandbox:
        sandbox.run("rm -r docs", raise_on_error=True)
        sandbox.commit()
    assert os.listdir(project / "docs") == ["id.key"]


def test_a_folder_that_stays_for_a_hidden_file_is_not_recorded_as_deleted(server, project, tmp_path):
    layout = "mkdir -p docs/keys docs/old/empty; touch docs/keys/id.key docs/keys/a docs/old/b"
    subprocess.run(layout, shell=True, cwd=project, check=True)
    ledger = tmp_path / "evidence"
    with Sandbox.from_local(project, "development", endpoint=server.endpoint, ledger=ledger) as sandbox:
        sandbox.run("rm -r docs src; mkdir new; echo > new/a", raise_on_error=True)
        assert "docs" not in [change.path for change in sandbox.commit()]
        assert sandbox.commit() == []
    assert sorted(map(str, (project / "docs").rglob("*"))) == [
        f"{project}/docs/keys",
        f"{project}/docs/keys/id.key",
    ]
    assert (project / "new/a").exists() and not (project / "src").exists()
    assert verify(ledger, keys=[server.key], workspace=project).verdict == "verified"


@pytest.mark.parametrize(
    ("inside", "outside", "stuck"),
    [
        ("rm -r src; echo > src", "echo mine > src/new.py", "src"),
        ("mkdir notes", "echo mine > notes", "notes"),
        ("mkdir notes; echo > notes/a", "echo mine > notes", "notes/a"),
        ("echo > main.py", "rm main.py; mkdir main.py; echo mine > main.py/a", "main.py"),
    ],
)
def test_a_commit_that_the_local_folder_cannot_take_changes_nothing(remote, project, inside, outside, stuck):
    remote.run(f"rm docs/guide.md; {inside}", raise_on_error=True)
    subprocess.run(outside, shell=True, cwd=project, check=True)
    before, pending = sorted(project.rglob("*")), remote.diff()
    for force in (False, True):
        with pytest.raises(errors.CommitConflictError) as raised:
            remote.commit(force=force)
        assert [path.rstrip("/") for path in raised.value.paths] == [stuck]
    assert (sorted(project.rglob("*")), remote.diff()) == (before, pending)


def test_a_commit_brings_back_no_folder_that_was_deleted_here(remote, project):
    remote.run("rm src/app.py", raise_on_error=True)
    shutil.rmtree(project / "src")
    remote.commit()
    assert not (project / "src").exists()


def test_work_that_reached_only_the_codebase_is_kept_there(remote, client, project, monkeypatch):
    remote.run("echo work > src/new.py")
    commit = remote.client.commit

    def commit_while_the_user_types(*arguments, **options):
        (project / "src/new.py").write_text("mine")
        return commit(*arguments, **options)

    monkeypatch.setattr(remote.client, "commit", commit_while_the_user_types)
    with pytest.raises(errors.CodebaseError, match="which is kept"):
        remote.commit()
    remote.destroy()
    assert (project / "src/new.py").read_text() == "mine"
    assert client.download_file(remote.codebase_id, "src/new.py") == b"work\n"


def test_a_commit_follows_no_local_link(remote, project, tmp_path):
    remote.run("echo work > src/new.py")
    (project / "src").rename(tmp_path / "outside")
    (project / "src").symlink_to(tmp_path / "outside")
    with pytest.raises(errors.CommitConflictError):
        remote.commit(force=True)
    assert os.listdir(tmp_path / "outside") == ["app.py"]
    assert [change.path for change in remote.diff()] == ["src/new.py"]


def test_a_commit_plants_no_hook_that_the_server_could_not_know_of(server, project):
    (project / ".git").mkdir()
    (project / ".git/config").write_text("[core]\nhooksPath = src\n")
    rules = [{"pattern": "/src/**", "permission": "write"}]
    with Sandbox.from_local(project, permissions=rules, endpoint=server.endpoint) as sandbox:
        sandbox.run("echo > src/pre-commit", raise_on_error=True)
        with pytest.raises(errors.SandboxError, match="src/pre-commit: a sandbox may not change it"):
            sandbox.commit(force=True)
    assert os.listdir(project / "src") == ["app.py"]


def test_from_local_waits_for_commit_on_a_committing_server(committing_server, project):
    with Sandbox.from_local(project, "development", endpoint=committing_server.endpoint) as sandbox:
        sandbox.run("echo new > new.txt")
        assert [change.path for change in sandbox.commit()] == ["new.txt"]
    assert (project / "new.txt").exists()


def test_the_ledger_comes_home_and_verifies(server, project, tmp_path):
    with Sandbox.from_local(project, endpoint=server.endpoint, ledger=tmp_path / "evidence") as sandbox:
        sandbox.run("echo x > main.py; mkdir output; echo x > output/a")
        sandbox.commit()
    report = verify(tmp_path / "evidence", keys=[server.key])
    assert (report.verdict, report.level, report.receipts) == ("verified", 4, len(sandbox.receipts()))
    assert (tmp_path / "evidence/arguments.jsonl").stat().st_mode & 0o777 == 0o600
    assert sandbox.checkpoint().verifier_key == server.key
    with pytest.raises(errors.InvalidConfigurationError, match="must be new"):
        Sandbox.from_local(project, endpoint=server.endpoint, ledger=tmp_path / "evidence")


def test_from_codebase_and_connect(server, client):
    codebase_id = codebase_with(client, {"a": "one", ".env": "canary"})
    with Sandbox.from_codebase(codebase_id, endpoint=server.endpoint, keep=True) as first:
        assert first.run("ls -A; mkdir output; echo x > output/b").stdout == "a\n"
    with Sandbox.connect(first.id, server.endpoint, env={"A": "1"}) as again:
        assert (again.status, again.codebase.file_count) == ("stopped", 2)
        assert again.start().run("echo $A").stdout == "1\n"
        with pytest.raises(FileNotFoundError, match=r"^No such file: \.env$"):
            again.read_file(".env")
        assert [change.path for change in again.commit()] == ["output/b"]
        again.destroy()
    assert client.download_file(codebase_id, "output/b") == b"x\n"
    with pytest.raises(errors.SandboxNotFoundError) as raised:
        Sandbox.connect(first.id, server.endpoint)
    assert raised.value.sandbox_id == first.id


def test_a_failed_from_local_leaves_nothing_behind(server, client, project):
    with pytest.raises(errors.SandboxError, match="--allow-host"):
        Sandbox.from_local(project, endpoint=server.endpoint, owner_id="failed", allow_hosts=["a.invalid"])
    assert client.list_codebases("failed") == []


def test_closing_a_stream_kills_its_command(remote, client):
    with remote.exec_stream("echo up; sleep 600") as stream:
        assert next(stream) == b"up\n"
    assert wait_until(lambda: outcomes(client, remote.id)) == ["cancelled"]


def test_async_twins(server, client, project):
    async def flow():
        async with AsyncSandbox.from_local(project, "development", endpoint=server.endpoint) as sandbox:
            task = asyncio.create_task(sandbox.run("touch up; sleep 600"))
            while "up" not in await sandbox.list_files():
                await asyncio.sleep(0.02)
            task.cancel()
            await asyncio.wait([task])
            assert wait_until(lambda: outcomes(client, sandbox.id)) == ["cancelled"]
            assert [chunk async for chunk in sandbox.exec_stream("printf a")] == [b"a"]
            async with AsyncSandboxClient(server.endpoint) as twin, twin.session(sandbox.id) as session:
                await session.exec("A=1")
                assert (await twin.session_exec(session.id, "echo $A")).stdout == "1\n"
                started = time.monotonic()
                await asyncio.gather(*(twin.exec(sandbox.id, "sleep 1") for _ in range(12)))
                assert time.monotonic() - started < 11
                assert [change.path for change in await twin.diff(sandbox.id)] == ["up"]

    asyncio.run(flow())
    public = {name for name in vars(SandboxClient) if name[0] != "_"}
    assert public - set(vars(AsyncSandboxClient)) == {"prepare", "open_session"}


def test_a_missing_server_is_a_connection_error(project, tmp_path):
    with pytest.raises(errors.ConnectionError, match="Cannot reach"):
        Sandbox.from_local(project, endpoint=f"unix://{tmp_path}/none")


def test_the_client_sends_nothing_in_the_clear_off_this_machine():
    with pytest.raises(errors.InvalidConfigurationError, match="secure=True"):
        SandboxClient("server.invalid:9000")  # refused before a channel exists


def test_a_limit_on_reading_holds(remote):
    assert remote.read_file_bytes("src/app.py", limit=4) == b"one\n"
    with pytest.raises(errors.ResourceLimitExceededError):
        remote.read_file_bytes("src/app.py", limit=3)


def test_dependency_folders_land_only_if_asked_for(remote, project):
    script = "echo node_modules > .gitignore; mkdir -p node_modules/x; touch node_modules/x/a node_modules/b; pwd -P"
    assert remote.run(script).stdout == "/workspace\n"
    assert [(change.path, change.files) for change in remote.diff()] == [
        (".gitignore", None),
        ("node_modules", 2),
    ]
    assert [change.path for change in remote.commit()] == [".gitignore"]
    assert not (project / "node_modules").exists()
    assert len(remote.commit(dependencies=True)) == 2
    assert (project / "node_modules/x/a").exists()
    assert remote.diff() == []
