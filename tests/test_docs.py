"""Runs the examples in the manual, page by page, as a reader would.

`python` and `sh` blocks must succeed. In a `console` block each `$ ` line is run, and the lines below it
must appear in its output, with `...` standing for anything. A block with `title="NAME"` is saved as that file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("adapters/**/*.md")])
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def name(page):
    return str(page.relative_to(ROOT))


def has_examples(page):
    return any(kind in ("python", "sh", "console") for kind, _, _ in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name)
def test_examples_run(page, tmp_path):
    for folder in ("adapters", "docs", "examples", "scenarios"):  # readers work in a checkout
        (tmp_path / folder).symlink_to(ROOT / folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if page.name == "import.md":  # its reader has used Claude Code
        (tmp_path / ".claude").mkdir()
        (tmp_path / ".claude/projects").symlink_to(ROOT / "adapters/claude-code/samples")
        environment["CLAUDE_CONFIG_DIR"] = str(tmp_path / ".claude")

    def run(*command):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=tmp_path, env=environment, text=True, timeout=300, **streams)

    for kind, title, text in BLOCK.findall(page.read_text()):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(text)
        elif kind in ("python", "sh"):
            done = run(sys.executable, "-c", text) if kind == "python" else run("sh", "-ec", text)
            assert done.returncode == 0, f"{text}\n{done.stdout}"
        elif kind == "console":
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                done = run("sh", "-c", command)
                assert "Traceback" not in done.stdout, done.stdout
                assert shown.strip() or done.returncode == 0, f"{command}\n{done.stdout}"
                for line in shown.splitlines():
                    pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
                    assert re.search(pattern, done.stdout), f"{command}\nlacks: {line}\n{done.stdout}"


def prose(page):
    return BLOCK.sub("", page.read_text())


def headings(page):
    """The names by which GitHub lets a link point at a page's headings."""
    titles = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, heading = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not heading or heading in headings(target))

    links = re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []
