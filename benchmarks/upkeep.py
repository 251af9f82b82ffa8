import json
import random
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from agentboundary import Boundary
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.erasure_records import Erasure
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.ledger.records import ERASURE
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from benchmarks.costs import Cost, call_cost, command_cost, growth
from benchmarks.harness import Figure
from benchmarks.logs import POLICIES, draft_action
from tests.anchoring.support import Authority, running_witness

TITLE = "Looking after ledgers"
METHOD = """
Processor time and peak memory of whole commands, one run each, on ledgers with provenance and arguments. The
baselines are the same work on a tenth of the input and on 10 items. `archive` moves nine tenths of the receipts
into nine segments, and the rows after it work on what that leaves. The witness and the time authority are on
loopback, and their own time is not counted.
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    yield from growth(_long_ledger, scratch, 200_000 * scale, "a receipt")
    yield from growth(_many_records, scratch, 2000 * scale, "a record")
    yield from growth(_many_ledgers, scratch, 500 * scale, "a ledger")


def _long_ledger(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    def date_after(share: float) -> str:
        return (
            datetime(2026, 6, 1, tzinfo=UTC) + timedelta(seconds=1.37 * (count * share - 0.5))
        ).isoformat()

    key = ["--key-file", folder / "key"]
    ids = _write(ledger := folder / "ledger", count, key_file=folder / "key")
    old, recent, cold = ids[count // 2], ids[-1], ["--archive", folder / "cold"]
    kept = shutil.copy(ledger / "checkpoint", folder / "kept")
    period = ["--since", date_after(0.8), "--until", date_after(0.9)]
    archiving = ["--before", date_after(0.9), "--to", folder / "cold", "--segment-size", count // 10]
    erase = ["erase", ledger, "--reason", "A request", *key]
    with (
        running_witness(folder / "witness", load_or_create_key(folder / "key").verifier) as witness,
        Authority(folder / "authority").running() as authority,
    ):
        anchor = ["anchor", ledger, "--witness", witness.url]
        for work, *words in (
            ("`export --arguments`", "export", ledger, folder / "all.zip", "--arguments"),
            ("`export` of a tenth", "export", ledger, folder / "period.zip", "--arguments", *period),
            ("`prove`", "prove", ledger, old, "--arguments"),
            ("`prove` from an export", "prove", folder / "all.zip", old, "--arguments"),
            ("`policy draft`", "policy", "draft", ledger),
            ("`trust draft`", "trust", "draft", ledger),
            ("`anchor --witness`", *anchor),
            ("`anchor --timestamp`", "anchor", ledger, "--timestamp", authority.url),
            ("`key rotate`", "key", "rotate", *key),
            ("`erase` of one action", *erase, ids[1]),
            ("`erase --where`, a quarter", *erase, "--where", "arguments.note.startsWith('ready')"),
            ("`anchor --witness` after those", *anchor),
            ("`archive`", "archive", ledger, *archiving, *key),
            ("`prove` of an archived action", "prove", ledger, old, *cold),
            ("`prove --since`", "prove", ledger, "--since", kept),
            ("`erase` of an archived and a recent action", *erase, old, recent, *cold),
            ("`export --archive`", "export", ledger, folder / "again.zip", "--arguments", *cold),
        ):
            yield work + ", {} receipts", command_cost(*words)
    shutil.rmtree(folder)


def _many_records(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    """A ledger from which one action after another was erased."""
    ids = _write(ledger := folder / "ledger", count + 2)
    with Ledger(ledger) as writer:
        for receipt_id in ids[:count]:
            writer.append_record(
                ERASURE, msgspec.to_builtins(Erasure([receipt_id], (), "A request", "user:ana"))
            )
    with running_witness(folder / "witness") as witness:
        for work, *words in (
            ("`erase`", "erase", ledger, ids[-1], "--reason", "A request"),
            ("`prove`", "prove", ledger, ids[-2], "--arguments"),
            ("`anchor --witness`", "anchor", ledger, "--witness", witness.url),
            (
                "`export` of a period",
                "export",
                ledger,
                folder / "period.zip",
                "--since",
                "2026-06-01T00:00:05",
            ),
            ("`archive`", "archive", ledger, "--before", "2026-06-01T00:00:05", "--to", folder / "cold"),
        ):
            yield work + " after {} erasures", command_cost(*words)
    yield "Opening a boundary after {} erasures", call_cost(lambda: Boundary(ledger, POLICIES).close(), 5)


def _many_ledgers(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    for number in range(count):
        _write(folder / "ledgers" / str(number), 3)
    with running_witness(folder / "witness") as witness:
        yield "`anchor`, {} ledgers", command_cost("anchor", folder / "ledgers", "--witness", witness.url)
    yield "`witness --list`, {} ledgers", command_cost("witness", "--data", folder / "witness", "--list")
    yield "`trust draft`, {} ledgers", command_cost("trust", "draft", folder / "ledgers")


def _write(path: Path, count: int, **options: Path) -> list[str]:
    """Makes a ledger, and returns its receipts' ids."""
    chance = random.Random(9)
    drafts = (draft_action(chance, number, rich=True) for number in range(count))
    with Ledger(path, **options) as ledger:
        ledger.add_policies(POLICIES)
        ledger.append(Entry(draft, canonical_json(arguments)) for draft, arguments in drafts)
    with open(path / "arguments.jsonl", "rb") as lines:
        return [json.loads(line)["receipt_id"] for line in lines]
