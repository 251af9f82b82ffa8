"""The records of a trace are joined at any distance."""

import random

import pytest

from adapters.samples import load_vendors
from agentboundary.adapters import joins
from tests.adapters.support import records, sample

TRACES = ("langsmith", "openai-agents", "opentelemetry")
SAMPLES = [found for vendor in load_vendors() if vendor.name in TRACES for found in vendor.samples]


@pytest.fixture
def shorten_memory(monkeypatch):
    """Makes every record a far one, so that all joins go through the temporary files."""

    def shorten():
        monkeypatch.setattr(joins, "_REACH", 1)
        monkeypatch.setattr(joins, "_ITEMS_PER_BLOCK", 2)

    return shorten


def test_an_approval_that_lies_fifty_thousand_runs_from_its_call(load):
    runs = records(sample("langsmith", "runs.jsonl"))
    tools, others = ([run for run in runs if (run["run_type"] == "tool") == kind] for kind in (True, False))
    filler = b"".join(b'{"id":"%d","name":"step","run_type":"chain"}\n' % number for number in range(50_000))
    expected = load("langsmith", runs).by_id
    assert load("langsmith", tools, filler, others).by_id == expected
    assert load("langsmith", others, filler, tools).by_id == expected


@pytest.mark.parametrize("found", SAMPLES, ids=lambda found: found.forms[0][-1].name)
def test_distance_changes_no_call(load, shorten_memory, found):
    log = [record for file in found.forms[0] for record in records(file)]
    if found.vendor == "opentelemetry":
        spans = [
            s for line in log for r in line["resourceSpans"] for c in r["scopeSpans"] for s in c["spans"]
        ]
        log = [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in spans]
    near = load(found.vendor, log)
    shorten_memory()
    for seed in range(4):
        far = load(found.vendor, log)
        assert (far.by_id, far.arguments_by_id) == (near.by_id, near.arguments_by_id)
        assert far.summary.to_json() == near.summary.to_json()
        random.Random(seed).shuffle(log)


def test_a_table_merges_what_has_left_memory(shorten_memory):
    shorten_memory()
    chance, table, expected = random.Random(1), joins.JoinTable(int, max), {}
    for _ in range(500):
        key, value = str(chance.randrange(40)), chance.randrange(1000)
        if chance.random() < 0.8:
            table.add(key, value)
            expected[key] = max(value, expected.get(key, 0))
        else:
            assert table.get(key) == expected.get(key)
