"""Runs benchmarks and, at full scale, rewrites their sections of docs/performance.md."""

import importlib
import os
import platform
import re
import tempfile
from pathlib import Path

import click
import psutil

from benchmarks.harness import Figure

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
FIRST = [
    "verify",
    "runner",
    "actions",
    "ledger",
    "sandbox",
    "filesystem",
    "adapters",
    "capture",
    "agent",
    "server",
    "cluster",
]
TOPICS = sorted(
    (path.stem for path in HERE.glob("[a-z]*.py") if re.search(r"^TITLE = ", path.read_text(), re.MULTILINE)),
    key=lambda topic: (FIRST.index(topic) if topic in FIRST else len(FIRST), topic),
)


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
@click.option("--scale", default=1.0, help="Shrinks the inputs. The page is written only at 1.")
def main(topics: tuple[str, ...], scale: float) -> None:
    for topic in topics or TOPICS:
        module = importlib.import_module(f"benchmarks.{topic}")
        figures = []
        with tempfile.TemporaryDirectory(prefix="agentboundary-bench-") as scratch:
            os.environ.update(XDG_CONFIG_HOME=f"{scratch}/config", XDG_STATE_HOME=f"{scratch}/state")
            for figure in module.measure(Path(scratch), scale):
                click.echo(_row(figure))
                figures.append(figure)
        if scale == 1:
            table = [
                "| Work | Ours | Baseline | Result | Target |",
                "|---|---|---|---|---|",
                *map(_row, figures),
            ]
            method = " ".join(module.METHOD.split())
            _write_section(topic, f"## {module.TITLE}\n\n{method}\n\n" + "\n".join(table) + "\n\n")


def _row(figure: Figure) -> str:
    target = figure.target if figure.met else f"{figure.target} (**not met**)"
    return "| " + " | ".join([*figure[:4], target]) + " |"


def _write_section(topic: str, text: str) -> None:
    parts = re.split(r"<!-- (\w+) -->\n", PAGE.read_text()) if PAGE.exists() else [""]
    sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {topic: text}
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    PAGE.write_text(
        "# Performance\n\n"
        "`make bench` writes this page; `python -m benchmarks TOPIC` rewrites one section. "
        "Each ratio compares two measurements from the same run.\n\n"
        f"Hardware: {processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB. Linux, Python {platform.python_version()}.\n\n"
        + "".join(f"<!-- {name} -->\n{sections[name].rstrip()}\n\n" for name in TOPICS if name in sections)[
            :-1
        ]
    )


if __name__ == "__main__":
    main()
