import os
import select
import sys
import termios
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen, check_output

from tests.sandbox.docker_runtime.engine import IMAGE


def run_arguments(project):
    return [
        "sandbox",
        "run",
        "--dir",
        project,
        "--preset",
        "development",
        "--runtime",
        "docker",
        "--image",
        IMAGE,
    ]


class Screen:
    def __init__(self, descriptor):
        self.descriptor, self._shown = descriptor, b""

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text.encode() not in self._shown:
            assert select.select([self.descriptor], [], [], max(0, deadline - time.monotonic()))[0], (
                self._shown
            )
            self._shown += os.read(self.descriptor, 4096)
        self._shown = self._shown.partition(text.encode())[2]


@contextmanager
def on_a_terminal(project, *argv):
    outer, inner = os.openpty()
    termios.tcsetwinsize(outer, (31, 97))
    command = [
        "setsid",
        "--ctty",
        sys.executable,
        "-m",
        "agentboundary",
        *run_arguments(project),
        "--",
        *argv,
    ]
    with Popen(command, stdin=inner, stdout=inner, stderr=inner) as process:
        try:
            yield Screen(outer), process
        finally:
            process.terminate()
    os.close(inner)
    os.close(outer)


def test_run_passes_streams_and_status(engine, project, cli):
    done = cli(*run_arguments(project), "--", "sh", "-c", "cat - notes.txt; exit 5", input="typed\n")
    assert (done.stdout, done.returncode) == ("typed\nnotes\n", 5)
    assert "fusermount" not in done.stderr


def test_a_shell_has_job_control_interrupts_and_resizing(engine, project):
    with on_a_terminal(project, "sh") as (screen, process):
        screen.type("stty size\n")
        screen.expect("31 97")
        termios.tcsetwinsize(screen.descriptor, (40, 120))
        screen.type("until stty size | grep -q '^40 120'; do sleep 0.1; done; echo re'sized'\n")
        screen.expect("resized")
        screen.type("sh -c 'echo be\"gun\"; exec sleep 600'\n")
        screen.expect("begun")
        screen.type("\x1a")
        screen.expect("Stopped")
        screen.type("kill -9 %1; sh -c 'echo a\"gain\"; exec sleep 600'\n")
        screen.expect("again")
        screen.type("\x03")
        screen.type("echo status $?\n")
        screen.expect("status 130")
        screen.type("exit 7\n")
        assert process.wait(60) == 7


def test_every_key_arrives_and_ctrl_z_cannot_strand_a_lone_command(engine, project):
    script = "echo ready; read -r _; stty raw -echo; echo raw; head -c 2 | od -An -tx1"
    with on_a_terminal(project, "sh", "-c", script) as (screen, process):
        screen.expect("ready")
        screen.type("\x1a")
        time.sleep(0.3)
        screen.type("\n")
        screen.expect("raw")
        screen.type("\x10\x11")  # the keys on which Docker's own terminal detaches
        screen.expect("10 11")
        assert process.wait(60) == 0


def test_the_manuals_example(engine, project):
    page = (Path(__file__).parents[3] / "docs/docker.md").read_text()
    example = page.partition('title="in_docker.py"\n')[2].partition("```")[0]
    printed = check_output([sys.executable, "-c", example, IMAGE], cwd=project, text=True)
    assert printed == "done\n\n['output/report.txt']\n"
