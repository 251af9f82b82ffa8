"""Shows the pending sandboxes, and lands or discards what a reviewer has seen of one."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.changes.dependencies import is_cache
from agentboundary.sandbox.changes.pending import Pending, state_folder, state_folders
from agentboundary.sandbox.changes.refs import RefChange, without_git_internals
from agentboundary.sandbox.changes.shown import ChangedSinceShownError, Overview, ShownSandbox
from agentboundary.sandbox.errors import SandboxError, SandboxNotFoundError
from agentboundary.sandbox.local import LocalWorkspace
from agentboundary.server.ui.site import Call, Outdated
from agentboundary.server.ui.timeline import calls_of_sandbox

# What is sent unasked. The rest of any patch can be asked for.
_FIRST_PATCHES, _FIRST_CHARACTERS, _FIRST_LINES = 100, 20_000, 200
_MOST_REPORTED = 200


class _Named(Struct, forbid_unknown_fields=True):
    id: str


class _PatchRequest(_Named, forbid_unknown_fields=True):
    shown: str | None
    path: str
    lines: Annotated[int, Meta(ge=1)]
    commit: str | None = None
    merged_from: str | None = None


class _Choice(_Named, forbid_unknown_fields=True):
    shown: str
    paths: Annotated[list[str], Meta(min_length=1)] | None
    """None for everything."""


class _Landing(_Choice, forbid_unknown_fields=True):
    force: bool = False
    branch: str | None = None


class ReviewDesk:
    def __init__(self) -> None:
        self._turn = threading.Lock()  # or one request would find a sandbox locked by another, as if it ran

    def calls(self) -> list[Call]:
        return [
            Call("sandboxes", lambda _: self.sandboxes()),
            Call("sandbox", self._show, _Named),
            Call("sandbox/calls", _calls_in, _Named),
            Call("sandbox/patch", self._patch, _PatchRequest),
            Call("sandbox/land", self._land, _Landing),
            Call("sandbox/discard", self._discard, _Choice),
        ]

    def sandboxes(self) -> list[dict[str, Any]]:
        """Lists them, newest first, without comparing any files."""
        found = []
        with self._turn:
            for folder in state_folders():
                try:
                    found.append(_about(pending := Pending(folder)) | {"is_running": pending.in_use})
                except AgentBoundaryError as error:
                    found.append({"id": folder.name, "created_at": 0, "problem": str(error)})
        return sorted(found, key=lambda one: -one["created_at"])

    def _show(self, _caller: str, named: _Named) -> object:
        with self._opened(named.id) as sandbox, sandbox.overview() as overview:
            layout = _Layout(overview)
            files = sorted(overview.files, key=lambda c: not (c.conflict or c.path in overview.guarded))
            return _about(sandbox) | {
                "shown": overview.fingerprint,
                "is_interrupted": sandbox.has_interrupted_commit,
                "unlisted_conflicts": list(map(layout.change, overview.unlisted_conflicts.values())),
                "refs": list(map(layout.ref, overview.refs)),
                "files": list(map(layout.file, files)),
            }

    def _patch(self, _caller: str, asked: _PatchRequest) -> object:
        with self._opened(asked.id) as sandbox, sandbox.overview() as overview:
            if asked.shown and overview.fingerprint != asked.shown:
                raise Outdated("The changes are no longer those that were shown.")
            if asked.commit:
                commits = (commit for ref in overview.refs for commit in overview.commits(ref))
                wanted = (c for c in commits if (c.id, c.merged_from) == (asked.commit, asked.merged_from))
                patches = (c.patches[asked.path] for c in wanted if asked.path in c.patches)
            else:
                patches = (overview.patch(c) for c in overview.files if c.path == asked.path)
            if (patch := next(patches, None)) is None:
                raise Outdated("That file is no longer among the changes.")
            return _start_of(patch, asked.lines)

    def _land(self, _caller: str, chosen: _Landing) -> object:
        with self._opened(chosen.id, chosen.shown) as sandbox:
            workspace = LocalWorkspace(sandbox)
            landed = workspace.commit(chosen.paths, chosen.force, branch=chosen.branch or None)
            return _outcome(landed, sandbox, workspace)

    def _discard(self, _caller: str, chosen: _Choice) -> object:
        with self._opened(chosen.id, chosen.shown) as sandbox:
            workspace = LocalWorkspace(sandbox)
            return _outcome(workspace.discard(chosen.paths), sandbox, workspace, chosen.paths is None)

    @contextmanager
    def _opened(self, sandbox_id: str, shown: str | None = None) -> Iterator[ShownSandbox]:
        try:
            with self._turn:
                yield ShownSandbox(state_folder(sandbox_id), shown)
        except ChangedSinceShownError as error:
            raise Outdated(str(error)) from None
        except SandboxNotFoundError:
            raise InputError("This sandbox is no longer pending: it was landed or discarded.") from None


class _Layout:
    """Describes changes for the page, the first of them with the start of their patches."""

    def __init__(self, overview: Overview) -> None:
        self._overview = overview
        self._of_commits = self._of_files = _FIRST_PATCHES
        self._seen: set[tuple[str, str | None]] = set()

    def ref(self, change: RefChange) -> dict[str, Any]:
        commits, problem = [], None
        try:
            for commit in self._overview.commits(change):
                if (commit.id, commit.merged_from) not in self._seen:
                    self._seen.add((commit.id, commit.merged_from))
                    about = commit._asdict()
                    files = [self._committed(*pair) for pair in about.pop("patches").items()]
                    commits.append(about | {"files": files})
        except SandboxError as error:
            problem = str(error)
        about = {"type": change.type, "new": change.new, "count": len(change.commits), "problem": problem}
        return (
            self.change(change) | about | {"commits": commits, "message": self._overview.tag_message(change)}
        )

    def file(self, change: Change) -> dict[str, Any]:
        sizes = [state and state.size for state in (change.theirs, change.ours)]
        described = self.change(change) | {"sizes": sizes, "sha256": change.after}
        if change.files is not None or (change.is_directory and change.kind != "modified"):
            return described | {"patch": _start_of(b"", 1)}
        self._of_files -= 1
        patch = _start_of(self._overview.patch(change), _FIRST_LINES) if self._of_files >= 0 else None
        return described | {"patch": patch}

    def _committed(self, path: str, patch: bytes) -> dict[str, Any]:
        self._of_commits -= 1
        mode = patch.split(b"\n", 2)[1]
        kind = (
            "added"
            if mode.startswith(b"new file")
            else "deleted"
            if mode.startswith(b"deleted")
            else "modified"
        )
        start = _start_of(patch, _FIRST_LINES) if self._of_commits >= 0 else None
        return {"path": path, "kind": kind, "guard": self._overview.guarded.get(path), "patch": start}

    def change(self, change: Change) -> dict[str, Any]:
        return {
            **{name: getattr(change, name) for name in ("path", "kind", "detail", "conflict", "forceable")},
            "is_folder": change.is_directory,
            "is_dependency": bool(change.dependency_folder),
            "guard": self._overview.guarded.get(change.path),
        }


def _start_of(patch: bytes, lines: int) -> dict[str, Any]:
    """That many lines, or fewer if they are very long. Bytes that are not UTF-8 stay apart from all text."""
    whole = patch.decode(errors="surrogateescape")
    text = whole[: lines * (_FIRST_CHARACTERS // _FIRST_LINES)]
    if text.count("\n") > lines:
        text = "\n".join(text.split("\n", lines)[:lines]) + "\n"
    elif len(text) < len(whole) and 0 < len(text) - (end := text.rfind("\n") + 1) < 1000:
        text = text[:end]
    hunks = [part.partition("\n@@")[2] for part in whole.split("\ndiff --git ")]
    added, removed = (sum(part.count(mark) for part in hunks) for mark in ("\n+", "\n-"))
    left = whole.count("\n", len(text))
    return {"text": text, "lines": lines, "lines_left": left, "added": added, "removed": removed}


def _calls_in(_caller: str, named: _Named) -> object:
    pending = Pending.open(named.id)
    return calls_of_sandbox(str(pending.metadata.get("ledger")), pending.id, pending.created_at)


def _about(pending: Pending) -> dict[str, Any]:
    return {
        "id": pending.id,
        "source": _as_typed(pending.source),
        "created_at": int(pending.created_at.timestamp() * 1000),
        "ledger": pending.metadata.get("ledger"),
    }


def _as_typed(folder: Path) -> str:
    home = os.path.expanduser("~")
    return f"~/{folder.relative_to(home)}" if Path(home) in folder.parents else str(folder)


def _outcome(
    done: list[Change], sandbox: Pending, workspace: LocalWorkspace, is_over: bool = False
) -> object:
    """Says what was done, and removes a sandbox that has no more use."""
    is_kept = "keep" in workspace.info().labels and not is_over
    if not is_kept and all(map(is_cache, sandbox.diff(digests=False))):
        workspace.destroy()
    listed = without_git_internals(done)
    return {
        "done": list(map(str, listed[:_MOST_REPORTED])),
        "count": len(listed),
        "is_gone": workspace.destroyed,
    }
