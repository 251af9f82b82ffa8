"""TLS at both ends of a connection that gets a credential. The sandbox's authority has its key in memory only."""

import ipaddress
import os
import ssl
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12
from cryptography.x509.oid import ExtendedKeyUsageOID

from agentboundary._io import libc
from agentboundary.sandbox.commands.inherited import BUNDLE_VARIABLES
from agentboundary.sandbox.network.hosts import is_address
from agentboundary.sandbox.runtimes.base import CONTROL

_PEM = serialization.Encoding.PEM
_JAVA_STORE = "authorities.p12"
_ALWAYS_SET = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT"),
    "CARGO_HTTP_CAINFO",
)
_ADDING = ("NODE_EXTRA_CA_CERTS", "DENO_CERT")  # these add to a program's own authorities
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
)


class Interception:
    def __init__(self, sandbox_id: str, control: Path, inherited: Mapping[str, str]) -> None:
        """`inherited` has the variables that name the user's own authorities, as copies in the `control` folder."""
        self._control = control
        self._copies = {
            name: control / value.removeprefix(f"{CONTROL}/")
            for name, value in inherited.items()
            if name in BUNDLE_VARIABLES and value.startswith(f"{CONTROL}/")
        }
        self._copies = {name: copy for name, copy in self._copies.items() if copy.is_file()}
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _common_name(f"agentboundary {sandbox_id}")
        usage = x509.KeyUsage(
            False, False, False, False, False, True, True, False, False
        )  # signs certificates
        self._authority = self._issue(self._name, self._key, [x509.BasicConstraints(True, 0), usage], [])
        self._contexts: dict[str, ssl.SSLContext] = {}

    def environment(self) -> dict[str, str]:
        """Writes bundles that hold this authority besides those trusted already, and returns their variables."""
        system = next(filter(Path.is_file, map(Path, _SYSTEM_BUNDLES)), Path(os.devnull))
        default = self._copies.get("SSL_CERT_FILE", system)
        sources = (
            dict.fromkeys(_ALWAYS_SET, default) | dict.fromkeys(_ADDING, Path(os.devnull)) | self._copies
        )
        bundles = {source: f"authorities-{n}.pem" for n, source in enumerate(dict.fromkeys(sources.values()))}
        for source, name in bundles.items():
            (self._control / name).write_bytes(self._authority + source.read_bytes())
        (self._control / _JAVA_STORE).write_bytes(_java_store(self._authority, default.read_bytes()))
        variables = {variable: f"{CONTROL}/{bundles[source]}" for variable, source in sources.items()}
        # Where wget is built on GnuTLS, as in Debian, it reads none of those.
        (self._control / "wgetrc").write_text(f"ca_certificate = {variables['SSL_CERT_FILE']}\n")
        return variables | {"SYSTEM_WGETRC": f"{CONTROL}/wgetrc"}

    @cached_property
    def towards_servers(self) -> ssl.SSLContext:
        """Verifies servers by the user's authorities. It is made late, since loading them is slow."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        loaded = self._copies.get("SSL_CERT_FILE")
        for copy in set(self._copies.values()) - {loaded}:
            with suppress(ssl.SSLError):
                context.load_verify_locations(copy)
        context.set_alpn_protocols(["http/1.1"])
        return context

    def towards_commands(self, host: str) -> ssl.SSLContext:
        if host not in self._contexts:
            key = ec.generate_private_key(ec.SECP256R1())
            name = x509.IPAddress(ipaddress.ip_address(host)) if is_address(host) else x509.DNSName(host)
            usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
            subject, further = (
                _common_name("agentboundary proxy"),
                [x509.SubjectAlternativeName([name]), usage],
            )
            certificate = self._issue(subject, key, [x509.BasicConstraints(False, None)], further)
            private = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.set_alpn_protocols(["http/1.1"])
            with open(libc.memfd_create("certificate"), "wb", buffering=0) as file:  # ssl reads only files
                file.write(certificate + private)
                context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
            self._contexts[host] = context
        return self._contexts[host]

    def _issue(
        self,
        subject: x509.Name,
        key: ec.EllipticCurvePrivateKey,
        critical: list[x509.ExtensionType],
        further: Iterable[x509.ExtensionType],
    ) -> bytes:
        now, public = datetime.now(UTC), key.public_key()
        builder = (
            x509.CertificateBuilder(self._name, subject, public, x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=365))
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(public),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        )
        for extension in (*critical, *further, *identifiers):
            builder = builder.add_extension(extension, extension in critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)


def _java_store(authority: bytes, others: bytes) -> bytes:
    """No variable names this store, since Java would announce that on standard error at each start."""
    trusted = x509.load_pem_x509_certificates(authority)
    # Some old authorities break today's rules, which draws a warning.
    with suppress(ValueError, x509.InvalidVersion), warnings.catch_warnings(action="ignore"):
        trusted += x509.load_pem_x509_certificates(others)
    entries = [pkcs12.PKCS12Certificate(one, b"%d" % number) for number, one in enumerate(trusted)]
    return pkcs12.serialize_java_truststore(entries, serialization.NoEncryption())


def _common_name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text[:64])])
