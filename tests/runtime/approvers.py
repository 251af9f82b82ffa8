"""People who answer requests: with real SSH keys, and with stand-ins for a security key and a passkey."""

import json
import subprocess
import tempfile
import time
from base64 import b64encode, urlsafe_b64encode
from functools import cache
from hashlib import sha256, sha512
from pathlib import Path

import cbor2
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from agentboundary._io.account import login_name
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.waiting_room import WaitingRoom
from agentboundary.tlog.approver_keys import NAMESPACE, passkey_challenge

ANA, BEN, AGENT = "user:ana", "user:ben", "agent:payments"


def waiting_id():
    deadline = time.monotonic() + 60
    while not (waiting := WaitingRoom().waiting()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return waiting[0]["id"]


def waiting_request(request_id):
    return ApprovalRequest.from_json(WaitingRoom().listing(request_id))


def approve_waiting(request_id, approver, note=None):
    request = waiting_request(request_id)
    WaitingRoom().answer(request, request.approve(approver, note, os_user=login_name()))


def deny_waiting(request_id, reason=""):
    request = waiting_request(request_id)
    WaitingRoom().answer(request, request.refuse(reason))


@cache
def _key_folder():
    return tempfile.TemporaryDirectory()


def key_file(owner, kind="ed25519", bits=256):
    path = Path(_key_folder().name, f"{owner}-{kind}-{bits}")
    if not path.exists():
        subprocess.run(
            ["ssh-keygen", "-q", "-t", kind, "-b", str(bits), "-N", "", "-C", owner, "-f", path], check=True
        )
    return path


def public_key(*which):
    return Path(f"{key_file(*which)}.pub").read_text().strip()


def signed_by(request, approver, owner=None, note=None):
    return request.sign(request.approve(approver, note), key_file(owner or approver))


def refunds(keys=None, **more):
    """A policy under which ANA and BEN approve, by default with a key each."""
    keys = {name: [public_key(name)] for name in (ANA, BEN)} if keys is None else keys
    approvers = [{"id": name, "keys": texts} if texts else {"id": name} for name, texts in keys.items()]
    entry = {"name": "refunds", "version": "1", "rule": "require-approval", "capabilities": ["pay.refund"]}
    return [entry | ({"approvers": approvers} if approvers else {}) | more]


def refund(boundary, function=dict, cents=95000):
    return boundary.call("pay.refund", function, {"cents": cents}, system="pay.example")


def strings(*parts):
    return b"".join(len(part).to_bytes(4) + part for part in parts)


class SecurityKey:
    """Signs as a FIDO token does for OpenSSH."""

    def __init__(self, kind="ed25519"):
        if kind == "ed25519":
            self._type, self._key = b"sk-ssh-ed25519@openssh.com", ed25519.Ed25519PrivateKey.generate()
            fields = [self._key.public_key().public_bytes_raw()]
        else:
            self._type, self._key = (
                b"sk-ecdsa-sha2-nistp256@openssh.com",
                ec.generate_private_key(ec.SECP256R1()),
            )
            fields = [
                b"nistp256",
                self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint),
            ]
        self._blob = strings(self._type, *fields, b"ssh:")
        self.public = f"{self._type.decode()} {b64encode(self._blob).decode()}"
        self.as_plain_key = (
            self._key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
        )

    def sign(self, statement, flags=1):
        header, state = strings(NAMESPACE.encode(), b"", b"sha512"), bytes([flags, 0, 0, 0, 7])
        inner = b"SSHSIG" + header + strings(sha512(statement).digest())
        data = sha256(b"ssh:").digest() + state + sha256(inner).digest()
        if isinstance(self._key, ed25519.Ed25519PrivateKey):
            value = self._key.sign(data)
        else:
            pair = decode_dss_signature(self._key.sign(data, ec.ECDSA(hashes.SHA256())))
            value = strings(*(number.to_bytes(number.bit_length() // 8 + 1) for number in pair))
        body = strings(self._blob) + header + strings(strings(self._type, value) + state)
        return b64encode(b"SSHSIG\0\0\0\1" + body).decode()


def base64url(data):
    return urlsafe_b64encode(data).decode().rstrip("=")


class SoftPasskey:
    """Makes the assertions that a browser would, and those that it would not."""

    def __init__(self, key=None):
        self._key = key or ec.generate_private_key(ec.SECP256R1())
        point = self._key.public_key().public_numbers()
        cose = cbor2.dumps({1: 2, 3: -7, -1: 1, -2: point.x.to_bytes(32), -3: point.y.to_bytes(32)})
        self.public = f"passkey approve.example https://approve.example {base64url(cose)}"

    def sign(self, statement, flags=5, rp_id="approve.example", **changed):
        members = {"type": "webauthn.get", "origin": "https://approve.example"} | changed
        client_data = json.dumps(members | {"challenge": base64url(passkey_challenge(statement))}).encode()
        data = sha256(rp_id.encode()).digest() + bytes([flags, 0, 0, 0, 0])
        signature = self._key.sign(data + sha256(client_data).digest(), ec.ECDSA(hashes.SHA256()))
        parts = {"client_data": client_data, "authenticator_data": data, "signature": signature}
        return {"key": self.public} | {name: base64url(part) for name, part in parts.items()}


def on_device(request, approver, device, **options):
    answer = request.approve(approver)
    return request.with_signature(answer, device.sign(request.statement(answer), **options))
