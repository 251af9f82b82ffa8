import gzip
import json
import shutil
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from agentboundary.ledger.writer import Ledger
from benchmarks.harness import OUR_COMMAND, UPSTREAM, Figure, peak_megabytes, python_environment, wall_seconds
from benchmarks.logs import POLICIES, append_actions, conditional_policies
from benchmarks.long_ledger import write_long_ledger

TITLE = "Verifying a ledger"
METHOD = """
The ledger is signed and holds arguments and policies. Its receipts take 1.6 KB each, and one in twenty has an
approval. Ours is the whole `agentboundary verify` process at Level 4, pinned to the key: the median of three
runs on two cores, or one run on one core with `--jobs 1`. Both peers use one core. Each is timed on 3,000
receipts without its start-up, and scaled to the full count. Obsigna (`obsigna==0.16.0`) runs `verify_chain` on
receipts of its own format that are already in memory, so its time leaves out reading and parsing. It checks one
signature for each receipt, and no arguments or policies; we check one signature over a Merkle tree of them all.
Upstream (`agentboundary==0.2.0a1`) parses our ledger's lines and loops its `check_conformance` at Level 4,
which checks no signature. The later rows compare other forms of the same evidence, in turns. The JSON Lines
log is the ledger's file of receipts alone. Memory is the peak sum of resident memory over all our processes,
on ledgers with receipts of half that size.
"""

OBSIGNA = "obsigna==0.16.0"
_SAMPLE = 3000
_CORES = {"2 cores": (2, 3), "1 core": (1, 1)}
"""The number of jobs, and of runs."""

Arguments = Sequence[object]


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    count, fewer, key_file = int(1_000_000 * scale), int(200_000 * scale), scratch / "key"
    with Ledger(folder := scratch / "ledger", key_file=key_file) as ledger:
        pinned = ["--key", ledger.verifier_key, "--level", 4]
        ledger.add_policies(POLICIES)
        append_actions(ledger, range(fewer))
        # These rows come later, and reuse the start of the long ledger.
        forms = [*_ledger_forms(scratch, folder, pinned, fewer), *_log_forms(scratch, folder, fewer)]
        append_actions(ledger, range(fewer, count))
    yield from _against_peers(scratch, folder, pinned, count)
    yield from forms
    yield _validate_one(scratch, folder / "receipts.jsonl")
    shutil.rmtree(folder)
    yield from _at_ten_times(scratch, key_file, pinned, fewer)


def _against_peers(scratch: Path, folder: Path, pinned: Arguments, count: int) -> Iterator[Figure]:
    (policies := scratch / "policies.json").write_text(json.dumps(POLICIES))
    peers = {
        "Obsigna": _peer_seconds(OBSIGNA, "obsigna_loop.py", _SAMPLE) * count,
        "upstream": _peer_seconds(UPSTREAM, "upstream_loop.py", folder, policies, _SAMPLE) * count,
    }
    ours = {cores: _seconds_in_turns(cores, [[folder, *pinned]])[0] for cores in _CORES}
    for peer, theirs in peers.items():
        for cores, seconds in ours.items():
            work, baseline = f"A signed ledger of {count:,}, {cores}", f"{peer}, 1 core: {theirs:.0f} s"
            yield Figure(work, f"{seconds:.2f} s", baseline, f"{theirs / seconds:.0f}x faster")


def _ledger_forms(scratch: Path, folder: Path, pinned: Arguments, count: int) -> Iterator[Figure]:
    archive, signed = scratch / "export.zip", scratch / "signed"
    wall_seconds([OUR_COMMAND, "export", folder, archive, "--arguments", "--no-recover"])
    with Ledger(signed, key_file=scratch / "key") as ledger:
        ledger.add_policies(conditional_policies())
        append_actions(ledger, range(count), signed=True)
    forms = {
        "An exported archive": [archive, *pinned],
        "`when` conditions, and a signed approval on every tenth": [signed, *pinned],
    }
    yield from _compared("the plain folder", [folder, *pinned], forms, count)
    shutil.rmtree(signed)


def _log_forms(scratch: Path, folder: Path, count: int) -> Iterator[Figure]:
    lines = (folder / "receipts.jsonl").read_bytes().splitlines()
    (log := scratch / "log.jsonl").write_bytes(text := b"\n".join([*lines, b""]))
    (packed := scratch / "log.jsonl.gz").write_bytes(gzip.compress(text, 1))
    (array := scratch / "array.json").write_bytes(b"[\n%b\n]" % b",\n".join(lines))
    (indented := scratch / "indented.json").write_bytes(msgspec.json.format(array.read_bytes(), indent=2))
    forms = {"A log in gzip": [packed], "A JSON array": [array], "An indented JSON array": [indented]}
    yield from _compared("JSON Lines", [log], forms, count)
    for file in (log, packed, array, indented):
        file.unlink()


def _compared(name: str, usual: Arguments, forms: dict[str, Arguments], count: int) -> Iterator[Figure]:
    times = {cores: _seconds_in_turns(cores, [usual, *forms.values()]) for cores in _CORES}
    for number, form in enumerate(forms, 1):
        for cores, seconds in times.items():
            ours, baseline = seconds[number], seconds[0]
            measured = f"{ours:.2f} s", f"{name}: {baseline:.2f} s"
            yield Figure(
                f"{form}, {count:,} receipts, {cores}", *measured, f"{ours / baseline:.2f}x the time"
            )


def _at_ten_times(scratch: Path, key_file: Path, pinned: Arguments, count: int) -> Iterator[Figure]:
    command, seconds, peaks = [OUR_COMMAND, "verify", scratch / "long", *pinned, "--jobs", 2], [], []
    for more in (count, 9 * count):
        write_long_ledger(scratch / "long", key_file, more)
        seconds.append(wall_seconds(command))
        peaks.append(peak_megabytes(command))
    for work, unit, (few, many) in (("Time", "{:.2f} s", seconds), ("Peak memory", "{:.0f} MB", peaks)):
        measured = unit.format(many), f"{count:,}: {unit.format(few)}"
        yield Figure(f"{work} for {10 * count:,} receipts, 2 cores", *measured, f"{many / few:.1f}x as much")


def _validate_one(scratch: Path, log: Path) -> Figure:
    with open(log) as lines:
        (file := scratch / "one.json").write_text(json.dumps(json.loads(next(islice(lines, 1, 2))), indent=2))
    # Upstream has no `validate` command, so this is the least that its users would write.
    script = "import json, sys, agentboundary as a; sys.exit(len(a.validate_receipt(json.load(open(sys.argv[1])))))"
    theirs = wall_seconds([python_environment(UPSTREAM) / "python", "-P", "-c", script, file], repeats=3)
    ours = wall_seconds([OUR_COMMAND, "validate", file], repeats=7)
    work, baseline = "`validate`, one receipt, whole process", f"upstream: {theirs * 1e3:.0f} ms"
    return Figure(work, f"{ours * 1e3:.0f} ms", baseline, f"{theirs / ours:.1f}x faster")


def _seconds_in_turns(cores: str, inputs: Sequence[Arguments]) -> list[float]:
    jobs, runs = _CORES[cores]
    turns = [
        [wall_seconds([OUR_COMMAND, "verify", *one, "--jobs", jobs]) for one in inputs] for _ in range(runs)
    ]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def _peer_seconds(requirement: str, script: str, *arguments: object) -> float:
    python = python_environment(requirement) / "python"
    return float(
        subprocess.check_output([python, "-P", Path(__file__).with_name(script), *map(str, arguments)])
    )
