"""Follows a page of the manual as a reader would.

`python` and `sh` blocks must succeed. A block with `title="NAME"` is saved as that file. In a `console` block
each `$ ` line is run, and the lines below it must appear in its output, with `...` standing for anything.
A line of `cd` or `export` alone holds for the rest of the page, and one that ends in `&` keeps running until then.
The ports 8400 to 8409 stand for free ones. A comment `<!-- test: NAME -->` marks a step that is no command.
"""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
_PART = re.compile(f"{BLOCK.pattern}|^<!-- test: ([^\n]+) -->$", BLOCK.flags)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_PORT = re.compile(r"(?:(?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=--http ))840\d\b")
_PATIENCE = 300


def lacking(shown, output):
    """The lines that the page shows and the output does not hold."""

    def pattern(line):
        return ".*".join(re.escape(part.strip()) for part in line.split("..."))

    return [line for line in shown.splitlines() if not re.search(pattern(line), output)]


class Job:
    """A command that the page leaves running."""

    def __init__(self, process, log):
        self.process, self._log = process, Path(log)

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, shown):
        deadline = time.monotonic() + _PATIENCE
        while self.process.poll() is None and lacking(shown, self.output) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert lacking(shown, self.output) == [], self.output


class Reader(ExitStack):
    """`steps` has a function of the reader for each marked step. `wrap` may put a command somewhere else."""

    def __init__(self, folder, steps=None):
        super().__init__()
        self.folder, self.steps, self.jobs, self.wrap = folder, steps or {}, [], list
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"PATH": path, "BROWSER": "true", "PYTHONUNBUFFERED": "1"}
        for name in ("adapters", "docs", "examples", "scenarios"):  # readers work in a checkout
            (folder / name).symlink_to(ROOT / name)

    def follow(self, page):
        port_for = cache(lambda named: _free_port())
        self.text = _PORT.sub(lambda port: port_for(port[0]), page.read_text())
        for kind, title, text, step in _PART.findall(self.text):
            if step:
                self.steps[step](self)
            elif title:
                (self.folder / title).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / title).write_text(text)
            elif kind in ("python", "sh"):
                done = (
                    self.run(sys.executable, "-c", text) if kind == "python" else self.run("sh", "-ec", text)
                )
                assert done.returncode == 0, f"{text}\n{done.stdout}"
            elif kind == "console":
                for command, shown in _COMMAND.findall(text):
                    self._type(command, shown)

    def run(self, *command):
        done = subprocess.run(self.wrap(command), stdout=subprocess.PIPE, timeout=_PATIENCE, **self._options)
        print("$", command[-1], done.stdout, sep="\n")
        return done

    @property
    def _options(self):
        streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT, "text": True}
        return {"cwd": self.folder, "env": self.environment, **streams}

    def _type(self, command, shown):
        if command.endswith(" &"):
            self._start(command.removesuffix("&")).wait_for(shown)
        elif re.fullmatch(r"(cd|export) [^&;]*", command):
            listed = subprocess.check_output(["sh", "-ec", f"{command}\nenv -0"], **self._options)
            self.environment = dict(line.split("=", 1) for line in listed.split("\0") if line)
            self.folder = Path(self.environment["PWD"])
        else:
            done = self.run("sh", "-c", command)
            assert "Traceback" not in done.stdout, done.stdout
            assert shown.strip() or done.returncode == 0, f"{command}\n{done.stdout}"
            assert lacking(shown, done.stdout) == [], f"{command}\n{done.stdout}"

    def _start(self, command):
        log = self.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        process = subprocess.Popen(
            ["sh", "-c", f"exec {command}"], stdout=log, process_group=0, **self._options
        )
        self.jobs.append(job := Job(process, log.name))
        self.callback(_stop, job)
        return job


def _stop(job):
    if job.process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(job.process.pid, signal.SIGTERM)
    job.process.wait()
    print("$", job.process.args[-1], job.output, sep="\n")
    assert "Traceback" not in job.output


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])
