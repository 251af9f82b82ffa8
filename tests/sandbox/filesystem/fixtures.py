import contextlib

import pytest

from tests.sandbox.filesystem.mounted import Mounted, new_pending, working_daemon, write


@pytest.fixture(scope="module")
def daemon():
    with working_daemon():
        yield


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "project"
    write(folder, {"a.txt": "a\n", "b.txt": "b\n", "src/main.py": "main\n", "src/sub/deep.py": "deep\n"})
    return folder


@pytest.fixture
def mount(daemon, source):
    with contextlib.ExitStack() as stack:

        def mount(*preset_and_rules, pending=None, folder=source, **options):
            return stack.enter_context(Mounted(pending or new_pending(folder, *preset_and_rules, **options)))

        yield mount
