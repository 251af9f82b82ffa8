"""Decides whether a repository may be opened: not if its objects hold a file that the rules conceal.

The whole git folder is withheld then. Git can neither show the file nor take it for deleted.
"""

import os
import posixpath
import re
import stat
from typing import TYPE_CHECKING

from agentboundary._io.folder import Folder, join
from agentboundary.sandbox.filesystem.daemon.concealed import Concealed, Survey
from agentboundary.sandbox.filesystem.guards import LEDGER_NAMES, PROTECTED
from agentboundary.text import printable

if TYPE_CHECKING:
    from agentboundary.sandbox.filesystem.daemon.git_objects import Contents

_MAX_GRANTS = 100
_PATTERN_SYNTAX = re.compile(r"[*?[{\\]| \Z")


class Repository(Survey):
    def __init__(self, source: Folder, path: str, concealed: Concealed, outer: "Repository | None") -> None:
        super().__init__()
        self.path, self._source, self._concealed, self._outer = path, source, concealed, outer
        self._judge = concealed.judge
        self._name = (path if source is concealed.source else "") or ".git"
        self._notice: str | None = None

    def is_withheld(self, changed_at: int = 0) -> bool:
        """`changed_at` is the time of the file that is about to be read."""
        if self._outer and self._outer.is_withheld():
            return True
        self.require(changed_at)
        if self._notice:
            self._judge.events.notice(self._notice)
        return self._notice is not None

    def reconsider(self) -> None:
        """After a change on the host. A repository that is open is checked as its new files are read."""
        if self._notice:
            self.expire()

    def survey(self) -> None:
        from agentboundary.sandbox.filesystem.daemon.git_objects import CannotInspect, inspect
        from agentboundary.sandbox.filesystem.daemon.git_strays import files_among

        try:
            with self._source.enter(self.path) as folder:
                contents = inspect(folder, self._concealed.cache, history=self._judge.restricts)
                if named := self._concealed_names(folder, contents):
                    self._notice = self._explain("its index or history holds", sorted(named))
                elif strays := files_among(contents.nameless, folder, self._concealed):
                    self._notice = self._explain("a stray object holds content of", sorted(strays))
                else:
                    self._notice = None
        except (OSError, CannotInspect) as error:
            if not (self._judge.restricts or self._judge.guards):
                return
            cause = printable(str(error), 200)
            self._notice = (
                f"Withheld {printable(self._name)}: it could not be checked for hidden files ({cause})."
            )

    def _concealed_names(self, folder: Folder, contents: "Contents") -> set[str]:
        tree = self._work_tree(folder)
        references = (
            join(self._name, path) for path, status in folder.walk("refs") if not stat.S_ISDIR(status.st_mode)
        )
        found = {path for name in contents.history if self._judge.conceals(path := join(tree, name))}
        found |= {
            path for name in contents.staged if self._judge.conceals(path := join(tree, name), masked=True)
        }
        # Git would prune the commits of a branch that it cannot see.
        found |= {path for path in references if self._judge.conceals(path)}
        paths = {join(tree, name) for name in contents.history | contents.staged}
        ledgers = {posixpath.dirname(path) for path in paths if posixpath.basename(path) in LEDGER_NAMES} - {
            ""
        }
        found |= {
            ledger
            for ledger in ledgers
            if all(join(ledger, name) in paths for name in LEDGER_NAMES)
            and self._judge.ledger_guard(ledger) == PROTECTED
        }
        return found

    def _work_tree(self, folder: Folder) -> str:
        """Where in the workspace the paths of this repository start."""
        above, _, name = self._name.rpartition("/")
        if name == ".git":
            return above
        setting = None
        if folder.state("config", digest=False):
            with folder.reader("config") as config:
                setting = re.search(rb"^\s*worktree\s*=\s*(\.\./.*\S)", config.read(), re.MULTILINE)
        tree = posixpath.normpath(join(self.path, os.fsdecode(setting[1]))) if setting else "."
        return "" if tree.split("/")[0] in (".", "..") else tree

    def _explain(self, cause: str, paths: list[str]) -> str:
        import shlex

        held = ", ".join(printable(path, 100) for path in paths[:3])
        held += f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
        start = f"Withheld {printable(self._name)}: {cause} {held}"
        if not all(self._judge.is_grantable(path) for path in paths):
            return (
                f"{start}, some of it in a scratch folder or among this sandbox's own keys, ledger or state. "
                "To use git inside, put those where git tracks nothing."
            )
        patterns = ("/" + _PATTERN_SYNTAX.sub(r"\\\g<0>", path) for path in paths[:_MAX_GRANTS])
        grants = printable(" ".join(f"--read {shlex.quote(pattern)}" for pattern in patterns))
        return (
            f"{start}, which the sandbox may not read. To use git inside, grant "
            f"{'them' if len(paths) > 1 else 'it'}: {grants}{' ...' if len(paths) > _MAX_GRANTS else ''}"
        )
