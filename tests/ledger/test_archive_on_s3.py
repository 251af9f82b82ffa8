"""Archives on moto's S3 server, on loopback and with dummy keys."""

import os

import pytest

from tests.ledger.s3 import running_store
from tests.ledger.years import day, id_of, outcome, write

URL = "s3://evidence/cold"


@pytest.fixture
def s3():
    with running_store() as store:
        yield store.client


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
