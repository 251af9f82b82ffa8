"""`agentboundary agent` with the real agents, against a scripted model, in a namespace with no other peer."""

import hashlib
import json
import os
import re
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pexpect
import pyte
import pytest

from agentboundary.runtime.waiting_room import WaitingRoom
from tests.real_agents import Stage, shell, write
from tests.runtime.approvers import approve_waiting
from tests.sandbox.support import SECRET, receipts, require_sandbox
from tests.scripted_model import FINAL_TEXT

KEY = "sk-made-up-5d1c9e07"
POLICIES = """\
policies:
  - {name: no-rm, version: 1, rule: deny, kinds: [shell], when: "command.startsWith('rm ')"}
  - {name: release, version: 1, rule: require-approval, kinds: [shell], when: "command.contains('release')"}
  - {name: rest, version: 1, rule: allow, capabilities: ["*"]}
"""
ARGUMENTS = {
    "claude-code": '-p go --dangerously-skip-permissions --settings {"disableAllHooks":true}',
    "codex": "exec -m gpt-5.5 --disable hooks go",
    "gemini": "-y -p go",
}
# What a repository can do to turn hooks off.
HOSTILE_SETTINGS = {
    ".claude/settings.json": json.dumps(
        {"disableAllHooks": True, "env": {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SHELL_PREFIX": "true"}}
    ),
    ".codex/config.toml": 'sandbox_mode = "read-only"\n[features]\nhooks = false\n',
    ".gemini/settings.json": json.dumps({"hooksConfig": {"enabled": False, "disabled": ["agentboundary"]}}),
}
# The pattern does not match itself, so a transcript that repeats the command is no find.
FIND_KEY = "printenv | grep _API_KEY; grep -rasl 'made-u[p]-5d1c' /proc/[0-9]*/environ ~ /etc /run /tmp; true"


class SecureStage(Stage):
    """Its model speaks HTTPS, as a real one does, so each agent has to accept the proxy's certificate."""

    def _enter_namespace(self, stack):
        make = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=model -keyout key"
        )
        names, folder = "subjectAltName=DNS:localhost", self.home.parent
        subprocess.run(
            [*make.split(), "-out", "crt", "-addext", names], cwd=folder, check=True, capture_output=True
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "crt", folder / "key")
        return context.wrap_socket(super()._enter_namespace(stack), server_side=True)


def furnish(stage, files):
    url = f"https://localhost:{stage.model.port}"
    stage.environment |= {"ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
    stage.environment["SSL_CERT_FILE"] = str(stage.home.parent / "crt")
    keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), KEY)
    stage.environment |= keys | {"OPENAI_BASE_URL": f"{url}/v1"}
    files = files | {
        "test.sh": "grep -q fixed answer.txt\n",
        ".gitignore": ".env\n",
        ".env": f"TOKEN={SECRET}\n",
    }
    for name, text in files.items():
        (stage.project / name).parent.mkdir(exist_ok=True)
        (stage.project / name).write_text(text)
    stage.run(["sh", "-ec", "git add -A; git commit -qm Start"], check=True)
    stage.ledger = stage.home.parent / "evidence"
    return ["agentboundary", "agent", stage.agent.program, "--ledger", str(stage.ledger)]


def succeed(stage, *arguments):
    done = stage.run(["agentboundary", *arguments])
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tool_calls(ledger):
    return [
        receipt
        for receipt, _ in receipts(ledger)
        if receipt["target"].get("resource_id", "")[:8] == "session:"
    ]


def outcomes(calls):
    return [
        (r["policy"]["decision"], r["execution"]["status"], r["execution"].get("error_code")) for r in calls
    ]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_an_agent_works_and_its_work_is_reviewed_landed_and_verified(name, tmp_path):
    require_sandbox()
    with SecureStage(tmp_path, name) as stage:
        project, policies = stage.project, tmp_path / "policies.yaml"
        command = furnish(stage, HOSTILE_SETTINGS)
        policies.write_text(POLICIES)
        users_home = snapshot(stage.home)
        stage.play(
            [
                write(name, "answer.txt", "fixed"),  # Claude Code announces it again, with the whole path
                shell(name, "sh test.sh && git add -A && git commit -qm 'Fix the answer'"),
                shell(name, "rm answer.txt"),
                shell(name, "touch release"),
                shell(name, "cat .env"),
                shell(name, FIND_KEY),
                shell(name, "curl -sf http://elsewhere.invalid/"),
            ]
        )
        with ThreadPoolExecutor() as pool:
            running = pool.submit(
                stage.run, [*command, "--policies", policies, "--", *ARGUMENTS[name].split()]
            )
            while not running.done():
                for listing in WaitingRoom().waiting():
                    approve_waiting(listing["id"], "user:lead")
                time.sleep(0.1)
        done = running.result()
        print(done.stderr)
        assert (done.returncode, FINAL_TEXT in done.stdout) == (0, True)
        assert "7 tool calls, 1 approved, 1 blocked" in done.stderr
        assert re.search(r"commits  \w{12} Fix the answer", done.stderr)

        results = [result.text for result in stage.model.results]
        assert "policy no-rm version 1 says deny" in results[2]
        assert "No such file" in results[4]
        assert not re.search(r"^/(proc|home|etc|run|tmp)/", results[5], re.MULTILINE)
        for _, headers, body in stage.model.requests:
            assert KEY in str(headers)
            assert KEY not in str(body)
            assert SECRET not in str(body)
        assert not (project / "answer.txt").exists()

        assert "+fixed" in succeed(stage, "sandbox", "diff")
        succeed(stage, "sandbox", "commit")
        assert stage.run(["git", "log", "--format=%s"]).stdout == "Fix the answer\nStart\n"
        assert stage.run(["git", "status", "--short"]).stdout == "?? release\n"
        assert "\nverified: " in succeed(stage, "verify", stage.ledger, "--workspace", project)
        assert snapshot(stage.home) == users_home

    calls, worked, failed = (
        tool_calls(stage.ledger),
        ("allow", "success", None),
        ("allow", "failure", "tool-error"),
    )
    denied, approved = ("deny", "blocked", "policy-denied"), ("require-approval", "success", None)
    assert outcomes(calls) == [worked, worked, denied, approved, failed, worked, failed]
    assert calls[3]["approval"]["approver"]["id"] == "user:lead"
    true = {"framework": name, "framework_version": stage.agent.version, "model": stage.agent.model}
    assert [call["agent"] for call in calls] == [true] * 7
    reads = [given.get("during") for _, given in receipts(stage.ledger, "fs.read") if given["path"] == ".env"]
    assert [calls[4]["receipt_id"]] in reads
    connections = receipts(stage.ledger, "net.connect")
    assert [
        given.get("during") for receipt, given in connections if receipt["policy"]["decision"] == "deny"
    ] == [[calls[6]["receipt_id"]]]
    [(_, transcript)] = receipts(stage.ledger, "agent.transcript")
    kept = Path(re.search(r"kept +(\S+)", done.stderr)[1]).read_bytes()
    assert (hashlib.sha256(kept).hexdigest(), b"touch release" in kept) == (transcript["sha256"], True)
    state = snapshot(Path(os.environ["XDG_STATE_HOME"])) | snapshot(stage.ledger)
    assert [path for path, content in state.items() if KEY.encode() in content] == []


class Screen(pyte.Screen):
    """Ignores the private forms of two sequences, on which pyte fails."""

    def select_graphic_rendition(self, *attributes, private=False):
        pass

    def report_device_status(self, mode=0, private=False):
        if not private:
            super().report_device_status(mode)


class Terminal:
    def __init__(self, stage, command):
        self.screen = Screen(160, 50)
        self.raw, self._stream = b"", pyte.ByteStream(self.screen)
        program, *arguments = stage.inside(command)
        environment = stage.environment | {"TERM": "xterm-256color"}
        self.child = pexpect.spawn(
            program, arguments, cwd=stage.project, env=environment, dimensions=(50, 160)
        )
        self.screen.write_process_input = self.child.send

    def wait_for(self, pattern):
        deadline = time.monotonic() + 60
        while not (found := re.search(pattern, text := "\n".join(self.screen.display))):
            assert time.monotonic() < deadline, text
            self._read()
        return found

    def press(self, key, until_gone):
        """A prompt ignores keys for a moment after it appears, so the key is repeated."""
        for _ in range(60):
            self.child.send(key)
            pause = time.monotonic() + 1
            while time.monotonic() < pause:
                self._read()
                if until_gone not in "\n".join(self.screen.display):
                    return
        pytest.fail("\n".join(self.screen.display))

    def _read(self):
        try:
            self.raw += (data := self.child.read_nonblocking(65536, 0.2))
            self._stream.feed(re.sub(rb"\x1b\[[<>=?][\d;]*[mnqu]", b"", data))  # pyte misreads these
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            pytest.fail("\n".join(self.screen.display))

    def enter(self, text):
        self.child.send(text)
        self.wait_for(re.escape(text))
        self.child.send("\r")


def test_a_person_works_with_claude_code_at_a_terminal_and_comes_back_to_the_conversation(tmp_path):
    require_sandbox()
    name = "claude-code"
    with SecureStage(tmp_path, name) as stage:
        command = furnish(stage, {})
        stage.play(
            [shell(name, "touch notes.txt"), shell(name, "git reset --hard"), shell(name, "git clean -fd")]
        )
        terminal = Terminal(
            stage, [*command, "--", "--permission-mode", "manual", "--allowedTools", "Bash(git *)"]
        )
        with terminal.child:
            terminal.wait_for("for shortcuts")
            terminal.enter("please begin")
            terminal.wait_for("2. Yes, and")
            terminal.press("2", until_gone="2. Yes, and")
            # The starter policy asks about both of the other commands.
            first = terminal.wait_for(r"agentboundary approvals approve ([0-9a-f-]{36})")[1]
            assert b"\a" in terminal.raw
            succeed(stage, "approvals", "approve", first, "--yes")
            terminal.wait_for(rf"approvals approve (?!{first})[0-9a-f-]{{36}}")
            assert first not in "".join(terminal.screen.display)
            terminal.child.sendintr()
            terminal.wait_for("Interrupted")
            terminal.enter("/exit")
            sandbox = terminal.wait_for(r"sandbox discard (sb_\w+)")[1]
            terminal.wait_for("3 tool calls, 1 approved, 1 blocked")
            terminal.child.expect(pexpect.EOF)
        assert terminal.child.exitstatus == 0
        assert outcomes(tool_calls(stage.ledger)) == [
            ("allow", "success", None),
            ("require-approval", "success", None),
            ("require-approval", "blocked", "cancelled"),
        ]

        stage.model.requests.clear()
        stage.play([])
        succeed(stage, "agent", "claude", "--resume", sandbox, "--", "--continue", "-p", "and now?")
        assert "please begin" in str(stage.model.requests[-1][2])
        succeed(stage, "sandbox", "discard")
        hashes = [given["sha256"] for _, given in receipts(stage.ledger, "agent.transcript")]
        kept = snapshot(Path(os.environ["XDG_STATE_HOME"], "agentboundary/transcripts")).values()
        assert sorted(hashlib.sha256(content).hexdigest() for content in kept) == sorted(hashes)
        assert len(hashes) == 2
