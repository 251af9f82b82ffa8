"""Whatever is handed in is read once, or named as unread, however it is laid out."""

import os
import resource
import shutil
from pathlib import Path

import msgspec
import pytest

from agentboundary import InputError, verify
from agentboundary.ledger.journal import Head, Intent, Start, pack
from agentboundary.receipt.canonical import canonical_json
from tests.ledger.support import fill
from tests.receipt.samples import make_receipt
from tests.verifier.test_coverage import export, outcome, prove

UNREAD_JOURNAL = ["whether any action is still open (the journal could not be read)"]


@pytest.fixture(autouse=True)
def ledger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill("handed/ledger", 2)


@pytest.mark.parametrize("link", ["a", ".a", "ledger/a", "a.txt"])
def test_a_link_under_a_skipped_name_does_not_hide_a_log(link):
    Path("handed/z.jsonl").write_text("damaged\n")
    Path("handed", link).symlink_to(Path("handed/z.jsonl").absolute())
    assert outcome("handed") == ("failed", 3, {"INVALID_JSON": 1})


def test_a_link_from_a_ledger_does_not_hide_a_folder_of_logs():
    os.mkdir("handed/logs")
    Path("handed/logs/march.log").write_text("damaged\n")
    os.symlink("../logs", "handed/ledger/a")
    os.symlink("..", "handed/logs/up")
    assert outcome("handed") == ("failed", 3, {"INVALID_JSON": 1})


def test_a_named_file_is_read_though_its_folder_passed_it_over():
    Path("handed/march.txt").write_bytes(canonical_json(make_receipt()))
    paths = ["handed", "handed/march.txt"]
    assert outcome(*paths) == outcome(*reversed(paths)) == ("consistent", 3, {})


def test_a_named_path_is_read_though_an_option_names_it_too():
    assert outcome("./handed/ledger", since="handed/ledger") == ("verified", 2, {})


def test_a_proof_may_be_named_by_a_file_url():
    proof = prove("handed/ledger", 0, "my first.tlog-proof")
    assert outcome(Path(proof).absolute().as_uri()) == ("verified", 1, {})


@pytest.mark.parametrize("folder", ["handed/.old", "handed/ledger/writers"])
def test_an_export_is_found_wherever_a_ledger_would_be(folder):
    fill("other", 3)
    os.makedirs(folder, exist_ok=True)
    export("other", f"{folder}/other.zip")
    Path(folder, "damaged.zip").write_bytes(b"PK\3\4")
    assert outcome("handed") == ("verified", 5, {})


def test_a_log_in_a_ledgers_folder_is_named_whatever_it_starts_with():
    Path("handed/ledger/notes.jsonl").write_text("Not a receipt.\n")
    Path("handed/ledger/march.jsonl").write_bytes(b"March\n" + canonical_json(make_receipt()))
    assert outcome("handed") == ("incomplete", 2, {"FILE_NOT_READ": 1})


@pytest.mark.parametrize("top", ["handed/deep", "handed/.deep"])
def test_folders_nested_too_deep_are_refused(top):
    os.makedirs(top + "/d" * 300)
    with pytest.raises(InputError, match="nested more than 256 levels"):
        verify("handed")


def test_more_archives_than_descriptors(cli):
    for number in range(100):
        export("handed/ledger", f"handed/{number}.zip")
    done = cli("verify", "handed", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("owner", "draft"), [("a" * 5000, {}), ("a", [1]), ("a", {"tool": 1}), (None, None)], ids=range(4)
)
def test_a_damaged_journal_is_reported_and_does_not_stop_the_check(owner, draft):
    records = [Start(b"", Head(), b""), Intent("id", owner, None, msgspec.Raw(pack(draft)), None)]
    frames = [len(body).to_bytes(4) + body + bytes(16) for body in map(pack, records)]
    Path("handed/ledger/journal").write_bytes(b"".join(frames) if owner else b"damaged")
    report = verify("handed")
    assert (report.verdict, report.not_checked) == ("verified", UNREAD_JOURNAL)


def test_a_folder_zipped_by_hand_does_not_claim_that_no_action_is_open():
    report = verify(shutil.make_archive("by-hand", "zip", "handed"))
    assert (report.verdict, report.not_checked) == ("verified", UNREAD_JOURNAL)


@pytest.mark.parametrize("damage", [lambda data: data[:20], lambda data: data.replace(b"\n", b"\r")])
def test_arguments_that_are_one_unreadable_line_are_missing_and_not_withheld(damage):
    arguments = Path("handed/ledger/arguments.jsonl")
    arguments.write_bytes(damage(arguments.read_bytes()))
    assert outcome("handed") == ("incomplete", 2, {"ARGUMENTS_MISSING": 2})


@pytest.mark.parametrize("member", ["ledger.json", "receipts.jsonl", "arguments.jsonl"])
def test_a_member_that_an_archive_falsely_lists_as_empty_is_damage(member):
    archive = Path(export("handed/ledger", "export.zip"))
    data = archive.read_bytes()
    size_at = data.rindex(member.encode()) - 22  # in the central directory
    archive.write_bytes(data[:size_at] + bytes(4) + data[size_at + 4 :])
    with pytest.raises(InputError, match=f"{member}: the archive is damaged"):
        verify(archive)
