import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentboundary import verify
from agentboundary.ledger.opening import read_receipts
from agentboundary.sandbox import AsyncSandbox, CommandTimeoutError, SandboxError
from tests.sandbox.docker_runtime.engine import IMAGE

SLEEPERS = "ps -o args | grep '^sleep' | sort"


def outcome(result):
    return result.stdout, result.stderr, result.exit_code


def test_changes_wait_for_a_commit_and_everything_has_its_receipt(start, project):
    sandbox = start()
    result = sandbox.run("cat notes.txt .env; echo new > added.txt; exit 3")
    assert (result.stdout, result.exit_code) == ("notes\n", 3)
    assert not (project / "added.txt").exists()
    assert [(change.path, change.kind) for change in sandbox.commit()] == [("added.txt", "added")]
    assert (project / "added.txt").read_text() == "new\n"
    sandbox.destroy()
    recorded = [(r["tool"]["capability"], r["execution"]["status"]) for r, _ in read_receipts(sandbox.ledger)]
    assert recorded == [("fs.read", "blocked"), ("sandbox.exec", "failure"), ("fs.write", "success")]
    assert verify([sandbox.ledger]).verdict == "verified"


@pytest.mark.parametrize("level", ["none", "view"])
def test_renaming_a_folder_uncovers_nothing(start, level):
    sandbox = start(permissions=[{"pattern": "/conf/x", "permission": level}])
    assert "CANARY" not in sandbox.run("mv conf c2; cat c2/x conf/x").output


def test_input_variables_folder_and_streams_are_exact(start, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "CANARY")
    sandbox = start(env={"A": "one\ntwo"})
    result = sandbox.run(
        'cat; printf " %s|%s|%s " "$A" "$B" "$PWD" >&2', env={"B": "é"}, workdir="conf", stdin="in"
    )
    assert outcome(result) == ("in", f" one\ntwo|é|{sandbox.root}/conf ", 0)
    assert "CANARY" not in sandbox.run("env; cat /proc/*/environ").output
    data = os.urandom(5_000_000)
    assert sandbox.run(["cat"], stdin=data).stdout_bytes == data
    assert outcome(sandbox.run("echo unread", stdin=data)) == ("unread\n", "", 0)
    assert sandbox.run(f"wc -c <<E\n{'x' * 200_000}\nE").stdout == "200001\n"
    assert sandbox.run(["no-such-program"]).exit_code == 127
    assert sandbox.run("true", workdir="absent").exit_code == 126
    assert sandbox.run("kill -TERM $$").exit_code == 143
    with pytest.raises(SandboxError, match="not UTF-8"):
        sandbox.run(["echo", os.fsdecode(b"\xff")])


def test_a_time_out_kills_the_whole_tree_on_time_and_keeps_the_output(start):
    sandbox = start()
    began = time.monotonic()
    with pytest.raises(CommandTimeoutError) as caught:
        sandbox.run("echo partial; (setsid sleep 601 &); sleep 602", timeout=1.5)
    assert time.monotonic() - began < 20
    assert caught.value.stdout == "partial\n"
    assert sandbox.run(SLEEPERS).stdout == ""


def test_what_a_command_leaves_ends_with_it_and_other_commands_go_on(start):
    sandbox = start()
    with sandbox.session() as session:
        session.exec("(setsid sleep 600 &)")
        assert sandbox.run("(setsid sleep 601 &); sleep 602 & echo done").stdout == "done\n"
        assert sandbox.run("sleep 603 & kill -9 $PPID; wait").exit_code == 137
        assert sandbox.run(SLEEPERS).stdout == "sleep 600\n"
    assert sandbox.run(SLEEPERS).stdout == ""


def test_no_command_can_end_the_container(start):
    sandbox = start()
    sandbox.run("kill -9 -1; kill -TERM 1")
    assert sandbox.run("echo alive").stdout == "alive\n"


def test_a_stream_comes_as_it_is_written_and_closing_it_kills(start):
    sandbox = start()
    with sandbox.exec_stream("echo first >&2; sleep 600") as stream:
        chunk = next(stream)
        assert (chunk, chunk.stream) == (b"first\n", "stderr")
    with sandbox.exec_stream("yes") as flood:
        next(flood)
    assert sandbox.run("ps -o args | grep -E '^(sleep|yes)'").stdout == ""


def test_a_session_frames_every_command_and_survives_a_time_out(start):
    sandbox = start()
    with sandbox.session() as session, sandbox.session() as other:
        session.exec("cd conf; export KEPT=1; sleep 600 &")
        for command, expected in {
            "printf abc": ("abc", "", 0),
            "echo a # comment": ("a\n", "", 0),
            "true &": ("", "", 0),
            "echo ' a ';": (" a \n", "", 0),
            "cat <<E\nhere\nE": ("here\n", "", 0),
            "echo out; echo err >&2; false": ("out\n", "err\n", 1),
            "exit 4": ("", "", 4),
        }.items():
            assert outcome(session.exec(command)) == expected, command
        assert session.exec("if").exit_code == 2
        with ThreadPoolExecutor() as pool:
            slow = pool.submit(session.exec, "echo partial; (setsid sleep 601 &); sleep 602", timeout=2)
            time.sleep(0.5)
            other.exec("(setsid sleep 603 &)")
            assert slow.exception().stdout == "partial\n"
        assert session.exec("echo $KEPT $PWD").stdout == f"1 {sandbox.root}/conf\n"
        assert sandbox.run(SLEEPERS).stdout == "sleep 600\nsleep 603\n"


def test_busybox_does_not_take_the_end_of_a_background_job_for_the_end_of_its_input(start):
    with start().session() as session:
        shell = session.exec("for n in $(seq 10 79); do sleep 0.$n & done; echo $$").stdout
        time.sleep(1.2)
        assert session.exec("echo $$").stdout == shell


def test_commands_run_side_by_side(start):
    sandbox = start()
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda n: sandbox.run(f"sleep 0.1; echo {n}; exit {n}"), range(16))
    assert list(map(outcome, results)) == [(f"{n}\n", "", n) for n in range(16)]


def test_async(engine, project):
    async def main():
        starting = AsyncSandbox.from_local(project, runtime="docker", image=IMAGE)
        async with starting as sandbox, sandbox.session() as session:
            return (await session.exec("cat notes.txt")).stdout

    assert asyncio.run(main()) == "notes\n"
