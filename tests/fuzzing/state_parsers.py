"""The rows for the small files in which a sandbox or an agent's run keeps its own state."""

import hashlib
import json
import os
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

from agentboundary._io.folder import Folder
from agentboundary.agent import transcripts
from agentboundary.sandbox.changes.journal import STAGED, read_journal
from agentboundary.sandbox.changes.layer_logs import LayerLog, ReadLog
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.changes.staging import Stages
from agentboundary.sandbox.git.cache import ObjectCache
from agentboundary.sandbox.git.record import GitRecord
from agentboundary.sandbox.git.subfolder import SubfolderHistory
from agentboundary.sandbox.guards.decision import STAGE_PREFIX
from tests.fuzzing.rows import ROOT, Parser, as_json, files, in_folder, of_file, saved

STATE = b"[33188, 5, 1, 1, null]"
TIP = "1" * 40
RECORD = GitRecord("", "", "", "", "", head="refs/heads/main", refs={"refs/heads/main": TIP})
HOST = {"record": RECORD, "shallow": "", "promised": [], "has_large_files": False, "tips": {TIP}}


def extent(*facts):
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def git_cache(path):
    """A state that cannot be loaded leaves the cache empty. What a loaded one holds is taken on trust."""
    saved("hidden", b"")
    return ObjectCache(path.parent, SimpleNamespace(**HOST), None).layers


def subfolder_history(path):
    """Where the stored history cannot be loaded, git is asked. What a loaded one holds is taken on trust."""
    host = SimpleNamespace(**HOST, borrowed=nullcontext)
    with patch.object(SubfolderHistory, "_extend"):
        return SubfolderHistory(path.parent, host).counterparts


def stages(data):
    saved(f"{STAGED}/stages.json", data)
    with Folder.at(Path.cwd()) as home, Stages(home, home) as opened:
        return opened._in_source()


def unkept_transcripts(data):
    """The note is read before a commit or a discard, and no damage to it may stop those."""
    saved("agentboundary/transcripts/a/unkept.json", data)
    with (
        patch.dict(os.environ, XDG_STATE_HOME=os.getcwd()),
        patch.multiple(transcripts, Boundary=MagicMock(), Settings=MagicMock(), notice=print),
        patch.object(
            Pending, "open", lambda _: SimpleNamespace(in_use=False, metadata={}, source=Path.cwd())
        ),
    ):
        transcripts.keep_after_kill("a")


LAYER = {"name": "a", "tips": [TIP], "tags": [], "counts": [1, 0, 0], "absent_paths": [], "large_files": []}
CACHE = {
    "extent": extent("", [], False),
    "files": ["hidden"],
    "layers": [LAYER],
    "content": {TIP: ["a", "b"]},
}
HISTORY = [extent("", []), [], [TIP], [], {TIP: "2" * 40}, {"2" * 40: ["3" * 40, 1, []]}]

STATE_PARSERS = {
    "pending-sandbox": Parser(
        files("tests/**/pending.json", ROOT),
        of_file("pending.json", lambda path: Pending(path.parent)),
        rounds=150,
    ),
    "commit-journal": Parser(
        [b'"id"\n["a/b", "0", %b, %b, null]\n' % (STATE, STATE)], in_folder("journal.jsonl", read_journal)
    ),
    "commit-stages": Parser(as_json([f"a/{STAGE_PREFIX}1"]), stages, rounds=100),
    "layer-log": Parser([b'["a/b", %b, true]\n' % STATE], in_folder("marks.jsonl", LayerLog)),
    "read-log": Parser([b'["a/b", %b]\n["c", null]\n' % STATE], in_folder("reads.jsonl", ReadLog)),
    "git-cache": Parser(as_json(CACHE), of_file("state.json", git_cache), rounds=200),
    "subfolder-history": Parser(as_json(HISTORY), of_file("history.json", subfolder_history), rounds=200),
    "unkept-transcripts": Parser(files("tests/agent/*/unkept.json", ROOT), unkept_transcripts, rounds=60),
}
