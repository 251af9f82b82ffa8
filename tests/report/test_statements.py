"""What a page states is true of the evidence, however that was tampered with."""

import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agentboundary.verifier
from agentboundary import Boundary, verify
from agentboundary.agent.summary import AgentSummary
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.writer import Ledger
from agentboundary.report.claims import claims_of
from agentboundary.report.codes import Topic, wording_of
from agentboundary.tlog.signing import SigningKey
from agentboundary.verifier.findings import Finding
from agentboundary.verifier.result import Report
from tests.anchoring.support import anchor, running_witness
from tests.ledger.years import action, archive, day, id_of, write
from tests.query import support as asked
from tests.receipt.samples import APPROVAL, POLICY, edited, json_lines, make_chain, rehashed
from tests.report.pages import report_on

COUNT = 8
OF_RECEIPTS = {"well-formed", "hashes", "arguments", "decisions", "denials", "approvals"}
OF_A_LEDGER = {"signature", "unchanged", "complete"} | OF_RECEIPTS
MISCONDUCT = {
    "denials": {"policy.decision": "deny"},
    "approvals": {"policy.decision": "escalate"},
    "decisions": {"policy.name": "another"},
}
"""What the key's own holder may sign, by the statement that it makes false."""
TAMPERINGS = [
    "edit",
    "rehash",
    "rename",
    "relink",
    "rewrite",
    "delete",
    "swap",
    "garble",
    "invalidate",
    "repeat",
]


def tampered(receipts, how, at):
    """The receipts with one changed. Line 1 of a ledger, at index 0, is its record of the policies."""
    receipts, change = list(receipts), {"actor.id": "agent:other"}
    if not isinstance(receipts[at], dict):
        return receipts
    match how:
        case "edit":
            receipts[at] = edited(receipts[at], change)
        case "rehash" | "rewrite":
            receipts[at] = rehashed(receipts[at], change)
        case "rename":
            receipts[at] = rehashed(receipts[at], {"receipt_id": id_of(1000 + at)})
        case "relink":
            receipts[at] = rehashed(
                receipts[at], {"prior_receipt": {"receipt_id": id_of(at - 2), "receipt_hash": "ab" * 32}}
            )
        case "invalidate":
            receipts[at] = edited(receipts[at], {"execution.status": "fine"})
        case "garble":
            receipts[at] = "garbage"
        case "delete":
            del receipts[at]
        case "swap":
            receipts[at - 1], receipts[at] = receipts[at], receipts[at - 1]
        case "repeat":
            receipts.insert(at, receipts[at])
    for later in range(at + 1, len(receipts)) if how == "rewrite" else ():
        if isinstance(prior := receipts[later - 1], dict) and "prior_receipt" in receipts[later]:
            receipts[later] = rehashed(receipts[later], {"prior_receipt.receipt_hash": prior["receipt_hash"]})
    return receipts


@pytest.fixture
def signed(tmp_path):
    """Gives the folder and receipts of a ledger in which the third action is that misconduct, if any."""
    made = {}

    def ledger(misconduct=None):
        if misconduct not in made:
            with Ledger(path := tmp_path / f"ledger-{misconduct}") as writer:
                writer.add_policies([POLICY])
                writer.append(action(n, MISCONDUCT.get(misconduct) if n == 2 else None) for n in range(COUNT))
            made[misconduct] = (
                path,
                list(map(json.loads, (path / "receipts.jsonl").read_bytes().splitlines())),
            )
        return made[misconduct]

    return ledger


@settings(max_examples=250)
@given(
    misconduct=st.sampled_from([None, None, *MISCONDUCT]),
    changes=st.lists(st.tuples(st.sampled_from(TAMPERINGS), st.integers(2, COUNT - 2)), max_size=3),
    form=st.sampled_from(["trusted", "trusted", "untrusted", "bare", "with another"]),
)
def test_nothing_false_is_stated_and_nobody_innocent_is_marked(signed, tmp_path, misconduct, changes, form):
    ledger, original = signed(misconduct)
    receipts = original
    for how, at in changes:
        receipts = tampered(receipts, how, at)
    (ledger / "receipts.jsonl").write_bytes(json_lines(receipts))
    if not (other := tmp_path / "other").exists():
        write(other, range(20, 22))
    paths = {"bare": [ledger / "receipts.jsonl"], "with another": [ledger, other]}.get(form, [ledger])
    with pytest.MonkeyPatch.context() as patch:
        if form == "untrusted":
            patch.setenv("XDG_CONFIG_HOME", str(tmp_path / "stranger"))
        page = report_on(*paths, jobs=1)

    is_trusted = form in ("trusted", "with another")
    assert ("signature" in page.shown) == is_trusted
    assert ("unchanged" in page.shown) == (is_trusted and receipts == original)
    assert ("complete" in page.shown) == ("unchanged" in page.shown)
    if is_trusted and receipts == original:
        assert (page.shown == OF_A_LEDGER) == (misconduct is None)
    if misconduct and any(isinstance(one, dict) and one["receipt_id"] == id_of(2) for one in receipts):
        assert misconduct not in page.shown
    if page.report.verdict == "failed":
        assert any(claim["state"] == "refuted" for claim in page.claims.values())
    else:
        assert not any(claim["state"] == "refuted" for claim in page.claims.values())
    assert all(claim["reason"] for claim in page.claims.values() if claim["state"] != "shown")

    assert sum(row["is_action"] for row in page.rows) == page.report.receipts
    assert not any(receipts[line - 1] in original for line in page.lines_marked("changed"))
    keys = {row["key"] for row in page.rows}
    for kind in page.summary["findings"]:
        for finding in kind["findings"] if kind["gravity"] == "fail" else ():
            assert kind["advice"] and {lead["key"] for lead in finding["leads"]} <= keys
            assert finding["leads"] or re.search("Ask for|are named under", finding["explanation"]), finding


@pytest.mark.parametrize(
    ("how", "at", "changed", "words"),
    [
        ("edit", 4, {5}, ""),
        ("edit", 0, {1}, ""),
        ("rehash", 4, {5}, f"Receipt {id_of(3)} is the one that was changed"),
        ("rename", 4, {5}, f"Receipt {id_of(3)} is the one that was changed"),
        ("relink", 4, {5}, "The link itself"),
        ("delete", 4, set(), f"One receipt was removed: ask for {id_of(3)}"),
        ("rewrite", 4, set(), "cannot be told"),
        ("rehash", COUNT, set(), "cannot be told"),
        ("delete", COUNT, set(), "cannot be told"),
        ("swap", 4, set(), "cannot be told"),
    ],
)
def test_a_finding_leads_to_the_changed_receipt_or_says_that_it_cannot(signed, how, at, changed, words):
    ledger, receipts = signed()
    (ledger / "receipts.jsonl").write_bytes(json_lines(tampered(receipts, how, at)))
    page = report_on(ledger)
    assert page.lines_marked("changed", "suspect") == changed
    assert any(words in finding["explanation"] for finding in page.findings())


def test_a_forger_cannot_pin_a_rewrite_on_an_earlier_receipt(signed):
    ledger, receipts = signed()
    (ledger / "receipts.jsonl").write_bytes(
        json_lines(tampered(tampered(receipts, "relink", 4), "rewrite", 4))
    )
    page = report_on(ledger)
    assert (page.lines_marked("changed"), page.lines_marked("suspect")) == (set(), {4})
    assert "No trusted signature settles" in page.findings("LEVEL_4_BROKEN_CHAIN")[0]["explanation"]


def test_a_finding_tells_apart_the_receipts_on_one_line_and_the_copies_of_one(signed, tmp_path):
    (tmp_path / "array.json").write_text(json.dumps(tampered(chain := make_chain(5), "rehash", 2)))
    rows = report_on(tmp_path / "array.json").rows
    assert [row["id"] for row in rows if row["mark"] == "suspect"] == [chain[2]["receipt_id"]]

    ledger, receipts = signed()
    copy = shutil.copytree(ledger, tmp_path / "copy")
    (copy / "receipts.jsonl").write_bytes(json_lines(tampered(receipts, "edit", 4)))
    for paths in ((ledger, copy), (copy, ledger)):
        [row] = [row for row in report_on(*paths).rows if row["mark"] == "changed"]
        assert (row["file"], row["actor"]) == (str(copy / "receipts.jsonl"), "agent:other")


def test_each_kind_of_input_shows_what_it_can(cli, tmp_path):
    def shown(*paths, **options):
        return report_on(*paths, **options).shown

    write(ledger := tmp_path / "ledger", range(3))
    kept = shutil.copy(ledger / "checkpoint", tmp_path / "kept")
    write(ledger, range(3, 6))
    cli("export", ledger, plain := tmp_path / "plain.zip")
    cli(
        "export",
        ledger,
        period := tmp_path / "period.zip",
        "--arguments",
        "--since",
        day(2),
        "--until",
        day(4),
    )
    cli("prove", ledger, id_of(1), "--arguments", "-o", proof := tmp_path / "one.tlog-proof")
    cli("prove", ledger, "--since", kept, "-o", growth := tmp_path / "growth.tlog-proof")
    (bare := tmp_path / "bare.jsonl").write_bytes(json_lines(make_chain(2, {1: {"approval": APPROVAL}})))
    (empty := tmp_path / "empty.jsonl").touch()

    assert shown(ledger) == shown(ledger, plain, proof) == OF_A_LEDGER
    assert shown(ledger, since=kept) == OF_A_LEDGER | {"earlier"}
    assert shown(plain) == OF_A_LEDGER - {"arguments", "decisions", "approvals"}
    assert shown(period) == shown(period, whole=False) == shown(proof) == OF_A_LEDGER - {"complete"}
    assert shown(growth, since=kept) == {"signature", "earlier"}
    assert shown(bare) == {"well-formed", "hashes", "denials"}
    assert shown(bare, ledger) == {"signature", "well-formed", "hashes", "denials"}
    assert shown(empty) == set()

    with running_witness(tmp_path / "witness") as witness:
        with Boundary(live := tmp_path / "live", [POLICY]) as boundary:
            boundary.action("stripe.refund", system="payments")(lambda amount_cents: None)(5)
        anchor(live, witness)
    assert shown(live) == OF_A_LEDGER
    page = report_on(live, witnesses=witness.key)
    assert page.shown == OF_A_LEDGER | {"time"}
    assert page.summary["time_vouchers"] == [[witness.key.partition("+")[0], "Cosigned 1 receipt"]]
    assert "time" not in shown(live, ledger, witnesses=witness.key)

    archive(ledger, 2, cold := tmp_path / "cold")
    assert (shown(ledger), shown(ledger, cold)) == (OF_A_LEDGER - {"complete"}, OF_A_LEDGER)
    assert len(report_on(ledger, cold).rows) == 6
    cli("erase", ledger, id_of(4), "--reason", "asked")
    assert shown(ledger, cold) == OF_A_LEDGER - {"arguments", "decisions", "approvals"}


def test_a_decision_on_a_withheld_value_is_not_shown(cli, tmp_path):
    with Boundary(ledger := tmp_path / "ledger", [POLICY]) as boundary:
        boundary.action("stripe.refund", system="payments", private=["amount_cents"])(
            lambda amount_cents: None
        )(5)
    cli("export", ledger, sealed := tmp_path / "sealed.zip", "--arguments")
    assert report_on(ledger).shown == OF_A_LEDGER
    assert report_on(sealed).shown == OF_A_LEDGER - {"decisions", "approvals"}


def test_an_accepted_finding_still_rules_out_its_statement(signed, tmp_path):
    ledger, receipts = signed("approvals")
    accepted = [
        {"code": one.code, "message": one.message, "reason": "Ticket 7"}
        | {name: receipts[3][name] for name in ("receipt_id", "receipt_hash")}
        for one in report_on(ledger).report.findings
    ]
    keys = [{"key": str(load_or_create_key().verifier), "owner": "Payments"}]
    (tmp_path / "trust.json").write_text(json.dumps({"keys": keys, "accepted": accepted}))
    page = report_on(ledger, trust=tmp_path / "trust.json")
    assert (page.summary["verdict"], page.claims["approvals"]["state"]) == ("verified", "refuted")


def test_a_stolen_key_is_not_presented_as_trusted(signed, tmp_path):
    ledger, key = signed()[0], str(load_or_create_key().verifier)
    trust = {"keys": [{"key": key, "owner": "Payments"}], "stolen_keys": [{"key": key, "since": day(0)}]}
    (tmp_path / "trust.json").write_text(json.dumps(trust))
    page = report_on(ledger, trust=tmp_path / "trust.json")
    assert page.summary["signers"][0][0] == "Payments (in doubt)"
    assert not page.shown & {"signature", "unchanged", "complete"}


def test_a_call_that_may_have_run_unapproved_leaves_approvals_open(tmp_path):
    policies = [{"name": "ask", "version": "1", "rule": "require-approval", "capabilities": ["pay"]}]
    for code, outcome, state in (("cancelled", "blocked", "shown"), ("outcome-unknown", "unknown", "open")):
        ending = {"status": "blocked", "error_code": code, "completed_at": "2026-06-01T00:00:00Z"}
        judged = {"name": "ask", "version": "1", "decision": "require-approval"}
        with Ledger(tmp_path / code) as ledger:
            ledger.add_policies(policies)
            tool = {"name": "pay", "capability": "pay"}
            ledger.append([asked.action(0, {}, tool=tool, policy=judged, execution=ending)])
        page = report_on(tmp_path / code)
        assert (page.report.verdict, page.rows[0]["outcome"]) == ("verified", outcome)
        assert page.claims["approvals"]["state"] == state
        (summary := AgentSummary("agent")).count([json.loads(page.rows[0]["text"])])
        assert outcome in summary.calls and bool(summary.blocked) == (outcome == "blocked")


def test_a_mix_of_keys_is_called_a_mix(tmp_path, cli):
    own, cold = asked.refunds(tmp_path / "own", range(20)), tmp_path / "cold"
    with Ledger(foreign := tmp_path / "foreign", signer=SigningKey(bytes(32))) as ledger:
        ledger.add_policies([asked.POLICY])
        ledger.append([asked.action(30, {})])
    (bare := tmp_path / "bare.jsonl").write_bytes(
        (asked.refunds(tmp_path / "third", [40]) / "receipts.jsonl").read_bytes()
    )
    for other in (foreign, bare):
        assert "a key that you trust signed only some" in verify([own, other]).meaning
    assert "only some of these receipts are signed, and not by" in verify([foreign, bare]).meaning
    assert cli("archive", own, "--before", "2026-06-01T00:10:00Z", "--to", cold).returncode == 0
    assert verify([own, foreign]).meaning == (
        "No check failed, but a key that you trust signed only some of these receipts, so a rewrite or a cut tail "
        "cannot be ruled out. Nothing is shown about the rest, of which 10 receipts went to an archive "
        "that is not here."
    )


def test_every_code_has_its_words_and_an_unknown_one_shows_nothing():
    sources = "".join(path.read_text() for path in Path(agentboundary.verifier.__file__).parent.glob("*.py"))
    codes = set(re.findall(r'"([A-Z]+(?:_[A-Z0-9]+)+)"', sources))
    assert len(codes) > 70 and [code for code in codes if wording_of(code).topic is Topic.UNKNOWN] == []
    report = Report("failed", 1, 3, "pinned", [], [Finding("NEW", "fail", "")], {"NEW": 1})
    assert "shown" not in {claim.state for claim in claims_of(report)}
