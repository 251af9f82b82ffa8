"""The signed ledger: storage, the Merkle tree, checkpoints and keys."""
