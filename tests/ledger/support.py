"""Ledgers, forgeries and injected faults for tests."""

import json
import os
import signal
import traceback
from itertools import takewhile

from agentboundary import Boundary, compute_arguments_hash, compute_receipt_hash, verify
from agentboundary.ledger.entries import Entry
from agentboundary.receipt.canonical import canonical_json
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.tlog.notes import Note
from agentboundary.tlog.signing import SigningKey
from tests.receipt.samples import ARGUMENTS, make_receipt

POLICIES = [
    {"name": "refunds", "version": "1", "rule": "allow", "capabilities": ["stripe.refund"]},
    {"name": "drops", "version": "1", "rule": "deny", "capabilities": ["db.drop"]},
    {
        "name": "deploys",
        "version": "1",
        "rule": "require-approval",
        "capabilities": ["k8s.deploy"],
        "approvers": [{"id": "user:release-manager"}],
        "approval_max_age_seconds": 600,
    },
]


def refund(boundary, function=lambda **_: None, **arguments):
    return boundary.call("stripe.refund", function, arguments, system="payments")


def fill(path, count=5, **options):
    """Adds that many actions, and returns the verifier key."""
    with Boundary(path, POLICIES, **options) as boundary:
        for number in range(count):
            refund(boundary, charge=f"ch_{number}")
    return boundary.verifier_key


def entries(numbers):
    return [Entry(make_receipt(number=number), canonical_json(ARGUMENTS)) for number in numbers]


def leaves_in(path):
    """Every receipt in the file: those of actions, and the ledger's own records."""
    return [json.loads(line) for line in (path / "receipts.jsonl").read_bytes().splitlines()]


def is_action(receipt):
    return not receipt["tool"]["capability"].startswith("agentboundary.ledger.")


def receipts_in(path):
    return list(filter(is_action, leaves_in(path)))


def endings(path):
    return [(r["execution"]["status"], r["execution"].get("error_code")) for r in receipts_in(path)]


def rewrite(path, receipts):
    """What anyone who can write the folder can do: make a flawless chain of other receipts.

    If only actions are given, the records that the ledger starts with stay.
    """
    prior, lines = None, []
    kept = (
        takewhile(lambda leaf: not is_action(leaf), leaves_in(path)) if all(map(is_action, receipts)) else ()
    )
    for receipt in (*kept, *receipts):
        if prior:
            receipt["prior_receipt"] = {name: prior[name] for name in ("receipt_id", "receipt_hash")}
        receipt["receipt_hash"] = compute_receipt_hash(receipt)
        lines.append(canonical_json(prior := receipt) + b"\n")
    (path / "receipts.jsonl").write_bytes(b"".join(lines))


def sign_again(path, key=None):
    """Signs whatever is there now, by default with a stranger's key."""
    key = key or SigningKey(bytes(32))
    tree = MerkleTree().add(bytes.fromhex(receipt["receipt_hash"]) for receipt in leaves_in(path))
    origin = Checkpoint.parse(Note.parse((path / "checkpoint").read_bytes())).origin
    (path / "checkpoint").write_bytes(key.sign_note(Checkpoint.of(origin, tree).text(), origin))
    (path / "ledger.json").write_text(json.dumps({"format": 2, "origin": origin, "key": str(key.verifier)}))


def rewrite_record(path, index, content):
    """Gives a record other content, and makes the chain and every record's file fit."""
    leaves = leaves_in(path)
    leaves[index]["arguments_hash"] = compute_arguments_hash(content)
    rewrite(path, leaves)
    for file in (path / "records").iterdir():
        kept = content if file.stem == str(index) else json.loads(file.read_bytes())["content"]
        file.write_bytes(canonical_json({"receipt": leaves[int(file.stem)], "content": kept}))


def replace_in(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def assert_verified(path, count=None):
    report = verify(path, jobs=1)
    assert (report.verdict, report.level, report.findings) == ("verified", 4, [])
    assert count in (None, report.receipts)


def fork(work):
    """Runs it in a real process of its own. Returns the process id."""
    if process := os.fork():
        return process
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def exit_code(process):
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def at_write_step(patch, step, fault):
    """Calls `fault` at that step, from 1. A write is two steps: before it, and halfway through.

    A write of a file's first sector alone is not split, since no kill or disk splits it.
    `patch` is `setattr` or its like. Returns the list of steps taken.
    """
    steps = []

    def reach(name):
        steps.append(name)
        if len(steps) == step:
            fault()

    def wrap(name, real):
        def stepping(*args, **options):
            reach(name)
            if name == "pwrite" and len(steps) + 1 == step and (args[2] or len(args[1]) > 512):
                real(args[0], args[1][: len(args[1]) // 2], args[2])
            if name == "pwrite":
                reach("half of pwrite")
            return real(*args, **options)

        patch(os, name, stepping)

    for name in ("pwrite", "fdatasync", "fsync", "rename", "replace", "ftruncate", "mkdir"):
        if hasattr(os, name):
            wrap(name, getattr(os, name))
    return steps
