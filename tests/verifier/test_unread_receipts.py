"""What is asked of every receipt does not pass on the strength of archived or backdated ones."""

import json

import pytest
import yaml

from agentboundary import verify
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.writer import Ledger
from tests.anchoring.support import anchor, running_witness
from tests.ledger.years import action, archive, day, outcome, write
from tests.receipt.samples import POLICY
from tests.report.pages import contents_of
from tests.runtime.approvers import ANA, public_key


@pytest.fixture
def archived(tmp_path):
    write(tmp_path / "ledger", range(3))
    (tmp_path / "kept").write_bytes((tmp_path / "ledger/checkpoint").read_bytes())
    write(tmp_path / "ledger", range(3, 5))
    archive(tmp_path / "ledger", 2, tmp_path / "cold")
    return tmp_path / "ledger"


@pytest.fixture
def trust(tmp_path):
    def write_file(**members):
        keys = [{"key": str(load_or_create_key().verifier), "owner": "Payments"}]
        (tmp_path / "trust.yaml").write_text(yaml.safe_dump({"keys": keys} | members))
        return tmp_path / "trust.yaml"

    return write_file


def test_every_report_names_the_gap(archived, cli, tmp_path):
    done = cli("verify", archived, "--html", tmp_path / "page.html")
    data = cli("verify", archived, "--json").stdout
    page = contents_of(tmp_path / "page.html")
    proved = " ".join([page.summary["meaning"], *(page.claims[name]["text"] for name in page.shown)])
    assert (done.returncode, json.loads(data)["archived"]) == (0, 2)
    for report in (done.stdout, data, proved):
        assert "2 receipts went to an archive that is not here" in report
        assert not any(claim in report for claim in ("exactly these", "left out", "Every receipt is"))
    assert "2 receipts went to an archive" in page.claims["complete"]["reason"]


@pytest.mark.parametrize("asked", [{"level": 4}, {"level": 1}, {"policies": [POLICY]}])
def test_an_option_needs_the_archive(archived, tmp_path, asked):
    assert outcome(archived, **asked) == ("incomplete", 3, {"ARCHIVE_MISSING"})
    assert outcome(archived, since=tmp_path / "kept", **asked)[0] == "incomplete"
    assert outcome(archived, whole=False, **asked) == ("verified", 3, {"RECEIPTS_ARCHIVED"})
    assert outcome(archived, tmp_path / "cold", **asked) == ("verified", 5, set())


def test_a_consistency_proof_shows_nothing_about_policies(archived, cli, tmp_path):
    cli(
        "prove", archived, "--since", kept := tmp_path / "kept", "-o", proof := tmp_path / "growth.tlog-proof"
    )
    assert outcome(proof, since=kept) == ("verified", 0, set())
    assert outcome(proof, since=kept, policies=[POLICY]) == ("incomplete", 0, {"NO_RECEIPTS"})


@pytest.mark.parametrize("whole", [None, False])
def test_a_workspace_is_not_compared_in_full_with_a_part(tmp_path, whole):
    policy = {"name": POLICY["name"], "version": POLICY["version"], "rule": "allow", "capabilities": ["*"]}
    deleted = {"tool.capability": "fs.delete", "execution.result_ref": "absent"}
    with Ledger(path := tmp_path / "ledger") as ledger:
        ledger.add_policies([policy])
        ledger.append([action(day, deleted | {"target.resource_id": f"file{day}"}) for day in (0, 1)])
    archive(path, 1, tmp_path / "cold")
    (workspace := tmp_path / "workspace").mkdir()
    assert outcome(path, tmp_path / "cold", workspace=workspace) == ("verified", 2, set())
    (workspace / "file0").touch()
    verdict, _, codes = outcome(path, workspace=workspace, whole=whole)
    assert (verdict, "WORKSPACE_INCOMPLETE" in codes) == ("incomplete", True)


@pytest.mark.parametrize("member", ["policies", "approvers"])
def test_a_trust_files_demands_need_what_no_audit_has_seen(archived, trust, tmp_path, member):
    (tmp_path / "approved.json").write_text(json.dumps({"policies": [POLICY]}))
    demands = {"policies": ["approved.json"], "approvers": [{"id": ANA, "keys": [public_key(ANA)]}]}
    file = trust(**{member: demands[member]})
    assert outcome(archived, trust=file) == ("incomplete", 3, {"ARCHIVE_MISSING"})
    assert outcome(archived, trust=file, since=tmp_path / "kept")[0] == "verified"


def test_a_draft_does_not_vouch_for_receipts_that_it_never_read(archived, cli, tmp_path):
    file = tmp_path / "trust.yaml"
    file.write_text(cli("trust", "draft", archived).stdout.replace("\ndraft: true", ""))
    assert outcome(archived, trust=file) == ("incomplete", 3, {"ARCHIVE_MISSING"})
    assert outcome(archived, tmp_path / "cold", trust=file) == ("verified", 5, set())


@pytest.fixture
def anchored(tmp_path):
    """Writes a receipt of 2020 with these changes, anchors it now, and returns the trust file's witnesses."""

    def write_and_anchor(changes):
        with Ledger(tmp_path / "ledger") as ledger:
            ledger.add_policies([POLICY])
            ledger.append([action(0, changes)])
        with running_witness(tmp_path / "witness") as witness:
            anchor(tmp_path / "ledger", witness)
        return [{"key": witness.key}]

    return write_and_anchor


@pytest.mark.parametrize(
    "pose",
    [
        {},
        {"execution.error_code": "interrupted"},
        {"provenance": {"issued_at": "inferred"}},
        {"provenance": {"receipt_id": "synthesized"}},
    ],
)
def test_a_backdated_success_is_overdue_whatever_it_poses_as(anchored, trust, tmp_path, pose):
    report = verify(tmp_path / "ledger", trust=trust(witnesses=anchored(pose)))
    assert (report.verdict, report.counts) == ("incomplete", {"ANCHOR_OVERDUE": 1})


def test_the_auditor_can_allow_for_imports_and_for_the_time_before_anchors(anchored, trust, tmp_path):
    path, witnesses = tmp_path / "ledger", anchored({"provenance": {"receipt_id": "synthesized"}})
    assert verify(path, trust=trust(witnesses=witnesses, allow_late_imports=True)).counts == {
        "IMPORT_LATE": 1
    }
    now = verify(path, trust=trust(witnesses=witnesses)).to_json()["ledgers"][0]["anchors"]["since"]
    assert verify(path, trust=trust(witnesses=witnesses, anchoring_began=now)).counts == {}
    assert verify(path, trust=trust(witnesses=witnesses, anchoring_began=day(9))).verdict == "incomplete"
