"""Makes a sandbox's git folder from a repository of the host, and later brings it up to date."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from agentboundary._io.folder import Folder, copy_entry
from agentboundary.sandbox.git.cache import ObjectCache, opened_cache
from agentboundary.sandbox.git.config import folder_settings, ignored_everywhere
from agentboundary.sandbox.git.discovery import read_text
from agentboundary.sandbox.git.host import SHARED_REFS, HostRepository
from agentboundary.sandbox.git.index import (
    Index,
    absent_patterns,
    entries_digest,
    make_index,
    sparse_patterns,
)
from agentboundary.sandbox.git.inherited import ATTRIBUTES, IGNORE, from_above, restated
from agentboundary.sandbox.git.objects import lend_objects
from agentboundary.sandbox.git.progress import progress
from agentboundary.sandbox.git.record import GitFolder
from agentboundary.sandbox.git.runner import Git, GitError
from agentboundary.sandbox.git.sight import Sight

_UNFINISHED = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG")
_FOLLOWING_SECONDS = 15  # a command can leave a git folder on which git waits for ever
_SPARSE, _INHERITED = "info/sparse-checkout", "inherited-attributes"


def make_folder(state: Path, host: HostRepository, sight: Sight, cache_home: Path) -> GitFolder | None:
    """Returns None for a repository above the workspace that tracks nothing in it, such as one of dotfiles."""
    if host.record.subfolder and not host.tracks_files_in(host.record.subfolder):
        return None
    with _as_shown(cache_home, host) as shown:
        return _make(state, shown, sight, cache_home)


def follow_host(own: GitFolder, host: HostRepository, sight: Sight, cache_home: Path) -> None:
    """Moves each ref that the sandbox has not moved itself, and with HEAD the index. It loses no work."""
    with _as_shown(cache_home, host) as shown:
        _follow(own, shown, sight, cache_home)


@contextmanager
def _as_shown(cache_home: Path, host: HostRepository) -> Iterator[HostRepository]:
    """Gives the repository from which the sandbox's git folder is made."""
    if not host.record.subfolder:
        yield host
        return
    from agentboundary.sandbox.git.subfolder import opened_history  # other starts need none of its imports

    with opened_history(cache_home, host) as history:
        yield history.repository()


def _make(state: Path, host: HostRepository, sight: Sight, cache_home: Path) -> GitFolder:
    own, way = GitFolder.new(state, host.record), host.record.subfolder
    shutil.rmtree(own.home, ignore_errors=True)  # a start that was cut short
    with opened_cache(cache_home, host, sight) as (cache, git):
        index = make_index(host, git, sight)
        _lend(own, host, sight, cache, git, index)
        absent = _absent(cache, index)
        # `git add -A` would fail on a stand-in at an absent path, unless it is ignored.
        ignored = [
            restated(ignored_everywhere(host), IGNORE, way),
            restated(read_text(host.common, "info/exclude"), IGNORE, way),
            from_above(host.record, IGNORE),
            *(f"/{p}" for p in absent),
        ]
        files = {
            "HEAD": _head_text(host.record.head),
            "config": folder_settings(host),
            "packed-refs": "".join(f"{value} {name}\n" for name, value in host.record.refs.items()),
            "objects/info/alternates": f"{own.base_inside}/objects\n",
            "info/exclude": "\n".join([*ignored, ""]),
            "info/attributes": restated(read_text(host.common, "info/attributes"), ATTRIBUTES, way),
            "shallow": host.shallow,
            _SPARSE: sparse_patterns(host, absent),
        }
        files["config"] += "[core]\n\tsparsecheckout = true\n" * bool(files[_SPARSE])
        # Unlike info/attributes, this file ranks below the project's own. An upload brings it along.
        if attributes := from_above(host.record, ATTRIBUTES) or read_text(host.common, _INHERITED):
            (own.base / _INHERITED).write_bytes(os.fsencode(attributes))
            files["config"] += f"[core]\n\tattributesfile = {own.base_inside}/{_INHERITED}\n"
        files |= {name: _head_text(to) for name, to in host.symbolic_refs.items() if to in host.record.refs}
        for name in ("objects/pack", "hooks", *SHARED_REFS[:2], *map(os.path.dirname, files)):
            (own.folder / name).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            if text:
                (own.folder / name).write_bytes(os.fsencode(text))
        _install_index(own, index)
    own.record.index = index.digest
    own.save()
    return own


def _follow(own: GitFolder, host: HostRepository, sight: Sight, cache_home: Path) -> None:
    old, new, inside = own.record, host.record, own.git(writing=True)
    inside = replace(inside, environment={"GIT_WORK_TREE": "/"}, seconds=_FOLLOWING_SECONDS)
    listed = inside.text("for-each-ref", "--format=%(refname) %(objectname)", *SHARED_REFS)
    refs = dict(line.split(" ") for line in listed.splitlines())
    head = inside.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)) or inside.text("rev-parse", "HEAD")
    commit = refs.get(head) if head.startswith("refs/") else head
    # What a ref becomes, if the sandbox has it as the host had or has.
    moves = {
        name: new.refs.get(name)
        for name in {*old.refs, *new.refs}
        if old.refs.get(name) != new.refs.get(name)
        and refs.get(name) in (old.refs.get(name), new.refs.get(name))
    }
    target = moves.get(new.head, refs.get(new.head)) if new.head.startswith("refs/") else new.head
    follows = (head, commit) in ((old.head, old.head_commit), (new.head, new.head_commit))
    follows &= target == new.head_commit and not any(os.path.lexists(own.folder / n) for n in _UNFINISHED)
    with opened_cache(cache_home, host, sight) as (cache, git):
        index = make_index(host, git, sight)
        _lend(own, host, sight, cache, git, index)
        with Folder.at(own.folder) as folder:
            if host.shallow:
                kept = {*read_text(own.folder, "shallow").splitlines(), *host.shallow.splitlines()}
                folder.replace("shallow", os.fsencode("".join(f"{line}\n" for line in sorted(kept))))
            if follows and (index.digest, new.head_commit) != (old.index, commit):
                _set_patterns(folder, inside, sparse_patterns(host, _absent(cache, index)))
                follows = _follow_index(own, inside, index, commit, new.head_commit)
    if not follows and moves.get(head, commit) != commit:
        del moves[head]
    if follows and head != new.head:
        is_branch = new.head.startswith("refs/")
        inside.run(*(["symbolic-ref"] if is_branch else ["update-ref", "--no-deref"]), "HEAD", new.head)
    _move_refs(inside, refs, moves)
    kept_refs = {name: value for name, value in (old.refs | moves).items() if value}
    own.record = replace(
        own.record,
        refs=kept_refs,
        head=new.head if follows else old.head,
        stamp=new.stamp,
        origins=new.origins,
    )
    own.save()


def _lend(
    own: GitFolder, host: HostRepository, sight: Sight, cache: ObjectCache, git: Git, index: Index
) -> None:
    with progress(host) as advance:
        cache.update(sight, index.secret, advance)
    lend_objects(own, host, cache, git, index)


def _follow_index(
    own: GitFolder, inside: Git, index: Index, commit: str | None, new_commit: str | None
) -> bool:
    """Returns False if what the sandbox has staged does not fit the new commit."""
    is_as_given = entries_digest(inside) in (own.record.index, index.digest)
    if is_as_given or (commit and not inside.run("diff-index", "--cached", "--raw", commit)):
        _install_index(own, index)
    elif commit != new_commit:
        try:
            inside.run("read-tree", "-i", "-m", *filter(None, [commit]), new_commit or "")
        except GitError:
            return False
    own.record.index = index.digest
    return True


def _move_refs(inside: Git, refs: dict[str, str], moves: dict[str, str | None]) -> None:
    # Deletions go first, and apart, since a new branch may lie where an old one's folder was.
    changed = {name: value for name, value in moves.items() if value != refs.get(name)}
    deletions = [f"delete {name} {refs[name]}\n" for name, value in changed.items() if not value]
    updates = [f"update {name} {value} {refs.get(name, '')}\n" for name, value in changed.items() if value]
    for commands in filter(None, (deletions, updates)):
        given = os.fsencode("".join(commands))
        inside.run("update-ref", "--no-deref", "-m", "follow the host", "--stdin", given=given)


def _absent(cache: ObjectCache, index: Index) -> list[str]:
    return absent_patterns(
        index.absent_paths, (path for layer in cache.layers for path in layer.absent_paths)
    )


def _set_patterns(folder: Folder, inside: Git, patterns: str) -> None:
    if patterns:
        folder.make_folders("info", 0o755)
        with folder.open_folder("info") as info:
            info.replace("sparse-checkout", os.fsencode(patterns))
        inside.run("config", "core.sparsecheckout", "true")


def _install_index(own: GitFolder, index: Index) -> None:
    with Folder.at(index.file.parent) as source, Folder.at(own.folder) as folder:
        copy_entry(source, index.file.name, folder, "index.new")
        os.rename("index.new", "index", src_dir_fd=folder.fd, dst_dir_fd=folder.fd)


def _head_text(head: str) -> str:
    return f"ref: {head}\n" if head.startswith("refs/") else f"{head}\n"
