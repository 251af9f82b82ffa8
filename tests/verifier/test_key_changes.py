"""Key changes, retired keys and stolen keys, as an auditor sees them."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from agentboundary import verify
from agentboundary.ledger.keys import default_key_file, load_key, load_or_create_key
from agentboundary.ledger.opening import open_ledger, read_receipts
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.writer import Ledger
from agentboundary.tlog.key_changes import key_change_text
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.tlog.signing import SigningKey
from tests.anchoring.support import Authority, anchor, running_witness
from tests.ledger.support import fill, replace_in
from tests.ledger.test_format_1 import SAMPLES
from tests.ledger.test_key_rotation import rotate


def failures(report):
    return sorted(finding.code for finding in report.findings if finding.severity == "fail")


def proof_of(path, number):
    receipt_id = [receipt["receipt_id"] for receipt, _ in read_receipts(path)][number]
    with open_ledger(path) as ledger:
        (proof := path.with_name(f"{number}.tlog-proof")).write_text(make_proof(ledger, receipt_id))
    return proof


def sign_with(path, key):
    text = Note.parse((path / "checkpoint").read_bytes()).text
    (path / "checkpoint").write_bytes(key.sign_note(text, text.split("\n")[0]))


def copy_of_key(path):
    load_or_create_key()
    shutil.copy(default_key_file(), path)
    return path


def in_hours(hours):
    return datetime.now(UTC) + timedelta(hours=hours)


@pytest.fixture
def audit(tmp_path):
    """Verifies under a trust file with those keys, of which some were stolen at the given times."""

    def run(paths, keys, stolen, **members):
        members["keys"] = [{"key": key, "owner": "Payments"} for key in keys]
        members["stolen_keys"] = [{"key": key, "since": time.isoformat()} for key, time in stolen.items()]
        (tmp_path / "trust.json").write_text(json.dumps(members))
        return verify(paths, trust=tmp_path / "trust.json", jobs=1)

    return run


def test_the_first_key_is_enough_for_every_form_of_evidence(tmp_path, cli):
    busy, skipping, idle, new = (tmp_path / name for name in ("busy", "skipping", "idle", "new"))
    (first,) = {fill(path, 2) for path in (busy, skipping, idle)}
    kept = shutil.copy(busy / "checkpoint", tmp_path / "kept")
    for _ in range(3):
        last = rotate()
        fill(busy, 2)
    fill(skipping, 1), fill(new, 1)
    assert cli("export", busy, tmp_path / "busy.zip").returncode == 0
    for path in (busy, skipping, idle, new, tmp_path / "busy.zip", proof_of(busy, 0), proof_of(busy, 7)):
        for keys in ([first], []):
            report = verify(path, keys=keys, jobs=1)
            assert (report.verdict, report.findings) == ("verified", []), path
            assert report.ledgers[0].key == (first if path == idle else last)
    assert verify(busy, keys=[first], since=kept).ledgers[0].since == [2]
    assert verify(busy, keys=[last])
    for key in (first, last):
        assert verify(busy, keys=[str(VerifierKey.parse(key)._replace(name=kept.read_text().split()[0]))])
    assert failures(verify(idle, keys=[last])) == ["CHECKPOINT_FOREIGN_KEY"]
    shown = cli("verify", busy).stdout
    assert (shown.count("handed over to"), f"key {last}, held by you" in shown) == (3, True)


def test_a_stranger_finds_a_rotated_ledger_consistent(tmp_path):
    fill(tmp_path / "ledger", 1, key_file=tmp_path / "key")
    rotate(tmp_path / "key")
    fill(tmp_path / "ledger", 1, key_file=tmp_path / "key")
    report = verify(tmp_path / "ledger")
    assert (report.verdict, report.authenticity, report.findings) == ("consistent", "unpinned", [])


def test_a_retired_key_signs_the_checkpoint(tmp_path):
    first, old = fill(path := tmp_path / "ledger", 1), load_or_create_key()
    rotate(), fill(path, 1)
    sign_with(path, old)
    for evidence in (path, proof_of(path, 1)):
        assert failures(verify(evidence, keys=[first])) == ["KEY_RETIRED"]


def test_a_retired_key_goes_on_in_a_ledger_that_hides_the_change(tmp_path):
    old, hidden, honest = copy_of_key(tmp_path / "old"), tmp_path / "hidden", tmp_path / "honest"
    first = fill(hidden, 1)
    rotate(), fill(honest, 1)
    fill(hidden, 1, key_file=old, clock=lambda: in_hours(0.05))
    assert verify([hidden, honest], keys=[first])
    fill(hidden, 1, key_file=old, clock=lambda: in_hours(0.1))
    assert failures(verify([hidden, honest], keys=[first])) == failures(verify(hidden)) == ["KEY_RETIRED"]
    fill(hidden, 1)
    assert failures(verify(hidden, keys=[first])) == ["KEY_RETIRED"]


@pytest.mark.parametrize("changes", [1, 2])
def test_a_retired_key_starts_a_new_ledger(tmp_path, changes):
    for number in range(changes):
        old = copy_of_key(tmp_path / "old")
        default_key_file().write_bytes(load_key(old).rotated(bytes([number]) * 32, in_hours(-2)).encode())
    fill(tmp_path / "ledger", 1, key_file=old)
    assert failures(verify(tmp_path / "ledger")) == ["KEY_RETIRED"]


def test_a_format_1_ledger_is_upgraded_long_after_the_change(tmp_path):
    path, old = (
        shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger"),
        load_key(SAMPLES / "test-signing-key"),
    )
    last = max(datetime.fromisoformat(receipt["issued_at"]) for receipt, _ in read_receipts(path))
    (tmp_path / "key").write_bytes(old.rotated(bytes(32), last).encode())
    fill(path, 1, key_file=tmp_path / "key")
    assert verify(path, keys=[str(old.verifier)]).findings == []


@pytest.mark.parametrize("signers", [["old"], ["new"], ["new", "new"], ["stranger", "new"]])
def test_a_change_needs_both_signatures(tmp_path, signers):
    first, old = fill(tmp_path, 1), load_or_create_key()
    keys = {"old": old} | {
        role: SigningKey(role.encode().ljust(32), old.verifier.name) for role in ("new", "stranger")
    }
    text = key_change_text(old.verifier, keys["new"].verifier, datetime.now(UTC))
    note = Note(text, [Note.parse(keys[role].sign_note(text)).signatures[0] for role in signers])
    manifest = json.loads((tmp_path / "ledger.json").read_bytes()) | {"key_changes": [note.encode().decode()]}
    (tmp_path / "ledger.json").write_text(json.dumps(manifest))
    sign_with(tmp_path, keys["new"])
    assert failures(verify(tmp_path, keys=[first])) == ["CHECKPOINT_FOREIGN_KEY", "KEY_CHANGE_INVALID"]


@pytest.mark.parametrize("changes", [None, 7, "text", [7], [], ["\ud800"], [""], ["x\n\n— a AAAAAAAA\n"]])
def test_a_record_that_holds_no_history(tmp_path, changes):
    fill(tmp_path, 1)
    manifest = json.loads((tmp_path / "ledger.json").read_bytes())
    (tmp_path / "ledger.json").write_text(json.dumps(manifest | {"key_changes": changes}))
    assert failures(verify(tmp_path)) == ([] if changes == [] else ["KEY_CHANGE_INVALID"])
    (tmp_path / "ledger.json").write_text(json.dumps(manifest))
    with Ledger(tmp_path) as ledger:
        ledger.append_record("key", {"changes": None if changes == ["\ud800"] else changes})
    assert failures(verify(tmp_path)) == ["KEY_CHANGE_INVALID"]


def test_a_repeated_edited_or_missing_record(tmp_path):
    first = fill(path := tmp_path / "ledger", 1)
    rotate(), fill(path, 1)
    edited, missing = (shutil.copytree(path, tmp_path / name) for name in ("edited", "missing"))
    replace_in(edited / "records/2.json", "time 2", "time 1")
    assert failures(verify(edited, keys=[first])) == ["RECORD_INVALID"]
    (missing / "records/2.json").unlink()
    assert verify(missing, keys=[first]).verdict == "incomplete"
    with Ledger(path) as ledger:
        ledger.append_record("key", {"changes": [load_or_create_key().history[0].note]})
    assert failures(verify(path, keys=[first])) == ["KEY_CHANGE_INVALID"]


def test_one_key_hands_over_to_two(tmp_path):
    copy, paths = copy_of_key(tmp_path / "copy"), [tmp_path / "one", tmp_path / "other"]
    first, heirs = str(load_key(copy).verifier), [rotate(), rotate(copy)]
    fill(paths[0], 1), fill(paths[1], 1, key_file=copy)
    assert failures(verify(paths, keys=[first])) == ["KEY_CHANGE_CONFLICT"] * 2
    assert verify(paths, keys=[first, *heirs])


@pytest.fixture(params=["witness", "authority"])
def service(request, tmp_path):
    """A running service, and the members of a trust file that name it."""
    if request.param == "witness":
        with running_witness(tmp_path / "witness") as server:
            yield server, {"witnesses": [{"key": server.key}]}
    else:
        with Authority(tmp_path / "authority").running() as server:
            yield server, {"time_authorities": [{"certificate": "authority/root.pem"}]}


def test_a_theft_leaves_only_what_was_anchored_before_it(tmp_path, audit, service):
    server, named = service
    key = fill(path := tmp_path / "ledger", 2)
    assert failures(audit(path, [key], {key: in_hours(1)}, **named)) == ["KEY_STOLEN"]
    anchor(path, server)
    assert audit(path, [key], {key: in_hours(1)}, **named).verdict == "verified"
    assert failures(audit(path, [key], {key: in_hours(-1)}, **named)) == ["KEY_STOLEN"]
    assert failures(audit(path, [key], {key: in_hours(1)})) == ["KEY_STOLEN"]
    fill(path, 3, clock=lambda: in_hours(-2))
    report = audit(path, [key], {key: in_hours(1)}, **named)
    assert (failures(report), report.authenticity) == (["KEY_STOLEN"], "none")
    assert "Receipts 3 to 5 were not anchored" in report.findings[0].message
    assert audit(proof_of(path, 1), [key], {key: in_hours(1)}, **named).verdict == "verified"
    assert failures(audit(proof_of(path, 2), [key], {key: in_hours(1)}, **named)) == ["KEY_STOLEN"]


def test_a_thiefs_own_change_counts_for_nothing(tmp_path, audit):
    first, old = fill(honest := tmp_path / "honest", 1), load_or_create_key()
    (tmp_path / "thief").write_bytes(old.rotated(bytes(32), in_hours(-100)).encode())
    fill(forged := tmp_path / "forged", 1, key_file=tmp_path / "thief")
    second = rotate()
    fill(honest, 1)
    for evidence in (forged, proof_of(forged, 0)):
        assert failures(audit(evidence, [first, second], {first: in_hours(1)})) == ["KEY_STOLEN"]
    report = audit([honest, forged], [first, second], {first: in_hours(1)})
    assert [(each.code, each.file) for each in report.findings] == [
        ("KEY_STOLEN", str(forged / "checkpoint"))
    ]


def test_a_change_anchored_before_the_theft_counts_for_every_ledger(tmp_path, audit, service):
    server, named = service
    first = fill(path := tmp_path / "ledger", 1)
    anchor(path, server)
    rotate(), fill(path, 1)
    assert failures(audit(path, [first], {first: in_hours(1)}, **named)) == ["KEY_STOLEN"]
    anchor(path, server)
    report = audit(path, [first], {first: in_hours(1)}, **named)
    assert (report.verdict, report.findings, report.ledgers[0].key_owner) == ("verified", [], "Payments")
    fill(later := tmp_path / "later", 1)
    assert failures(audit([path, later], [first], {first: in_hours(1)}, **named)) == []
    assert failures(audit(later, [first], {first: in_hours(1)}, **named)) == ["KEY_STOLEN"]


def test_the_owner_rotates_after_a_theft_and_the_auditor_accepts_exactly_the_gap(tmp_path, audit):
    first, stolen = fill(path := tmp_path / "ledger", 2), datetime.now(UTC)
    second = rotate()
    fill(path, 1)
    (finding,) = audit(path, [second], {first: stolen}).findings
    assert (finding.code, "Receipts 1 to 2 were" in finding.message) == ("KEY_STOLEN", True)
    assert audit(proof_of(path, 2), [second], {first: stolen})
    assert failures(audit(proof_of(path, 1), [second], {first: stolen})) == ["KEY_STOLEN"]
    accepted = [{"code": "KEY_STOLEN", "message": finding.message, "reason": "Matched with the bank."}]
    fill(path, 1)
    report = audit(path, [second], {first: stolen}, accepted=accepted)
    assert (report.verdict, report.authenticity) == ("verified", "pinned")


def test_a_stolen_later_key_puts_earlier_receipts_in_doubt_too(tmp_path, audit):
    first = fill(path := tmp_path / "ledger", 2)
    second = rotate()
    fill(path, 1)
    (finding,) = audit(path, [first], {second: in_hours(1)}).findings
    assert "Receipts 1 to 3 were" in finding.message


def test_archives_periods_and_consistency_proofs_across_changes(tmp_path, cli, audit):
    path, store, part, growth = (
        tmp_path / name for name in ("ledger", "store", "part.zip", "grown.tlog-proof")
    )
    first = fill(path, 3, clock=lambda: in_hours(-10))
    kept = shutil.copy(path / "checkpoint", tmp_path / "kept")
    assert cli("archive", path, "--before", "5h", "--to", store).returncode == 0
    second = rotate()
    fill(path, 2, clock=lambda: in_hours(-3))
    last = rotate()
    assert cli("archive", path, "--before", "2h", "--to", store).returncode == 0
    fill(path, 2)
    assert cli("export", path, part, "--since", "1h").returncode == 0
    assert cli("prove", path, "--since", kept, "--archive", store, "-o", growth).returncode == 0
    for arguments in ([path], [path, store], [part, "--part"], [growth, "--since", kept]):
        done = cli("verify", *arguments, "--key", first)
        assert (done.returncode, f"key {last}" in done.stdout) == (0, True), done.stdout
    assert set(failures(audit([path, store], [first, last], {second: in_hours(-1)}))) == {"KEY_STOLEN"}
    expected = [{"origin": kept.read_text().split("\n")[0]}]
    stranger = {str(SigningKey(bytes(32)).verifier): in_hours(0)}
    assert audit(path, [first], stranger, ledgers=expected).verdict == "incomplete"
    assert audit([path, store], [first], stranger, ledgers=expected).verdict == "verified"
    expected[0]["checkpoint"] = "kept"
    (finding,) = audit(growth, [first], {last: in_hours(1)}, ledgers=expected).findings[:1]
    assert (finding.code, "Receipts 1 to 7 were" in finding.message) == ("KEY_STOLEN", True)
