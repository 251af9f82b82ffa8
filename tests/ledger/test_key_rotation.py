"""Replacing the signing key, as its holder and their ledgers see it."""

import errno
import itertools
import os
import shutil
import signal
import stat
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import blake2b
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentboundary import Boundary, InputError, verify
from agentboundary.ledger import writer
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.keys import create_key, default_key_file, load_key, load_or_create_key, rotate_key
from agentboundary.tlog.key_state import keyed_digest, state_after_key
from tests.ledger.support import (
    POLICIES,
    assert_verified,
    at_write_step,
    die,
    endings,
    exit_code,
    fill,
    fork,
    refund,
)
from tests.ledger.test_format_1 import KEY, SAMPLES
from tests.runtime.test_approvals import MANAGER, deploy, waiting_id

SUCCESS, INTERRUPTED = ("success", None), ("failure", "interrupted")


def rotate(path=None):
    return str(rotate_key(path or default_key_file()).verifier)


def changes_in(path, key):
    report = verify(path, keys=[key], jobs=1)
    assert (report.verdict, report.level, report.findings) == ("verified", 4, [])
    return [(each["from"], each["to"]) for each in report.to_json()["ledgers"][0].get("key_changes", [])]


@given(st.binary(min_size=32, max_size=32), st.binary(min_size=1, max_size=300) | st.just(bytes(128)))
def test_the_state_kept_of_a_retired_key_gives_the_same_secrets(key, purpose):
    assert keyed_digest(state_after_key(key), purpose) == blake2b(purpose, key=key, digest_size=32).digest()


def test_rotating_deletes_the_old_key_and_keeps_the_name(cli):
    first = cli("key", "create", "--name", "example.com/payments").stdout.strip()
    encoded = default_key_file().read_text().strip().split("+", 4)[4]
    seed = b64decode(encoded)[1:]
    second = cli("key", "rotate").stdout.strip()
    assert second != first
    assert second.startswith("example.com/payments+")
    assert cli("key", "show").stdout == second + "\n" == default_key_file().with_suffix(".pub").read_text()
    assert [line.split()[0] for line in cli("key", "show", "--history").stdout.splitlines()] == [
        first,
        second,
    ]
    left = b"".join(file.read_bytes() for file in default_key_file().parent.iterdir())
    assert not any(
        form in left for form in (seed, encoded.encode(), b64encode(seed)[:40], seed.hex().encode())
    )
    assert stat.S_IMODE(default_key_file().stat().st_mode) == 0o600


def test_mistakes_with_the_key_commands(cli, tmp_path):
    (damaged := tmp_path / "damaged").write_text("not a key")
    fill(tmp_path / "ledger", 1)
    before = default_key_file().read_bytes()
    for arguments, cause in [
        (["create"], "exists already"),
        (["create", "--key-file", tmp_path / "new", "--name", "two words"], "a key's name has"),
        (["rotate", "--key-file", tmp_path / "absent"], "no key here"),
        (["rotate", "--key-file", damaged], "not a signing key"),
        (["show", "--key-file", tmp_path / "absent"], "No such file"),
    ]:
        done = cli("key", *arguments)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert (default_key_file().read_bytes(), damaged.read_text()) == (before, "not a key")


def test_a_key_behind_a_link_is_replaced_where_it_lies_and_may_be_resaved(tmp_path):
    first = fill(tmp_path / "ledger", 1, key_file=tmp_path / "key")
    (tmp_path / "link").symlink_to("key")
    second = rotate(tmp_path / "link")
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf" + (tmp_path / "key").read_bytes().replace(b"\n", b"\r\n"))
    assert fill(tmp_path / "ledger", 1, key_file=tmp_path / "key") == second
    assert changes_in(tmp_path / "ledger", first) == [(first, second)]


def test_running_writers_take_the_new_key_with_actions_under_way(tmp_path):
    with Boundary(tmp_path, POLICIES) as one, Boundary(tmp_path, POLICIES) as other:
        keys = [one.verifier_key]
        refund(one, lambda: (keys.append(rotate()), refund(other)))
        refund(other, lambda: keys.extend([rotate(), rotate()]))
        refund(one)
        assert one.verifier_key == other.verifier_key == keys[-1]
    assert changes_in(tmp_path, keys[0]) == list(itertools.pairwise(keys))
    assert endings(tmp_path) == [SUCCESS] * 4


def test_writers_in_other_processes_race_with_rotations(tmp_path):
    first = fill(tmp_path, 0)
    writers = [fork(lambda: [fill(tmp_path, 10) for _ in range(4)]) for _ in range(3)]
    keys = [first, *(rotate() for _ in range(8) if fill(tmp_path, 1))]
    assert [exit_code(process) for process in writers] == [0] * 3
    fill(tmp_path, 0)
    assert changes_in(tmp_path, first) == list(itertools.pairwise(keys))
    assert_verified(tmp_path, 128)


def test_the_key_changes_while_a_writer_opens_the_ledger(tmp_path, monkeypatch):
    def overtake(_):
        monkeypatch.setattr(writer, "make_folder", make_folder)
        rotate(), fill(tmp_path, 1)

    first, make_folder = fill(tmp_path, 1), writer.make_folder
    monkeypatch.setattr(writer, "make_folder", overtake)
    last = fill(tmp_path, 1)
    assert changes_in(tmp_path, first) == [(first, last)]


def test_a_waiting_approval_survives(tmp_path, cli):
    with Boundary(tmp_path, POLICIES, approval_timeout=60) as boundary, ThreadPoolExecutor() as threads:
        call, request_id = threads.submit(deploy, boundary, service="web"), waiting_id()
        rotate(), rotate()
        assert request_id in cli("approvals", "list").stdout
        assert cli("approvals", "approve", request_id, "--as", MANAGER).returncode == 0
        assert call.result(60) == {"service": "web"}
    assert_verified(tmp_path, 1)


def test_a_format_1_ledger_keeps_its_open_actions_through_a_kill_at_each_step(tmp_path):
    key_file = Path(shutil.copy(SAMPLES / "test-signing-key", tmp_path / "key"))
    keys = [KEY.strip(), rotate(key_file)]
    later = Path(shutil.copy(key_file, tmp_path / "later"))
    keys.append(rotate(later))
    for step in itertools.count(1):
        path = shutil.copytree(SAMPLES / "ledger", tmp_path / str(step))
        code = exit_code(fork(lambda: (at_write_step(setattr, step, die), fill(path, 0, key_file=key_file))))  # noqa: B023
        assert verify(path, keys=[KEY], jobs=1).verdict in ("verified", "incomplete"), step
        # Every other time, the key has changed once more before the next writer comes.
        with Boundary(path, POLICIES, key_file=[key_file, later][step % 2]) as boundary:
            boundary.resume("call-2").finish("failure", error_code="declined")
        assert endings(path)[3:] == [INTERRUPTED, ("failure", "declined")]
        assert changes_in(path, KEY) == list(itertools.pairwise(keys))[: 1 + step % 2]
        assert verify(path, keys=[KEY], since=SAMPLES / "earlier-checkpoint", jobs=1)
        if code != -signal.SIGKILL:
            break
    assert (code, step > 40) == (0, True)


def test_a_write_that_a_kill_left_unfinished_is_finished_under_the_new_key(tmp_path):
    def act_and_die(path, step):
        refund(Boundary(path, POLICIES), lambda: at_write_step(setattr, step, die))

    first = fill(tmp_path / "start", 1)
    for step in itertools.count(1):
        path = shutil.copytree(tmp_path / "start", tmp_path / str(step))
        code = exit_code(fork(partial(act_and_die, path, step)))
        rotate()
        fill(path, 1)
        assert endings(path) in ([SUCCESS, INTERRUPTED, SUCCESS], [SUCCESS] * 3)
        assert len(changes_in(path, first)) == step
        if code != -signal.SIGKILL:
            break
    assert (code, step > 8) == (0, True)


def test_a_kill_at_each_step_of_rotating_loses_neither_key_nor_ledger(tmp_path):
    first = fill(tmp_path, 1)
    for step in itertools.count(1):
        code = exit_code(fork(lambda: (at_write_step(setattr, step, die), rotate())))  # noqa: B023
        assert_verified(tmp_path)
        fill(tmp_path, 1)
        assert len(changes_in(tmp_path, first)) == len(load_or_create_key().history)
        if code != -signal.SIGKILL:
            break
    assert (code, step > 8) == (0, True)


def test_a_copy_of_the_old_key_writes_no_more(tmp_path):
    first = fill(path := tmp_path / "ledger", 1)
    copy = shutil.copy(default_key_file(), tmp_path / "copy")
    with Boundary(path, POLICIES, key_file=copy) as running:
        second = rotate()
        fill(path, 1)
        with pytest.raises(LedgerError):
            refund(running, pytest.fail)
    with pytest.raises(LedgerError, match="was retired"):
        Boundary(path, POLICIES, key_file=copy)
    assert changes_in(path, first) == [(first, second)]


def test_an_earlier_manifest_does_not_bring_back_the_old_keys_word(tmp_path):
    first = fill(path := tmp_path / "ledger", 1)
    before = shutil.copytree(path, tmp_path / "before")
    second = rotate()
    fill(path, 1)
    shutil.copy(before / "ledger.json", path)
    fill(path, 1)
    assert changes_in(path, first) == [(first, second)]
    for name in ("ledger.json", "journal", "checkpoint", "receipts.jsonl"):
        shutil.copy(before / name, path)
    with pytest.raises(LedgerError, match="was altered"):
        fill(path, 1)


def test_a_running_writer_keeps_its_key_when_the_file_goes_or_holds_a_strangers(tmp_path):
    with Boundary(tmp_path, POLICIES) as boundary:
        default_key_file().unlink()
        refund(boundary)
        create_key(default_key_file(), None)
        refund(boundary)
    assert changes_in(tmp_path, boundary.verifier_key) == []


def test_a_wide_mode_is_mended(tmp_path, capsys):
    load_or_create_key(path := tmp_path / "key")
    path.chmod(0o664)
    fill(tmp_path / "ledger", 1, key_file=path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "had mode 0664" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("mode", "is_usable"), [(0o400, True), (0o440, True), (0o444, False), (0o660, False)]
)
def test_a_key_whose_mode_cannot_be_changed(tmp_path, monkeypatch, mode, is_usable):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    key = load_or_create_key(path := tmp_path / "key")
    path.chmod(mode)
    monkeypatch.setattr(Path, "chmod", read_only)
    if is_usable:
        assert load_key(path).verifier == key.verifier
    else:
        with pytest.raises(InputError, match="mount the secret with mode 0400 or 0440"):
            load_key(path)
