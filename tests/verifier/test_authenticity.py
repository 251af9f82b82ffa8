import os
import shutil
from hashlib import sha256

import pytest

from agentboundary import Boundary, InputError, verify
from agentboundary.ledger.keys import default_key_file, load_or_create_key
from agentboundary.ledger.writer import Ledger
from agentboundary.tlog.signing import SigningKey
from tests.ledger.support import (
    POLICIES,
    entries,
    fill,
    receipts_in,
    replace_in,
    rewrite,
    rewrite_record,
    sign_again,
)

FORGED_ID = "00000000-0000-4000-8000-000000000000"


@pytest.fixture
def ledger(tmp_path):
    fill(tmp_path / "ledger")
    return tmp_path / "ledger"


@pytest.fixture
def key(ledger):
    return str(load_or_create_key().verifier)


def edit_and_rehash(path):
    receipts = receipts_in(path)
    receipts[2]["actor"]["id"] = "someone else"
    rewrite(path, receipts)


def keep(*places):
    return lambda path: rewrite(path, [receipts_in(path)[place] for place in places])


def edit_and_sign(path):
    edit_and_rehash(path)
    sign_again(path)


def cut_tail_and_checkpoint(path):
    keep(0, 1, 2, 3)(path)
    replace_in(path / "checkpoint", "\n6\n", "\n5\n")


def strip_all_signs(path):
    for name in ("checkpoint", "ledger.json", "journal"):
        (path / name).unlink()


def policy_file(path):
    return path / "policies/000001-refunds-1.json"


def widen_policy_and_its_record(path):
    replace_in(policy_file(path), "stripe.refund", "*")
    files = sorted((path / "policies").iterdir())
    rewrite_record(path, 0, {"policies": [sha256(file.read_bytes()).hexdigest() for file in files]})


ALTERATIONS = {
    "an edit with rehashing": (edit_and_rehash, "CHECKPOINT_ROOT_MISMATCH"),
    "an edit that keeps the hash": (
        lambda path: replace_in(path / "receipts.jsonl", "payments", "paymentz"),
        "LEVEL_3_RECEIPT_HASH_MISMATCH",
    ),
    "a deletion": (keep(0, 1, 3, 4), "LEDGER_TRUNCATED"),
    "a reordering": (keep(0, 2, 1, 3, 4), "CHECKPOINT_ROOT_MISMATCH"),
    "a cut tail": (keep(0, 1, 2), "LEDGER_TRUNCATED"),
    "an emptied log": (keep(), "LEDGER_TRUNCATED"),
    "a removed log": (lambda path: (path / "receipts.jsonl").unlink(), "LEDGER_TRUNCATED"),
    "an edited checkpoint": (cut_tail_and_checkpoint, "CHECKPOINT_INVALID"),
    "an emptied checkpoint": (lambda path: (path / "checkpoint").write_text(""), "CHECKPOINT_INVALID"),
    "a removed checkpoint": (lambda path: (path / "checkpoint").unlink(), "CHECKPOINT_MISSING"),
    "every sign of a ledger removed": (strip_all_signs, "CHECKPOINT_MISSING"),
    "a re-signed checkpoint": (edit_and_sign, "CHECKPOINT_FOREIGN_KEY"),
    "an edited policy": (
        lambda path: replace_in(policy_file(path), "stripe.refund", "*"),
        "POLICY_STORE_MISMATCH",
    ),
    "a garbled policy": (lambda path: policy_file(path).write_text("{"), "POLICY_STORE_MISMATCH"),
    "a removed policy": (
        lambda path: (path / "policies/000002-drops-1.json").unlink(),
        "POLICY_STORE_MISMATCH",
    ),
    "an edited argument": (
        lambda path: replace_in(path / "arguments.jsonl", "ch_3", "ch_9"),
        "LEVEL_3_ARGUMENTS_HASH_MISMATCH",
    ),
}


@pytest.mark.parametrize("name", ALTERATIONS)
def test_the_key_catches(ledger, key, name):
    assert verify(ledger, keys=[key]).verdict == "verified"
    alter, code = ALTERATIONS[name]
    alter(ledger)
    report = verify(ledger, keys=[key])
    assert report.verdict == "failed"
    assert code in report.counts


def test_an_appended_forgery_is_never_verified(ledger, key):
    receipts = receipts_in(ledger)
    rewrite(ledger, [*receipts, receipts[-1] | {"receipt_id": FORGED_ID}])
    report = verify(ledger, keys=[key])
    assert (report.verdict, report.counts) == ("incomplete", {"ARGUMENTS_MISSING": 1, "UNSIGNED_RECEIPTS": 1})


def test_a_policy_that_was_put_in_is_not_used(ledger, key):
    (ledger / "policies/lenient.json").write_text(policy_file(ledger).read_text().replace("allow", "deny"))
    report = verify(ledger, keys=[key])
    assert (report.verdict, report.counts) == ("incomplete", {"UNSIGNED_POLICY": 1})


def test_a_stranger_without_the_key_gets_no_more_than_consistent(ledger, key):
    default_key_file().unlink()
    report = verify(ledger)
    assert (report.verdict, report.authenticity) == ("consistent", "unpinned")
    assert verify(ledger, keys=[key + "\r\n"]).authenticity == "pinned"
    assert not default_key_file().exists()
    edit_and_rehash(ledger)
    assert verify(ledger).verdict == "failed"
    sign_again(ledger)
    assert verify(ledger).verdict == "consistent"
    (ledger / "checkpoint").unlink()
    report = verify(ledger)
    assert (report.verdict, report.authenticity) == ("incomplete", "none")


def test_verifying_opens_no_private_key(ledger, key, monkeypatch):
    monkeypatch.setattr(SigningKey, "parse", pytest.fail)
    assert verify(ledger).verdict == verify(ledger, keys=[key]).verdict == "verified"


def test_a_key_restored_from_a_backup_is_the_users_own(tmp_path):
    fill(tmp_path / "old")
    backup = default_key_file().read_bytes()
    shutil.rmtree(default_key_file().parent)
    fill(tmp_path / "new")
    os.utime(default_key_file().with_suffix(".pub"), (0, 0))
    default_key_file().write_bytes(backup)
    assert [verify(tmp_path / name).verdict for name in ("old", "new")] == ["verified", "consistent"]


def test_a_key_as_people_paste_it(ledger, key, tmp_path):
    for pasted in (f"\ufeff{key}\r", f" {key[:60]}\n  {key[60:]}\u00a0"):
        assert verify(ledger, keys=[pasted]).verdict == "verified"
    (file := tmp_path / "trusted.key").write_text(key)
    for evidence in (ledger, ledger / "receipts.jsonl"):
        with pytest.raises(InputError, match="is a file; pass the key that is in it"):
            verify(evidence, keys=[str(file)])


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_ledger_that_went_through_windows_and_finder(ledger, key, cli, tmp_path, start):
    wanted = receipts_in(ledger)[0]["receipt_id"]
    (ledger / "journal").unlink()
    for file in [path for path in ledger.rglob("*") if path.is_file()]:
        file.write_bytes(start + file.read_bytes().replace(b"\n", b"\r\n"))
        file.with_name(f"._{file.name}").write_bytes(b"\0\5\x16\7")
        file.with_name(".DS_Store").write_bytes(b"\0")
    cli("prove", ledger, wanted, "--arguments", "-o", tmp_path / "proof")
    for evidence in (ledger, tmp_path / "proof"):
        report = verify(evidence, keys=[key])
        assert (report.verdict, report.level, report.findings) == ("verified", 4, [])
    replace_in(policy_file(ledger), "stripe.refund", "*")
    assert "POLICY_STORE_MISMATCH" in verify(ledger, keys=[key]).counts


def test_given_keys_replace_the_users_own(ledger, key, tmp_path):
    other = fill(tmp_path / "other", key_file=tmp_path / "other-key")
    assert verify(ledger, keys=[other]).verdict == "failed"
    assert verify([ledger, tmp_path / "other"], keys=[other, key]).verdict == "verified"


def test_withheld_arguments_lower_the_level_and_raise_no_alarm(ledger, tmp_path):
    (ledger / "arguments.jsonl").rename(tmp_path / "withheld.jsonl")
    report = verify(ledger)
    assert (report.verdict, report.level) == ("verified", 2)
    assert verify(ledger, arguments=tmp_path / "withheld.jsonl").level == 4


def test_a_later_format_is_refused(ledger):
    replace_in(ledger / "ledger.json", '"format": 2', '"format": 3')
    for read in (verify, Ledger):
        with pytest.raises(InputError, match="formats 1 to 2, not 3"):
            read(ledger)


def test_an_empty_path_is_not_the_current_folder(ledger, monkeypatch):
    monkeypatch.chdir(ledger)
    with pytest.raises(InputError, match="a path is empty"):
        verify("")
    with pytest.raises(InputError, match="a path is empty"):
        verify(".", since="")


def test_a_special_file_is_not_read(ledger):
    (ledger / "checkpoint").unlink()
    os.mkfifo(ledger / "checkpoint")
    with pytest.raises(InputError, match="only plain files"):
        verify(ledger)


def test_the_seal_is_the_same_for_every_number_of_jobs(tmp_path):
    with Ledger(tmp_path / "large") as large:
        large.add_policies(POLICIES)
        large.append(entries(range(7001)))
        shutil.copy(large.path / "checkpoint", tmp_path / "earlier")
        large.append(entries(range(7001, 15000)))
    for jobs in (1, 2):
        report = verify(large.path, since=tmp_path / "earlier", jobs=jobs)
        assert (report.verdict, report.receipts, report.level) == ("verified", 15000, 4)


class TestSince:
    @pytest.fixture
    def earlier(self, ledger, tmp_path):
        return shutil.copy(ledger / "checkpoint", tmp_path / "earlier")

    def test_growth_is_fine(self, ledger, earlier):
        assert verify(ledger, since=earlier).verdict == "verified"
        Boundary(ledger, [POLICIES[0] | {"version": "2"}]).close()
        fill(ledger, 3)
        assert verify(ledger, since=earlier).verdict == "verified"

    @pytest.mark.parametrize(
        ("alter", "code"),
        [
            (keep(0, 1, 2), "LEDGER_ROLLED_BACK"),
            (edit_and_rehash, "LEDGER_REWRITTEN"),
            (widen_policy_and_its_record, "LEDGER_REWRITTEN"),
            (lambda path: (shutil.rmtree(path), fill(path, 9)), "LEDGER_REPLACED"),
        ],
    )
    def test_it_catches_the_keys_holder(self, ledger, earlier, alter, code):
        alter(ledger)
        sign_again(ledger, load_or_create_key())
        assert verify(ledger).verdict == "verified"
        report = verify(ledger, since=earlier)
        assert (report.verdict, report.counts) == ("failed", {code: 1})

    def test_a_checkpoint_that_went_through_an_editor(self, ledger, earlier):
        earlier.write_bytes(b"\xef\xbb\xbf" + earlier.read_bytes().replace(b"\n", b"\r\n").strip())
        assert verify(ledger, since=earlier).verdict == "verified"

    def test_a_damaged_checkpoint_is_no_accusation(self, ledger, earlier):
        replace_in(earlier, "\n6\n", "\n7\n")
        with pytest.raises(InputError, match="earlier: not a checkpoint"):
            verify(ledger, since=earlier)
