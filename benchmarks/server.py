"""What the server adds to a command, and how it bears many sandboxes and clients."""

import http.client
import json
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil

from agentboundary import verify
from agentboundary.sandbox import Sandbox, SandboxClient
from benchmarks.harness import Figure, python_environment
from tests.server.support import PORTS, TOKENS, Server, codebase_with, started

TITLE = "Server"
METHOD = (
    "A real server on loopback. Added time is the median of `true` through the server less the median through "
    "an embedded sandbox, taken in turns. Under load, each client has its own connection and picks, without "
    "pause, among commands, streams, refused reads, session commands and commits. Memory is the resident size "
    "of the server and its filesystem process, as the mean of the last quarter over that of the second."
)

SANDBOXES, CLIENTS, SECONDS = 200, 32, 120
_THEIR_UPLOAD = """
import sys, time, agentfense
start = time.perf_counter()
with agentfense.Sandbox.from_local(sys.argv[1], preset="read-only", endpoint=sys.argv[2]):
    print(time.perf_counter() - start)
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    with Server(*PORTS) as server:
        yield from _added_time(server, scratch, max(50, int(500 * scale)))
        yield _upload(server, scratch, max(100, int(5000 * scale)))
    with Server(*PORTS) as server:
        yield from _load(server, max(CLIENTS, int(SANDBOXES * scale)), max(8, SECONDS * scale))


def _added_time(server: Server, scratch: Path, repeats: int) -> Iterator[Figure]:
    (scratch / "empty").mkdir()
    on_socket, on_port = server.client(), server.client("team-a")
    sandbox_id = started(on_port, codebase_with(on_port, {}))
    rest = http.client.HTTPConnection(server.url.removeprefix("http://"))

    def over_rest() -> None:
        headers = {"authorization": f"Bearer {TOKENS['team-a']}"}
        rest.request("POST", f"/v1/sandboxes/{sandbox_id}/exec", b'{"command": "true"}', headers)
        assert json.load(rest.getresponse())["exitCode"] == 0

    with Sandbox.from_local(scratch / "empty", "development", ledger=scratch / "ledger") as embedded:
        shell, remote_shell = embedded.session(), on_socket.session(sandbox_id)
        comparisons = {
            "A command, gRPC on the socket": (lambda: on_socket.exec(sandbox_id, "true"), embedded),
            "A command, gRPC on a port with a token": (lambda: on_port.exec(sandbox_id, "true"), embedded),
            "A command, REST": (over_rest, embedded),
            "A session's command, gRPC on the socket": (lambda: remote_shell.exec("true"), shell),
        }
        for work, (remote, local) in comparisons.items():
            pairs = [(_milliseconds(remote), _milliseconds(local.exec, "true")) for _ in range(repeats)]
            ours, base = map(statistics.median, zip(*pairs, strict=True))
            result = f"{ours - base:+.1f} ms"
            yield Figure(work, f"{ours:.1f} ms", f"embedded: {base:.1f} ms", result)


def _milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


def _upload(server: Server, scratch: Path, files: int) -> Figure:
    for number in range(files):
        file = scratch / "project" / str(number // 50) / f"{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(random.Random(number).randbytes(4096))
    python = python_environment("agentfense==0.2.1") / "python"
    theirs = float(
        subprocess.check_output([python, "-c", _THEIR_UPLOAD, scratch / "project", server.endpoint])
    )
    start = time.perf_counter()
    with Sandbox.from_local(scratch / "project", "read-only", endpoint=server.endpoint):
        ours = time.perf_counter() - start
    baseline = f"AgentFense's client, on this server: {theirs:.2f} s"
    work = f"`from_local` with {files:,} files"
    return Figure(work, f"{ours:.2f} s", baseline, f"{theirs / ours:.1f}x")


def _load(server: Server, sandboxes: int, seconds: float) -> Iterator[Figure]:
    owner = server.client("team-a")
    codebases = [codebase_with(owner, {"a.txt": "text", ".env": "secret"}) for _ in range(10)]
    ids = [started(owner, codebases[number % 10]) for number in range(sandboxes)]
    process = psutil.Process(server.process.pid)
    processes = [process, *(child for child in process.children() if "python" in child.name())]
    deadline, megabytes = time.monotonic() + seconds, []
    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = [
            threads.submit(_work, server.client("team-a"), ids[n::CLIENTS], deadline) for n in range(CLIENTS)
        ]
        while wait(clients, 0.5).not_done:
            megabytes.append(sum(each.memory_info().rss for each in processes) / 1e6)
    commands = sum(client.result()[0] for client in clients)
    errors = [error for client in clients for error in client.result()[1]]
    server.stop()

    work = f"{sandboxes} sandboxes, {CLIENTS} clients, {seconds:.0f} s"
    measured = f"{commands:,} commands, {commands / seconds:.0f} a second"
    yield Figure(work, measured, "", f"{len(errors)} errors {''.join(errors[:1])}".strip())
    quarter = len(megabytes) // 4
    early, late = statistics.mean(megabytes[quarter : 2 * quarter]), statistics.mean(megabytes[-quarter:])
    growth = f"{late / early:.2f}x"
    yield Figure("Memory under that load", f"{late:.0f} MB", f"earlier: {early:.0f} MB", growth)
    ledgers = [server.data / "ledgers" / sandbox_id for sandbox_id in ids]
    reports = [verify(ledger, keys=[server.key], level=4) for ledger in ledgers]
    verified = sum(report.verdict == "verified" for report in reports)
    recorded = sum((ledger / "receipts.jsonl").read_bytes().count(b'"sandbox.exec"') for ledger in ledgers)
    measured, result = f"{recorded:,} commands recorded", f"{verified} of {sandboxes} verified"
    yield Figure("Ledgers after that load", measured, f"{commands:,} run", result)


def _work(client: SandboxClient, ids: list[str], deadline: float) -> tuple[int, list[str]]:
    """The number of commands run, and what went wrong."""
    chance, session = random.Random(ids[0]), client.session(ids[0])

    def commit(sandbox_id: str, word: str) -> str:
        client.exec(sandbox_id, f"printf {word} > {sandbox_id}")
        return word * len(client.commit(sandbox_id))

    steps: list[Callable[[str, str], str]] = [
        lambda sandbox_id, word: client.exec(sandbox_id, f"test $(cat a.txt) = text && printf {word}").stdout,
        lambda sandbox_id, word: client.exec(sandbox_id, f"cat .env; printf {word}").stdout,
        lambda sandbox_id, word: b"".join(client.exec_stream(sandbox_id, f"printf {word}")).decode(),
        lambda _sandbox_id, word: session.exec(f"printf {word}").stdout,
        commit,
    ]
    commands, errors = 0, []
    while time.monotonic() < deadline:
        commands += 1
        try:
            if (answer := chance.choice(steps)(chance.choice(ids), f"w{commands}")) != f"w{commands}":
                errors.append(f"wrong answer {answer!r}")
        except Exception as error:
            errors.append(repr(error))
    return commands, errors
