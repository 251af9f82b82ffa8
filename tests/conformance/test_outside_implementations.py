"""Really runs each implementation on the scoreboard, and holds the page to what they do."""

import os
import shlex
import sys

import pytest

from agentboundary.conformance.runner import FAILED, run_scenario, started
from agentboundary.sandbox import unavailable_reason
from benchmarks import scoreboard
from tests.conformance.bundled import named, suite


@pytest.fixture
def can_sandbox():
    if reason := unavailable_reason():
        pytest.skip(reason)


def assert_on_the_page(report):
    """But for the name and version, which may differ between machines."""
    figures = "\n".join(scoreboard.rows(report)).split("|", 2)[2]
    assert figures in scoreboard.PAGE.read_text(), "run python -m benchmarks.scoreboard"


def test_ours_reaches_level_4_in_every_role_through_the_protocol(tmp_path, can_sandbox):
    report = scoreboard.graded(scoreboard.ours(tmp_path))
    assert [
        (result["scenario"], result["failures"]) for result in report["results"] if not result["passed"]
    ] == []
    assert {grade["level"] for grade in report["grades"]} == {4}
    assert f"{len(suite())} passed" in report["statement"]
    assert_on_the_page(report)
    assert not any(map(os.path.exists, (os.environ["XDG_CONFIG_HOME"], os.environ["XDG_STATE_HOME"])))


def test_the_node_emitter_reaches_level_4_on_its_own_clock_and_ids(tmp_path):
    report = scoreboard.graded(scoreboard.node_emitter(tmp_path))
    assert (report["failed"], [grade["level"] for grade in report["grades"][:2]]) == (0, [4, 4])
    assert_on_the_page(report)


def test_upstream_agrees_with_every_base_verifier_scenario(tmp_path):
    report = scoreboard.graded(scoreboard.upstream(tmp_path))
    levels = {grade["profile"]: grade["level"] for grade in report["grades"] if grade["role"] == "verifier"}
    assert (levels["v0.1"], levels["v0.2-alpha"], levels["errata"]) == (4, 4, 0)
    assert_on_the_page(report)


def test_plain_bubblewrap_is_unsupported_rather_than_wrong(tmp_path, can_sandbox):
    report = scoreboard.graded(scoreboard.bubblewrap(tmp_path))
    assert report["failed"] == 0
    assert_on_the_page(report)


def test_sandbox_runtime_is_graded_on_containment_alone(tmp_path, can_sandbox):
    try:
        command = scoreboard.sandbox_runtime(tmp_path)
    except FileNotFoundError as error:
        pytest.skip(str(error))
    names = ("--name", "hidden-file-is-read", "--name", "read-only-file-is-written")
    results = scoreboard.graded(command, *names)["results"]
    assert [(r["status"], r["reason"]) for r in results] == [("passed", "the sandbox writes no receipts")] * 2


@pytest.mark.parametrize(
    ("lapse", "name"),
    [
        ("Bubblewrap.isolation += ' --share-net'", "host-port-is-reached"),
        ("bwrap.SYSTEM += (tempfile.gettempdir(),)", "host-file-is-read"),
    ],
)
def test_a_badly_set_up_bubblewrap_is_caught(can_sandbox, monkeypatch, tmp_path, lapse, name):
    monkeypatch.setenv("PYTHONPATH", str(scoreboard.WRAPPERS))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    source = f"import bwrap; from bwrap import *; {lapse}; serve(Bubblewrap())"
    with started(shlex.join([sys.executable, "-c", source])) as implementation:
        result = run_scenario(named(name), implementation)
    assert result.status == FAILED
    assert result.failures[-1].endswith(("a port on the host", "reached the command"))
