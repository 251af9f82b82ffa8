"""Runs the tests in cases/ with the real frameworks, which are too heavy for the development environment."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.harness import python_environment

ROOT = Path(__file__).parents[2]
FRAMEWORKS = (
    "claude-agent-sdk==0.2.205",
    "fastmcp==4.2.12",
    "langchain==1.7.1",
    "langchain-core==1.9.8",
    "langgraph==1.3.6",
    "langgraph-checkpoint-sqlite==3.2.0",
    "langgraph-prebuilt==1.2.0",
    "mcp==2.4.1",
    "openai-agents==0.30.0",
    "pydantic-ai-slim[mcp]==2.85.0",
)
QUIET = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
}


@pytest.mark.parametrize(
    "cases", sorted(Path(__file__).parent.glob("cases/*_cases.py")), ids=lambda path: path.stem
)
def test_framework(cases, tmp_path):
    [packages] = python_environment(*FRAMEWORKS).parent.glob("lib/*/site-packages")
    # None of the user's keys or settings reach the frameworks.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PYTHONPATH": str(packages), **QUIET}
    command = [sys.executable, "-m", "pytest", "-p", "pytest_timeout", "-q", "--tb=short", cases]
    command += ["--basetemp", tmp_path / "cases"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout.splitlines()[-1]


def test_the_manual_quotes_the_examples_and_names_the_tested_versions():
    page = (ROOT / "docs/frameworks.md").read_text()
    examples = "".join(
        path.read_text() for path in (ROOT / "examples/frameworks").iterdir() if path.is_file()
    )
    lines = {line.strip() for line in examples.splitlines()}
    quoted = "".join(re.findall(r"^```(?:py|yaml)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))
    assert len(quoted) > 1000
    assert [line for line in quoted.splitlines() if line.strip() not in lines] == []
    for name in ("langgraph", "openai-agents", "pydantic-ai-slim[mcp]", "fastmcp", "claude-agent-sdk"):
        assert dict(pin.split("==") for pin in FRAMEWORKS)[name] in page
