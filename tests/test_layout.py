"""What is public can be seen from the code, and a class's name says which class it is."""

import ast
import importlib.util
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCES = [path for path in (ROOT / "src").rglob("*.py") if not path.name.endswith("_pb2.py")]


def test_every_package_says_what_is_public():
    assert [
        path for path in SOURCES if path.name == "__init__.py" and "__all__" not in path.read_text()
    ] == []


def test_the_docs_and_examples_import_only_public_names():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "examples").rglob("*.py")]
    pages.remove(ROOT / "examples/wrappers/upstream.py")  # there the name means upstream's package
    text = "\n".join(page.read_text() for page in pages)
    imports = re.findall(r"^ *from (agentboundary[\w.]*) import ([\w, ]+)", text, re.MULTILINE)
    assert len(imports) > 15
    for module, names in imports:
        assert set(names.replace(",", " ").split()) <= set(public_names(module)), module


def public_names(module):
    if not module.startswith("agentboundary.integrations."):
        return importlib.import_module(module).__all__
    source = Path(importlib.util.find_spec(module).origin).read_text()  # its framework is not installed
    return ast.literal_eval(re.search(r"^__all__ = (.*)", source, re.MULTILINE)[1])


def test_no_two_classes_share_a_name():
    nodes = (node for path in SOURCES for node in ast.parse(path.read_text()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_")
    assert [name for name, count in names.items() if count > 1] == []


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 30
    assert [name for name in named if not (ROOT / "src/agentboundary" / name).exists()] == []
