"""fallocate and O_TMPFILE. These tests also fail if libfuse's table of opcodes is no longer recognised."""

import ctypes
import errno
import os
import random
import re
import signal
from pathlib import Path

import psutil
import pytest

from agentboundary._io import libc
from tests.sandbox.filesystem.mounted import kinds, snapshot, write

KEEP_SIZE, PUNCH_HOLE, ZERO_RANGE = 1, 3, 16
needs_tmpfile = pytest.mark.skipif(
    [*map(int, re.findall(r"\d+", os.uname().release)[:2])] < [6, 1],
    reason="FUSE has O_TMPFILE from Linux 6.1",
)


def allocate(file, mode, offset, length):
    """Returns the error's number, or 0."""
    try:
        return libc.call("fallocate", file.fileno(), mode, ctypes.c_int64(offset), ctypes.c_int64(length))
    except OSError as error:
        return error.errno


def unnamed(folder, data=b"", flags=0):
    fd = os.open(folder, os.O_TMPFILE | os.O_RDWR | flags, 0o640)
    os.write(fd, data)
    return open(fd, "r+b", 0)


def link(file, path):
    os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno(), follow_symlinks=True)


@pytest.mark.parametrize("seed", range(3))
def test_allocation_shows_and_lands_as_on_the_host(mount, source, tmp_path, seed):
    chance, original = random.Random(seed), "x" * 20_000
    write(source, {"data": original})
    write(tmp_path, {"data": original})
    workspace = mount()
    with open(f"{workspace.host_path}/data", "r+b", 0) as ours, open(tmp_path / "data", "r+b", 0) as real:
        for step in range(40):
            mode = chance.choice([0, KEEP_SIZE, PUNCH_HOLE, ZERO_RANGE, ZERO_RANGE | KEEP_SIZE])
            call = mode, chance.randrange(20_000 + 1000 * step), chance.randrange(9000)
            if allocate(real, *call) != errno.EOPNOTSUPP:
                assert allocate(ours, *call) == (0 if call[2] else errno.EINVAL)
            at = chance.randrange(30_000)
            for file in (ours, real):
                os.pwrite(file.fileno(), b"written", at)
            assert os.pread(ours.fileno(), 1 << 20, 0) == os.pread(real.fileno(), 1 << 20, 0)
    assert (source / "data").read_text() == original
    workspace.commit()
    assert (source / "data").read_bytes() == (tmp_path / "data").read_bytes()


def test_allocated_space_is_real_and_counts_towards_the_limit(mount):
    workspace = mount(max_bytes=1_000_000)
    size, blocks = workspace.run("fallocate -l 600000 one; stat -c '%s %b' one").split()
    assert int(blocks) * 512 >= int(size) == 600_000
    for options in ("", "--keep-size", "--zero-range"):
        assert "No space left" in workspace.refused(f": > two; fallocate {options} -l 600000 two")
    assert workspace.run("fallocate --keep-size -l 300000 two; stat -c '%s %b' two") == "0 0\n"
    workspace.run("rm one; fallocate -l 600000 two")


def test_more_than_the_disk_has_is_refused_and_takes_nothing(mount, source):
    workspace, disk = mount(max_bytes=1 << 60), os.statvfs(source)
    with open(f"{workspace.host_path}/big", "wb") as file:
        assert allocate(file, 0, 0, 2 * disk.f_blocks * disk.f_frsize) == errno.ENOSPC
        assert os.fstat(file.fileno()).st_blocks == 0


def test_allocation_needs_write_access(mount):
    workspace = mount("development", "read /a.txt")
    workspace.refused("fallocate --punch-hole -l 1 a.txt")
    assert workspace.diff() == [] and workspace.denials() == {("fs.write", "a.txt", None)}


def test_a_hole_conflicts_with_a_host_edit_since_the_read(mount, source):
    workspace = mount()
    workspace.run("cat a.txt b.txt")
    write(source, {"a.txt": "host\n", "b.txt": "host\n"})
    workspace.run("fallocate --punch-hole -l 1 a.txt; fallocate -l 10 b.txt")
    assert {change.path: bool(change.conflict) for change in workspace.diff()} == {
        "a.txt": True,
        "b.txt": False,
    }


def test_removing_an_extended_attribute_is_still_unsupported(mount):
    workspace = mount()
    workspace.run("fallocate -l 10 a.txt")
    with pytest.raises(OSError) as refused:
        os.removexattr(f"{workspace.host_path}/a.txt", "user.name")
    assert refused.value.errno == errno.EOPNOTSUPP
    assert workspace.run("fallocate -l 20 a.txt; stat -c %s a.txt") == "20\n"


@needs_tmpfile
def test_an_unnamed_file_shows_and_lands_as_on_the_host(mount, source, tmp_path):
    def use(root):
        with unnamed(f"{root}/src", b"one") as file, unnamed(root, flags=os.O_EXCL) as never:
            os.fsync(file.fileno())
            seen = [allocate(file, 0, 0, 10), os.fstat(file.fileno()).st_nlink, snapshot(root)]
            with pytest.raises(FileExistsError):
                link(file, f"{root}/a.txt")
            with pytest.raises(FileNotFoundError):
                link(never, f"{root}/never")
            os.unlink(f"{root}/b.txt")
            for name in ("src/sub/new", "b.txt"):
                link(file, f"{root}/{name}")
                file.write(b"more")
                seen += [os.fstat(file.fileno()).st_nlink, snapshot(root)]
        return seen

    write(tmp_path / "real", {path: data.decode() for path, (_, data) in snapshot(source).items() if data})
    workspace = mount()
    assert use(workspace.host_path) == use(tmp_path / "real")
    workspace.commit()
    assert snapshot(source) == snapshot(tmp_path / "real")


@needs_tmpfile
def test_the_rules_judge_the_folder_and_then_the_name(mount, source):
    write(source, {".env": "CANARY"})
    workspace = mount("development", "read /src/**", "read /locked")
    root = workspace.host_path
    with pytest.raises(PermissionError):
        unnamed(f"{root}/src")
    with unnamed(root, b"mine") as file:
        for name in ("src/new", "locked"):
            with pytest.raises(PermissionError):
                link(file, f"{root}/{name}")
        assert {path for _, path, _ in workspace.denials()} == {"src/#unnamed", "src/new", "locked"}
        link(file, f"{root}/.env")
    assert Path(root, ".env").read_text() == "mine"
    workspace.commit()
    assert (source / ".env").read_text() == "CANARY"


@needs_tmpfile
def test_an_unnamed_file_counts_towards_the_limit_until_it_is_closed(mount):
    workspace = mount(max_bytes=1_000_000)
    with unnamed(workspace.host_path, bytes(600_000)):
        workspace.run("echo > new")
        workspace.commit()  # the layer is counted afresh
        assert "No space left" in workspace.refused("fallocate -l 600000 big")
    workspace.run("fallocate -l 600000 big")
    assert "No space left" in workspace.refused("fallocate -l 600000 more")


@needs_tmpfile
def test_a_killed_daemon_leaves_nothing_of_an_unnamed_file(mount):
    workspace = mount()
    fd = os.open(f"{workspace.host_path}/src", os.O_TMPFILE | os.O_RDWR)
    os.write(fd, b"never linked")
    daemon = psutil.Process(workspace.daemon_pid)
    daemon.send_signal(signal.SIGKILL)
    daemon.wait(30)
    os.closerange(fd, fd + 1)
    workspace.close()
    again = mount(pending=workspace.pending)
    assert again.diff() == []
    with unnamed(again.host_path, b"linked") as file:
        link(file, f"{again.host_path}/new")
    assert kinds(again.diff()) == {"new": "added"}


@needs_tmpfile
def test_an_unnamed_file_can_be_linked_after_an_overlay_was_mounted(open_sandbox, project):
    write(project, {".gitignore": "node_modules\n"})
    sandbox = open_sandbox()
    script = """if True:
        import os
        fd = os.open(".", os.O_TMPFILE | os.O_RDWR, 0o600)
        os.write(fd, b"before ")
        os.system("mkdir node_modules; echo > node_modules/a")
        os.link(f"/proc/self/fd/{fd}", "new", src_dir_fd=fd, follow_symlinks=True)
        os.write(fd, b"after")
    """
    sandbox.run(["python3", "-c", script], raise_on_error=True)
    sandbox.commit()
    assert (project / "new").read_text() == "before after"


@needs_tmpfile
def test_an_unnamed_file_can_be_the_first_thing_made_in_a_dependency_folder(open_sandbox, project):
    write(project, {".gitignore": "node_modules\n", "node_modules/old": ""})
    sandbox = open_sandbox()
    script = """if True:
        import os
        fd = os.open("node_modules", os.O_TMPFILE | os.O_RDWR, 0o600)
        os.write(fd, b"linked")
        os.link(f"/proc/self/fd/{fd}", "node_modules/new", src_dir_fd=fd, follow_symlinks=True)
    """
    sandbox.run(["python3", "-c", script], raise_on_error=True)
    sandbox.commit(dependencies=True)
    assert (project / "node_modules/new").read_text() == "linked"


def test_a_file_that_is_discarded_while_open_counts_until_it_is_closed(mount):
    workspace = mount(max_bytes=1_000_000)
    with open(f"{workspace.host_path}/open", "wb", 0) as file:
        file.write(bytes(600_000))
        workspace.discard()
        assert "No space left" in workspace.refused("fallocate -l 600000 big")
    workspace.run("fallocate -l 600000 big")
    assert "No space left" in workspace.refused("fallocate -l 600000 more")
