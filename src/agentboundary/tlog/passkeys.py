"""Reads passkeys, and checks WebAuthn assertions."""

from base64 import b64decode, urlsafe_b64encode
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from agentboundary.errors import InputError
from agentboundary.text import printable
from agentboundary.tlog.ssh_signatures import LEAST_RSA_BITS

PASSKEY = "passkey"


class Passkey(NamedTuple):
    """A credential's public key, and the site for which it signs. `number` is as in an SSH key."""

    rp_id: str
    origin: str
    cose_key: bytes
    number: int

    @property
    def text(self) -> str:
        return f"{PASSKEY} {self.rp_id} {self.origin} {urlsafe_b64encode(self.cose_key).decode().rstrip('=')}"

    @property
    def fingerprint(self) -> str:
        return f"{PASSKEY} {sha256(self.cose_key).hexdigest()[:16]} for {printable(self.origin, 80)}"


@lru_cache(maxsize=1024)
def parse_passkey(line: str) -> Passkey:
    """Parses `passkey RP_ID ORIGIN COSE_KEY`, followed by any comment."""
    import cbor2

    if len(words := line.split()) < 4 or words[0] != PASSKEY:
        raise InputError(f"a passkey is written as `{PASSKEY} RP_ID ORIGIN COSE_KEY`")
    try:
        members = cbor2.loads(cose_key := _decode(words[3]))
    except cbor2.CBORDecodeError:
        members = None
    match members:  # the labels are those of RFC 9053 and RFC 8230
        case {1: 2, 3: -7, -1: 1, -2: bytes(number), -3: bytes()} | {1: 1, 3: -8, -1: 6, -2: bytes(number)}:
            pass
        case {1: 3, 3: -257, -1: bytes(number)} if int.from_bytes(number).bit_length() >= LEAST_RSA_BITS:
            pass
        case _:
            raise InputError("the passkey is not a COSE key for ES256, EdDSA or RS256")
    return Passkey(words[1], words[2], cose_key, int.from_bytes(number))


def registered_passkey(rp_id: str, client_data: str, attestation: str) -> Passkey:
    """Returns the public key of a credential that a browser has just made. It proves nothing about its owner."""
    from webauthn.helpers import parse_attestation_object, parse_client_data_json
    from webauthn.helpers.exceptions import WebAuthnException

    try:
        origin = parse_client_data_json(_decode(client_data)).origin
        made = parse_attestation_object(_decode(attestation)).auth_data
        credential = made.attested_credential_data
        if not credential or made.rp_id_hash != sha256(rp_id.encode()).digest():
            raise ValueError("it has no key for this site")
    except (WebAuthnException, ValueError, TypeError, LookupError) as error:
        raise InputError(f"the new passkey cannot be read: {printable(str(error), 200)}") from None
    return parse_passkey(Passkey(rp_id, origin, credential.credential_public_key, 0).text)


def passkey_signer(assertion: Mapping[str, str], challenge: bytes) -> Passkey:
    """Returns the passkey that signed the challenge. Raises InputError if the assertion is not right."""
    # Slow to import, and most evidence has no passkey.
    from webauthn import verify_authentication_response
    from webauthn.helpers import parse_client_data_json
    from webauthn.helpers.exceptions import WebAuthnException
    from webauthn.helpers.structs import AuthenticationCredential, AuthenticatorAssertionResponse

    key = parse_passkey(assertion["key"])
    response = AuthenticatorAssertionResponse(
        *(_decode(assertion[name]) for name in ("client_data", "authenticator_data", "signature"))
    )
    try:
        verify_authentication_response(
            credential=AuthenticationCredential("", b"", response),
            expected_challenge=challenge,
            expected_rp_id=key.rp_id,
            expected_origin=key.origin,
            credential_public_key=key.cose_key,
            credential_current_sign_count=0,
        )
    except (WebAuthnException, ValueError, TypeError, LookupError) as error:
        raise InputError(f"the passkey's assertion is not accepted: {printable(str(error), 200)}") from None
    if parse_client_data_json(response.client_data_json).cross_origin:
        raise InputError("the passkey was used in a frame of another site")
    return key


def _decode(text: str) -> bytes:
    try:
        return b64decode(text + "=" * (-len(text) % 4), "-_", validate=True)
    except ValueError:
        raise InputError("part of the passkey's data is not base64url") from None
