"""A pending sandbox of format 2, frozen with a commit in its git folder, still opens and lands."""

import shutil
from pathlib import Path

from agentboundary.sandbox.changes.pending import Pending
from tests.sandbox.filesystem.mounted import kinds, on_host

FROZEN = Path(__file__).parent / "format-2"
HOST = """
export GIT_AUTHOR_DATE='2020-01-01T00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00Z'
git init -qb main; echo a > a.txt; echo CANARY > .env; git add .; git commit -qm first
"""


def test_its_commit_lands(tmp_path, sandboxes_work):
    (project := tmp_path / "project").mkdir()
    on_host(project, HOST)
    state = shutil.copytree(FROZEN, tmp_path / "home/sb_frozen")
    for file in (state / "pending.json", *state.glob("git/*/record.json")):
        file.write_text(file.read_text().replace("/PROJECT", str(project)))
    pending = Pending(state)
    assert kinds(pending.diff()) == {"refs/heads/main": "modified"}
    pending.commit()
    script = "git fsck; git status -s; git log --format=%s; cat new.txt; git show HEAD:.env"
    assert on_host(project, script) == "second\nfirst\nnew\nCANARY\n"
