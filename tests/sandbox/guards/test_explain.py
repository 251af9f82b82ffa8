"""`explain` says what the mounted filesystem really allows, for every guard."""

import ctypes
import os
import shlex

import pytest

from agentboundary.policy.paths import PermissionRule
from agentboundary.sandbox.guards import decision
from tests.sandbox.filesystem.mounted import on_host, write

AT_FDCWD, RENAME_EXCHANGE = -100, 2
LAYOUT = """
git init -q; git config core.hooksPath .husky/_; git config include.path ../shared.gitconfig
mkdir -p .git/hooks; touch .git/hooks/pre-push .git/hooks/pre-commit.sample
git init -q --bare store; mkdir -p store/hooks
git init -q .vendor; (cd .vendor; echo secret > .env; echo open > a.txt; git add -A; git commit -qm one)
ln .env alias; ln a.txt harmless; ln old/receipts.jsonl old-alias
echo _auth=x > .npmrc
"""
FILES = [
    *("agentboundary.yaml", ".husky/pre-commit", ".husky/_/h", "shared.gitconfig", "private/notes"),
    *(f"{ledger}/{name}" for ledger in ("old", "named") for name in ("ledger.json", "receipts.jsonl")),
]
# Each path with its level and the guard that sets it. Those that do not exist are probed by creating them.
CASES = {
    "a.txt": ("write", None),
    "harmless": ("write", None),
    "new.key": ("none", None),
    ".npmrc": ("none", "credential"),
    "private/notes": ("none", "protected"),
    "evidence/receipts.jsonl": ("none", "protected"),
    "old/receipts.jsonl": ("none", "protected"),
    "old": ("view", "protected"),
    "named/receipts.jsonl": ("read", "read-only"),
    "named": ("read", "read-only"),
    "agentboundary.yaml": ("read", "read-only"),
    "secrets/cache/new": ("write", "scratch"),
    ".husky/pre-commit": ("read", "git-control"),
    "shared.gitconfig": ("read", "git-control"),
    "store/config": ("read", "git-control"),
    "store/hooks/update": ("read", "git-control"),
    "store/HEAD": ("write", None),
    "fresh/.git/config": ("write", None),
    "fresh/.git/hooks/pre-commit.sample": ("write", None),
    "fresh/.git/hooks/pre-commit": ("read", "git-control"),
    ".vendor/.git/HEAD": ("view", "git-history"),
    ".vendor/.git/logs/HEAD": ("none", "git-history"),
    ".vendor/a.txt": ("write", None),
    "alias": ("view", "hard-link"),
    "old-alias": ("view", "hard-link"),
    "later": ("read", "fixed-path"),
}


@pytest.fixture
def guarded(open_sandbox, project):
    write(project, dict.fromkeys(FILES, "# text\n"))
    on_host(project, LAYOUT)
    return open_sandbox(
        permissions=[PermissionRule("/named", "write"), PermissionRule("/store", "write")],
        ledger=project / "evidence",
        protect=[project / "private", project / "later/keys"],
        scratch=["secrets/cache"],
        project_file=False,
    )


def probe(sandbox, path):
    """Returns the level that a command finds. For a missing path that is 'write' or None."""
    name = shlex.quote(path)
    if (sandbox.root / path).is_dir():
        tries = {"write": f"chmod 750 {name}", "read": f"cat {name}/*", "view": f"ls {name}"}
    elif (sandbox.root / path).exists():
        tries = {"write": f"echo >> {name}", "read": f"cat {name}", "view": f"stat {name}", "none": "true"}
    else:
        tries = {"write": f'mkdir -p "$(dirname {name})" && echo > {name}'}
    return next((level for level, command in tries.items() if sandbox.run(command).success), None)


def test_explain_agrees_with_the_mount(guarded):
    assert {guard for _, guard in CASES.values()} == {None, *decision.REASONS}
    # A folder is probed before its content, so that the daemon has not yet met what they hold.
    for path, (level, guard) in sorted(CASES.items()):
        answer = guarded.explain(path)
        assert (path, answer.permission) == (path, level)
        assert answer.reason == decision.REASONS[guard] if guard else answer.rule
        expected = level if (guarded.root / path).exists() or level == "write" else None
        assert (path, probe(guarded, path)) == (path, expected)
    refused = {denial.resource for denial in guarded.denials}
    assert {"alias", "later", "old", "store/config", "fresh/.git/hooks/pre-commit"} <= refused


def test_the_sandboxs_own_git_folder_is_writable(guarded):
    answer = guarded.explain(".git/config")
    assert answer.permission == probe(guarded, ".git/config") == "write" and "of its own" in answer.reason


def test_the_hidden_parent_of_a_scratch_folder_is_listed(guarded):
    assert guarded.explain("secrets").permission == "view"
    assert guarded.run("ls secrets").stdout == "cache\n"


def test_a_ledger_that_the_host_moves_away_frees_its_name(guarded, project):
    assert not guarded.run("touch old/new").success
    (project / "old").rename(project.parent / "elsewhere")
    assert guarded.explain("old/new").permission == "write"
    assert guarded.run("mkdir old && touch old/new").success


def test_a_repository_that_the_host_moves_away_leaves_no_guard(guarded, project):
    assert not guarded.run("touch store/config").success
    (project / "store").rename(project.parent / "elsewhere")
    write(project, {"store/config": "plain"})
    assert guarded.explain("store/config").permission == probe(guarded, "store/config") == "write"


def test_a_folder_that_the_host_swaps_in_inherits_no_guard(guarded, project):
    assert not guarded.run("touch store/config || touch old/new").success
    write(project, {"plain/config": "", "other/new": ""})
    for guarded_name, plain in (("store", "plain"), ("old", "other")):
        # One step, so that the daemon never finds the name free.
        paths = [os.fsencode(project / name) for name in (guarded_name, plain)]
        assert ctypes.CDLL(None).renameat2(AT_FDCWD, paths[0], AT_FDCWD, paths[1], RENAME_EXCHANGE) == 0
    assert probe(guarded, "store/config") == probe(guarded, "old/new") == "write"
    assert probe(guarded, "other/receipts.jsonl") == "none"
    assert probe(guarded, "plain/config") == "view"


def test_links_in_parent_folders_are_followed_unless_they_are_hidden(open_sandbox, project):
    on_host(project, "ln -s secrets vault; ln -s /workspace/src code; ln -s ../src secrets/link")
    sandbox = open_sandbox()
    assert sandbox.explain("vault/db.txt")[:2] == ("secrets/db.txt", "none")
    assert sandbox.explain("code/main.py")[:2] == ("src/main.py", "write")
    assert sandbox.explain("secrets/link/main.py")[:2] == ("secrets/link/main.py", "none")


def test_a_ledger_is_known_by_its_policies_too(open_sandbox, project):
    write(project, {"old/receipts.jsonl": "CANARY", "old/policies/000001-a.json": "{}"})
    sandbox = open_sandbox()
    assert sandbox.explain("old/receipts.jsonl").permission == "none"
    assert sandbox.run("cat old/receipts.jsonl").stdout == ""


@pytest.mark.parametrize("folder", ["", "src/"])
def test_the_files_of_an_unfinished_commit_are_out_of_reach(open_sandbox, project, folder):
    sandbox = open_sandbox(preset="full-access")
    stage = f"{folder}{decision.STAGE_PREFIX}0123456789abcdef"
    write(project, {f"{stage}/0": "CANARY", f"{folder}.agentboundary-notes": "mine"})
    assert sandbox.explain(f"{stage}/0").reason == decision.REASONS[decision.PROTECTED]
    assert sandbox.run(f"grep -r CANARY .; cat {stage}/0; find . -name '*abcdef'").stdout == ""
    assert not sandbox.run(f"mkdir {folder}{decision.STAGE_PREFIX}{'0' * 16}").success
    assert sandbox.run(f"cat {folder}.agentboundary-notes").stdout == "mine"
