import time
from collections.abc import Iterator
from pathlib import Path

from agentboundary.ledger.anchors import Anchor, keep_anchor
from agentboundary.ledger.writer import Ledger
from agentboundary.tlog.cosignatures import Cosigner
from agentboundary.tlog.notes import Note
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.logs import POLICIES, append_actions

TITLE = "Verifying anchors"
METHOD = """
The whole `agentboundary verify` process, the median of three runs, on a ledger that a witness cosigned after
every 100 receipts. Each cosignature is checked, and each receipt's date is held against them. All the receipts
are late, which is the slowest case. The baseline is the same ledger without its anchors.
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    anchors, witness = max(1, int(5000 * scale)), Cosigner("witness", bytes(32))
    with Ledger(scratch / "ledger") as ledger:
        ledger.add_policies(POLICIES)
        for number in range(anchors):
            append_actions(ledger, range(100 * number, 100 * number + 100))
            note = (ledger.path / "checkpoint").read_bytes()
            keep_anchor(
                ledger.path, Anchor(note.decode(), [witness.cosign(Note.parse(note), int(time.time()))])
            )
    anchored = wall_seconds([OUR_COMMAND, "verify", ledger.path, "--witness", witness.key], 3, [3])
    (ledger.path / "anchors").rename(scratch / "anchors")
    plain = wall_seconds([OUR_COMMAND, "verify", ledger.path], 3)
    work, ratio = f"`verify`, {100 * anchors:,} receipts with {anchors:,} cosignatures", anchored / plain
    yield Figure(work, f"{anchored:.2f} s", f"{plain:.2f} s", f"{ratio:.2f} times")
