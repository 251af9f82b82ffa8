import json
import re
import subprocess
import sys

import pytest

from tests.sandbox.filesystem.mounted import snapshot, write
from tests.sandbox.fixtures import project, sandboxes_work
from tests.sandbox.support import SECRET, eventually, receipts

__all__ = ["project", "sandboxes_work"]


@pytest.fixture
def sandbox(cli, project):
    return lambda *words, **options: cli("sandbox", *words, **{"cwd": project, "input": "", **options})


@pytest.fixture
def change(sandbox):
    def change(script, *options):
        done = sandbox("run", "--preset", "development", *options, "--", "sh", "-c", script)
        return re.search(r"sb_\w+", done.stderr)[0]

    return change


def pending(sandbox):
    return json.loads(sandbox("list", "--json").stdout)


def test_run_review_commit_verify(sandbox, cli, project, tmp_path):
    before = snapshot(project)
    script = "cat; cat .env; echo b >> a.txt; echo new > src/new.py; exit 3"
    done = sandbox(
        "run", "--write", "**", "--ledger", tmp_path / "ledger", "--", "sh", "-c", script, input="in"
    )
    (listed,) = pending(sandbox)
    assert (done.returncode, done.stdout, snapshot(project), listed["changes"]) == (3, "in", before, 2)
    for part in (
        "2 changes pending, 1 denial",
        "read     .env",
        str(tmp_path / "ledger"),
        f"diff {listed['id']}",
    ):
        assert part in done.stderr
    assert "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n a\n+b\n" in sandbox("diff").stdout

    assert "Still pending" in sandbox("commit", "src").stderr
    assert sandbox("diff", "--names", listed["id"][:8], cwd=tmp_path).stdout == "modified a.txt\n"
    assert sandbox("commit", listed["id"]).returncode == 0
    assert ((project / "a.txt").read_text(), pending(sandbox)) == ("a\nb\n", [])
    report = json.loads(cli("verify", tmp_path / "ledger", "--workspace", project, "--json").stdout)
    assert (report["verdict"], report["level"], report["receipts"]) == ("verified", 4, 4)


def test_the_four_levels(sandbox):
    rules = "--hide", "a.txt", "--view", "*.py", "--read", "/.env", "--write", "/out/**"
    done = sandbox("run", *rules, "--", "sh", "-c", "ls . src; cat src/main.py .env; mkdir out")
    assert done.stdout == f".:\nsrc\n\nsrc:\nmain.py\n{SECRET}"
    assert sandbox("diff", "--names").stdout == "added    out/\n"


def test_a_run_without_changes_leaves_only_its_ledger(sandbox):
    done = sandbox("run", "ls", "-A")
    assert (done.stdout, pending(sandbox)) == ("a.txt\nsrc\n", [])
    assert len(receipts(re.search(r"verify (\S+)", done.stderr)[1], "sandbox.exec")) == 1


def test_named_variables(sandbox, monkeypatch):
    monkeypatch.setenv("PASSED", "1")
    monkeypatch.setenv("OTHER", SECRET)
    done = sandbox("run", "-q", "--env", "PASSED", "--env", "SET=a=b", "sh", "-c", "echo $PASSED $SET $OTHER")
    assert (done.stdout, done.stderr) == ("1 a=b\n", "")
    assert sandbox("run", "--env", "UNSET_NAME", "true").returncode == 2


def test_a_timeout(sandbox):
    done = sandbox("run", "--timeout", "1", "sh", "-c", "echo partial; sleep 60")
    assert (done.returncode, done.stdout) == (124, "partial\n")


def test_two_sandboxes_conflict(sandbox, change, project):
    first, second = change("echo 1 > a.txt"), change("echo 2 > a.txt")
    assert f"Name one: {first}, {second}" in sandbox("commit").stderr
    sandbox("commit", first)
    refused = sandbox("commit")
    assert (refused.returncode, "--force" in refused.stderr, (project / "a.txt").read_text()) == (
        2,
        True,
        "1\n",
    )
    sandbox("commit", "--force")
    assert (project / "a.txt").read_text() == "2\n"


def test_discard(sandbox, change, project):
    before = snapshot(project)
    change("touch one two")
    sandbox("discard", "one")
    assert [c["path"] for c in json.loads(sandbox("diff", "--json").stdout)] == ["two"]
    sandbox("discard")
    assert (pending(sandbox), snapshot(project)) == ([], before)
    assert "No sandbox is pending" in sandbox("diff").stderr


def test_resume(sandbox, change):
    sandbox_id = change("echo 1 > target/built", "--scratch", "target", "--keep")
    assert sandbox("run", "--resume", sandbox_id, "cat", "target/built").stdout == "1\n"
    assert "--hide cannot apply" in sandbox("run", "--resume", sandbox_id, "--hide", "x", "true").stderr


@pytest.mark.parametrize(("verb", "content"), [("commit", "work\n"), ("discard", "a\n")])
def test_work_and_its_receipt_survive_a_crash(sandbox, project, tmp_path, verb, content):
    command = [sys.executable, "-m", "agentboundary", "sandbox", "run", "--preset=development"]
    command += ["--ledger", tmp_path / "ledger", "sh", "-c", "echo work > a.txt; echo ready; cat"]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        assert "in use" in sandbox("discard").stderr
        run.kill()
    eventually(lambda: not pending(sandbox)[0]["running"])
    assert sandbox(verb).returncode == 0
    assert (project / "a.txt").read_text() == content
    assert receipts(tmp_path / "ledger", "sandbox.exec")[0][0]["execution"]["error_code"] == "interrupted"


def test_a_file_name_stays_text(sandbox):
    done = sandbox("run", "--write", "**", "touch", "a\x1b[2J\nb")
    assert r"a\x1b[2J\nb" in done.stderr
    assert "\x1b" not in done.stderr + sandbox("diff", "--names").stdout


def test_explain(sandbox, project):
    text = sandbox("explain", "--write", "/src/**", "src/.env").stdout
    assert re.match(
        r"src/.env: none\n  rule +none for secrets \(environment file\)\n.*overruled +write /src/\*\*",
        text,
        re.DOTALL,
    )
    paths = "a.txt", ".git/hooks/pre-commit", project / "secrets/db.txt"
    answers = json.loads(sandbox("explain", "--preset", "development", "--json", *paths).stdout)
    assert [answer["permission"] for answer in answers] == ["write", "read", "none"]


def test_doctor(cli, sandboxes_work):
    done = cli("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["sandbox"]) == (0, True)
    assert "trial run" in [check["subject"] for check in report["checks"] if check["status"] == "ok"]


def test_the_summary_puts_work_before_gits_bookkeeping(sandbox):
    script = "echo b > a.txt; git init -q; git add .; git commit -qm first"
    assert "changes  modified a.txt" in sandbox("run", "--preset=development", "sh", "-c", script).stderr


def test_the_home_folder_is_not_a_codebase_by_accident(sandbox, project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    refused = sandbox("run", "cat", "a.txt")
    assert (refused.returncode, refused.stdout) == (2, "") and "home folder" in refused.stderr
    assert sandbox("run", "--dir", ".", "cat", "a.txt").stdout == "a\n"


def test_the_timeout_option_replaces_the_project_files(sandbox, project):
    (project / "agentboundary.yaml").write_text("limits: {timeout: 0.1}")
    assert sandbox("run", "sleep", "60").returncode == 124
    assert sandbox("run", "--timeout", "60", "sleep", "0.3").returncode == 0


def test_a_time_limit_beyond_any_clock(sandbox):
    done = sandbox("run", "-q", "--timeout", "1e30", "true")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_resumed_sandbox_finds_the_new_command(sandbox, change, tmp_path, monkeypatch):
    write(tmp_path, {"bin/my-agent": "#!/bin/sh\ncat a.txt\n"})
    (tmp_path / "bin/my-agent").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    assert sandbox("run", "--resume", change("echo b > a.txt"), "my-agent").stdout == "b\n"
