import contextlib
import socket
import ssl
import subprocess

import pytest

from tests.sandbox.network.support import CompanyProxy, Provider, serving, stub_resolver


@pytest.fixture(autouse=True)
def resolver(monkeypatch):
    """The names that were looked up. No real resolver is asked, and no proxy of this machine's is used."""
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", stub_resolver(asked))
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return asked


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A self-signed certificate's file, and a server's context for it."""
    folder = tmp_path_factory.mktemp("certificate")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key"
    )
    names = "subjectAltName=DNS:files.test,DNS:cdn.files.test,DNS:public.test"
    subprocess.run(
        [*command.split(), "-out", "crt", "-addext", names], cwd=folder, check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "crt", folder / "key")
    return folder / "crt", context


@pytest.fixture
def provider(certificate, monkeypatch, tmp_path):
    """Starts a Provider. The user trusts its certificate."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    with contextlib.ExitStack() as stack:
        yield lambda tls=False: stack.enter_context(
            serving(Provider(tmp_path, certificate[1] if tls else None))
        )


@pytest.fixture
def company(monkeypatch):
    with serving(CompanyProxy()) as proxy:
        for name in ("HTTPS_PROXY", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        yield proxy
