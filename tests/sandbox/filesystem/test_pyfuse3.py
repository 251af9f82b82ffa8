"""The daemon relies on pyfuse3's internals in loop.py. These tests fail if they change."""

import os
import re
import shutil
import tomllib
from importlib import metadata
from pathlib import Path

import psutil

from agentboundary.sandbox.fuse_library import NEWEST, OLDEST
from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import require_sandbox

PACKAGE = Path(metadata.distribution("pyfuse3").locate_file("pyfuse3"))


def test_the_installed_version_is_the_newest_that_the_extra_and_the_daemon_accept():
    assert metadata.version("pyfuse3") == NEWEST
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert f"pyfuse3>={OLDEST},<={NEWEST};" in " ".join(project["optional-dependencies"]["sandbox"])


def test_no_command_runs_on_an_untested_version(cli, source, tmp_path):
    require_sandbox()
    shutil.copytree(PACKAGE, tmp_path / "site/pyfuse3")
    (record := tmp_path / "site/pyfuse3-3.6.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: pyfuse3\nVersion: 3.6.0\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = cli("sandbox", "run", "--dir", source, "--", "echo", "ran", env=environment)
    assert (done.returncode, done.stdout) == (2, "")
    assert "pyfuse3 3.6.0 has not been tested" in done.stderr


def test_its_main_loop_uses_only_the_names_of_trio_that_the_daemon_provides():
    source = "".join(
        (PACKAGE / name).read_text() for name in ("__init__.pyx", "internal.pxi", "handlers.pxi")
    )
    code = re.sub(r"'''.*?'''|#[^\n]*", "", source, flags=re.DOTALL)
    assert set(re.findall(r"\btrio\.([\w.]+)", code)) == {
        "Lock",
        "open_nursery",
        "ClosedResourceError",
        "lowlevel.wait_readable",
        "lowlevel.current_task",
        "lowlevel.current_trio_token",
        "lowlevel.notify_closing",  # only in terminate(), which the daemon never calls
    }


def test_it_still_has_no_way_to_ask_for_cached_listings():
    """Once it has one, use that and delete ListingCache."""
    assert not any("cache_readdir" in file.read_text() for file in PACKAGE.glob("*.p[xy][ix]"))


def test_the_kernel_answers_a_second_listing_from_its_cache(mount, source):
    write(source, {f"many/{number}": "" for number in range(500)})
    workspace = mount()
    daemon = psutil.Process(workspace.daemon_pid)

    def bytes_sent_for_listing():
        before = daemon.io_counters().write_chars
        assert len(os.listdir(f"{workspace.host_path}/many")) == 500
        return daemon.io_counters().write_chars - before

    workspace.refresh()
    assert bytes_sent_for_listing() > 50_000
    assert bytes_sent_for_listing() < 1_000
