"""Decides which paths of a repository show their content in a sandbox. It does no I/O."""

import hashlib
import json
from enum import Enum
from typing import NamedTuple

from agentboundary._io.folder import ancestors, join
from agentboundary._version import __version__
from agentboundary.policy.paths import READ, Position
from agentboundary.sandbox.git.record import GitRecord
from agentboundary.sandbox.guards.decision import PROTECTED, SCRATCH, WorkspaceFacts


class Kind(Enum):
    SHOWN = "the sandbox may read it"
    SECRET = "the sandbox may not read it, so its content is hidden at every other path too"
    OUTSIDE = "it is not in the sandbox's view, though the same content may show at a path that is"


class Standing(NamedTuple):
    """All that decides about a path and what lies below it. Most folders share a few, so work can be shared."""

    kind: Kind
    position: Position | None = None  # None unless it is shown
    path: str | None = None  # only on the way to a guarded path


SECRET, OUTSIDE = Standing(Kind.SECRET), Standing(Kind.OUTSIDE)


class Sight:
    def __init__(self, facts: WorkspaceFacts, record: GitRecord) -> None:
        self._rules, self._record = facts.rules, record
        start = join(record.path, "")
        self._guarded = {
            path.removeprefix(start): SECRET if guard == PROTECTED else OUTSIDE
            for path, guard in facts.guarded.items()
            if guard in (PROTECTED, SCRATCH) and path.startswith(start)
        }
        self._on_the_way = {"", *(above for path in self._guarded for above in ancestors(path))}
        self.root = Standing(Kind.SHOWN, facts.rules.locate(record.path, True), "")

    def digest(self) -> str:
        """Is the same for two sandboxes that see the same of one repository."""
        rules = sorted(json.dumps(rule.to_dict()) for rule in self._rules.rules)
        guarded = sorted((path, place.kind.name) for path, place in self._guarded.items())
        where = self._record.common_folder, self._record.path, self._record.subfolder
        return hashlib.sha256(json.dumps([__version__, where, rules, guarded]).encode()).hexdigest()[:32]

    def step(self, folder: Standing, name: str, is_directory: bool) -> Standing:
        if folder.position is None:
            return folder
        path = None if folder.path is None else join(folder.path, name)
        if path in self._guarded:
            return self._guarded[path]
        position = folder.position.step(name, is_directory)
        if (position.reach if is_directory else position.level) < READ:
            return SECRET
        return Standing(Kind.SHOWN, position, path if path in self._on_the_way else None)

    def is_plainly_shown(self, folder: Standing, name: str) -> bool:
        """A quicker `step` for a file, which says yes to nearly all."""
        if folder.position is None or folder.path is not None:
            return False
        position = folder.position.step(name, False)
        return position.level >= READ and not position.screen

    def hides_ledger(self, folder: str) -> bool:
        """Whether a ledger in this folder is hidden, as it is unless a rule names its path."""
        path = self._record.in_workspace(folder)
        return bool(path) and not self._rules.names_folder(path or "")
