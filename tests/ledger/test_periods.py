import json
import shutil
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import verify
from agentboundary.ledger.archive import write_archive
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.parts import period_of
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.times import instant
from tests.ledger.years import action, day, id_of, outcome, rezip, write
from tests.receipt.samples import POLICY


def export(ledger, since, until, name=None):
    out = ledger.parent / (name or f"{since}-{until}.zip")
    with open_ledger(ledger) as reader, out.open("wb") as file:
        write_archive(period_of(reader, instant(day(since)), instant(day(until))), file, with_arguments=True)
    return out


@pytest.fixture
def ledger(tmp_path):
    write(tmp_path / "ledger", range(20))
    write(tmp_path / "ledger", range(20, 30), [POLICY | {"name": "other", "capabilities": ["x"]}, POLICY])
    return tmp_path / "ledger"


def test_a_period_says_what_it_covers_and_never_passes_as_the_ledger(ledger, tmp_path, cli):
    out = tmp_path / "period.zip"
    assert cli("export", ledger, out, "--since", day(10), "--until", day(15), "--arguments").returncode == 0
    with zipfile.ZipFile(out) as packed:
        for name in ("receipts.jsonl", "arguments.jsonl"):
            assert [json.loads(line)["receipt_id"] for line in packed.open(name)] == list(
                map(id_of, range(10, 15))
            )
        packed.extractall(tmp_path / "unpacked")
    for path in (out, tmp_path / "unpacked", shutil.copy(out, tmp_path / "all.tlog-proof")):
        assert outcome(path) == outcome(path, whole=True) == ("incomplete", 5, {"LEDGER_PARTIAL"})
    done = cli("verify", out, "--part", "--level", 4)
    assert done.returncode == 0
    for words in (
        "verified: 5 of 30 receipts",
        "receipts 11 to 15 of 30, with none missing",
        day(10),
        day(14),
    ):
        assert words in done.stdout
    [covered] = verify(out).to_json()["ledgers"]
    assert covered["ranges"] == [{"first": 11, "last": 15, "start_index": 11, "end_index": 16}]
    empty = cli("export", ledger, tmp_path / "none.zip", "--since", day(99))
    assert empty.returncode == 2 and "no receipt is dated in that period" in empty.stderr


def test_a_period_holds_the_receipts_of_other_dates_that_stand_within_it(tmp_path):
    write(tmp_path / "ledger", [1, 10, 2, 50, 11, 60])
    assert outcome(export(tmp_path / "ledger", 10, 12), whole=False) == ("verified", 4, {"TIME_OUT_OF_ORDER"})


def edit_range(**changes):
    return "range.json", lambda data: json.dumps(json.loads(data) | changes).encode()


def edit_lines(change):
    return "receipts.jsonl", lambda data: b"".join(change(data.splitlines(keepends=True)))


FORGERIES = [
    edit_lines(lambda lines: lines[1:]),
    edit_lines(lambda lines: lines[:-1]),
    edit_lines(lambda lines: lines[:2] + lines[3:]),
    edit_lines(lambda lines: lines[::-1]),
    edit_lines(lambda lines: [*lines, lines[0]]),
    edit_range(start=0, before=[]),
    edit_range(end=32, after=[]),
    edit_range(start=-1),
    edit_range(end=2**62),
    edit_range(before=[[11, "A" * 43 + "="]]),
    edit_range(after=[[16, "A" * 43 + "="]]),
    ("range.json", lambda data: None),
    ("range.json", lambda data: b"[" * 100_000),
]


@pytest.mark.parametrize(("name", "change"), FORGERIES)
def test_a_period_with_a_receipt_missing_or_a_false_range_fails(ledger, name, change):
    rezip(out := export(ledger, 10, 15), name, change)
    assert outcome(out, whole=False)[0] == "failed"


def test_a_resaved_period_verifies(ledger):
    out = export(ledger, 10, 15)
    for name in zipfile.ZipFile(out).namelist():
        rezip(out, name, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    assert outcome(out, whole=False) == ("verified", 5, set())


def test_a_period_is_judged_by_the_policies_recorded_before_it(ledger):
    with Ledger(ledger) as writer:
        writer.append([action(30, {"policy.name": "later"})])
    write(ledger, [31], [POLICY | {"name": "later"}, POLICY])
    assert "LEVEL_4_POLICY_DOWNGRADE" in outcome(export(ledger, 30, 31), whole=False)[2]
    assert outcome(export(ledger, 25, 30), whole=False, level=4) == ("verified", 5, set())


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(1, 12), st.integers(0, 4)), min_size=1, max_size=4))
def test_any_periods_together_count_each_receipt_once(tmp_path_factory, periods):
    ledger, size, files, days = tmp_path_factory.mktemp("periods") / "ledger", 0, [], set()
    for since, length, later in periods:
        until = min(since + length, 12)
        write(ledger, range(size, size := max(size, min(until + later, 12))))
        files.append(export(ledger, since, until, f"{len(files)}.zip"))
        days |= set(range(since, until))
    verdict, receipts, codes = outcome(*files)
    assert receipts == len(days)
    assert verdict == ("verified" if len(days) == size else "incomplete")
    assert codes <= {"LEDGER_PARTIAL", "HISTORY_NOT_SHOWN"}
    assert outcome(*files, ledger) == ("verified", size, set())


def test_periods_of_two_histories_fail(ledger, tmp_path):
    shutil.copytree(ledger, fork := tmp_path / "fork")
    write(ledger, range(30, 50))
    write(fork, range(100, 110))
    verdict, _, codes = outcome(export(ledger, 40, 50), export(fork, 0, 200))
    assert verdict == "failed" and "LEDGER_FORKED" in codes


def test_an_earlier_checkpoint_outside_the_period_needs_a_consistency_proof(tmp_path, cli):
    write(ledger := tmp_path / "ledger", range(4))
    kept = shutil.copy(ledger / "checkpoint", tmp_path / "kept")
    write(ledger, range(4, 40))
    assert outcome(export(ledger, 2, 9), whole=False, since=kept) == ("verified", 7, set())
    late = export(ledger, 30, 40)
    assert outcome(late, whole=False, since=kept) == ("incomplete", 10, {"HISTORY_NOT_SHOWN"})
    cli("prove", ledger, "--since", kept, "-o", tmp_path / "growth.tlog-proof")
    assert outcome(late, tmp_path / "growth.tlog-proof", whole=False, since=kept) == ("verified", 10, set())
