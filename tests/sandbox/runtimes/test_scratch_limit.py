"""The limit on /tmp, ~ and scratch folders. It runs again under Docker, and as an ordinary user."""

import os

import pytest

from agentboundary.locations import state_directory
from tests.sandbox.support import eventually, receipts

MIB = 2**20
LIMITS = {"scratch_bytes": 4 * MIB}
# Each writer ends by itself, so that a broken limit fills no disk, and then waits to be stopped.
FILL = "head -c 12000000 /dev/zero"
WAIT = "; sleep 30"


def held(sandbox):
    return sum(
        file.lstat().st_blocks * 512 for file in (state_directory() / "sandboxes" / sandbox.id).rglob("big*")
    )


@pytest.mark.parametrize(
    "script",
    [
        f"{FILL} > /tmp/big",
        f"{FILL} > /var/tmp/big",
        f"{FILL} > ~/big",
        f"{FILL} > build/big",
        "for place in /tmp ~ build; do head -c 1600000 /dev/zero > $place/big; done",
        f"exec 3> /tmp/big; rm /tmp/big; {FILL} >&3",
        f"mkdir /tmp/shut; exec 3> /tmp/shut/big; chmod 0 /tmp/shut; {FILL} >&3",
        f"cd /tmp; for i in $(seq 210); do mkdir d; cd d; done; {FILL} > big",
    ],
)
def test_a_command_that_passes_it_is_stopped(open_sandbox, script):
    sandbox = open_sandbox(resources=LIMITS, scratch=["build"])
    assert sandbox.run(script + WAIT).exit_code == 137
    assert "passed their limit of 4,194,304 bytes" in sandbox.notices[-1]
    assert receipts(sandbox.ledger, "sandbox.exec")[0][0]["execution"]["error_code"] == "exit-137"


def test_empty_files_count(open_sandbox):
    sandbox = open_sandbox(resources=LIMITS)
    assert sandbox.run(f"cd /tmp; seq 10100 | xargs touch{WAIT}").exit_code == 137
    assert "10,000 files" in sandbox.notices[-1]


def test_what_is_deleted_again_or_sparse_does_not_count(open_sandbox):
    sandbox = open_sandbox(resources=LIMITS)
    script = "for i in $(seq 20); do head -c 2000000 /dev/zero > /tmp/a; ln /tmp/a /tmp/b; rm /tmp/?; done"
    assert sandbox.run(f"{script}; truncate -s 1G /tmp/sparse; {FILL} > in-the-workspace; sleep 0.3").success
    assert not [notice for notice in sandbox.notices if "passed" in notice]


def test_a_job_of_an_idle_session_is_watched(open_sandbox):
    sandbox = open_sandbox(resources=LIMITS)
    sandbox.session().exec(f"(until [ -e /workspace/go ]; do sleep 0.1; done; {FILL} > /tmp/big{WAIT}) &")
    sandbox.write_file("go", "")
    eventually(lambda: any("were stopped" in notice for notice in sandbox.notices))


def test_over_the_limit_nothing_is_lost_and_a_command_may_only_clean_up(open_sandbox):
    sandbox = open_sandbox(resources=LIMITS)
    sandbox.run(f"echo kept > ~/notes; echo work > new; {FILL} > /tmp/big{WAIT}")
    sandbox.stop().start()
    assert sandbox.run(f"{FILL} > /tmp/big2{WAIT}").exit_code == 137
    assert sandbox.run("sleep 0.2; rm /tmp/big*; cat ~/notes new").stdout == "kept\nwork\n"
    assert sandbox.run("head -c 3000000 /dev/zero > /tmp/big; sleep 0.2").success


def test_space_that_was_only_allocated_is_given_back(open_sandbox):
    sandbox = open_sandbox(resources=LIMITS)
    assert (
        sandbox.run(
            f"echo text > /tmp/big; truncate -s 64M /tmp/big; fallocate -l 64M /tmp/big{WAIT}"
        ).exit_code
        == 137
    )
    assert held(sandbox) < MIB
    assert sandbox.run("head -n 1 /tmp/big; stat -c %s /tmp/big").stdout == f"text\n{64 * MIB}\n"


def test_shared_memory_is_limited_and_no_other_place_takes_writes(open_sandbox, tmp_path):
    (tmp_path / "data").mkdir()
    sandbox = open_sandbox(resources=LIMITS, mounts=[tmp_path / "data"])
    result = sandbox.run(f"{FILL} | cat > /dev/shm/big; stat -c %s /dev/shm/big; rm /dev/shm/big")
    assert (result.stdout, "No space left" in result.stderr) == (f"{4 * MIB}\n", True)
    places = "/ /dev /run /var /etc /home $(cut -d ' ' -f 5 /proc/self/mountinfo)"
    written = sandbox.run(
        f"for place in {places}; do mkdir $place/new && rmdir $place/new && echo $place; done"
    )
    # Docker mounts the project at /workspace too, where bubblewrap has a link.
    leading = [] if "/workspace" in written.stdout.split() else sandbox.root.parents[:-1]
    assert set(written.stdout.split()) - {"/var/tmp", "/workspace"} == {
        *map(str, (sandbox.root, *leading)),
        "/tmp",
        "/home/sandbox",
        "/dev/shm",
    }


def test_the_files_in_shared_memory_are_limited(open_sandbox):
    result = open_sandbox().run(f"cd /dev/shm; seq 100100 | xargs touch || exit{WAIT}", timeout=120)
    assert result.exit_code == 137 or "No space left" in result.stderr


def test_shared_memory_has_a_default_size(open_sandbox):
    blocks, size = map(int, open_sandbox().run("stat -f -c '%b %S' /dev/shm").stdout.split())
    assert blocks * size == pytest.approx(
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 4, abs=size
    )
