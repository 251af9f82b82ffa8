"""Takes a sandbox's new objects into a clean git folder, where they are reviewed and from which they land.

In the sandbox's own folder, an id may lead to any content, and settings may change what a diff shows. Here every
object was hashed and checked on its way in, and the only others are those that the host lent.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

from agentboundary._io.folder import join
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.host import format_settings
from agentboundary.sandbox.git.runner import Git, GitError
from agentboundary.sandbox.git.work import Work

MAX_COMMITS, MAX_PARENTS, MAX_PACK_BYTES = 10_000, 16, 8 << 30
_MAX_LISTED_BYTES = 64 << 20  # half a million changed paths
ABSENT, SUBMODULE, LINK = "000000", "160000", "120000"
_RAW = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
_HEADER_OR_CHANGE = re.compile(r"(\w+)\0|:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0")


class TreeEntry(NamedTuple):
    mode: str
    id: str


Differences = dict[str, tuple[TreeEntry, TreeEntry]]
"""The old and new entry of each path of the repository that differs."""


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    message: str
    differences: list[Differences]  # from each parent, or from nothing

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for differences in self.differences for path in differences))


def listing(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))


def object_types(git: Git, names: Iterable[str]) -> dict[str, tuple[str, str, int]]:
    """Returns the id, type and size for each of these names that leads to an object."""
    if not (asked := list(names)):
        return {}
    answers = git.text("cat-file", "--batch-check", "--buffer", given=listing(asked)).split("\n")
    found = (re.fullmatch(r"([0-9a-f]+) (\w+) (\d+)", answer) for answer in answers)
    return {name: (m[1], m[2], int(m[3])) for name, m in zip(asked, found, strict=False) if m}


@contextmanager
def packed(git: Git, tips: Iterable[str], known: Iterable[str], folder: Path) -> Iterator[IO[bytes]]:
    """Gives a pack of what `tips` add to `known`. It is not thin, since a delta's base could be a placeholder."""
    options = ("--revs", "--stdout", "-q", "--window=0", "--missing=allow-any", "--no-use-bitmap-index")
    with tempfile.TemporaryFile(dir=folder) as pack:
        given = listing([*tips, *(f"^{tip}" for tip in known)])
        with git.stream("pack-objects", *options, given=given) as output:
            while piece := output.read(1 << 20):
                pack.write(piece)
                if pack.tell() > MAX_PACK_BYTES:
                    raise GitError(f"its commits hold more than {MAX_PACK_BYTES >> 30} GiB")
        pack.seek(0)
        yield pack


def receive(git: Git, pack: IO[bytes], tips: Iterable[str], known: Iterable[str], is_partial: bool) -> None:
    """Stores a pack as `git fetch` does under transfer.fsckObjects, and checks that nothing is missing."""
    if int.from_bytes(os.pread(pack.fileno(), 4, 8)):  # the number of its objects
        check = "--fsck-objects" if is_partial else "--strict"
        with git.stream("index-pack", "--stdin", check, given=pack) as output:
            output.read()
    missing = ["--missing=allow-promisor"] * is_partial
    given = listing([*tips, *(f"^{tip}" for tip in known)])
    git.run("rev-list", "--objects", "--quiet", *missing, "--stdin", given=given)


class Quarantine:
    """`commits` are the new ones, each after its parents. `tips` gives the commit of each ref's value."""

    def __init__(self, work: Work, folder: Path) -> None:
        own, self.folder, self._record = work.own, folder, work.own.record
        for inner in ("objects/info", "objects/pack", "refs"):
            (folder / inner).mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/none\n")
        self.is_partial = is_partial = any(own.base.glob("objects/pack/*.promisor"))
        promisor = '[remote "origin"]\n\tpromisor = true\n' * is_partial
        (folder / "config").write_text(f"{format_settings(own.record)}{promisor}[core]\n\tbare = true\n")
        (folder / "objects/info/alternates").write_text(f"{own.base_inside}/objects\n")
        if shallow := re.findall(r"^[0-9a-f]{40,64}\n", read_text(own.record.common_folder, "shallow"), re.M):
            (folder / "shallow").write_text("".join(shallow))
        self.git = Git(
            folder, writable=[folder], elsewhere={own.base_inside: own.base}, output_bytes=_MAX_LISTED_BYTES
        )
        self.empty_tree = hashlib.new(own.record.object_format, b"tree 0\0").hexdigest()
        self._differences: dict[tuple[str, str], Differences] = {}

        # What has landed is lent only from the next command on.
        lent = set(object_types(self.git, work.known))
        self.known = lent | set(object_types(own.git(), work.known - lent))
        values = {ref.new for ref in work.refs}
        wanted = {*values, *self.known, *filter(None, [work.head_commit])} - lent
        self.size = 0
        if wanted:
            with packed(own.git(), wanted, lent, folder) as pack:
                self.size = os.fstat(pack.fileno()).st_size
                receive(self.git, pack, wanted, lent, is_partial)
        peeled = object_types(self.git, (f"{value}^{{commit}}" for value in values))
        self.tips = {name.partition("^")[0]: found[0] for name, found in peeled.items()}
        self.commits = self._read_commits() if wanted else {}

    def reached(self, tip: str) -> list[Commit]:
        """Returns the new commits that lead to `tip`, oldest first."""
        found, waiting = set(), [tip]
        while waiting:
            if (name := waiting.pop()) in self.commits and name not in found:
                found.add(name)
                waiting += self.commits[name].parents
        return [commit for name, commit in self.commits.items() if name in found]

    def differences(self, old: str | None, new: str | None) -> Differences:
        pair = old or self.empty_tree, new or self.empty_tree
        if pair not in self._differences:
            self._differences[pair] = {} if old == new else _parse(self.git.text(*_RAW, *pair))[0]
        return self._differences[pair]

    def merge_base(self, one: str, other: str) -> str | None:
        return self.git.text("merge-base", one, other, ok=(0, 1)) or None

    def descends(self, new: str, old: str) -> bool:
        if new in self.commits and any(old in commit.parents for commit in self.reached(new)):
            return True
        return old in self.known and self.merge_base(old, new) == old

    def lent_among(self, ids: Iterable[str]) -> set[str]:
        """Returns those of the objects that came from the host."""
        only_lent = {"GIT_OBJECT_DIRECTORY": f"{next(iter(self.git.elsewhere))}/objects"}
        return set(object_types(replace(self.git, environment=only_lent), ids))

    def contents(self, ids: Iterable[str]) -> Iterator[bytes]:
        """Yields the content of objects that are known to exist and to be small."""
        with self.git.stream("cat-file", "--batch", "--buffer", given=listing(ids)) as output:
            while header := output.readline().split():
                yield output.read(int(header[2]) + 1)[:-1]

    def patches(self, pairs: list[tuple[str, str]]) -> Iterator[bytes]:
        """Yields a patch, with the workspace's paths, for each commit and parent. A root has '' for a parent."""
        record, ids = self._record, {f"{name}\n".encode() for name, _ in pairs}
        options = ["-r", "-p", "--stdin", "--always", "--root", "--no-renames", "--ignore-submodules=none"]
        options += [f"--src-prefix=a/{join(record.path, '')}", f"--dst-prefix=b/{join(record.path, '')}"]
        options += [f"--relative={record.prefix}/"] * bool(record.prefix)
        patch: bytearray | None = None
        given = listing(" ".join(pair).strip() for pair in pairs)
        with self.git.stream("diff-tree", *options, given=given) as output:
            for line in output:
                if line in ids:  # each line of a file's content has a mark before it
                    yield from [] if patch is None else [bytes(patch)]
                    patch = bytearray()
                elif patch is not None:
                    patch += line
                    if len(patch) > 4 * _MAX_LISTED_BYTES:
                        raise GitError(f"a commit's diff is longer than {_MAX_LISTED_BYTES >> 18} MiB")
        yield from [] if patch is None else [bytes(patch)]

    def _read_commits(self) -> dict[str, Commit]:
        given = listing([*self.tips.values(), *(f"^{tip}" for tip in self.known)])
        commits = read_commits(self.git, MAX_COMMITS + 1, "--stdin", given=given)
        if len(commits) > MAX_COMMITS:
            raise GitError(f"it has over {MAX_COMMITS:,} new commits")
        for commit in commits:
            for parent, differences in zip(commit.parents or [""], commit.differences, strict=True):
                self._differences[parent or self.empty_tree, commit.id] = differences
        return {commit.id: commit for commit in commits}


def read_commits(git: Git, most: int, *revisions: str, given: bytes = b"") -> list[Commit]:
    """Returns the `most` newest of the commits that git selects, each after its parents."""
    options = ("--topo-order", "--reverse", f"--max-count={most}", "--no-commit-header")
    form = "--format=%H%x00%P%x00%an <%ae>%x00%B%x00"
    fields = git.text("rev-list", *options, form, *revisions, given=given).split("\0")[:-1]
    rows = [fields[start : start + 4] for start in range(0, len(fields), 4)]
    commits = [Commit(name.strip(), parents.split(), who, text, []) for name, parents, who, text in rows]
    if any(len(commit.parents) > MAX_PARENTS for commit in commits):
        raise GitError(f"it has a commit with over {MAX_PARENTS} parents")
    if pairs := [(commit, parent) for commit in commits for parent in commit.parents or [""]]:
        given = listing(f"{commit.id} {parent}".strip() for commit, parent in pairs)
        found = _parse(git.text(*_RAW, "--stdin", "--always", "--root", given=given))[1:]
        for (commit, _), differences in zip(pairs, found, strict=True):
            commit.differences.append(differences)
    return commits


@contextmanager
def quarantined(work: Work) -> Iterator[Quarantine]:
    """The folder lies in the sandbox's state, so that what a crash leaves goes with the sandbox."""
    folder = Path(tempfile.mkdtemp(prefix="review-", dir=work.own.home)).resolve()
    try:
        yield Quarantine(work, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _parse(raw: str) -> list[Differences]:
    """Returns the changes before the first commit id, and then those after each."""
    found: list[Differences] = [{}]
    for header, old_mode, new_mode, old, new, path in _HEADER_OR_CHANGE.findall(raw):
        if header:
            found.append({})
        else:
            found[-1][path] = TreeEntry(old_mode, old), TreeEntry(new_mode, new)
    return found
