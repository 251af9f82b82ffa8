"""action.yml: linted, and its script run as GitHub would run it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from agentboundary import Boundary
from benchmarks.harness import conda_environment
from tests.conformance.bundled import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_actionlint_accepts_the_action_and_the_documented_use(tmp_path):
    try:
        actionlint = shutil.which("actionlint") or conda_environment("actionlint=1.7.12") / "actionlint"
    except FileNotFoundError as error:
        pytest.skip(str(error))
    documented = re.search(r"```yaml\n(- uses.*?)```", (ROOT / "docs" / "conformance.md").read_text(), re.S)[
        1
    ]
    uses = [step | {"uses": "./"} for step in yaml.safe_load(documented)]
    # actionlint reads an action's metadata where a workflow uses it, and steps only inside a workflow.
    workflow = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {"all": {"runs-on": "ubuntu-latest", "steps": uses + ACTION["runs"]["steps"]}},
    }
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github" / "workflows").mkdir(parents=True)
    (tmp_path / ".github" / "workflows" / "use.yml").write_text(yaml.safe_dump(workflow, width=999))
    shutil.copy(ROOT / "action.yml", tmp_path)
    done = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.fixture
def action(tmp_path):
    (tmp_path / "agentboundary").symlink_to(Path(sys.executable).parent.parent)

    def run(**given):
        inputs = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
        inputs |= {name.replace("_", "-"): str(value) for name, value in given.items()}
        step = ACTION["runs"]["steps"][-1]
        variables = {
            name: inputs[re.search(r"inputs\.(\S+)", value)[1]] for name, value in step["env"].items()
        }
        variables |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
        bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(bash, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)

    return run


def test_it_grades_an_implementation(action, tmp_path):
    ours = f"{sys.executable} -m agentboundary implementation"
    done = action(implementation=ours, role="emitter", level=1, junit="$(touch injected).xml")
    assert done.returncode == 0, done.stdout
    assert "passed, 0 failed" in (tmp_path / "summary").read_text()
    assert [path.name for path in tmp_path.glob("*injected*")] == ["$(touch injected).xml"]


def test_it_verifies_a_ledger_and_passes_a_failure_on(action, tmp_path):
    policy = {"name": "all", "version": "1", "rule": "allow", "capabilities": ["*"]}
    with Boundary(tmp_path / "evidence", policies=[policy]) as boundary:
        boundary.action("orders.read", system="orders.test")(lambda: None)()
        key = boundary.verifier_key
    assert action(ledger="evidence", key=f"\n{key}\r\n", level=4).returncode == 0
    assert action(ledger="evidence", key="\n").returncode == 2
    assert action(ledger="evidence", allow_unsigned="true").returncode == 0
    assert action().returncode == 2
    (tmp_path / "evidence" / "checkpoint").unlink()
    assert action(ledger="evidence", key=key).returncode == 1
