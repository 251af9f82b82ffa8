"""A stacked bar chart of actions over time, as inline SVG."""

from datetime import datetime, timedelta

from agentboundary.report.markup import Html, tag
from agentboundary.verifier.activity import Activity

OUTCOMES = {"success": "Succeeded", "blocked": "Blocked", "failure": "Ran and failed"}

_MOST_BARS, _FEWEST_BARS = 100, 12
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 30, 1000, 130
_DAY = 86400
_SPANS = {
    1: "second",
    10: "10 seconds",
    60: "minute",
    600: "10 minutes",
    3600: "hour",
    6 * 3600: "6 hours",
    _DAY: "day",
    7 * _DAY: "week",
    30 * _DAY: "30 days",
    365 * _DAY: "365 days",
    36525 * _DAY: "100 years",
}


def timeline_chart(activity: Activity) -> Html:
    starts = [span * activity.span_seconds for span, _ in activity.timeline]
    fitting = (
        s for s in _SPANS if s >= activity.span_seconds and (max(starts) - min(starts)) // s < _MOST_BARS
    )
    seconds = next(fitting, max(_SPANS))
    counts = activity.timeline_by(seconds)
    first = min(starts) // seconds
    spans = range(first, max(max(starts) // seconds + 1, first + _FEWEST_BARS))
    tallest = max(sum(counts[span, status] for status in OUTCOMES) for span in spans)
    step, floor = _WIDTH / len(spans), _TOP + _HEIGHT

    shapes = []
    for y, count in ((_TOP, tallest), (floor, 0)):
        shapes.append(tag("line", x1=_LEFT, x2=_LEFT + _WIDTH, y1=y, y2=y))
        shapes.append(tag("text", count, x=_LEFT - 8, y=y + 4, text_anchor="end"))
    for index, span in enumerate(spans):
        x, top = round(_LEFT + index * step, 1), float(floor)
        for status, label in OUTCOMES.items():
            if count := counts[span, status]:
                height = max(_HEIGHT * count / tallest, 1.5)  # one failure among thousands stays visible
                top -= height
                hint = tag("title", f"{_label(span * seconds, seconds)}: {count:,} {label.lower()}")
                size = {"width": round(step * 0.85, 1), "height": round(height, 1)}
                shapes.append(tag("rect", hint, class_=status, x=x, y=round(top, 1), **size))
        if index % (len(spans) // 5 + 1) == 0 and x < _WIDTH - 60:
            shapes.append(tag("text", _label(span * seconds, seconds), x=x, y=floor + 18))
    for index, (status, label) in enumerate(OUTCOMES.items()):
        shapes.append(tag("rect", class_=status, x=_LEFT + 110 * index, y=4, width=11, height=11))
        shapes.append(tag("text", label, x=_LEFT + 110 * index + 16, y=14))
    caption = f"Actions per {_SPANS[seconds]}, UTC"
    shapes.append(tag("text", caption, x=_LEFT + _WIDTH, y=14, text_anchor="end"))
    return tag("svg", shapes, viewBox=f"0 0 {_LEFT + _WIDTH} {floor + 24}", role="img", aria_label=caption)


def _label(start: int, span_seconds: int) -> str:
    try:
        text = (datetime(1970, 1, 1) + timedelta(seconds=start)).isoformat(" ")
    except OverflowError:  # RFC 3339 reaches a little further than `datetime`
        return "before year 1" if start < 0 else "after 9999"
    return text[: 10 if span_seconds >= _DAY else 16 if span_seconds >= 60 else 19]
