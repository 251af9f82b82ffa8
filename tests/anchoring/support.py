"""Real services on loopback: our witness, and `openssl ts` as a time-stamping authority."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from agentboundary._io.addresses import Address
from agentboundary.anchoring import client
from agentboundary.anchoring.services import AnchorService
from agentboundary.ledger.keys import load_or_create_key
from agentboundary.tlog.notes import VerifierKey
from agentboundary.witness.server import WitnessServer
from agentboundary.witness.service import Witness


class Clock:
    """The present, moved by `offset` seconds."""

    offset = 0

    def __call__(self):
        return time.time() + self.offset


def anchor(ledger, *servers):
    """Anchors with each of the servers, which must all succeed."""
    for server in servers:
        client.anchor(
            ledger, AnchorService.parse("witness" if hasattr(server, "key") else "timestamp", server.url)
        )


def anchors_in(ledger):
    return [json.loads(line) for line in (ledger / "anchors/anchors.jsonl").read_bytes().splitlines()]


def write_anchors(ledger, anchors):
    (ledger / "anchors/anchors.jsonl").write_text("".join(json.dumps(each) + "\n" for each in anchors))


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.01], daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def running_witness(data, *keys, clock=time.time):
    """Yields the server, with its `url`, `key` as text, `clock` and `notices`. The log key is the user's own."""
    notices, keys = [], keys or [load_or_create_key().verifier]
    witness = Witness(data, [VerifierKey.parse(str(key)) for key in keys], clock=clock)
    with serving(WitnessServer(witness, Address.parse("0"), notices.append)) as server:
        server.key, server.notices, server.clock, server.data = str(witness.key), notices, clock, data
        yield server


@contextmanager
def answering(answer):
    """Serves `answer(body) -> (status, headers, body)`. Yields the server, with its `url` and `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.requests.append((self.path, self.headers["Content-Type"], body))
            status, headers, data = answer(body)
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(data)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        yield server


class Authority:
    """`openssl ts` with a new root certificate, which is in the file `root`."""

    def __init__(self, folder, name="Test Root", *, sends_root=False, valid_days=(-1, 30)):
        folder.mkdir(parents=True)
        self.folder, self.root, self._lock = folder, folder / "root.pem", threading.Lock()
        root_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
        stamping = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING])
        self.root.write_bytes(
            _certificate(name, root_key, name, root_key, x509.BasicConstraints(True, None), (-1, 30))
        )
        # Its long name makes it sort after the root, though OpenSSL sends it first.
        leaf = _certificate("Stamps " + "s" * 50, key, name, root_key, stamping, valid_days)
        (folder / "signer.pem").write_bytes(leaf)
        (folder / "signer.key").write_bytes(
            key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )
        (folder / "serial").write_text("01\n")
        (folder / "ts.cnf").write_text(
            "[tsa]\ndefault_tsa=t\n[t]\nserial=serial\nsigner_cert=signer.pem\nsigner_key=signer.key\n"
            "signer_digest=sha256\ndefault_policy=1.2.3.4\ndigests=sha256,sha512\ness_cert_id_alg=sha256\n"
            + ("certs=root.pem\n" if sends_root else "")
        )

    def reply(self, query):
        with self._lock:
            (self.folder / "query").write_bytes(query)
            command = ["openssl", "ts", "-reply", "-config", "ts.cnf", "-queryfile", "query"]
            return subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout

    def running(self):
        return answering(
            lambda query: (200, {"Content-Type": "application/timestamp-reply"}, self.reply(query))
        )


def _certificate(name, key, issuer, issuer_key, extension, valid_days):
    subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, issuer))
    start, end = (datetime.now(UTC) + timedelta(days=days) for days in valid_days)
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), start, end
    )
    certificate = builder.add_extension(extension, critical=True).sign(issuer_key, hashes.SHA256())
    return certificate.public_bytes(serialization.Encoding.PEM)
