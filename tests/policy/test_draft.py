from hypothesis import given
from hypothesis import strategies as st

from agentboundary import Boundary
from agentboundary.policy.actions import load_policies
from agentboundary.policy.draft import draft_policies
from agentboundary.receipt.documents import parse_document
from agentboundary.runtime import Outcome

RAN, STOPPED = Outcome(), Outcome("blocked", error_code="denied-elsewhere")


def record(ledger, *actions):
    with Boundary(
        ledger, [{"name": "all", "version": "1", "rule": "allow", "capabilities": ["*"]}]
    ) as boundary:
        boundary.record((boundary.describe(name, {}, system="s"), outcome) for name, outcome in actions)


def test_a_draft_grants_no_more_than_was_seen(cli, tmp_path):
    ledger, policies = tmp_path / "ledger", tmp_path / "policies.yaml"
    record(ledger, ("read", RAN), ("read", Outcome("failure")), ("shell", RAN), ("shell", STOPPED))
    record(ledger, ("drop", STOPPED), ("agentboundary.mcp.message", STOPPED))
    assert cli("policy", "draft", ledger, "-o", policies).returncode == 0
    drafted = load_policies(policies)
    decisions = {name: drafted.evaluate(name, {}).decision for name in ("read", "shell", "drop", "unseen")}
    assert decisions == {"read": "allow", "shell": "require-approval", "drop": "deny", "unseen": "deny"}
    assert '"shell"  # 1 ran, 1 stopped' in policies.read_text()
    assert cli("policy", "draft", ledger).stdout == policies.read_text()


def test_one_ledger_takes_successive_drafts_and_no_file_is_overwritten(cli, tmp_path):
    ledger, policies = tmp_path / "ledger", tmp_path / "policies.yaml"
    for capability in ("first", "second"):
        record(ledger, (capability, RAN))
        policies.write_text(cli("policy", "draft", ledger).stdout)
        Boundary(ledger, policies).close()
    policies.write_text("edited")
    assert cli("policy", "draft", ledger, "-o", policies).returncode == 2
    assert policies.read_text() == "edited"


def test_nothing_to_draft_from_is_an_error(cli, tmp_path):
    record(tmp_path / "empty")
    for path in (tmp_path / "empty", tmp_path / "absent"):
        done = cli("policy", "draft", path)
        assert (done.returncode, done.stdout) == (2, "")
        assert str(path) in done.stderr


@given(st.text(st.characters(codec="utf-8", exclude_characters="*"), min_size=1))
def test_any_capability_stays_text(capability):
    receipt = {"tool": {"capability": capability}, "policy": {"decision": "allow"}}
    text = draft_policies([receipt | {"execution": {"status": "success"}}])
    [entry] = parse_document(text.encode(), "draft.yaml", "policies")["policies"]
    assert entry["capabilities"] == [capability]


def test_a_foreign_receipt_cannot_plant_a_wildcard():
    receipt = {
        "tool": {"capability": "*"},
        "policy": {"decision": "allow"},
        "execution": {"status": "success"},
    }
    assert draft_policies([receipt]) is None
