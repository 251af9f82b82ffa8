"""Runs benchmarks and, at full scale, rewrites their sections of docs/performance.md."""

import importlib
import os
import platform
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import psutil

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
BY_JOB = {
    "Auditing": ["verify", "anchors", "cluster", "questions", "report", "ui"],
    "Recording": ["actions", "waiting", "recorder", "ledger", "upkeep", "capture", "adapters"],
    "Confining": [
        "agent",
        "sandbox",
        "filesystem",
        "copy_on_write",
        "repository",
        "network",
        "review",
        "server",
    ],
}
LISTED = [topic for topics in BY_JOB.values() for topic in topics]
FOUND = [path.stem for path in HERE.glob("[a-z]*.py") if "\nTITLE = " in path.read_text()]
OTHERS = sorted(set(FOUND) - set(LISTED))

INTRODUCTION = """\
# Performance

This page has every measured figure, with its method. Each ratio compares two measurements from the same run, so the
ratios carry over to your machine better than the times do. To measure there, run `make bench`, which rewrites this
page, or `python -m benchmarks TOPIC` for one section.

Our machine is virtual, and the sections were not all measured at one time. When its host is busy, times are two to four
times as long, and a ratio can move by a third. So compare times only within a section.
"""


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice(LISTED + OTHERS))
@click.option("--scale", default=1.0, help="Shrinks the inputs. The page is written only at 1.")
def main(topics: tuple[str, ...], scale: float) -> None:
    for topic in topics or LISTED + OTHERS:
        module = importlib.import_module(f"benchmarks.{topic}")
        rows = [_row(["Work", "Ours", "Baseline", "Result"]), "|---|---|---|---|"]
        with tempfile.TemporaryDirectory(prefix="agentboundary-bench-") as scratch:
            os.environ.update(XDG_CONFIG_HOME=f"{scratch}/config", XDG_STATE_HOME=f"{scratch}/state")
            for figure in module.measure(Path(scratch), scale):
                rows.append(_row(figure))
                click.echo(rows[-1])
        if scale == 1:
            _write_section(topic, "\n\n".join([f"## {module.TITLE}", module.METHOD.strip(), "\n".join(rows)]))


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def _write_section(topic: str, text: str) -> None:
    parts = re.split(r"<!-- (\w+) -->\n", PAGE.read_text())
    sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {topic: text}
    contents = [
        f"- **{job}:** " + "; ".join(_link_to(sections[name]) for name in names if name in sections)
        for job, names in (BY_JOB | {"The rest": OTHERS}).items()
    ]
    bodies = [f"<!-- {name} -->\n{sections[name].strip()}" for name in LISTED + OTHERS if name in sections]
    PAGE.write_text("\n\n".join([INTRODUCTION.strip(), _machine(), "\n".join(contents), *bodies]) + "\n")


def _link_to(section: str) -> str:
    title = section.splitlines()[0].removeprefix("## ")
    return f"[{title}](#{re.sub(r'[^a-z0-9 -]', '', title.lower()).replace(' ', '-')})"


def _machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"The machine has {os.cpu_count()} cores ({processor[1] if processor else platform.machine()}) and "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB of memory, "
        f"and runs Linux and Python {platform.python_version()}."
    )


if __name__ == "__main__":
    main()
