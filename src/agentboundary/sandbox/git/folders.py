"""A sandbox's git folders from start to stop: made or resumed, mounted, and kept up with the host."""

import os
import shutil
from pathlib import Path

from agentboundary._io.folder import join
from agentboundary.sandbox.git.discovery import find_repositories
from agentboundary.sandbox.git.host import HostRepository, stamp
from agentboundary.sandbox.git.record import GIT, GitFolder, GitRecord, shared_cache
from agentboundary.sandbox.git.runner import GitError, git_program
from agentboundary.sandbox.git.sight import Sight
from agentboundary.sandbox.guards.decision import WorkspaceFacts
from agentboundary.sandbox.runtimes import probe
from agentboundary.sandbox.runtimes.base import GitMount
from agentboundary.text import printable


class GitFolders:
    def __init__(self, state: Path, facts: WorkspaceFacts, *, is_own: bool, for_upload: bool = False) -> None:
        """`is_own` is False for an upload, which may lead nowhere else and shares its cache with no other."""
        self._state, self._facts, self._is_own = state, facts, is_own
        self._for_upload = for_upload
        self._notices: list[str] = []
        self._cache = shared_cache() if is_own else state / GIT / "cache"
        self.may_lack_folder = False  # set after a commit, which can land a repository at any depth
        self._stamps: dict[str, str] = {}
        self.folders = GitFolder.all(state)

    def start(self, source: Path, upper: Path) -> None:
        """Makes a folder for each repository that has none. `upper` holds the pending changes."""
        known = {own.record.path for own in self.folders}
        self._source, self._upper, self._top = source, upper, f"{source}/.git"
        self._had_top = os.path.lexists(self._top)
        self.follow_host()
        self._tried = known
        self.add_newcomers()

    def add_newcomers(self) -> None:
        for place in self._newcomers():
            self._tried.add(place.path)
            self._make(place)
        self.folders = GitFolder.all(self._state)

    def lacks_folder(self) -> bool:
        """Whether a repository has appeared on the host, which needs a new start to get its folder."""
        had_top, self._had_top = self._had_top, os.path.lexists(self._top)
        should_look, self.may_lack_folder = self.may_lack_folder or had_top < self._had_top, False
        return should_look and bool(self._newcomers())

    def environment(self) -> dict[str, str]:
        # Git would not look above the workspace, which is a filesystem of its own.
        is_above = any(own.record.prefix for own in self.folders)
        return {"GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"} if is_above else {}

    def mount_points(self) -> list[str]:
        """Returns the paths in the workspace that the folders cover."""
        return [join(own.record.path, ".git") for own in self.folders if not own.record.prefix]

    def mounts(self) -> list[GitMount]:
        return [
            GitMount(own.folder, own.record.path, own.record.prefix, own.record.work_tree)
            for own in self.folders
        ]

    def borrowed(self) -> list[tuple[str, str]]:
        """Returns the folders of the host's objects, to be mounted read-only, and where each goes."""
        return [(str(own.base), own.base_inside) for own in self.folders]

    def take_notices(self) -> list[str]:
        taken, self._notices = self._notices, []
        return taken

    def is_behind(self) -> bool:
        return any(self._stamps.get(own.record.path) != stamp(own.record) for own in self.folders)

    def follow_host(self) -> None:
        """Takes over what the host has committed, fetched or staged. No command may be running."""
        for own in self.folders:
            now = stamp(own.record)
            # One that has the whole history around a subfolder gets no more of the neighbours' commits.
            if now not in (self._stamps.get(own.record.path), own.record.stamp) and not own.record.prefix:
                self._follow(own)
            self._stamps[own.record.path] = now

    def _newcomers(self) -> list[GitRecord]:
        return [
            place
            for place in find_repositories(self._source, self._facts, look_outside=self._is_own)
            if place.path not in self._tried
            and git_program()
            # Pending changes to the host's git folder would be out of sight under a new one.
            and not os.path.lexists(self._upper / place.path / ".git")
        ]

    def _make(self, place: GitRecord) -> None:
        from agentboundary.sandbox.git.making import make_folder  # a start without a repository saves 4 ms

        try:
            # A client needs no bubblewrap to read the repository that its user named.
            is_named = self._for_upload and not place.path
            host = HostRepository(
                place, is_own=self._is_own, confined=not is_named or bool(probe.program("bwrap"))
            )
            if make_folder(self._state, host, Sight(self._facts, place), self._cache):
                self._stamps[place.path] = host.record.stamp
        except (GitError, OSError, ValueError) as error:
            shutil.rmtree(GitFolder.new(self._state, place).home, ignore_errors=True)
            self._notices.append(f"Git does not work inside {_name(place)}: {printable(str(error), 400)}.")

    def _follow(self, own: GitFolder) -> None:
        from agentboundary.sandbox.git.making import follow_host

        try:
            (saved,) = (one for one in GitFolder.all(self._state) if one.home == own.home)
            own.record = saved.record  # landing commits moves it on
            if os.path.realpath(own.record.git_folder) != own.record.git_folder:
                raise GitError("its git folder has become a link")
            host = HostRepository(own.record, is_own=self._is_own)
            follow_host(own, host, Sight(self._facts, own.record), self._cache)
        except (GitError, OSError, ValueError) as error:
            cause = printable(str(error), 400)
            self._notices.append(
                f"Git inside {_name(own.record)} does not show the host's latest commits: {cause}."
            )


def _name(record: GitRecord) -> str:
    return printable(record.path) if record.path else "the sandbox"
