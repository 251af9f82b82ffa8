"""An auditor's work, in Chromium. Its clock is set to Tokyo, and the page must still speak UTC."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from agentboundary import compute_arguments_hash
from scripts.report_picture import record_month
from tests.adapters.support import sample
from tests.browser import PHONE
from tests.receipt.samples import APPROVAL, arguments_lines, json_lines, make_chain, make_receipt, rehashed
from tests.report.pages import report_on

MARKUP = "</script><!--<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"


@pytest.fixture
def show(open_page, tmp_path):
    """Opens the report on a ledger or on a list of receipts."""

    def run(evidence, address="", browser=None, **options):
        if isinstance(evidence, list):
            (tmp_path / "log.jsonl").write_bytes(json_lines(evidence))
            evidence = tmp_path / "log.jsonl"
        (path := tmp_path / "report.html").write_text(report_on(evidence, **options).html, encoding="utf-8")
        return settled(open_page(path.as_uri() + address, **browser or {}))

    return run


@pytest.fixture
def month(tmp_path):
    record_month(tmp_path / "ledger", days=5)
    return tmp_path / "ledger"


def receipts_in(ledger):
    return list(map(json.loads, (ledger / "receipts.jsonl").read_bytes().splitlines()))


def settled(page):
    page.locator("#receipts[aria-busy=false]").wait_for()
    return page


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return download.value.path().read_bytes().decode("utf-8-sig")


def printed(page):
    """The text of each sheet, without white space, since cells wrap."""
    return [
        "".join(sheet.extract_text().split()) for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    ]


def test_an_auditor_filters_reads_exports_and_prints(show, month):
    page, receipts = show(month, with_arguments=True), receipts_in(month)[1:]
    for text in (
        "Verified",
        "Your own key",
        "2026-06-01 08:",
        "Nobody that you trust",
        "Report made",
        "got a receipt",
    ):
        expect(page.get_by_text(text).first).to_be_in_viewport(ratio=1)
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0

    refunds = [
        one
        for one in receipts
        if one["tool"]["capability"] == "payments.refund"
        and "2026-06-02" <= one["issued_at"][:10] <= "2026-06-04"
    ]
    page.get_by_label("Capability").select_option("payments.refund")
    page.get_by_label("From (UTC)").fill("2026-06-02")
    page.get_by_label("To (UTC)").fill("2026-06-04")
    page.reload()
    expect(settled(page).get_by_role("status")).to_contain_text(f"{len(refunds)} of {len(receipts)} receipts")
    assert len(refunds) > 25 == page.locator("tbody tr").count()
    page.get_by_role("button", name="Next").click()
    expect(page.locator("tbody tr").first).to_contain_text(refunds[25]["issued_at"][11:19])

    rows = list(csv.DictReader(io.StringIO(exported(page))))
    assert [row["receipt_id"] for row in rows] == [one["receipt_id"] for one in refunds]
    approved = [one for one in refunds if "approval" in one and one["execution"]["status"] == "success"]
    assert [(row["approver"], row["approved_at_utc"]) for row in rows if row["approver"]] == [
        (one["approval"]["approver"]["id"], one["approval"]["approved_at"][:19].replace("T", " "))
        for one in approved
    ]

    sheets = printed(page)
    assert all(one["receipt_id"] in "".join(sheets) for one in refunds)
    for sheet in (sheet for sheet in sheets if "agent:support" in sheet):
        assert "capabilityis“payments.refund”;from2026-06-02" in sheet
        assert "Time(UTC)ActionActorDecisionOutcomeApproverReceipt" in sheet
    assert "notaclaimofcompliance" in "".join(sheets)

    page.get_by_label("Search").fill(approved[0]["receipt_id"].upper())
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody tr").click()
    for text in (
        "amount_cents",
        "Lost in transit",
        "refunds",
        "Approved by",
        "The carrier confirmed",
        "Seen by the",
    ):
        expect(page.get_by_role("dialog")).to_contain_text(text)
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.get_by_role("button", name="The denied actions").click()
    page.get_by_label("Search").fill("CREDENTIALS cat")
    expect(page.locator("tbody tr").first).to_contain_text("cat /etc/billing/credentials")


def test_a_forgery_is_followed_by_keyboard_on_a_dark_phone(show, month):
    receipts = receipts_in(month)
    receipts[40] = rehashed(receipts[40], {"actor.id": "agent:" + "billing" * 30})
    (month / "receipts.jsonl").write_bytes(json_lines(receipts))
    page = show(month, browser={"viewport": PHONE, "color_scheme": "dark"})
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 19, 25)"
    expect(page.locator("#shown")).to_contain_text("A key that you trust signed")
    expect(page.locator("#shown")).not_to_contain_text("approval")

    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    for text in ("was changed after", receipts[40]["receipt_id"], "What to do", "Arguments were left out"):
        expect(page.get_by_role("dialog")).to_contain_text(text)
    assert page.get_by_role("dialog").evaluate("panel => panel.scrollWidth <= panel.clientWidth")
    assert "Donotrelyonwhatitsays" in printed(page)[0]
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_text("Open the changed receipt")

    page.get_by_label("Only those with findings").check()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr[data-mark=changed]")).to_contain_text("agent:billing")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_an_agents_text_stays_text_in_its_own_place(show, tmp_path):
    long, command = "word " * 20_000 + "END", "rm \u202efdp.txt\u200b\x1b[2K\nreboot"
    arguments = {"command": command, MARKUP: [long, "5", 5, "\\u202e"]}
    fields = ("actor.id", "tool.capability", "target.system", "policy.name", "execution.error_code")
    changes = {
        0: {"approval": APPROVAL, "approval.approver.id": MARKUP} | dict.fromkeys(fields, MARKUP),
        1: {"arguments_hash": compute_arguments_hash(arguments), "actor.id": "סוכן", "tool.capability": "אב"},
    }
    chain = make_chain(2, changes)
    (tmp_path / "arguments.jsonl").write_bytes(arguments_lines(chain[1:], arguments))
    invalid = make_receipt() | {"receipt_id": MARKUP, MARKUP: 1}
    page = show([*chain, invalid], arguments=tmp_path / "arguments.jsonl", with_arguments=True)
    assert page.title().startswith("Failed") and page.locator("img").count() == 0
    assert page.locator("tbody tr").first.inner_text().count(MARKUP) == 6
    expect(page.locator("tbody tr").last).to_contain_text("Not a valid receipt")

    page.get_by_label("Actor").select_option("סוכן")
    expect(page.locator("tbody small .escape")).to_have_text(["\\u202e", "\\u200b", "\\u001b", "\\n"])
    page.locator("tbody tr").click()
    expect(page.locator("dialog .escape")).to_have_text(["\\u202e", "\\u200b", "\\u001b"])
    assert {long, '"5"', "5", "\\u202e"} <= set(page.locator("dialog dd bdi").all_inner_texts())
    assert not {"\u202e", "\u200b", "\x1b"} & set(page.text_content("main"))
    isolation = (
        page.locator("main")
        .get_by_text("סוכן")
        .evaluate_all(
            "all => all.filter(e => e.tagName != 'OPTION').map(e => getComputedStyle(e).unicodeBidi)"
        )
    )
    assert set(isolation) == {"isolate"}


def test_no_exported_cell_is_a_formula(show):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\t=1", "\r=1", "＝1", 'a",=1', "a;=1", 'a;"=1', "a\n=1"]
    text = exported(show(make_chain(len(texts), {n: {"actor.id": one} for n, one in enumerate(texts)})))
    for delimiter in ",;":
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
        assert delimiter == ";" or len(rows) == len(texts) + 1
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]
    assert [row["actor"] for row in csv.DictReader(io.StringIO(text))][:2] == ["'=1+1", "'+1"]


def test_unknown_times_and_outcomes_are_shown_as_unknown(show):
    def at(time):
        return {"issued_at": time, "execution.completed_at": time}

    changes = {
        0: at("1970-01-01T00:00:01Z") | {"provenance": {"issued_at": "synthesized"}},
        1: at("2026-06-16T01:30:00+09:00")
        | {"execution.status": "failure", "execution.error_code": "outcome-unknown"},
    }
    page = show(make_chain(3, changes))
    assert "1970" not in page.inner_text("#receipts") + page.inner_text("#verdict")
    assert "Ran and failed" not in page.inner_text("main")
    expect(page.locator("#verdict")).to_contain_text("2026-06-15 14:23 to 2026-06-15 16:30")
    expect(page.locator("figure")).to_contain_text("1 receipt with no known time")
    page.get_by_label("Outcome").select_option(label="Outcome unknown")
    page.get_by_label("To (UTC)").fill("2026-06-15")
    expect(page.locator("tbody tr")).to_contain_text(["16:30:00"])

    times = ["0000-01-01T00:00:00+23:00", "2016-12-31T23:59:60Z", "9999-12-31T23:59:59-23:00"]
    assert show(make_chain(3, dict(enumerate(map(at, times))))).locator(".bars i").count() == 3


def test_a_search_says_what_it_cannot_see(show):
    chain = make_chain(30, {1: {"tool.capability": "stripe.refunds", "execution.status": "failure"}})
    page = show(chain, "#capability=stripe.refund&text=stripe&from=nonsense&page=99", most=10)
    expect(page.get_by_role("status")).to_contain_text("9 of 10 receipts")
    expect(page.locator(".limits")).to_contain_text("lacks 20 of the 30 receipts")
    expect(page.locator(".limits")).to_contain_text("cannot see arguments")


def test_every_receipt_of_real_products_and_earlier_releases_opens(cli, show, tmp_path):
    samples = {"claude-code": "transcript.jsonl", "langsmith": "runs.jsonl", "microsoft-agt": "export.json"}
    for vendor, name in samples.items():
        done = cli("import", "--from", vendor, sample(vendor, name), "--ledger", tmp_path / "all" / vendor)
        assert done.returncode == 0, done.stderr
    for folder in ("ledger/format-1", "ledger/format-2", "runtime/format-2", "sandbox/guards/format-1"):
        shutil.copytree(Path(__file__).parents[1] / folder / "ledger", tmp_path / "all" / folder)
    page, rows = show(tmp_path / "all", with_arguments=True), report_on(tmp_path / "all").rows
    assert page.locator(".ledger").count() == 7 and len(rows) > 20
    for row in rows:
        page.evaluate("key => location.hash = `receipt=${key}`", row["key"])
        expect(page.locator("dialog pre")).to_have_text(row["text"])


def test_empty_evidence_and_a_reader_without_scripts_get_the_verdict(cli, open_page, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    cli("verify", tmp_path / "empty.jsonl", "--html", path := tmp_path / "page.html")
    expect(open_page(path).locator("#shown")).to_contain_text("Nothing.")
    assert open_page(path, java_script_enabled=False).inner_text("h1") == "Incomplete"
