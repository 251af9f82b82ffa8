import gzip
import json
import random
import shutil
import subprocess
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

from agentboundary import (
    Sandbox,
    check_conformance,
    compute_arguments_hash,
    compute_receipt_hash,
    validate_receipt,
    verify,
)
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.logs import POLICIES, draft_action

TITLE = "The other commands and calls"
METHOD = """
A sweep for slow spots. Commands are whole processes. Ours is the large input and the baseline
is the small one: 10 receipts, changed files or members against the number shown.
"""
SMALL = 10


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    for command in (
        ["version"],
        ["--help"],
        ["key", "show"],
        ["approvals", "list"],
        ["sandbox", "list"],
        ["doctor"],
    ):
        seconds = wall_seconds([OUR_COMMAND, *command], 3, statuses=(0, 1))
        yield Figure(f"`{' '.join(command)}`", _duration(seconds), "", "")
    for sweep, size, unit in (
        (_evidence, 200_000, "receipt"),
        (_calls, 10_000, "member"),
        (_changes, 5000, "file"),
    ):
        large = max(2 * SMALL, int(size * scale))
        small_times = dict(sweep(scratch / f"{unit}-small", SMALL))
        for work, seconds in sweep(scratch / f"{unit}-large", large):
            more = (seconds - small_times[work]) / (large - SMALL)
            growth = f"{_duration(more)} a {unit}" if seconds > 1.5 * small_times[work] else "flat"
            yield Figure(
                f"{work}, {large:,} {unit}s", _duration(seconds), _duration(small_times[work]), growth
            )


def _evidence(folder: Path, count: int) -> Iterator[tuple[str, float]]:
    chance = random.Random(9)
    drafts = (draft_action(chance, number, rich=True) for number in range(count))
    with Ledger(ledger := folder / "ledger") as writer:
        writer.add_policies(POLICIES)
        writer.append(Entry(draft, canonical_json(arguments)) for draft, arguments in drafts)
    lines = (ledger / "receipts.jsonl").read_bytes().splitlines()
    (folder / "log.gz").write_bytes(gzip.compress(b"\n".join(lines), 1))
    (folder / "array.json").write_bytes(b"[\n" + b",\n".join(lines) + b"\n]")
    (folder / "shuffled.jsonl").write_bytes(b"\n".join(chance.sample(lines, len(lines))))
    (folder / "bad.jsonl").write_bytes(b"".join(line[:-9] + b"\n" for line in lines))
    middle = json.loads(lines[count // 2])["receipt_id"]
    for work, *arguments in (
        ("`validate`", "validate", ledger / "receipts.jsonl"),
        ("`verify`, gzip", "verify", folder / "log.gz"),
        ("`verify`, a JSON array", "verify", folder / "array.json"),
        ("`verify`, shuffled", "verify", folder / "shuffled.jsonl"),
        ("`verify`, every line bad", "verify", folder / "bad.jsonl"),
        ("`verify --html`, a ledger", "verify", ledger, "--html", folder / "report.html"),
        ("`log`", "log", ledger),
        ("`log --format csv`", "log", ledger, "--format", "csv"),
        ("`log --decision deny`", "log", ledger, "--decision", "deny"),
        ("`log --last 10`", "log", ledger, "--last", 10),
        ("`export --arguments`", "export", ledger, folder / "export.zip", "--arguments"),
        ("`verify`, that archive", "verify", folder / "export.zip"),
        ("`prove`", "prove", ledger, middle),
        ("`policy draft`", "policy", "draft", ledger),
    ):
        yield work, wall_seconds([OUR_COMMAND, *arguments], statuses=(1,) if "bad" in work else (0,))
    shutil.rmtree(folder)


def _calls(folder: Path, count: int) -> Iterator[tuple[str, float]]:
    arguments = {f"item {n}": {"price": n / 4, "note": "größer"} for n in range(count)}
    with Ledger(folder) as writer:
        writer.add_policies(POLICIES)
        receipt = draft_action(random.Random(1), 0, rich=True)[0] | {
            "arguments_hash": compute_arguments_hash(arguments)
        }
        writer.append([Entry(receipt, canonical_json(arguments))])
    (file := folder.with_suffix(".json")).write_text(json.dumps(arguments))
    yield "`hash`", wall_seconds([OUR_COMMAND, "hash", file], 3)
    for work, call in {
        "`compute_arguments_hash`": lambda: compute_arguments_hash(arguments),
        "`compute_receipt_hash`": lambda: compute_receipt_hash(receipt),
        "`validate_receipt`": lambda: validate_receipt(receipt),
        "`check_conformance`": lambda: check_conformance(receipt, arguments=arguments, policies=POLICIES),
        "`verify()`, one receipt": lambda: verify(folder),
    }.items():
        yield work, min(timeit.repeat(call, number=5, repeat=3)) / 5


def _changes(folder: Path, count: int) -> Iterator[tuple[str, float]]:
    for number in range(count):
        (file := folder / f"d{number % 50}" / f"{number}.txt").parent.mkdir(parents=True, exist_ok=True)
        file.write_text("a line of text\n" * 40)
    edit = "for f in */*.txt; do echo more >> $f; done"
    with Sandbox.from_local(folder, preset="development") as sandbox:
        sandbox.run(edit, timeout=600, raise_on_error=True)
        for work, call in {
            "list_files": lambda: sandbox.list_files(recursive=True),
            "read_file": lambda: sandbox.read_file("d0/0.txt"),
            "write_file": lambda: sandbox.write_file("d0/new", "text"),
            "diff": sandbox.diff,
            "discard": sandbox.discard,
        }.items():
            yield f"`Sandbox.{work}`", _once(call)
    ledger = folder.with_suffix(".ledger")
    run = [
        OUR_COMMAND,
        "sandbox",
        "run",
        "--preset",
        "development",
        "--ledger",
        ledger,
        "--",
        "sh",
        "-c",
        edit,
    ]
    subprocess.run(run, cwd=folder, check=True, capture_output=True)
    for command in (["explain", "d0/0.txt"], ["diff"], ["commit"]):
        yield f"`sandbox {command[0]}`", wall_seconds([OUR_COMMAND, "sandbox", *command], cwd=folder)
    yield "`verify --workspace`", wall_seconds([OUR_COMMAND, "verify", ledger, "--workspace", folder])


def _once(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _duration(seconds: float) -> str:
    value, unit = (
        (seconds, "s")
        if seconds >= 1
        else (seconds * 1e3, "ms")
        if seconds >= 1e-3
        else (seconds * 1e6, "µs")
    )
    return f"{value:.{1 if value < 10 else 0}f} {unit}"
