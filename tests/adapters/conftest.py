import json
from itertools import count

import pytest

from agentboundary.adapters import import_logs
from tests.adapters.support import Imported


@pytest.fixture
def load(tmp_path):
    """Imports files, and lists of records as JSON Lines. The ledger is new unless it is named."""
    numbers = count()

    def run(vendor, *logs, ledger=None, **options):
        files = []
        for log in logs:
            if isinstance(log, list):
                log = "".join(json.dumps(record) + "\n" for record in log).encode()
            if isinstance(log, bytes):
                content, log = log, tmp_path / f"log-{next(numbers)}.jsonl"
                log.write_bytes(content)
            files.append(log)
        folder = tmp_path / (ledger or f"ledger-{next(numbers)}")
        return Imported(import_logs(vendor, files, folder, **options), folder)

    return run
