"""`verify --scheduler` on a real scheduler with two worker processes, on loopback."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from random import Random

import fsspec
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin

from agentboundary import AgentBoundaryError, Boundary, verify
from agentboundary.ledger.writer import Ledger
from tests.ledger import years
from tests.ledger.s3 import running_store
from tests.receipt.samples import (
    APPROVAL,
    POLICY,
    arguments_lines,
    edited,
    json_lines,
    make_chain,
    make_receipt,
)
from tests.report.pages import report_on

PER_PIECE = 42  # receipts of this size in 4 MiB


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    """Large enough for two rounds of shuffling, with faults at the borders of chunks, tasks and files."""
    folder = tmp_path_factory.mktemp("evidence")
    approved = {n: {"approval": APPROVAL} for n in (0, 1599)}
    chain = make_chain(
        1600, {n: {"actor.display_name": "x" * 100_000} | approved.get(n, {}) for n in range(1600)}
    )
    log = [*chain, chain[5], make_receipt(number=-1, prior=chain[PER_PIECE - 1])]
    log[8 * PER_PIECE] = edited(log[8 * PER_PIECE], {"actor.id": "x"})
    del log[1500], log[16 * PER_PIECE], log[PER_PIECE + 1]
    (folder / "logs").mkdir()
    (folder / "logs/1.jsonl").write_bytes(json_lines(log[:1498]) + b"oops\n")
    (folder / "logs/2.jsonl.gz").write_bytes(gzip.compress(json_lines(log[1498:1590]) + b"oops\n", 1))
    (folder / "logs/3.json").write_text(json.dumps(log[1590:], indent=1))
    (folder / "arguments").write_bytes(arguments_lines(chain[:0:-1]) + arguments_lines(chain[:1], {}))
    options = {"paths": folder / "logs", "arguments": folder / "arguments", "policies": [POLICY]}
    return options, verify(**options)


def test_the_report_is_that_of_a_local_run(cluster, evidence):
    options, local = evidence
    assert local.counts == {
        "ARGUMENTS_MISSING": 1,
        "CHAIN_FORK": 1,
        "INVALID_JSON": 2,
        "LEVEL_3_ARGUMENTS_HASH_MISMATCH": 1,
        "LEVEL_3_RECEIPT_HASH_MISMATCH": 1,
        "LEVEL_4_APPROVAL_REPLAY": 1,
        "LEVEL_4_BROKEN_CHAIN": 3,
        "LEVEL_4_RECEIPT_ID_REPLAY": 1,
        "POLICIES_NOT_APPLIED": 1,
    }
    assert verify(**options, scheduler=cluster.scheduler_address) == local


def test_the_page_is_that_of_a_local_run(cluster, tmp_path):
    chain = make_chain(5)
    (log := tmp_path / "log.jsonl").write_bytes(json_lines([*chain[:2], *chain[3:]]))
    assert report_on(log, scheduler=cluster.scheduler_address).rows == report_on(log).rows != []


def test_a_worker_killed_mid_run_changes_nothing(cluster, evidence):
    options, local = evidence
    killed = []

    def kill_a_worker_that_holds_shards(done, total):
        if not killed and done > total / 2:
            worker = max(
                cluster.workers.values(), key=lambda w: cluster.scheduler.workers[w.worker_address].nbytes
            )
            killed.append(worker.pid)
            os.kill(worker.pid, signal.SIGKILL)

    assert (
        verify(**options, scheduler=cluster.scheduler_address, progress=kill_a_worker_that_holds_shards)
        == local
    )
    assert killed
    cluster.wait_for_workers(2, timeout=120)


def test_urls_are_read_through_fsspec(cluster, evidence):
    options, local = evidence
    urls = {"paths": options["paths"].as_uri(), "arguments": options["arguments"].as_uri()}
    remote = verify(**options | urls, scheduler=cluster.scheduler_address)
    assert (remote.counts, [f.line for f in remote.findings]) == (
        local.counts,
        [f.line for f in local.findings],
    )


def test_a_ledger_is_verified_from_the_command_line(cluster, cli, tmp_path):
    with Boundary(tmp_path / "evidence", policies=[POLICY]) as boundary:
        boundary.action("stripe.refund", system="payments")(lambda amount_cents: "ok")(5)
    for ledger in ("evidence", (tmp_path / "evidence").as_uri()):
        done = cli("verify", ledger, "--scheduler", cluster.scheduler_address, "--json", cwd=tmp_path)
        assert (json.loads(done.stdout)["verdict"], json.loads(done.stdout)["level"]) == ("verified", 4)


def test_a_ledger_behind_a_url_is_checked_against_its_checkpoint(tmp_path):
    with Boundary(tmp_path / "evidence", policies=[POLICY]) as boundary:
        boundary.action("stripe.refund", system="payments")(lambda amount_cents: "ok")(5)
    store = fsspec.filesystem("memory")
    store.put(str(tmp_path / "evidence"), "/audit/evidence", recursive=True)
    report = verify("memory://audit")
    assert (report.verdict, report.level, report.findings) == ("verified", 4, [])
    store.pipe("/audit/evidence/receipts.jsonl", b"")
    assert "LEDGER_TRUNCATED" in verify("memory://audit/evidence").counts


def test_workers_fetch_their_own_parts_from_s3(cluster, cli, tmp_path):
    def verify_there(*paths):
        store.sent.clear()
        done = cli("verify", *paths, "--scheduler", cluster.scheduler_address, "--json")
        return done.returncode, json.loads(done.stdout)

    def upload(file, folder="cold"):
        store.client.upload_file(str(file), "evidence", f"{folder}/{file.name}")

    noise = Random(0)  # which does not compress
    with Ledger(ledger := tmp_path / "ledger") as writer:
        writer.add_policies([POLICY])
        writer.append(years.action(n, {"actor.id": noise.randbytes(50_000).hex()}) for n in range(100))
    (log := tmp_path / "log.jsonl").write_bytes(json_lines(make_chain(99, {0: {"actor.id": "x" * 2**22}})))
    years.archive(ledger, 90, cold := tmp_path / "cold", most=30)
    segments = sorted(cold.iterdir())
    with running_store(cluster) as store:
        upload(log, "plain")
        status, report = verify_there("s3://evidence/plain/log.jsonl")
        assert (status, report["receipts"]) == (0, 99)
        assert store.sent["client"] < store.sent["worker"] / 10 < log.stat().st_size / 9

        for segment in segments:
            upload(segment)
        status, report = verify_there(ledger, "s3://evidence/cold")
        assert (status, report["verdict"], report["level"], report["receipts"]) == (0, "verified", 4, 100)
        stored = sum(segment.stat().st_size for segment in segments)
        assert store.sent["client"] < stored / 10 and store.sent["worker"] >= stored

        years.rezip(segments[1], "receipts.jsonl", lambda data: data.replace(b"payments", b"pavements", 1))
        years.rezip(segments[1], "arguments.jsonl", lambda data: data.replace(b"ch_40_", b"ch_41_"))
        upload(segments[1])
        status, report = verify_there(ledger, "s3://evidence/cold")
        found = [(one["code"], one["line"]) for one in report["findings"]]
        assert (status, found) == (1, [(one.code, one.line) for one in verify([ledger, cold]).findings])
        assert {"LEVEL_3_RECEIPT_HASH_MISMATCH", "LEVEL_3_ARGUMENTS_HASH_MISMATCH"} <= dict(found).keys()

        store.client.delete_object(Bucket="evidence", Key=f"cold/{segments[1].name}")
        status, report = verify_there(ledger, "s3://evidence/cold")
        assert (status, [one["code"] for one in report["findings"]]) == (3, ["ARCHIVE_MISSING"])
        assert segments[1].name in report["findings"][0]["message"]


@pytest.fixture
def archived(cluster, tmp_path):
    """A ledger, the folder of its three segments, and a function that copies that folder to S3."""
    years.write(ledger := tmp_path / "ledger", range(12))
    years.archive(ledger, 9, cold := tmp_path / "cold", most=4)
    with running_store(cluster) as store:

        def upload(prefix="cold", folder=cold):
            for path in (folder, *folder.rglob("*")):
                key = f"{prefix}{str(path).removeprefix(str(folder))}"
                key, body = (f"{key}/", b"") if path.is_dir() else (key, path.read_bytes())
                store.client.put_object(Bucket="evidence", Key=key, Body=body)
            return f"s3://evidence/{prefix}"

        yield ledger, cold, upload


def edited_copy(segment):
    copy = shutil.copy(segment, segment.with_suffix(".bak"))
    years.rezip(copy, "receipts.jsonl", lambda data: data.replace(b"payments", b"pavements", 1))


def all_lost(segment):
    for path in segment.parent.iterdir():
        path.unlink()
    segment.with_name("README.txt").write_text("The segments are kept here.")


def add_other_files(segment):
    for name in (".notes.json", ".meta/notes.json", "policies/notes.json"):
        (path := segment.parent / name).parent.mkdir(exist_ok=True)
        path.write_text("{}")


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda segment: None, "verified"),
        (all_lost, "incomplete"),
        (add_other_files, "verified"),
        (lambda segment: segment.rename(segment.with_suffix(".bak")), "verified"),
        (lambda segment: segment.write_bytes(b""), "incomplete"),
        (lambda segment: segment.write_bytes(b"junk" + segment.read_bytes()), "incomplete"),
        (edited_copy, "failed"),
    ],
)
def test_a_store_gets_the_findings_of_a_folder(cluster, archived, change, verdict):
    ledger, cold, upload = archived
    change(min(cold.iterdir()))
    report = verify([ledger, upload()], scheduler=cluster.scheduler_address)
    assert (report.verdict, report.counts) == (verdict, verify([ledger, cold]).counts)


def test_a_url_that_is_named_twice_is_read_once(archived):
    ledger, cold, upload = archived
    edited_copy(min(cold.iterdir()))
    assert verify([ledger, url := upload(), f"{url}/"]).counts == verify([ledger, url]).counts


def test_a_ledger_in_a_store_may_hold_other_files_and_torn_arguments(archived):
    ledger, cold, upload = archived
    (ledger / "notes.json").write_text("{}")
    with open(ledger / "arguments.jsonl", "a") as arguments:
        arguments.write('{"receipt_id":"')
    report = verify([upload("live", ledger), upload()])
    assert (report.verdict, report.counts) == ("verified", verify([ledger, cold]).counts)


def test_a_pattern_takes_in_folders_and_has_one_wildcard(cluster, archived):
    ledger, cold, upload = archived
    (cold / "older").mkdir()
    shutil.move(min(cold.glob("*.zip")), cold / "older")
    url = upload("cold [1]?")
    for pattern in (f"{url}/*", "s3://evidence/co*"):
        report = verify([ledger, pattern], scheduler=cluster.scheduler_address)
        assert (report.verdict, report.receipts, report.findings) == ("verified", 12, [])


def test_a_segment_that_is_rewritten_mid_run_is_not_called_damaged(cluster, archived, cli):
    class Replace(SchedulerPlugin):
        def add_client(self, scheduler, client):  # which comes after the store was listed
            upload()

    ledger, cold, upload = archived
    url = upload()
    assert cli("erase", ledger, years.id_of(1), "--reason", "asked", "--archive", cold).returncode == 0
    cluster.scheduler.add_plugin(Replace(), name="replace")
    try:
        with pytest.raises(AgentBoundaryError, match=r"\.zip: it was replaced while it was being read"):
            verify([ledger, url], scheduler=cluster.scheduler_address)
    finally:
        cluster.scheduler.remove_plugin("replace")
    assert verify([ledger, url], scheduler=cluster.scheduler_address).verdict == "verified"


def test_an_error_on_a_worker_names_that_worker(cluster, archived, cli):
    ledger, _, upload = archived
    with cluster.get_client() as workers:
        workers.run(lambda: os.environ.update(AWS_ENDPOINT_URL=os.environ["AWS_ENDPOINT_URL"] + "/elsewhere"))
    done = cli("verify", ledger, upload(), "--scheduler", cluster.scheduler_address)
    assert done.returncode == 2 and "on the worker at tcp://127.0.0.1:" in done.stderr


def test_a_scheduler_without_this_package_is_named(cli, tmp_path):
    (tmp_path / "lacking.py").write_text("import sys\nsys.modules['agentboundary'] = None\n")
    (log := tmp_path / "log.jsonl").write_bytes(json_lines(make_chain(1)))
    command = [sys.executable, "-m", "dask", "scheduler", "--host", "127.0.0.1", "--port", "0"]
    command += ["--dashboard-address", "127.0.0.1:0", "--preload", "lacking.py", "--scheduler-file", "at"]
    with subprocess.Popen(command, cwd=tmp_path) as scheduler:
        try:
            with Client(scheduler_file=tmp_path / "at", set_as_default=False) as client:
                done = cli("verify", log, "--scheduler", client.scheduler.address)
        finally:
            scheduler.kill()
    assert done.returncode == 2 and "the scheduler at tcp://127.0.0.1:" in done.stderr


def test_a_bad_address_is_an_error_and_no_verdict(evidence):
    with pytest.raises(AgentBoundaryError, match="the cluster at nonsense://"):
        verify(**evidence[0], scheduler="nonsense://127.0.0.1:1")
