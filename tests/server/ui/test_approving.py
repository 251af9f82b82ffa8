"""An approver's work in Chromium, with its virtual authenticator."""

import re
import textwrap
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from agentboundary import ActionBlocked, ApprovalPending, Boundary, verify
from agentboundary.runtime.waiting_room import WaitingRoom
from tests.browser import PHONE
from tests.server.recorder.support import APPROVERS, CLIENTS, Recorder
from tests.server.support import wait_until
from tests.server.ui.support import (
    HOSTILE,
    assert_fits_a_phone,
    assert_only_text,
    enrol,
    press,
    running_ui,
)

LONG = "x" * 5000 + " the end"


def policy(name, version, approvers, capability):
    head = f"- name: {name}\n  version: {version}\n  description: Large ones need a second look.\n  rule: allow\n"
    head += f"  capabilities: [{capability}]\n  limit: {{field: amount, max: 100}}\n"
    return head + textwrap.indent(approvers.strip(), "  ") + "\n"


def policies(approvers, version=1):
    others = policy("payroll", 1, 'approvers: [{id: "user:bob"}]', "pay.salary")
    return f"policies:\n{policy('refunds', version, approvers, 'pay.refund')}{others}"


def submit(boundary, key, capability="pay.refund", **arguments):
    """Returns the action's id while it waits, and None once it has run."""
    action = boundary.describe(
        capability, {"amount": 500, **arguments}, system="bank", on_behalf_of="user:cy"
    )
    try:
        with boundary.submit(action, key):
            return None
    except ApprovalPending as pending:
        return pending.receipt_id


def open_action(page, action_id):
    page.evaluate("id => { location.hash = `view=approvals&action=${id}` }", action_id)
    expect(page.locator("#request")).to_contain_text(action_id)


def test_an_approver_enrols_reads_and_signs_and_the_evidence_verifies(tmp_path, open_page):
    file, ledger = tmp_path / "policies.yaml", tmp_path / "ledger"
    with running_ui("--as", "user:alice") as ui:
        page = open_page(ui.file)
        expect(page.get_by_text("Nothing waits for you")).to_be_visible()
        assert ui.token not in page.url
        lines, outcome = enrol(page), page.locator("#outcome")
        file.write_text(policies(lines))
        tricky = {"memo": HOSTILE, "to": "acct\u202e123\u200b\x1b[2K\U000e0041", "long": LONG, "text": "5"}
        with Boundary(ledger, file, actor="agent:shop") as boundary:
            first = submit(boundary, "first", **tricky)
            second, third, fourth = (submit(boundary, key) for key in ("second", "third", "fourth"))
            submit(boundary, "salary", "pay.salary")
        expect(page.locator("#queue li")).to_have_count(4)

        page.locator("#queue button").first.click()
        shown = page.locator("#request")
        for text in (first, "agent:shop", "user:cy", "Large ones need a second look.", "Look closely"):
            expect(shown).to_contain_text(text)
        expect(shown.locator(".notice").first).to_contain_text(re.compile("amount.*100"))
        for text in (LONG, r"acct\u202e123\u200b\u001b[2K\u{e0041}", '"5"'):
            expect(page.locator("#arguments")).to_contain_text(text)
        assert_only_text(page)
        assert_fits_a_phone(page)
        page.get_by_label("A note").fill("parcel lost")
        press(page, "Approve")
        expect(outcome).to_contain_text("approved pay.refund. It may now run, once. Your answer is signed")

        open_action(page, second)
        page.get_by_label("A note").fill("paid last week")
        press(page, "Refuse")
        expect(outcome).to_contain_text("refused pay.refund. It will not run. Your answer is signed")

        # Another device's passkey, and no passkey, are both refused.
        stranger = open_page(ui.link("approvals"))
        enrol(stranger)
        open_action(stranger, third)
        press(stranger, "Approve")
        expect(stranger.get_by_role("alert")).to_contain_text("not one that the policy lists for you")
        stance = {"id": third, "shown": ui.post("approval", {"id": third}).json()["shown"], "approve": True}
        assert "is not signed" in ui.post("approval/answer", stance).json()["message"]

        open_action(page, third)
        with Boundary(ledger, file, actor="agent:shop") as boundary:
            boundary.answer(
                "third", next(w for w in boundary.waiting() if w.id == third).request.refuse("no")
            )
        press(page, "Approve")
        expect(outcome).to_contain_text("no longer waits for you")

        open_action(page, fourth)
        with Boundary(ledger, file, actor="agent:shop") as boundary:
            assert submit(boundary, "first", **tricky) is None
            with pytest.raises(ActionBlocked, match="paid last week"):
                submit(boundary, "second")
        (later := tmp_path / "later.yaml").write_text(policies(lines, version=2))
        with Boundary(ledger, later, actor="agent:shop") as boundary:
            assert submit(boundary, "fourth") == fourth
        press(page, "Approve")
        expect(outcome).to_contain_text("changed after it was shown")
        expect(shown).to_contain_text("refunds, version 2")
        assert WaitingRoom().listing(fourth)["approved_by"] == []

        # An action whose process waits.
        with Boundary(ledger, later, actor="agent:shop") as boundary, ThreadPoolExecutor() as pool:
            call = pool.submit(
                boundary.call, "pay.refund", lambda amount: "paid", {"amount": 900}, system="bank"
            )
            expect(page.locator("#queue li")).to_have_count(2)
            open_action(page, WaitingRoom().waiting("user:alice")[-1]["id"])
            press(page, "Approve")
            assert call.result(60) == "paid"

    (trust := tmp_path / "trust.yaml").write_text(
        f'keys: [{{key: "{boundary.verifier_key}", owner: Shop}}]\n{lines}'
    )
    report = verify(ledger, trust=trust).to_json()
    assert (report["verdict"], report["level"]) == ("verified", 4), report["findings"]
    assert (report["approvals"]["pinned"], report["approvals"]["claimed"], report["refusals"]["pinned"]) == (
        2,
        0,
        1,
    )


def test_a_recorder_that_cannot_write_does_not_show_an_approver_its_paths():
    with Recorder("--http", "0", policies=policies('approvers: [{id: "user:alice"}]')) as recorder:
        address = re.search(r"http://127.0.0.1:\d+", recorder.log)[0]
        headers = {"authorization": f"Bearer {APPROVERS['user:alice']}"}
        with recorder.boundary() as boundary, httpx.Client(headers=headers, trust_env=False) as http:
            request = {"id": submit(boundary, "refund")}
            shown = http.post(f"{address}/approvals/api/approval", json=request).json()["shown"]
            (recorder.ledger / "receipts.jsonl").write_text("")
            refusal = request | {"shown": shown, "approve": False}
            said = http.post(f"{address}/approvals/api/approval/answer", json=refusal).text
        assert "<ledger>" in said and str(recorder.folder) not in said


def test_a_recorder_serves_each_approver_only_their_own(open_page):
    with Recorder("--http", "0", policies=policies('approvers: [{id: "user:alice"}]')) as recorder:
        address = "http://localhost:" + re.search(r"http://127.0.0.1:(\d+)", recorder.log)[1]
        page = open_page(address, viewport=PHONE)
        page.get_by_label("Your token").fill(CLIENTS["service:shop"])
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("not the token of one of this recorder's approvers")
        page.get_by_label("Your token").fill(APPROVERS["user:alice"])
        press(page, "Sign in")
        lines = enrol(page)

        # The policy has no key. The auditor's trust file alone does.
        with recorder.boundary() as boundary:
            refund, salary = submit(boundary, "refund"), submit(boundary, "salary", "pay.salary")
            expect(page.locator("#queue li")).to_have_count(1)

            def post(name, approver, **request):
                headers = {"authorization": f"Bearer {APPROVERS[approver]}"}
                return httpx.post(
                    f"{address}/approvals/api/{name}", json=request, headers=headers, trust_env=False
                )

            bobs = post("approval", "user:bob", id=salary).json()
            assert str(recorder.folder) not in str(bobs)
            stance = {"id": salary, "shown": bobs["shown"]}
            unknown = post("approval", "user:alice", id=salary[:-4] + "0000")
            for refused in (
                post("approval", "user:alice", id=salary),
                post("approval/challenge", "user:alice", **stance, approve=True),
                post("approval/answer", "user:alice", **stance, approve=True),
                post("approval/answer", "user:alice", **stance, approve=False),
            ):
                assert (refused.status_code, refused.text) == (409, unknown.text)
            assert post("approvals", "user:eve").json()["waiting"] == []
            assert [post(name, "user:alice").status_code for name in ("ledgers", "sandboxes")] == [404, 404]

            page.locator("#queue button").click()
            press(page, "Approve")
            expect(page.locator("#outcome")).to_contain_text("signed with your passkey")
            assert submit(boundary, "refund") is None
            assert submit(boundary, "salary", "pay.salary") == salary
        wait_until(lambda: recorder.endings(refund))
        assert page.context.cookies() == []
        press(page, "Sign out")
        page.reload()
        expect(page.get_by_label("Your token")).to_be_visible()

        (trust := recorder.folder / "trust.yaml").write_text(
            f'keys: [{{key: "{recorder.key}", owner: Shop}}]\n{lines}'
        )
        report = verify(recorder.ledger, trust=trust).to_json()
        assert (report["verdict"], report["approvals"]["pinned"]) == ("verified", 1), report["findings"]
