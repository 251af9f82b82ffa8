"""Reloading, anchors, archives, health and metrics, several recorders, and the ways to install one."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentboundary import ActionBlocked, Boundary, InputError, verify
from tests.anchoring.support import running_witness
from tests.server.recorder.support import CLIENTS, POLICIES, Recorder, refund_of
from tests.server.support import wait_until

ROOT = Path(__file__).parents[3]
UNIT = ROOT / "examples/recorder/agentboundary-recorder.service"


def test_policies_are_reloaded_and_a_broken_file_changes_nothing():
    with (
        Recorder() as recorder,
        recorder.boundary(approval_timeout=0) as boundary,
        recorder.http(None) as http,
    ):
        slow = boundary.begin(refund_of(boundary, 50))
        lowered = POLICIES.replace("max: 100", "max: 10")
        for broken, cause in [("policies: [", "policies.yaml"), (lowered, "Give the new text a new version")]:
            recorder.policies.write_text(broken)
            wait_until(
                lambda cause=cause: re.search(f"the earlier ones still decide: .*{cause}", recorder.log)
            )
            wait_until(lambda: http.get("/healthz").json() == {"status": "SERVING", "failing": ["policies"]})
            assert recorder.metrics()["agentboundary_policies_failing"] == 1
            boundary.begin(refund_of(boundary, 50)).finish()
        recorder.policies.write_text(lowered.replace('version: "1"', 'version: "2"', 1))
        wait_until(lambda: "were reloaded" in recorder.log)
        with pytest.raises(ActionBlocked) as blocked:
            boundary.begin(refund_of(boundary, 50))
        versions = [receipt["policy"]["version"] for receipt in (blocked.value.receipt, slow.finish())]
        assert versions == ["2", "1"]
        assert http.get("/healthz").json()["failing"] == []
        wanted = {
            "agentboundary_policies_failing": 0,
            "agentboundary_policy_reloads_total failed": 2,
            "agentboundary_policy_reloads_total loaded": 1,
            "agentboundary_outcomes_total success": 3,
            "agentboundary_requests_total end 200": 3,
            "agentboundary_open_actions": 0,
            "agentboundary_ledger_receipts": 4,
        }
        wait_until(lambda: recorder.metrics().items() >= wanted.items())
        recorder.verified()


def test_tokens_are_added_and_revoked_without_a_restart(caplog):
    with Recorder(actors={"service:shop": ["agent:*"]}) as recorder, recorder.boundary() as shop:

        def save(name, text, outcome="The tokens were reloaded"):
            before = recorder.log.count(outcome)
            (recorder.folder / "new").write_text(text)
            (recorder.folder / "new").replace(recorder.folder / name)
            wait_until(lambda: recorder.log.count(outcome) > before)

        with recorder.boundary("agent:other") as other:
            with other.begin(refund_of(other, 1)):
                save("tokens", f"service:shop {CLIENTS['service:shop']}\nagent:new {'n' * 32}\n")
            assert "the outcome of an action was lost" in caplog.text  # and its caller still has the result
            with pytest.raises(InputError, match="not one of this server's"):
                other.begin(refund_of(other, 1))
        with Boundary(recorder=recorder.url, token="n" * 32) as new:
            assert new.begin(refund_of(new, 1)).finish()["actor"]["id"] == "agent:new"
        for owner in "agent:new", "agent:other":
            with pytest.raises(InputError, match="cannot act as"):
                shop.begin(refund_of(shop, 1, actor=owner))

        save("approvers", f"user:bob {'n' * 32}", "a client has one of these tokens")
        assert (recorder.metrics()["agentboundary_tokens_failing"], recorder.approvals().waiting()) == (1, [])
        save("approvers", "")
        assert recorder.metrics()["agentboundary_tokens_failing"] == 0
        with pytest.raises(InputError, match="approver-tokens"):
            recorder.approvals().waiting()


def test_it_anchors_and_archives_by_the_clock(tmp_path, cli):
    recorder = Recorder(archive_to=str(tmp_path / "old"), archive_after="0s", archive_every=0.2)
    key = cli("key", "show", env=recorder.environment).stdout.strip()
    with running_witness(tmp_path / "witness", key) as witness:
        recorder.command += ["--witness", witness.url, "--anchor-every", "0.1"]
        with recorder, recorder.boundary() as boundary:
            for _ in range(3):
                boundary.begin(refund_of(boundary, 1)).finish()
            wait_until(lambda: recorder.metrics().get("agentboundary_archived_receipts_total") == 3)
            wait_until((recorder.ledger / "anchors/anchors.jsonl").exists)
            recorder.stop()
            assert recorder.receipts() == []
            assert len(list((tmp_path / "old").rglob("*.zip"))) <= 3  # none for its own records alone
            words = tmp_path / "old", "--key", key, "--witness", witness.key, "--json"
            report = json.loads(cli("verify", recorder.ledger, *words).stdout)
    assert (report["verdict"], report["receipts"]) == ("verified", 3), report


def test_several_recorders_are_verified_and_listed_together(recorder, cli, tmp_path):
    with Recorder() as second, recorder.boundary() as one, second.boundary() as two:
        ids = [each.begin(refund_of(each, 1)).finish()["receipt_id"] for each in (one, two, two, one, two)]
        for number, each in enumerate((recorder, second)):
            shutil.copytree(each.ledger, tmp_path / str(number))

    def logged(*words):
        return [json.loads(line)["receipt_id"] for line in cli("log", *words, "--json").stdout.splitlines()]

    report = verify(tmp_path, keys=[recorder.key, second.key])
    assert (report.verdict, report.receipts) == ("verified", 5)
    assert logged(tmp_path) == logged(tmp_path / "1", tmp_path / "0", tmp_path) == ids
    assert logged(tmp_path, "--last", "2") == ids[-2:]


def test_the_systemd_unit_is_valid(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/agentboundary/bin", str(Path(sys.executable).parent)))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, UNIT.name in checked.stderr) == (0, False), checked.stderr


def test_the_container_recipes_files_install_without_a_compiler_and_run_the_units_command(tmp_path):
    """The recorder has the `recorder` extra alone, and its client no extra."""
    for *sources, target in re.findall(r"^COPY (.*) /(\S+)$", (UNIT.parent / "Dockerfile").read_text(), re.M):
        for source in sources[0].split():
            (tmp_path / target).parent.mkdir(parents=True, exist_ok=True)
            if (ROOT / source).is_dir():
                shutil.copytree(
                    ROOT / source, tmp_path / target, ignore=shutil.ignore_patterns("__pycache__")
                )
            else:
                (tmp_path / target).mkdir(exist_ok=True)
                shutil.copy(ROOT / source, tmp_path / target)
    uv = Path(sys.executable).parent / "uv"
    for name, extra in [("server", "[recorder]"), ("client", "")]:
        subprocess.run([uv, "venv", "-q", "--python", sys.executable, tmp_path / name], check=True)
        install = [
            uv,
            "pip",
            "install",
            "-q",
            "--python",
            tmp_path / name,
            "--constraints",
            ROOT / "requirements.lock",
        ]
        subprocess.run([*install, f"{tmp_path}/project{extra}"], check=True)
    packages = [path.name for path in tmp_path.glob("server/lib/*/site-packages/*")]
    assert [name for name in packages if name.startswith(("pyfuse", "grpc"))] == []

    recorder = Recorder()
    command = re.search(r"ExecStart=((?:.*\\\n)*.*)", UNIT.read_text())[1].replace("\\\n", "")
    command = re.sub("%[St]/agentboundary-recorder|/etc/agentboundary", str(recorder.folder), command)
    recorder.command = shlex.split(command.replace("/opt/agentboundary", str(tmp_path / "server")))
    with recorder:
        program = (
            "import agentboundary, sys; "
            "agentboundary.Boundary(recorder=sys.argv[1], token=sys.argv[2]).call('read.a', print, {}, system='x')"
        )
        subprocess.run(
            [tmp_path / "client/bin/python", "-c", program, recorder.url, CLIENTS["agent:other"]], check=True
        )
        assert recorder.verified().receipts == 1
    refused = subprocess.run(
        [tmp_path / "client/bin/agentboundary", *recorder.command[1:]], capture_output=True
    )
    assert b"[recorder] extra" in refused.stderr
