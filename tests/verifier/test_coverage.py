"""A verdict covers all that was handed in, or says what is missing; and honest evidence raises no alarm."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import Boundary, verify
from agentboundary.ledger.archive import write_archive
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from tests.ledger.support import (
    POLICIES,
    die,
    exit_code,
    fill,
    fork,
    receipts_in,
    refund,
    rewrite,
    sign_again,
)
from tests.receipt.samples import ARGUMENTS, make_receipt
from tests.report.pages import contents_of


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def deploy(ledger, count):
    with Boundary(ledger, POLICIES, approver=lambda asked: asked.approve("user:release-manager")) as boundary:
        for number in range(count):
            boundary.call("k8s.deploy", dict, {"number": number}, system="k8s")


def export(ledger, name):
    with open_ledger(ledger) as reader, open(name, "wb") as file:
        write_archive(reader, file, with_arguments=True)
    return name


def prove(ledger, index, name):
    Path(name).parent.mkdir(exist_ok=True)
    with open_ledger(ledger) as reader:
        wanted = receipts_in(Path(ledger))[index]["receipt_id"]
        Path(name).write_text(make_proof(reader, wanted, with_arguments=True))
    return name


def outcome(*paths, **options):
    report = verify(paths, **options)
    return report.verdict, report.receipts, report.counts


class TestProofs:
    def test_a_named_proof_says_how_little_it_shows(self, cli):
        key = fill("ledger", 4)
        done = cli("verify", prove("ledger", 1, "one.tlog-proof"), "--html", "page.html")
        assert done.returncode == 0
        assert f"ledger one.tlog-proof: 1 of 4 receipts, key {key}, held by you\n" in done.stdout
        assert "\nverified: 1 of 4 receipts" in done.stdout
        assert "exactly" not in done.stdout
        page = contents_of(Path("page.html"))
        assert ("unchanged" in page.shown, "complete" in page.shown) == (True, False)
        assert page.claims["complete"]["reason"] == "Only 1 of 4 receipts are here."

    def test_proofs_that_were_not_asked_for_must_cover_the_ledger(self):
        fill("ledger", 4)
        assert outcome(prove("ledger", 1, "evidence.zip")) == ("incomplete", 1, {"LEDGER_PARTIAL": 1})
        for number, index in enumerate([1, 2, 3, 3]):
            prove("ledger", index, f"quarter/{number}.tlog-proof")
        assert outcome("quarter") == ("incomplete", 3, {"LEDGER_PARTIAL": 1})
        prove("ledger", 0, "quarter/first.tlog-proof")
        assert outcome("quarter") == ("verified", 4, {})

    def test_a_later_proof_shows_that_an_export_is_not_the_whole_ledger(self):
        fill("ledger", 2)
        prove("ledger", 0, "handed/0.tlog-proof")
        export("ledger", "handed/old.zip")
        assert outcome("handed") == ("verified", 2, {})
        fill("ledger", 1)
        prove("ledger", 1, "handed/1.tlog-proof")
        assert outcome("handed") == ("incomplete", 2, {"LEDGER_PARTIAL": 1})


def test_any_choice_of_honest_copies_raises_no_alarm_and_counts_each_receipt_once():
    pieces = {}
    for size in range(1, 5):
        deploy("ledger", 1)
        pieces[export("ledger", f"{size}.zip")] = size, set(range(size))
        for index in range(size):
            pieces[prove("ledger", index, f"{size}-{index}.txt")] = size, {index}

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from(sorted(pieces)), min_size=1, max_size=6, unique=True))
    def check(chosen):
        covered = set().union(*(pieces[name][1] for name in chosen))
        size, report = max(pieces[name][0] for name in chosen), verify(chosen)
        assert report.verdict == ("verified" if len(covered) == size else "incomplete")
        assert [(ledger.receipts, ledger.size) for ledger in report.ledgers] == [(len(covered), size)]
        assert (report.receipts, report.level) == (len(covered), 4)

    check()


@pytest.mark.parametrize("honest", ["old.zip", "old.tlog-proof"])
@pytest.mark.parametrize("rewritten", ["ledger", "new.tlog-proof"])
@pytest.mark.parametrize("growth", [0, 2])
def test_copies_that_disagree_fail(honest, rewritten, growth):
    fill("ledger", 3)
    export("ledger", "old.zip")
    prove("ledger", 1, "old.tlog-proof")
    fill("ledger", growth)
    receipts = receipts_in(Path("ledger"))
    receipts[1]["execution"]["status"] = "failure"
    rewrite(Path("ledger"), receipts)
    sign_again(Path("ledger"), load_or_create_key())
    prove("ledger", 1, "new.tlog-proof")
    assert verify(rewritten).verdict == "verified"
    for paths in ([honest, rewritten], [rewritten, honest]):
        assert verify(paths).counts["LEDGER_FORKED"] == 1


@pytest.mark.parametrize("old", [["old.zip"], ["0.tlog-proof", "1.tlog-proof"]])
def test_proofs_from_another_history_do_not_complete_a_ledger(old):
    fill("ledger", 1)
    shutil.copytree("ledger", "fork")
    fill("ledger", 1)
    export("ledger", "old.zip")
    for index in range(2):
        prove("ledger", index, f"{index}.tlog-proof")
    for name in ("ledger", "fork", "fork"):
        fill(name, 1)
    assert outcome(*old, prove("ledger", 2, "honest.tlog-proof")) == ("verified", 3, {})
    assert outcome(*old, prove("fork", 2, "forked.tlog-proof")) == ("failed", 3, {"LEDGER_FORKED": 1})


def test_a_copy_without_arguments_does_not_excuse_one_that_lacks_some():
    fill("ledger", 2)
    shutil.copytree("ledger", "bare", ignore=shutil.ignore_patterns("arguments.jsonl"))
    arguments = Path("ledger/arguments.jsonl")
    arguments.write_text(arguments.read_text().splitlines(keepends=True)[0])
    assert (
        outcome("bare", "ledger") == outcome("ledger", "bare") == ("incomplete", 2, {"ARGUMENTS_MISSING": 1})
    )


def test_an_edit_in_a_shorter_copy_is_seen():
    fill("ledger", 2)
    copy = shutil.copytree("ledger", Path("copy")) / "receipts.jsonl"
    fill("ledger", 2)
    copy.write_text(copy.read_text().replace("payments", "paymentz", 1))
    assert outcome("ledger", "copy") == ("failed", 4, {"LEVEL_3_RECEIPT_HASH_MISMATCH": 1})


def test_each_kept_checkpoint_is_held_against_its_own_ledger(cli):
    for name, count in (("a", 1), ("b", 2)):
        fill(name, count)
        shutil.copy(f"{name}/checkpoint", f"{name}.kept")
        fill(name, 3)
    done = cli("verify", "a", "b", "--since", "a.kept", "--since", "b.kept")
    assert done.returncode == 0
    assert "ledger b: 5 receipts, unchanged since the earlier checkpoint of 2 receipts" in done.stdout
    listed = json.loads(cli("verify", "a", "b", "--since", "a.kept", "--json").stdout)["ledgers"]
    assert [(ledger["paths"], ledger["size"], ledger["since"]) for ledger in listed] == [
        (["a"], 4, [1]),
        (["b"], 5, []),
    ]
    assert outcome("b", since=["a.kept", "b.kept"]) == ("failed", 5, {"LEDGER_REPLACED": 1})


@pytest.mark.parametrize("place", ["outer/inner", "outer/a/b", "outer/.old/inner", "outer/set-aside/inner"])
def test_a_ledger_inside_another_is_verified_too(place):
    fill("outer", 2)
    fill("inner", 3)
    Path(place).parent.mkdir(exist_ok=True)
    Path("inner").rename(place)
    assert outcome("outer") == outcome(".") == ("verified", 5, {})


@pytest.mark.parametrize(
    "name", ["handed/march.txt", "handed/.march.jsonl", "handed/ledger/march.jsonl", "handed/march.tar"]
)
def test_receipts_that_were_not_read_leave_it_incomplete(name):
    fill("handed/ledger", 2)
    Path("handed/README.md").write_text("Evidence for March.")
    assert outcome("handed") == ("verified", 2, {"FILE_SKIPPED": 1})
    Path(name).write_bytes(canonical_json(make_receipt()))
    assert outcome("handed") == ("incomplete", 2, {"FILE_NOT_READ": 1, "FILE_SKIPPED": 1})


def test_receipts_beside_the_ledger_in_an_archive_leave_it_incomplete():
    fill("ledger", 2)
    with zipfile.ZipFile(export("ledger", "out.zip"), "a") as archive:
        archive.writestr("more/march.jsonl", canonical_json(make_receipt()))
    assert outcome("out.zip") == ("incomplete", 2, {"FILE_NOT_READ": 1})


def test_only_a_ledger_that_has_arguments_must_have_them_all():
    fill("whole", 2)
    fill("withheld", 2)
    Path("withheld/arguments.jsonl").unlink()
    with Ledger("whole") as ledger:
        provenance = {"receipt_id": "inferred", "arguments_hash": "synthesized"}
        ledger.append([Entry(make_receipt() | {"provenance": provenance})])
    assert outcome("whole", "withheld") == ("verified", 5, {})
    arguments = Path("whole/arguments.jsonl")
    arguments.write_text(arguments.read_text().splitlines()[0])
    report = verify(["whole", "withheld"])
    assert report.verdict == "incomplete"
    assert [(f.code, f.file, f.line) for f in report.findings] == [
        ("ARGUMENTS_MISSING", "whole/receipts.jsonl", 3)
    ]


class TestOpenActions:
    def test_they_show_in_an_export_and_its_report(self, cli):
        with Boundary("ledger", POLICIES) as boundary:
            refund(boundary)
            exported = refund(boundary, lambda: cli("export", "ledger", "out.zip"))
        assert "1 action still open" in exported.stderr
        report = verify("out.zip")
        assert [action.capability for action in report.ledgers[0].open_actions] == ["stripe.refund"]
        assert "1 action still running or waiting" in report.not_checked[-1]
        assert verify("ledger").not_checked == []

    def test_an_export_under_another_key_leaves_no_crashed_action_out(self, cli):
        key = fill("ledger", 1, key_file="own.key")
        assert exit_code(fork(lambda: refund(Boundary("ledger", POLICIES, key_file="own.key"), die))) == -9
        assert "1 action whose process died" in verify("ledger", keys=key).not_checked[0]
        assert "--recover" in cli("export", "ledger", "out.zip").stderr
        assert "--key-file" in cli("export", "ledger", "out.zip", "--recover").stderr
        assert cli("export", "ledger", "out.zip", "--recover", "--key-file", "own.key").returncode == 0
        assert outcome("out.zip", keys=key) == ("verified", 2, {})


@pytest.mark.parametrize(
    ("years", "notes"),
    [
        ([1999, 2020, 2020], []),
        ([2020, 1999, 1999], [("TIME_OUT_OF_ORDER", 3)]),
        ([2020, 2931, 1999], [("TIME_IN_FUTURE", 3), ("TIME_OUT_OF_ORDER", 4)]),
    ],
)
def test_times_that_cannot_all_be_true_draw_a_note(years, notes):
    with Ledger("ledger") as ledger:
        ledger.add_policies(POLICIES)
        for number, year in enumerate(years):
            draft = make_receipt(number=number)
            draft["issued_at"] = draft["execution"]["completed_at"] = f"{year}-01-01T00:00:00Z"
            ledger.append([Entry(draft, canonical_json(ARGUMENTS))])
    report = verify("ledger")
    assert (report.verdict, [(finding.code, finding.line) for finding in report.findings]) == (
        "verified",
        notes,
    )


def test_two_texts_under_one_policy_version_draw_a_note():
    fill("a", 1)
    with Boundary("b", [POLICIES[0] | {"capabilities": ["*"]}]) as boundary:
        refund(boundary)
    assert outcome("a", "b") == ("verified", 2, {"POLICY_TEXT_DIFFERS": 1})


def test_an_approval_copied_from_a_receipt_that_is_not_shown_fails():
    deploy("ledger", 2)
    first, second = receipts_in(Path("ledger"))
    rewrite(Path("ledger"), [second | {"approval": first["approval"]}])
    sign_again(Path("ledger"), load_or_create_key())
    assert outcome("ledger") == ("failed", 1, {"LEVEL_4_APPROVAL_MISMATCH": 1})
