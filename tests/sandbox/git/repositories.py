"""A repository on the host, and commands that must succeed in a sandbox over it."""

import pytest

from tests.sandbox.filesystem.mounted import on_host, write

EVERYTHING = (
    "git cat-file --batch-all-objects --batch; git log --all -p; "
    "find .git /run/agentboundary-git ~ -type f -exec cat {} +"
)


@pytest.fixture
def repository(tmp_path, sandboxes_work):
    folder = tmp_path / "project"
    write(folder, {"a.txt": "a\n", "b.txt": "b\n", "src/main.py": "main\n"})
    on_host(folder, "git init -qb main; git add .; git commit -qm first; echo CANARY > .env")
    return folder


@pytest.fixture
def project(repository):
    return repository


def inside(sandbox, script):
    done = sandbox.run(f"set -e; {script}", timeout=60)
    assert done.exit_code == 0, (done.stderr, sandbox.notices)
    return done.stdout


def git_notices(sandbox):
    return [notice for notice in sandbox.notices if "git" in notice.lower()]


def assert_nothing_leaks(sandbox):
    seen = inside(sandbox, f"({EVERYTHING}) 2>&1 | cat -v")
    assert "first" in seen and "CANARY" not in seen
