"""Joins the work in a sandbox's git folders to its changed files.

A file that is as the sandbox's HEAD has it belongs to the commits. It is not listed, and it lands only if the branch
that the host has checked out moves to that commit. Otherwise it stays in the upper layer, so that the sandbox goes on
matching its own HEAD. The files of a worktree that the sandbox added belong to commits too, and never land.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentboundary._io.folder import Folder, ancestors, join
from agentboundary.policy.paths import PathRules
from agentboundary.sandbox.changes.commit import CommitRecorder
from agentboundary.sandbox.changes.compare import Change, within
from agentboundary.sandbox.changes.dependencies import is_dependency_name
from agentboundary.sandbox.changes.refs import RefChange, refuse_objections
from agentboundary.sandbox.changes.upper_layer import UPPER, UpperLayer
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import GitError
from agentboundary.sandbox.git.submodules import (
    NewSubmodule,
    in_new_repositories,
    in_own_folder,
    remove_inside,
)
from agentboundary.sandbox.git.work import HEAD, NOWHERE, STAGED, Ref, Work
from agentboundary.sandbox.guards.decision import WorkspaceFacts, enclosing_git_folder
from agentboundary.text import printable

if TYPE_CHECKING:
    from agentboundary.sandbox.changes.repository import Repository
    from agentboundary.sandbox.git.staged import Staged

_BUILDS_ON_COMMITS = "it builds on commits that the host has not checked out"
_WITHOUT_WORK_TREE = "its submodule is not checked out in the project, so its commits have no place to land"
_OUTSIDE_PROJECT = "it is a repository of its own, which can land only if it is moved into the project"


class GitWork(ExitStack):
    """`refs` are the pending refs of every repository. `ignored_outside` are files of worktrees that cannot land."""

    def __init__(
        self,
        state: Path,
        root: Path,
        upper: UpperLayer,
        source: Folder,
        facts: Callable[[set[str]], WorkspaceFacts],
    ) -> None:
        super().__init__()
        self._state, self._sandbox_id, self._upper = state, state.name, upper
        self._folders = GitFolder.all(state)
        self._source = source
        self._submodules: list[NewSubmodule] = []
        self._in_worktrees: set[str] = set()
        self.ignored_outside: list[str] = []
        self._repositories: list[Repository] = []
        self._unreadable: dict[RefChange, Work | None] = {}
        self._landing: list[Repository] = []
        self._staged: dict[str, tuple[Staged, list[str]]] = {}
        self._stranded: dict[RefChange, tuple[Work, Ref]] = {}
        for own in self._folders:
            work = None
            try:
                work = Work(own)
                self._note_submodules(work)
                if (own.folder / "worktrees").exists():
                    self._note_worktrees(work)
                if work.has_objects():
                    self._note_staged(work, source)
                if work.refs or work.head_commit != own.record.head_commit:
                    from agentboundary.sandbox.changes import repository  # takes 8 ms to import

                    self._repositories.append(repository.Repository(work, root, upper, source, facts, self))
            except (GitError, OSError) as error:  # it stays pending, so that nothing is thrown away unasked
                for name in [ref.name for ref in work.refs] if work and work.refs else [HEAD]:
                    path, problem = join(own.record.path, name), f"its git folder cannot be read: {error}"
                    self._unreadable[RefChange(path, "modified", None, None, problem, False)] = work
        self.refs = [*(change for one in self._repositories for change in one.changes), *self._unreadable]
        self.refs += self._stranded

    def chosen(self, paths: set[str]) -> list[RefChange]:
        return [change for change in self.refs if within(change.path, paths)]

    def repository_of(self, change: Change) -> "Repository | None":
        return next((one for one in self._repositories if change in one.changes), None)

    def touching(self, paths: set[str]) -> list[RefChange]:
        """Returns the chosen refs, and those whose commits change a chosen path."""
        return [
            change
            for change in self.refs
            if within(change.path, paths) or any(within(p, paths) for c in change.commits for p in c.paths)
        ]

    def uncommitted(self, changes: list[Change]) -> list[Change]:
        held = {path for one in self._repositories for path in _held(one, changes)}
        held |= self._checked_out(changes)
        return [change for change in changes if change.path not in held]

    def summarised(self, changes: list[Change]) -> list[Change]:
        """Puts one change, with its commits, in place of the git folder of each repository that was made inside."""
        if not any(enclosing_git_folder(change.path) for change in changes):
            return changes
        from agentboundary.sandbox.changes.new_repositories import summarised

        nested = in_new_repositories(
            self._state / UPPER, self._upper.entries, self._upper.files, self._source
        )
        moving = {one.place for one in nested}  # each is shown at its work tree, where it will land
        changes = [change for change in changes if not (moving and within(change.path, moving))]
        return summarised(changes, self._state, self._upper, [*nested, *self._submodules])

    def as_source(self, changes: list[Change]) -> list[Change]:
        """Takes what was committed out of its dependency folder, so that it lands with its commit."""
        committed = {path for one in self._repositories for path in one.committed}
        return [
            replace(change, dependency_folder=None, ours=self._upper.state(change.path))
            if change.dependency_folder and change.path in committed
            else change
            for change in changes
        ]

    def patch(self, paths: set[str]) -> Iterator[bytes]:
        touching = self.touching(paths)
        for one in self._repositories:
            yield from one.patch([change for change in one.changes if change in touching], paths)
        yield from (
            f"# {printable(str(c))}\n".encode()
            for c in touching
            if c in self._unreadable or c in self._stranded
        )

    @contextmanager
    def from_head(self, change: Change, source: Folder) -> Iterator[tuple[Change, Folder]]:
        """Gives a change as it looks on top of the commits, and the folder that holds its old version."""
        with ExitStack() as stack:
            found = (one.as_committed(change, stack) for one in reversed(self._repositories))
            yield next(filter(None, found), (change, source))

    def plan(self, refs: list[RefChange], branch: str | None, *, is_own: bool) -> None:
        """Refuses refs that may not land, and chooses where the others do."""
        refuse_objections(refs)
        named = None if branch is None else (self._main_ref(refs), branch)
        for one in reversed(self._repositories):  # a submodule's commits go before those that name them
            if own := [change for change in one.changes if change in refs]:
                with _explained("Nothing was committed"):
                    one.plan(own, named, self._sandbox_id, is_own)
                self._landing.append(one)

    def files_to_land(self, pending: list[Change], paths: set[str], force: bool) -> set[str]:
        """Returns the paths of the changes that go with the planned refs and the chosen paths."""
        wanted = {change.path for change in pending if within(change.path, paths)}
        wanted -= self._checked_out(pending)
        for one in self._repositories:
            held = _held(one, pending)
            on_top = {c.path for c in pending if c.path not in held and _builds_on(one, c)}
            if one in self._landing and one.moves_files:
                if left_out := on_top - wanted:
                    raise InvalidConfigurationError(
                        f"Nothing was committed, because {printable(min(left_out), 300)} was changed again "
                        "after the commits. Name it too, or commit everything."
                    )
                wanted |= held
            elif within(one.head_path, paths):  # naming a file alone lands it without its commits
                wanted -= held if force else held | on_top
        return wanted

    def with_conflicts(self, changes: list[Change]) -> list[Change]:
        """Marks the uncommitted changes that wait, because the commits below them are on another branch."""
        waiting = [one for one in self._repositories if all(c.path != one.head_path for c in one.changes)]
        return [
            replace(change, conflict=_BUILDS_ON_COMMITS)
            if not change.conflict and any(_builds_on(one, change) for one in waiting)
            else change
            for change in changes
        ]

    def send_objects(self) -> None:
        with _explained("Nothing was committed"):
            for one in self._landing:
                one.send_objects()

    def land(self, recorder: CommitRecorder) -> list[RefChange]:
        with _explained("The commit is unfinished, and the next one finishes it"):
            return [change for one in self._landing for change in one.land(recorder)]

    def kept_by_discard(self, pending: list[Change], paths: set[str]) -> set[str]:
        """Returns the files that belong to commits, unless their whole repository is discarded."""
        others = (one for one in self._repositories if not within(one.work.own.record.path, paths))
        return {path for one in others for path in _held(one, pending)}

    def discard(self, paths: set[str]) -> None:
        refs = self.chosen(paths)
        with _explained("Cannot discard"):
            for name, (staged, without_file) in self._staged.items():
                staged.unstage(without_file * within(name, paths), lambda file: within(file, paths))
            for one in self._repositories:
                everything = within(one.work.own.record.path, paths)
                if (own := [change for change in one.changes if change in refs]) or everything:
                    one.discard(own, everything=everything)
            for change in refs:
                if change in self._stranded:
                    owner, ref = self._stranded[change]
                    owner.note_landed({ref: NOWHERE})
                if change not in self._unreadable:
                    continue
                if (work := self._unreadable[change]) is None:
                    raise GitError(f"{change.conflict}. Commit the files by name, then discard the sandbox")
                top = work.own.record.path
                dropped = [ref for ref in work.refs if join(top, ref.name) == change.path]
                work.drop(dropped, head=not dropped or within(top, paths))
            for submodule in self._submodules:
                if submodule.path and within(join(submodule.path, ".git"), paths):
                    submodule.remove()
            for folder in self._folders:
                if within(folder.record.path, paths):
                    remove_inside(folder.folder, "worktrees")

    def _strand(self, work: Work, ref: Ref, cause: str) -> None:
        """Keeps work pending that cannot land, so that nothing is thrown away unasked."""
        if ref.new and not work.is_settled(ref):
            path = join(work.own.record.path, ref.name)
            self._stranded[RefChange(path, "added", None, None, cause, False)] = work, ref

    def _note_submodules(self, work: Work) -> None:
        found = in_own_folder(work.own, self._upper.files)
        self._submodules += found
        for one in (one for one in found if not one.path):
            latest = one.git().text("rev-list", "-1", "--all", "--not", "--remotes", "--tags")
            self._strand(work, Ref(f"{one.place}/{HEAD}", None, latest), _WITHOUT_WORK_TREE)

    def _note_worktrees(self, work: Work) -> None:
        from agentboundary.sandbox.git.worktrees import find_worktrees

        upper, *others = (self._state / name for name in (UPPER, "tmp", "home", "beside"))
        for one in find_worktrees(work.own, [upper, *others, *self._state.glob("scratch/*")]):
            try:
                if commit := one.commit():
                    work.add(Ref(one.ref_name, None, commit))
            except GitError as error:
                self._strand(work, Ref(one.ref_name, None, "unreadable"), f"it cannot be read: {error}")
            if one.root == upper:
                self._in_worktrees |= one.files
            else:
                own = (path for path in one.ignored if not any(map(is_dependency_name, path.split("/"))))
                self.ignored_outside += (join(one.path.rpartition("/")[2], path) for path in own)
                for path in one.repositories:
                    self._strand(work, Ref(f"{one.place}/{path}/.git", None, "repository"), _OUTSIDE_PROJECT)

    def _checked_out(self, changes: list[Change]) -> set[str]:
        """Returns the changes that only check out a worktree, with the folders that lead to them."""
        paths = self._in_worktrees.union(*map(ancestors, self._in_worktrees))
        return {change.path for change in changes if change.path in paths and change.kind == "added"}

    def _note_staged(self, work: Work, source: Folder) -> None:
        from agentboundary.sandbox.git.staged import Staged

        staged = Staged(work.own, work.head_commit)
        if without_file := staged.without_file([self._upper.files, source]):
            work.add(Ref(STAGED, None, staged.commit(without_file)))
        self._staged[join(work.own.record.path, STAGED)] = staged, without_file

    def _main_ref(self, refs: list[RefChange]) -> str:
        """Returns the ref that a branch name is meant for: the outermost HEAD's, or the only one with commits."""
        paths = [change.path for change in refs if change.type != "tag"]
        heads = [one.head_path for one in self._repositories if one.head_path in paths]
        if heads or len(paths) == 1:
            return (heads or paths)[0]
        if paths:
            raise InvalidConfigurationError(
                "Several branches are pending. Name the one that gets the new name."
            )
        raise InvalidConfigurationError("Nothing was committed, because no commit is pending for the branch.")


def embed_submodules(
    state: Path, upper: UpperLayer, source: Folder, rules: PathRules, paths: set[str]
) -> bool:
    """Gives each chosen submodule that was cloned inside its git folder, so that it lands as a new repository.

    Returns whether there was one, in which case `upper` is out of date.
    """
    with _explained("Nothing was committed"):
        found = in_new_repositories(state / UPPER, upper.entries, upper.files, source)
        found += (one for own in GitFolder.all(state) for one in in_own_folder(own, upper.files))
        links = {one: join(one.path, ".git") for one in found if one.path}
        chosen = [one for one, link in links.items() if within(link, paths) and not source.state(link)]
        for one in chosen:
            from agentboundary.sandbox.changes.new_repositories import embed

            embed(one, state, upper.files, rules)
    return bool(chosen)


def _builds_on(repository: "Repository", change: Change) -> bool:
    committed = repository.committed
    return change.path in committed or not committed.keys().isdisjoint(ancestors(change.path))


def _held(repository: "Repository", changes: list[Change]) -> set[str]:
    """Returns the changes that HEAD's commits account for, with the folders that come and go with them."""
    if not repository.committed:
        return set()
    held = {c.path for c in changes if c.path in repository.committed and repository.holds(c)}
    around = {above for path in repository.committed for above in ancestors(path)}
    folders = (c for c in changes if c.path in around and c.is_directory)
    held |= {c.path for c in folders if c.kind == "deleted" or (c.kind == "added" and not c.detail)}
    return held


@contextmanager
def _explained(outcome: str) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise GitError(f"{outcome}: {error}") from None
