import errno
import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from agentboundary import Boundary, verify
from agentboundary._io.storage import Storage
from agentboundary.errors import AgentBoundaryError, InputError
from agentboundary.ledger.archiving import archive_lock
from agentboundary.ledger.errors import LedgerAltered
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.segments import edit_arguments, with_segments
from agentboundary.ledger.writer import Ledger
from tests.ledger.support import (
    POLICIES,
    at_write_step,
    die,
    exit_code,
    fill,
    fork,
    receipts_in,
    refund,
    replace_in,
)
from tests.ledger.years import action, archive, arguments_of, day, id_of, outcome, rezip, write

REST = ("verified", 10, {"RECEIPTS_ARCHIVED"})


@pytest.fixture
def ledger(tmp_path):
    write(tmp_path / "ledger", range(30))
    return tmp_path / "ledger"


@pytest.fixture
def cold(tmp_path):
    return tmp_path / "cold"


@pytest.fixture
def segments(ledger, cold):
    """Archives the first 20 receipts, in three segments."""
    archive(ledger, 20, cold, most=8)
    return sorted(cold.iterdir())


def assert_whole(ledger, cold, receipts):
    report = verify([ledger, cold], jobs=1, whole=True)
    assert (report.verdict, report.level, report.receipts, report.findings) == ("verified", 4, receipts, [])


def test_the_rest_verifies_names_the_archived_range_and_takes_appends(ledger, cold, cli):
    done = cli("archive", ledger, "--before", day(20)[:10], "--to", cold, "--segment-size", 8)
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "Archived 20 receipts.\n", 3)
    assert [receipt["receipt_id"] for receipt in receipts_in(ledger)] == list(map(id_of, range(20, 30)))
    assert len((ledger / "arguments.jsonl").read_bytes().splitlines()) == 10
    assert {file.stat().st_mode & 0o777 for file in (*cold.iterdir(), ledger / "arguments.jsonl")} == {0o600}

    done = cli("verify", ledger)
    assert done.returncode == 0
    for words in (
        "verified: 10 of 30 receipts",
        f"20 receipts, dated {day(0)} to {day(19)}",
        "went to an archive",
    ):
        assert words in done.stdout
    write(ledger, range(30, 35))
    assert_whole(ledger, cold, 35)
    assert "Nothing was archived" in cli("archive", ledger, "--before", day(20), "--to", cold).stderr
    archive(ledger, 99, cold)
    assert outcome(ledger) == ("incomplete", 0, {"RECEIPTS_ARCHIVED", "NO_RECEIPTS"})
    write(ledger, [35])
    assert_whole(ledger, cold, 36)
    assert outcome(cold, ledger) == outcome(ledger.parent) == ("verified", 36, set())


@pytest.mark.parametrize(
    "resave",
    [
        lambda lines: lines,
        lambda lines: lines[:7] + lines[9:],
        lambda lines: lines[::-1],
        lambda lines: [*lines[:3], lines[3].replace(id_of(3).encode(), id_of(99).encode()), *lines[3:]],
        lambda lines: [b"\xef\xbb\xbf", *(line.replace(b"\n", b"\r\n\r\n") for line in lines)],
    ],
    ids=["in order", "some missing", "reversed", "one without a receipt", "saved by an editor"],
)
def test_each_segment_gets_exactly_its_own_arguments(ledger, cold, resave):
    file = ledger / "arguments.jsonl"
    file.write_bytes(data := b"".join(resave(file.read_bytes().splitlines(keepends=True))))
    archive(ledger, 20, cold, most=8)
    for segment, numbers in zip(sorted(cold.iterdir()), (range(8), range(8, 16), range(16, 20)), strict=True):
        with open_ledger(segment) as part:
            own = [(id_of(n), arguments_of(n)) for n in numbers if id_of(n).encode() in data]
            assert sorted(part.arguments()) == sorted(own)


def test_archiving_stops_at_the_first_receipt_that_is_not_old_enough(tmp_path, cold):
    write(tmp_path / "ledger", [2, 1, 50, 3])
    [segment] = archive(tmp_path / "ledger", 10, cold)
    assert (segment.receipts, segment.earliest, segment.latest) == (2, day(1), day(2))


def test_archived_receipts_that_were_asked_for_are_never_exit_0(tmp_path, cold):
    ledger, missing = tmp_path / "ledger", ("incomplete", 10, {"ARCHIVE_MISSING"})
    for size in (5, 20, 30):
        write(ledger, range(size), skip_known=True)
        shutil.copy(ledger / "checkpoint", tmp_path / f"kept-{size}")
    archive(ledger, 20, cold)
    assert outcome(ledger) == outcome(ledger, since=tmp_path / "kept-20") == REST
    assert outcome(ledger, whole=True) == outcome(ledger, since=tmp_path / "kept-5") == missing
    assert outcome(ledger, cold, since=tmp_path / "kept-5") == ("verified", 30, set())
    next(cold.iterdir()).unlink()
    assert outcome(ledger, cold) == missing


def test_archiving_does_not_hide_a_failure_from_an_auditor_who_has_the_archive(tmp_path, cold):
    write(ledger := tmp_path / "ledger", [0])
    with Ledger(ledger) as writer:
        writer.append([action(1, {"tool.capability": "db.drop"}), action(2)])
    before = outcome(ledger)
    archive(ledger, 2, cold)
    assert outcome(ledger, cold) == before and before[0] == "failed"


def test_receipts_cannot_be_called_archived_without_a_signed_record(ledger, cold, tmp_path):
    shutil.copytree(ledger, thief := tmp_path / "thief")
    archive(ledger, 20, cold)
    shutil.copytree(ledger / "archived", thief / "archived")
    shutil.copytree(ledger / "records", thief / "records", dirs_exist_ok=True)
    lines = (thief / "receipts.jsonl").read_bytes().splitlines(keepends=True)
    (thief / "receipts.jsonl").write_bytes(b"".join(lines[21:]))
    assert outcome(thief)[::2] == ("failed", {"LEDGER_TRUNCATED"})
    with pytest.raises(LedgerAltered, match="no record says"):
        Ledger(thief)


@pytest.mark.parametrize("number", range(3))
def test_a_missing_segment_is_named(ledger, cold, segments, number):
    segments[number].unlink()
    report = verify([ledger, cold], jobs=1)
    [finding] = report.findings
    assert (report.verdict, finding.code) == ("incomplete", "ARCHIVE_MISSING")
    assert [segment.name in finding.message for segment in segments] == [at == number for at in range(3)]


@pytest.mark.parametrize(
    ("member", "change", "verdict"),
    [
        ("receipts.jsonl", lambda data: data.replace(b"success", b"failure", 1), "failed"),
        ("receipts.jsonl", lambda data: data.partition(b"\n")[2], "failed"),
        ("receipts.jsonl", lambda data: b"", "failed"),
        ("arguments.jsonl", lambda data: data.replace(b"100", b"900", 1), "failed"),
        ("arguments.jsonl", lambda data: None, "incomplete"),
        ("checkpoint", lambda data: data.replace(b"\n31\n", b"\n32\n"), "failed"),
    ],
)
def test_a_changed_segment_is_caught(ledger, cold, segments, member, change, verdict):
    rezip(segments[1], member, change)
    assert outcome(ledger, cold)[0] == verdict


def test_a_segment_that_is_swapped_for_another_or_for_that_of_a_fork_is_caught(tmp_path, cold):
    write(ledger := tmp_path / "ledger", range(8))
    shutil.copytree(ledger, other := tmp_path / "other")
    write(ledger, range(8, 30))
    write(other, [*range(9, 17), 30])
    archive(ledger, 20, cold, most=8)
    archive(other, 20, tmp_path / "other-cold", most=8)
    first, second, _ = sorted(cold.iterdir())
    sound = second.read_bytes()
    shutil.copy(tmp_path / "other-cold" / second.name, second)
    verdict, _, codes = outcome(ledger, cold)
    assert verdict == "failed" and "LEDGER_FORKED" in codes
    second.write_bytes(first.read_bytes())
    first.write_bytes(sound)
    assert outcome(ledger, cold)[::2] == ("failed", {"RANGE_INVALID"})


@pytest.mark.parametrize("offset", [0, 40, None])
def test_the_list_of_archived_receipts_is_checked(ledger, segments, offset):
    listed = sorted((ledger / "archived").iterdir())[1]
    data = bytearray(listed.read_bytes())
    if offset is not None:
        data[offset] ^= 1
    listed.write_bytes(data if offset is not None else b"")
    assert outcome(ledger)[0] == "failed"


def test_a_record_cannot_be_hidden_by_archiving_it(ledger, cold):
    with Ledger(ledger) as writer:
        hidden = writer.append_record("unheard-of", {})
    write(ledger, range(30, 41))
    archive(ledger, 31, cold)
    (ledger / f"records/{hidden.leaf_index}.json").unlink()
    assert outcome(ledger) == ("incomplete", 10, {"RECEIPTS_ARCHIVED", "RECORD_MISSING"})


def test_an_import_does_not_add_archived_receipts_again(ledger, cold):
    with Ledger(ledger) as open_all_along:
        assert open_all_along.holds([id_of(3), id_of(40)]) == {id_of(3)}
        write(ledger, range(30, 33))
        archive(ledger, 31, cold)
        assert open_all_along.append(map(action, range(35)), skip_known=True) == 2
    (ledger / "journal").unlink()
    assert write(ledger, range(36), skip_known=True) == 1
    assert_whole(ledger, cold, 36)


def test_log_prove_and_export_read_segments(ledger, cold, segments, tmp_path, cli):
    def listed(*options):
        done = cli("log", ledger, "--json", *options)
        *notices, verdict = done.stderr.splitlines()
        assert verdict.startswith(
            "Not verified: " if {"--since", "--archive"} <= {*options} else "Verified: "
        )
        notice = "".join(notices)
        return [json.loads(line)["receipt_id"] for line in done.stdout.splitlines()], notice

    ids, notice = listed()
    assert ids == list(map(id_of, range(20, 30))) and "Archived, and not here: 20 receipts" in notice
    assert listed("--archive", cold) == (list(map(id_of, range(30))), "")
    assert listed("--archive", cold, "--since", day(9), "--last", 12)[0] == list(map(id_of, range(18, 30)))
    assert listed("--since", day(25))[1] == ""

    proof = tmp_path / "one.tlog-proof"
    assert segments[1].name in cli("prove", ledger, id_of(9)).stderr
    for source in ([ledger, "--archive", cold], [segments[1]]):
        assert cli("prove", *source, id_of(9), "--arguments", "-o", proof).returncode == 0
        assert outcome(proof, level=4) == ("verified", 1, set())

    def exported(*options):
        done = cli("export", ledger, tmp_path / "out.zip", "--force", "--arguments", *options)
        return done.returncode or outcome(tmp_path / "out.zip")

    assert exported() == REST
    assert outcome(tmp_path / "out.zip", cold) == exported("--archive", cold) == ("verified", 30, set())
    assert exported("--since", day(15)) == 2
    assert exported("--since", day(15), "--until", day(25), "--archive", cold)[:2] == ("incomplete", 10)
    assert outcome(cold) == ("incomplete", 20, {"LEDGER_PARTIAL"})


def test_an_export_from_before_archiving_overlaps_the_rest(ledger, cold, tmp_path, cli):
    cli("export", ledger, tmp_path / "old.zip", "--arguments")
    write(ledger, range(30, 40))
    archive(ledger, 20, cold)
    assert outcome(tmp_path / "old.zip", ledger) == ("verified", 40, set())


def test_arguments_can_be_taken_out_of_a_segment(ledger, cold, segments):
    with archive_lock(ledger) as scratch, open_ledger(ledger) as reader:
        edit_arguments(
            Storage(str(cold)),
            segments[0].name,
            lambda line: b"" if b"ch_3_" in line else line,
            scratch.path,
            reader,
        )
    with open_ledger(ledger) as reader:
        stored = dict(with_segments(reader, Storage(str(cold))).arguments())
    assert stored == {id_of(number): arguments_of(number) for number in range(30) if number != 3}
    assert outcome(ledger, cold) == ("incomplete", 30, {"ARGUMENTS_MISSING"})


def no_space():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("fault", [die, no_space])
def test_a_stop_at_any_step_loses_nothing_and_the_next_run_goes_on(tmp_path, fault):
    write(tmp_path / "start", range(6))
    for step in count(1):
        ledger, cold = shutil.copytree(tmp_path / "start", tmp_path / f"{step}"), tmp_path / f"{step}-cold"

        def run(step=step, ledger=ledger, cold=cold):
            steps = at_write_step(setattr, step, fault)
            try:
                archive(ledger, 4, cold, most=2)
            except (AgentBoundaryError, OSError):
                os._exit(9)
            os._exit(9 if len(steps) >= step else 0)

        status = exit_code(fork(run))
        assert status in (0, 9, -9)
        assert outcome(ledger)[0] != "failed", step
        write(ledger, [6])
        report = verify([ledger, *cold.glob("*.zip")], jobs=1, whole=True)
        assert (report.verdict, report.level, report.receipts) == ("verified", 4, 7), step
        archive(ledger, 4, cold, most=2)
        assert_whole(ledger, cold, 7)
        assert len(receipts_in(ledger)) == len((ledger / "arguments.jsonl").read_bytes().splitlines()) == 3
        assert len(os.listdir(ledger / "archived")) == 2
        if status == 0:
            break
    assert step > 40


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-50], lambda data: data[:-300] + b"!" + data[-299:], None]
)
def test_nothing_is_removed_if_the_copy_reads_back_wrong(ledger, cold, monkeypatch, spoil):
    before, put = (ledger / "receipts.jsonl").read_bytes(), Storage.put

    def faulty_put(storage, name, source):
        if spoil:
            put(storage, name, source)
            (cold / name).write_bytes(spoil((cold / name).read_bytes()))

    monkeypatch.setattr(Storage, "put", faulty_put)
    with pytest.raises(InputError, match="nothing more is removed"):
        archive(ledger, 20, cold)
    assert (ledger / "receipts.jsonl").read_bytes() == before


def test_bad_places_and_edited_receipts_are_refused(ledger, cold, tmp_path, cli):
    (tmp_path / "file").touch()
    for place in (ledger, ledger / "cold", tmp_path / "file", "memory://cold", "nonsense://cold", ""):
        assert cli("archive", ledger, "--before", day(20), "--to", place).returncode == 2
    assert cli("archive", tmp_path, "--before", day(20), "--to", cold).returncode == 2
    assert outcome(ledger) == ("verified", 30, set())
    replace_in(ledger / "receipts.jsonl", day(3), day(4))
    with pytest.raises(LedgerAltered, match="jsonl:5: this receipt was edited"):
        archive(ledger, 20, cold)


def test_a_reader_is_told_to_try_again_and_sees_no_damage(ledger, cold):
    with open_ledger(ledger) as reader:
        archive(ledger, 20, cold)
        with pytest.raises(InputError, match="while it was being read"):
            list(reader.receipts())


def test_writers_go_on_while_receipts_are_archived(ledger, cold, tmp_path):
    def act():
        with Boundary(ledger, [POLICIES[0] | {"name": "live"}]) as boundary:
            for number in count(1):
                refund(boundary, charge=number)
                if (tmp_path / "stop").exists():
                    (tmp_path / f"done-{os.getpid()}").write_text(str(number))
                    return

    writers = [fork(act), fork(act)]
    try:
        for before in (10, 20, 9999, 9999):
            archive(ledger, before, cold)
    finally:
        (tmp_path / "stop").touch()
    assert list(map(exit_code, writers)) == [0, 0]
    assert_whole(ledger, cold, 30 + sum(int(file.read_text()) for file in tmp_path.glob("done-*")))


def test_receipts_of_format_1_can_be_archived(tmp_path, cold, cli):
    samples = Path(__file__).with_name("format-1")
    ledger, key = shutil.copytree(samples / "ledger", tmp_path / "ledger"), samples / "test-signing-key"
    assert cli("archive", ledger, "--before", "2999-01-01", "--to", cold, "--key-file", key).returncode == 0
    (ledger / "journal").unlink()
    fill(ledger, 1, key_file=key)
    trust = {"keys": (samples / "verifier-key").read_text(), "since": samples / "earlier-checkpoint"}
    assert outcome(ledger, cold, samples / "export.zip", level=4, **trust) == ("verified", 5, set())


def test_a_ledger_that_the_trust_file_expects_needs_its_archive(ledger, cold, segments, tmp_path):
    manifest = json.loads((ledger / "ledger.json").read_text())
    trust = {"keys": [{"key": manifest["key"], "owner": "us"}], "ledgers": [{"origin": manifest["origin"]}]}
    (file := tmp_path / "trust.json").write_text(json.dumps(trust))
    assert outcome(ledger, trust=file) == ("incomplete", 10, {"ARCHIVE_MISSING"})
    assert outcome(ledger, cold, trust=file) == ("verified", 30, set())
