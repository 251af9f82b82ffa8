"""Withholds a whole git folder if its objects hold a file that the sandbox may not read."""

import os
import posixpath
import re
import shlex
import stat

from agentboundary._io.folder import Folder, join
from agentboundary.ledger.layout import ledgers_among
from agentboundary.policy.paths import READ
from agentboundary.sandbox.guards.decision import PROTECTED, SCRATCH, guard_path
from agentboundary.sandbox.guards.git_objects import Contents, inspect
from agentboundary.sandbox.guards.git_strays import files_among
from agentboundary.sandbox.guards.hidden_files import HiddenFiles, Scan
from agentboundary.text import printable

_MAX_GRANTS = 100
_PATTERN_SYNTAX = re.compile(r"[*?[{\\]| \Z")


class Repository:
    def __init__(self, root: Folder, path: str, hidden: HiddenFiles, outer: "Repository | None") -> None:
        self.path, self._root, self._hidden, self._outer = path, root, hidden, outer
        self._name = (path if root is hidden.root else "") or ".git"
        self.scan = Scan(hidden.schedule, self._inspect)
        self.notice: str | None = None

    def why_withheld(self, ctime: int = 0) -> str | None:
        """Returns a notice if the repository is withheld. `ctime` is that of the file about to be read."""
        if self._outer and (notice := self._outer.why_withheld()):
            return notice
        self.scan.require(ctime)
        return self.notice

    def _inspect(self) -> None:
        try:
            with self._root.enter(self.path) as folder:
                contents = inspect(folder, self._hidden.git_cache, history=self._hidden.possible)
                if named := self._hidden_paths(folder, contents):
                    self.notice = self._explain("its index or history holds", sorted(named))
                elif strays := files_among(contents.strays, folder, self._hidden):
                    self.notice = self._explain("a stray object holds content of", sorted(strays))
                else:
                    self.notice = None
        except OSError as error:
            if self._hidden.possible or self._hidden.workspace.guarded:
                cause = f"it could not be checked for hidden files ({printable(str(error), 200)})"
                self.notice = f"Withheld {printable(self._name)}: {cause}."

    def _hidden_paths(self, folder: Folder, contents: Contents) -> set[str]:
        tree, workspace = self._work_tree(folder), self._hidden.workspace
        staged = {join(tree, name) for name in contents.staged}
        paths = staged | {join(tree, name) for name in contents.history}
        # Git would prune the commits of a branch that it cannot see.
        paths |= {join(self._name, ref) for ref, at in folder.walk("refs") if not stat.S_ISDIR(at.st_mode)}
        found = set()
        for path in paths:
            level, guard, _ = guard_path(workspace, path, False)
            if level < READ or (guard == SCRATCH and path in staged):
                found.add(path)
        ledgers = (prefix.rstrip("/") for prefix in ledgers_among(dict.fromkeys(paths)) if prefix)
        return found | {ledger for ledger in ledgers if not workspace.rules.names_folder(ledger)}

    def _work_tree(self, folder: Folder) -> str:
        """Returns the folder of the workspace to which this repository's paths are relative."""
        above, _, name = self._name.rpartition("/")
        if name == ".git":
            return above
        setting = None
        if folder.state("config", digest=False):
            setting = re.search(rb"^\s*worktree\s*=\s*(\.\./.*\S)", folder.content("config"), re.MULTILINE)
        tree = posixpath.normpath(join(self.path, os.fsdecode(setting[1]))) if setting else "."
        return "" if tree.split("/")[0] in (".", "..") else tree

    def _explain(self, cause: str, paths: list[str]) -> str:
        held = ", ".join(printable(path, 100) for path in paths[:3])
        held += f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
        start = f"Withheld {printable(self._name)}: {cause} {held}"
        if any(
            guard_path(self._hidden.workspace, path, False).guard in (PROTECTED, SCRATCH) for path in paths
        ):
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
