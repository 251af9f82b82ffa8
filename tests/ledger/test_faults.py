"""A kill, a write error and a power cut, each at every step of every kind of write."""

import errno
import itertools
import os
import resource
import shutil
import signal
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b, sha256

import pytest

from agentboundary import ActionBlocked, Boundary, verify
from agentboundary._io.locks import is_locked
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.keys import load_key, load_or_create_key
from agentboundary.ledger.opening import read_receipts
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.times import format_time
from agentboundary.tlog.notes import Note
from agentboundary.tlog.signing import SigningKey
from tests.ledger.support import (
    POLICIES,
    assert_verified,
    at_write_step,
    die,
    endings,
    entries,
    exit_code,
    fill,
    fork,
    leaves_in,
    refund,
)
from tests.ledger.test_format_1 import FORMAT_1_KEY, KEY, SAMPLES

SUCCESS, INTERRUPTED = ("success", None), ("failure", "interrupted")


def life_of_a_ledger(path, trace):
    """Creation, policies, actions small and large, a denial, a batch and closing."""

    def note(event):
        with open(trace, "a") as file:
            file.write(event + "\n")

    with Boundary(path, POLICIES) as boundary:
        for name, padding in (("small", ""), ("large", "x" * 40_000)):
            refund(boundary, lambda name, padding: note(f"ran {name}"), name=name, padding=padding)
            note(f"returned {name}")
        with suppress(ActionBlocked):
            boundary.call("db.drop", pytest.fail, {}, system="db")
        batch, now = entries(range(8)), format_time(datetime.now(UTC))
        for draft, *_ in batch:
            draft["issued_at"] = draft["execution"]["completed_at"] = now
        boundary.ledger.append(batch)


def assert_recovers(path, trace):
    """Every action that ran has one receipt, and one whose call returned has a true one."""
    fill(path, 1)
    assert_verified(path)
    events = trace.read_text().splitlines() if trace.exists() else []
    recorded = list(zip(read_receipts(path, True), endings(path), strict=True))
    for name in ("small", "large"):
        found = [ending for (_, arguments), ending in recorded if arguments.get("name") == name]
        if f"returned {name}" in events:
            assert found == [SUCCESS]
        elif f"ran {name}" in events:
            assert found in ([SUCCESS], [INTERRUPTED])
        else:
            assert found in ([], [INTERRUPTED])


def assert_no_alarm(path):
    if (path / "ledger.json").exists():
        report = verify(path, jobs=1)
        assert report.verdict in ("verified", "incomplete"), report.findings


def test_a_kill_at_each_step(tmp_path):
    load_or_create_key()
    for step in itertools.count(1):
        path, trace = tmp_path / f"ledger-{step}", tmp_path / f"trace-{step}"
        code = exit_code(fork(lambda: (at_write_step(setattr, step, die), life_of_a_ledger(path, trace))))  # noqa: B023
        assert_no_alarm(path)
        assert_recovers(path, trace)
        if code != -signal.SIGKILL:
            break
    assert (code, step > 80) == (0, True)


def test_a_second_kill_at_each_step_of_recovery(tmp_path):
    fill(tmp_path / "broken", 1)

    def die_halfway_through_the_receipt():
        refund(Boundary(tmp_path / "broken", POLICIES), lambda: at_write_step(setattr, 7, die))

    assert exit_code(fork(die_halfway_through_the_receipt)) == -signal.SIGKILL
    assert "TORN_LAST_LINE" in verify(tmp_path / "broken").counts
    for step in itertools.count(1):
        path = shutil.copytree(tmp_path / "broken", tmp_path / str(step))
        code = exit_code(fork(lambda: (at_write_step(setattr, step, die), fill(path, 0))))  # noqa: B023
        assert_no_alarm(path)
        fill(path, 1)
        assert_verified(path)
        assert endings(path) == [SUCCESS, INTERRUPTED, SUCCESS]
        if code != -signal.SIGKILL:
            break
    assert (code, step > 15) == (0, True)


def test_a_half_written_checkpoint_is_repaired(tmp_path):
    def tear_checkpoint():
        def write(descriptor, data, offset, real=os.pwrite):
            if data.startswith(b"agentboundary/"):
                real(descriptor, data[:100], offset)
                die()
            return real(descriptor, data, offset)

        os.pwrite = write

    fill(tmp_path, 1)
    assert exit_code(fork(lambda: refund(Boundary(tmp_path, POLICIES), tear_checkpoint))) == -signal.SIGKILL
    fill(tmp_path, 1)
    assert_verified(tmp_path)
    assert endings(tmp_path) == [SUCCESS] * 3


def test_kills_at_random_moments_among_other_writers(tmp_path):
    def work():
        boundary = Boundary(tmp_path / "ledger", POLICIES)
        for number in itertools.count():
            refund(boundary, lambda name: (tmp_path / "ran" / name).touch(), name=f"{os.getpid()}-{number}")

    (tmp_path / "ran").mkdir()
    fill(tmp_path / "ledger", 1)
    for round_ in range(6):
        writers = [fork(work) for _ in range(4)]
        for writer in writers:
            time.sleep(0.02 + round_ / 200)
            os.kill(writer, signal.SIGKILL)
        assert set(map(exit_code, writers)) == {-signal.SIGKILL}
    fill(tmp_path / "ledger", 1)
    assert_verified(tmp_path / "ledger")
    names = [
        arguments["name"] for _, arguments in read_receipts(tmp_path / "ledger", True) if "name" in arguments
    ]
    assert len(names) == len(set(names))
    assert set(names) >= set(os.listdir(tmp_path / "ran"))


def disk_is_full():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_write_error_at_each_step(tmp_path, monkeypatch):
    load_or_create_key()
    for step in itertools.count(1):
        path, trace = tmp_path / f"ledger-{step}", tmp_path / f"trace-{step}"
        with monkeypatch.context() as patches, suppress(LedgerError):
            steps = at_write_step(patches.setattr, step, disk_is_full)
            life_of_a_ledger(path, trace)
        assert_no_alarm(path)
        assert_recovers(path, trace)
        if len(steps) < step:
            break
    assert step > 80


def test_after_a_write_error_the_same_boundary_goes_on_and_tells_the_truth(tmp_path, monkeypatch):
    ran = []
    with Boundary(tmp_path, POLICIES) as boundary:
        refund(boundary)
        for step in range(1, 14):
            with monkeypatch.context() as patches, pytest.raises(LedgerError, match="No space left"):
                at_write_step(patches.setattr, step, disk_is_full)
                refund(boundary, lambda step: ran.append(step), step=step)
            refund(boundary)
            assert_verified(tmp_path)
    assert [arguments["step"] for _, arguments in read_receipts(tmp_path, True) if arguments] == ran
    assert ran[0] == 4  # the first three steps write the intent
    assert set(endings(tmp_path)) == {SUCCESS}


def test_no_write_error_leads_to_two_signed_roots_at_one_size(tmp_path, monkeypatch):
    class WatchedKey(SigningKey):
        def sign_note(self, text, name=None):
            _, size, root = text.split("\n")[:3]
            roots.setdefault(size, set()).add(root)
            return super().sign_note(text, name)

    roots, numbers = {}, itertools.count()
    with Ledger(tmp_path, signer=WatchedKey(bytes(32))) as ledger:
        for step in range(1, 13):
            with monkeypatch.context() as patches, suppress(LedgerError):
                at_write_step(patches.setattr, step, disk_is_full)
                ledger.append(entries([next(numbers)]))
            ledger.append(entries([next(numbers)]))
        assert 12 < ledger.size < 24
        assert len(roots) == ledger.size + 1
    assert {len(signed) for signed in roots.values()} == {1}


def test_an_action_whose_receipt_would_not_fit_does_not_run(tmp_path):
    def work():
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        with Boundary(tmp_path, POLICIES) as boundary:
            resource.setrlimit(
                resource.RLIMIT_FSIZE, ((tmp_path / "receipts.jsonl").stat().st_size + 100, limits[1])
            )
            with pytest.raises(LedgerError, match="too large"):
                refund(boundary, die)
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            refund(boundary)

    fill(tmp_path, 40)
    assert exit_code(fork(work)) == 0
    assert_verified(tmp_path, 41)


def test_a_power_cut_at_each_step(tmp_path, monkeypatch):
    """Any of the files may fall back to what it held at its last sync."""
    names = ("journal", "receipts.jsonl", "arguments.jsonl", "checkpoint")
    path, synced, states, events = tmp_path / "ledger", {}, {}, []

    def contents():
        return {name: (path / name).read_bytes() for name in names}

    def observe():
        for state in itertools.product(*({synced[name], data} for name, data in contents().items())):
            states[state] = list(events)

    def watch(name, real):
        def watched(descriptor, *args):
            result = real(descriptor, *args)
            for file, data in contents().items():
                if name == "fdatasync" and os.path.samestat(os.fstat(descriptor), (path / file).stat()):
                    synced[file] = data
            observe()
            return result

        patches.setattr(os, name, watched)

    with Boundary(path, POLICIES) as boundary:
        refund(boundary)
    with Boundary(path, POLICIES) as boundary, monkeypatch.context() as patches:
        synced.update(contents())
        watch("pwrite", os.pwrite)
        watch("fdatasync", os.fdatasync)
        for name in ("small", "large"):
            refund(boundary, lambda name: (events.append(f"ran {name}"), observe()), name=name)
            events.append(f"returned {name}")
            observe()
    assert len(states) > 30
    for number, (state, happened) in enumerate(states.items()):
        copy = shutil.copytree(path, tmp_path / str(number))
        for name, data in zip(names, state, strict=True):
            (copy / name).write_bytes(data)
        (tmp_path / "trace").write_text("\n".join(happened))
        assert_no_alarm(copy)
        assert_recovers(copy, tmp_path / "trace")


def upgrade_and_act(path):
    with Boundary(path, POLICIES, key_file=FORMAT_1_KEY) as boundary:
        refund(boundary)


def assert_upgrade_recovers(path):
    """The stopped upgrade raises no alarm and lets no older writer in. The next writer loses nothing."""
    options = {"keys": KEY, "since": [SAMPLES / "earlier-checkpoint", SAMPLES / "ledger"], "jobs": 1}
    report = verify(path, **options)
    assert report.verdict in ("verified", "incomplete"), report.findings
    if (path / "records").exists():
        assert is_closed_to_release_0_1(path)
    with Boundary(path, POLICIES, key_file=FORMAT_1_KEY) as boundary:
        boundary.resume("call-2").finish("failure", error_code="declined")
    report = verify(path, **options)
    assert (report.verdict, report.level, report.findings) == ("verified", 4, [])
    assert (endings(path)[3], endings(path)[-1]) == (INTERRUPTED, ("failure", "declined"))
    assert [leaf["tool"]["capability"] for leaf in leaves_in(path)].count("agentboundary.ledger.upgrade") == 1
    assert is_closed_to_release_0_1(path)


def is_closed_to_release_0_1(path):
    """Its writer needs a journal whose first tag follows zeros, or a signature under the key's own name."""
    key, journal = load_key(FORMAT_1_KEY), (path / "journal").read_bytes()
    note, end = Note.parse((path / "checkpoint").read_bytes()), 4 + int.from_bytes(journal[:4])
    secret = key.secret_for(f"journal 1 {note.text.split()[0]}")
    tag = blake2b(sha256(bytes(16) + journal[4:end]).digest(), key=secret, digest_size=16).digest()
    return journal[end : end + 16] != tag and not note.names(key.verifier)


def test_a_ledger_of_format_1_is_open_to_release_0_1_by_its_journal_alone(tmp_path):
    path = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger")
    text = Note.parse((path / "checkpoint").read_bytes()).text
    (path / "checkpoint").write_bytes(load_key(FORMAT_1_KEY).sign_note(text, text.split()[0]))
    assert not is_closed_to_release_0_1(path)


def test_a_kill_at_each_step_of_an_upgrade(tmp_path):
    for step in itertools.count(1):
        path = shutil.copytree(SAMPLES / "ledger", tmp_path / str(step))
        code = exit_code(fork(lambda: (at_write_step(setattr, step, die), upgrade_and_act(path))))  # noqa: B023
        assert_upgrade_recovers(path)
        if code != -signal.SIGKILL:
            break
    assert (code, step > 60) == (0, True)


def test_a_write_error_at_each_step_of_an_upgrade(tmp_path, monkeypatch):
    for step in itertools.count(1):
        path = shutil.copytree(SAMPLES / "ledger", tmp_path / str(step))
        with monkeypatch.context() as patches, suppress(LedgerError):
            steps = at_write_step(patches.setattr, step, disk_is_full)
            Ledger(path, key_file=FORMAT_1_KEY).close()
        assert_upgrade_recovers(path)
        if len(steps) < step:
            break
    assert step > 40


def test_a_power_cut_at_each_step_of_an_upgrade(tmp_path, monkeypatch):
    """Each file may fall back to what it held at its last sync, and each name to its folder's last sync."""
    path, states = shutil.copytree(SAMPLES / "ledger", tmp_path / "ledger"), set()

    def current():
        files = (file for file in path.rglob("*") if file.is_file() and not file.name.startswith("."))
        return {file.relative_to(path): (file.stat().st_ino, file.read_bytes()) for file in files}

    def watch(name, real):
        def watched(*args, **options):
            result, now = real(*args, **options), current()
            if name in ("fsync", "fdatasync"):
                synced_inode = os.fstat(args[0]).st_ino
                for file, (inode, data) in now.items():
                    is_renamed = durable.get(file, (None,))[0] != inode
                    if synced_inode == ((path / file).parent.stat().st_ino if is_renamed else inode):
                        durable[file] = inode, data
            choices = ({(file, durable.get(file, (0, None))[1]), (file, now[file][1])} for file in now)
            states.update(map(frozenset, itertools.product(*choices)))
            return result

        patches.setattr(os, name, watched)

    durable = current()
    with monkeypatch.context() as patches:
        for name in ("pwrite", "fsync", "fdatasync", "rename", "replace"):
            watch(name, getattr(os, name))
        Boundary(path, POLICIES, key_file=FORMAT_1_KEY).close()
    assert len(states) > 20
    for number, state in enumerate(states):
        for file, data in state:
            if data is not None:
                (copy := tmp_path / str(number) / file).parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(data)
        assert_upgrade_recovers(tmp_path / str(number))


def test_ctrl_c_at_any_call_leaves_the_ledger_unlocked_and_the_action_recorded(tmp_path):
    def interrupted_at(step, boundary):
        calls = itertools.count()

        def interrupt(frame, event, argument):  # where Python looks for signals
            if event in ("call", "c_return") and next(calls) == step:
                raise KeyboardInterrupt

        try:
            sys.setprofile(interrupt)
            refund(boundary, lambda step: ran.append(step), step=step)
        except KeyboardInterrupt:
            return True
        finally:
            sys.setprofile(None)
        return False

    def work():
        with Boundary(tmp_path / "ledger", POLICIES) as boundary:
            for step in itertools.count():
                refund(boundary)  # so that no step is spent on recovery
                if not interrupted_at(step, boundary):
                    break
                assert not is_locked(boundary.path), step
        (tmp_path / "ran").write_text(" ".join(map(str, ran)))

    ran = []
    assert exit_code(fork(work)) == 0
    fill(tmp_path / "ledger", 0)
    assert_verified(tmp_path / "ledger")
    recorded = {arguments.get("step") for _, arguments in read_receipts(tmp_path / "ledger", True)}
    ran = set(map(int, (tmp_path / "ran").read_text().split()))
    assert len(ran) > 50
    assert ran <= recorded
