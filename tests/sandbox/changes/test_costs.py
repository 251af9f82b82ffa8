"""Hard links and sparse files cost what they hold, not what they seem to."""

import hashlib
import tempfile

import psutil
import pytest

from agentboundary import Sandbox
from tests.sandbox.filesystem.mounted import on_host
from tests.server.conftest import sandboxes_can_run, server

__all__ = ["sandboxes_can_run", "server"]

MB = 1 << 20
SPARSE = "truncate -s 8M {0}; echo middle >> {0}; truncate -s 16M {0}"
CONTENT = bytes(8 * MB) + b"middle\n".ljust(8 * MB, b"\0")


def bytes_read(work):
    before = psutil.Process().io_counters().read_chars
    work()
    return psutil.Process().io_counters().read_chars - before


def test_a_file_is_hashed_once_and_only_if_its_hash_is_wanted(mount):
    workspace = mount()
    workspace.run("head -c 16M /dev/zero > big; for n in $(seq 20); do ln big $n; done")
    assert 16 * MB <= bytes_read(workspace.diff) < 17 * MB
    assert bytes_read(lambda: (workspace.diff(digests=False), list(workspace.unified_diff()))) < MB


@pytest.mark.parametrize("other_disk", [False, True])
def test_holes_and_hard_links_land_as_they_are(mount, source, tmp_path, other_disk):
    on_host(source, SPARSE.format("old"))
    with tempfile.TemporaryDirectory(dir="/dev/shm" if other_disk else tmp_path) as home:
        with mount(home=home) as workspace:
            workspace.run(SPARSE.format("new") + "; ln new src/link; mv old moved")
            assert bytes_read(workspace.diff) < MB
            assert {change.after for change in workspace.commit()} == {
                hashlib.sha256(CONTENT).hexdigest(),
                None,
            }
        assert (source / "new").samefile(source / "src/link")
    for name in ("new", "moved"):
        assert (source / name).stat().st_blocks * 512 < MB and (source / name).read_bytes() == CONTENT


def test_holes_survive_the_way_from_a_server(server, source):
    with Sandbox.from_local(source, "development", endpoint=server.endpoint) as sandbox:
        sandbox.run(SPARSE.format("new"), raise_on_error=True)
        sandbox.commit()
    assert (source / "new").stat().st_blocks * 512 <= 2 * MB and (source / "new").read_bytes() == CONTENT
