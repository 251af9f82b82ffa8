"""Exchanging two paths, and the link count of folders."""

import pytest

from agentboundary._io import libc
from tests.sandbox.filesystem.mounted import snapshot, write


def exchange(root, one, other):
    libc.exchange(-1, f"{root}/{one}", f"{root}/{other}")


@pytest.mark.parametrize("paths", [("a.txt", "b.txt"), ("a.txt", "src"), ("src/sub", "lib"), ("src", "lib")])
def test_an_exchange_shows_and_lands_as_on_the_host(mount, source, tmp_path, paths):
    write(source, {"lib/main.py": "other\n", "lib/only.py": "only\n"})
    workspace = mount()
    exchange(source, *paths)
    expected = snapshot(source)
    exchange(source, *paths)
    before = snapshot(source)
    workspace.refresh()
    exchange(workspace.host_path, *paths)
    assert (snapshot(workspace.host_path), snapshot(source)) == (expected, before)
    exchange(workspace.host_path, *paths)
    assert workspace.diff() == []
    exchange(workspace.host_path, *paths)
    workspace.commit()
    assert snapshot(source) == expected


@pytest.mark.parametrize("other", [".env", "b.txt", "src", "lib"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_exchange_needs_write_access_to_all_that_moves(mount, source, other, order):
    write(source, {".env": "CANARY", "src/a.key": "CANARY", "lib/kept": "", "free/a": ""})
    workspace = mount("development", "read /b.txt", "read /lib/kept")
    with pytest.raises((PermissionError, FileNotFoundError)):
        exchange(workspace.host_path, *("free", other)[::order])
    assert workspace.diff() == [] and workspace.denials()


def test_a_folder_cannot_be_exchanged_with_a_stand_in(mount, source):
    write(source, {".env": "CANARY"})
    workspace = mount("development")
    workspace.run("echo > .env")
    with pytest.raises(PermissionError):
        exchange(workspace.host_path, "src", ".env")
    assert workspace.diff() == []


def test_a_folders_link_count_follows_its_subfolders(mount, source):
    if source.stat().st_nlink < 2:
        pytest.skip("this disk does not count a folder's links")
    workspace = mount(scratch=["cache/deep"])
    counts = "stat -c %h . src cache | xargs"
    assert workspace.run(counts) == "4 3 3\n"
    assert workspace.run(f"mkdir new src/new; echo >> src/sub/deep.py; {counts}") == "5 4 3\n"
    assert workspace.run(f"mv src/sub moved; rmdir src/new; {counts}") == "6 2 3\n"
    (source / "src/outside").mkdir()
    assert workspace.run(counts) == "6 3 3\n"
    workspace.commit()
    assert workspace.run(counts) == "6 3 3\n"
