"""Plays both the client and the server of a real proxy process, line by line."""

import json
import os
import subprocess
import sys

MODERN = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}


def call(number, tool, arguments=None, **params):
    params = {"name": tool, "arguments": arguments or {}, **params}
    return request(number, "tools/call", **params)


def request(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params}


def result(number, **members):
    return {"jsonrpc": "2.0", "id": number, "result": members}


def line(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n"


class Wire:
    def __init__(self, folder, *options):
        self.ledger = folder / "ledger"
        from_proxy, to_proxy = folder / "from-proxy", folder / "to-proxy"
        for pipe in (from_proxy, to_proxy):
            pipe.unlink(missing_ok=True)
            os.mkfifo(pipe)
        server = ["sh", "-c", 'exec 3<&0; cat <&3 >"$0" & exec cat "$1"', from_proxy, to_proxy]
        command = [
            sys.executable,
            "-m",
            "agentboundary",
            "mcp",
            "--ledger",
            self.ledger,
            *options,
            "--",
            *server,
        ]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, **pipes)
        self.server_input, self.server_output = from_proxy.open("rb"), to_proxy.open("wb", 0)

    def client_sends(self, message):
        self.process.stdin.write(line(message))
        self.process.stdin.flush()

    def server_gets(self):
        return json.loads(self.server_input.readline())

    def client_gets(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        """The server gets exactly these bytes, and nothing before them."""
        self.client_sends(message)
        assert self.server_input.readline() == line(message)

    def answer(self, message):
        """The client gets exactly these bytes, and nothing before them."""
        self.server_output.write(line(message))
        assert self.process.stdout.readline() == line(message)

    def refused(self, message):
        self.client_sends(message)
        return self.client_gets()

    def close(self):
        """Ends as a client does, and returns the proxy's notices. Neither side may have anything unread."""
        self.process.stdin.close()
        assert self.server_input.read() == b""
        self.server_output.close()
        assert (self.process.stdout.read(), self.process.wait()) == (b"", 0)
        notices = self.process.stderr.read().decode()
        assert "Traceback" not in notices
        return notices

    def release(self):
        self.process.kill()
        self.process.wait()
        process = self.process
        for file in (process.stdin, process.stdout, process.stderr, self.server_input, self.server_output):
            file.close()
