"""What the sandbox's proxy adds to a start, a streamed reply and a download."""

import http.server
import os
import ssl
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from agentboundary import Sandbox
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds

TITLE = "Sandbox: network"
METHOD = """
Medians, against an HTTPS server on the loopback interface that is named for a credential, so the proxy decrypts
and parses everything. The baseline is the same client outside any sandbox. An event's delay runs from the
server's write to the client's read.
"""

READ_EVENTS = """
import statistics, sys, time, urllib.request
print(statistics.median(time.time() - float(line) for line in urllib.request.urlopen(sys.argv[1])))
"""


class Api(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        kind, count = self.path.strip("/").split("/")
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for _ in range(int(count)):
            if kind == "events":
                time.sleep(0.01)
            data = f"{time.time()}\n".encode() if kind == "events" else bytes(2**20)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    (project := scratch / "project").mkdir()
    with mock.patch.dict(os.environ, KEY="made-up-key"):
        run = [OUR_COMMAND, "sandbox", "run"]
        commands = [*run, "true"], [*run, "--credential=KEY=api.example.com", "true"]
        turns = [[wall_seconds(one, cwd=project, input=b"") for one in commands] for _ in range(15)]
        plain, with_key = map(statistics.median, zip(*turns, strict=True))
        added = with_key - plain
        work = "`sandbox run -- true` with a credential, and with no network"
        yield Figure(work, _ms(with_key), _ms(plain), f"{added * 1000:+.1f} ms")
        yield from _replies(project, scratch, scale)


def _replies(project: Path, scratch: Path, scale: float) -> Iterator[Figure]:
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api -keyout key -out crt"
    subprocess.run(
        [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=scratch,
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(scratch / "crt", scratch / "key")
    os.environ.update(dict.fromkeys(("SSL_CERT_FILE", "CURL_CA_BUNDLE"), str(scratch / "crt")))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, megabytes = f"https://127.0.0.1:{server.server_port}", max(20, int(500 * scale))
        with Sandbox.from_local(project, credentials={"KEY": url}) as sandbox:

            def both(command: list[str]) -> tuple[float, float]:
                pairs = [(sandbox.run(command).stdout, subprocess.check_output(command)) for _ in range(3)]
                ours, native = (statistics.median(map(float, side)) for side in zip(*pairs, strict=True))
                return ours, native

            ours, native = both(["python3", "-c", READ_EVENTS, f"{url}/events/50"])
            added = ours - native
            yield Figure("Delay of a streamed event", _ms(ours), _ms(native), f"{added * 1000:+.1f} ms")
            ours, native = both(
                ["curl", "-so", os.devnull, "-w", "%{speed_download}", f"{url}/bytes/{megabytes}"]
            )
            speeds = f"{ours / 1e6:.0f} MB/s", f"{native / 1e6:.0f} MB/s"
            yield Figure(f"Download of {megabytes} MiB", *speeds, f"{ours / native:.0%}")
        server.shutdown()


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms"
