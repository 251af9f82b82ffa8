"""The witness over HTTP, held to C2SP tlog-witness."""

import json
import os
import random
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from http.client import HTTPConnection, HTTPException

import pytest

from agentboundary.tlog.cosignatures import WitnessKey
from agentboundary.tlog.merkle import ConsistencyProof, MerkleTree
from agentboundary.tlog.notes import Note, base64
from agentboundary.tlog.signing import SigningKey
from agentboundary.witness import server as server_module
from agentboundary.witness import service
from tests.anchoring.support import running_witness
from tests.ledger.support import at_write_step, die, exit_code, fork

SEED, OTHER_SEED = bytes(range(32)), bytes(32)
KEY = SigningKey(SEED, "example.com/team")
ORIGIN = "example.com/team/one"


def tree(start, end, history=b""):
    return MerkleTree().add(history + b"%d" % number for number in range(start, end))


def signed(size, origin=ORIGIN, seed=SEED, history=b"", name=None):
    text = f"{origin}\n{size}\n{base64(tree(0, size, history).root)}\n"
    return SigningKey(seed, name or origin).sign_note(text)


def request(old, size, history=b"", proof=None, **options):
    if proof is None:
        proof = ConsistencyProof.build(old, size, lambda a, b: tree(a, b, history)).hashes
    lines = [f"old {old}", *map(base64, proof), "", ""]
    return "\n".join(lines).encode() + signed(size, history=history, **options)


def ask(url, body=None, path="/add-checkpoint"):
    connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
    try:
        connection.request("GET" if body is None else "POST", path, body)
        response = connection.getresponse()
        return response.status, response.read(), response.getheader("Content-Type")
    finally:
        connection.close()


def known_size(url):
    status, body, _ = ask(url, path=f"/{sha256(ORIGIN.encode()).hexdigest()}/checkpoint")
    return int(body.split(b"\n")[1]) if status == 200 else None


@pytest.fixture
def witness(tmp_path):
    with running_witness(tmp_path / "data", KEY.verifier, clock=lambda: 1_800_000_000) as server:
        yield server


def test_it_cosigns_a_growing_log_and_serves_the_latest_checkpoint(witness):
    assert known_size(witness.url) is None
    for old, size in [(0, 0), (0, 3), (3, 3), (3, 8), (8, 21)]:
        status, lines, _ = ask(witness.url, request(old, size))
        assert status == 200
        assert WitnessKey.parse(witness.key).time_of(Note.parse(signed(size) + lines)) == 1_800_000_000
        path = f"/{sha256(ORIGIN.encode()).hexdigest()}/checkpoint"
        assert ask(witness.url, path=path)[:2] == (200, signed(size) + lines)


def with_wrong_signature(body):
    return body[:-10] + (b"A" if body[-10:-9] != b"A" else b"B") + body[-9:]


REFUSALS = {
    "old size above the size": (request(9, 8, proof=[]), 400),
    "old size with a leading zero": (request(5, 8).replace(b"old 5", b"old 05"), 400),
    "64 proof lines": (request(5, 8, proof=[bytes(32)] * 64), 400),
    "a short hash": (request(5, 8, proof=[bytes(31)]), 400),
    "no checkpoint": (b"old 5\n\n", 400),
    "no signature": (request(5, 8).rpartition(b"\n\n")[0] + b"\n", 400),
    "not UTF-8": (request(5, 8).replace(b"one", b"\xff"), 400),
    "nothing": (b"", 400),
    "a stranger's signature": (request(5, 8, seed=OTHER_SEED), 403),
    "a wrong signature": (with_wrong_signature(request(5, 8)), 403),
    "a wrong one beside a right one": (
        request(5, 8) + with_wrong_signature(signed(8, name="example.com/team")).partition(b"\n\n")[2],
        403,
    ),
    "an unknown origin": (request(0, 8, origin="example.org/log"), 404),
    "an origin that only starts alike": (request(0, 8, origin="example.com/teammate/one"), 404),
    "old size 0": (request(0, 8), 409),
    "old size too low": (request(4, 8), 409),
    "old size too high": (request(6, 8), 409),
    "a rollback": (request(3, 3), 409),
    "a fork": (request(5, 8, history=b"other"), 422),
    "a fork of the same size": (request(5, 5, history=b"other"), 422),
    "no proof": (request(5, 8, proof=[]), 422),
    "a proof for the same size": (request(5, 5, proof=[bytes(32)]), 422),
    "a proof from size 0": (request(0, 8, proof=[bytes(32)], origin=ORIGIN + "2"), 422),
    "size 0 with another root": (
        b"old 0\n\n" + SigningKey(SEED, ORIGIN + "2").sign_note(f"{ORIGIN}2\n0\n{base64(bytes(32))}\n"),
        422,
    ),
}


@pytest.mark.parametrize(("body", "expected"), REFUSALS.values(), ids=REFUSALS)
def test_each_refusal_has_its_status_and_changes_nothing(witness, body, expected):
    assert ask(witness.url, request(0, 5))[0] == 200
    before = ask(witness.url, path="/ledgers")
    status, text, content_type = ask(witness.url, body)
    assert status == expected
    assert ((text, content_type) == (b"5\n", "text/x.tlog.size")) == (expected == 409)
    assert "—".encode() not in text
    assert ask(witness.url, path="/ledgers") == before
    assert bool(witness.notices) == (expected == 422)


def test_unknown_signatures_are_ignored_and_not_stored(witness):
    stranger = signed(5, seed=OTHER_SEED, name="stranger").partition(b"\n\n")[2]
    assert ask(witness.url, request(0, 5) + stranger)[0] == 200
    assert b"stranger" not in ask(witness.url, path="/ledgers")[1]


def test_a_signature_may_be_named_after_the_key(witness):
    assert ask(witness.url, request(0, 5, name="example.com/team"))[0] == 200


def test_each_key_has_only_its_own_origins(tmp_path):
    wide = SigningKey(OTHER_SEED, "example.com").verifier
    with running_witness(tmp_path, KEY.verifier, wide) as witness:
        assert ask(witness.url, request(0, 1, seed=OTHER_SEED))[0] == 403
        assert ask(witness.url, request(0, 1, origin="example.com/other"))[0] == 403
        assert ask(witness.url, request(0, 1, origin="example.com/other", seed=OTHER_SEED))[0] == 200
        assert ask(witness.url, request(0, 2))[0] == 200
        listed = [json.loads(line) for line in ask(witness.url, path="/ledgers")[1].splitlines()]
    assert [line["checkpoint"].split()[:2] for line in listed] == [["example.com/other", "1"], [ORIGIN, "2"]]


def test_one_connection_serves_several_requests(witness):
    connection = HTTPConnection(witness.url.removeprefix("http://"))
    for body, expected in [(request(0, 2), 200), (request(0, 3), 409), (request(2, 3), 200)]:
        connection.request("POST", "/add-checkpoint", body)
        response = connection.getresponse()
        assert (response.status, response.will_close) == (expected, False)
        response.read()
    connection.close()


def test_of_rival_requests_one_wins_even_across_servers(witness, tmp_path):
    assert ask(witness.url, request(0, 1))[0] == 200
    with running_witness(tmp_path / "data", KEY.verifier) as second, ThreadPoolExecutor(16) as pool:
        urls, sizes = [witness.url, second.url] * 16, range(2, 34)
        statuses = list(pool.map(lambda url, size: ask(url, request(1, size))[0], urls, sizes))
    assert sorted(statuses) == [200] + [409] * 31
    assert known_size(witness.url) == sizes[statuses.index(200)]


def test_a_kill_at_any_write_step_loses_nothing_that_was_answered(tmp_path):
    def add(data, step):
        at_write_step(setattr, step, die)
        service.Witness(data, [KEY.verifier]).add_checkpoint(request(5, 8))

    for step in range(1, 100):
        service.Witness(data := tmp_path / str(step), [KEY.verifier]).add_checkpoint(request(0, 5))
        was_answered = exit_code(fork(lambda: add(data, step))) == 0  # noqa: B023 (it runs at once)
        with running_witness(data, KEY.verifier) as witness:
            assert (size := known_size(witness.url)) in ([8] if was_answered else [5, 8])
            assert ask(witness.url, request(size, 9, history=b"other"))[0] == 422
            assert ask(witness.url, request(size, 9))[0] == 200
            assert known_size(witness.url) == 9
        if was_answered:
            break
    assert 3 < step < 99


def test_the_checkpoint_is_fsynced_before_the_answer(tmp_path, monkeypatch):
    witness, synced = service.Witness(tmp_path, [KEY.verifier]), []
    for name in ("fsync", "fdatasync"):
        monkeypatch.setattr(os, name, lambda fd: synced.append((os.fstat(fd).st_ino, os.fstat(fd).st_size)))
    witness.add_checkpoint(request(0, 5))
    (file,) = (tmp_path / "ledgers").iterdir()
    assert synced == [(path.stat().st_ino, path.stat().st_size) for path in (file, file.parent)]


def test_the_command_keeps_its_key_and_its_answers_through_kills(tmp_path, cli):
    command = [sys.executable, "-m", "agentboundary", "witness", "--data", tmp_path, "--http", "0"]
    command += ["--log", str(KEY.verifier), "--name", "audit.example/w"]
    answered, keys, chance = 0, set(), random.Random(15)
    for _ in range(3):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                keys.add(process.stdout.readline().strip())
                url = process.stderr.readline().split()[-1]
                assert url.startswith("http://127.0.0.1:")
                size = known_size(url) or 0
                assert answered <= size <= answered + 1
                threading.Timer(chance.uniform(0.05, 0.2), process.kill).start()
                with pytest.raises((OSError, HTTPException)):
                    while True:
                        status = ask(url, request(size, size + 1))[0]
                        assert status == 200
                        answered = size = size + 1
            finally:
                process.kill()
    assert [WitnessKey.parse(key).name for key in keys] == ["audit.example/w"]
    assert (tmp_path / "witness-key").stat().st_mode & 0o077 == 0
    assert json.loads(cli("witness", "--data", tmp_path, "--list").stdout)["checkpoint"].startswith(ORIGIN)


def test_damaged_storage_is_never_a_fresh_start(witness, tmp_path, cli):
    ask(witness.url, request(0, 5))
    (file,) = (tmp_path / "data/ledgers").iterdir()
    file.write_bytes(b"damage\n")
    assert ask(witness.url, request(0, 2, history=b"other"))[0] == 500
    assert ask(witness.url, path="/ledgers")[0] == 500
    assert str(file) in witness.notices[0]
    file.unlink()
    file.parent.rmdir()
    done = cli("witness", "--data", tmp_path / "data", "--log", KEY.verifier, "--http", "0")
    assert (done.returncode, "restore it" in done.stderr) == (2, True)


def test_limits_on_rate_and_ledgers(witness, monkeypatch):
    monkeypatch.setattr(service, "MAX_LEDGERS", 1)
    monkeypatch.setattr(service, "MAX_CHECKPOINTS_A_MINUTE", 2)
    assert ask(witness.url, request(0, 1))[0] == 200
    assert {ask(witness.url, request(1, 1))[0] for _ in range(5)} == {200}  # repeats are not stored
    assert ask(witness.url, request(0, 1, origin=ORIGIN + "2"))[0] == 507
    assert ask(witness.url, request(1, 2))[0] == 200
    assert ask(witness.url, request(2, 3))[0] == 429


@pytest.mark.parametrize(
    ("head", "answer"),
    [
        (b"POST /add-checkpoint HTTP/1.1\r\nContent-Length: 65537\r\n\r\n", b"HTTP/1.1 413"),
        (b"POST /add-checkpoint HTTP/1.1\r\nContent-Length: -1\r\n\r\n", b"HTTP/1.1 411"),
        (b"GET /add-checkpoint HTTP/1.1\r\n\r\n", b"HTTP/1.1 405"),
        (b"GET /../witness-key HTTP/1.1\r\n\r\n", b"HTTP/1.1 404"),
        (b"POST /add-checkpoint HTTP/1.1\r\nContent-Length: 10\r\n\r\nslow", b""),
    ],
)
def test_limits_on_requests(witness, monkeypatch, head, answer):
    monkeypatch.setattr(server_module, "REQUEST_SECONDS", 10 if answer else 0.1)
    with socket.create_connection(witness.server_address, timeout=60) as connection:
        connection.sendall(head)
        assert connection.recv(12) == answer
    monkeypatch.undo()
    assert ask(witness.url, request(0, 1))[0] == 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--http", "0"], "give --log"),
        (["--http", "0", "--log", "nonsense"], "not an Ed25519 verifier key"),
        (["--http", "port", "--log", KEY.verifier], "not PORT or HOST:PORT"),
        (["--http", "0", "--log", KEY.verifier, "--name", "two words"], "no space"),
        (["--list"], "not a witness's data folder"),
    ],
)
def test_bad_options_are_named(tmp_path, cli, options, cause):
    done = cli("witness", "--data", tmp_path, *options)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
