import csv
import json
import os
import shutil
import zipfile
from base64 import b64decode, b64encode
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentboundary import ActionBlocked, Boundary, InputError, compute_receipt_hash, verify
from agentboundary.ledger.keys import default_key_file, load_or_create_key
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.writer import Ledger
from tests.ledger.support import (
    POLICIES,
    die,
    entries,
    exit_code,
    fill,
    fork,
    receipts_in,
    refund,
    replace_in,
    rewrite,
)

HOSTILE = '=cmd|"/c calc"\x1b[2J\n'


@pytest.fixture
def ledger(tmp_path):
    fill(tmp_path / "ledger", actor="agent:support")
    with Boundary(tmp_path / "ledger", POLICIES, actor=HOSTILE) as boundary, suppress(ActionBlocked):
        boundary.call("db.drop", dict, {"table": "users"}, system="db")
    return boundary.path


def proof_of(ledger, index, **options):
    with open_ledger(ledger) as snapshot:
        return make_proof(snapshot, receipts_in(ledger)[index]["receipt_id"].upper(), **options)


class TestAfterACrash:
    @pytest.fixture
    def crashed(self, ledger):
        assert exit_code(fork(lambda: refund(Boundary(ledger, POLICIES), die))) == -9
        return ledger

    def test_verify_tells_the_owner_of_the_missing_receipt(self, crashed):
        assert "1 action whose process died" in verify(crashed).not_checked[0]
        fill(crashed, 0)
        assert verify(crashed).not_checked == []

    def test_an_export_does_not_silently_leave_the_action_out(self, crashed, cli, tmp_path):
        refused = cli("export", crashed, tmp_path / "out.zip")
        assert (refused.returncode, "--recover" in refused.stderr) == (2, True)
        assert not (tmp_path / "out.zip").exists()

    @pytest.mark.parametrize(("option", "count"), [("--recover", 7), ("--no-recover", 6)])
    def test_the_ledger_is_written_only_on_request(self, crashed, cli, tmp_path, option, count):
        assert cli("export", crashed, tmp_path / "out.zip", option).returncode == 0
        report = verify(tmp_path / "out.zip")
        assert (report.verdict, report.receipts, len(receipts_in(crashed))) == ("verified", count, count)

    def test_a_running_action_does_not_hold_up_an_export(self, ledger, cli, tmp_path):
        with Boundary(ledger, POLICIES) as boundary:
            assert refund(boundary, lambda: cli("export", ledger, tmp_path / "out.zip")).returncode == 0


class TestLog:
    def test_filters(self, ledger, cli):
        receipts = receipts_in(ledger)

        def listed(*filters):
            return [
                json.loads(line)
                for line in cli("log", ledger, "--format", "jsonl", *filters).stdout.splitlines()
            ]

        assert listed("--since", "1h") == receipts
        assert listed("--until", "2020-01-01") == []
        assert (
            listed("--since", receipts[1]["issued_at"], "--until", receipts[3]["issued_at"]) == receipts[1:3]
        )
        assert listed("--actor", "agent:*", "--capability", "stripe.refund", "--last", 2) == receipts[3:5]
        assert listed("--decision", "deny", "--decision", "escalate", "--status", "blocked") == receipts[5:]

    @pytest.mark.parametrize("count", [0, 1, 299, 300, 10**30])
    def test_the_last_ones(self, tmp_path, cli, count):
        with Ledger(tmp_path / "long") as long:
            long.append(entries(range(300)))
        receipts = receipts_in(long.path)
        with open(long.path / "receipts.jsonl", "ab") as file:
            file.write(b'\n{"torn')
        cli("export", long.path, tmp_path / "long.zip")
        for source in (long.path, tmp_path / "long.zip"):
            listed = cli("log", source, "--json", "--last", count).stdout.splitlines()
            assert list(map(json.loads, listed)) == receipts[max(0, 300 - count) :]

    def test_the_last_ones_are_found_without_reading_the_first(self, ledger, cli):
        replace_in(ledger / "receipts.jsonl", '"allow"', "7")
        assert len(cli("log", ledger, "--json", "--last", 5).stdout.splitlines()) == 5
        assert "receipts.jsonl:1: not a receipt" in cli("log", ledger, "--last", 7).stderr

    def test_text_stays_text(self, ledger, cli):
        table = cli("log", ledger).stdout
        assert (len(table.splitlines()), "\x1b" in table, "policy-denied" in table) == (7, False, True)
        rows = list(csv.DictReader(cli("log", ledger, "--format", "csv").stdout.splitlines()))
        assert [row["actor"] for row in rows] == ["agent:support"] * 5 + ['\'=cmd|"/c calc"\\x1b[2J\\n']

    def test_bad_input(self, ledger, cli):
        assert "is not a time" in cli("log", ledger, "--since", "soon").stderr
        assert ".json:1: not a receipt" in cli("log", ledger / "policies").stderr
        (empty := ledger.parent / "empty").mkdir()
        assert "not a ledger" in cli("log", ledger, empty).stderr
        replace_in(ledger / "receipts.jsonl", '"deny"', "7")
        done = cli("log", ledger)
        assert (done.returncode, "receipts.jsonl:7: not a receipt" in done.stderr) == (2, True)


class TestExport:
    def test_a_stranger_verifies_it_and_sees_arguments_only_if_asked(self, ledger, cli, tmp_path):
        key, plain, full = str(load_or_create_key().verifier), tmp_path / "plain.zip", tmp_path / "full.zip"
        assert (
            cli("export", ledger, plain).returncode
            == cli("export", ledger, full, "--arguments").returncode
            == 0
        )
        default_key_file().unlink()
        reports = [verify(archive, keys=[key], since=ledger / "checkpoint") for archive in (plain, full)]
        assert [(r.verdict, r.receipts, r.level) for r in reports] == [("verified", 6, 2), ("verified", 6, 4)]
        with zipfile.ZipFile(plain) as archive:
            assert not any(b"ch_1" in archive.read(name) for name in archive.namelist())
        assert full.stat().st_mode & 0o077 == 0
        assert cli("log", plain, "--json").stdout == cli("log", ledger, "--json").stdout
        assert ["ch_0" in cli("log", one).stdout for one in (plain, ledger)] == [False, True]

    def test_it_hides_no_alteration_and_overwrites_nothing(self, ledger, cli, tmp_path):
        rewrite(ledger, receipts_in(ledger)[:-1])
        cli("export", ledger, tmp_path / "out.zip")
        assert "LEDGER_TRUNCATED" in verify(tmp_path / "out.zip").counts
        assert "--force" in cli("export", ledger, tmp_path / "out.zip").stderr
        assert cli("export", ledger, ledger / "receipts.jsonl", "--force").returncode == 2

    def test_a_folder_zipped_by_hand(self, ledger, tmp_path):
        archive = shutil.make_archive(tmp_path / "by-hand", "zip", tmp_path, "ledger")
        assert (verify(archive).verdict, verify(archive).level) == ("verified", 4)

    @pytest.mark.parametrize("top", ["", "ledger\\"])
    def test_a_folder_zipped_by_powershell(self, ledger, tmp_path, top):
        with zipfile.ZipFile(tmp_path / "out.zip", "w") as archive:
            for file in filter(os.path.isfile, ledger.rglob("*")):
                archive.writestr(top + "\\".join(file.relative_to(ledger).parts), file.read_bytes())
        assert (verify(archive.filename).verdict, verify(archive.filename).level) == ("verified", 4)

    @pytest.mark.filterwarnings("ignore:Duplicate name")
    def test_two_files_of_one_name_are_refused(self, ledger, cli, tmp_path):
        cli("export", ledger, tmp_path / "out.zip")
        with zipfile.ZipFile(tmp_path / "out.zip", "a") as archive:
            archive.writestr("checkpoint", "another")
        with pytest.raises(InputError, match="two files of one name"):
            verify(tmp_path / "out.zip")


class TestProve:
    def test_a_proof_verifies_alone(self, ledger, cli, tmp_path):
        key, wanted = cli("key", "show").stdout.strip(), receipts_in(ledger)[2]
        proof = tmp_path / "one.tlog-proof"
        proof.write_text(cli("prove", ledger, wanted["receipt_id"]).stdout)
        assert proof.read_text().endswith("\n\n" + (ledger / "checkpoint").read_text())
        assert b"ch_2" not in b64decode(proof.read_text().split()[2])
        shutil.rmtree(ledger)
        default_key_file().unlink()
        report = json.loads(cli("verify", proof, "--key", key, "--json").stdout)
        assert (report["verdict"], report["receipts"], report["findings"]) == ("verified", 1, [])
        assert json.loads(cli("log", proof, "--json").stdout) == wanted
        assert verify(proof).authenticity == "unpinned"

    @pytest.mark.parametrize("index", range(6))
    def test_with_arguments_it_reaches_level_4_even_after_mailing(self, ledger, tmp_path, index):
        text = proof_of(ledger, index, with_arguments=True)
        (tmp_path / "proof").write_text(text.replace("\n", " \r\n") + "\r\n", "utf-8-sig")
        assert (verify(tmp_path / "proof").verdict, verify(tmp_path / "proof").level) == ("verified", 4)

    @pytest.mark.parametrize(
        ("old", "new", "code"),
        [
            ("agent:support", "agent:other", "PROOF_INVALID"),
            ('\\"allow\\"', '\\"deny\\"', "POLICY_STORE_MISMATCH"),
            ("ch_2", "ch_9", "LEVEL_3_ARGUMENTS_HASH_MISMATCH"),
        ],
    )
    def test_an_edit_is_caught(self, ledger, tmp_path, old, new, code):
        text = proof_of(ledger, 2, with_arguments=True)
        encoded = text.split()[2]
        extra = json.loads(b64decode(encoded).decode().replace(old, new))
        extra["receipt"]["receipt_hash"] = compute_receipt_hash(extra["receipt"])
        (tmp_path / "proof").write_text(text.replace(encoded, b64encode(json.dumps(extra).encode()).decode()))
        assert code in verify(tmp_path / "proof").counts

    def test_arguments_are_found_in_any_letter_case(self, ledger, tmp_path):
        wanted = receipts_in(ledger)[2]["receipt_id"]
        replace_in(ledger / "arguments.jsonl", wanted, wanted.upper())
        (tmp_path / "proof").write_text(proof_of(ledger, 2, with_arguments=True))
        assert verify(tmp_path / "proof").level == 4

    def test_there_is_no_proof_of_what_was_not_signed(self, ledger, cli):
        assert "no signed receipt" in cli("prove", ledger, "nothing").stderr
        rewrite(ledger, receipts_in(ledger)[::-1])
        with pytest.raises(InputError, match="does not match its checkpoint"):
            proof_of(ledger, 0)


@pytest.mark.parametrize("form", ["archive", "proof"])
def test_damage_to_a_file_is_an_error_or_a_verdict_and_never_a_crash(ledger, cli, tmp_path, form):
    cli("export", ledger, tmp_path / "archive", "--arguments")
    (tmp_path / "proof").write_text(proof_of(ledger, 2, with_arguments=True))
    whole = (tmp_path / form).read_bytes()

    @given(st.integers(64, len(whole) - 1), st.integers(0, 255))
    def check(place, flip):
        damaged = whole[:place] + bytes([whole[place] ^ flip]) + whole[place + 1 :] if flip else whole[:place]
        (tmp_path / "damaged").write_bytes(damaged)
        with suppress(InputError):
            report = verify(tmp_path / "damaged", jobs=1)
            assert report.verdict != "verified" or report.receipts == (6 if form == "archive" else 1)

    check()


def test_verifying_writes_nothing(ledger):
    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in [ledger, *ledger.rglob("*")]}

    for path in [ledger, *ledger.rglob("*")]:
        os.chmod(path, path.stat().st_mode & 0o555)
    before = state()
    assert (verify(ledger).verdict, state()) == ("verified", before)
