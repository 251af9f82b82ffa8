"""The project is at its own path, wherever that is."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET, receipts

WHERE = "pwd -P; cd /workspace; pwd -P; cat a.txt"


@pytest.mark.parametrize("top", ["/tmp", "/var/tmp", "~"])
@pytest.mark.parametrize("below", ["", "some where/app"])
def test_it_is_there_without_its_neighbours(open_sandbox, request, top, below):
    outer = Path(tempfile.mkdtemp(dir=Path(top).expanduser())).resolve()
    request.addfinalizer(lambda: shutil.rmtree(outer))
    project = outer / below
    write(project, {"a.txt": "a\n", ".env": SECRET})
    with tempfile.NamedTemporaryFile(dir=project.parent) as neighbour:
        sandbox = open_sandbox(path=project)
        assert sandbox.run(f"{WHERE}; ls -A").stdout == f"{project}\n{project}\na\na.txt\n"
        beside = sandbox.run("ls -A ..").stdout.splitlines()
    assert project.name in beside
    assert Path(neighbour.name).name not in beside


def test_below_a_mount_the_rules_still_hold(open_sandbox, tmp_path):
    project = tmp_path / "outer/app"
    write(project, {"a.txt": "a\n", ".env": SECRET})
    sandbox = open_sandbox(path=project, mounts=[project.parent])
    assert sandbox.run(f"{WHERE}; cat ../app/.env; echo b > b.txt").stdout == f"{project}\n{project}\na\n"
    assert [change.path for change in sandbox.diff()] == ["b.txt"]


def test_a_project_in_a_protected_folder_keeps_its_path_private(open_sandbox, tmp_path):
    project = tmp_path / "data/app"
    write(project, {"a.txt": "a\n"})
    result = open_sandbox(path=project, protect=[project.parent]).run(f"{WHERE}; ls {project}")
    assert result.stdout == "/workspace\n/workspace\na\n"


def test_absolute_links_and_paths_lead_into_it(sandbox, project):
    (project / "link").symlink_to(project / "src/main.py")
    (project / "hidden").symlink_to(project / ".env")
    assert sandbox.run("cat link hidden").stdout == sandbox.read_file("link") == "main\n"
    assert sandbox.read_file(project / "a.txt") == "a\n"


def test_receipts_do_not_name_the_hosts_path(sandbox, project):
    for workdir in ("src", "/workspace/src", f"{project}/src"):
        assert sandbox.run("pwd", workdir=workdir).stdout == f"{project}/src\n"
    sandbox.stop()
    assert {arguments["workdir"] for _, arguments in receipts(sandbox.ledger)} == {"/workspace/src"}


def test_a_virtual_environment_works_on_both_sides(sandbox, project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / "theirs"], check=True)
    prefix = "bin/activate; python -c 'import sys; print(sys.prefix)'"
    assert sandbox.run(f". theirs/{prefix}").stdout == f"{project}/theirs\n"
    sandbox.run("theirs/bin/python -m venv --without-pip ours", raise_on_error=True)
    sandbox.commit()
    on_host = subprocess.check_output(f". ours/{prefix}", shell=True, cwd=project, text=True)
    assert on_host == f"{project}/ours\n"
