"""The rows for what agents, clients, servers and approvers send, and for the settings of those programs."""

import asyncio
import io
import json
import os
import socket
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock, patch
from urllib.parse import parse_qsl

import msgspec
import pytest
from httpx2 import Headers

from agentboundary.agent.profile import load_profile
from agentboundary.capture.hooks import payload
from agentboundary.capture.hooks.dialects import AGENTS, dialect_of
from agentboundary.capture.hooks.dialects.base import HookStep
from agentboundary.capture.hooks.history import Transcript
from agentboundary.capture.mcp.http import headers
from agentboundary.capture.mcp.messages import META, ambiguity, read_from_client, read_leniently
from agentboundary.errors import InputError
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.hashes import sha256_hex
from agentboundary.receipt.markers import open_arguments
from agentboundary.receipt.parsing import DECODE_ERRORS, parse_arguments
from agentboundary.receipt.sealing import Privacy, seal
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.failures import DETAILS_KEY, error_from
from agentboundary.runtime.approval_request import ApprovalRequest
from agentboundary.runtime.known_ledgers import known_ledgers
from agentboundary.runtime.remote.connection import RecorderConnection
from agentboundary.runtime.remote.messages import START, AnswerRequest, EndRequest, StartReply, StartRequest
from agentboundary.server.config import load_config
from agentboundary.server.json_form import read_message, write_message
from agentboundary.server.recorder import routes
from agentboundary.server.recorder.proposals import Actors, action_of, outcome_of
from agentboundary.server.ui import evidence, site
from tests.fuzzing.rows import ROOT, Parser, as_json, files, lines, of_file, saved


def hook_event(agent, data, log=b""):
    dialect = dialect_of(agent)
    event = dialect.common_form(payload.read_event(data))
    step = dialect.steps.get(payload.text(event, "hook_event_name"))
    transcript = Transcript("log", lambda _: io.BytesIO(log))
    dialect.server(event), dialect.can_prompt(event), dialect.transcript_path(event)
    dialect.model(event, transcript), dialect.version(transcript), dialect.fate("call", transcript)
    payload.session_resource(event), dialect.spelling(event)
    dialect.is_restated(event, payload.tool_input(event)[0], {})
    if step is HookStep.AFTER:
        dialect.outcome(event, transcript)


def mcp_headers(data):
    """The lines are a tool's schema, a message, and headers. Those that we would send must fit the message."""
    schema, _, rest = data.partition(b"\n")
    body, *fields = rest.split(b"\n")
    given = Headers([field.partition(b": ")[::2] for field in fields])
    headers.passed_on(given), headers.media_type(given), headers.ambiguous_header(given)
    paths = headers.parameter_paths(next(iter(read_leniently(schema)), None))
    for message, _ in read_from_client(body, is_line=False)[0]:
        if not ambiguity(message):
            headers.called_tool(message), headers.mismatch(given, [message], paths)
            assert not headers.mismatch(Headers(headers.mirrored(message, paths)), [message], paths)


def approval_request(data):
    return ApprovalRequest.from_json(parse_arguments(data))


def approval_answer(data):
    request = ApprovalRequest.from_json(REQUEST)
    request.checked(request.votes_in(request.answer_from_json(parse_arguments(data))))


def sealed_arguments(data):
    """Whatever looks like a marker, the arguments open to what they were."""
    arguments = canonical_json(parse_arguments(data))
    sealed = seal(REQUEST["id"], arguments, PRIVACY)
    assert not sealed or sealed.true_arguments(REQUEST["id"]) == arguments


def sealed_openings(data):
    recorded, _, openings = data.partition(b"\n")
    if isinstance(opened := parse_arguments(openings), dict):
        open_arguments(REQUEST["id"], parse_arguments(recorded), opened)


def recorder_request(data):
    try:
        request = msgspec.json.decode(data, type=StartRequest)
    except DECODE_ERRORS as error:
        raise InputError(str(error)) from None
    action = action_of(request.action, Actors({"shop": ["agent:*"]}, ["shop"]).of("shop", request.action))
    seal(REQUEST["id"], canonical_json(action.arguments), action.privacy)
    return request.outcome and outcome_of(request.outcome)


def small_recorder_request(kind, data):
    """Goes through the recorder's own decoding, and then reads any outcome or answer."""

    def handle(_caller, request):
        if kind is EndRequest:
            outcome_of(request.outcome)
        elif kind is AnswerRequest:
            ASKED.answer_from_json(request.answer)

    route = routes._Route("a", "POST", "/a", handle, kind)
    routes._Endpoint(None, None, None, None, route)._answer("shop", (), data)


def ui_request(kind, data):
    """A body is refused as the caller's fault, and never as a failure of the server."""

    async def stream():
        yield data

    endpoint = site._endpoint(site.Call("a", lambda *_: {}, kind), lambda _: "ann", str)
    response = asyncio.run(endpoint(SimpleNamespace(headers={}, stream=stream)))
    if response.status_code != 200:
        assert response.status_code == 400
        raise InputError(json.loads(response.body)["message"])


def recorder_reply(status, data):
    connection = RecorderConnection("unix:unused")
    connection._connection, connection._exchange = lambda _: None, lambda *_: (status, data)
    return connection.ask(START, None, StartReply, deadline=-1)


def recorder_failure(data):
    with pytest.raises(InputError, match="the recorder at unix:unused refused: "):
        recorder_reply(400, data)


def rest_request(kind, data):
    body, _, query = data.partition(b"\n")
    write_message(read_message(kind, body, parse_qsl(query.decode(errors="replace")), {}))


def server_failure(data):
    details = [(DETAILS_KEY, data.decode(errors="replace"))]
    failure = SimpleNamespace(code=lambda: None, details=lambda: "no", trailing_metadata=lambda: details)
    assert str(error_from(failure, "server"))


def daemon_request(data):
    """Whatever one sandbox sends, the daemon, which serves others too, answers it."""
    from agentboundary.sandbox.filesystem.daemon.control import _Attachment

    (ours, theirs), control = socket.socketpair(), Mock()
    with ours, theirs:
        ours.settimeout(60)
        _Attachment(control, theirs, [])
        ours.sendall(data[:30_000] + b"\n")
        control.loop.watch.call_args.args[1]()
        with ours.makefile("rb") as replies:
            reply = json.loads(replies.readline())
    if "error" in reply:
        raise InputError(f"refused: {reply['error']}")


def in_home(variable, name, read):
    def parse(data):
        saved(f"agentboundary/{name}", data)
        with patch.dict(os.environ, {variable: os.getcwd()}):
            return read()

    return parse


CALL = {"session_id": "s", "tool_input": {"command": "make"}, "transcript_path": "log", "model": "m"}
CODEX = CALL | {"hook_event_name": "PostToolUse", "tool_use_id": "call", "turn_id": "t"}
GEMINI = CALL | {"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "timestamp": "1"}
COPILOT = {"sessionId": "s", "timestamp": 1, "toolName": "bash", "toolArgs": '{"command": "make"}'}
HOOK_EVENTS = {
    "claude-code": [line for line in lines("tests/capture/samples/hooks.jsonl", ROOT) if b'ToolUse"' in line],
    "codex": as_json(
        CODEX | {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
        CODEX
        | {"tool_name": "apply_patch", "tool_response": "Exit code: 0\nWall time: 1 seconds\nOutput:\n"},
        CODEX | {"tool_name": "mcp__a__b", "tool_response": {"content": [], "isError": True}},
    ),
    "gemini": as_json(
        GEMINI | {"hook_event_name": "BeforeTool", "mcp_context": {"server_name": "a", "tool_name": "b.c"}},
        GEMINI | {"tool_response": {"llmContent": "Output: a\nExit Code: 3\nProcess Group PGID: 1"}},
        GEMINI | {"tool_name": "replace", "tool_response": {"error": {"message": "no"}}},
    ),
    "copilot": as_json(
        COPILOT,
        COPILOT | {"toolName": "a-b-c", "toolArgs": {}, "error": "no"},
        COPILOT | {"toolResult": {"resultType": "success", "textResultForLlm": "<exited with exit code 3>"}},
    ),
}
TRANSCRIPTS = {
    "claude-code": [
        {
            "version": "1",
            "message": {
                "model": "m",
                "content": [
                    {"type": "tool_result", "tool_use_id": "call", "is_error": True, "content": "no"}
                ],
            },
        }
    ],
    "codex": [
        {"payload": {"cli_version": "1"}},
        {
            "payload": {
                "type": "item_completed",
                "item": {"id": "call", "type": "CommandExecution", "status": "completed", "exit_code": 1},
            }
        },
    ],
    "gemini": [{"model": "m"}],
    "copilot": [{"data": {"selectedModel": "m", "copilotVersion": "1"}}, {"data": {"model": "m"}}],
}
MCP_CALL = {
    "name": "a",
    "arguments": {"b": {"c": "\xe9"}, "n": 1.0},
    "_meta": {META + "protocolVersion": "2026-07-28"},
}
MCP_SCHEMA = {"properties": {"b": {"properties": {"c": {"x-mcp-header": "C"}}}, "n": {"x-mcp-header": "N"}}}
MCP_REQUEST = b"\n".join(
    [
        *as_json(MCP_SCHEMA, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": MCP_CALL}),
        b"Content-Type: application/json; a=b\nMcp-Name: a\nMcp-Param-C: =?base64?w6k=?=\nMcp-Param-N: 1.0",
    ]
)
REQUEST = {"origin": "a"} | json.loads(lines("tests/capture/format-1/approvals/*.request", ROOT)[1])
ASKED = ApprovalRequest.from_json(REQUEST)
PRIVACY, ARGUMENTS = (
    Privacy.of(["a.b"], []),
    {"a": [{"b": 1}], "password": "hunter22", "c": "Authorization: Bearer abcdefgh12345678"},
)
SEALED = seal(REQUEST["id"], canonical_json(ARGUMENTS), PRIVACY)
SEALED_REQUEST = REQUEST | {
    "arguments": ARGUMENTS,
    "arguments_hash": sha256_hex(SEALED.recorded),
    "sealed": SEALED.to_json(),
}
PROPOSAL = {name: REQUEST[name] for name in ("agent", "tool", "target")} | {
    "actor": {"id": "agent:a", "display_name": "A"},
    "arguments": ARGUMENTS,
    "doubts": {"agent.model": "inferred"},
    "private": ["a.b"],
    "secret": [["a", 0]],
}
SERVER_SETTINGS = as_json(
    {
        "data": "~/d",
        "socket": "s",
        "grpc": "[::1]:1",
        "allow_hosts": ["*.a.test"],
        "allow_mounts": ["m"],
        "limits": {"file_size": "1M"},
        "sandbox_limits": {"memory": "1G"},
    },
    {
        "ledger": "l",
        "policies": "p",
        "actors": {"a": ["b*"]},
        "hooks": {"private": ["a"]},
        "archive_to": "c",
        "archive_after": "1d",
    },
)

MESSAGE_PARSERS = {
    **{f"hook-{agent}": Parser(HOOK_EVENTS[agent], partial(hook_event, agent)) for agent in AGENTS},
    **{
        f"transcript-{agent}": Parser(
            [b"\n".join(as_json(*TRANSCRIPTS[agent]))],
            partial(hook_event, agent, HOOK_EVENTS[agent][0]),
            rounds=150,
        )
        for agent in AGENTS
    },
    "mcp-headers": Parser([MCP_REQUEST], mcp_headers),
    "approval-request": Parser(
        as_json(REQUEST, SEALED_REQUEST), lambda data: approval_request(data).to_json(), canonical_json
    ),
    "approval-answer": Parser(
        as_json(
            *map(ASKED.answer_to_json, (ASKED.approve("user:lead", "fine"), ASKED.refuse("no", "user:lead")))
        ),
        approval_answer,
    ),
    "waiting-ledger": Parser(
        files("tests/runtime/format-2/waiting-in/*", ROOT),
        in_home("XDG_STATE_HOME", "waiting-in/a.json", known_ledgers),
        rounds=100,
    ),
    "sealing": Parser([*as_json(ARGUMENTS), SEALED.recorded], sealed_arguments),
    "sealed-markers": Parser(
        [SEALED.recorded + b"\n" + canonical_json(SEALED.all_openings())], sealed_openings
    ),
    "recorder-request": Parser(
        as_json({"name": "0" * 32, "action": PROPOSAL, "outcome": {"status": "failure", "error_code": "a"}}),
        recorder_request,
    ),
    "recorder-end": Parser(
        as_json(
            {
                "name": "0" * 32,
                "key": "a",
                "outcome": {"status": "success", "doubts": {"issued_at": "inferred"}},
            }
        ),
        partial(small_recorder_request, EndRequest),
    ),
    "recorder-answer": Parser(
        as_json({"shown": "a", "answer": ASKED.answer_to_json(ASKED.approve("user:lead", "fine"))}),
        partial(small_recorder_request, AnswerRequest),
    ),
    "ui-request": Parser(
        as_json({"snapshot": "a", "filter": {"text": "\udcff", "from": "2026-06-15"}, "offset": 1}),
        partial(ui_request, evidence._Asked),
        rounds=100,
    ),
    "recorder-reply": Parser(
        as_json({"type": "blocked", "reason": "no", "receipt": {"a": [1]}}), partial(recorder_reply, 200)
    ),
    "recorder-failure": Parser(as_json({"message": "no"}), recorder_failure),
    "rest-sandbox": Parser(
        as_json(
            {
                "codebaseId": "a",
                "permissions": [{"pattern": "a", "priority": 1}],
                "expiresIn": "1.5s",
                "labels": {"a": "b"},
                "runtime": 1,
                "resources": {"memoryBytes": "1"},
            }
        ),
        partial(rest_request, pb.CreateSandboxRequest),
    ),
    "rest-query": Parser([b"{}\npage_size=1&pageToken=a%20b"], partial(rest_request, pb.ListReceiptsRequest)),
    "server-failure": Parser(as_json({"error": "SandboxNotFoundError", "sandbox_id": "a"}), server_failure),
    "server-settings": Parser(
        SERVER_SETTINGS, of_file("server.yaml", lambda path: load_config(path, {})), rounds=200
    ),
    "agent-profile": Parser(
        [
            *files("src/agentboundary/agent/profiles/*", ROOT),
            *as_json({"extends": "codex", "env": {"A": "${a}"}, "with_key": {"env": {"B": "c"}}}),
        ],
        in_home(
            "XDG_CONFIG_HOME", "agents/a.yaml", lambda: load_profile("a").completed({"key_variable": "K"})
        ),
        rounds=100,
    ),
    "daemon-request": Parser(
        as_json(["pause", {"writing": True}], ["resume", {"reload": False}], ["refresh", {}]),
        daemon_request,
        rounds=60,
    ),
}
