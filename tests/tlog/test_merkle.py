import json
from base64 import b64decode
from hashlib import sha256

from hypothesis import given
from hypothesis import strategies as st

from agentboundary.tlog.merkle import ConsistencyProof, MerkleTree, is_included, leaf_hash, sibling_ranges

# The leaves behind the published RFC 6962 test vectors.
VECTOR_LEAVES = ["", "00", "10", "2021", "3031", "40414243", "5051525354555657", bytes(range(96, 112)).hex()]


def root_by_definition(leaves):
    if len(leaves) < 2:
        return sha256(b"\0" + leaves[0] if leaves else b"").digest()
    split = 2 ** ((len(leaves) - 1).bit_length() - 1)
    return sha256(b"\1" + root_by_definition(leaves[:split]) + root_by_definition(leaves[split:])).digest()


def proof_of(leaves, index):
    return [MerkleTree().add(leaves[start:end]).root for start, end in sibling_ranges(index, len(leaves))]


@given(st.lists(st.lists(st.binary(min_size=32, max_size=32), max_size=9), max_size=8))
def test_the_root_is_that_of_the_definition_however_the_leaves_arrive(batches):
    tree, leaves = MerkleTree(), []
    for batch in batches:
        tree = MerkleTree(tree.peaks).add_packed(b"".join(batch))
        leaves += batch
        assert (tree.size, tree.root) == (len(leaves), root_by_definition(leaves))


def test_a_proof_fits_its_own_leaf_and_place_only():
    for size in range(1, 20):
        leaves = [bytes([number]) for number in range(size)]
        root = root_by_definition(leaves)
        for index in range(size):
            leaf, proof = leaf_hash(leaves[index]), proof_of(leaves, index)
            assert [at for at in range(size + 1) if is_included(leaf, at, size, proof, root)] == [index]
            assert not is_included(leaf_hash(b"other"), index, size, proof, root)


def test_published_inclusion_vectors(external):
    files = sorted((external / "rfc6962/inclusion").rglob("*.json"))
    assert len(files) > 50
    for file in files:
        case = json.loads(file.read_text())
        proof = [b64decode(node) for node in case["proof"] or []]
        leaf, root = b64decode(case["leafHash"] or ""), b64decode(case["root"] or "")
        assert is_included(leaf, case["leafIdx"], case["treeSize"], proof, root) != case["wantErr"], file


def test_we_make_the_published_proofs(external):
    leaves = list(map(bytes.fromhex, VECTOR_LEAVES))
    for number in range(5):
        case = json.loads((external / f"rfc6962/inclusion/{number}/happy-path.json").read_text())
        assert proof_of(leaves[: case["treeSize"]], case["leafIdx"]) == list(
            map(b64decode, case["proof"] or [])
        )


def consistency_proof(leaves, old_size, is_whole=True):
    """RFC 6962, section 2.1.2."""
    if old_size == len(leaves):
        return [] if is_whole else [MerkleTree().add(leaves).root]
    split = 2 ** ((len(leaves) - 1).bit_length() - 1)
    left, right = leaves[:split], leaves[split:]
    if old_size <= split:
        return [*consistency_proof(left, old_size, is_whole), MerkleTree().add(right).root]
    return [*consistency_proof(right, old_size - split, False), MerkleTree().add(left).root]


def built_proof(leaves, old_size):
    return ConsistencyProof.build(
        old_size, len(leaves), lambda start, end: MerkleTree().add(leaves[start:end])
    )


def test_a_consistency_proof_is_that_of_the_definition_and_fits_its_own_history_only():
    for size in range(1, 35):
        leaves = [bytes([number]) for number in range(size)]
        root = root_by_definition(leaves)
        for old in range(1, size + 1):
            proof, old_root = built_proof(leaves, old), root_by_definition(leaves[:old])
            assert proof.hashes == consistency_proof(leaves, old)
            assert proof.holds(old_root, size, root)
            assert not proof.holds(root_by_definition([*leaves[: old - 1], b"other"]), size, root)
            assert not proof.holds(old_root, size, root_by_definition([*leaves[:-1], b"other"]))


def test_every_tree_starts_with_the_empty_one():
    empty, root = MerkleTree().root, root_by_definition([b"a", b"b"])
    assert built_proof([b"a", b"b"], 0) == (0, [])
    assert ConsistencyProof(0, []).holds(empty, 2, root)
    assert ConsistencyProof(0, []).holds(empty, 0, empty)
    assert not ConsistencyProof(0, []).holds(empty, 0, root)
    assert not ConsistencyProof(0, []).holds(root, 2, root)


def test_published_consistency_vectors(external):
    files = sorted((external / "rfc6962/consistency").rglob("*.json"))
    assert len(files) > 90
    for file in files:
        case = json.loads(file.read_text())
        proof = ConsistencyProof(case["size1"], [b64decode(node or "") for node in case["proof"] or []])
        old_root, root = b64decode(case["root1"] or ""), b64decode(case["root2"] or "")
        assert proof.holds(old_root, case["size2"], root) != case["wantErr"], file


def test_we_make_the_published_consistency_proofs(external):
    leaves = list(map(bytes.fromhex, VECTOR_LEAVES))
    for number in range(5):
        case = json.loads((external / f"rfc6962/consistency/{number}/happy-path.json").read_text())
        proof = built_proof(leaves[: case["size2"]], case["size1"])
        assert proof.hashes == list(map(b64decode, case["proof"] or []))
