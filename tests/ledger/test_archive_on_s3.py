"""Archives on moto's S3 server, on loopback and with dummy keys."""

import os

import boto3
import pytest
from moto.server import ThreadedMotoServer

from tests.ledger.years import day, id_of, outcome, write

URL = "s3://evidence/cold"


@pytest.fixture
def s3(tmp_path, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "FSSPEC_CONFIG_DIR": str(tmp_path / "none"),
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    client = boto3.Session().client("s3")
    client.create_bucket(Bucket="evidence")
    yield client
    server.stop()


def test_a_ledger_is_archived_to_s3_and_read_from_there(s3, tmp_path, cli):
    write(ledger := tmp_path / "ledger", range(30))
    refused = cli("archive", ledger, "--before", day(20), "--to", "s3://misspelt/cold")
    assert refused.returncode == 2 and "s3://misspelt/cold" in refused.stderr
    assert outcome(ledger) == ("verified", 30, set())

    assert cli("archive", ledger, "--before", day(20), "--to", URL, "--segment-size", 10).returncode == 0
    assert outcome(ledger) == ("verified", 10, {"RECEIPTS_ARCHIVED"})
    assert "verified: 30 receipts, Level 4" in cli("verify", ledger, URL).stdout
    assert len(cli("log", ledger, "--json", "--archive", URL).stdout.splitlines()) == 30
    cli("prove", ledger, id_of(3), "--arguments", "--archive", URL, "-o", tmp_path / "old.tlog-proof")
    assert outcome(tmp_path / "old.tlog-proof", level=4) == ("verified", 1, set())

    first, second = (item["Key"] for item in s3.list_objects_v2(Bucket="evidence")["Contents"])
    s3.copy_object(Bucket="evidence", Key=second, CopySource=f"evidence/{first}")
    swapped = cli("verify", ledger, URL)
    assert swapped.returncode == 1 and "RANGE_INVALID" in swapped.stdout
    s3.delete_object(Bucket="evidence", Key=second)
    missing = cli("verify", ledger, URL)
    assert missing.returncode == 3 and os.path.basename(second) in missing.stdout
