"""Ledgers with chosen arguments, and short ways to ask them."""

import json
import time

from agentboundary import compute_arguments_hash
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.writer import Ledger
from agentboundary.query.index import EvidenceIndex
from agentboundary.query.questions import Question
from agentboundary.receipt.builder import draft_receipt
from agentboundary.receipt.canonical import canonical_json

POLICY = {"name": "all", "version": "1", "rule": "allow", "capabilities": ["*"]}


def id_of(number):
    return f"00000000-0000-4000-8000-{number:012}"


def action(number, arguments, **members):
    moment = f"2026-06-{1 + number // 1440:02}T{number // 60 % 24:02}:{number % 60:02}:00Z"
    usual = {
        "receipt_id": id_of(number),
        "issued_at": moment,
        "actor": {"type": "agent", "id": "agent:support"},
        "agent": {"framework": "plain", "framework_version": "1", "model": "model-1"},
        "tool": {"name": "shop", "capability": "shop.refund"},
        "target": {"system": "shop", "environment": "prod"},
        "arguments_hash": compute_arguments_hash(arguments),
        "policy": {"name": "all", "version": "1", "decision": "allow"},
        "execution": {"status": "success", "completed_at": moment},
    }
    return Entry(draft_receipt(**usual | members), canonical_json(arguments))


def write(path, entries):
    with Ledger(path) as ledger:
        ledger.add_policies([POLICY])
        ledger.append(entries)
    return path


def refunds(path, numbers):
    return write(path, [action(number, {"amount": 100 + number}) for number in numbers])


def late_success(receipt):
    names = {name: receipt[name] for name in ("receipt_id", "receipt_hash")}
    return names | {"status": "success", "result_ref": "re_1"}


def with_late_outcome(path):
    """Two interrupted actions, the second of which was later reported as a success."""
    ending = {"status": "failure", "error_code": "interrupted", "completed_at": "2026-06-01T00:00:00Z"}
    write(path, [action(number, {"amount": 700 + number}, execution=ending) for number in range(2)])
    last = json.loads((path / "receipts.jsonl").read_text().splitlines()[-1])
    with Ledger(path) as ledger:
        ledger.append_record("outcome", late_success(last))
    return path


def numbers_in(answer, **options):
    return [int(match.row.receipt_id[-12:]) for match in answer.matches(**options)]


def ask(*paths, **question):
    """The numbers of the receipts that match, and how many were undecided."""
    with EvidenceIndex(paths) as index:
        answer = index.ask(Question(**question))
        numbers = numbers_in(answer)
        assert answer.total == len(numbers)
        return numbers, answer.undecided


def settle():
    """Lets the files grow old enough for the cache to rely on their change times."""
    time.sleep(0.06)
