"""Run by upstream's Python: prints the seconds that its Level 4 check takes for each receipt of a ledger."""

import json
import sys
import time
from itertools import islice
from pathlib import Path

from agentboundary import check_conformance

folder, count = Path(sys.argv[1]), int(sys.argv[3])
policies = {(p["name"], p["version"]): p for p in json.loads(Path(sys.argv[2]).read_text())}
start = time.perf_counter()
ids, hashes, checked = set(), {}, 0
with open(folder / "receipts.jsonl", "rb") as log, open(folder / "arguments.jsonl", "rb") as stored:
    for line in islice(log, count):
        receipt, context = json.loads(line), {}
        if policy := policies.get((receipt["policy"]["name"], receipt["policy"]["version"])):  # else a record
            arguments = json.loads(stored.readline())["arguments"]
            context = {"arguments": arguments, "policy_full": policy, "policy_store": policies.keys()}
        check_conformance(receipt, 4, prior_receipt_ids=ids, prior_receipt_hashes=hashes, **context)
        ids.add(receipt["receipt_id"])
        hashes[receipt["receipt_id"]] = receipt["receipt_hash"]
        checked += 1
print((time.perf_counter() - start) / checked)
