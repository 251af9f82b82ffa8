"""Builds self-contained web pages in which every string is text unless it is marked as `Html`."""

import base64
import hashlib
import html
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from agentboundary.text import printable

WEB = Path(__file__).parent / "web"
"""The browser's modules and styles."""

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?:async )?(?:function|const) (\w+)", re.MULTILINE)


class Html(str):
    """Markup that `tag` made."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """Children may be text, numbers, `Html`, None, or iterables of these. Write `class_` for `class`."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_text(value)}"' for key, value in attributes.items()
    )
    return Html(f"<{name}{pairs}>" + ("" if name in ("input", "meta") else f"{_content(children)}</{name}>"))


def table(headings: Iterable[str], rows: Iterable[Iterable[object]], **attributes: object) -> Html:
    """Integers are aligned as numbers."""
    cells = [
        [tag("td", cell, class_="number") if type(cell) is int else tag("td", cell) for cell in row]
        for row in rows
    ]
    numeric = ['class="number"' in cell[:20] for cell in cells[0]] if cells else []
    head = (
        tag("th", text, class_="number" * (i < len(numeric) and numeric[i]))
        for i, text in enumerate(headings)
    )
    body = tag("tbody", (tag("tr", row) for row in cells))
    return tag("div", tag("table", tag("thead", tag("tr", head)), body, **attributes), class_="scroll")


def opening(title: str, *styles: str, script: str) -> str:
    """A page up to its content. Its policy lets it load nothing and run only that script."""
    style = "".join((WEB / name).read_text(encoding="utf-8") for name in styles)
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(_bundle(script))}; "
        "base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(style)),
    )
    return f'<!doctype html>\n<html lang="en">{head}<body>'


def closing(script: str) -> str:
    return f"\n{tag('script', Html(_bundle(script)), type='module')}</body></html>\n"


@cache
def _bundle(entry: str) -> str:
    """A module and all that it imports as one script, in which each keeps its own scope."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = (WEB / name).read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            if imported not in modules:
                add(imported)
        names = ", ".join(_EXPORT.findall(source))
        body = re.sub(r"(?m)^export ", "", _IMPORT.sub("", source))
        modules[name] = f"const {{{names}}} = await (async () => {{\n{body}\nreturn {{{names}}};\n}})();\n"

    add(entry)
    return "".join(modules.values())


def _content(value: object) -> str:
    if isinstance(value, Html):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "".join(map(_content, value))
    return "" if value is None else _text(f"{value:,}" if type(value) is int else value)


def _text(value: object) -> str:
    return html.escape(printable(str(value)))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
