"""What must hold for every sample of every vendor."""

import json
import random
import re
from collections import Counter

import pytest

from adapters.samples import FOLDER, load_vendors
from agentboundary import verify
from agentboundary.adapters.registry import BUILT_IN
from agentboundary.errors import InputError
from agentboundary.receipt.provenance import present_leaves
from tests.adapters.support import records

SAMPLES = [sample for vendor in load_vendors() for sample in vendor.samples]
ORDERED = ("microsoft-agt", "codex", "gemini")
"""The vendors whose records get their chain or their session from those before them."""
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.forms[0][-1].name)


def test_every_adapter_and_every_file_is_described():
    assert {sample.vendor for sample in SAMPLES} == set(BUILT_IN)
    assert {file for s in SAMPLES for form in s.forms for file in form} == set(FOLDER.glob("*/samples/*"))


@each_sample
def test_each_form_gives_the_true_counts_and_verifies(load, sample):
    for form in sample.forms:
        result = load(sample.vendor, *form)
        counts = Counter("unknown" if call[3] == "outcome-unknown" else call[2] for call in result.calls)
        counts.update(
            approved=sum(bool(call[4]) for call in result.calls), pending=result.summary.pending_calls
        )
        assert +counts == sample.calls
        assert (result.summary.exit_status, result.summary.problems) == (0, [])
        assert result.summary.not_an_action >= 0
        report = verify(result.ledger)
        assert report.verdict == "verified"
        assert any("polic" in check for check in report.not_checked)
        assert any("arguments hash" in check for check in report.not_checked) == (None in result.arguments)


@each_sample
def test_provenance_covers_every_field_and_owns_up_to_placeholders(load, sample):
    result = load(sample.vendor, *sample.forms[0])
    for receipt, arguments in zip(result.receipts, result.arguments, strict=True):
        provenance = receipt["provenance"]
        assert set(provenance) == set(present_leaves(receipt))
        for path in provenance:
            value = receipt
            for step in path.split("."):
                value = value[step]
            if value in ("unknown", "outcome-unknown"):
                assert provenance[path] == "synthesized", path
        assert (provenance["arguments_hash"] == "synthesized") == (arguments is None)
        assert receipt["execution"]["result_ref"].startswith(f"imported:{sample.vendor}:")
        assert re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)+", receipt["tool"]["capability"])
        assert 0 < receipt["completeness_score"] < 1


@each_sample
def test_no_form_adds_to_another(load, sample):
    first = load(sample.vendor, *sample.forms[0], ledger="one")
    for form in sample.forms:
        again = load(sample.vendor, *form, ledger="one").summary
        assert (again.new_receipts, again.known_calls) == (0, len(first.receipts))
        if sample.vendor in ("opentelemetry", "langsmith"):
            assert load(sample.vendor, *form).arguments_by_id == first.arguments_by_id
    together = load(sample.vendor, *(file for form in sample.forms * 2 for file in form))
    assert together.by_id == first.by_id
    assert (together.summary.pending_calls, together.summary.problems) == (first.summary.pending_calls, [])


@each_sample
def test_a_log_that_grows_ends_with_the_same_calls(load, sample):
    whole, form = load(sample.vendor, *sample.forms[0]), sample.forms[0]
    logs = [records(file) for file in form]
    if "newest" in form[-1].name:
        logs = [logs[0], (logs[1] + logs[2])[::-1]]
    for index, log in enumerate(logs):
        for size in range(1, len(log) + 1):
            try:
                grown = load(sample.vendor, *logs[:index], log[:size], ledger="grown")
            except InputError:  # the first lines of a cut-down transcript could be anyone's
                assert (sample.vendor, index) == ("claude-code", 0)
                assert size < 4
    assert grown.by_id.keys() == whole.by_id.keys()
    assert grown.failures == []
    for key, call in grown.by_id.items():
        assert call[1:] == whole.by_id[key][1:] or call[3] == "outcome-unknown" or "stream" in form[0].name


@pytest.mark.parametrize(
    "sample", [s for s in SAMPLES if s.vendor not in ORDERED], ids=lambda sample: sample.forms[0][-1].name
)
def test_the_order_of_records_and_files_does_not_matter(load, sample):
    whole = load(sample.vendor, *sample.forms[0])
    log = [record for file in sample.forms[0] for record in records(file)]
    if sample.vendor == "opentelemetry":
        spans = [
            s for line in log for r in line["resourceSpans"] for c in r["scopeSpans"] for s in c["spans"]
        ]
        log = [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in spans]
    if sample.vendor == "claude-code":
        log = [line for line in log if "sessionId" in line]
    for seed in range(4):
        random.Random(seed).shuffle(log)
        shuffled = load(sample.vendor, log[: len(log) // 2], log[len(log) // 2 :])
        assert shuffled.by_id == whole.by_id
        assert (shuffled.summary.pending_calls, shuffled.summary.problems) == (
            whole.summary.pending_calls,
            [],
        )


@each_sample
def test_another_vendors_file_is_an_error_that_names_the_right_one(load, sample, tmp_path):
    for vendor in BUILT_IN.keys() - {sample.vendor}:
        for file in {file for form in sample.forms for file in form}:
            with pytest.raises(
                InputError, match=f"{file.name}: this is not a log of .*--from {sample.vendor}"
            ):
                load(vendor, file)
    assert list(tmp_path.iterdir()) == []


def _damage(value, chance):
    """Replaces or removes one member somewhere inside."""
    while True:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if not (isinstance(value[key], dict | list) and value[key] and chance.random() < 0.8):
            break
        value = value[key]
    odd = [None, "", "x", -1, 10**30, 1e300, True, [], {}, [None], {"type": []}, "0001-01-01T00:00:00+14:00"]
    if chance.random() < 0.2:
        del value[key]
    else:
        value[key] = chance.choice(odd)


@each_sample
def test_damaged_records_are_accounted_for_and_never_crash(load, sample):
    chance = random.Random(7)
    text = json.dumps([record for file in sample.forms[0] for record in records(file)])
    if sample.vendor == "microsoft-agt":  # or nearly all damage would end at the hash
        text = re.sub(r'"(entry_hash|content_hash)"', '"unhashed"', text)
    for _ in range(12):
        log = json.loads(text)
        for record in log:
            for _ in range(2):
                if record:
                    _damage(record, chance)
        result = load(sample.vendor, log + json.loads(text))
        assert result.summary.not_an_action >= 0
        assert set(result.failures) <= {"LEVEL_4_DENY_EXECUTED", "LEVEL_4_ESCALATE_EXECUTED"}
