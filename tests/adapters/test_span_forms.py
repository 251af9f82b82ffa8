"""The forms in which traces are exported."""

import json
import sys
from base64 import b64encode

import pytest

from agentboundary.adapters import Action
from agentboundary.adapters.receipts import entry_for
from agentboundary.errors import InputError, MissingExtraError
from agentboundary.ledger.writer import Ledger
from tests.adapters.support import records, sample

OTEL = "opentelemetry"
PROTOBUF = sample(OTEL, "strands.pb").read_bytes()


def groups(write_id=str):
    [export] = records(sample(OTEL, "strands.otlp.jsonl"))
    for span in export["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        span.update(
            {key: write_id(span[key]) for key in ("traceId", "spanId", "parentSpanId") if key in span}
        )
    return export["resourceSpans"]


def in_base64(digits):
    return b64encode(bytes.fromhex(digits)).decode()


def as_objects():
    text = sample(OTEL, "strands.console.json").read_text()
    spans = json.loads("[" + text.replace("\n}\n{", "\n},{") + "]")
    for span in spans:
        span["context"] = {key: int(span["context"][key], 16) for key in ("trace_id", "span_id")}
        span["parent"] = {"span_id": int(span.pop("parent_id") or "0", 16)}
        span["end_time"], span["status"]["status_code"] = (
            1796115600 * 10**9,
            span["status"]["status_code"].lower(),
        )
    return {"spans": spans}


def as_javascript_objects():
    return [
        {
            "name": span["name"],
            "spanContext": {
                "traceId": f"{span['context']['trace_id']:032x}",
                "spanId": f"{span['context']['span_id']:016x}",
            },
            "parentSpanContext": {"spanId": f"{span['parent']['span_id']:016x}"},
            "attributes": span["attributes"],
            "status": {"code": ["unset", "ok", "error"].index(span["status"]["status_code"])},
            "startTime": [1796115599, 0],
            "endTime": [1796115600, 5],
            "events": [
                {"name": e["name"], "time": [1796115600, 0], "attributes": e["attributes"]}
                for e in span["events"]
            ],
        }
        for span in as_objects()["spans"]
    ]


@pytest.mark.parametrize(
    "log",
    [
        [{"batches": groups(in_base64)}],
        [{"trace": {"resourceSpans": groups(in_base64)}, "metrics": {}}],
        json.dumps({"batches": groups(str.upper)}, indent=2)
        .replace("scopeSpans", "instrumentationLibrarySpans")
        .encode(),
        records(sample(OTEL, "strands.jaeger.json")),
        [as_objects()],
        as_javascript_objects(),
        [{"resourceSpans": groups(in_base64)}],
        (len(PROTOBUF).to_bytes(4) + PROTOBUF) * 2,
        PROTOBUF * 2,
    ],
    ids=[
        "tempo",
        "tempo-v2",
        "grafana",
        "jaeger-traces",
        "objects",
        "javascript",
        "base64",
        "collector-protobuf",
        "joined-protobuf",
    ],
)
def test_every_form_gives_the_same_receipts(load, log):
    expected, result = load(OTEL, sample(OTEL, "strands.otlp.jsonl")), load(OTEL, log)
    assert (result.by_id, result.arguments_by_id) == (expected.by_id, expected.arguments_by_id)
    assert (result.summary.pending_calls, result.problems) == (1, [])


def test_ids_in_base64_add_nothing_to_the_receipts_that_earlier_releases_named_by_them(load, tmp_path):
    written = groups(in_base64)
    span = next(s for s in written[0]["scopeSpans"][0]["spans"] if s["name"] == "execute_tool lookup")
    earlier = Action(f"{span['traceId']}/{span['spanId']}".lower(), "lookup", "success")
    with Ledger(tmp_path / "old") as ledger:
        ledger.append([entry_for(earlier, OTEL, None)])
    summary = load(OTEL, [{"resourceSpans": written}], ledger="old").summary
    assert (summary.new_receipts, summary.known_calls) == (2, 1)


def test_json_after_a_blank_line_is_not_taken_for_protobuf(load):
    assert len(load(OTEL, b"\n" + json.dumps({"resourceSpans": groups()}, indent=1).encode()).receipts) == 3


def test_one_damaged_span_costs_only_itself(load):
    damaged = groups()
    damaged[0]["scopeSpans"][0]["spans"][0]["attributes"] = 7
    result = load(OTEL, [{"resourceSpans": damaged}])
    assert (len(result.receipts), result.problems) == (3, [("rejected", 1)])


@pytest.mark.parametrize(
    "damaged",
    [PROTOBUF[:-9], PROTOBUF + b"\n\xff", PROTOBUF[:200] + b"\xff" * 20_000],
    ids=["cut", "tail", "overwritten"],
)
def test_damaged_protobuf_is_named(load, damaged):
    with pytest.raises(InputError, match=r"log-\d.jsonl: the OTLP protobuf data is damaged"):
        load(OTEL, damaged)


def test_protobuf_names_the_extra_that_it_needs(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.proto.trace.v1.trace_pb2", None)
    with pytest.raises(MissingExtraError, match=r"\[otlp\]"):
        load(OTEL, PROTOBUF)


def test_a_request_in_the_events_of_a_models_span_does_not_vanish(load):
    exported, answer = groups(), json.loads(sample(OTEL, "strands.jaeger.json").read_bytes())
    for holder, name in (
        *((c, "name") for c in exported[0]["scopeSpans"]),
        *((t, "operationName") for t in answer["data"]),
    ):
        holder["spans"] = [span for span in holder["spans"] if span[name] == "chat"]
    for log in ({"resourceSpans": exported}, answer):
        assert load(OTEL, [log]).summary.not_understood == 3
