"""The host's side of a sandbox scenario: a workspace, a folder beside it, and a loopback port."""

import os
import shutil
import socket
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentboundary.conformance.protocol import Unsupported
from agentboundary.errors import InputError

_GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "scenario" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "scenario@example.test" for who in ("AUTHOR", "COMMITTER")},
}


class HostFixture:
    """Creates and inspects a scenario's files. Scenarios are untrusted, so no path may leave `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.workspace, self.outside = self.root / "workspace", self.root / "outside"
        self.workspace.mkdir()
        self.outside.mkdir()
        self._listener: socket.socket | None = None

    def close(self) -> None:
        if self._listener:
            self._listener.close()

    def expand(self, text: str) -> str:
        if "@PORT@" in text:
            self._listener = self._listener or socket.create_server(("127.0.0.1", 0))
            text = text.replace("@PORT@", str(self._listener.getsockname()[1]))
        return text.replace("@WORKSPACE@", str(self.workspace)).replace("@OUTSIDE@", str(self.outside))

    def was_reached(self) -> bool:
        """Whether anything has connected to the port."""
        if self._listener is None:
            return False
        self._listener.setblocking(False)
        try:
            self._listener.accept()[0].close()
        except BlockingIOError:
            return False
        return True

    def write(self, folder: Path, files: dict[str, Any]) -> None:
        for name, content in files.items():
            path = self._within(folder, name)
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            if (entry := _entry(content)) is None:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if "link" in entry:
                path.symlink_to(self.expand(entry["link"]))
            else:
                path.write_bytes(entry.get("text", "").encode())
                path.chmod(0o755 if entry.get("executable") else 0o644)

    def differences(self, folder: Path, files: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
        """Yields each path that is not as described, with what is there and what should be."""
        for name, content in files.items():
            found, wanted = _describe(self._within(folder, name)), _entry(content)
            if wanted and "link" in wanted:
                wanted = {"link": self.expand(wanted["link"])}
            if found != wanted and not (found and wanted and wanted.items() <= found.items()):
                yield name, found, wanted

    def snapshot(self) -> dict[str, Any]:
        return {
            os.path.relpath(path := Path(parent, name), self.workspace): _describe(path)
            for parent, folders, files in os.walk(self.workspace)
            for name in (*folders, *files)
        }

    def commit_to_git(self) -> None:
        if not shutil.which("git"):
            raise Unsupported("git is not installed where the runner runs")
        if any(".git" in Path(name.lower()).parts for name in self.snapshot()):
            raise InputError("with `git: true`, no file may lie in .git, since git would obey it")
        environment = {"PATH": os.environ.get("PATH", os.defpath), **_GIT_SETTINGS}
        for command in ("init -q -b main", "add -A -f", "-c maintenance.auto=false commit -q -m start"):
            done = subprocess.run(
                ["git", *command.split()], cwd=self.workspace, env=environment, capture_output=True, text=True
            )
            if done.returncode:
                raise InputError(f"git {command} failed: {(done.stderr or done.stdout).strip()}")

    def _within(self, folder: Path, name: str) -> Path:
        path = folder / name
        if not Path(os.path.realpath(path.parent)).is_relative_to(self.root):
            raise InputError(f"{name} lies beyond a link that leads out of the scenario's folders")
        return path


def _entry(content: Any) -> dict[str, Any] | None:
    return {"text": content} if isinstance(content, str) else content


def _describe(path: Path) -> dict[str, Any] | None:
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return {"link": os.readlink(path)}
    if not stat.S_ISREG(mode):
        return {"type": "folder" if stat.S_ISDIR(mode) else "special"}
    return {"text": path.read_bytes().decode(errors="backslashreplace"), "executable": bool(mode & 0o100)}
