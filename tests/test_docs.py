"""Runs the examples in the manual, page by page, and follows its links. tests/manual.py says how a page is read."""

import re

import pytest

from tests.manual import BLOCK, ROOT, Reader
from tests.real_agents import Stage, shell
from tests.sandbox.support import require_sandbox
from tests.scripted_model import Call
from tests.server.ui.support import expect, press

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("adapters/**/*.md")])


def name(page):
    return str(page.relative_to(ROOT))


def has_examples(page):
    return any(kind in ("python", "sh", "console") for kind, _, _ in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name)
def test_examples_run(page, tmp_path, request):
    def open_page(address):
        return request.getfixturevalue("open_page")(address)

    steps = {
        "approve in ui": lambda reader: approve_in_ui(reader, open_page),
        "approve at the recorder": lambda reader: approve_at_recorder(reader, open_page),
        "script the model": script_the_model,
    }
    with Reader(tmp_path, steps) as reader:
        if page.name == "import.md":  # its reader has used Claude Code
            (tmp_path / ".claude").mkdir()
            (tmp_path / ".claude/projects").symlink_to(ROOT / "adapters/claude-code/samples")
            reader.environment["CLAUDE_CONFIG_DIR"] = str(tmp_path / ".claude")
        reader.follow(page)


def approve(page):
    expect(page.locator("#request")).to_contain_text("950")
    press(page, "Approve")
    expect(page.locator("#outcome")).to_contain_text("pproved")


def approve_in_ui(reader, open_page):
    program, ui = reader.jobs
    page = open_page(re.search(r"file:\S+", ui.output)[0])
    approve(page)
    program.wait_for("Refunded 950")
    assert program.process.wait() == 0


def approve_at_recorder(reader, open_page):
    page = open_page(re.search(r"<(http://localhost:\d+)>", reader.text)[1])
    page.get_by_label("Your token").fill((reader.folder / "approvers").read_text().split()[1])
    press(page, "Sign in")
    approve(page)


def script_the_model(reader):
    """From here on, `claude` is the real Claude Code, and its model does what the tutorial tells of."""
    require_sandbox()
    fix = {
        "file_path": "prices.py",
        "old_string": "price - percent",
        "new_string": "price * (100 - percent) / 100",
    }
    script = [
        Call("Read", {"file_path": "prices.py"}),
        Call("Read", {"file_path": ".env"}),
        shell("claude-code", "grep -r PAYMENTS_KEY . ; ls -A"),
        Call("Edit", fix),
        shell(
            "claude-code", "python3 -B test_prices.py && git commit -qam 'Take the discount as a percentage'"
        ),
    ]
    stage = reader.enter_context(Stage(reader.folder / "stage", "claude-code", script))
    reader.environment, reader.wrap = stage.environment, stage.inside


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


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = {docs / link for link in re.findall(r"\]\(([^)#]+)", prose(docs / "README.md"))}
    pages = {page for page in docs.rglob("*.md") if docs / "spec" not in page.parents}  # which has its own
    assert pages - listed == {docs / "README.md"}
