"""What `verify` makes of anchors, with a dishonest operator who holds the key."""

import json
import math
import shutil
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from agentboundary import Boundary, verify
from agentboundary.errors import InputError
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.writer import Ledger
from agentboundary.tlog.cosignatures import Cosigner, WitnessKey
from agentboundary.tlog.notes import Note, signature_line
from agentboundary.tlog.signing import SigningKey
from agentboundary.tlog.timestamps import TimeAuthority, TimeStamp, request_timestamp
from agentboundary.verifier.anchor_times import AnchorTimes, Sighting
from tests.anchoring.support import Authority, anchor, anchors_in, running_witness, write_anchors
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
from tests.report.pages import contents_of


def check(paths, **trust):
    report = verify(paths, jobs=1, **trust)
    return report.verdict, report.counts


def section(paths, **trust):
    return verify(paths, jobs=1, **trust).to_json()["ledgers"][0]["anchors"]


def fill_dated(ledger, **offset):
    fill(ledger, 1, clock=lambda: datetime.now(UTC) + timedelta(**offset))


def test_the_report_says_how_much_is_fixed_and_since_when(ledger, witness, authority, cli, tmp_path):
    witness.clock.offset = 100
    anchor(ledger, witness, authority)
    trust = {"witnesses": witness.key, "time_authorities": authority.root}
    assert check(ledger, **trust) == ("verified", {})
    data = section(ledger, **trust)
    assert (data["receipts"], data["unanchored"], data["untrusted"]) == (3, 0, {})
    assert data["since"] == data["stamped"]["since"] < data["witnessed"]["since"]
    assert data["stamped"]["by"] == ["CN=Test Root"]

    fill(ledger, 2)
    assert check(ledger, **trust) == ("incomplete", {"NOT_ANCHORED": 2})
    options = ["--witness", witness.key, "--time-authority", authority.root, "--html", tmp_path / "page.html"]
    done = cli("verify", ledger, *options)
    line = f"Fixed by parties that you trust: the first 3 of 5 receipts, since {data['since']}"
    assert (done.returncode, line in done.stdout) == (3, True), done.stdout
    assert "The last 2 receipts lack" in done.stdout
    assert line in contents_of(tmp_path / "page.html").ledger_lines


def test_strangers_are_mentioned_and_never_counted(ledger, witness, authority, tmp_path):
    witness.clock.offset = -86400  # which would fail every receipt
    anchor(ledger, witness, authority)
    assert check(ledger) == ("verified", {})
    data = section(ledger)
    assert (data["receipts"], data["since"], len(data["untrusted"])) == (0, None, 2)
    namesakes = {
        "witnesses": str(Cosigner(WitnessKey.parse(witness.key).name, bytes(32)).key),
        "time_authorities": Authority(tmp_path / "namesake").root,
    }
    assert check(ledger, **namesakes) == ("incomplete", {"NOT_ANCHORED": 2})


def test_a_quorum_counts_each_key_once_and_across_sizes(ledger, witness, tmp_path):
    with running_witness(tmp_path / "second") as second:
        absent = str(Cosigner("absent", bytes(32)).key)
        anchor(ledger, witness)
        fill(ledger, 1)
        anchor(ledger, second)
    keys = [witness.key, second.key, absent]
    assert [section(ledger, witnesses=keys, quorum=k)["receipts"] for k in (1, 2, 3, None)] == [4, 3, 0, 0]
    renamed = str(WitnessKey.parse(second.key)._replace(name="renamed"))
    with pytest.raises(InputError, match="from 1 to the number of witnesses, 1"):
        verify(ledger, witnesses=[second.key, renamed], quorum=2)


def test_one_witness_below_the_quorum_raises_no_alarm(ledger, witness, tmp_path):
    witness.clock.offset = -86400
    with running_witness(tmp_path / "second") as second:
        anchor(ledger, witness, second)
    assert check(ledger, witnesses=[witness.key, second.key]) == ("verified", {})


@pytest.mark.parametrize("kind", ["witness", "authority"])
def test_a_receipt_dated_after_its_anchor_fails(ledger, request, kind):
    server = request.getfixturevalue(kind)
    trust = {"witnesses": server.key} if kind == "witness" else {"time_authorities": server.root}
    fill_dated(ledger, minutes=4)
    anchor(ledger, server)
    assert check(ledger, **trust) == ("verified", {})
    fill_dated(ledger, minutes=7)
    anchor(ledger, server)
    report = verify(ledger, **trust)
    (finding,) = report.findings
    assert (report.verdict, finding.code) == ("failed", "DATED_AFTER_ANCHOR")
    assert finding.receipt_id == receipts_in(ledger)[-1]["receipt_id"]


def test_late_receipts_are_told_apart(ledger, witness, tmp_path):
    def die_in_an_action():
        refund(Boundary(ledger, POLICIES, clock=lambda: datetime.now(UTC) - timedelta(hours=1)), die)

    fill(tmp_path / "source", 1, clock=lambda: datetime.now(UTC) - timedelta(hours=2))
    (imported,) = receipts_in(tmp_path / "source")
    imported |= {"provenance": {"receipt_id": "synthesized"}}
    assert exit_code(fork(die_in_an_action)) == -9
    anchor(ledger, witness)
    fill_dated(ledger, minutes=-10)
    fill_dated(ledger, minutes=-20)
    with Ledger(ledger) as writer:
        writer.append(
            [Entry({k: v for k, v in imported.items() if k not in ("receipt_hash", "prior_receipt")}, b"{}")]
        )
    anchor(ledger, witness)
    late = {f.code: f.receipt_id for f in verify(ledger, witnesses=witness.key).findings if "LATE" in f.code}
    ids = [receipt["receipt_id"] for receipt in receipts_in(ledger)]
    assert late == {"INTERRUPTED_LATE": ids[3], "RECEIPT_LATE": ids[5], "IMPORT_LATE": ids[6]}
    assert section(ledger, witnesses=witness.key)["longest_wait_seconds"] in range(1190, 1800)


def test_deleting_anchors_does_not_hide_backdating(ledger, witness):
    anchor(ledger, witness)
    fill_dated(ledger, hours=-5)
    anchor(ledger, witness)
    late = "incomplete", {"RECEIPT_LATE": 1, "ANCHOR_OVERDUE": 1}
    assert check(ledger, witnesses=witness.key) == late
    write_anchors(ledger, anchors_in(ledger)[1:])
    assert check(ledger, witnesses=witness.key) == ("incomplete", {"ANCHOR_OVERDUE": 1})
    assert check(ledger, witnesses=witness.key, anchored_within=6 * 3600) == ("verified", {})
    assert section(ledger, witnesses=witness.key)["longest_wait_seconds"] > 4 * 3600
    assert check(ledger, witnesses=witness.key, anchored_within=3600) == ("incomplete", {"ANCHOR_OVERDUE": 1})
    assert check(ledger, witnesses=witness.key, witnessed=witness.data) == late


def test_a_time_in_another_zone_is_judged_by_its_instant(ledger, witness):
    receipts = receipts_in(ledger)
    ahead = (datetime.now(UTC) + timedelta(hours=3)).isoformat().replace("+00:00", "")
    receipts[1]["issued_at"], receipts[2]["issued_at"] = ahead + "+03:00", ahead + "+02:00"
    rewrite(ledger, receipts)
    sign_again(ledger, load_or_create_key())
    anchor(ledger, witness)
    findings = verify(ledger, witnesses=witness.key).findings
    assert [(f.code, f.receipt_id) for f in findings] == [("DATED_AFTER_ANCHOR", receipts[2]["receipt_id"])]


@pytest.mark.parametrize(("kept", "code"), [(3, "LEDGER_REWRITTEN"), (2, "LEDGER_ROLLED_BACK")])
def test_the_keys_holder_cannot_change_what_was_anchored(ledger, witness, cli, tmp_path, kept, code):
    anchor(ledger, witness)
    (listing := tmp_path / "list").write_text(cli("witness", "--data", witness.data, "--list").stdout)
    receipts = receipts_in(ledger)[:kept]
    receipts[0]["actor"]["id"] = "someone else"
    rewrite(ledger, receipts)
    sign_again(ledger, load_or_create_key())
    assert check(ledger) == ("failed", {code: 1})

    shutil.rmtree(ledger / "anchors")
    assert check(ledger) == ("verified", {})
    assert check(ledger, witnessed=witness.data) == check(ledger, witnessed=listing) == ("failed", {code: 1})
    done = cli("anchor", ledger, "--witness", witness.url)
    assert (done.returncode, "was not anchored" in done.stderr) == (1, True)
    assert check(ledger, witnesses=witness.key) == ("incomplete", {"NOT_ANCHORED": 1})


def test_a_dropped_replica_shows(tmp_path, witness, cli):
    for name in "ab":
        fill(tmp_path / "replicas" / name, 2)
    assert cli("anchor", tmp_path / "replicas", "--witness", witness.url).returncode == 0
    assert check(tmp_path / "replicas", witnessed=witness.data) == ("verified", {})
    done = cli("verify", tmp_path / "replicas/a", "--witnessed", witness.data, "--json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["code"]) == (1, "WITNESSED_LEDGER_MISSING")
    assert (tmp_path / "replicas/b/checkpoint").read_text().split()[0] in finding["message"]


def test_exports_and_older_copies_share_the_anchors(ledger, witness, authority, cli, tmp_path):
    assert cli("export", ledger, tmp_path / "old.zip").returncode == 0
    fill(ledger, 1)
    anchor(ledger, witness, authority)
    assert cli("export", ledger, tmp_path / "new.zip").returncode == 0
    trust = {"witnesses": witness.key, "time_authorities": authority.root, "witnessed": witness.data}
    assert check(tmp_path / "new.zip", **trust) == ("verified", {})
    assert check([tmp_path / "old.zip", tmp_path / "new.zip"], **trust) == ("verified", {})
    assert check(tmp_path / "old.zip", **trust) == ("failed", {"LEDGER_ROLLED_BACK": 1})


def test_a_proof_holds_the_first_anchors_of_its_receipt(ledger, witness, authority, cli, tmp_path):
    anchor(ledger, witness, authority)
    since = section(ledger, witnesses=witness.key)["since"]
    fill(ledger, 1)
    witness.clock.offset = 200
    anchor(ledger, witness, authority)
    fill(ledger, 1)
    proofs = [tmp_path / f"{number}.tlog-proof" for number in range(5)]
    for number in (1, 4):
        assert (
            cli("prove", ledger, receipts_in(ledger)[number]["receipt_id"], "-o", proofs[number]).returncode
            == 0
        )
    trust = {"witnesses": witness.key, "time_authorities": authority.root}
    assert check(proofs[1], **trust) == ("verified", {})
    assert section(proofs[1], **trust)["witnessed"]["since"] == since
    assert check(proofs[4], **trust) == ("incomplete", {"NOT_ANCHORED": 2})
    assert check(proofs[1], witnessed=witness.data) == ("incomplete", {"HISTORY_NOT_SHOWN": 1})

    lines = proofs[1].read_text().split("\n")
    extra = json.loads(b64decode(lines[1].split()[1]))
    for hashes, verdict in [(None, "incomplete"), ([b64encode(bytes(32)).decode()], "failed")]:
        extra["anchors"][0]["consistency"] = hashes
        lines[1] = "extra " + b64encode(json.dumps(extra).encode()).decode()
        proofs[1].write_text("\n".join(lines))
        assert check(proofs[1], witnesses=witness.key)[0] == verdict


def test_a_period_needs_only_its_own_receipts_anchored(ledger, witness, cli, tmp_path):
    fill(ledger, 6)
    anchor(ledger, witness)
    fill(ledger, 5)
    times = [receipt["issued_at"] for receipt in receipts_in(ledger)]
    for end, expected, anchored in [(7, "verified", 3), (11, "incomplete", 5)]:
        part = tmp_path / f"{end}.zip"
        assert cli("export", ledger, part, "--since", times[4], "--until", times[end]).returncode == 0
        trust = {"witnesses": witness.key, "witnessed": witness.data, "whole": False}
        assert check(part, **trust)[0] == expected
        assert [section(part, **trust)[name] for name in ("receipts", "unanchored")] == [
            anchored,
            end - 4 - anchored,
        ]


def test_anchors_reach_into_an_archive(ledger, witness, cli, tmp_path):
    anchor(ledger, witness)
    fill_dated(ledger, hours=-1)
    fill(ledger, 3)
    before = receipts_in(ledger)[-2]["issued_at"]
    assert cli("archive", ledger, "--before", before, "--to", tmp_path / "archive").returncode == 0
    anchor(ledger, witness)
    trust = {"witnesses": witness.key, "witnessed": witness.data}
    assert check(ledger, **trust)[0] == "incomplete"  # the archived receipts' dates were not read
    trust["anchored_within"] = math.inf
    assert check(ledger, **trust) == ("verified", {"RECEIPTS_ARCHIVED": 1})
    assert section(ledger, **trust)["receipts"] == 2
    assert cli("export", ledger, tmp_path / "rest.zip", "--arguments").returncode == 0
    for rest in (ledger, tmp_path / "rest.zip"):
        assert check([tmp_path / "archive", rest], **trust) == ("incomplete", {"RECEIPT_LATE": 1})
        assert section([tmp_path / "archive", rest], **trust)["receipts"] == 7


def test_a_proof_finds_its_anchor_in_a_long_file(ledger, witness, cli, tmp_path):
    for offset in range(4):
        witness.clock.offset = 70 * offset
        fill(ledger, 1)
        anchor(ledger, witness)
    write_anchors(ledger, [each for each in anchors_in(ledger) for _ in range(600)])
    proof = tmp_path / "one.tlog-proof"
    for number, receipt in enumerate(receipts_in(ledger)[3:]):
        assert cli("prove", ledger, receipt["receipt_id"], "-o", proof).returncode == 0
        (kept,) = json.loads(b64decode(proof.read_text().split()[2]))["anchors"]
        assert kept["checkpoint"].split()[1] == str(5 + number)
        assert check(proof, witnesses=witness.key) == ("verified", {})


def flipped(text, at):
    data = bytearray(b64decode(text))
    data[at] ^= 1
    return b64encode(data).decode()


def edit_cosignature(anchors, at):
    start, _, signature = anchors[0]["cosignatures"][0].rpartition(" ")
    anchors[0]["cosignatures"] = [f"{start} {flipped(signature, at)}"]


DAMAGE = {
    "an earlier time": lambda anchors: edit_cosignature(anchors, 9),
    "a wrong cosignature": lambda anchors: edit_cosignature(anchors, -1),
    "a line that is none": lambda anchors: anchors[0].update(cosignatures=["text"]),
    "a wrong stamp": lambda anchors: anchors[1].update(timestamp=flipped(anchors[1]["timestamp"], -1)),
    "a cut stamp": lambda anchors: anchors[1].update(timestamp=anchors[1]["timestamp"][:400]),
    "an empty stamp": lambda anchors: anchors[1].update(timestamp=""),
    "not base64": lambda anchors: anchors[1].update(timestamp="?"),
    "another checkpoint": lambda anchors: anchors[1].update(
        checkpoint=anchors[1]["checkpoint"].replace("\n4\n", "\n3\n")
    ),
    "another origin": lambda anchors: anchors[0].update(checkpoint="x" + anchors[0]["checkpoint"]),
    "no checkpoint": lambda anchors: anchors[0].pop("checkpoint"),
    "not an object": lambda anchors: anchors.append([]),
    "too long": lambda anchors: anchors[0].update(service="x" * 300_000),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_bad_anchor_fails_with_its_place(ledger, witness, authority, damage):
    anchor(ledger, witness, authority)
    damage(anchors := anchors_in(ledger))
    write_anchors(ledger, anchors)
    report = verify(ledger, witnesses=witness.key, time_authorities=authority.root)
    (finding,) = report.findings
    assert (report.verdict, finding.code) == ("failed", "ANCHOR_INVALID")
    assert finding.file.endswith("anchors.jsonl") and finding.line in (1, 2, 3)


@pytest.mark.filterwarnings("ignore:Parsed a serial number")
def test_no_changed_byte_of_a_stamp_crashes_or_moves_its_time(ledger, authority):

    answer, trusted = (
        authority.reply(request_timestamp(b"text").as_bytes()),
        [TimeAuthority.parse(authority.root.read_bytes())],
    )
    time, refused = TimeStamp(answer, b"text").time, 0
    for at in range(len(answer)):
        for mask in (1, 0x80):
            try:
                stamp = TimeStamp(answer[:at] + bytes([answer[at] ^ mask]) + answer[at + 1 :], b"text")
                assert stamp.signer_among(trusted) is None or stamp.time == time
            except InputError:
                refused += 1
    assert refused > len(answer)


def test_a_stamp_counts_only_over_the_ledgers_own_signature(ledger, authority):
    """Otherwise a thief could stamp a forged history in advance, and sign it after the theft."""
    anchor(ledger, authority)
    real = Note.parse((ledger / "checkpoint").read_bytes())
    unsigned = SigningKey(bytes(32)).sign_note(real.text)
    token = b64encode(authority.reply(request_timestamp(unsigned).as_bytes())).decode()
    added = [signature_line(*real.signatures[0])]
    write_anchors(ledger, [{"checkpoint": unsigned.decode(), "timestamp": token, "cosignatures": added}])
    assert check(ledger, time_authorities=authority.root) == ("incomplete", {"NOT_ANCHORED": 1})


def test_a_stamp_under_an_expired_certificate_fails(ledger, tmp_path):
    with (expired := Authority(tmp_path / "expired", valid_days=(-9, -2))).running() as server:
        anchor(ledger, server)
    assert check(ledger, time_authorities=expired.root) == ("failed", {"ANCHOR_INVALID": 1})


@pytest.mark.parametrize("time", [0, 2**63, 2**63 - 1])
def test_extreme_times_in_a_cosignature(ledger, time):
    cosigner, note = Cosigner("w", bytes(32)), (ledger / "checkpoint").read_bytes()
    (ledger / "checkpoint").write_bytes(note + cosigner.cosign(Note.parse(note), time).encode() + b"\n")
    expected = ("verified", {}) if time == 2**63 - 1 else ("failed", {"ANCHOR_INVALID": 1})
    assert check(ledger, witnesses=str(cosigner.key), anchored_within=math.inf) == expected


def test_an_ml_dsa_cosignature_on_the_checkpoint_itself_counts(ledger):
    private, time = MLDSA44PrivateKey.generate(), int(datetime.now(UTC).timestamp()).to_bytes(8)
    key = WitnessKey("pq.example", b"\6", private.public_key().public_bytes_raw())
    origin, size, root = (note := (ledger / "checkpoint").read_bytes()).split()[:3]
    message = b"subtree/v1\n\0\x0apq.example" + time + bytes([len(origin)]) + origin
    message += bytes(8) + int(size).to_bytes(8) + b64decode(root)
    for signed, expected in [(message, "verified"), (message + b"x", "failed")]:
        line = signature_line(key.name, key.id + time + private.sign(signed))
        (ledger / "checkpoint").write_bytes(note + line.encode() + b"\n")
        assert check(ledger, witnesses=str(key))[0] == expected


def test_resaved_and_torn_files_of_anchors_still_serve(ledger, witness, authority):
    anchor(ledger, witness, authority)
    file, trust = (
        ledger / "anchors/anchors.jsonl",
        {"witnesses": witness.key, "time_authorities": authority.root},
    )
    authority.root.write_bytes(b"\xef\xbb\xbf" + authority.root.read_bytes().replace(b"\n", b"\r\n"))
    whole = file.read_bytes()
    for data in (b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n\r\n"), whole.rstrip(), whole + whole[:50]):
        file.write_bytes(data)
        assert check(ledger, **trust) == ("verified", {})
        anchor(ledger, witness)
        assert check(ledger, **trust) == ("verified", {})


def test_a_bare_log_cannot_meet_a_demand_for_anchors(ledger, witness, tmp_path):
    shutil.copy(ledger / "receipts.jsonl", tmp_path / "bare.jsonl")
    assert check(tmp_path / "bare.jsonl", witnesses=witness.key) == ("failed", {"CHECKPOINT_MISSING": 1})


def test_bad_trust_is_refused_with_its_cause(ledger, witness, authority, cli, tmp_path):
    anchor(ledger, witness)
    (tmp_path / "cut").write_bytes(next((witness.data / "ledgers").iterdir()).read_bytes()[:-9])
    (tmp_path / "empty").touch()
    for options, cause in [
        (["--witness", load_or_create_key().verifier], "is not a witness's key"),
        (["--quorum", "1"], "number of witnesses, 0"),
        (["--anchored-within", "5"], "needs a trusted witness"),
        (["--time-authority", ledger / "checkpoint"], "no certificate in PEM form"),
        (["--time-authority", authority.root.with_name("signer.pem")], "lacks the authority's root"),
        (["--witnessed", tmp_path / "cut"], "cut:1: not a line of a witness's list"),
        (["--witnessed", tmp_path / "empty"], "lists no ledger"),
        (["--witnessed", tmp_path / "absent"], "No such file"),
    ]:
        done = cli("verify", ledger, *options)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


sightings = st.lists(st.builds(Sighting, st.integers(0, 6), st.integers(1, 9)), max_size=5)


@given(st.lists(sightings, max_size=4), st.integers(1, 3), sightings)
def test_the_times_of_each_leaf_follow_their_definition(witnesses, quorum, stamps):
    times = AnchorTimes.of(dict(enumerate(witnesses)), quorum, stamps)

    def vouch(fits):
        return any(map(fits, stamps)) or sum(any(map(fits, seen)) for seen in witnesses) >= quorum

    for index in range(8):
        present = [t for t in range(11) if vouch(lambda s, t=t, i=index: s.size > i and s.time <= t)]
        absent = [t for t in range(11) if vouch(lambda s, t=t, i=index: s.size <= i and s.time >= t)]
        assert times.anchored_at(index) == min(present, default=None)
        assert times.absent_at(index) == max(absent, default=None)
        assert (index < times.size_before(5)) == (min(present, default=5) < 5)
