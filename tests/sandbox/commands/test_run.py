import time
import tracemalloc
from datetime import timedelta

import pytest

from agentboundary.sandbox import CommandExecutionError, CommandTimeoutError, InvalidConfigurationError
from tests.sandbox.support import eventually, is_running, receipts, unique_sleep


@pytest.mark.parametrize(
    ("command", "stdout", "stderr", "exit_code"),
    [
        ("printf ' out '; printf err >&2", b" out ", b"err", 0),
        (r"printf '\377\000'; exit 7", b"\xff\0", b"", 7),
        ("kill -9 $$", b"", b"", 137),
        ("trap 'echo bye; exit 5' TERM; kill 0", b"bye\n", b"", 5),
        ("echo via > /dev/stdout; echo path > /dev/stderr", b"via\n", b"path\n", 0),
        ("yes | head -1", b"y\n", b"", 0),
        ("cat", b"", b"", 0),
        (["printf", "%s", "$HOME; *"], b"$HOME; *", b"", 0),
        ("echo \udcff", b"\xff\n", b"", 0),
    ],
)
def test_exact_output_and_exit_code(sandbox, command, stdout, stderr, exit_code):
    result = sandbox.run(command)
    assert (result.stdout_bytes, result.stderr_bytes, result.exit_code) == (stdout, stderr, exit_code)
    assert result.stdout == stdout.decode(errors="replace")
    assert len(receipts(sandbox.ledger)) == 1


def test_stdin_env_and_workdir(sandbox):
    result = sandbox.exec("cat; pwd; echo $A", "in\n", {"A": "x y"}, "src", timedelta(seconds=30))
    assert result.stdout == f"in\n{sandbox.root}/src\nx y\n"
    assert sandbox.run("echo ran", workdir="missing").stdout == ""


def test_large_input_and_output_at_once(sandbox):
    data = bytes(range(256)) * 20_000
    result = sandbox.exec("tee /dev/stderr", stdin=data)
    assert (result.stdout_bytes, result.stderr_bytes, result.truncated) == (data, data, False)
    assert sandbox.exec("true", stdin=data).success


def test_a_command_longer_than_an_argument(sandbox):
    assert sandbox.run(f"wc -c <<EOF\n{'x' * 500_000}\nEOF").stdout == "500001\n"


def test_errors(sandbox):
    with pytest.raises(CommandExecutionError, match=r"Exit code 3.*oops") as raised:
        sandbox.run("echo oops >&2; exit 3", raise_on_error=True)
    assert raised.value.stderr == "oops\n"
    assert sandbox.run(["no-such-program"]).exit_code == 127
    for bad in ({"command": "a\0b"}, {"command": []}, {"command": "true", "timeout": -1}):
        with pytest.raises(InvalidConfigurationError):
            sandbox.run(**bad)


def test_a_timeout_kills_everything_and_keeps_the_output(sandbox):
    sleep = unique_sleep()
    with pytest.raises(CommandTimeoutError) as raised:
        sandbox.run(f"trap '' TERM; (setsid {sleep} &); echo partial; echo x > made; {sleep}", timeout=1)
    assert (raised.value.stdout, raised.value.timeout_seconds) == ("partial\n", 1)
    assert not is_running(sleep)
    assert [change.path for change in sandbox.diff()] == ["made"]


def test_a_background_job_ends_with_its_command(sandbox):
    sleep = unique_sleep()
    assert sandbox.run(f"{sleep} & echo done").stdout == "done\n"
    assert not is_running(sleep)


def test_output_is_bounded_in_memory(open_sandbox):
    sandbox = open_sandbox(resources={"output_bytes": 1000})
    tracemalloc.start()
    result = sandbox.run("echo first; head -c 50M /dev/zero; echo last")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.truncated, len(result.stdout), result.stdout[:5], result.stdout[-5:]) == (
        True,
        1000,
        "first",
        "last\n",
    )
    assert peak < 5 * 2**20
    assert not sandbox.run("head -c 1000 /dev/zero").truncated


def test_a_stream_gives_output_as_it_comes(sandbox):
    stream = sandbox.exec_stream("echo one; until [ -e /tmp/go ]; do sleep 0.02; done; echo two >&2; exit 4")
    first = next(stream)
    assert (first, first.stream, stream.exit_code) == (b"one\n", "stdout", None)
    sandbox.run("touch /tmp/go")
    assert [(chunk, chunk.stream) for chunk in stream] == [(b"two\n", "stderr")]
    assert stream.exit_code == 4


def test_closing_a_stream_kills_its_command(sandbox):
    sleep = unique_sleep()
    with sandbox.exec_stream(sleep):
        eventually(lambda: is_running(sleep))
    assert not is_running(sleep)
    assert receipts(sandbox.ledger)[0][0]["execution"]["error_code"] == "cancelled"


def test_an_unread_stream_is_bounded_and_still_times_out(sandbox):
    word = unique_sleep().split()[1]
    stream = sandbox.exec_stream(f"yes {word}", timeout=1)
    time.sleep(1)
    eventually(lambda: not is_running(f"yes {word}"))
    size = 0
    with pytest.raises(CommandTimeoutError):
        for chunk in stream:
            size += len(chunk)
    assert 0 < size < 3 * 2**20
