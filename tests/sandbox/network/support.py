"""Servers on the loopback interface that stand for a model's provider and a company's proxy."""

import base64
import contextlib
import functools
import http.server
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

from tests.sandbox.support import receipts

# It is only ever named to CompanyProxy, which leads everything to the loopback interface.
PUBLIC = "93.184.215.14"
_KNOWN = {
    **{name: ["127.0.0.1"] for name in ("files.test", "cdn.files.test", "localhost")},
    **{address: [address] for address in ("127.0.0.1", "127.0.0.2", "192.0.2.7", "2001:db8::7")},
    "inner.files.test": ["127.0.0.2"],
    "both.files.test": ["127.0.0.2", "127.0.0.1"],
    "public.test": [PUBLIC],
    "intranet.test": ["192.0.2.7"],
}


def stub_resolver(asked):
    def answer(host, port, *_arguments, **_options):
        asked.append(host)
        if host not in _KNOWN:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in _KNOWN[host]]

    return answer


def connections(sandbox, capability="net.connect"):
    sandbox.stop()
    return [
        (r["target"]["resource_id"], r["policy"]["decision"], r["execution"]["status"])
        for r, _ in receipts(sandbox.ledger, capability)
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Provider(http.server.ThreadingHTTPServer):
    """Keeps the headers of each request."""

    def __init__(self, folder, context):
        super().__init__(("127.0.0.1", 0), functools.partial(_Api, directory=folder))
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.port, self.seen, self.may_go_on = self.server_port, [], threading.Event()

    def values(self, header):
        return [headers[header] for headers in self.seen]


class _Api(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.seen.append(self.headers)
        path, _, query = self.path.partition("?")
        if ".git/" in path and not self.headers["Authorization"]:
            self._reply(b"", 401, {"WWW-Authenticate": 'Basic realm="git"'})
        elif ".git/" in path:
            super().do_GET()
        elif path == "/redirect":
            self._reply(b"", 307, {"Location": query})
        elif path == "/headers":
            self._reply(str(self.headers).encode(), 200, {"X-Got": self.headers["Authorization"]})
        elif path == "/stream":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nfirst\n\r\n")
            if self.server.may_go_on.wait(60):
                self.wfile.write(b"7\r\nsecond\n\r\n0\r\n\r\n")
        else:
            self._reply(b"hello\n")

    def do_POST(self):
        self.server.seen.append(self.headers)
        self._reply(self.rfile.read(int(self.headers["Content-Length"])))

    def do_PUT(self):
        self._reply(b"", 403)

    def _reply(self, body, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_arguments):
        pass


class CompanyProxy(socketserver.ThreadingTCPServer):
    """Wants a login, and leads every host to the same port of the loopback interface."""

    daemon_threads = True
    PASSWORD = "p@ss-4c1d"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.url, self.seen, self.later = f"http://me:p%40ss-4c1d@127.0.0.1:{self.server_address[1]}", [], b""


class _Forward(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        method, target, _ = self.rfile.readline().decode().split()
        lines = list(iter(self.rfile.readline, b"\r\n"))
        self.server.seen.append(f"{method} {target}")
        login = b"Proxy-Authorization: Basic %s\r\n" % base64.b64encode(
            f"me:{CompanyProxy.PASSWORD}".encode()
        )
        if login not in lines:
            self.wfile.write(b"HTTP/1.1 407 Who are you\r\n\r\n" + b"".join(lines))
            return
        lines.remove(login)
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        with socket.socket() as server, contextlib.suppress(OSError):
            server.connect(("127.0.0.1", url.port))
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(b"".join([f"{method} {url.path} HTTP/1.1\r\n".encode(), *lines, b"\r\n"]))
            other = {server: self.connection, self.connection: server}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                self.server.later += data if source is self.connection else b""
                other[source].sendall(data)
