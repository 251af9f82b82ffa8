"""Imports traces that the real, pinned SDKs write during the test."""

import os
import subprocess

import pytest

from adapters.samples import FOLDER
from benchmarks.harness import python_environment
from tests.integrations.test_frameworks import FRAMEWORKS

OPENTELEMETRY = (
    "mcp==2.4.1",
    "opentelemetry-exporter-otlp-json-file==0.66b2",
    "opentelemetry-exporter-otlp-proto-common==1.45.2",
    "opentelemetry-sdk==1.45.2",
    "pydantic-ai-slim==2.85.0",
)


@pytest.fixture
def record(tmp_path):
    def run(packages, script, *arguments):
        command = [python_environment(*packages) / "python", FOLDER / script, *arguments]
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        done = subprocess.run(command, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    return run


def outcomes(result):
    assert (result.problems, result.failures) == ([], [])
    return sorted((call[0], call[3] or call[2]) for call in result.calls)


def test_an_agent_and_an_mcp_server_in_another_process(load, record, tmp_path):
    record(OPENTELEMETRY, "opentelemetry/make/record_spans.py", "mcp-client", tmp_path)
    for form in ("otlp.jsonl", "pb", "console.json"):
        result = load("opentelemetry", *(tmp_path / f"mcp-{side}.{form}" for side in ("server", "client")))
        assert outcomes(result) == [("crash", "tool_error"), ("lookup", "success")]


def test_the_openai_agents_sdk(load, record):
    result = load("openai-agents", record(FRAMEWORKS, "openai-agents/make/record_trace.py"))
    assert outcomes(result) == [
        ("close", "policy-denied"),
        ("crash", "failure"),
        ("lookup", "success"),
        ("notify", "outcome-unknown"),
        ("refund", "success"),
    ]


def test_the_langsmith_sdk(load, record, tmp_path):
    record(FRAMEWORKS, "langsmith/make/record_runs.py", tmp_path)
    nested, hidden = (load("langsmith", tmp_path / name) for name in ("nested.json", "hidden.jsonl"))
    assert outcomes(nested) == [("crash", "failure"), ("lookup", "success")]
    assert outcomes(hidden) == [("crash", "outcome-unknown"), ("lookup", "outcome-unknown")]
    assert (nested.arguments, hidden.arguments) == ([{"order": "o_1"}] * 2, [None] * 2)
