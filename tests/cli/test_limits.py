"""Input past each stated limit is refused quickly, in little memory."""

import gzip
import os
import resource
import zipfile

import pytest

from tests.ledger.support import fill

GB, MB = 2**30, 2**20
DEEP_JSON = b'{"actor":' + b"[" * 100_000 + b"]" * 100_000 + b"}\n"


@pytest.fixture
def capped(cli, tmp_path):
    """Runs the command with half a gigabyte and 20 seconds of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (GB // 2, GB // 2))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    def run(command):
        done = cli(*command.split(), preexec_fn=cap, cwd=tmp_path)
        return done.returncode, done.stdout + done.stderr

    fill(tmp_path / "ledger")
    return run


@pytest.mark.parametrize(
    ("file", "command", "status", "words"),
    [
        ("big", "verify big --jobs 1", 1, "limit of 64 MiB"),
        ("big", "validate big", 1, "limit of 64 MiB"),
        ("big", "hash big", 2, "limit of 64 MiB"),
        ("big", "run big", 2, "limit of 8 MiB"),
        ("big", "run --expected-failures big", 2, "limit of 8 MiB"),
        ("big", "verify ledger --policies big", 2, "limit of 8 MiB"),
        ("big", "verify ledger --since big", 2, "larger than 262,144 bytes"),
        ("big", "verify ledger --arguments big", 1, "limit of 64 MiB"),
        ("ledger/receipts.jsonl", "verify ledger", 1, "limit of 64 MiB"),
        ("ledger/receipts.jsonl", "log ledger", 2, "receipts.jsonl:7: the line is over 64 MB"),
        ("ledger/receipts.jsonl", "log ledger --last 1", 2, "receipts.jsonl:7: the line is over 64 MB"),
        ("ledger/arguments.jsonl", "verify ledger", 1, "limit of 64 MiB"),
        ("ledger/checkpoint", "verify ledger", 1, "larger than 262,144 bytes"),
        ("ledger/policies/000001-refunds-1.json", "verify ledger", 1, "POLICY_STORE_MISMATCH"),
    ],
)
def test_a_line_of_one_gigabyte(capped, tmp_path, file, command, status, words):
    with open(tmp_path / file, "ab") as sparse:
        sparse.write(b'{"a":"')
        sparse.truncate(GB)
    done, output = capped(command)
    assert (done, words in output) == (status, True), output


@pytest.mark.parametrize(
    ("file", "command", "status", "words"),
    [
        ("deep.json", "verify deep.json", 1, "128 levels"),
        ("deep.json", "hash deep.json", 2, "128 levels"),
        ("deep.json", "run deep.json", 2, "128 levels"),
        ("deep.json", "verify ledger --arguments deep.json", 1, "128 levels"),
        ("ledger/receipts.jsonl", "log ledger", 2, "128 levels"),
        ("ledger/receipts.jsonl", "prove ledger any", 2, "does not match its checkpoint"),
        ("ledger/ledger.json", "verify ledger", 0, "verified"),
    ],
)
def test_json_nested_100_000_levels(capped, tmp_path, file, command, status, words):
    (tmp_path / file).write_bytes(DEEP_JSON)
    done, output = capped(command)
    assert (done, words in output) == (status, True), output


def condition(text):
    return f"policies: [{{name: p, version: 1, rule: allow, capabilities: [a], when: '{text}'}}]"


POLICY_FILES = {
    "deep.yaml": (lambda: "- " * 100_000, "128 levels"),
    "flat.yaml": (lambda: "policies: [" + "1," * 4_000_000 + "]", "100,000 values"),
    "flat.json": (lambda: '{"policies": [' + "{}," * 2_000_000 + "1]}", "100,000 values"),
    "deep-aliases.yaml": (
        lambda: f"a: &a [{'x,' * 2000}]\nb: {'[' * 120}{'*a,' * 2000}{']' * 120}",
        "aliases expand",
    ),
    "long-key.yaml": (lambda: f"a: &a\n ? {'k' * 2 * MB}\n : 1\nb: [{'*a,' * 10_000}]", "aliases expand"),
    "long-cel.yaml": (lambda: condition("(" * 100_000 + "true" + ")" * 100_000), "longer than 4096"),
    "deep-cel.yaml": (lambda: condition("(" * 2000 + "true" + ")" * 2000), "not valid CEL"),
}


@pytest.mark.parametrize("name", POLICY_FILES)
def test_a_policy_file_that_is_too_much(capped, tmp_path, name):
    text, words = POLICY_FILES[name]
    (tmp_path / name).write_text(text())
    done, output = capped(f"verify ledger --policies {name}")
    assert (done, words in output) == (2, True), output


def test_a_gzip_array_of_tiny_values(capped, tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(b"[\n") + gzip.compress(b"1," * MB) * 100)
    done, output = capped("verify log.gz --jobs 1")
    assert (done, "log.gz: it expands more than 200 times" in output) == (2, True), output


@pytest.mark.parametrize("command", ["verify bomb.zip", "log bomb.zip", "export bomb.zip out.zip"])
def test_an_archive_that_expands(capped, tmp_path, command):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("receipts.jsonl", b"\n" * 32 * MB)
    done, output = capped(command)
    assert (done, "receipts.jsonl: it expands more than 200 times" in output) == (2, True), output


@pytest.mark.parametrize(("size", "words"), [(None, "too many lines"), (GB, "at most 256 MB")])
def test_a_proof_that_is_too_much(capped, tmp_path, size, words):
    (tmp_path / "proof").write_bytes(b"c2sp.org/tlog-proof@v1\n" + b"ab\n" * 15_000_000)
    if size:
        os.truncate(tmp_path / "proof", size)
    done, output = capped("verify proof")
    assert (done, words in output) == (2, True), output
