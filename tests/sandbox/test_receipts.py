import hashlib
import os
import shutil

import pytest

from agentboundary import InputError, verify
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.writer import Ledger
from agentboundary.sandbox import CommandTimeoutError
from tests.sandbox.filesystem.mounted import on_host
from tests.sandbox.support import SECRET, eventually, receipts


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_each_command_has_one_receipt_without_any_value(open_sandbox):
    sandbox = open_sandbox(env={"TOKEN": SECRET}, actor="agent:triage")
    sandbox.run("true", env={"OTHER": SECRET}, stdin=SECRET, workdir="src")
    sandbox.run(["sh", "-c", "exit 3"])
    with pytest.raises(CommandTimeoutError):
        sandbox.run("sleep 60", timeout=0.1)
    sandbox.session(env={"THIRD": SECRET}).exec("true")

    pairs = receipts(sandbox.ledger)
    assert [(r["execution"]["status"], r["execution"].get("error_code")) for r, _ in pairs] == [
        ("success", None),
        ("failure", "exit-3"),
        ("failure", "timeout"),
        ("success", None),
    ]
    assert pairs[0][0]["actor"]["id"] == "agent:triage"
    assert pairs[0][1] == {
        "command": "true",
        "workdir": "/workspace/src",
        "env": ["OTHER", "TOKEN"],
        "stdin_sha256": sha256(SECRET),
        "sandbox": sandbox.id,
    }
    stored = [path for path in sandbox.ledger.parent.parent.rglob("*") if path.is_file()]
    assert [path for path in stored if SECRET.encode() in path.read_bytes()] == []


def test_repeated_denials_fold_into_one_receipt(open_sandbox):
    sandbox = open_sandbox("agent-safe")
    sandbox.run("for i in $(seq 50); do true > a.txt; done; cat .env")
    denied = [(r, a) for r, a in receipts(sandbox.ledger) if r["policy"]["decision"] == "deny"]
    assert [
        (r["tool"]["capability"], r["target"]["resource_id"], r["execution"]["status"]) for r, _ in denied
    ] == [
        ("fs.write", "a.txt", "blocked"),
        ("fs.read", ".env", "blocked"),
    ]
    assert denied[0][1]["count"] == 50


def test_a_flood_of_denials_is_bounded_but_counted(open_sandbox):
    sandbox = open_sandbox("agent-safe")
    sandbox.run("for i in $(seq 3000); do true > new-$i; done")
    denied = [arguments for receipt, arguments in receipts(sandbox.ledger) if "count" in arguments]
    assert len(denied) <= 1001
    assert sum(arguments["count"] for arguments in denied) == 3000


def test_a_long_command_has_its_denials_recorded_while_it_runs(sandbox):
    with sandbox.exec_stream("while :; do cat .env; sleep 0.2; done"):
        eventually(lambda: sandbox.denials)
    assert 1 <= len(receipts(sandbox.ledger, "fs.read")) <= 2


def test_a_command_that_cannot_be_recorded_does_not_run(sandbox, monkeypatch):
    def full(*_arguments, **_options):
        raise LedgerError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "write_intent", full)
        with pytest.raises(LedgerError):
            sandbox.run("touch made")
    assert sandbox.diff() == []


def test_committed_changes_carry_their_hashes(sandbox):
    sandbox.run("echo b > a.txt; rm src/main.py")
    sandbox.commit()
    (_, _), (write, written), (delete, deleted) = receipts(sandbox.ledger)
    assert (write["tool"]["capability"], write["target"]["resource_id"]) == ("fs.write", "a.txt")
    assert (written["before_sha256"], written["after_sha256"]) == (sha256("a\n"), sha256("b\n"))
    assert write["execution"]["result_ref"] == "sha256:" + sha256("b\n")
    assert (delete["tool"]["capability"], deleted["before_sha256"]) == ("fs.delete", sha256("main\n"))


@pytest.fixture
def committed(sandbox):
    for command in (
        r"""echo b > a.txt; rm src/main.py; ln -s a.txt link; mkdir empty gone; echo x > "$(printf 'n\377')" """,
        "echo 1 > gone/file; echo 2 > was-file",
        "rm -r gone was-file",
        "mkdir was-file; echo 3 > was-file/inner",
    ):
        sandbox.run(command, raise_on_error=True)
        sandbox.commit()
    return sandbox


def test_verify_finds_the_workspace_as_committed_wherever_it_is(committed, project, tmp_path):
    shutil.copytree(project, tmp_path / "copy", symlinks=True)
    for folder in (project, tmp_path / "copy"):
        report = verify([committed.ledger], workspace=folder)
        assert (report.verdict, report.findings) == ("verified", [])


@pytest.mark.parametrize(
    "tamper",
    [
        "echo c > a.txt",
        "rm a.txt",
        "cp a.txt b; ln -sf b a.txt",
        "rm link; printf a.txt > link",
        "touch src/main.py",
        "rmdir empty",
        r"""echo y > "$(printf 'n\377')" """,
        "mv was-file elsewhere; ln -s elsewhere was-file",
    ],
)
def test_verify_finds_a_file_that_differs_from_its_receipt(committed, project, tamper):
    assert os.system(f"cd {project} && {tamper}") == 0
    report = verify([committed.ledger], workspace=project)
    assert (report.verdict, [finding.code for finding in report.findings]) == (
        "failed",
        ["WORKSPACE_MISMATCH"],
    )


def test_verify_tells_the_codebases_of_one_ledger_apart(open_sandbox, project, tmp_path):
    other = shutil.copytree(project, tmp_path / "other")
    for folder in (project, other):
        sandbox = open_sandbox(path=folder, ledger=tmp_path / "ledger")
        sandbox.write_file("a.txt", folder.name)
        sandbox.commit()
    assert [verify([tmp_path / "ledger"], workspace=f).verdict for f in (project, other)] == ["verified"] * 2
    with pytest.raises(InputError, match="2 codebases"):
        verify([tmp_path / "ledger"], workspace=tmp_path)


def test_verify_says_when_there_was_nothing_to_compare(sandbox, project):
    sandbox.run("true")
    report = verify([sandbox.ledger], workspace=project)
    assert (report.verdict, [f.code for f in report.findings]) == ("incomplete", ["WORKSPACE_INCOMPLETE"])


def test_sandboxes_with_different_rules_share_a_ledger(open_sandbox, tmp_path):
    for preset in ("view-only", "full-access", "agent-safe"):
        sandbox = open_sandbox(preset, ledger=tmp_path / "ledger")
        sandbox.run("cat a.txt .env; echo $$ >> a.txt")
        sandbox.commit()
    decisions = [receipt["policy"]["decision"] for receipt, _ in receipts(tmp_path / "ledger", "fs.write")]
    assert decisions == ["deny", "allow", "deny"]


def test_git_status_on_the_host_raises_no_alarm(sandbox, project):
    sandbox.run("git init -q; git add .; git commit -qm first", raise_on_error=True)
    sandbox.commit()
    before = (project / ".git/index").read_bytes()
    on_host(project, "touch -d 2001-01-01 a.txt; git status")
    assert (project / ".git/index").read_bytes() != before
    report = verify([sandbox.ledger], workspace=project)
    assert (report.verdict, [f.code for f in report.findings]) == ("verified", ["WORKSPACE_NOT_CHECKED"])
    (project / ".git/HEAD").write_text("ref: refs/heads/other\n")
    assert verify([sandbox.ledger], workspace=project).verdict == "failed"
