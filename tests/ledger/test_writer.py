import errno
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from agentboundary import Boundary, InputError, verify
from agentboundary.ledger.errors import LedgerAltered, LedgerError, PolicyChanged
from agentboundary.ledger.journal import Journal
from agentboundary.ledger.opening import read_receipts
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from tests.ledger.support import (
    POLICIES,
    assert_verified,
    die,
    endings,
    entries,
    exit_code,
    fill,
    fork,
    receipts_in,
    refund,
    replace_in,
    rewrite,
)
from tests.receipt.samples import ARGUMENTS, make_chain


def test_eight_processes_with_threads_give_one_chain_and_no_false_alarm(tmp_path):
    def work():
        with Boundary(tmp_path, POLICIES) as boundary, ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda number: refund(boundary, number=number), range(60)))

    fill(tmp_path, 1)
    writers = [fork(work) for _ in range(8)]
    while any(psutil.Process(writer).status() != psutil.STATUS_ZOMBIE for writer in writers):
        assert_verified(tmp_path)
    assert not any(map(exit_code, writers))
    assert_verified(tmp_path, 481)
    receipts = receipts_in(tmp_path)
    assert [r["prior_receipt"]["receipt_id"] for r in receipts[1:]] == [
        r["receipt_id"] for r in receipts[:-1]
    ]
    assert set(endings(tmp_path)) == {("success", None)}


def test_processes_may_create_one_ledger_at_once(tmp_path):
    assert not any(map(exit_code, [fork(lambda: fill(tmp_path / "a/b", 2)) for _ in range(8)]))
    assert_verified(tmp_path / "a/b", 16)


def test_a_forked_child_is_a_writer_of_its_own(tmp_path):
    def parent_action():
        assert exit_code(fork(lambda: refund(boundary, die))) == -9
        refund(boundary)

    with Boundary(tmp_path, POLICIES) as boundary:
        refund(boundary, parent_action)
    assert endings(tmp_path) == [("failure", "interrupted"), ("success", None), ("success", None)]


def test_a_running_action_is_not_taken_for_dead(tmp_path):
    with Boundary(tmp_path, POLICIES) as boundary:
        refund(boundary, lambda: exit_code(fork(lambda: fill(tmp_path, 1))))
    assert endings(tmp_path) == [("success", None)] * 2


def test_an_action_outlives_close(tmp_path):
    boundary = Boundary(tmp_path, POLICIES)
    refund(boundary, lambda: (boundary.close(), fill(tmp_path, 1)))
    assert endings(tmp_path) == [("success", None)] * 2
    with pytest.raises(LedgerError, match="closed"):
        refund(boundary, pytest.fail)


def test_many_boundaries_leave_nothing_behind(tmp_path):
    descriptors, threads = psutil.Process().num_fds(), threading.active_count()
    boundaries = [Boundary(tmp_path, POLICIES) for _ in range(250)]
    for boundary in boundaries:
        refund(boundary)
    assert psutil.Process().num_fds() <= descriptors + 250
    for boundary in boundaries:
        boundary.close()
    assert psutil.Process().num_fds() <= descriptors
    assert threading.active_count() <= threads
    assert not list((tmp_path / "writers").iterdir())
    assert_verified(tmp_path, 250)


def append_forgery(path):
    receipts = receipts_in(path)
    rewrite(path, [*receipts, receipts[-1] | {"receipt_id": "00000000-0000-4000-8000-000000000000"}])


def edit_last(path):
    receipts = receipts_in(path)
    receipts[-1]["execution"]["status"] = "failure"
    rewrite(path, receipts)


def cut_bytes(path):
    os.truncate(path / "receipts.jsonl", (path / "receipts.jsonl").stat().st_size - 9)


def evidence_in(path):
    return {
        file: file.read_bytes() for file in (*path.glob("[acr]*"), *path.glob("[pr]*/*")) if file.is_file()
    }


ALTERATIONS = [
    append_forgery,
    edit_last,
    cut_bytes,
    lambda path: rewrite(path, receipts_in(path)[:-1]),
    lambda path: (path / "receipts.jsonl").unlink(),
    lambda path: (path / "checkpoint").unlink(),
    lambda path: replace_in(path / "checkpoint", "\n6\n", "\n5\n"),
]


@pytest.mark.parametrize("without_journal", [False, True])
@pytest.mark.parametrize("alter", ALTERATIONS)
def test_an_altered_ledger_is_refused_and_left_as_found(tmp_path, alter, without_journal):
    with Boundary(tmp_path, POLICIES) as open_all_along:
        fill(tmp_path)
        alter(tmp_path)
        if without_journal:
            (tmp_path / "journal").unlink()
        found = evidence_in(tmp_path)
        with pytest.raises(LedgerAltered):
            refund(open_all_along, pytest.fail)
        with pytest.raises(LedgerAltered):
            Ledger(tmp_path)
    assert evidence_in(tmp_path) == found


def test_a_rollback_of_receipts_and_checkpoint_together_is_refused(tmp_path):
    fill(tmp_path)
    old = {name: (tmp_path / name).read_bytes() for name in ("receipts.jsonl", "checkpoint")}
    fill(tmp_path, 1)
    for name, data in old.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(LedgerAltered, match="shrunk"):
        Ledger(tmp_path)


def test_a_rollback_of_everything_is_refused_by_a_writer_that_saw_more(tmp_path):
    with Boundary(tmp_path / "ledger", POLICIES) as boundary:
        shutil.copytree(boundary.path, tmp_path / "old")
        refund(boundary)
        shutil.copytree(tmp_path / "old", boundary.path, dirs_exist_ok=True)
        with pytest.raises(LedgerAltered, match="shrunk"):
            refund(boundary, pytest.fail)


def test_an_edit_in_the_middle_is_never_signed(tmp_path):
    fill(tmp_path)
    lines = (tmp_path / "receipts.jsonl").read_bytes().splitlines(keepends=True)
    lines[1], lines[2] = lines[2], lines[1]
    (tmp_path / "receipts.jsonl").write_bytes(b"".join(lines))
    fill(tmp_path, 1)
    assert "CHECKPOINT_ROOT_MISMATCH" in verify(tmp_path).counts


def test_a_journal_written_without_the_key_is_not_believed(tmp_path, monkeypatch):
    fill(tmp_path)
    with monkeypatch.context() as forger:
        forger.setattr("agentboundary.ledger.store.Journal", lambda _: Journal(bytes(32)))
        assert exit_code(fork(lambda: refund(Boundary(tmp_path, POLICIES), die))) == -9
    fill(tmp_path, 1)
    assert endings(tmp_path) == [("success", None)] * 6


def test_an_old_journal_does_not_repeat_a_finished_action(tmp_path):
    with Boundary(tmp_path / "ledger", POLICIES) as boundary:
        refund(boundary, lambda: shutil.copy(boundary.path / "journal", tmp_path))
        refund(boundary)
    shutil.copy(tmp_path / "journal", boundary.path)
    fill(boundary.path, 1)
    assert endings(boundary.path) == [("success", None)] * 3
    assert_verified(boundary.path)


def test_a_running_action_gets_its_receipt_even_if_the_journal_is_deleted(tmp_path):
    with Boundary(tmp_path, POLICIES) as boundary:
        refund(boundary, (tmp_path / "journal").unlink)
    assert_verified(tmp_path, 1)


def test_a_link_does_not_steer_a_write_elsewhere(tmp_path):
    fill(tmp_path / "ledger")
    (tmp_path / "victim").write_text("mine")
    (tmp_path / "ledger/arguments.jsonl").unlink()
    (tmp_path / "ledger/arguments.jsonl").symlink_to(tmp_path / "victim")
    with pytest.raises(LedgerError):
        fill(tmp_path / "ledger")
    assert (tmp_path / "victim").read_text() == "mine"


def test_a_torn_last_line_is_set_aside(tmp_path):
    fill(tmp_path)
    with open(tmp_path / "receipts.jsonl", "ab") as log:
        log.write(b'{"actor":{"id')
    assert verify(tmp_path).verdict == "incomplete"
    fill(tmp_path, 1)
    assert_verified(tmp_path, 6)
    assert [file.read_bytes() for file in (tmp_path / "set-aside").iterdir()] == [b'{"actor":{"id']


def test_a_copy_without_the_private_files_can_be_extended(tmp_path):
    fill(tmp_path)
    (tmp_path / "journal").unlink()
    (tmp_path / "arguments.jsonl").unlink()
    fill(tmp_path, 1)
    report = verify(tmp_path)
    assert (report.verdict, report.receipts, report.level) == ("incomplete", 6, 2)
    assert report.counts == {"ARGUMENTS_MISSING": 5}
    assert [arguments for _, arguments in read_receipts(tmp_path, True)] == [None] * 5 + [{"charge": "ch_0"}]


def test_a_closed_ledger_has_arguments_in_one_file_only(tmp_path):
    fill(tmp_path)
    assert [f.name for f in tmp_path.rglob("*") if f.is_file() and b"ch_3" in f.read_bytes()] == [
        "arguments.jsonl"
    ]


@pytest.mark.parametrize(
    "name", ["receipts.jsonl", "checkpoint", "ledger.json", "journal", "writers/me", "policies/mine.json"]
)
def test_other_peoples_files_are_not_taken_over(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine\n")
    with pytest.raises(LedgerError):
        Ledger(tmp_path)
    assert (tmp_path / name).read_text() == "mine\n"


def test_a_policy_cannot_change_under_its_version(tmp_path):
    fill(tmp_path)
    with pytest.raises(PolicyChanged, match="refunds version 1"):
        Boundary(tmp_path, [POLICIES[0] | {"rule": "deny"}])
    with Boundary(tmp_path, [POLICIES[0] | {"version": "2", "capabilities": ["stripe.*"]}]) as boundary:
        refund(boundary)
    assert_verified(tmp_path, 6)


def test_an_edited_stored_policy_is_not_signed_again(tmp_path):
    fill(tmp_path)
    replace_in(tmp_path / "policies/000002-drops-1.json", "deny", "allow")
    with pytest.raises(LedgerAltered, match="policies/"):
        Ledger(tmp_path)


def test_bulk_append_skips_what_is_there(tmp_path):
    with Ledger(tmp_path) as first, Ledger(tmp_path) as second:
        first.add_policies(POLICIES)
        assert first.append(entries([*range(3000), 7]), skip_known=True) == 3000
        assert second.append(entries(range(2990, 3010)), skip_known=True) == 10
        assert first.append(entries(range(3005, 3015)), skip_known=True) == 5
        wanted = {entry.draft["receipt_id"].upper(): n for n, entry in enumerate(entries([0, 3014, 3015]))}
        assert sorted(map(wanted.get, second.holds(wanted))) == [0, 1]
    assert_verified(tmp_path, 3015)
    assert all(arguments == ARGUMENTS for _, arguments in read_receipts(tmp_path, True))


@pytest.mark.parametrize("text", ["receipt_id", 'a "receipt_id', '"receipt_id":"'])
def test_a_receipt_is_known_whatever_its_text_says(tmp_path, text):
    for written in (1, 0):
        [entry] = entries([0])
        entry.draft["target"]["resource_id"] = entry.draft["tool"]["name"] = text
        with Ledger(tmp_path) as ledger:
            assert ledger.append([entry], skip_known=True) == written


def test_an_invalid_draft_is_not_written(tmp_path):
    batch = entries(range(3))
    batch[1].draft["target"]["environment"] = "moon"
    with Ledger(tmp_path) as ledger:
        with pytest.raises(InputError, match="environment"):
            ledger.append(batch)
        assert ledger.size == 0


@pytest.mark.parametrize("obstacle", ["invalid draft", "full disk", "no threads"])
def test_a_bulk_append_that_is_stopped_keeps_whole_batches(tmp_path, monkeypatch, obstacle):
    def fail(*_):
        raise RuntimeError if obstacle == "no threads" else OSError(errno.ENOSPC, "No space left")

    with Ledger(tmp_path) as ledger:
        ledger.add_policies(POLICIES)
        drafted = entries(range(2500))
        with monkeypatch.context() as patch, pytest.raises((InputError, LedgerError)):
            if obstacle == "full disk":
                real, limit = os.pwrite, 1500 * len(canonical_json(make_chain(2)[1]))
                patch.setattr(os, "pwrite", lambda *w: (fail if w[2] + len(w[1]) > limit else real)(*w))
            else:
                drafted[1500].draft["target"]["environment"] = "moon"
            if obstacle == "no threads":
                patch.setattr(threading.Thread, "start", fail)
            ledger.append(drafted)
        assert ledger.size == 1024
        assert ledger.append(entries(range(2500)), skip_known=True) == 2500 - 1024
    assert_verified(tmp_path, 2500)


@pytest.mark.parametrize("without_journal", [False, True])
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.rstrip(b"\n"),
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\n\n"),
        lambda data: data.replace(b'","', b'", "'),
        lambda data: data + b" \n\n",
    ],
)
def test_a_resaved_ledger_that_verifies_can_be_extended(tmp_path, resave, without_journal):
    with Boundary(tmp_path, POLICIES) as open_all_along:
        fill(tmp_path)
        names = ["receipts.jsonl", "arguments.jsonl"]
        sample = b'"a","b"\n"c"'
        if sample in resave(sample).replace(b"\r", b""):  # a change inside a signed text is an edit
            names += ["checkpoint", "ledger.json"]
        if b"\r" in resave(b"\n"):
            names += ["policies/000001-refunds-1.json"]
        for name in names:
            (tmp_path / name).write_bytes(resave((tmp_path / name).read_bytes()))
        if without_journal:
            (tmp_path / "journal").unlink()
        assert_verified(tmp_path, 5)
        refund(open_all_along)
    fill(tmp_path, 1)
    assert_verified(tmp_path, 7)
