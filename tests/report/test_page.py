import re

import pytest

from agentboundary import Boundary
from tests.receipt.samples import APPROVAL, POLICY, json_lines, make_chain, make_receipt
from tests.report.browser import opened

MARKUP = "</td></script><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
ROWS = "[...document.querySelectorAll('#%s tbody tr:not([hidden])')].map(r => [...r.cells].map(c => c.textContent))"


@pytest.fixture
def render(cli, tmp_path):
    def run(receipts):
        (tmp_path / "log").write_bytes(json_lines(receipts))
        cli("verify", tmp_path / "log", "--html", tmp_path / "report.html")
        return tmp_path / "report.html"

    return run


def test_markup_stays_text_and_search_works_in_a_browser(render, tmp_path):
    fields = ("actor.id", "tool.capability", "target.system", "policy.name", "execution.error_code")
    hostile = {"approval": APPROVAL, "approval.approver.id": MARKUP} | dict.fromkeys(fields, MARKUP)
    chain = make_chain(4, {1: hostile, 2: {"policy.decision": "deny", "execution.status": "blocked"}})
    page = render([*chain, make_receipt() | {"receipt_id": MARKUP, MARKUP: 1}])

    with opened(page, tmp_path / "profile") as evaluate:
        assert evaluate("document.title").startswith("Failed")
        assert evaluate("[document.images.length, document.scripts.length]") == [0, 1]
        assert evaluate("performance.getEntriesByType('resource').length") == 0
        assert evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(179, 38, 30)"
        assert evaluate(ROWS % "decision") == [["Allowed", "3"], ["Denied", "1"]]
        assert "unknown key" in evaluate(ROWS % "findings")[0][1]
        assert evaluate("document.querySelectorAll('svg rect title').length") == 2
        assert [row[1] for row in evaluate(ROWS % "receipts")] == [
            "stripe.refund",
            MARKUP,
            *["stripe.refund"] * 2,
        ]

        evaluate(
            "b = document.querySelector('input'); b.value = 'DENIED stripe'; b.dispatchEvent(new Event('input'))"
        )
        assert [row[-1] for row in evaluate(ROWS % "receipts")] == [chain[2]["receipt_id"]]


def test_only_a_verified_ledger_is_said_to_be_signed(cli, render, tmp_path):
    def proved(page):
        return page.read_text().partition("What was proved")[2].partition("What was not proved")[0]

    with Boundary(tmp_path / "evidence", policies=[POLICY]) as boundary:
        boundary.action("stripe.refund", system="payments")(lambda amount_cents: "ok")(5)
    cli("verify", tmp_path / "evidence", "--html", tmp_path / "signed.html")
    assert proved(tmp_path / "signed.html").count("<li>") == 5
    assert "trusted key" not in proved(render(make_chain(2)))
    assert "Nothing." in proved(render([]))


def test_the_page_stays_small_and_its_counts_stay_whole(render):
    changes = {n: {"tool.capability": f"tool.n{n}", "target.resource_id": "x" * 2000} for n in range(6000)}
    page = render(make_chain(6000, changes)).read_text()
    assert len(page) < 600_000
    assert "1,000 of the 6,000 receipts" in page
    assert re.search(r"\(others\)</td><td[^>]*>5,97[56]<", page)


def test_the_chart_spans_any_dates(render):
    times = ["0000-01-01T00:00:00+23:00", "2026-06-15T14:23:08Z", "9999-12-31T23:59:59-23:00"]
    page = render(
        make_chain(3, {n: {"issued_at": t, "execution.completed_at": t} for n, t in enumerate(times)})
    )
    assert page.read_text().count("1 succeeded") == 3
