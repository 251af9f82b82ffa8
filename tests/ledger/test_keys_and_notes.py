import stat
from base64 import b64decode
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from agentboundary import InputError, verify
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.keys import default_key_file, load_or_create_key
from agentboundary.ledger.writer import Ledger
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.tlog.signing import SigningKey
from tests.ledger.support import assert_verified, exit_code, fill, fork, leaves_in
from tests.tlog.test_merkle import root_by_definition

# The example in the documentation of golang.org/x/mod/sumdb/note.
GO_KEY = "PeterNeumann+c74f20a3+ARpc2QcUPDhMQegwxbzhKqiBfsVkmqq/LDE4izWy10TW"
GO_NOTE = (
    "If you think cryptography is the answer to your problem,\n"
    "then you don't know what your problem is.\n\n"
    "— PeterNeumann x08go/ZJkuBS9UG/SffcvIAQxVBtiFupLLr8pAcElZInNIuGUgYN1FFYC2pZSNXgKvqfqdngotpRZb6KE6RyyBwJnAM=\n"
)


def test_a_note_signed_by_another_implementation():
    key = VerifierKey.parse(GO_KEY)
    assert str(key) == GO_KEY
    assert Note.parse(GO_NOTE.encode()).is_signed_by(key)
    assert not Note.parse(GO_NOTE.replace("think", "Think").encode()).is_signed_by(key)


def test_a_checkpoint_can_be_checked_from_the_specifications_alone(tmp_path):
    name, key_id, encoded = fill(tmp_path).split("+", 2)
    typed_key = b64decode(encoded)
    text, signature_line = (tmp_path / "checkpoint").read_text().split("\n\n")
    dash, signer, signature = signature_line.split()
    origin, size, root = text.split("\n")
    assert (dash, signer, typed_key[0]) == ("—", origin, 1)
    assert key_id == sha256(f"{name}\n".encode() + typed_key).hexdigest()[:8]
    assert b64decode(signature)[:4] == sha256(f"{origin}\n".encode() + typed_key).digest()[:4]
    Ed25519PublicKey.from_public_bytes(typed_key[1:]).verify(b64decode(signature)[4:], f"{text}\n".encode())
    leaves = [bytes.fromhex(receipt["receipt_hash"]) for receipt in leaves_in(tmp_path)]
    assert (size, b64decode(root)) == ("6", root_by_definition(leaves))


def test_signatures_by_unknown_keys_are_ignored_and_kept(tmp_path):
    fill(tmp_path)
    note = (tmp_path / "checkpoint").read_bytes()
    text = Note.parse(note).text
    others = [SigningKey(bytes([n]) * 32).sign_note(text).split(b"\n\n")[1] for n in range(16)]
    (tmp_path / "checkpoint").write_bytes(note + b"".join(others))
    assert_verified(tmp_path)
    for _ in ("with the journal", "without it"):
        fill(tmp_path, 0)
        assert (tmp_path / "checkpoint").read_bytes() == note + b"".join(others)
        (tmp_path / "journal").unlink()
    fill(tmp_path, 1)
    assert_verified(tmp_path, 6)
    assert len(Note.parse((tmp_path / "checkpoint").read_bytes()).signatures) == 1


def test_the_key_is_private_and_outside_the_ledger(tmp_path, cli):
    key = fill(tmp_path)
    assert cli("key", "show").stdout == key + "\n"
    assert stat.S_IMODE(default_key_file().stat().st_mode) == 0o600
    assert stat.S_IMODE((tmp_path / "arguments.jsonl").stat().st_mode) == 0o600
    assert not any(b"PRIVATE" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    with pytest.raises(InputError, match="private key"):
        Ledger(tmp_path, key_file=tmp_path / "key")


def test_processes_that_start_together_share_one_key(tmp_path):
    def note_key(number):
        return lambda: (tmp_path / str(number)).write_text(str(load_or_create_key().verifier))

    assert not any(map(exit_code, [fork(note_key(number)) for number in range(8)]))
    assert len({file.read_text() for file in tmp_path.iterdir()}) == 1


def test_a_damaged_key_is_reported_and_not_replaced(tmp_path):
    fill(tmp_path)
    default_key_file().write_text("damaged")
    with pytest.raises(InputError, match="signing-key: not a signing key"):
        Ledger(tmp_path)
    assert default_key_file().read_text() == "damaged"


def test_another_key_cannot_write(tmp_path):
    fill(tmp_path / "ledger")
    with pytest.raises(LedgerError, match="signed with key"):
        Ledger(tmp_path / "ledger", key_file=tmp_path / "other-key")


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("", "not an Ed25519"),
        (GO_KEY[:-1], "not an Ed25519"),
        (GO_KEY[1:], "miscopied"),
        ("PRIVATE+KEY+x", "private"),
    ],
)
def test_a_bad_verifier_key_is_an_error_and_no_verdict(tmp_path, key, words):
    fill(tmp_path)
    with pytest.raises(InputError, match=words):
        verify(tmp_path, keys=[key])


def test_a_mistyped_key_file_makes_no_key_for_an_existing_ledger(tmp_path):
    fill(tmp_path / "ledger", key_file=tmp_path / "prod.key")
    with pytest.raises(LedgerError, match=r"pord\.key does not exist"):
        fill(tmp_path / "ledger", key_file=tmp_path / "pord.key")
    with pytest.raises(LedgerError, match="signing-key does not exist"):
        fill(tmp_path / "ledger")
    assert not (tmp_path / "pord.key").exists() and not default_key_file().exists()


def test_a_new_key_file_is_announced_once(tmp_path, capsys):
    key = fill(tmp_path / "first", key_file=tmp_path / "prod.key")
    assert f"prod.key did not exist, so it is a new key: {key}" in capsys.readouterr().err
    fill(tmp_path / "second", key_file=tmp_path / "prod.key")
    assert capsys.readouterr().err == ""
