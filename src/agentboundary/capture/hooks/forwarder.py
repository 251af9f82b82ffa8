"""The process that an agent starts for each event. It passes the event on, and prints the answer.

    python -I -S forwarder.py AGENT SECONDS to URL [TOKEN_FILE]
    python -I -S forwarder.py AGENT SECONDS via FOLDER PYTHON_ARGUMENT...

The second form uses a resident helper whose socket is in the folder, and runs those arguments if there is none.
Starting is most of the cost, so this file stands alone and imports only modules that are written in C.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    _Tell = Callable[[str], None]

ROUTE = "/v1/hooks/"
RESIDENT_VARIABLE = "AGENTBOUNDARY_HOOK_SOCKET"
WAITING = b"HTTP/1.1 102 "
"""Starts an interim response, whose first line goes on with a sentence for the person."""

_SHAPING_VARIABLES = (
    b"HOME",
    b"PATH",
    b"XDG_",
    b"PYTHON",
    b"AGENTBOUNDARY_",
    b"AI_AGENT",
    b"COPILOT_",
    b"GEMINI_MODEL",
    b"SSL_CERT_",
)
_LONG_SECONDS = 1.5
_contexts: "dict[int, Any]" = {}


def forward(
    url: str, agent: str, payload: bytes, token_file: str | None = None, tell: "_Tell | None" = None
) -> tuple[int, bytes]:
    """Posts the event to a recorder. Returns the hook's status and output, or raises OSError or ValueError."""
    token = posix.environ.get(b"AGENTBOUNDARY_TOKEN", b"")
    if token_file:
        with open(token_file, "rb") as file:
            token = file.read().removeprefix(b"\xef\xbb\xbf")
    if len(token.split()) > 1:
        raise ValueError("a token holds no spaces")
    host, _, base = url.partition("://")[2].partition("/") if url[:5] != "unix:" else ("localhost", "", "")
    head = f"POST {('/' + base).rstrip('/')}{ROUTE}{agent} HTTP/1.0\r\nHost: {host}\r\n".encode()
    head += b"Authorization: Bearer %b\r\n" % token.strip() if token.strip() else b""
    notice = (
        f"a call seems to wait for approval at {url}. Approvers: agentboundary approvals list --recorder URL"
    )
    return _exchange(_connect(url, host), head, payload, notice, tell or tell_person)


def tell_person(text: str) -> None:
    """Rings and writes on the terminal. An agent shows nothing of a hook's output until the hook has ended."""
    line = "agentboundary: " + "".join(filter(str.isprintable, text))
    places, process = ["/dev/tty"], posix.getppid()
    try:
        while process > 1:  # some agents start their hooks without a terminal
            places.append(f"/proc/{process}/fd/2")
            with open(f"/proc/{process}/stat", "rb") as stat:
                process = int(stat.read().rpartition(b")")[2].split()[1])
    except OSError:
        pass
    for place in places:
        try:
            if place == "/dev/tty" or posix.readlink(place).startswith(("/dev/pts/", "/dev/tty")):
                terminal = posix.open(place, posix.O_WRONLY | posix.O_NOCTTY | posix.O_NONBLOCK)
                posix.write(
                    terminal, f"\x1b]9;{line}\x07\a\r\n{line}\r\n".encode()
                )  # 9: a desktop notification
                posix.close(terminal)
                return
        except OSError:
            continue


def _connect(url: str, host: str) -> "Any":
    if url.startswith("unix:"):
        return _connect_to_file(url[5:])
    import socket

    name, _, port = host.rpartition(":") if host.rfind(":") > host.rfind("]") else (host, "", "")
    is_plain, name = url.startswith("http://"), name.strip("[]")
    plain = socket.create_connection((name, int(port or (80 if is_plain else 443))), 10)
    if is_plain:
        return plain
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or the event waits behind the handshake
    return tls_context().wrap_socket(plain, server_hostname=name)


def tls_context() -> "Any":
    """Loading the authorities is slow, so a resident helper keeps them until their file changes."""
    import ssl

    authorities = posix.environ.get(b"AGENTBOUNDARY_CA_FILE") or None
    if (version := posix.stat(authorities).st_ctime_ns if authorities else 0) not in _contexts:
        _contexts[version] = ssl.create_default_context(cafile=authorities)
    return _contexts[version]


def _connect_to_file(path: str) -> "Any":
    connection = _socket.socket(_socket.AF_UNIX)
    if len(path.encode(errors="replace")) < 100:
        connection.connect(path)
        return connection
    (folder, _, name), before = path.rpartition("/"), posix.open(".", posix.O_RDONLY)
    try:
        posix.chdir(folder)  # the whole path is too long for an address
        connection.connect(name)
    finally:
        posix.fchdir(before)
    return connection


def _exchange(
    connection: "Any", head: bytes, payload: bytes, notice: str | None, tell: "_Tell" = tell_person
) -> tuple[int, bytes]:
    connection.settimeout(None)
    connection.sendall(
        b"%bContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (head, len(payload), payload)
    )
    connection.settimeout(_LONG_SECONDS if notice else None)
    reply = b""
    while True:
        try:
            reply += (piece := connection.recv(65536))
        except TimeoutError:
            tell(notice or "")
            connection.settimeout(None)
            continue
        head, is_whole, body = reply.partition(b"\r\n\r\n")
        if is_whole and head.startswith(WAITING):
            if sentence := head.removeprefix(WAITING):
                tell(sentence.decode())
            connection.settimeout(None)
            head, is_whole, body = (reply := body).partition(b"\r\n\r\n")
        if is_whole and b"\r\ncontent-length: %d\r\n" % len(body) in head.lower() + b"\r\n":
            break
        if not piece or len(reply) > 2**20:
            raise ValueError("the connection ended without a whole answer")
    if head.split()[1] == b"200" and body[:1] in (b"", b"{"):
        return 0, body
    # Plain words come first, since Gemini CLI would take JSON for an answer.
    return 2, b"agentboundary hook: %b\n" % (body.removeprefix(b"agentboundary hook: ").strip() or head[:60])


def _through_resident(agent: str, folder: str, arguments: list[str]) -> tuple[int, bytes]:
    from _blake2 import blake2b

    # A helper serves only the user, installation, options and variables with which it was started.
    variables = sorted(
        (name, value)
        for name, value in posix.environ.items()
        if name.startswith(_SHAPING_VARIABLES) or name.lower().endswith(b"_proxy")
    )
    identity = ascii(
        (posix.geteuid(), sys.executable, posix.stat(__file__).st_ctime_ns, arguments, variables)
    )
    path = f"{folder}/{blake2b(identity.encode(), digest_size=12).hexdigest()}"
    try:
        connection = _connect_to_file(path)
    except OSError:
        posix.putenv(RESIDENT_VARIABLE, path)
        posix.execv(sys.executable, [sys.executable, *arguments])
    return _exchange(connection, f"POST {ROUTE}{agent} HTTP/1.0\r\n".encode(), sys.stdin.buffer.read(), None)


def _end(status: int, output: bytes) -> "NoReturn":
    stream = (sys.stderr if status else sys.stdout).buffer
    stream.write(output)
    stream.flush()
    posix._exit(status)


def main(agent: str, seconds: str, way: str, place: str, *rest: str) -> "NoReturn":
    # An agent runs the call if its hook times out, so the hook gives up first.
    late = f"agentboundary hook: no answer after {seconds} seconds\n".encode()
    _signal.signal(_signal.SIGALRM, lambda *_: _end(2, late))
    _signal.alarm(int(seconds))
    try:
        if way == "via":
            _end(*_through_resident(agent, place, list(rest)))
        _end(*forward(place, agent, sys.stdin.buffer.read(), rest[0] if rest else None))
    except (OSError, ValueError, IndexError, KeyboardInterrupt) as error:
        _end(2, f"agentboundary hook: no answer from {place}: {error}\n".encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
