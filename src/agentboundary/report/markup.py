"""Builds self-contained web pages in which every string is text unless it is marked as `Html`."""

import base64
import hashlib
import html
from collections.abc import Iterable
from pathlib import Path

from agentboundary.text import printable

_ASSETS = Path(__file__).parent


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


def search_box(table_id: str, label: str) -> Html:
    """Filters the rows of that table as the reader types."""
    box = tag("input", type="search", data_table=table_id, placeholder=label, aria_label=label)
    return tag("p", box, tag("span", id=f"{table_id}-matches", aria_live="polite"), class_="search")


def document(title: str, *body: object) -> str:
    """A whole page. Its policy lets it load nothing and run only its own script."""
    style, script = ((_ASSETS / name).read_text(encoding="utf-8") for name in ("page.css", "search.js"))
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(style)),
    )
    return "<!doctype html>\n" + tag(
        "html", head, tag("body", tag("main", body), tag("script", Html(script))), lang="en"
    )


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
