"""The right answer to inputs on which a parser once crashed or hung."""

import pytest

from agentboundary import verify
from agentboundary.errors import AgentBoundaryError
from agentboundary.policy.path_patterns import parse_glob
from agentboundary.sandbox.utilities import walk_directory
from tests.fuzzing.git_parsers import COMMIT, EMPTY_TREE, FIRST_ID, index_of
from tests.fuzzing.parsers import KEY, PARSERS
from tests.fuzzing.rows import STORED, saved

TRUST, PROOF = (STORED / "trust.yaml").read_bytes(), (STORED / "receipt.tlog-proof").read_bytes()
REFUSED = {
    "cel": (b"9" * 5000, "a number is out of range"),
    "read-log": (b"[" * 100_000 + b"\n", "reads.jsonl:1: this line is damaged"),
    "git-tree": (b"04000" * 3000, "one of its trees is damaged"),
    "recorder-url": (b"unix:~a\0", "a recorder is at"),
    "trust-file": (TRUST.replace(b"policies-second", b"p" * 300), r"trust.yaml: policies\[1\]: .*too long"),
    "hook-copilot": (b'{"sessionId": "s", "toolName": "a", "toolArgs": "{"}', "toolArgs is not JSON"),
    "daemon-request": (b"[1:", "refused: Expecting"),
    "git-index": (index_of(b"sub/a\0" + b"b" * 99, b"sub/c"), "a path that git itself would not write"),
    "git-landed": (b'{"refs/heads/a": [1]}', "landed.json is damaged"),
    "git-record": (PARSERS["git-record"].samples[0].replace(b"sha1", b"sha"), "record.json cannot be read"),
    "ignore-file": (b"a\\", "An ignore pattern cannot be used"),
    "server-settings": (b'data: "~a\\0"', "cannot be a path"),
    "recorder-reply": (b'{"type": "blocked", "reason": "\xff"}', "is unavailable: (?i:.*utf-8)"),
    "witness-key-file": (b"[" * 10_000, "witness-key is damaged"),
}
LONG = 500_000
READ = [
    ("git-submodule", b"\n" * LONG, lambda found: [one.path for one in found] == [None]),
    ("git-modules", b"path =" + b" " * LONG, lambda found: len(found) == 1),
    ("git-modules", b"path = " + b"a" * 300, lambda found: len(found) == 1),
    *(
        ("git-programs", run * (LONG // len(run)) + b"\n[core]\nhooksPath = h", lambda found: "h" in found)
        for run in (b"a", b"[a", b'[a\\"')
    ),
    ("git-programs", b"[core]\npager = " + b"a" * LONG + b" 'b c.sh'", lambda found: "b c.sh" in found),
    ("inherited-ignores", b"a" + b" " * LONG + b"b/ ", lambda text: text == "a" + " " * LONG + "b/ \n"),
    ("inherited-attributes", b"[a" * LONG + b"/b text", lambda text: text == ""),
    ("git-cache", PARSERS["git-cache"].samples[0], lambda layers: len(layers) == 1),
    ("subfolder-history", PARSERS["subfolder-history"].samples[0], lambda found: len(found) == 1),
    ("waiting-ledger", b'{"ledger": "\xff"}', lambda found: found == []),
]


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


@pytest.mark.parametrize(("name", "data", "is_right"), READ, ids=[row[0] for row in READ])
def test_odd_input_is_read(name, data, is_right, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert is_right(PARSERS[name].parse(data))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("encoding latin1", f"parent {FIRST_ID}"),
        ("encoding latin1", f"tree {EMPTY_TREE}"),
        (FIRST_ID, FIRST_ID.upper()),
        (EMPTY_TREE, EMPTY_TREE.upper()),
    ],
)
def test_a_commit_has_the_tree_and_parents_that_git_sees(old, new, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert PARSERS["git-commit"].parse(COMMIT.replace(old.encode(), new.encode())) == [FIRST_ID]


def test_ignore_files_and_names_need_not_be_unicode(tmp_path):
    saved(tmp_path / ".gitignore", b"caf\xe9\n")
    for name in ("caf\udce9", "th\udce9"):
        saved(tmp_path / name, b"")
    assert [name for name, _ in walk_directory(tmp_path)] == [".gitignore", "th\udce9"]


def test_a_catch_all_covers_every_path():
    assert parse_glob("*").covers(["a", "b"])
