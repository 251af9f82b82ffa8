import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A repository of its own that holds the project's files as they are now, and nothing built."""
    folder = tmp_path_factory.mktemp("checkout")
    listing = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
    for name in listing.split("\0")[:-1]:
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Snapshot"]):
        subprocess.run(["git", *step], cwd=folder, check=True)
    return folder
