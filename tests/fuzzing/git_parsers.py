"""The rows for what a git folder or work tree holds. Indexes and commits go through real git, as in the product."""

import hashlib
import os
import struct
import zlib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from agentboundary._io.folder import Folder
from agentboundary.policy.paths import PathRules
from agentboundary.sandbox.changes.git_files import inert_part
from agentboundary.sandbox.changes.ignoring import IgnoreFiles
from agentboundary.sandbox.git import reflog
from agentboundary.sandbox.git.blobs import StagedFiles
from agentboundary.sandbox.git.config import without_credentials
from agentboundary.sandbox.git.discovery import find_repositories
from agentboundary.sandbox.git.index import make_index
from agentboundary.sandbox.git.inherited import ATTRIBUTES, IGNORE, restated
from agentboundary.sandbox.git.pointers import MAX_POINTER_BYTES, POINTER
from agentboundary.sandbox.git.quarantine import read_commits
from agentboundary.sandbox.git.raw_objects import RawObjects
from agentboundary.sandbox.git.record import GitFolder, GitRecord
from agentboundary.sandbox.git.runner import Git
from agentboundary.sandbox.git.sight import Sight
from agentboundary.sandbox.git.staged import Staged
from agentboundary.sandbox.git.submodules import in_own_folder
from agentboundary.sandbox.git.work import Work
from agentboundary.sandbox.guards.agent_settings import AgentSettings
from agentboundary.sandbox.guards.credentials import holds_credential
from agentboundary.sandbox.guards.decision import WorkspaceFacts
from agentboundary.sandbox.guards.host_git import files_git_runs
from agentboundary.sandbox.utilities import parse_ignore_file, walk_directory
from tests.fuzzing.rows import ROOT, Parser, as_text, files, of_file, of_text, saved

STORED = ROOT / "tests/sandbox/git"
FACTS = WorkspaceFacts(PathRules([{"pattern": "**", "permission": "read"}]), {}, True)
EMPTY_TREE = hashlib.sha1(b"tree 0\0").hexdigest()
PEOPLE = b"author A <a@example.test> 1 +0000\ncommitter A <a@example.test> 1 +0000\n"
FIRST = b"tree %b\n%b\nFirst\n" % (EMPTY_TREE.encode(), PEOPLE)


def object_id(kind, content):
    return hashlib.sha1(b"%b %d\0%b" % (kind, len(content), content)).hexdigest()


FIRST_ID = object_id(b"commit", FIRST)
COMMIT = b"tree %b\nparent %b\n%bencoding latin1\ngpgsig a\n b\n\nSecond\n\nparent 1\n" % (
    EMPTY_TREE.encode(),
    FIRST_ID.encode(),
    PEOPLE,
)
TAG = b"object %b\ntype commit\ntag v1\ntagger A <a@example.test> 1 +0000\n\nOne\n" % FIRST_ID.encode()


def git_folder(name="folder"):
    for inner in ("objects", "refs"):
        Path(name, inner).mkdir(parents=True, exist_ok=True)
    folder = saved(f"{name}/HEAD", b"ref: refs/heads/main\n").parent
    return Git(folder, environment={"GIT_WORK_TREE": os.getcwd()}, confined=False)


def stored(kind, content):
    name = object_id(kind, content)
    saved(
        f"folder/objects/{name[:2]}/{name[2:]}", zlib.compress(b"%b %d\0%b" % (kind, len(content), content))
    )
    return name


def own_folder():
    git_folder(), git_folder("base")
    refs = {"refs/heads/main": FIRST_ID}
    return GitFolder(Path.cwd(), GitRecord("", "", "", "", "", head="refs/heads/main", refs=refs))


def in_git_folder(name, read):
    def parse(data):
        own = own_folder()
        saved("folder/packed-refs", f"{FIRST_ID} refs/heads/main\n".encode())
        saved(name, data)
        return read(own)

    return parse


def index_of(*names, content=b""):
    """An index of version 2, without its checksum."""
    status = struct.pack(">24xI12x", 0o100644) + bytes.fromhex(object_id(b"blob", content))
    entries = (status + min(len(name), 0xFFF).to_bytes(2) + name for name in names)
    return b"".join(
        [struct.pack(">4sII", b"DIRC", 2, len(names)), *(e + bytes(8 - len(e) % 8) for e in entries)]
    )


def subfolder_index(data):
    host = saved("host/index", data + hashlib.sha1(data).digest()).parent
    record = GitRecord("", "", os.getcwd(), str(host), str(host), head="refs/heads/main", subfolder="sub")
    return make_index(SimpleNamespace(record=record), git_folder(), Sight(FACTS, record))


def staged_files(data):
    """We must see the same paths in git's output as git lists, whatever their names hold."""
    git = git_folder()
    saved("folder/index", data + hashlib.sha1(data).digest())
    listed = set(os.fsdecode(git.run("ls-files", "-z")).split("\0")) - {""}
    assert StagedFiles(git, "sha1")._noted.keys() == listed
    record = GitRecord("", "", "", "", "")
    own = SimpleNamespace(git=lambda **_: git, record=record, base_inside=git_folder("base").folder)
    with Folder.at(Path.cwd()) as layer:
        assert set(Staged(own, None).without_file([layer])) <= listed | {""}  # listed as `./`


def commit(data):
    """We must see the same tree and parents as git does."""
    git = git_folder()
    stored(b"commit", FIRST)
    name, objects = stored(b"commit", data), RawObjects(git, "sha1")
    seen = read_commits(git, 1, name)[0]
    assert objects.header(name, "parent") == seen.parents
    assert objects.header(name, "tree") == [EMPTY_TREE]
    assert objects.header(objects.add_commit(name, EMPTY_TREE, []), "parent") == []
    return seen.parents


def tag(data):
    objects = RawObjects(git_folder(), "sha1")
    made = objects.content(objects.add_tag(stored(b"tag", data), EMPTY_TREE)).partition(b"\n\n")[0]
    assert [line for line in made.split(b"\n") if line.startswith(b"object ")] == [
        b"object " + EMPTY_TREE.encode()
    ]


def work(own):
    found = Work(own)
    return [(ref.short_name, found.is_settled(ref)) for ref in found.refs], found.known


def packed_refs(data):
    own = own_folder()
    stored(b"commit", FIRST), saved("folder/packed-refs", data)
    return work(own)


def stored_record(path):
    for own in GitFolder.all(path.parents[2]):
        own.record.top, own.record.head_commit, own.record.id_bytes, own.record.in_workspace("a")


def branch_sources(data):
    own = own_folder()
    saved("folder/logs/HEAD", data), saved("folder/logs/refs/heads/topic", data)
    return reflog.sources(own, "refs/heads/topic")


def submodule_settings(own):
    git_folder("folder/modules/a")
    with Folder.at(own.home) as upper:
        return in_own_folder(own, upper)


def ignore_file(path):
    saved("a/b/c.py", b"")
    with Folder.at(path.parent) as folder:
        IgnoreFiles([folder], []).ignores("a/b")
    list(walk_directory("a", parse_ignore_file(path)))


def repositories(name, data):
    git_folder("top/.git"), git_folder("top/.git/modules/a")
    saved("top/a/.git", b"gitdir: ../.git/modules/a\n"), saved(f"top/{name}", data)
    return find_repositories(Path("top").resolve(), FACTS, look_outside=False)


def git_tree(data):
    return RawObjects(None, "sha1").entries(data)


def git_tree_content(tree):
    objects = RawObjects(None, "sha1")
    return objects.content(objects.add_tree(tree))


IGNORED = [b"# note\n/a/b/ \r\n!*.p[yx]\n**/b/**\n\\#c\na/**/**/d?\n"]
CONFIG = (
    b'[core]\n\thooksPath = ~/h # note\n\tworktree = "../../../a"\n[include]\n\tpath = ../b\n'
    b'[filter "a\\"b"]\n\tclean = "sh -c \'./c.sh\'" \\\n d\n[alias]\n\te = !./f\n'
)
REFLOG = reflog.log_of(["main"], FIRST_ID).encode() + (
    b"a\tbranch: Created from HEAD\na\tcheckout: moving from main to topic\na\treset: moving to b~1\n"
)

GIT_PARSERS = {
    "git-index": Parser([index_of(b"a", b"sub/b", b"sub/c/d", b"z")], subfolder_index, rounds=40),
    "git-staged": Parser(
        [index_of(b"a", b"b\n  size: 1\t", b"c/:1 d", content=b"a")], staged_files, rounds=25
    ),
    "git-commit": Parser([COMMIT], commit, rounds=40),
    "git-tag": Parser([TAG], tag, rounds=20),
    "git-reflog": Parser([REFLOG], branch_sources, rounds=100),
    "git-head": Parser(
        [b"ref: refs/heads/a\n", as_text(EMPTY_TREE)], in_git_folder("folder/HEAD", work), rounds=50
    ),
    "git-packed-refs": Parser(
        [as_text(f"{FIRST_ID} refs/heads/a\n{FIRST_ID} refs/tags/b\n")], packed_refs, rounds=20
    ),
    "git-stash-log": Parser([REFLOG], in_git_folder("folder/logs/refs/stash", work), rounds=50),
    "git-landed": Parser(files("**/landed.json", STORED), in_git_folder("landed.json", work), rounds=100),
    "git-record": Parser(
        files("**/record.json", STORED), of_file("git/a/record.json", stored_record), rounds=150
    ),
    "git-modules": Parser(
        [b'[submodule "a"]\n\tpath = "a"\n'], partial(repositories, ".gitmodules"), rounds=50
    ),
    "git-link": Parser([b"gitdir: ../.git/modules/a\n"], partial(repositories, "a/.git"), rounds=50),
    "git-work-tree": Parser([CONFIG], partial(repositories, ".git/modules/a/config"), rounds=50),
    "git-submodule": Parser(
        [CONFIG], in_git_folder("folder/modules/a/config", submodule_settings), rounds=50
    ),
    "git-programs": Parser(
        [CONFIG], of_file(".git/config", lambda path: files_git_runs(path.parents[1])), rounds=100
    ),
    "agent-programs": Parser(
        [b'{"hooks": [{"command": "\\"$CLAUDE_PROJECT_DIR\\"/a.sh ~/b"}]}'],
        of_file(
            ".claude/settings.json",
            lambda path: AgentSettings(path.parents[1]).are_changed_by("a.sh", is_deletion=False),
        ),
        rounds=100,
    ),
    "ignore-file": Parser(IGNORED, of_file(".gitignore", ignore_file), rounds=100),
    "inherited-ignores": Parser(IGNORED, of_text(partial(restated, syntax=IGNORE, way="a/b"))),
    "inherited-attributes": Parser(
        [b'"a/b/c d" text\n a/**/*.[^x] -diff\n'], of_text(partial(restated, syntax=ATTRIBUTES, way="a/b"))
    ),
    "package-settings": Parser(
        [b'//a/:_authToken=${A}\nb = "https://c:${D:-}@e"\nkey = \n'], holds_credential
    ),
    "git-tree": Parser(
        [b"100644 a\0" + bytes(20) + b"040000 b c\0" + b"\n" * 20], git_tree, git_tree_content
    ),
    "git-config": Parser(
        [b'[core]\n\tbare = false\n[remote "a"]\n\turl = b\n'], of_text(inert_part), as_text
    ),
    "git-url": Parser([b"https://a:b@example.test/c?d", b"a@example.test:b"], of_text(without_credentials)),
    "lfs-pointer": Parser(
        [
            b"ext-0 a\nversion https://git-lfs.github.com/spec/v1\next-1 b\noid sha256:"
            + b"0" * 64
            + b"\nsize 1\n",
            b"ext- " * 200,
        ],
        lambda data: POINTER.match(data[:MAX_POINTER_BYTES]),
    ),
}
