"""The right answer to inputs on which a parser once crashed or hung."""

import pytest

from agentboundary import verify
from agentboundary.errors import AgentBoundaryError
from agentboundary.policy.path_patterns import parse_glob
from tests.fuzzing.parsers import KEY, PARSERS, STORED

TRUST, PROOF = (STORED / "trust.yaml").read_bytes(), (STORED / "receipt.tlog-proof").read_bytes()
REFUSED = {
    "cel": (b"9" * 5000, "a number is out of range"),
    "read-log": (b"[" * 100_000 + b"\n", "reads.jsonl:1: this line is damaged"),
    "git-tree": (b"04000" * 3000, "one of its trees is damaged"),
    "recorder-url": (b"unix:~a\0", "a recorder is at"),
    "trust-file": (TRUST.replace(b"policies-second", b"p" * 300), r"trust.yaml: policies\[1\]: .*too long"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_error_names_the_cause(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, cause = REFUSED[name]
    with pytest.raises(AgentBoundaryError, match=cause):
        PARSERS[name].parse(data)


@pytest.mark.parametrize("number", [2**63 - 1, 2**63, 10**19 - 1])
@pytest.mark.parametrize("line", [b"\n%d\n", b"\nindex %d\n"])
def test_a_proof_with_a_vast_size_or_index_fails(line, number, tmp_path):
    altered = PROOF.replace(line % (9 if b"index" in line else 14), line % number)
    assert altered != PROOF
    (path := tmp_path / "a.tlog-proof").write_bytes(altered)
    assert verify(path, keys=KEY).verdict == "failed"


def test_a_catch_all_covers_every_path():
    assert parse_glob("*").covers(["a", "b"])
