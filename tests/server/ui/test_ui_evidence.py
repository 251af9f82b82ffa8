"""The evidence views over the server, and the timeline of a real agent while it runs."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from playwright.sync_api import expect

from agentboundary import ActionBlocked, Boundary
from tests.agent.test_real_agents_confined import POLICIES, SecureStage, furnish
from tests.query.support import action, id_of, with_late_outcome
from tests.query.support import write as write_actions
from tests.real_agents import shell, write
from tests.report.test_in_browser import printed
from tests.sandbox.support import require_sandbox
from tests.server.ui.support import HOSTILE, assert_fits_a_phone, assert_only_text, press, running_ui

RULES = [
    {
        "name": "refunds",
        "version": "1",
        "rule": "require-approval",
        "capabilities": ["pay"],
        "approvals_required": 2,
    },
    {"name": "reads", "version": "1", "rule": "allow", "capabilities": ["read"]},
]


def test_an_auditor_sees_what_was_verified_and_is_led_to_what_was_changed(tmp_path, open_page):
    def both(request):
        return [request.approve("user:ana"), request.approve("user:ben")]

    ledger = tmp_path / "ledger"
    with Boundary(ledger, RULES, approver=both) as boundary:
        for number in range(60):
            boundary.call("read", dict, {"path": f"/orders/{number}"}, system="shop")
        boundary.call("pay", dict, {"cents": 95_000}, system="bank")
        with suppress(ActionBlocked):
            boundary.call("shell", dict, {"command": HOSTILE}, system="shop")

    with running_ui(ledger) as ui:
        page = open_page(ui.file)
        rows, matches = page.locator("#receipts .on-screen tbody tr"), page.locator("#matches")
        expect(page.locator("#verdict h1")).to_have_text("Verified")
        expect(matches).to_contain_text("62 receipts")
        expect(page.locator(".bars i").first).to_be_visible()
        page.get_by_label("Approver").select_option("user:ben")
        expect(rows).to_have_count(1)
        rows.get_by_role("button").click()
        for text in ("95000", "user:ana", "user:ben", "Not signed"):
            expect(page.get_by_role("dialog")).to_contain_text(text)
        press(page, "Close")
        press(page, "Clear the filter")
        page.get_by_label("Search").fill("onerror")
        expect(matches).to_contain_text("1 of 62")
        assert_only_text(page)
        assert_fits_a_phone(page)

        # Under the old verdict, the answers stay those of the bytes that were verified.
        file = ledger / "receipts.jsonl"
        lines = file.read_text().splitlines()
        at = next(number for number, line in enumerate(lines) if '"pay"' in line)
        lines[at] = lines[at].replace('"bank"', '"casino"')
        lines[9] = json.dumps(json.loads(lines[9]) | {"approval": {"approved_at": "never"}, "extra": 1})
        file.write_text("\n".join([*lines[:5], '{"receipt_id": 5}', *lines[5:], ""]))
        page.get_by_label("Search").fill("casino")
        expect(matches).to_contain_text("0 of 62")
        press(page, "Verify again")
        expect(page.locator("#verdict h1")).to_have_text("Failed")
        expect(rows).to_contain_text("Changed")
        page.get_by_role("button", name="Open the changed receipt").first.click()
        expect(page.get_by_role("dialog")).to_contain_text(json.loads(lines[at])["receipt_id"])
        press(page, "Close")
        page.locator("[data-code*=SCHEMA], [data-code*=LEVEL_1]").get_by_role("button").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("Not a valid receipt")
        press(page, "Close")
        press(page, "Clear the filter")
        expect(rows).to_have_count(25)


def test_a_condition_is_asked_and_printed_and_a_late_outcome_shown(tmp_path, open_page, cli):
    ledger = with_late_outcome(tmp_path / "ledger")
    write_actions(ledger, [action(number, {"amount": number * 10}) for number in range(2, 90)])
    write_actions(ledger, [action(90, {"amount": "many"})])
    cli("verify", ledger, "--html", report := tmp_path / "report.html")
    with running_ui(ledger) as ui:
        for address in (report.as_uri() + "#where=false", ui.file):  # a file evaluates no condition
            page = open_page(address)
            rows, matches = page.locator("#receipts .on-screen tbody tr"), page.locator("#matches")
            expect(matches).to_have_text("91 receipts. No filter.")
            expect(rows.nth(0)).to_contain_text("Outcome unknown")
            expect(rows.nth(1)).to_contain_text("Succeededreported late")
            page.get_by_label("Search").fill("re_1")
            expect(rows).to_have_count(1)
            rows.click()
            expect(page.get_by_role("dialog")).to_contain_text("Reported latesuccess, reported at")
            expect(page.get_by_role("dialog")).to_contain_text("Resultre_1")
            press(page, "Close")
            press(page, "Clear the filter")

        def ask(condition):
            page.get_by_label("Condition").fill(condition)
            page.keyboard.press("Enter")
            expect(page.locator("#receipts")).to_have_attribute("aria-busy", "false")
            return "".join(printed(page))

        paper = ask("arguments.amount > 500")
        expect(matches).to_contain_text("41 of 91")
        assert [number for number in range(91) if id_of(number) in paper] == [0, 1, *range(51, 90)]
        for text in ("Verified", "wherearguments.amount>500", "couldnotbeevaluatedon1receipt"):
            assert text in paper
        assert_fits_a_phone(page)
        assert id_of(51) not in ask("arguments.amount >")
        expect(matches).to_contain_text("could not be listed")


def test_every_row_and_finding_of_mixed_evidence_opens_its_own_receipt(tmp_path, cli):
    for name in ("exported", "bare"):
        with Boundary(tmp_path / name, RULES) as boundary:
            for number in range(3):
                boundary.call("read", dict, {"path": f"/{name}/{number}"}, system="shop")
    assert cli("export", "exported", "evidence.zip", cwd=tmp_path).returncode == 0
    receipts = map(json.loads, (tmp_path / "bare" / "receipts.jsonl").read_text().splitlines())
    (tmp_path / "one-line.json").write_text(
        json.dumps([r for r in receipts if r["tool"]["capability"] == "read"])
    )
    (tmp_path / "junk.jsonl").write_text("no receipt\n")

    with running_ui("evidence.zip", "one-line.json", "junk.jsonl", cwd=tmp_path) as ui:
        summary = ui.post("evidence").json()
        asked = {"snapshot": summary["snapshot"], "limit": 25}
        rows = ui.post("evidence/rows", asked).json()
        leads = [lead for kind in summary["findings"] for one in kind["findings"] for lead in one["leads"]]
        assert (summary["verdict"], len({row["key"] for row in rows}), bool(leads)) == ("failed", 6, True)
        for key in (one["key"] for one in (*rows, *leads)):
            assert ui.post("evidence/receipt", asked | {"key": key}).json()["row"]["key"] == key
        assert "1 line that cannot be read" in ui.post("evidence/counts", asked).json()["limits"][0]
        assert ui.post("evidence/rows", asked | {"snapshot": "an earlier one"}).status_code == 409


def test_a_running_agent_is_followed_approved_and_reviewed(tmp_path, open_page):
    require_sandbox()
    name = "claude-code"
    with SecureStage(tmp_path, name) as stage, running_ui() as ui, ThreadPoolExecutor() as pool:
        command = furnish(stage, {})
        (policies := tmp_path / "policies.yaml").write_text(POLICIES)
        stage.play(
            [
                write(name, stage.project / "answer.txt", "fixed"),
                shell(name, f"cat .env # {HOSTILE}"),
                shell(name, "rm answer.txt"),
                shell(name, "touch release"),
            ]
        )
        page = open_page(ui.link("timeline"))
        expect(page.get_by_text("No ledger was found")).to_be_visible()
        arguments = ["--policies", policies, "--", "-p", "go", "--dangerously-skip-permissions"]
        running = pool.submit(stage.run, [*command, *arguments])

        waiting = page.get_by_role("button", name="Waits for approval")
        expect(waiting).to_be_visible(timeout=200_000)
        expect(page.locator("h1")).to_contain_text("Running")
        call = page.locator("#events > ol > li", has_text="cat .env")
        expect(call.locator("ol")).to_contain_text("fs.read")
        expect(page.get_by_role("button", name="rm answer.txt")).to_contain_text("Blocked")
        assert_only_text(page)
        assert_fits_a_phone(page)
        page.get_by_role("button", name="Connections").click()
        expect(page.locator(".event").first).to_contain_text(f"localhost:{stage.model.port}")
        page.get_by_role("button", name="Everything").click()
        waiting.click()
        expect(page.locator("#arguments")).to_contain_text("touch release")
        press(page, "Approve")
        assert running.result().returncode == 0

        page.go_back()
        expect(page.get_by_role("button", name="touch release")).to_contain_text("approved by user:")
        page.get_by_role("link", name="Review its changes").click()
        expect(page.locator(".file", has_text="answer.txt")).to_contain_text("1 call names this file")
        press(page, "Land all")
        press(page, "Land")
        expect(page.get_by_text("the sandbox is gone")).to_be_visible()
        assert (stage.project / "answer.txt").read_text().strip() == "fixed"
