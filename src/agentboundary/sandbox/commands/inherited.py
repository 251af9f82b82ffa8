"""Passes the caller's time zone and certificate authorities on to commands, with the files that they name."""

import os
import re
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from agentboundary.sandbox.runtimes.base import CONTROL, Layout

BUNDLE_VARIABLES = (
    *("SSL_CERT_FILE", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE"),
    *("PIP_CERT", "HTTPLIB2_CA_CERTS", "CONDA_SSL_VERIFY", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE"),
    *("npm_config_cafile", "DENO_CERT", "CARGO_HTTP_CAINFO", "BUNDLE_SSL_CA_CERT", "HEX_CACERTS_PATH"),
    *("AWS_CA_BUNDLE", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"),
)
_FOLDER_VARIABLES = ("SSL_CERT_DIR", "GIT_SSL_CAPATH")
_PLAIN_VARIABLES = ("TZ", "UV_NATIVE_TLS", "NODE_USE_SYSTEM_CA")
_SYSTEM_FOLDERS = ("/etc/ssl/certs", "/etc/pki/tls/certs")  # a sandbox has these already
_CERTIFICATE = re.compile(rb"-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[A-Za-z0-9+/=\s]+-----END \1-----")
_MAX_FILE_BYTES = 16 << 20


def inherited_environment(layout: Layout) -> dict[str, str]:
    """Returns the variables, with each path replaced by one that works inside. One that names nothing is left out."""
    copies = _Copies(layout)
    certificates = cache(copies.certificates)  # most variables name one file
    found = {name: os.environ[name] for name in _PLAIN_VARIABLES if name in os.environ}
    if (zone := found.get("TZ", "").removeprefix(":")).startswith("/"):
        found["TZ"] = copies.time_zone(Path(zone)) or found["TZ"]
    for name in (*BUNDLE_VARIABLES, *_FOLDER_VARIABLES):
        value = os.environ.get(name, "")
        paths = value.split(":") if name in _FOLDER_VARIABLES else [value]
        if inside := ":".join(filter(None, (certificates(path) for path in paths if path))):
            found[name] = inside
    return found


@lru_cache(2)  # every start reads the same bundle
def _certificates_in(content: bytes) -> bytes:
    return b"".join(match[0] + b"\n" for match in _CERTIFICATE.finditer(content))


class _Copies:
    """Copies files into the control folder. Only certificates are taken, since a PEM file may hold a key too."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._made: dict[Path, str | None] = {}

    def certificates(self, path: str) -> str | None:
        if path.rstrip("/") in _SYSTEM_FOLDERS:
            return path
        real = Path(os.path.realpath(os.path.expanduser(path)))
        if real.is_relative_to(self._layout.source):  # the path rules decide there
            return str(self._layout.place / real.relative_to(self._layout.source))
        if real not in self._made:
            name = f"certificates-{len(self._made)}"
            self._made[real] = (
                self._folder(real, name) if os.path.isdir(real) else self._bundle(real, f"{name}.pem")
            )
        return self._made[real]

    def time_zone(self, path: Path) -> str | None:
        content = self._read(path)
        return self._write("timezone", content) if content.startswith(b"TZif") else None

    def _folder(self, folder: Path, name: str) -> str | None:
        (self._layout.control / name).mkdir()
        copied = [self._bundle(file, f"{name}/{file.name}") for file in folder.glob("*")]
        return f"{CONTROL}/{name}" if any(copied) else None

    def _bundle(self, file: Path, name: str) -> str | None:
        content = _certificates_in(self._read(file))
        return self._write(name, content) if content else None

    def _read(self, file: Path) -> bytes:
        with suppress(OSError):
            if file.is_file() and not file.resolve().is_relative_to(self._layout.source):
                with file.open("rb") as opened:
                    return opened.read(_MAX_FILE_BYTES)
        return b""

    def _write(self, name: str, content: bytes) -> str:
        (self._layout.control / name).write_bytes(content)
        return f"{CONTROL}/{name}"
