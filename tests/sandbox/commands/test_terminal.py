import os
import re
import select
import signal
import subprocess
import sys
import termios
import time

import pytest

from tests.sandbox.support import eventually, is_running, receipts, unique_sleep

RUN = [sys.executable, "-m", "agentboundary", "sandbox", "run"]


class Terminal:
    def __init__(self, project, *arguments):
        self.outer, self.inner = os.openpty()
        termios.tcsetwinsize(self.outer, (30, 100))
        self.modes = termios.tcgetattr(self.inner)
        self.process = subprocess.Popen(
            ["env", "--default-signal", "TERM=xterm", "setsid", "--ctty", *RUN, *arguments],
            cwd=project,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.inner),
        )
        self.unread = ""

    def type(self, keys):
        os.write(self.outer, keys.encode())

    def expect(self, pattern):
        deadline = time.monotonic() + 30
        while not (found := re.search(pattern, self.unread)):
            assert select.select([self.outer], [], [], max(0, deadline - time.monotonic()))[0], self.unread
            self.unread += os.read(self.outer, 4096).decode(errors="replace")
        self.unread = self.unread[found.end() :]


@pytest.fixture
def bash(project, tmp_path):
    terminal = Terminal(project, "--ledger", tmp_path / "ledger", "--env", "PS1=x", "--", "bash", "--norc")
    terminal.type("PS1=$((6*7))'> '\n")
    terminal.expect("42> ")
    yield terminal
    terminal.process.send_signal(signal.SIGHUP)
    terminal.process.wait()
    os.close(terminal.outer)
    os.close(terminal.inner)


def test_ctrl_c_job_control_and_resizing(bash, tmp_path):
    bash.type("echo $TERM $(tty -s && echo tty) $(stty size)\n")
    bash.expect("xterm tty 30 100")
    termios.tcsetwinsize(bash.outer, (50, 132))
    bash.type("until [ \"$(stty size)\" != '30 100' ]; do sleep 0.05; done; stty size\n")
    bash.expect("50 132")

    sleep = unique_sleep()
    bash.type(f"{sleep}\n")
    eventually(lambda: is_running(sleep))
    bash.type("\x1a")
    bash.expect("Stopped")
    bash.type("bg; jobs\n")
    bash.expect("Running")
    bash.type("kill %1; wait\n")
    eventually(lambda: not is_running(sleep))
    bash.type(f"{sleep}\n")
    eventually(lambda: is_running(sleep))
    bash.type("\x03")
    bash.expect("42> ")
    eventually(lambda: not is_running(sleep))
    bash.type("echo status $?; exit 9\n")
    bash.expect("status 130")
    bash.expect("no changes")
    assert bash.process.wait() == 9
    assert termios.tcgetattr(bash.inner) == bash.modes
    assert len(receipts(tmp_path / "ledger", "sandbox.exec")) == 1


def test_the_command_never_holds_the_callers_terminal(bash):
    bash.type("echo devices $(stat -L -c %t:%T /proc/[0-9]*/fd/* | sort -u) end$?\n")
    device = os.fstat(bash.inner).st_rdev
    bash.expect(rf"devices (?!.*\b{os.major(device):x}:{os.minor(device):x}\b).*88:.* end0")


def test_termination_restores_the_terminal(bash):
    bash.process.send_signal(signal.SIGHUP)
    bash.expect("no changes")
    assert bash.process.wait() in (129, 137)
    assert termios.tcgetattr(bash.inner) == bash.modes


def test_a_redirected_file_cannot_be_reopened_for_writing(project, tmp_path):
    (tmp_path / "input").write_text("kept")
    with open(tmp_path / "input") as file:
        script = "cat; echo changed > /proc/self/fd/0"
        done = subprocess.run([*RUN, "sh", "-c", script], cwd=project, stdin=file, capture_output=True)
    assert (done.stdout, (tmp_path / "input").read_text()) == (b"kept", "kept")


def test_a_closed_pipe_ends_the_command(project):
    with subprocess.Popen(
        [*RUN, "-q", "yes"], cwd=project, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as run:
        assert run.stdout.readline() == b"y\n"
        run.stdout.close()
        assert run.wait(30) == 128 + signal.SIGPIPE


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_and_its_work_is_kept(project, number):
    script = "trap 'echo saved > work; exit 3' INT TERM; echo ready; while :; do sleep 0.1; done"
    command = ["env", "--default-signal", *RUN, "--preset=development", "sh", "-c", script]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=project, text=True, **pipes) as run:
        assert run.stdout.readline() == "ready\n"
        run.send_signal(number)
        assert run.wait(30) == 3
        assert "added    work" in run.stderr.read()


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_standard_stream_leads_nowhere(project, tmp_path, closed):
    command = [*RUN, "--ledger", tmp_path / "ledger", "sh", "-c", "echo out; echo err >&2; exit $(wc -c)"]
    done = subprocess.run(["sh", "-c", f'exec "$@" {closed}', "sh", *command], cwd=project, input=b"")
    assert done.returncode == 0
    assert len(receipts(tmp_path / "ledger")) == 1


def test_a_notice_that_a_full_screen_program_may_cover_comes_again(project):
    refused = "curl -s http://other.invalid/ > /dev/null; read -r _"
    terminal = Terminal(project, "--allow-host=allowed.invalid", "--", "sh", "-c", refused)
    with terminal.process:
        try:
            terminal.expect(r"\r\nA connection was refused.*\r\n")
        finally:
            terminal.type("\n")
        terminal.expect(r"A connection was refused.*\r\nSandbox sb_")
    os.close(terminal.outer)
    os.close(terminal.inner)
