"""The write-ahead log of a commit: each change, and where its new content waits to be renamed into place."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from agentboundary._io.files import PRIVATE, replacing
from agentboundary._io.folder import FileState, Folder
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.errors import SandboxError

STAGED = "staged"
"""The folder, in a sandbox's state, that exists only during a commit."""

_JOURNAL = "journal.jsonl"
_FORMAT_1_JOURNAL = "journal.json"


class Step(NamedTuple):
    """A change, staged as `name` in the source's folder `stage` or, if that is None, in `STAGED`."""

    change: Change
    name: str
    stage: str | None


class CommitJournal(NamedTuple):
    commit_id: str | None  # format 1 gave commits no id
    steps: list[Step]

    def write(self, staged: Folder) -> None:
        with replacing(_JOURNAL, PRIVATE, staged.fd) as file:
            file.write(_line(self.commit_id))
            file.writelines(_line([c.path, name, c.theirs, c.ours, stage]) for c, name, stage in self.steps)
        staged.sync([""])


def has_journal(home: Folder) -> bool:
    return any(home.state(f"{STAGED}/{name}", digest=False) for name in (_JOURNAL, _FORMAT_1_JOURNAL))


def read_journal(staged: Folder) -> CommitJournal:
    if staged.state(_FORMAT_1_JOURNAL, digest=False):
        with intact(_FORMAT_1_JOURNAL):
            return CommitJournal(None, [_step(*row) for row in json.loads(staged.content(_FORMAT_1_JOURNAL))])
    with intact(_JOURNAL), staged.reader(_JOURNAL) as lines:
        return CommitJournal(json.loads(lines.readline()), [_step(*json.loads(line)) for line in lines])


def remove_journal(staged: Folder) -> None:
    staged.remove(_JOURNAL)
    staged.remove(_FORMAT_1_JOURNAL)


@contextmanager
def intact(name: str) -> Iterator[None]:
    """Names the file in `STAGED` whose content the block cannot make sense of."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise SandboxError(f"The sandbox's {STAGED}/{name} is damaged") from None


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _step(path: str, name: str, theirs: Any, ours: Any, stage: str | None = None) -> Step:
    if {"", ".", ".."} & set(path.split("/")):
        raise ValueError(path)
    states = (state and FileState.from_json(state) for state in (theirs, ours))
    return Step(Change.between(path, *states), name, stage)
