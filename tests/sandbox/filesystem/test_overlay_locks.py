"""An overlay holds locks on the disk while it asks the daemon, so the daemon must answer while it waits for them."""

import sys

import pytest

from tests.sandbox.filesystem.mounted import write

PACKAGES = 150
# It stays inside the folder, so its overlay outlives a commit.
RENAMER = f"""if True:
    import os, time
    os.chdir("node_modules")
    open("/tmp/started", "w").close()
    for number in range({PACKAGES}):
        os.rename(f"{{number}}/deep/a", f"{{number}}/b")
        os.rename(f"{{number}}/link", f"{{number}}/deep/link")
        for step in range(10):
            open(f"{{number}}/new", "w").close()
            os.rename(f"{{number}}/new", f"{{number}}/deep/new{{step}}")
    open("/tmp/done", "w").close()
"""
MOVER = (
    "mkdir -p x y; touch x/f; until test -e /tmp/done; do mv x/f y; mv y/f x; ls node_modules/*/deep; done"
)


@pytest.mark.parametrize("disturbance", ["none", "host edit", "commit"])
def test_renames_in_an_overlay_never_hang_the_sandbox(open_sandbox, project, disturbance):
    write(project, {".gitignore": "node_modules\n"})
    write(project, {f"node_modules/{number}/deep/a": "a" for number in range(PACKAGES)})
    for number in range(PACKAGES):
        (project / f"node_modules/{number}/link").symlink_to("b")
    sandbox = open_sandbox()
    session = sandbox.session()
    script = f"{sys.executable} -Sc '{RENAMER}' & ({MOVER}) > /dev/null &"
    session.run(f"{script} until test -e /tmp/started; do sleep 0.01; done")
    while not sandbox.run("test -e /tmp/done", timeout=30).success:
        if disturbance == "host edit":
            write(project, {"node_modules/0/theirs": ""})
            (project / "node_modules/0/theirs").unlink()
        elif disturbance == "commit":
            sandbox.run("date +%N > a.txt")
            sandbox.commit(["a.txt"])
    session.close()
    sandbox.commit(dependencies=True)
    for number in range(PACKAGES):
        assert (project / f"node_modules/{number}/b").read_text() == "a"
        assert len(list((project / f"node_modules/{number}/deep").iterdir())) == 11
