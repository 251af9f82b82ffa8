"""The comparison as a picture: a bar for each topic and vendor, divided among its scenarios' verdicts."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from html import escape

from adapters.samples import Vendor
from adapters.verdicts import DOCS_ONLY, NOT_COVERED, PARTIAL, PASS, TOPICS, Result

_LEGEND = {
    PASS: ("#1a7f37", "#ffffff", "observed in a real run"),
    PARTIAL: ("#f2cc60", "#1f2328", "partly inferred"),
    DOCS_ONLY: ("#9ecbff", "#1f2328", "in constructed samples alone"),
    NOT_COVERED: ("#e4e7eb", "#57606a", "not in the log"),
}
_MARGIN, _LABELS, _COLUMN, _BAR, _ROW, _TOP = 20, 260, 112, 102, 28, 112


def draw_matrix(results: list[tuple[Vendor, list[Result]]]) -> str:
    demands = [result.demand for result in results[0][1]]
    topics = [topic for topic in TOPICS if any(demand.topic == topic for demand in demands)]
    applicable = sum(demand.topic is not None for demand in demands)
    width = 2 * _MARGIN + _LABELS + _COLUMN * len(results)
    bottom = _TOP + _ROW * (len(topics) + 1) + 10
    height = bottom + 50
    title = "What each vendor's log can show an auditor"
    subtitle = f"Conformance scenarios by verdict. Of {len(demands)} receipt scenarios, {applicable} depend on the log."
    shapes = [
        f'<rect width="{width}" height="{height}" rx="6" fill="#ffffff"/>',
        _text(_MARGIN, 32, title, 'font-size="17" font-weight="600"'),
        _text(_MARGIN, 52, subtitle, 'fill="#57606a"'),
    ]
    rows = [(topic, [topic], _TOP + _ROW * number) for number, topic in enumerate(topics)]
    rows.append(("All", topics, _TOP + _ROW * len(topics) + 10))
    for label, _, y in rows:
        shapes.append(_text(_MARGIN, y + 15, label, 'font-weight="600"' if label == "All" else ""))
    for column, (vendor, found) in enumerate(results):
        x = _MARGIN + _LABELS + _COLUMN * column
        for up, line in enumerate(reversed(textwrap.wrap(vendor.title, 14))):
            shapes.append(
                _text(x + _BAR / 2, _TOP - 10 - 16 * up, line, 'text-anchor="middle" font-weight="600"')
            )
        for _, covered, y in rows:
            shapes += _bar(x, y, Counter(r.verdict for r in found if r.demand.topic in covered))
    x = _MARGIN
    for verdict, (fill, _, meaning) in _LEGEND.items():
        shapes.append(f'<rect x="{x}" y="{bottom + 15}" width="14" height="14" fill="{fill}"/>')
        shapes.append(_text(x + 20, bottom + 27, label := f"{verdict}: {meaning}"))
        x += 36 + 7 * len(label)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">\n'
        f"<title>{escape(title)}</title>\n" + "\n".join(shapes) + "\n</svg>\n"
    )


def _bar(x: float, y: int, counts: Counter[str]) -> Iterator[str]:
    for verdict, (fill, ink, _) in _LEGEND.items():
        if count := counts[verdict]:
            width = _BAR * count / counts.total()
            yield (
                f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="21" fill="{fill}">'
                f"<title>{verdict}: {count}</title></rect>"
            )
            if width >= 7 * len(str(count)) + 1:
                yield _text(
                    x + width / 2, y + 15, str(count), f'text-anchor="middle" font-size="11" fill="{ink}"'
                )
            x += width


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'
