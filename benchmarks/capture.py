"""What the MCP proxy and the hook add to a tool call."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from agentboundary import Boundary
from agentboundary.runtime import Outcome
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds

TITLE = "Live capture"
METHOD = """The proxy wraps a server that answers at once, and the figure is the median round trip of a
`tools/call` less that of the same server alone. The ledger's syncs are the time that one action spends in
`fdatasync` on the same disk. The hook is a whole process, started by the shell command that
`--print-settings` gives, under a YAML policy with a `when` condition; the figure is the median time of both
events of a tool call together."""

POLICIES = """\
policies:
  - {name: no-rm, version: "1", rule: deny, capabilities: [claude-code.bash],
     when: "arguments.command.startsWith('rm ')"}
  - {name: routine, version: "1", rule: allow, capabilities: ["claude-code.*", "mcp.*"]}
"""
SERVER = """
import json, sys
for line in sys.stdin.buffer:
    result = {"content": [{"type": "text", "text": "x" * int(sys.argv[1])}], "isError": False}
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}), flush=True)
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    policies = scratch / "policies.yaml"
    policies.write_text(POLICIES)
    for result_bytes in (100, 100_000):
        yield _proxy(scratch / f"proxy-{result_bytes}", policies, result_bytes, max(int(2000 * scale), 100))
    for size in (10, int(200_000 * scale)):
        yield _alone(scratch / f"hook-{size}", policies, size, max(int(50 * scale), 15))
    yield _through_recorder(scratch / "recorder", policies, max(int(50 * scale), 15))


def _proxy(ledger: Path, policies: Path, result_bytes: int, calls: int) -> Figure:
    server = [sys.executable, "-c", SERVER, str(result_bytes)]
    proxy = [OUR_COMMAND, "mcp", "--policies", policies, "--ledger", ledger, "--", *server]
    with _client(server) as direct, _client(proxy) as proxied:
        times = [(direct(number), proxied(number)) for number in range(calls)]
    alone, through = (statistics.median(column) * 1e3 for column in zip(*times, strict=True))
    syncs = _sync_seconds(ledger, policies, calls // 4) * 1e3
    return Figure(
        f"An MCP call with a result of {result_bytes:,} bytes",
        f"{through:.2f} ms",
        f"{alone:.2f} ms with no proxy",
        f"{through - alone - syncs:+.2f} ms, and {syncs:.2f} ms of syncs",
    )


@contextmanager
def _client(command: list) -> Iterator:
    def round_trip(number: int) -> float:
        params = {"name": "search", "arguments": {"query": f"ticket {number}", "limit": 10}}
        request = json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
        start = time.perf_counter()
        process.stdin.write(request.encode() + b"\n")
        process.stdin.flush()
        response = process.stdout.readline()
        seconds = time.perf_counter() - start
        assert json.loads(response)["result"]["isError"] is False
        return seconds

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=2**18) as process:
        yield round_trip


def _sync_seconds(ledger: Path, policies: Path, repeats: int) -> float:
    spent, sync = [], os.fdatasync

    def timed(descriptor: int) -> None:
        start = time.perf_counter()
        sync(descriptor)
        spent[-1] += time.perf_counter() - start

    with Boundary(ledger, policies) as boundary:
        action = boundary.describe("mcp.search", {"query": "ticket"}, system="server")
        with patch("os.fdatasync", timed):
            for _ in range(repeats):
                spent.append(0.0)
                boundary.begin(action).finish()
    return statistics.median(spent)


def _alone(ledger: Path, policies: Path, size: int, calls: int) -> Figure:
    with Boundary(ledger, policies) as boundary:
        action = boundary.describe("claude-code.read", {"file_path": "notes.txt"}, system="claude-code")
        for done in range(0, size, 5000):
            boundary.record([(action, Outcome())] * min(5000, size - done))
    work = f"A hooked call standing alone, on a ledger of {size:,}"
    figure = _hooked_calls(work, ["--policies", policies, "--ledger", ledger], calls)
    assert Boundary(ledger).ledger.size == size + calls
    return figure


def _through_recorder(folder: Path, policies: Path, calls: int) -> Figure:
    folder.mkdir()
    serve = [OUR_COMMAND, "serve", "--ledger", folder / "ledger", "--policies", policies]
    with subprocess.Popen([*serve, "--socket", folder / "s"], stderr=subprocess.PIPE, text=True) as recorder:
        try:
            next(line for line in recorder.stderr if "Ready." in line)
            return _hooked_calls(
                "A hooked call through a recorder", ["--recorder", f"unix:{folder}/s"], calls
            )
        finally:
            recorder.terminate()


def _hooked_calls(work: str, options: list, calls: int) -> Figure:
    asked = [OUR_COMMAND, "hook", "claude-code", "--print-settings", *options]
    hooks = json.loads(subprocess.run(asked, capture_output=True, check=True).stdout)["hooks"]

    def milliseconds(name: str, **members: object) -> float:
        event = json.dumps({"session_id": "s", "hook_event_name": name, **members}).encode()
        return wall_seconds(["sh", "-c", hooks[name][0]["hooks"][0]["command"]], input=event) * 1e3

    start, totals = milliseconds("SessionStart"), []
    for number in range(calls):
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": f"ls {number}"},
            "tool_use_id": f"toolu_{number}",
        }
        totals.append(milliseconds("PreToolUse", **call) + milliseconds("PostToolUse", **call))
    milliseconds("SessionEnd")
    total, bare = statistics.median(totals), wall_seconds([sys.executable, "-I", "-S", "-c", ""], calls) * 2e3
    return Figure(
        work,
        f"{total:.0f} ms, and {start:.0f} ms once for the session",
        f"{bare:.0f} ms to start Python twice",
        f"{total - bare:+.0f} ms",
    )
