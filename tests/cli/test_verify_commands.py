import json
import os
import subprocess
import sys

import pytest

import agentboundary
from tests.receipt.samples import ARGUMENTS, edited, json_lines, make_chain, make_receipt

CHAIN = make_chain(3)
LINES = json_lines(CHAIN).decode()


@pytest.mark.parametrize(
    ("log", "options", "status", "verdict"),
    [
        (LINES, [], 0, "consistent"),
        (LINES, ["--level", 3], 3, "incomplete"),
        (LINES[:-9], [], 3, "incomplete"),
        ("", [], 3, "incomplete"),
        (LINES.replace("prod", "dev"), ["--level", 1], 1, "failed"),
    ],
    ids=range(5),
)
def test_verify_exits_by_verdict(cli, log, options, status, verdict):
    text, report = cli("verify", "-", *options, input=log), cli("verify", "-", "--json", *options, input=log)
    assert (text.returncode, report.returncode, json.loads(report.stdout)["verdict"]) == (
        status,
        status,
        verdict,
    )
    assert f"{verdict}: " in text.stdout
    assert ("cut tail cannot be ruled out" in text.stdout) == (verdict == "consistent")


def test_the_json_report_has_the_documented_members(cli):
    report = json.loads(cli("verify", "-", "--json", input=json_lines(CHAIN[::2]).decode()).stdout)
    assert {"verdict", "receipts", "level", "authenticity", "not_checked", "findings", "counts"} <= set(
        report
    )
    assert report["findings"][0] | {"message": ""} == {
        "code": "LEVEL_4_BROKEN_CHAIN",
        "severity": "fail",
        "file": "<stdin>",
        "line": 2,
        "receipt_id": CHAIN[2]["receipt_id"],
        "message": "",
    }


def test_a_key_demands_a_checkpoint(cli):
    key = cli("key", "show").stdout.strip()
    done = cli("verify", "-", "--key", key, input=LINES)
    assert (done.returncode, "CHECKPOINT_MISSING" in done.stdout) == (1, True)


@pytest.mark.parametrize("command", ["verify", "validate", "hash"])
def test_a_missing_file_is_exit_2(cli, command):
    done = cli(command, "absent.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent.json: No such file" in done.stderr


def test_validate_checks_the_schema_only(cli):
    assert (
        cli("validate", "-", input=json.dumps(edited(CHAIN[1], {"actor.id": "x"}), indent=2)).returncode == 0
    )
    assert cli("validate", "-", input="").returncode == 3
    done = cli("validate", "-", "--json", input=LINES.replace("prod", "live", 1))
    result = json.loads(done.stdout)
    assert (done.returncode, result["valid"], result["receipts"]) == (1, False, 3)
    assert "target.environment" in result["findings"][0]["message"]


def test_hash_prints_the_hashes_that_receipts_hold(cli):
    assert (
        cli("hash", "-", input="\ufeff" + json.dumps(ARGUMENTS)).stdout == CHAIN[0]["arguments_hash"] + "\n"
    )
    assert cli("hash", "-", "--receipt", input=json.dumps(CHAIN[0])).stdout == CHAIN[0]["receipt_hash"] + "\n"
    assert "repeated" in cli("hash", "-", input='{"a":1,"a":2}').stderr


def test_text_from_a_log_cannot_drive_the_terminal(cli, tmp_path):
    escape = "\x1b[2J\u202e\n"
    receipts = [make_receipt({"receipt_id": escape, escape: 1}), make_receipt({"policy.name": escape})]
    (log := tmp_path / f"{escape}.jsonl").write_bytes(json_lines(receipts))
    (policies := tmp_path / "policies.yaml").write_text("policies: []")
    output = cli("verify", log, "--policies", policies).stdout
    assert "POLICY_DOWNGRADE" in output
    assert "\\x1b[2J\\u202e\\n" in output and "\u202e" not in output


def test_odd_standard_streams_do_not_read_as_a_failure(cli, tmp_path):
    (log := tmp_path / "中.jsonl").write_text(LINES[:-9])
    done = cli("verify", log, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, "\\u4e2d.jsonl" in done.stdout) == (3, True)
    assert cli("verify", "-", preexec_fn=lambda: os.close(0)).returncode == 3


def test_version(cli):
    assert cli("version").stdout == f"agentboundary {agentboundary.__version__}\n"


def test_import_and_help_load_nothing_heavy():
    script = (
        "import sys, agentboundary.cli as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split())
    assert not loaded & {
        "jsonschema_rs",
        "msgspec",
        "yaml",
        "cryptography",
        "rich",
        "trio",
        "grpc",
        "asyncio",
    }


@pytest.mark.parametrize("name", agentboundary.__all__)
def test_each_public_name_can_be_imported(name):
    assert getattr(agentboundary, name).__name__ == name
