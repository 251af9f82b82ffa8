"""Private values and secrets, from the call to the verdict."""

import json
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Secret, SecretBytes, SecretStr

from agentboundary import Boundary, InputError, check_conformance, compute_arguments_hash, verify
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.markers import SEALED, SECRET, make_marker
from agentboundary.receipt.sealing import Privacy, seal
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.capture.evidence import waiting
from tests.ledger.customers import (
    POLICIES,
    act,
    arguments_of,
    describe,
    edit_lines,
    holding,
    lines_of,
    outcome,
)
from tests.ledger.support import receipts_in

ID = "01900000-0000-8000-8000-000000000000"


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


def test_a_private_value_is_sealed_and_still_judged_and_passed_on(ledger):
    with Boundary(ledger, POLICIES) as boundary:

        @boundary.action("shop.refund", system="shop", private=["amount", "cards.number"])
        def refund(amount, cards):
            return amount, cards

        cards = [{"number": "4242", "brand": "visa"}]
        assert refund(5, cards) == refund(5, cards) == (5, cards)
        assert (
            boundary.judge(describe(boundary, "shop.refund", "ann", ["amount"], amount=500)).decision
            == "escalate"
        )
    (first, second), receipts = lines_of(ledger), receipts_in(ledger)
    assert first["arguments"]["cards"][0]["brand"] == "visa"
    assert sorted(first["openings"].values(), key=str) == ["4242", 5]
    assert first["arguments"]["amount"] != second["arguments"]["amount"]
    assert receipts[0]["arguments_hash"] == compute_arguments_hash(first["arguments"])
    assert outcome(ledger) == outcome(ledger, policies=POLICIES) == ("verified", 4, set())
    context = {"policies": POLICIES, "arguments": first["arguments"], "level": 4, "prior_receipt_ids": []}
    link = receipts[0]["prior_receipt"]
    context["prior_receipt_hashes"] = {link["receipt_id"]: link["receipt_hash"]}
    assert check_conformance(receipts[0], openings=first["openings"], **context) == []
    assert [finding.code for finding in check_conformance(receipts[0], **context)] == ["NOT_CHECKED"]


@pytest.mark.parametrize("private", [["emial"], ["email."], ["email[0]"], ["email,name"], [3]])
def test_a_path_that_could_seal_nothing_is_refused(ledger, private):
    with Boundary(ledger, POLICIES) as boundary, pytest.raises(InputError):
        boundary.action("mail.send", system="mail", private=private)(lambda email: None)


def test_secrets_are_stored_nowhere_even_inside_a_private_value(ledger):
    arguments = {
        "amount": 1,
        "login": {"user": "ann", "password": "hush-1"},
        "typed": [SecretStr("hush-2"), SecretBytes(b"hush-3"), Secret[dict]({"pin": "hush-4"})],
        "url": "postgres://ann:hush-5@db/shop",
        "token": "shown-6",
    }
    where = {"system": "postgres://ann:hush-7@db", "resource_id": "https://example.test/?api_key=hush-8"}
    with Boundary(ledger, POLICIES) as boundary:

        def function(**given):
            assert holding("hush-", ledger) == []
            return given

        options = {"private": ["login"], "not_secret": ["token"]}
        assert boundary.call("shop.refund", function, arguments, **options, **where) == arguments
        assert holding("hush-", ledger) == []
    [line] = lines_of(ledger)
    assert line["arguments"]["token"] == "shown-6" and line["arguments"]["url"].endswith("]@db/shop")
    assert [value["user"] for value in line["openings"].values()] == ["ann"]
    assert outcome(ledger, policies=POLICIES) == ("verified", 4, set())
    assert verify(ledger).not_checked == []


@pytest.mark.parametrize("rotates", [False, True])
def test_a_resumed_action_has_its_true_values_and_keeps_its_approval(ledger, cli, rotates):
    seen = []

    def approver(request):
        seen.append(request.arguments)
        return request.approve("user:bo")

    with Boundary(ledger, POLICIES, approver=approver) as boundary:
        action = describe(boundary, "k8s.deploy", "ann", password="hush", pin=SecretStr("hush"))
        boundary.detach(boundary.begin(action), "job")
    assert holding("hush", ledger) == []
    if rotates:
        assert cli("key", "rotate").returncode == 0
    with Boundary(ledger, POLICIES, approver=approver) as boundary, boundary.resume("job") as attempt:
        assert seen == [attempt.action.arguments] == [arguments_of("ann", password="hush", pin="hush")]
    assert holding("hush", ledger) == []
    assert outcome(ledger) == ("verified", 4, set())


def test_other_arguments_at_resume_are_sealed_as_the_first_were(ledger):
    with Boundary(ledger, POLICIES) as boundary:
        boundary.detach(boundary.judge(describe(boundary, "shop.refund", "ann")), "job")
        with boundary.resume("job", describe(boundary, "shop.refund", "bob", private=())):
            pass
    assert "bob" not in str(lines_of(ledger)[0]["arguments"])


def test_an_approver_in_the_terminal_sees_the_true_values_which_the_hash_binds(ledger, cli):
    with Boundary(ledger, POLICIES, approval_timeout=60) as boundary:
        action = describe(boundary, "k8s.deploy", "ann", password="hush")
        thread = threading.Thread(target=lambda: boundary.begin(action).finish())
        thread.start()
        request = WaitingRoom().listing(*waiting(1))
        assert holding("hush", ledger) == []
        assert '"password": "hush"' in cli("approvals", "list").stdout
        with pytest.raises(InputError, match="other arguments"):
            ApprovalRequest.from_json(request | {"arguments": arguments_of("ann", password="other")})
        assert cli("approvals", "approve", request["id"]).returncode == 0
        thread.join()
    assert holding("hush", ledger) == WaitingRoom().waiting() == []
    assert receipts_in(ledger)[0]["execution"]["status"] == "success"
    assert outcome(ledger)[:2] == ("verified", 4)


def test_an_interrupted_action_keeps_its_openings_and_no_secret(ledger):
    script = (
        "import os, sys\nfrom agentboundary import Boundary\nfrom tests.ledger.customers import *\n"
        "boundary = Boundary(sys.argv[1], POLICIES)\n"
        "boundary.begin(describe(boundary, 'mail.send', 'ann', password='hush'))\nos._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, ledger], check=True)
    assert holding("hush", ledger) == []
    act(ledger)
    assert len(receipts_in(ledger)) == 1 and outcome(ledger) == ("verified", 4, set())


def test_text_that_looks_sealed_is_judged_as_the_text_that_it_is(ledger):
    act(ledger, "ann")
    copied = lines_of(ledger)[0]["arguments"]["customer"]["email"]
    with Boundary(ledger, POLICIES) as boundary:
        action = boundary.describe("mail.send", {"customer": {"email": copied}}, system="mail")
        boundary.begin(action).finish()
        attempt = boundary.judge(action)
        boundary.detach(attempt, "job")
        crafted = {"customer": {"email": make_marker(attempt.id, SECRET, "0" * 64)}}
        with boundary.resume("job", boundary.describe("mail.send", crafted, system="mail")) as resumed:
            assert resumed.action.arguments == crafted
    assert lines_of(ledger)[1]["arguments"] == {"customer": {"email": copied}}
    assert outcome(ledger, policies=POLICIES) == ("verified", 4, set())


PIECES = st.sampled_from(
    ["a", " ", "[se", "password=", "x1y2z3", *(make_marker(ID, kind, "1" * 64) for kind in (SEALED, SECRET))]
)
NAMES = st.sampled_from(["a", "b", "a.b", "password", "name", "value"])
VALUES = st.recursive(
    st.none() | st.integers() | st.lists(PIECES, max_size=4).map("".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
)


@given(VALUES, st.lists(st.sampled_from(["a", "a.b", "*", "*.*", "b.0", "password"]), max_size=3))
def test_sealed_arguments_always_open_to_what_they_were(arguments, private):
    canonical = canonical_json(arguments)
    sealed = seal(ID, canonical, Privacy.of(private))
    assert sealed is None or sealed.true_arguments(ID) == canonical


def test_an_edited_or_added_opening_fails(ledger):
    act(ledger, "ann", "bob")

    def forge(lines):
        lines[0]["openings"][min(lines[0]["openings"])] = "eve@example.test"
        lines[1]["openings"]["0" * 32] = "more"

    edit_lines(ledger, forge)
    report = verify(ledger)
    assert (report.verdict, report.counts) == (
        "failed",
        {"LEVEL_3_OPENING_MISMATCH": 2, "DECISION_NOT_CHECKED": 2},
    )


def test_a_second_line_cannot_show_another_opening(ledger):
    act(ledger, "ann")
    edit_lines(ledger, lambda lines: lines.append(json.loads(json.dumps(lines[0]).replace("ann@", "eve@"))))
    assert outcome(ledger)[::2] == ("failed", {"LEVEL_3_OPENING_MISMATCH", "DECISION_NOT_CHECKED"})


@pytest.mark.parametrize(
    "remove", [lambda line: line.pop("openings"), lambda line: line.update(openings=None)]
)
def test_taking_out_some_openings_is_incomplete(ledger, remove):
    act(ledger, "ann", "bob")
    edit_lines(ledger, lambda lines: remove(lines[0]))
    assert outcome(ledger)[::2] == ("incomplete", {"OPENING_MISSING"})


@pytest.mark.parametrize("capability", ["shop.refund", "mail.send"])
@pytest.mark.parametrize("kind", ["export", "prove"])
def test_exports_and_proofs_leave_openings_out_unless_asked(ledger, tmp_path, cli, kind, capability):
    [receipt_id] = act(ledger, "ann", capability=capability)

    def written(option):
        out = tmp_path / (option + (".zip" if kind == "export" else ".tlog-proof"))
        assert (
            cli(kind, ledger, *([out] if kind == "export" else [receipt_id, "-o", out]), option).returncode
            == 0
        )
        return out

    closed, opened = written("--arguments"), written("--openings")
    assert outcome(opened, policies=POLICIES) == outcome(closed, opened) == ("verified", 4, set())
    assert "sealed values: they are withheld (1 receipt)" in verify(closed).not_checked
    if capability == "shop.refund":
        assert outcome(closed) == outcome(closed, policies=POLICIES) == ("verified", 4, set())
    else:
        assert outcome(closed) == ("verified", 3, {"DECISION_NOT_CHECKED"})
        assert outcome(closed, policies=POLICIES) == ("incomplete", 3, {"POLICIES_NOT_APPLIED"})


def test_a_decision_that_the_visible_values_disprove_fails_without_the_openings(ledger, tmp_path, cli):
    act(ledger, "ann", amount=50)
    cli("export", ledger, tmp_path / "out.zip", "--arguments")
    assert holding("ann@", tmp_path / "out.zip") == []
    stricter = [POLICIES[2] | {"limit": {"field": "amount", "max": 10}}]
    assert outcome(tmp_path / "out.zip", policies=stricter)[::2] == (
        "failed",
        {"LEVEL_4_POLICY_DECISION_MISMATCH"},
    )
