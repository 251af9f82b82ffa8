"""Private. The transparency-log formats: Merkle trees, signed notes, checkpoints and signers. No I/O."""

__all__: list[str] = []
