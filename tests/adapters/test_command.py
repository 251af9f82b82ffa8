"""`agentboundary import`, the files that it reads, and adapters from other packages."""

import codecs
import gzip
import json
import os

import pytest

from adapters.samples import FOLDER
from agentboundary import verify
from agentboundary.errors import InputError
from benchmarks.adapters import FORMATS, HUGE, write_log
from tests.adapters.support import records, sample

CODE, MANAGED = "claude-code", "anthropic-managed-agents"
TRANSCRIPT = sample(CODE, "transcript.jsonl")
LINES = TRANSCRIPT.read_bytes()
PAGE = sample(MANAGED, "events.json").read_bytes()


def test_the_summary_and_importing_again(cli, tmp_path):
    command = ("import", "--from", CODE, TRANSCRIPT, "--ledger", tmp_path / "ledger")
    done = cli(*command)
    assert done.returncode == 0
    assert "38 records: 12 imported, 0 pending, 26 not an action, 0 rejected\n6 new receipts" in done.stdout
    again = json.loads(cli(*command, "--json").stdout)
    assert again["calls"] == {"new": 0, "known": 6, "pending": 0}
    assert again["records"] == {
        "total": 38,
        "imported": 12,
        "pending": 0,
        "not_an_action": 26,
        "not_understood": 0,
        "rejected": 0,
    }


def test_standard_input_and_the_users_environment(cli, tmp_path):
    options = ("--ledger", tmp_path / "ledger", "--environment", "dev")
    assert cli("import", "--from", CODE, "-", *options, input=LINES, text=False).returncode == 0
    assert {r["target"]["environment"] for r in records(tmp_path / "ledger/receipts.jsonl")} == {"dev"}


def test_exit_statuses(cli, tmp_path):
    entries = sample("microsoft-agt", "stdout-sink.jsonl").read_bytes()
    for content, status, words in [
        (entries.replace(b"drop_table", b"list_table"), 1, "log:2: broken chain: it was edited"),
        (entries + b"\x1b[2Jplain text\n", 3, "log:10: rejected: JSON is malformed"),
        (entries[:-30], 3, "log:9: rejected: the JSON ends early"),
        (b"", 3, "0 records"),
        (LINES, 2, "log: this is not a log of microsoft-agt. Try --from claude-code"),
    ]:
        (tmp_path / "log").write_bytes(content)
        done = cli("import", "--from", "microsoft-agt", "log", "--ledger", "ledger", cwd=tmp_path)
        assert done.returncode == status
        assert words in done.stdout + done.stderr


def test_one_foreign_file_among_many_writes_nothing(load, tmp_path):
    with pytest.raises(InputError, match=r"events\.json: this is not a log"):
        load(CODE, TRANSCRIPT, sample(MANAGED, "events.json"), ledger="ledger")
    assert not (tmp_path / "ledger").exists()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\n \n" + text.replace(b"\n", b"\n\n"),
        lambda text: text.rstrip(),
        lambda text: text + codecs.BOM_UTF8 + text,
        lambda text: text.replace(b"\n", b"\r"),
        gzip.compress,
    ],
)
def test_files_as_users_save_them(load, save):
    for vendor, text in ((CODE, LINES), (MANAGED, PAGE.rstrip() + b"\n")):
        saved = load(vendor, save(text))
        assert (saved.receipts, saved.problems) == (load(vendor, text).receipts, [])


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_pages_records_and_arrays_in_any_layout(load, indent):
    events, expected = json.loads(PAGE)["data"], load(MANAGED, PAGE).receipts
    pages = [{"data": events[:7], "next_page": "p"}, {"data": events[7:], "next_page": None}]
    for documents in (events, [events], pages, [pages]):
        text = "\n".join(json.dumps(document, indent=indent) for document in documents)
        assert load(MANAGED, text.encode()).receipts == expected


def test_a_bad_record_costs_no_other(load):
    result = load(CODE, b'{"type":"user","mess\n' + LINES + b"[" * 100_000 + b"\n7\n")
    assert (len(result.calls), result.problems) == (6, [("rejected", 1), ("rejected", 40), ("rejected", 41)])
    result = load(MANAGED, PAGE.replace(b'"2026-12-01T09:00:02.500000Z"', b'"noon"'))
    assert (len(result.calls), result.summary.problems[0].place.item) == (5, 2)


def test_a_cut_gzip_file_is_not_taken_for_whole(load):
    assert load(CODE, gzip.compress(LINES)[:-4]).summary.exit_status == 3


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (PAGE.decode().encode("utf-16"), "UTF-16"),
        (b"PAR1\0\0", "Parquet"),
        (PAGE.replace(b'"name": "read",', b'"name": "read"'), r"jsonl:25: JSON is malformed"),
        (PAGE[:2000], "ends early"),
        (b"id,type\n1,user.message\n", "not a log of .*line 1"),
    ],
)
def test_unusable_files_name_their_cause(load, content, words):
    with pytest.raises(InputError, match=words):
        load(MANAGED, content)


def test_arguments_with_no_canonical_form_are_left_out(load):
    result = load(CODE, LINES.replace(b'{"command":"ls missing-dir"}', b"[" * 200 + b"]" * 200))
    assert (result.arguments[4], len(result.summary.notices), result.failures) == (None, 1, [])


@pytest.mark.parametrize("form", FORMATS + HUGE[1:], ids=lambda form: f"{form.vendor} {form.form}")
def test_the_benchmarks_logs_hold_the_calls_that_it_counts(load, tmp_path, form):
    calls = write_log(form, tmp_path / "log", 60)
    summary = load(form.vendor, *sorted((tmp_path / "log").iterdir())).summary
    pending = calls // form.calls_per_copy * form.pending_per_copy
    assert (summary.new_receipts, summary.pending_calls, summary.problems) == (calls, pending, [])


def test_a_long_log_goes_through_the_second_process(load, tmp_path):
    form = next(form for form in FORMATS if form.form == "util-genai spans")
    calls = write_log(form, tmp_path / "log", 24_000)
    result = load(form.vendor, *(tmp_path / "log").iterdir())
    report = verify(result.ledger)
    assert (result.summary.new_receipts, report.receipts, report.verdict) == (calls, calls, "verified")
    assert {receipt["agent"]["model"] for receipt in result.receipts} == {"demo-model"}


def test_an_adapter_from_another_package(cli, tmp_path):
    manual = (FOLDER.parent / "docs/reference/import.md").read_text("utf-8")
    source = manual.partition('title="acme_receipts.py"\n')[2].partition("```")[0]
    (tmp_path / "acme.py").write_text(source)
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    points = "[agentboundary.adapters]\nacme = acme:Acme\nbroken = acme:Missing\n"
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(points)

    def run(vendor, record):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
        return cli("import", "--from", vendor, "-", "--ledger", "ledger", input=json.dumps(record), **options)

    record = {"acme_call_id": "1", "tool": "Pay", "state": "ok", "ended": "2026-12-01T09:00:00Z", "input": {}}
    assert run("acme", record).returncode == 0
    (receipt,) = records(tmp_path / "ledger/receipts.jsonl")
    assert (receipt["tool"]["capability"], receipt["execution"]["result_ref"]) == (
        "acme.pay",
        "imported:acme:1",
    )
    assert "lacks the member 'state'" in run("acme", {"acme_call_id": "2"}).stdout
    assert "not valid" in run("acme", record | {"tool": 7}).stderr
    assert "does not load" in run("broken", record).stderr
    assert "acme, anthropic-managed-agents, broken" in run("other", record).stderr


def test_progress_reaches_the_size_of_the_files(load):
    for content in (LINES * 40, gzip.compress(LINES)):
        steps = []
        load(CODE, content, progress=lambda *step, steps=steps: steps.append(step))
        assert steps[-1] == (len(content), len(content))
