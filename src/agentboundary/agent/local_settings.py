"""Keeps the personal settings that an agent writes into the project for its next run, since they cannot land."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from agentboundary._io.files import PRIVATE, make_folder, replacing
from agentboundary.sandbox.errors import SandboxError
from agentboundary.sandbox.local import LocalWorkspace

_MAX_BYTES = 2**20


def bring_back(paths: Sequence[str], store: Path, workspace: LocalWorkspace) -> None:
    for path in paths:
        with suppress(FileNotFoundError, SandboxError):
            content = (store / quote(path, safe="")).read_bytes()
            if not workspace.diff([path]):
                workspace.write_file(path, content)


def set_aside(paths: Sequence[str], store: Path, workspace: LocalWorkspace) -> None:
    for path in paths:
        with suppress(SandboxError):  # it stays pending, where a commit refuses it
            kinds = {change.path: change.kind for change in workspace.diff([path])}
            if kinds.get(path) in ("added", "modified"):
                make_folder(store, 0o700)
                with replacing(store / quote(path, safe=""), PRIVATE) as file:
                    file.write(workspace.read_file(path, _MAX_BYTES))
                workspace.discard([path])
                folder = path.rpartition("/")[0]
                if folder and [(c.path, c.kind) for c in workspace.diff([folder])] == [(folder, "added")]:
                    workspace.discard([folder])
            else:
                (store / quote(path, safe="")).unlink(missing_ok=True)
