"""Decides whether commits may land: by the path rules and guards, and by which blobs they use."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from agentboundary._io.folder import Folder, join
from agentboundary.policy.paths import WRITE
from agentboundary.sandbox.git import large_files
from agentboundary.sandbox.git.blobs import blob_id, id_of
from agentboundary.sandbox.git.quarantine import ABSENT, SUBMODULE, Commit, Quarantine, object_types
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.guards.agent_settings import OBEYED_BY_AGENTS, AgentSettings
from agentboundary.sandbox.guards.decision import REASONS, WorkspaceFacts
from agentboundary.sandbox.guards.facts import check_path

_PART_OF_GIT_FOLDER = re.compile(r"(?:^|(?<=/))(?:HEAD\Z|config\Z|commondir\Z|hooks(?:/|\Z))")


class Judge:
    """`files` is the sandbox's upper layer: a file there shows that the sandbox knows its content."""

    def __init__(
        self,
        own: GitFolder,
        quarantine: Quarantine,
        facts: WorkspaceFacts,
        root: Path,
        source: Folder,
        files: Folder,
    ) -> None:
        self._own, self._quarantine, self._facts, self._files = own, quarantine, facts, files
        self._source, self._agent_settings = source, AgentSettings(root)
        self._verdicts: dict[tuple[str, str | None], str | None] = {}
        self._refusals: dict[tuple[str, bool], str | None] = {}
        self._added = {commit.id: _added_blobs(commit) for commit in quarantine.commits.values()}

    def objection(self, commits: list[Commit], start: str | None) -> str | None:
        """Says why these commits cannot land. `start` is the host's commit whose place they take or continue."""
        for commit in commits:
            if (commit.id, start) not in self._verdicts:
                found = self._forbidden_path(commit, start) or self._hidden_content(commit, start)
                self._verdicts[commit.id, start] = (
                    found or self._git_folder(commit, start) or self._unregistered_submodule(commit)
                )
            if verdict := self._verdicts[commit.id, start]:
                return f"commit {commit.id[:12]} {verdict}"
        return None

    def first_forbidden(self, old: str | None, new: str) -> str | None:
        """Returns a path that differs between two commits, and that the sandbox may not change."""
        differences = self._quarantine.differences(old, new).items()
        return next((p for p, entries in differences if self._refusal(p, (e.mode for e in entries))), None)

    def large_files(self, commits: Iterable[Commit]) -> set[str]:
        blobs = (blob for commit in commits for blob in self._added[commit.id].values())
        return {self._pointers[blob] for blob in blobs if blob in self._pointers}

    def _forbidden_path(self, commit: Commit, start: str | None) -> str | None:
        for number, differences in enumerate(commit.differences):
            for path, (old, new) in differences.items():
                refusal = self._refusal(path, (old.mode, new.mode)) or self._agent_refusal(path, new.mode)
                if (
                    refusal
                    and self._is_own_change(commit, path, start)
                    and not self._is_merged(commit, number, path)
                ):
                    return f"{'deletes' if new.mode == ABSENT else 'changes'} {path}, and {refusal}"
        return None

    def _is_own_change(self, commit: Commit, path: str, start: str | None) -> bool:
        """An amended or rebased commit of the host may bring a path to the state that the host has."""
        return not start or path in self._quarantine.differences(start, commit.id)

    def _is_merged(self, commit: Commit, number: int, path: str) -> bool:
        """Whether a merge takes the path from another parent, which changed it since the two parted."""
        for parent, differences in zip(commit.parents, commit.differences, strict=False):
            if path not in differences:
                base = self._quarantine.merge_base(commit.parents[number], parent)
                if path in self._quarantine.differences(base, parent):
                    return True
        return False

    def _agent_refusal(self, path: str, mode: str) -> str | None:
        inside = self._facts.guard_git and self._own.record.in_workspace(path)
        is_guarded = inside and self._agent_settings.are_changed_by(inside, is_deletion=mode == ABSENT)
        return f"{OBEYED_BY_AGENTS} it" if is_guarded else None

    def _refusal(self, path: str, modes: Iterable[str]) -> str | None:
        key = path, SUBMODULE in modes
        if key not in self._refusals:
            self._refusals[key] = "that lies outside the sandbox's folder"
            if inside := self._own.record.in_workspace(path):
                access = check_path(self._facts, self._source, inside, key[1])
                reason = (
                    REASONS[access.guard] if access.guard else "the rules do not let the sandbox write that"
                )
                self._refusals[key] = None if access.level == WRITE else reason
        return self._refusals[key]

    def _hidden_content(self, commit: Commit, start: str | None) -> str | None:
        for path, blob in self._added[commit.id].items():
            is_hidden = blob in self._placeholders or blob not in self._existing or blob in self._unproven
            if is_hidden and self._is_own_change(commit, path, start) and not self._is_known(path, blob):
                return f"gives {path} the content of a file that the sandbox cannot read"
        return None

    def _is_known(self, path: str, blob: str) -> bool:
        record = self._own.record
        if blob == id_of(record.object_format, b""):
            return True
        file = record.in_workspace(path) or ""
        return blob not in self._pointers and blob == blob_id(record.object_format, self._files, file)

    def _git_folder(self, commit: Commit, start: str | None) -> str | None:
        """Git obeys a folder with HEAD and settings in it, whatever its name, when it is run in there."""
        paths = self._added[commit.id] if self._facts.guard_git else {}
        found = {p[: part.start()].rstrip("/"): p for p in paths for part in _PART_OF_GIT_FOLDER.finditer(p)}
        parts = ("HEAD", "config", "commondir", "hooks")
        names = {folder: [f"{commit.id}:{join(folder, part)}" for part in parts] for folder in found}
        existing = object_types(
            self._quarantine.git, (n for ns in names.values() for n in ns if "\n" not in n)
        )
        for folder, (head, *others) in names.items():
            is_git_folder = "\n" in folder or (head in existing and not existing.keys().isdisjoint(others))
            if is_git_folder and self._is_own_change(commit, found[folder], start):
                return f"adds {found[folder]}, and git on the host would run or obey it"
        return None

    def _unregistered_submodule(self, commit: Commit) -> str | None:
        """One that the .gitmodules at the top does not name makes `git submodule` fail in the whole repository."""
        if self._own.record.subfolder and ".gitmodules" in self._added[commit.id]:
            for path, (old, new) in commit.differences[0].items():
                if new.mode == SUBMODULE != old.mode:
                    return f"adds the submodule {path}, which only the top of the repository can register"
        return None

    @cached_property
    def _blobs(self) -> set[str]:
        return {blob for added in self._added.values() for blob in added.values()}

    @cached_property
    def _placeholders(self) -> set[str]:
        return self._own.placeholders()

    @cached_property
    def _existing(self) -> set[str]:
        """A partial clone lacks blobs that the host could still fetch."""
        if not self._quarantine.is_partial:
            return self._blobs
        return {
            n for n, found in object_types(self._quarantine.git, self._blobs).items() if found[1] == "blob"
        }

    @cached_property
    def _pointers(self) -> dict[str, str]:
        return large_files.pointers(self._own, self._quarantine, self._blobs)

    @cached_property
    def _unproven(self) -> set[str]:
        """The LFS pointers that the sandbox wrote without having the content, which may be a hidden file's."""
        own = self._own
        bare = {
            blob
            for blob, digest in self._pointers.items()
            if not (large_files.holds(own.folder, digest) or large_files.holds(own.base, digest))
        }
        return bare - self._quarantine.lent_among(bare)


def _added_blobs(commit: Commit) -> dict[str, str]:
    """Returns the blobs that no parent has at their path."""
    first, *others = commit.differences
    return {
        path: new.id
        for path, (old, new) in first.items()
        if new.mode not in (ABSENT, SUBMODULE)
        and (old.id != new.id or old.mode == SUBMODULE)
        and all(path in other for other in others)
    }
