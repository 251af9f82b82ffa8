import json
import os
import shutil
from base64 import b64decode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import verify
from agentboundary._io.locks import LockedFolder
from agentboundary.errors import InputError
from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.record_file import RecordFile
from agentboundary.ledger.tiles import TILE, Tiles, extend_tiles, id_entries, packed_ids
from agentboundary.ledger.writer import Ledger
from agentboundary.tlog.merkle import MerkleTree
from tests.ledger.support import assert_verified, leaves_in, replace_in
from tests.ledger.years import action, archive, arguments_of, id_of, outcome, write

COUNT = 2100
CHOSEN = (0, 254, 255, 1000, 2046, 2047, COUNT - 1)


@pytest.fixture
def ledger(tmp_path):
    write(tmp_path / "ledger", range(COUNT))
    return tmp_path / "ledger"


def tiles_of(path):
    return {file.name: file.read_bytes() for file in (path / "tiles").iterdir()}


def assert_proofs_hold(path, numbers=CHOSEN):
    for number in numbers:
        with open_ledger(path) as reader:
            (file := path.parent / "one.tlog-proof").write_text(
                make_proof(reader, id_of(number), with_arguments=True)
            )
        report = verify(file, level=4)
        assert (report.verdict, report.receipts) == ("verified", 1)
        assert json.loads(b64decode(file.read_text().split()[2]))["arguments"] == arguments_of(number)


@pytest.fixture
def lines_read(monkeypatch):
    """Counts the lines that are read from a ledger's files."""
    read, real = [], RecordFile.lines
    monkeypatch.setattr(RecordFile, "lines", lambda *given: (read.append(1) or line for line in real(*given)))
    return read


def test_a_proof_reads_a_few_tiles_of_lines_and_not_the_ledger(tmp_path, lines_read):
    write(path := tmp_path / "ledger", range(-6000, 0))
    for number in (-6000, -3333, -1):
        lines_read.clear()
        with open_ledger(path) as reader:
            make_proof(reader, id_of(number).upper(), with_arguments=True)
        assert 0 < len(lines_read) < 5 * TILE


def test_consistency_proofs_hold_from_any_size(ledger):
    leaves = [bytes.fromhex(receipt["receipt_hash"]) for receipt in leaves_in(ledger)]
    with open_ledger(ledger) as reader:
        tree, signed = LedgerTree(reader), reader.checkpoint
        for size in (*range(0, COUNT, 97), 256, 1024, 2048, COUNT + 1):
            assert tree.consistency(size).holds(
                MerkleTree().add(leaves[:size]).root, signed.size, signed.root
            )
        with pytest.raises(InputError, match="has 2,101"):
            tree.consistency(COUNT + 2)


@settings(max_examples=8)
@given(
    st.lists(st.tuples(st.sampled_from([1, 100, 254, 255, 256, 600]), st.booleans()), min_size=2, max_size=5)
)
def test_writers_keep_the_tiles_that_a_rebuild_gives_even_if_some_are_lost(tmp_path_factory, batches):
    path, count = tmp_path_factory.mktemp("ledger"), 0
    for size, is_lost in [*batches, (TILE, False)]:
        write(path, range(count, count := count + size))
        if is_lost:
            shutil.rmtree(path / "tiles", ignore_errors=True)
    written = tiles_of(path)
    shutil.rmtree(path / "tiles")
    with open_ledger(path) as reader:
        assert LedgerTree(reader).find("none") is None
    assert written == tiles_of(path)


def test_full_blocks_of_ids_and_upper_levels_are_those_of_a_rebuild(tmp_path):
    (tmp_path / "receipts.jsonl").touch()
    ids, tree, roots = list(map(id_of, range(140_000))), MerkleTree(), b""
    with LockedFolder(tmp_path) as folder:
        for start in range(0, len(ids), 35_000):
            batch = ids[start : start + 35_000]
            tree = MerkleTree(tree.peaks).add(map(str.encode, batch))
            extend_tiles(folder, start, 0, batch, tree.tile_roots)
            roots += b"".join(tree.tile_roots)
    stored, built = Tiles.stored_in(tmp_path), Tiles.built_from(id_entries(packed_ids(ids), 0), roots)
    assert [data[:] for data in (stored.ids, *stored.levels)] == [built.ids, *built.levels]
    assert stored.levels[1][32:] == MerkleTree().add(map(str.encode, ids[2**16 : 2**17])).root
    for index in (0, 65_535, 65_536, 100_000, 131_072, 139_999):
        assert list(stored.indexes_of(ids[index], 0, len(ids))) == [index]
    assert not list(stored.indexes_of(id_of(-1), 0, len(ids)))


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "cut": lambda file: os.truncate(file, 45),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "reversed": lambda file: file.write_bytes(file.read_bytes()[::-1]),
    "shifted": lambda file: file.write_bytes(file.read_bytes()[32:] + bytes(9999)),
}


@pytest.mark.parametrize("name", ["ids", "1"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_tiles_change_no_verdict_and_no_proof(ledger, name, damage):
    sound = tiles_of(ledger)
    DAMAGE[damage](ledger / "tiles" / name)
    assert_verified(ledger, COUNT)
    assert_proofs_hold(ledger)
    assert tiles_of(ledger)["1"] == sound["1"] and tiles_of(ledger)["ids"].startswith(sound["ids"])


def test_tiles_that_cannot_be_written_stop_neither_a_write_nor_a_proof(ledger, tmp_path):
    shutil.rmtree(ledger / "tiles")
    (tmp_path / "elsewhere").mkdir()
    (ledger / "tiles").symlink_to(tmp_path / "elsewhere")
    write(ledger, range(COUNT, COUNT + 300))
    assert_proofs_hold(ledger, [5, COUNT + 299])
    assert not os.listdir(tmp_path / "elsewhere")


@pytest.mark.parametrize("line_end", [b"\r\n", b"\n\n"])
def test_resaved_files_keep_their_tiles(ledger, line_end, lines_read):
    for name in ("receipts.jsonl", "arguments.jsonl"):
        (ledger / name).write_bytes(b"\xef\xbb\xbf" + (ledger / name).read_bytes().replace(b"\n", line_end))
    assert_proofs_hold(ledger, [1000])
    assert len(lines_read) < 5 * TILE
    assert_proofs_hold(ledger)


def test_tiles_are_rebuilt_without_the_archive(ledger, tmp_path):
    with open_ledger(ledger) as reader:
        old_root, _ = LedgerTree(reader).root_and_consistency(300)
    archive(ledger, 900, tmp_path / "archive", most=500)
    assert_proofs_hold(ledger, [900, 1023, 2000])
    shutil.rmtree(ledger / "tiles")
    assert_proofs_hold(ledger, [900, 1023, 2000])
    with open_ledger(ledger) as reader:
        assert LedgerTree(reader).root_and_consistency(300)[0] == old_root


def test_tiles_do_not_prove_a_receipt_that_was_swapped(ledger):
    replace_in(ledger / "receipts.jsonl", leaves_in(ledger)[501]["receipt_hash"], "0" * 64)
    with open_ledger(ledger) as reader, pytest.raises(InputError, match="does not match its checkpoint"):
        make_proof(reader, id_of(500))


def test_tiles_cost_no_fsync(tmp_path, monkeypatch):
    syncs = []
    with Ledger(tmp_path) as ledger:
        ledger.append(map(action, range(2 * TILE - 3)))
        for name in ("fsync", "fdatasync"):
            monkeypatch.setattr(os, name, lambda _: syncs.__setitem__(-1, syncs[-1] + 1))
        for number in range(1000, 1006):
            syncs.append(0)
            ledger.append([action(number)])
        assert syncs == [2] * 6
    assert len(tiles_of(tmp_path)["1"]) == 64


def test_a_consistency_proof_shows_growth_and_nothing_else(tmp_path, cli):
    ledger, fork, proof = tmp_path / "ledger", tmp_path / "fork", tmp_path / "growth.tlog-proof"
    write(ledger, range(3))
    shutil.copytree(ledger, fork)
    write(ledger, range(3, 10))
    write(fork, range(13, 20))
    kept = shutil.copy(ledger / "checkpoint", tmp_path / "kept")
    write(ledger, range(10, 300))
    assert cli("prove", ledger, "--since", kept, "-o", proof).returncode == 0
    assert id_of(9) not in proof.read_text()

    done = cli("verify", proof, "--since", kept)
    assert (
        done.returncode == 0
        and "0 of 300 receipts, unchanged since the earlier checkpoint of 10" in done.stdout
    )
    assert outcome(proof) == ("incomplete", 0, {"HISTORY_NOT_SHOWN"})
    assert outcome(proof, since=kept, level=2)[0] == "incomplete"
    assert outcome(shutil.copy(proof, tmp_path / "evidence"), since=kept) == (
        "incomplete",
        0,
        {"LEDGER_PARTIAL"},
    )
    assert outcome(proof, since=fork)[::2] == ("failed", {"PROOF_INVALID", "HISTORY_NOT_SHOWN"})
    assert outcome(proof, fork, since=kept)[0] == "failed"
    refused = cli("prove", ledger, "--since", fork / "checkpoint")
    assert refused.returncode == 2 and "does not start with what that checkpoint covers" in refused.stderr
    assert cli("prove", ledger).returncode == cli("prove", ledger, id_of(1), "--since", kept).returncode == 2

    lines = proof.read_text().split("\n")
    proof.write_text("\n".join([*lines[:3], lines[4], lines[3], *lines[5:]]))
    assert outcome(proof, since=kept)[0] == "failed"
