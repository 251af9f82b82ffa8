"""The arguments of `Sandbox.from_local` and the project file give one set of options."""

import dataclasses
import inspect
import re
import subprocess
import sys

import pytest

import agentboundary.sandbox as api
from agentboundary.sandbox import AsyncSandbox, InvalidConfigurationError, Sandbox
from agentboundary.sandbox.options import build_options
from agentboundary.sandbox.project import load_project


@pytest.mark.parametrize("endpoint", [None, "unix:unused"])
def test_the_project_file_is_merged_alike_with_or_without_a_server(tmp_path, endpoint):
    root = tmp_path / "app"
    root.mkdir()
    (root / "agentboundary.yaml").write_text(
        "runtime: docker\nimage: theirs\nmounts: [data]\nallow_hosts: [a.invalid]\nscratch: [target]\n"
        "limits: {timeout: 30, processes: 10}\n"
    )
    load_project(root).trust()
    given = {"mounts": "/opt", "allow_hosts": ["b.invalid"], "scratch": "out", "resources": {"pids_limit": 5}}
    options = build_options(root, endpoint=endpoint, **given)
    assert (options.runtime, options.image) == ("docker", "theirs")
    assert options.mounts == (str(root / "data"), "/opt")
    assert (options.allow_hosts, options.scratch) == (("a.invalid", "b.invalid"), ("target", "out"))
    assert options.resources == {"timeout_seconds": 30, "pids_limit": 5}
    overruled = build_options(root, runtime="bwrap", endpoint=endpoint)
    assert (overruled.runtime, overruled.image) == ("bwrap", None)


def test_options_are_frozen_and_neither_show_nor_store_secrets(tmp_path):
    options = build_options(tmp_path, env={"KEY": "canary"}, token="canary")
    assert "canary" not in f"{options} {options.to_dict()}"
    with pytest.raises(dataclasses.FrozenInstanceError):
        options.guard_git = False


@pytest.mark.parametrize("name", ["tools", "actor", "home", "sandbox_id"])
def test_what_the_server_chooses_is_refused(tmp_path, name):
    with pytest.raises(InvalidConfigurationError, match=f"{name} is for the server"):
        Sandbox.from_local(tmp_path, endpoint="unix:unused", **{name: "x"})


def test_a_misspelt_keyword_is_an_error(tmp_path):
    with pytest.raises(TypeError, match="permisions"):
        Sandbox.from_local(tmp_path, permisions=[])


@pytest.mark.parametrize("kind", [Sandbox, AsyncSandbox])
def test_help_shows_the_parameters_in_their_order(kind):
    expected = (
        "path preset permissions runtime image resources endpoint secure owner_id codebase_name "
        "ignore_patterns labels auto_start ledger"
    )
    assert list(inspect.signature(kind.from_local).parameters)[:14] == expected.split()


def test_a_type_checker_knows_every_public_name_and_parameter(tmp_path):
    program = f"""\
from agentboundary.sandbox import {", ".join(api.__all__)}, AsyncSandboxClient, SandboxClient
sandbox: Sandbox = Sandbox.from_local(".", "development", allow_hosts=["a"], keep=True)
code: int = sandbox.exec("true", timeout=1).exit_code
Sandbox.from_codebase("cb", expires_in=5)
Sandbox.from_local(".", permisions=[])  # wrong
Sandbox.from_local(".", keep="yes")  # wrong
AsyncSandbox.from_local(".", ledger=5)  # wrong
Sandbox.from_codebase("cb", expires=5)  # wrong
sandbox.exec("true", timeout="1")  # wrong
"""
    (tmp_path / "program.py").write_text(program)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "program.py"], capture_output=True, text=True
    )
    wrong = {number for number, line in enumerate(program.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"program\.py:(\d+): error", done.stdout))) == wrong, done.stdout
