from agentboundary.ledger.ledger_tree import LedgerTree
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.writer import Ledger
from agentboundary.tlog.merkle import MerkleTree
from tests.ledger.support import entries, receipts_in


def test_proofs_hold(tmp_path):
    with Ledger(tmp_path) as ledger:
        ledger.append(entries(range(700)))
    receipts = receipts_in(tmp_path)
    leaves = [bytes.fromhex(receipt["receipt_hash"]) for receipt in receipts]
    for rebuild in (True, False):
        with open_ledger(tmp_path) as reader:
            tree, signed = LedgerTree(reader), reader.checkpoint
            assert not rebuild or tree.find("none") is None
            for index in (0, 1, 255, 256, 511, 512, 699):
                assert tree.find(receipts[index]["receipt_id"]).index == index
                assert tree.inclusion(index).holds(leaves[index], signed.size, signed.root)
                old_root = MerkleTree().add(leaves[:index]).root
                assert tree.consistency(index).holds(old_root, signed.size, signed.root)
