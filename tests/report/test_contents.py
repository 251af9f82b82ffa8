"""What goes into a report's file, and what stays out."""

import json
import shutil
import tracemalloc

import pytest

from agentboundary import Boundary
from agentboundary.report import arguments
from tests.receipt.samples import APPROVAL, edited, json_lines, make_chain
from tests.report.pages import contents_of, report_on

COMMAND, PRIVATE = "deploy --to canary-cluster", "canary@example.com"
ALLOW_ALL = [{"name": "all", "version": "1", "rule": "allow", "capabilities": ["*"]}]


@pytest.fixture
def ledger(tmp_path):
    with Boundary(tmp_path / "ledger", ALLOW_ALL) as boundary:
        boundary.action("shell.run", system="host", private=["to"])(lambda command, to: None)(
            COMMAND, PRIVATE
        )
    return tmp_path / "ledger"


def holds(page):
    return COMMAND in page.everything, PRIVATE in page.everything


def test_arguments_and_openings_go_in_only_when_each_is_asked_for(cli, ledger, tmp_path):
    def page(*options):
        assert cli("verify", ledger, "--html", tmp_path / "page.html", *options).returncode == 0
        return contents_of(tmp_path / "page.html")

    assert holds(page()) == (False, False)
    assert holds(with_arguments := page("--html-arguments")) == (True, False)
    assert with_arguments.rows[0]["what"] == COMMAND
    assert (tmp_path / "page.html").stat().st_mode & 0o777 == 0o600
    assert holds(page("--html-arguments", "--html-openings")) == (True, True)
    assert cli("verify", ledger, "--html", tmp_path / "page.html", "--html-openings").returncode == 2
    assert cli("verify", ledger, "--html-arguments").returncode == 2


def test_damaged_evidence_does_not_leak_them(ledger, tmp_path):
    line = json.loads((ledger / "arguments.jsonl").read_bytes())
    (tmp_path / "mistaken.jsonl").write_bytes(json_lines([line]))
    assert holds(report_on(tmp_path / "mistaken.jsonl")) == (False, False)
    assert holds(report_on(tmp_path / "mistaken.jsonl", with_arguments=True)) == (False, False)
    (ledger / "arguments.jsonl").write_bytes(json_lines([line | {"openings": [COMMAND, PRIVATE]}]))
    page = report_on(ledger)
    assert (holds(page), page.summary["verdict"]) == ((False, False), "failed")


def test_values_that_were_altered_or_erased_are_not_shown(cli, ledger, tmp_path):
    def page(*paths):
        return report_on(*paths, with_arguments=True, with_openings=True)

    older, text = shutil.copytree(ledger, tmp_path / "older"), (ledger / "arguments.jsonl").read_text()
    for genuine in (COMMAND, PRIVATE):
        (older / "arguments.jsonl").write_text(text.replace(genuine, "forged-value"))
        assert "forged-value" not in page(older).everything
    (older / "arguments.jsonl").write_text(text)
    receipt_id = json.loads(text)["receipt_id"]
    cli("erase", ledger, receipt_id, "--field", "to", "--reason", "asked")
    assert holds(page(older, ledger)) == (True, False)
    cli("erase", ledger, receipt_id, "--reason", "asked")
    assert holds(both := page(older, ledger)) == (False, False)
    assert "erased" in both.rows[0]["note"]


def test_arguments_past_the_limit_are_left_out_and_counted(ledger, monkeypatch):
    monkeypatch.setattr(arguments, "MOST_BYTES", 10)
    page = report_on(ledger, with_arguments=True)
    assert (holds(page), page.data["arguments_left_out"]) == ((False, False), 1)


def test_the_page_has_the_bytes_that_were_checked_though_the_files_change(ledger):
    checked = (ledger / "receipts.jsonl").read_text().splitlines()[1]

    def forge():
        for name in ("receipts.jsonl", "arguments.jsonl"):
            (ledger / name).write_text(
                (ledger / name).read_text().replace("shell", "other").replace("deploy", "x")
            )

    [row] = report_on(ledger, with_arguments=True, before_writing=forge).rows
    assert (row["text"], row["what"]) == (checked, COMMAND)


def test_standard_input_is_read_once(cli, tmp_path):
    cli("verify", "-", "--html", tmp_path / "page.html", input=json_lines(chain := make_chain(3)).decode())
    assert [json.loads(row["text"]) for row in contents_of(tmp_path / "page.html").rows] == chain


def test_past_the_limit_findings_denials_and_approvals_come_first(tmp_path):
    denied = {"policy.decision": "deny", "execution.status": "blocked"}
    chain = make_chain(
        30, {1: denied, 2: {"approval": APPROVAL}, 3: {"execution.status": "failure"}, 4: denied}
    )
    chain[0] = edited(chain[0], {"actor.id": "agent:other"})
    (log := tmp_path / "log.jsonl").write_bytes(json_lines(chain))
    for most, lines, decisive in ((7, [1, 2, 3, 4, 5, 29, 30], 0), (3, [1, 3, 5], 1), (0, [1], 3)):
        page = report_on(log, most=most)
        assert [row["line"] for row in page.rows] == lines
        assert (page.data["absent"]["total"], page.data["absent"]["decisive"]) == (30 - len(lines), decisive)


def test_memory_does_not_grow_with_the_receipts_that_are_left_out(tmp_path):
    def peak(count):
        (log := tmp_path / "log.jsonl").write_bytes(
            json_lines(make_chain(count, dict.fromkeys(range(count), wide)))
        )
        tracemalloc.start()
        try:
            report_on(log, most=10, jobs=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    wide = {"target.resource_id": "x" * 20_000}
    assert peak(1500) < peak(500) + 5 * 2**20  # the further receipts are 19 MiB


def test_workers_give_the_same_page(tmp_path):
    chain = make_chain(1500, {n: {"target.resource_id": "x" * 20_000} for n in range(1500)})
    chain[1400] = edited(chain[1400], {"actor.id": "agent:other"})
    (log := tmp_path / "log.jsonl").write_bytes(json_lines(chain))
    page = report_on(log, jobs=2)
    assert [json.loads(row["text"]) for row in page.rows] == chain
    assert page.lines_marked("changed") == {1401}
