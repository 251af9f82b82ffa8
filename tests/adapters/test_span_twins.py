"""A call that two libraries trace has one receipt, and two calls never share one."""

import random

import pytest

from agentboundary.adapters import joins
from tests.adapters.test_span_conventions import OTEL, TOOL, sources, span


def traced(number, library, start, end, *, call=None, arguments=None, parent=99, status=1, trace="ab"):
    attributes = TOOL | {"gen_ai.tool.call.id": call, "gen_ai.tool.call.arguments": arguments}
    export = span({key: text for key, text in attributes.items() if text}, number, parent, status=status)
    scoped = export["resourceSpans"][0]["scopeSpans"][0]
    scoped["scope"] = {"name": library}
    times = {"startTimeUnixNano": start, "endTimeUnixNano": end}
    scoped["spans"][0] |= {key: str((1796115600 + time) * 10**9) for key, time in times.items()}
    scoped["spans"][0]["traceId"] = trace * 16
    return export


ONE, SAME, OTHER = '{"a": 1, "b": 2}', '{"b":2,"a":1}', '{"a": 2}'
CASES = {
    "same-id": ([traced(1, "x", 0, 9, call="c"), traced(2, "y", 1, 8, call="c")], [1]),
    "same-id-later": ([traced(1, "x", 0, 1, call="c"), traced(2, "y", 2, 2, call="c")], [2]),
    "three-libraries": ([traced(n, name, n, 9 - n, call="c") for n, name in enumerate("xyz", 1)], [1]),
    "within-a-sibling": (
        [traced(1, "x", 0, 9, arguments=ONE), traced(2, "y", 1, 8, call="c", arguments=SAME)],
        [1],
    ),
    "parent": ([traced(1, "x", 0, 9), traced(2, "y", 1, 8, parent=1)], [1]),
    "other-id": (
        [traced(1, "x", 0, 9, call="c", arguments=ONE), traced(2, "y", 1, 8, call="d", arguments=ONE)],
        [1, 2],
    ),
    "other-trace": ([traced(1, "x", 0, 9, call="c"), traced(2, "y", 1, 8, call="c", trace="cd")], [1, 2]),
    "other-parent": (
        [traced(1, "x", 0, 9, arguments=ONE), traced(2, "y", 1, 8, arguments=ONE, parent=98)],
        [1, 2],
    ),
    "other-arguments": ([traced(1, "x", 0, 9, arguments=ONE), traced(2, "y", 1, 8, arguments=OTHER)], [1, 2]),
    "no-evidence": ([traced(1, "x", 0, 9), traced(2, "y", 1, 8)], [1, 2]),
    "in-turn": ([traced(1, "x", 0, 1, arguments=ONE), traced(2, "y", 2, 3, arguments=ONE)], [1, 2]),
    "one-library": (
        [traced(1, "x", 0, 9, call="c"), traced(2, "x", 1, 8, call="c"), traced(3, "y", 20, 21)],
        [1, 2, 3],
    ),
    "id-used-again": (
        [traced(1, "x", 0, 1, call="c", arguments=ONE), traced(2, "y", 2, 3, call="c", arguments=OTHER)],
        [1, 2],
    ),
    "two-attempts": (
        [traced(1, "x", 0, 9), traced(2, "y", 1, 2, parent=1), traced(3, "y", 3, 4, parent=1)],
        [1, 2],
    ),
}


@pytest.mark.parametrize(("log", "receipts"), CASES.values(), ids=CASES)
def test_spans_are_joined_only_where_the_log_shows_one_call(load, log, receipts):
    for order in (log, log[::-1]):
        result = load(OTEL, order)
        assert (sources(result), result.summary.imported) == (receipts, len(log))


@pytest.mark.parametrize("named", [{"call": "call_0"}, {"arguments": ONE}], ids=["reused-id", "no-id"])
def test_equal_calls_that_overlap_keep_their_number(load, named):
    chance, log = random.Random(3), []
    for number in range(100, 160, 2):
        start, length = chance.randrange(100), chance.randrange(2, 30)
        log += [
            traced(number, "x", start, start + length, **named),
            traced(number + 1, "y", start + 1, start + length - 1, **named),
        ]
    chance.shuffle(log)
    assert len(load(OTEL, log).receipts) == 30


def test_the_receipt_has_what_either_span_shows(load):
    result = load(
        OTEL, [traced(1, "x", 0, 9, call="c"), traced(2, "y", 1, 8, call="c", arguments=OTHER, status=2)]
    )
    assert ([call[2] for call in result.calls], result.arguments) == (["failure"], [{"a": 2}])


def test_a_twin_that_comes_late_adds_no_receipt_unless_it_shows_a_failure(load, monkeypatch):
    monkeypatch.setattr(joins, "_REACH", 1)
    inner, between = traced(2, "y", 1, 8, call="c"), [span({}, number, name="GET") for number in range(3, 9)]
    for status, outcomes in ((1, ["success"]), (2, ["success", "failure"])):
        log = [inner, *between, traced(1, "x", 0, 9, call="c", status=status)]
        assert [call[2] for call in load(OTEL, log).calls] == outcomes
        load(OTEL, [inner], ledger=f"grown-{status}")
        assert [call[2] for call in load(OTEL, log, ledger=f"grown-{status}").calls] == outcomes
