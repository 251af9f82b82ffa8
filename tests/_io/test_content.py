import hashlib
import random

import pytest

from agentboundary._io.content import content_digest, copy_content


@pytest.mark.parametrize("seed", range(30))
def test_holes_change_neither_a_digest_nor_a_copy(tmp_path, seed):
    chance, original, copy = random.Random(seed), tmp_path / "original", tmp_path / "copy"
    with original.open("wb") as file:
        for _ in range(chance.randrange(4)):
            file.seek(chance.choice([0, 4096, chance.randrange(400_000)]))
            file.write(chance.randbytes(chance.choice([1, 4096, 70_000])))
        file.truncate(chance.choice([None, 0, chance.randrange(600_000)]))
    with original.open("rb") as file, copy.open("wb") as target:
        assert content_digest(file.fileno()) == hashlib.sha256(original.read_bytes()).hexdigest()
        copy_content(file.fileno(), target.fileno())
    assert copy.read_bytes() == original.read_bytes()
    assert copy.stat().st_blocks <= original.stat().st_blocks
