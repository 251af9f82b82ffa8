"""Gives each parser damaged input. It may refuse with one of our errors, and must never crash or hang.

`make fuzz` sets FUZZ_SECONDS, and each parser then runs for so long on a new seed, or on FUZZ_SEED.
"""

import itertools
import os
import random
import time

import pytest

from agentboundary.errors import AgentBoundaryError
from tests.fuzzing.damage import damaged
from tests.fuzzing.parsers import PARSERS

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
SEED = os.environ.get("FUZZ_SEED") or (str(random.randrange(10**6)) if SECONDS else "0")


def accepts(parser, data):
    try:
        value = parser.parse(data)
    except AgentBoundaryError as error:
        assert str(error).strip()
        return False
    if parser.encode:
        assert parser.parse(parser.encode(value)) == value
    return True


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_clearly_refused(name, tmp_path, monkeypatch, hangs_fail):
    monkeypatch.chdir(tmp_path)
    parser, chance, deadline = PARSERS[name], random.Random(f"{SEED} {name}"), time.monotonic() + SECONDS
    assert parser.samples and all(accepts(parser, sample) for sample in parser.samples)
    for done in itertools.count():
        if done >= parser.rounds and time.monotonic() > deadline:
            break
        hangs_fail()
        data = damaged(chance.choice(parser.samples), chance)
        try:
            accepts(parser, data)
        except BaseException as error:
            (kept := tmp_path / "failing-input").write_bytes(data)
            error.add_note(f"FUZZ_SEED={SEED}, input {done + 1}, kept in {kept}: {data!r:.300}")
            raise
