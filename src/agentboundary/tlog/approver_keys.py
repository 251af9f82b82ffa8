"""The two kinds of key with which approvers sign, behind one interface."""

from collections.abc import Mapping
from hashlib import sha256

from agentboundary.errors import InputError
from agentboundary.tlog.passkeys import PASSKEY, Passkey, parse_passkey, passkey_signer
from agentboundary.tlog.ssh_signatures import SshKey, parse_ssh_key, ssh_signer

NAMESPACE = "agentboundary-approval-v1"

ApproverKey = SshKey | Passkey


def parse_approver_key(text: str) -> ApproverKey:
    """Parses a public key as a policy or a trust file gives it. An error never quotes it: it may be private."""
    if "PRIVATE KEY" in text:
        raise InputError("this is a private key; give the line in its .pub file")
    if len(words := text.split()) < 2:
        raise InputError("a key is the line in a .pub file, not a file's name or a fingerprint")
    if len(text.strip().splitlines()) > 1:
        raise InputError("a key is one line; list each key apart")
    return parse_passkey(text) if words[0] == PASSKEY else parse_ssh_key(text)


def passkey_challenge(statement: bytes) -> bytes:
    return sha256(NAMESPACE.encode() + b"\n" + statement).digest()


def signer_of(signature: str | Mapping[str, str], statement: bytes) -> ApproverKey:
    """Returns the key that signed the statement. Raises InputError if the signature is not right."""
    if isinstance(signature, str):
        return ssh_signer(signature, NAMESPACE, statement)
    return passkey_signer(signature, passkey_challenge(statement))
