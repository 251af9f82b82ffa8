"""Grades every implementation that has a wrapper, and writes docs/scoreboard.md.

Usage: python -m benchmarks.scoreboard
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import OUR_COMMAND, UPSTREAM, conda_environment, node_environment, python_environment

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "scoreboard.md"
WRAPPERS = ROOT / "examples" / "wrappers"
SANDBOX_RUNTIME = "@anthropic-ai/sandbox-runtime"

INTRODUCTION = """\
# Scoreboard

`python -m benchmarks.scoreboard` runs the {count} scenarios of suite {version} against each implementation and
writes this page. It ran on Linux, as {user}. The wrappers are in [`examples/`](../examples/).

We wrote the suite, the wrappers and the first entry, so read it as our measure, not a neutral ranking.

- *Unsupported* is not *wrong*: the product does not claim that requirement, or has no way to take the request.
  It still keeps a level out of reach. *Wrong* is a different answer than the spec's, or an exception.
- `v0.1` and `v0.2-alpha` restate upstream's specification. `errata` and `extensions` are ours, and nobody else
  has agreed to them. A level on one row needs the role's rows above it too.
- The sandbox requirements are all ours. bubblewrap and sandbox-runtime set out to do other things, such as
  running on a host's own paths, and neither claims receipts. Their wrappers turn the rules into concrete paths.
- A wrong answer is not always a leak. The last section gives each one; the scenario's file has the details.
"""


def ours(scratch: Path) -> list[object]:
    return [OUR_COMMAND, "implementation"]


def node_emitter(scratch: Path) -> list[object]:
    example = shutil.copytree(ROOT / "examples" / "node-emitter", scratch / "node-emitter")
    needed = json.loads((example / "package.json").read_text())["dependencies"]
    installed = node_environment(*(f"{name}@{version}" for name, version in needed.items()))
    shutil.copytree(installed / "node_modules", example / "node_modules", dirs_exist_ok=True)
    return ["node", example / "conformance.mjs"]


def upstream(scratch: Path) -> list[object]:
    return [python_environment(UPSTREAM) / "python", WRAPPERS / "upstream.py"]


def bubblewrap(scratch: Path) -> list[object]:
    return [sys.executable, WRAPPERS / "bwrap.py"]


def sandbox_runtime(scratch: Path) -> list[object]:
    package = node_environment(f"{SANDBOX_RUNTIME}@0.0.84") / "node_modules" / SANDBOX_RUNTIME
    return [sys.executable, WRAPPERS / "sandbox_runtime.py", conda_environment("nodejs=22") / "node", package]


def graded(command: list[object], *options: str) -> dict:
    run = [OUR_COMMAND, "run", "--json", "--implementation", shlex.join(map(str, command)), *options]
    done = subprocess.run(run, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{shlex.join(run)} exited with {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def rows(report: dict) -> Iterator[str]:
    label = "{name} {version}".format(**report["implementation"])
    for grade in report["grades"]:
        counts = (grade["passed"], grade["failed"] + grade["errors"], grade["skipped"])
        cells = (label, grade["role"], grade["profile"], grade["level"] or "none", *counts)
        yield "| " + " | ".join(map(str, (*cells, ", ".join(grade["failing_requirements"])))) + " |"
        label = ""


def wrong_answers(report: dict) -> Iterator[str]:
    if wrong := [result for result in report["results"] if result["failures"]]:
        yield from ("", f"### {report['implementation']['name']}", "")
        yield from ("| Scenario | Profile | First complaint |", "|---|---|---|")
    for result in wrong:
        (file,) = (ROOT / "scenarios").rglob(f"{result['scenario']}.yaml")
        complaint = result["failures"][0][:170].replace("`", "'").replace("|", "\\|")
        yield f"| [{file.stem}](../{file.relative_to(ROOT)}) | {result['profile']} | `{complaint}` |"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        entrants = (ours, node_emitter, upstream, bubblewrap, sandbox_runtime)
        reports = [graded(entrant(Path(scratch))) for entrant in entrants]
    user = "an ordinary user" if os.geteuid() else "root"
    lines = [
        INTRODUCTION.format(count=len(reports[0]["results"]), version=reports[0]["suite_version"], user=user),
        "| Implementation | Role | Profile | Level | Passed | Wrong | Unsupported | Failing requirements |",
        "|---|---|---|---|--:|--:|--:|---|",
        *(row for report in reports for row in rows(report)),
        "\n## Wrong answers",
        *(line for report in reports for line in wrong_answers(report)),
    ]
    PAGE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
