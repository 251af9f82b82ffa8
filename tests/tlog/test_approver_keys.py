"""Approvers' keys and signatures, held against OpenSSH itself."""

import subprocess
from base64 import b64decode, b64encode
from contextlib import suppress

import pytest

from agentboundary import InputError
from agentboundary.runtime.ssh_keygen import sign_with_ssh
from agentboundary.tlog.approver_keys import NAMESPACE, parse_approver_key, signer_of
from agentboundary.tlog.ssh_signatures import without_armour
from tests.runtime.approvers import ANA, SecurityKey, SoftPasskey, base64url, key_file, public_key, strings

MESSAGE = b"statement"


def keygen_signature(key, *options):
    done = subprocess.run(
        ["ssh-keygen", "-Y", "sign", "-f", key, *options], input=MESSAGE, capture_output=True
    )
    return without_armour(done.stdout.decode())


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_openssh_accepts_what_the_stand_in_for_a_security_key_signs(tmp_path, kind):
    device = SecurityKey(kind)
    signature = device.sign(MESSAGE)
    (tmp_path / "signers").write_text(f"ana {device.public}\n")
    (tmp_path / "sig").write_text(
        f"-----BEGIN SSH SIGNATURE-----\n{signature}\n-----END SSH SIGNATURE-----\n"
    )
    command = ["ssh-keygen", "-Y", "verify", "-f", "signers", "-I", "ana", "-n", NAMESPACE, "-s", "sig"]
    verdict = subprocess.run(command, input=MESSAGE, cwd=tmp_path, capture_output=True, check=True).stdout
    key = signer_of(signature, MESSAGE)
    assert key.text == device.public and key.fingerprint in verdict.decode()
    assert key.number == parse_approver_key(device.as_plain_key).number


@pytest.mark.parametrize("kind", [("ed25519", 256), ("ecdsa", 384), ("rsa", 2048), None])
def test_no_damaged_signature_passes_or_crashes(kind):
    text = (
        without_armour(sign_with_ssh(MESSAGE, key_file(ANA, *kind)))
        if kind
        else SecurityKey("ecdsa").sign(MESSAGE)
    )
    data, signer = b64decode(text), signer_of(text, MESSAGE).text
    flipped = [
        data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :] for at in range(len(data)) for bit in (1, 128)
    ]
    for damaged in [*flipped, *(data[:at] for at in range(len(data))), data + b"\0"]:
        with suppress(InputError):
            assert signer_of(b64encode(damaged).decode(), MESSAGE).text != signer


def test_either_hash_will_do_but_no_other_namespace():
    key = key_file(ANA)
    assert signer_of(keygen_signature(key, "-n", NAMESPACE, "-O", "hashalg=sha256"), MESSAGE)
    with pytest.raises(InputError, match="namespace"):
        signer_of(keygen_signature(key, "-n", "git"), MESSAGE)


def test_rsa_with_sha_1_is_refused():
    data = b64decode(keygen_signature(key_file(ANA, "rsa", 2048), "-n", NAMESPACE))
    tail = strings(strings(b"rsa-sha2-512", data[-256:]))
    relabelled = data.removesuffix(tail) + strings(strings(b"ssh-rsa", data[-256:]))
    with pytest.raises(InputError, match="ssh-rsa, is not accepted"):
        signer_of(b64encode(relabelled).decode(), MESSAGE)


@pytest.mark.parametrize(
    "options",
    [
        {"origin": "https://other.example"},
        {"rp_id": "other.example"},
        {"type": "webauthn.create"},
        {"crossOrigin": True},
        {"flags": 0x11},
    ],
)
def test_a_passkey_signs_only_on_its_own_site(options):
    with pytest.raises(InputError, match="passkey"):
        signer_of(SoftPasskey().sign(MESSAGE, **options), MESSAGE)


def test_no_damaged_assertion_passes_or_crashes():
    assertion = SoftPasskey().sign(MESSAGE)
    signer = signer_of(assertion, MESSAGE)
    for name, text in assertion.items():
        for at in range(len(text) - 1):  # the last character has spare bits
            for damaged in (text[:at], text[:at] + ("B" if text[at] == "A" else "A") + text[at + 1 :]):
                with suppress(InputError):
                    assert signer_of(assertion | {name: damaged}, MESSAGE) != signer


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (lambda: key_file(ANA).read_text(), "this is a private key"),
        (lambda: "~/.ssh/id_ed25519.pub", "not a file's name"),
        (lambda: f"{public_key(ANA)}\n{public_key(ANA)}", "one line"),
        (lambda: public_key(ANA, "rsa", 1024), "needs 2048 bits"),
        (lambda: public_key(ANA).replace("ssh-ed25519", "ssh-rsa"), "not of the type ssh-rsa"),
        (lambda: public_key(ANA)[:52], "damaged"),
        (lambda: f"ssh-dss {b64encode(strings(b'ssh-dss')).decode()}", "ssh-dss cannot sign"),
        (lambda: "passkey approve.example", "is written as"),
        (lambda: f"passkey a https://a {base64url(b'junk')}", "not a COSE key"),
    ],
)
def test_a_bad_key_gets_a_reason(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_approver_key(text())
