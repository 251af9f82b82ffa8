"""Checks each operation with `guard_path`, and counts the denials."""

import errno
import os
import stat
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from agentboundary._io.folder import Folder, join
from agentboundary.policy.overruled import overruled_at, void_grants
from agentboundary.policy.paths import READ, WRITE, Position, decide_path_action, path_arguments
from agentboundary.sandbox.filesystem.daemon.nodes import Directory, Node
from agentboundary.sandbox.guards.decision import FIXED_PATH, NO_FACTS, PathFacts, WorkspaceFacts, guard_path
from agentboundary.sandbox.guards.facts import check_path
from agentboundary.text import printable

_MAX_DISTINCT_DENIALS = 200
_MAX_STAND_IN_NOTICES = 20
_PRIVATE = PathFacts(private=True)


def failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


class EventQueue:
    """The denials and notices that the caller has not yet collected."""

    def __init__(self) -> None:
        self._denials: Counter[tuple[str, str, bool, str | None]] = Counter()
        self._dropped = 0
        self._notices: list[str] = []
        self._seen: set[str] = set()

    def deny(self, key: tuple[str, str, bool, str | None]) -> None:
        if key in self._denials or len(self._denials) < _MAX_DISTINCT_DENIALS:
            self._denials[key] += 1
        else:
            self._dropped += 1

    def notice(self, text: str) -> None:
        if text not in self._seen:
            self._seen.add(text)
            self._notices.append(text)

    def collect(self) -> dict[str, Any]:
        denials = [(*key, count) for key, count in self._denials.items()]
        collected = {"denials": denials, "dropped": self._dropped, "notices": self._notices}
        self._denials, self._dropped, self._notices = Counter(), 0, []
        return collected


class AccessChecker:
    """Checks access in one tree."""

    def __init__(self, facts: WorkspaceFacts, lower: Folder, events: EventQueue) -> None:
        self.facts, self._events = facts, events
        self._check = partial(check_path, facts, lower)
        self._overruled: set[tuple[int, int]] = set()
        self._stand_ins: set[str] = set()
        self._report(void_grants(facts.rules))

    def assign_level(self, node: Node) -> None:
        """Caches the level and guard of a node that is new or has moved."""
        is_directory = node.kind == stat.S_IFDIR
        if node.parent:
            node.position = node.parent.position.step(node.name, is_directory)
        else:
            node.position = self.facts.rules.root
        position = node.position
        if position.screen or position.stand_in:
            facts = _PRIVATE if node.in_upper else NO_FACTS
            node.level, node.guard, _ = self._check(node.path, is_directory, position, facts)
        else:
            node.level, node.guard, _ = guard_path(self.facts, node.path, is_directory, position)
        if position.stand_in and node.level == WRITE:
            self._report_stand_in(node.path)
        elif position.overruled:
            self._report(overruled_at(self.facts.rules, position, node.path))

    def _report(self, overruled: Iterable[tuple[tuple[int, int], str]]) -> None:
        for key, notice in overruled:
            if key not in self._overruled:
                self._overruled.add(key)
                self._events.notice(notice)

    def _report_stand_in(self, path: str) -> None:
        if len(self._stand_ins) < _MAX_STAND_IN_NOTICES:
            self._stand_ins.add(path)
        subject = printable(path) if path in self._stand_ins else "Each further such file"
        self._events.notice(
            f"{subject} has the name of a secret, so it is a private stand-in: it is never committed."
        )

    def may_write(self, node: Node) -> bool:
        """Whether a file can be changed, or a file with an ordinary name be created in a folder."""
        path, position = node.path, node.position
        if isinstance(node, Directory):
            path, position = join(path, "\0"), position.step("\0", False)
        facts = _PRIVATE if node.in_upper and path is node.path else NO_FACTS
        return self._check(path, False, position, facts).level == WRITE

    def require(self, node: Node, capability: str, facts: PathFacts = NO_FACTS) -> None:
        needed = WRITE if capability in ("fs.write", "fs.delete") else READ
        if node.level < needed or facts is not NO_FACTS:
            is_directory = isinstance(node, Directory)
            level, guard, _ = self._check(node.path, is_directory, node.position, facts)
            if level < needed:
                raise self.deny(capability, node.path, is_directory, guard)

    def is_withheld(self, node: Node) -> bool:
        if notice := node.repository and node.repository.notice:
            self._events.notice(notice)
        return bool(notice)

    def require_repository(self, node: Node, capability: str) -> None:
        if node.repository and self.is_withheld(node):
            self.require(node, capability, PathFacts(withheld=node.repository.path))

    def require_new(self, parent: Directory, name: str, is_directory: bool) -> None:
        path, position = join(parent.path, name), parent.position.step(name, is_directory)
        _, guard, creatable = self._check(path, is_directory, position, _PRIVATE)
        if not creatable:
            raise self.deny("fs.write", path, is_directory, guard)

    def require_move(self, nodes: Iterable[Node], parent: Directory, name: str) -> None:
        """Requires write access at both ends for each node. A folder comes before its content."""
        moved: dict[Node | None, tuple[str, Position]] = {}
        for node in nodes:
            self.require(node, "fs.delete")
            is_directory = isinstance(node, Directory)
            above, outer = moved.get(node.parent) or (parent.path, parent.position)
            new_name = node.name if moved else name
            path, position = moved[node] = join(above, new_name), outer.step(new_name, is_directory)
            # In a folder that moves, work would turn into stand-ins unasked.
            facts = _PRIVATE if len(moved) == 1 or node.position.stand_in else NO_FACTS
            level, guard, _ = self._check(path, is_directory, position, facts)
            if level < WRITE:
                raise self.deny("fs.write", path, is_directory, guard)

    def deny(
        self, capability: str, path: str, is_directory: bool, guard: str | None, number: int = errno.EACCES
    ) -> OSError:
        """Counts a denial, and returns the error to raise."""
        rules = self.facts.rules
        self._report(overruled_at(rules, rules.locate(path, is_directory), path))
        # The verifier asks the rules again, so a denial that does not come from them must name a guard.
        by_rule = decide_path_action(rules, capability, path_arguments(path, is_directory)) == "deny"
        self._events.deny((capability, path, is_directory, None if by_rule else guard or FIXED_PATH))
        return failure(number)
