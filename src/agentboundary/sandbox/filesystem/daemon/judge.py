"""Applies the rules and the fixed protections to each operation, and notes what it refuses."""

import errno
import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from agentboundary._io.folder import Folder, ancestors, join
from agentboundary.policy.paths import (
    NONE,
    READ,
    VIEW,
    WRITE,
    PathRules,
    Position,
    decide_path_action,
    path_arguments,
)
from agentboundary.sandbox.changes.git_paths import controls_git
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.filesystem.guards import FIXED_PATH, GIT_CONTROL, PROTECTED, READ_ONLY, SCRATCH

MAX_DISTINCT_DENIALS = 200
_GIT_FOLDER = re.compile(r"(?:^|/)\.git(?=/|$)", re.IGNORECASE)


class Events:
    """Refusals and notices since they were last collected."""

    def __init__(self) -> None:
        self._denials: Counter[tuple[str, str, bool, str | None]] = Counter()
        self._dropped = 0
        self._notices: list[str] = []
        self._said: set[str] = set()

    def deny(self, capability: str, path: str, is_directory: bool, guard: str | None) -> None:
        key = capability, path, is_directory, guard
        if key in self._denials or len(self._denials) < MAX_DISTINCT_DENIALS:
            self._denials[key] += 1
        else:
            self._dropped += 1

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._notices.append(text)

    def collect(self) -> dict[str, Any]:
        denials = [(*key, count) for key, count in self._denials.items()]
        collected = {"denials": denials, "dropped": self._dropped, "notices": self._notices}
        self._denials, self._dropped, self._notices = Counter(), 0, []
        return collected


class Judge:
    def __init__(
        self,
        rules: PathRules,
        source: Folder,
        events: Events,
        guards: dict[str, str],
        *,
        guard_git: bool,
        prefix: str = "",
    ) -> None:
        """`guards` protect paths and all below them. `prefix` is where `source` stands in the workspace."""
        self.rules, self.events, self.guards, self.prefix = rules, events, guards, prefix
        self._source, self._guard_git = source, guard_git
        self.repositories: set[str] = set()  # git folders met so far, whatever their name
        self._above_guards = {above for path in guards for above in ancestors(path)}
        self.restricts = PROTECTED in guards.values() or rules.root.level < READ or min(rules.levels) < READ

    def place(self, node: Node) -> None:
        """Works out the level of a node that is new or has moved."""
        is_directory = isinstance(node, Directory)
        if node.parent is None:
            node.position, node.guard = self.rules.locate(self.prefix, True), self.guards.get("")
        else:
            node.position = node.parent.position.step(node.name, is_directory)
            node.guard = self._guard(node.parent.guard, node.path)
        node.level = node.position.level
        if node.guard:
            node.level = NONE if node.guard == PROTECTED else min(node.level, READ)
        if isinstance(node, Directory):
            leads_somewhere = node.position.reach > NONE and node.guard != PROTECTED
            if leads_somewhere or node.pinned or node.parent is None:
                node.level = max(node.level, VIEW)

    def may_change(self, node: Node) -> bool:
        return node.level == WRITE and not self._controls_git(node.path)

    def may_create_in(self, folder: Directory) -> bool:
        """Whether a file with a name that no rule singles out could be made there."""
        return not folder.guard and folder.position.step("\0", False).level == WRITE

    def check_change(self, node: Node, capability: str) -> None:
        if not self.may_change(node):
            guard = node.guard or (GIT_CONTROL if node.level == WRITE else None)
            raise self.refusal(capability, node.path, isinstance(node, Directory), guard)

    def check_new(self, parent: Directory, name: str, is_directory: bool) -> None:
        position = parent.position.step(name, is_directory)
        level = position.reach if is_directory else position.level
        self._check_destination(join(parent.path, name), level, parent.guard, is_directory)

    def check_move(self, nodes: Iterable[Node], parent: Directory, name: str) -> None:
        """`nodes` is a file, or a folder and then all below it. Each must be writable at both ends."""
        moved: dict[Node | None, tuple[str, Position]] = {}
        for node in nodes:
            self.check_change(node, "fs.delete")
            is_directory = isinstance(node, Directory)
            above, outer = moved.get(node.parent) or (parent.path, parent.position)
            new_name = node.name if moved else name
            path, position = moved[node] = join(above, new_name), outer.step(new_name, is_directory)
            self._check_destination(path, position.level, parent.guard, is_directory)

    def refusal(
        self, capability: str, path: str, is_directory: bool, guard: str | None, number: int = errno.EACCES
    ) -> OSError:
        path = join(self.prefix, path).rstrip("/")
        # The verifier asks the rules again, so a refusal that does not come from them must say so.
        by_rule = decide_path_action(self.rules, capability, path_arguments(path, is_directory)) == "deny"
        self.events.deny(capability, path, is_directory, None if by_rule else guard or FIXED_PATH)
        return OSError(number, os.strerror(number))

    def ledger_guard(self, path: str) -> str:
        """A ledger found in the workspace is hidden, unless a rule names its path. It is never writable."""
        return READ_ONLY if self.rules.names_folder(path) else PROTECTED

    def conceals(self, path: str, *, masked: bool = False) -> bool:
        """Whether a file at this path could not be read. `masked` counts scratch folders too."""
        guards = self._guards_over(path)
        return PROTECTED in guards or (masked and SCRATCH in guards) or self.rules.locate(path).level < READ

    def is_grantable(self, path: str) -> bool:
        """Whether a rule could make it readable."""
        return self._guards_over(path).isdisjoint((PROTECTED, SCRATCH))

    def _guards_over(self, path: str) -> set[str | None]:
        return {self.guards.get(step) for step in (path, *ancestors(path))} if self.guards else set()

    def _check_destination(self, path: str, level: int, outer_guard: str | None, is_directory: bool) -> None:
        guard = self._guard(outer_guard, path)
        if not guard and not is_directory and path in self._above_guards:
            guard = FIXED_PATH
        if not guard and self._controls_git(path):
            guard = GIT_CONTROL
        if guard or level < WRITE:
            raise self.refusal("fs.write", path, is_directory, guard)

    def _guard(self, outer: str | None, path: str) -> str | None:
        return outer if outer == PROTECTED else self.guards.get(path, outer)

    def _controls_git(self, path: str) -> bool:
        if not self._guard_git:
            return False
        if not _GIT_FOLDER.search(path):
            return any(_controls_repository(path, folder) for folder in self.repositories)
        git_folder = path[: list(_GIT_FOLDER.finditer(path))[-1].end()]
        inside = path[len(git_folder) :]
        if not (controls_git(path) or inside.startswith("/hooks/")):
            return False
        if "/hooks/" in inside and not inside.endswith(".sample"):
            return True
        # `git init` has to write a new repository's settings. They are checked at commit instead.
        return self._source.state(git_folder, digest=False) is not None


def _controls_repository(path: str, folder: str) -> bool:
    start = join(folder, "")
    return path.startswith(start) and controls_git(f".git/{path.removeprefix(start)}")
