"""Requests and checks RFC 3161 time stamps. Importing this loads the X.509 libraries, which is slow."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Self

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from rfc3161_client import (
    HashAlgorithm,
    PKIStatus,
    TimeStampRequest,
    TimestampRequestBuilder,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from agentboundary.errors import InputError
from agentboundary.text import printable

_HASHES = {
    "2.16.840.1.101.3.4.2.1": hashlib.sha256,
    "2.16.840.1.101.3.4.2.2": hashlib.sha384,
    "2.16.840.1.101.3.4.2.3": hashlib.sha512,
}
_UNREADABLE = (ValueError, TypeError, LookupError, OverflowError, x509.InvalidVersion)
_CONTEXT_0 = 0xA0


def request_timestamp(message: bytes) -> TimeStampRequest:
    """A request with a nonce, which asks for the authority's certificate too."""
    return TimestampRequestBuilder().data(message).hash_algorithm(HashAlgorithm.SHA256).build()


class TimeStamp:
    """An authority's answer, which is about the given message. Its signature has not been checked yet."""

    def __init__(self, answer: bytes, message: bytes) -> None:
        try:
            try:
                self._response = decode_timestamp_response(answer)
            except ValueError:
                self._response = decode_timestamp_response(_with_sorted_certificates(answer))
            if is_granted := self._response.status == PKIStatus.GRANTED:
                info = self._response.tst_info
                imprint = info.message_imprint
                algorithm, self._digest = _HASHES.get(imprint.hash_algorithm.dotted_string), imprint.message
                self.time: datetime = info.gen_time
                self.nonce: int | None = info.nonce
                signed = self._response.signed_data
                self.certificates = frozenset(map(_certificate, signed.certificates))
                self.issuer = signed.signer_infos.pop().issuer.rfc4514_string()
            else:
                reason = " ".join(self._response.status_string) or f"status {self._response.status}"
        except _UNREADABLE:
            raise InputError("it is not an RFC 3161 time stamp") from None
        if not is_granted:
            raise InputError(f"the authority refused: {printable(reason, 200)}")
        if not algorithm or algorithm(message).digest() != self._digest:
            raise InputError("the time stamp is not of this checkpoint")

    def signer_among(self, authorities: Iterable["TimeAuthority"]) -> "TimeAuthority | None":
        """The authority whose stamp this is. Raises InputError if it only claims to be one's."""
        claimed = [each for each in authorities if _any_issued_by(self.certificates, each.certificates)]
        for authority in claimed:
            with suppress(VerificationError, *_UNREADABLE):
                authority.verifier.verify(self._response, self._digest)
                return authority
        if claimed:
            raise InputError(
                f"the time stamp of {claimed[0].name} has a wrong signature, or a certificate that was not valid for it"
            )
        return None


class TimeAuthority:
    """An authority that the user trusts, known by the certificates that lead to its root."""

    def __init__(self, name: str, certificates: list[x509.Certificate]) -> None:
        self.name = name
        self.certificates = frozenset(certificates)
        self.verifier = VerifierBuilder(roots=certificates).build()

    @classmethod
    def parse(cls, pem: bytes, name: str | None = None) -> Self:
        """Reads a root certificate and any intermediate ones. The name defaults to the root's subject."""
        try:
            certificates = x509.load_pem_x509_certificates(pem)
            root = next((each for each in certificates if each.issuer == each.subject), None)
        except _UNREADABLE:
            raise InputError("it holds no certificate in PEM form") from None
        if root is None:
            raise InputError("it lacks the authority's root certificate, which is signed by itself")
        return cls(name or root.subject.rfc4514_string(), certificates)


_certificate = lru_cache(maxsize=256)(x509.load_der_x509_certificate)


@lru_cache(maxsize=256)
def _any_issued_by(certificates: frozenset[x509.Certificate], issuers: frozenset[x509.Certificate]) -> bool:
    for certificate in certificates:
        for issuer in issuers:
            with suppress(InvalidSignature, UnsupportedAlgorithm, *_UNREADABLE):
                certificate.verify_directly_issued_by(issuer)
                return True
    return False


def _with_sorted_certificates(answer: bytes) -> bytes:
    """Puts the certificates in the order that DER demands and OpenSSL does not keep. No signature covers it."""
    start, end = 0, len(answer)
    # The response, its token, the token's content, the signed data, and that one's certificates.
    for tag, position in ((0x30, 0), (0x30, 1), (_CONTEXT_0, 0), (0x30, 0), (_CONTEXT_0, 0)):
        _, start, end = [part for part in _elements(answer, start, end) if answer[part[0]] == tag][position]
    certificates = sorted(answer[first:last] for first, _, last in _elements(answer, start, end))
    return answer[:start] + b"".join(certificates) + answer[end:]


def _elements(der: bytes, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Where each DER element in that range starts, where its content starts, and where it ends."""
    while start < end:
        length, content = der[start + 1], start + 2
        if length > 0x7F:
            content += length - 0x80
            length = int.from_bytes(der[start + 2 : content])
        yield start, content, content + length
        start = content + length
