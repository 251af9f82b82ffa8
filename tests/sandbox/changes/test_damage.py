"""No sandbox is beyond listing and discarding."""

import json
import os
import shutil

import pytest

from agentboundary import Sandbox, verify
from agentboundary._io.folder import Folder
from agentboundary.sandbox.changes.pending import Pending
from tests.sandbox.filesystem.mounted import kinds, on_host

DEEP = "/".join(["d" * 200] * 15)
LONG_PATH = f"a/{DEEP}/b/{DEEP}/f"
MAKE_LONG_PATH = f"mkdir -p a/{DEEP} b/{DEEP}; echo f > b/{DEEP}/f; mv b a/{DEEP}/b"


def stopped(source, script):
    with Sandbox.from_local(source, "development", keep=True) as sandbox:
        sandbox.run(script, raise_on_error=True)
    return sandbox


@pytest.fixture
def with_long_path(daemon, source):
    """Commands could make such a path in release 0.1.0."""
    sandbox = stopped(source, "echo > work")
    on_host(Pending.open(sandbox.id).directory / "files", MAKE_LONG_PATH)
    yield sandbox
    on_host(source, "rm -rf a")  # pytest cannot


@pytest.mark.parametrize("words", [["commit"], ["discard"], ["discard", "a", "work"]])
def test_a_path_longer_than_the_kernel_takes(with_long_path, cli, source, words):
    assert "2 changes" in cli("sandbox", "list").stdout
    assert f"+++ b/{LONG_PATH}\n" in cli("sandbox", "diff", cwd=source).stdout
    assert cli("sandbox", *words, cwd=source).returncode == 0 and Pending.all() == []
    with Folder.at(source) as root:
        assert bool(root.state(LONG_PATH)) == (words == ["commit"])
    if words == ["commit"]:
        assert verify(with_long_path.ledger, workspace=source).verdict == "verified"


@pytest.mark.parametrize("has_landed", [True, False])
def test_a_journal_of_format_1_is_finished(with_long_path, source, has_landed):
    """Release 0.1.0 left this behind whenever it had landed a long path."""
    pending = Pending.open(with_long_path.id)
    changes = pending.diff()
    (pending.directory / "staged").mkdir()
    rows = [[c.path, f".agentboundary-0-{n}", c.theirs, c.ours] for n, c in enumerate(changes)]
    (pending.directory / "staged/journal.json").write_text(json.dumps(rows))
    on_host(
        source,
        f"cp -a {pending.directory}/files/work {'.' if has_landed else pending.directory / 'staged' / rows[1][1]}",
    )
    on_host(source, MAKE_LONG_PATH)
    with Sandbox.connect(pending.id) as sandbox:
        assert kinds(sandbox.commit()) == {LONG_PATH: "added", "work": "added"} and sandbox.diff() == []
    assert verify(sandbox.ledger, workspace=source).verdict == "verified"


@pytest.mark.parametrize(
    "damage",
    [
        "echo { > pending.json",
        "rm pending.json",
        "rm pending.json; mkdir pending.json",
        """sed -i 's/"metadata"/"metadata": {}, "was"/' pending.json""",
        """echo '["a.txt", [null, 1, 1, 1, null], true]' > marks.jsonl""",
        "rm marks.jsonl",
        "rm -r files",
        "mkdir staged; echo [ > staged/journal.jsonl",
        "touch staged",
        "rm -r $SOURCE",
        "echo damaged > $LEDGER/receipts.jsonl; mkdir staged",
    ],
)
def test_a_damaged_sandbox_is_listed_and_can_be_discarded(daemon, cli, source, tmp_path, damage):
    sound = stopped(shutil.copytree(source, tmp_path / "other"), "echo > new")
    damaged = stopped(source, "echo 2 >> a.txt")
    state = Pending.open(damaged.id).directory
    on_host(state, f"SOURCE={source} LEDGER={damaged.ledger}; {damage}")
    rows = {row["id"]: row for row in json.loads(cli("sandbox", "list", "--json").stdout)}
    assert rows.keys() == {sound.id, damaged.id} and rows[sound.id]["changes"] == 1
    assert damaged.id in cli("sandbox", "list").stdout
    assert "Traceback" not in cli("sandbox", "diff", damaged.id).stderr
    assert cli("sandbox", "discard", damaged.id[:12]).returncode == 0
    assert os.listdir(state.parent) == [sound.id]
