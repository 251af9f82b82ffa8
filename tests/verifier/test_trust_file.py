"""`verify --trust`, and the command that drafts its file."""

import json
import shutil

import pytest
import yaml

from agentboundary import InputError, verify
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from agentboundary.tlog.signing import SigningKey
from tests.anchoring.support import Authority, anchor, running_witness
from tests.ledger.support import POLICIES, fill, receipts_in, replace_in, rewrite, sign_again
from tests.ledger.test_key_rotation import rotate
from tests.receipt.samples import ARGUMENTS, make_receipt
from tests.report.pages import contents_of
from tests.verifier.test_key_changes import failures, proof_of

STRANGER = str(SigningKey(bytes(32)).verifier)


def origin_of(path):
    return (path / "checkpoint").read_text().split("\n")[0]


@pytest.fixture
def trust(tmp_path):
    """Writes a trust file, in a folder that is not the current one."""

    def write(*keys, **members):
        owned = {"keys": [{"key": key, "owner": "Payments"} for key in keys]} if keys else {}
        (path := tmp_path / "trust.yaml").write_text(yaml.safe_dump(owned | members))
        return path

    return write


def test_owners_show_in_every_report(tmp_path, trust, cli):
    key = fill(path := tmp_path / "ledger", 2)
    file = trust(keys=[{"key": key, "owner": "Pay <b>\x1b[2J"}])
    done = cli("verify", path, "--trust", file, "--html", tmp_path / "page.html")
    assert (done.returncode, f"key {key}, held by Pay <b>\\x1b[2J" in done.stdout) == (0, True)
    assert contents_of(tmp_path / "page.html").summary["signers"][0][0] == "Pay <b>\x1b[2J"
    assert verify(path, trust=file).to_json()["ledgers"][0]["key_owner"] == "Pay <b>\x1b[2J"


def test_only_named_keys_are_trusted(tmp_path, trust):
    key = fill(path := tmp_path / "ledger", 1)
    assert failures(verify(path, trust=trust(STRANGER))) == ["CHECKPOINT_FOREIGN_KEY"]
    assert verify(path, trust=trust(STRANGER), keys=[key]).verdict == "verified"
    assert verify(path, trust=trust(version=1)).verdict == "consistent"
    assert failures(verify(path / "receipts.jsonl", trust=trust(key))) == ["CHECKPOINT_MISSING"]
    stolen = trust(stolen_keys=[{"key": key, "since": "2020-01-01"}])
    assert failures(verify(path, trust=stolen, keys=[key])) == ["KEY_STOLEN"]


def test_expected_ledgers(tmp_path, trust):
    one, two = tmp_path / "evidence/one", tmp_path / "evidence/two"
    key, other = fill(one, 1), fill(two, 1, key_file=tmp_path / "key")
    keys = [{"key": key, "owner": "Payments"}, {"key": other, "owner": "Shipping"}]
    ledgers = [
        {"origin": origin_of(one), "owner": "Payments"},
        {"origin": origin_of(two), "name": "replica 2"},
    ]
    file = trust(keys=keys, ledgers=ledgers)
    assert verify(tmp_path / "evidence", trust=file).findings == []
    (finding,) = verify(one, trust=file).findings
    assert (finding.code, finding.severity, "replica 2" in finding.message) == (
        "LEDGER_MISSING",
        "fail",
        True,
    )
    assert verify([one, proof_of(two, 0)], trust=file).verdict == "incomplete"
    report = verify([one, two], trust=trust(keys=keys, ledgers=ledgers[:1]))
    assert (report.verdict, report.counts) == ("verified", {"LEDGER_UNEXPECTED": 1})
    swapped = trust(keys=keys, ledgers=[{"origin": origin_of(one), "owner": "Shipping"}])
    assert failures(verify(one, trust=swapped)) == ["LEDGER_OWNER_MISMATCH"]


@pytest.mark.parametrize("is_inline", [False, True])
def test_a_kept_checkpoint_holds_whatever_since_adds(tmp_path, trust, is_inline):
    key = fill(path := tmp_path / "ledger", 1)
    before = shutil.copytree(path, tmp_path / "before")
    fill(path, 1)
    kept = shutil.copy(path / "checkpoint", tmp_path / "kept")
    entry = {"origin": origin_of(path), "checkpoint": kept.read_text() if is_inline else "kept"}
    file = trust(key, ledgers=[entry])
    assert verify(path, trust=file, since=before).ledgers[0].since == [1, 2]
    assert failures(verify(before, trust=file, since=before)) == ["LEDGER_ROLLED_BACK"]


def test_approved_policies_and_a_trust_file_among_the_evidence(tmp_path):
    key = fill(tmp_path / "ledger", 1)
    (tmp_path / "strict.json").write_text(json.dumps({"policies": POLICIES[1:]}))
    file = tmp_path / "trust.json"
    file.write_text(json.dumps({"keys": [{"key": key, "owner": "Payments"}], "policies": ["strict.json"]}))
    assert failures(verify(tmp_path, trust=file)) == ["LEVEL_4_POLICY_DOWNGRADE"]
    assert verify(tmp_path, trust=file, policies=POLICIES).findings == []


def test_witnesses_and_authorities(tmp_path, trust):
    key = fill(path := tmp_path / "ledger", 1)
    fill(replica := tmp_path / "replica", 1)
    with (
        running_witness(tmp_path / "one") as one,
        running_witness(tmp_path / "two") as two,
        Authority(tmp_path / "authority").running() as authority,
    ):
        anchor(path, one), anchor(replica, one)
        witnesses = [{"key": one.key}, {"key": two.key}]
        assert verify(path, trust=trust(key, witnesses=witnesses)).verdict == "incomplete"
        assert verify(path, trust=trust(key, witnesses=witnesses, quorum=1)).verdict == "verified"
        with pytest.raises(InputError, match="leave out --witness and --quorum"):
            verify(path, trust=trust(key, witnesses=witnesses), quorum=1)
        listing = trust(key, witnesses=[{"key": one.key, "list": "one"}])
        assert failures(verify(path, trust=listing)) == ["WITNESSED_LEDGER_MISSING"]
        file = trust(
            key, time_authorities=[{"certificate": "authority/root.pem"}], anchored_within_seconds=600
        )
        assert verify(path, trust=file).verdict == "incomplete"
        anchor(path, authority)
        assert verify(path, trust=file).verdict == "verified"


def add_faults(path, numbers):
    """Appends receipts that name a policy which the ledger does not hold."""
    drafts = [make_receipt(number=number) for number in numbers]
    for draft in drafts:
        draft["policy"] = {"name": "unheard-of", "version": "1", "decision": "allow"}
    with Ledger(path) as ledger:
        ledger.append([Entry(draft, canonical_json(ARGUMENTS)) for draft in drafts])
    return [draft["receipt_id"] for draft in drafts]


def acceptances(path, receipt_ids):
    finding = next(each for each in verify(path).findings if each.severity == "fail")
    shared = {"code": finding.code, "message": finding.message.replace(" ", "\n "), "reason": "Ticket 7"}
    hashes = {receipt["receipt_id"]: receipt["receipt_hash"] for receipt in receipts_in(path)}
    return [shared | {"receipt_id": each, "receipt_hash": hashes[each]} for each in receipt_ids]


def test_an_acceptance_does_not_cover_another_receipt_with_that_id(tmp_path, trust):
    key = fill(path := tmp_path / "ledger", 0)
    file = trust(key, accepted=acceptances(path, add_faults(path, [1])))
    (receipt,) = receipts_in(path)
    receipt["target"]["system"] = "another bank"
    rewrite(path, [receipt])
    sign_again(path, load_or_create_key())
    report = verify(path, trust=file)
    assert (report.verdict, report.counts) == (
        "failed",
        {"ACCEPTANCE_UNUSED": 1, "LEVEL_4_POLICY_DOWNGRADE": 1},
    )


def test_an_accepted_finding_is_shown_and_earns_no_level(tmp_path, trust, cli):
    key = fill(path := tmp_path / "ledger", 0)
    file = trust(key, accepted=acceptances(path, add_faults(path, [1])))
    report = verify(path, trust=file)
    assert (report.verdict, report.level) == ("verified", 3)
    assert report.meaning.startswith("You accepted 1 finding. No other check failed")
    assert [(each["severity"], each["accepted"]) for each in report.to_json()["findings"]] == [
        ("info", "Ticket 7")
    ]
    assert verify(path, trust=file, level=4).verdict == "incomplete"
    assert "accepted: Ticket 7" in cli("verify", path, "--trust", file, "--html", tmp_path / "a.html").stdout
    assert "Ticket 7" in contents_of(tmp_path / "a.html").findings()[0]["accepted"]


@pytest.mark.parametrize("count", [1, 20, 150])
def test_acceptances_never_hide_a_new_finding(tmp_path, trust, count):
    key = fill(path := tmp_path / "ledger", 0)
    file = trust(key, accepted=acceptances(path, add_faults(path, range(count))))
    assert verify(path, trust=file).verdict == "verified"
    added = add_faults(path, [count])
    report = verify(path, trust=file)
    assert [each.receipt_id for each in report.findings if each.severity == "fail"] == added
    assert "1 check failed" in report.meaning


@pytest.mark.parametrize("member", ["code", "receipt_id", "message"])
def test_an_acceptance_of_something_else_is_reported(tmp_path, trust, member):
    key = fill(path := tmp_path / "ledger", 0)
    (entry,) = acceptances(path, add_faults(path, [1]))
    report = verify(path, trust=trust(key, accepted=[entry | {member: "OTHER"}]))
    assert (report.verdict, report.counts["ACCEPTANCE_UNUSED"]) == ("failed", 1)


def accepting(code, **more):
    return {"accepted": [{"code": code, "message": "m", "reason": "r", **more}]}


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"witneses": []}, "witneses: unknown key"),
        ({"keys": []}, "keys: .* less than 1 item"),
        ({"keys": [{"key": STRANGER}]}, "owner"),
        ({"keys": [{"key": "abc", "owner": "o"}]}, r"keys\[0\]: 'abc' is not"),
        ({"keys": [{"key": STRANGER, "owner": "o"}] * 2}, r"keys\[1\]: it repeats keys\[0\]"),
        ({"keys": [{"key": SigningKey(bytes(32)).encode().decode(), "owner": "o"}]}, "that is a private key"),
        ({"stolen_keys": [{"key": STRANGER, "since": "2027-01-01T10:00:00"}]}, "with its zone"),
        ({"stolen_keys": [{"key": STRANGER, "since": "0001-01-01T00:00:00+10:00"}]}, "with its zone"),
        ({"ledgers": [{"origin": "a", "owner": "Paymnets"}]}, "no entry under keys has the owner"),
        ({"ledgers": [{"origin": "a", "checkpoint": "absent"}]}, r"ledgers\[0\]: .*absent: No such file"),
        ({"ledgers": [{"origin": "a", "checkpoint": "ledger"}]}, "is of another ledger"),
        ({"ledgers": [{"origin": "a", "checkpoint": "a\n1"}]}, "its checkpoint cannot be used"),
        ({"quorum": 1}, "witnesses"),
        ({"witnesses": [{"key": STRANGER}]}, "not a witness's key"),
        ({"time_authorities": [{"certificate": "trust.yaml"}]}, "no certificate"),
        ({"policies": ["a\0b"]}, "is not a path"),
        ({"policies": ["absent.yaml"]}, r"policies\[0\]"),
        ({"approvers": [{"id": "a", "keys": []}]}, r"approvers\[0\].keys"),
        (accepting("LEVEL_4_STALE_APPROVAL"), "needs a receipt_id"),
        (accepting("CHECKPOINT_ROOT_MISMATCH"), "needs a receipt_id"),
        (accepting("LEVEL_4_STALE_APPROVAL", receipt_id="a"), "together with the receipt_hash"),
        ({"anchoring_began": "soon"}, "anchoring_began: 'soon' is not a date"),
        (accepting("NOT_ANCHORED"), "needs a receipt_id"),
        (accepting("LEVEL_3_RECEIPT_HASH_MISMATCH", receipt_id="a"), "cannot be accepted"),
        (accepting("SCHEMA_INVALID", receipt_id="a"), "cannot be accepted"),
        (accepting("KEY_STOLEN", reason=" "), "reason"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, trust, members, cause):
    key = fill(tmp_path / "ledger", 1)
    with pytest.raises(InputError, match=f"trust.yaml.*{cause}"):
        verify(tmp_path / "ledger", trust=trust(key, **members))


def test_expected_ledgers_need_a_key(tmp_path, trust):
    fill(path := tmp_path / "ledger", 1)
    with pytest.raises(InputError, match="without a trusted key"):
        verify(path, trust=trust(ledgers=[{"origin": origin_of(path)}]))


def test_a_draft_counts_only_once_it_is_confirmed(tmp_path, cli):
    evidence, file = tmp_path / "evidence", tmp_path / "trust.yaml"
    first = fill(odd := evidence / 'a "b"\n😀\u2028#', 1)
    rotate(), fill(evidence / "later", 0)
    add_faults(evidence / "later", [1])
    done = cli("trust", "draft", evidence, "-o", file)
    assert (done.returncode, "another route" in done.stderr, "another route" in file.read_text()) == (
        0,
        True,
        True,
    )
    drafted = yaml.safe_load(file.read_text())
    assert (set(drafted), [each["key"] for each in drafted["keys"]]) == (
        {"draft", "version", "keys", "ledgers"},
        [first],
    )
    assert cli("trust", "draft", evidence, "-o", file).returncode == 2
    assert verify(evidence, trust=file).verdict == "failed"
    text, _, suggested = file.read_text().partition("# accepted:")
    file.write_text(text + "accepted:" + suggested.replace("\n#", "\n").rstrip() + " Ticket 7\n")
    assert verify(evidence, trust=file).verdict == "incomplete"
    replace_in(file, "draft: true\n", "")
    assert verify(evidence, trust=file).verdict == "verified"
    shutil.rmtree(odd)
    assert "LEDGER_MISSING" in failures(verify(evidence, trust=file))
    assert cli("trust", "draft", evidence / "later/receipts.jsonl").returncode == 2
