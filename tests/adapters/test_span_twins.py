"""A call that two libraries trace has one receipt, and two calls never share one."""

import random

import pytest

from agentboundary.adapters import joins
from tests.adapters.test_span_conventions import CLIENT, OTEL, SERVER, TOOL, sources, span


def traced(
    number, library, start, end, *, call=None, arguments=None, parent=99, status=1, trace="ab", service="shop"
):
    attributes = TOOL | {"gen_ai.tool.call.id": call, "gen_ai.tool.call.arguments": arguments}
    export = span({key: text for key, text in attributes.items() if text}, number, parent, status=status)
    export["resourceSpans"][0]["resource"] = {"attributes": {"service.name": service}}
    scoped = export["resourceSpans"][0]["scopeSpans"][0]
    scoped["scope"] = {"name": library}
    times = {"startTimeUnixNano": start, "endTimeUnixNano": end}
    scoped["spans"][0] |= {key: str((1796115600 + time) * 10**9) for key, time in times.items()}
    scoped["spans"][0]["traceId"] = trace * 16
    return export


ONE, SAME, OTHER = '{"a": 1, "b": 2}', '{"b":2,"a":1}', '{"a": 2}'
LONG, SAME_LONG, OTHER_LONG = (text.replace("2", f'"{"x" * 5000}"') for text in (ONE, SAME, OTHER))
CASES = {
    "long-arguments": (
        [traced(1, "x", 0, 9, arguments=LONG), traced(2, "y", 1, 8, arguments=SAME_LONG)],
        [1],
    ),
    "id-used-again-with-long-arguments": (
        [
            traced(1, "x", 0, 1, call="c", arguments=LONG),
            traced(2, "y", 2, 3, call="c", arguments=OTHER_LONG),
        ],
        [1, 2],
    ),
    "id-used-again-by-another-service": (
        [traced(1, "x", 0, 1, call="c"), traced(2, "y", 2, 3, call="c", service="bank")],
        [1, 2],
    ),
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


@pytest.mark.parametrize("first", [0, 1], ids=["inner-first", "outer-first"])
@pytest.mark.parametrize(("statuses", "problems"), [((1, 1), 0), ((1, 2), 1), ((2, 1), 0), ((0, 2), 0)])
def test_a_twin_in_a_later_import_adds_no_receipt_and_tells_of_a_wrong_success(
    load, first, statuses, problems
):
    places = [(2, "y", 1, 8), (1, "x", 0, 9)]
    log = [traced(*places[first - n], call="c", status=status) for n, status in enumerate(statuses)]
    (receipt,) = load(OTEL, log[:1], ledger="grown").receipts
    grown = load(OTEL, log, ledger="grown")
    assert (grown.receipts, grown.summary.exit_status) == ([receipt], 3 * problems)
    assert [receipt["receipt_id"] in problem.reason for problem in grown.summary.problems] == [
        True
    ] * problems


def test_a_failure_in_another_librarys_file_is_found_however_late_it_comes(load, monkeypatch):
    monkeypatch.setattr(joins, "_REACH", 1)
    own = [traced(2, "y", 1, 8, call="c"), *(span({}, number, name="GET") for number in range(3, 9))]
    for _ in range(2):
        result = load(OTEL, own, [traced(1, "x", 0, 9, call="c", status=2)], ledger="one")
        assert ([call[2] for call in result.calls], result.problems) == (["failure"], [])


def test_an_mcp_call_has_one_receipt_wherever_its_trace_is_cut(load):
    log = [span(SERVER, 5, 4, status=1), span({}, 4, 3, "POST"), span(CLIENT, 3, 2), span({}, 2, 1, "retry")]
    log.append(span(TOOL, 1))
    for size in range(1, len(log) + 1):
        grown = load(OTEL, log[:size], ledger="grown")
    assert ([call[2] for call in grown.calls], grown.summary.exit_status) == (["success"], 0)
