import shlex
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary.sandbox import CommandTimeoutError, SessionClosedError, SessionError
from tests.sandbox.support import eventually, is_running, receipts, unique_sleep


@pytest.fixture(params=["/bin/sh", "bash"])
def session(request, sandbox):
    return sandbox.session(request.param, env={"GIVEN": "g"})


def test_exact_streams_and_exit_codes(session, sandbox):
    cases = [
        ("printf abc", b"abc", b"", 0),
        ("echo ' a ' # comment", b" a \n", b"", 0),
        ("echo a;", b"a\n", b"", 0),
        ("true &", b"", b"", 0),
        ("cat <<'EOF'\n$x !!\nEOF", b"$x !!\n", b"", 0),
        (r"printf '\377\000\r\n'; printf e >&2; false", b"\xff\0\r\n", b"e", 1),
        ("echo $?", b"1\n", b"", 0),
        ("", b"", b"", 0),
        ("cat; read line", b"", b"", 1),
        ("exec >/dev/null 2>&1; echo lost", b"", b"", 0),
        (r"printf '\nended 9 0\ndone-12 9 1\n'", b"\nended 9 0\ndone-12 9 1\n", b"", 0),
        ("echo bye; exit 3", b"bye\n", b"", 3),
        ("set -e; false; echo never", b"", b"", 1),
        ("exec echo replaced", b"replaced\n", b"", 0),
        ("kill -9 $$", b"", b"", 137),
        ("head -c 300000 /dev/zero", bytes(300_000), b"", 0),
        (f"wc -c <<EOF\n{'x' * 300_000}\nEOF", b"300001\n", b"", 0),
        ("PATH=; IFS=x; PS1=; printf() { :; }; echo $GIVEN", b"g\n", b"", 0),
    ]
    for command, *expected in cases:
        result = session.exec(command, timeout=30)
        assert [result.stdout_bytes, result.stderr_bytes, result.exit_code] == expected, command[:50]
    assert [arguments["command"] for _, arguments in receipts(sandbox.ledger)] == [case[0] for case in cases]


@pytest.mark.parametrize("broken", ["if then", "echo 'open", "echo $(", "echo ${missing?}", ". /no/file"])
def test_an_error_of_the_shell_leaves_it_as_it_was(session, broken):
    session.exec("f() { echo kept; }")
    result = session.exec(broken, timeout=30)
    assert (result.success, result.stdout, bool(result.stderr)) == (False, "", True)
    assert session.exec("f").output == "kept\n"


def test_any_text_comes_back_exactly(session):
    @settings(max_examples=30)
    @given(st.text(st.characters(codec="utf-8", exclude_characters="\0")), st.integers(0, 255))
    def check(text, code):
        result = session.exec(f"printf %s {shlex.quote(text)}; (exit {code})", timeout=30)
        assert (result.stdout, result.stderr, result.exit_code) == (text, "", code)

    check()


@pytest.mark.parametrize("between", ["true", "exit 1"])
def test_directory_variables_and_jobs_are_kept(project, session, between):
    sleep = unique_sleep()
    session.exec(f"cd src; A='1\n2'; export B=3; {sleep} &")
    session.exec(between)
    assert session.exec('pwd; echo "$A"; printenv B').stdout == f"{project}/src\n1\n2\n3\n"
    eventually(lambda: is_running(sleep))
    session.close()
    assert not is_running(sleep)


def test_a_background_job_does_not_write_into_later_commands(session):
    session.exec("(until [ -e /tmp/go ]; do sleep 0.02; done; head -c 1M /dev/zero && touch /tmp/done) &")
    assert session.exec("touch /tmp/go; wait; ls /tmp/done", timeout=30).output == "/tmp/done\n"


@pytest.mark.parametrize(
    "stuck",
    [
        "(setsid SLEEP &); SLEEP",
        "for i in 1 2 3; do SLEEP; done",
        "x=$(SLEEP | SLEEP)",
        "while :; do :; done",
        "wait",
        "trap '' INT TERM USR2; while :; do SLEEP; done",
    ],
)
def test_a_timeout_kills_only_that_command(session, sandbox, stuck):
    job, sleep = unique_sleep(), unique_sleep()
    session.exec(f"cd src; A=1; (while :; do {job}; done) &")
    with pytest.raises(CommandTimeoutError) as raised:
        session.exec(f"echo partial; {stuck.replace('SLEEP', sleep)}; touch never", timeout=0.5)
    assert raised.value.stdout == "partial\n"
    assert (is_running(job), is_running(sleep)) == (True, False)
    assert session.exec("echo $A; ls").output == "1\nmain.py\n"
    assert [r["execution"].get("error_code") for r, _ in receipts(sandbox.ledger)] == [None, "timeout", None]


def test_a_timeout_stops_the_command_of_a_caller_that_ignores_interrupts(sandbox):
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # as in a background job
    try:
        with ThreadPoolExecutor(1) as pool:
            sessions = [sandbox.session(), pool.submit(sandbox.session).result()]
    finally:
        signal.signal(signal.SIGINT, before)
    for session in sessions:
        with pytest.raises(CommandTimeoutError):
            session.exec("sleep 60; touch /tmp/never", timeout=0.3)
        assert session.exec("test -e /tmp/never").exit_code == 1


def test_commands_from_several_threads_take_turns(session):
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda number: session.exec(f"echo {number}").stdout, range(20)))
    assert outputs == [f"{number}\n" for number in range(20)]


def test_closing_ends_a_running_command(session, sandbox):
    sleep = unique_sleep()
    stream = session.exec_stream(sleep)
    eventually(lambda: is_running(sleep))
    session.close()
    assert [chunk for chunk in stream if chunk.stream == "stdout"] == []
    assert (stream.exit_code, session.status, sandbox.sessions()) == (137, "closed", [])
    with pytest.raises(SessionClosedError):
        session.exec("true")


def test_a_missing_shell(sandbox):
    with pytest.raises(SessionError, match="no-such-shell did not start"):
        sandbox.session("no-such-shell")


def test_a_timeout_before_the_command_has_begun_still_stops_all_of_it(session):
    session.exec("f() { echo kept; }")
    for timeout in (1e-6, 1e-4, 1e-3, 3e-3) * 5:
        with pytest.raises(CommandTimeoutError):
            session.exec("sleep 60; touch /tmp/never", timeout=timeout)
    assert session.exec("f; ls /tmp/never").stdout == "kept\n"


def test_a_shell_whose_sandbox_process_dies_at_its_start(sandbox):
    sandbox.run(r"printf '#!/bin/sh\nkill -9 $PPID\n' > /tmp/shell; chmod +x /tmp/shell", raise_on_error=True)
    with pytest.raises(SessionError, match="did not start"):
        sandbox.session("/tmp/shell")
