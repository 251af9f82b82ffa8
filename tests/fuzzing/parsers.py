"""Every parser that this project wrote, with valid samples of what it reads. Add a row for each new one."""

import io
import json
import os
import shutil
import socket
from base64 import b64encode
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from types import SimpleNamespace

from agentboundary import verify
from agentboundary._io.addresses import Address, parse_recorder_url
from agentboundary._io.splitter import split_records
from agentboundary._io.streams import open_json
from agentboundary.adapters.reading import read_actions
from agentboundary.adapters.registry import BUILT_IN, find_adapter
from agentboundary.adapters.summary import Summary
from agentboundary.capture.hooks.settings_file import SettingsText
from agentboundary.capture.mcp.messages import read_from_client, read_leniently
from agentboundary.conformance.scenarios import load_scenarios
from agentboundary.ledger.anchors import ParsedAnchor
from agentboundary.ledger.journal import Journal
from agentboundary.ledger.keys import load_key
from agentboundary.ledger.layout import parse_manifest
from agentboundary.ledger.periods import parse_moment
from agentboundary.ledger.records import parse_record
from agentboundary.policy.actions import load_policies
from agentboundary.policy.conditions import Condition
from agentboundary.policy.path_patterns import parse_glob, parse_path
from agentboundary.receipt.approvals import read_answers
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.decimals import is_long_decimal_over
from agentboundary.receipt.notes import split_notes, with_notes
from agentboundary.receipt.parsing import parse_arguments, parse_json
from agentboundary.sandbox.network.exchange import Exchange, HttpError
from agentboundary.sandbox.network.hosts import parse_pattern
from agentboundary.sandbox.network.names import NameServer
from agentboundary.sandbox.network.proxy import Proxy
from agentboundary.sandbox.project import PROJECT_FILE, load_project
from agentboundary.sandbox.settings import parse_size
from agentboundary.server.callers import read_tokens
from agentboundary.tlog.approver_keys import parse_approver_key, signer_of
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.cosignatures import WitnessKey
from agentboundary.tlog.key_changes import parse_key_change
from agentboundary.tlog.notes import Note, VerifierKey
from agentboundary.tlog.timestamps import TimeAuthority, TimeStamp
from agentboundary.tlog.witness_protocol import AddCheckpoint
from agentboundary.witness.data_folder import WitnessFolder
from tests.fuzzing.git_parsers import GIT_PARSERS
from tests.fuzzing.message_parsers import MESSAGE_PARSERS
from tests.fuzzing.rows import ROOT, STORED, Parser, as_text, files, lines, of_file, of_text, saved
from tests.fuzzing.state_parsers import STATE_PARSERS

KEY = (STORED / "verifier-key").read_text()


def in_evidence(name, given="ledger", rounds=30):
    """Verifies the stored sample with one of its files replaced."""

    def parse(data):
        if not os.path.exists("trust.yaml"):
            shutil.copytree(STORED, ".", dirs_exist_ok=True)
        saved(name, data)
        verify(given, jobs=1, **({"keys": KEY} if given.startswith("receipt") else {"trust": "trust.yaml"}))

    return Parser(files(name), parse, rounds=rounds)


def journal(path):
    with path.open("rb") as file:
        Journal(None).catch_up(file.fileno())


def checkpoint_note(checkpoint):
    return Note(checkpoint.text(), [("name", b"signature")]).encode()


def condition(source):
    Condition(source).holds("a.b", {"n": 3, "s": "text", "list": [1, 2.5, None], "map": {"k": True}})


def edited_settings(text):
    settings = SettingsText(text)
    before = json.dumps(settings.value)
    settings.put(("added by the test",), [1])
    assert settings.value["added by the test"] == [1]
    settings.remove(("added by the test",))
    assert json.dumps(settings.value) == before


def receipt_notes(text):
    own, notes = split_notes(text)
    assert split_notes(with_notes(text, notes | {"x": own}))[1] == notes | {"x": own}


ASSERTION = ("client_data", "authenticator_data", "signature")


def passkey_assertion(text):
    parts = dict(zip(ASSERTION, [*text.split(" "), "", ""], strict=False))
    signer_of(APPROVERS["assertion"] | parts, b"yes")


QUERY = b"\x12\x34\x01\0\0\x01\0\0\0\0\0\0\x07example\x04test\0\0\x01\0\x01"


def dns_query(data):
    """Whatever it is sent, the server answers the next query."""
    listener, client = socket.socketpair(type=socket.SOCK_DGRAM)
    listener.bind(""), client.bind("")
    with client, closing(NameServer(listener, ())):
        client.settimeout(60)
        client.send(data[:512])
        client.send(b"ok" + QUERY[2:])
        while not (reply := client.recv(1024)).startswith(b"ok"):
            pass
        assert reply[-4:-2] == bytes([198, 18])


def proxy_request(data):
    def refuse(target, *_, **__):
        raise HttpError(HTTPStatus.FORBIDDEN, f"{target} is not allowed")

    pieces, sent = iter([data, b"\r\n\r\n"]), []
    client = SimpleNamespace(recv=lambda _: next(pieces, b""), sendall=sent.append)
    try:
        Proxy(SimpleNamespace(connect=refuse), print).serve_request(client, None)
    except ConnectionResetError:  # how it says that the client left in the middle of a request
        return
    assert sent[0].startswith((b"HTTP/1.1 4", b"HTTP/1.1 5"))


def http_exchange(data):
    exchange, (request, _, reply) = Exchange(), data.partition(b"~~")
    for receive, piece in ((exchange.from_client, request), (exchange.from_server, reply)):
        if not exchange.is_over:
            receive(piece)


def time_stamp(token):
    stamp, honest = (TimeStamp(one, STAMPED[0].checkpoint.encode()) for one in (token, STAMPED[0].timestamp))
    assert not stamp.signer_among([AUTHORITY]) or stamp.time == honest.time


def witness_key(path):
    (folder := WitnessFolder(path.parent)).ledgers.mkdir(exist_ok=True)
    return folder.load_or_create_key(None)


def vendor_log(vendor, path):
    list(read_actions(find_adapter(vendor)(Summary(vendor)), [str(path)], lambda _: None))


CHECKPOINTS = files("*checkpoint") + files("ledger/checkpoint")
ANCHORS = lines("ledger/anchors/anchors.jsonl")
STAMPED = [anchor for line in ANCHORS if (anchor := ParsedAnchor.parse(line).anchor).timestamp]
AUTHORITY = TimeAuthority.parse(files("time-authority.pem")[0])
WITNESS = WitnessKey.parse((STORED / "witness/witness-key.pub").read_text())
APPROVERS = json.loads(Path(__file__).with_name("approvers.json").read_text())
"""Public keys, and their signatures of the statement `yes`."""
RECEIPTS = lines("ledger/receipts.jsonl")
APPROVALS = [json.loads(line)["approval"] for line in RECEIPTS if b'"approval":' in line]
HTTP_REQUESTS = [
    b"CONNECT example.test:443 HTTP/1.1\r\nHost: example.test\r\n\r\n",
    b"GET http://a@example.test:80/p?q HTTP/1.1\r\nHost: example.test\r\nUpgrade: websocket\r\n\r\n",
    b"POST http://[::1]/ HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    b"PUT http://a/ HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\nhi",
]
HTTP_REPLIES = [
    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi",
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nTrailer: x\r\n\r\n",
    b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\nframes",
]
CONDITIONS = [
    rb"arguments.n * 2 + 0x1F > -1 && !(capability in ['a.b', r'\d', '''\u00e9\101''']) ? 1.5e3 == 2u : b'\xff' == b''",
    rb"arguments.list.exists(x, x == null) || has(arguments.map.k) && {1: 'a'}[1].matches('^[a-z]+$') // note",
    rb"timestamp('2026-01-01T00:00:00.5+01:00').getHours('Europe/Paris') < 3",
    rb"(duration('1h2.5s') + duration('-3ms')).getSeconds() > 0",
    rb"arguments.list.filter(x, type(x) == int).map(x, int('12') % x / uint(1.0)).size() == double(string(bytes('1')))",
]
GLOBS = [b"/src/**/*.py", b"**/.env*", b"a/[!b-d]?/\\[x\\]/", b"[a-z]*/**"]

PARSERS = {
    # Signed notes, keys and signatures
    "note": Parser(CHECKPOINTS, Note.parse, Note.encode),
    "checkpoint": Parser(CHECKPOINTS, lambda data: Checkpoint.parse(Note.parse(data)), checkpoint_note),
    "verifier-key": Parser(files("verifier-key"), of_text(VerifierKey.parse), as_text),
    "witness-key": Parser([as_text(WITNESS)], of_text(WitnessKey.parse), as_text),
    "key-file": Parser(
        files("test-signing-key"), of_file("key", lambda path: load_key(path).encode()), bytes, rounds=100
    ),
    "key-change": Parser(
        [note.encode() for note in json.loads(files("ledger/ledger.json")[0])["key_changes"]],
        of_text(parse_key_change),
        lambda change: change.note.encode(),
    ),
    "cosignature": Parser(
        [ParsedAnchor.parse(line).anchor.cosigned_note for line in ANCHORS],
        lambda data: WITNESS.time_of(Note.parse(data)),
    ),
    "anchor": Parser(ANCHORS, ParsedAnchor.parse, lambda parsed: parsed.anchor.encode()),
    "witness-request": Parser(
        [AddCheckpoint(3, [bytes(32)], CHECKPOINTS[0]).encode()], AddCheckpoint.parse, AddCheckpoint.encode
    ),
    "time-authority": Parser(files("time-authority.pem"), TimeAuthority.parse),
    "time-stamp": Parser([STAMPED[0].timestamp], time_stamp),
    "witness-key-file": Parser(
        [b'{"name": "witness/a", "private_key": "%b"}' % b64encode(bytes(32))],
        of_file("witness-key", witness_key),
        rounds=100,
    ),
    "approver-key": Parser(
        list(map(as_text, APPROVERS["keys"])), of_text(lambda text: parse_approver_key(text).text), as_text
    ),
    "ssh-signature": Parser(
        list(map(as_text, APPROVERS["ssh_signatures"])), of_text(lambda text: signer_of(text, b"yes"))
    ),
    "passkey-assertion": Parser(
        [" ".join(map(APPROVERS["assertion"].get, ASSERTION)).encode()], of_text(passkey_assertion)
    ),
    # Receipts and JSON
    "json": Parser(RECEIPTS, parse_json),
    "arguments": Parser(lines("ledger/arguments.jsonl"), parse_arguments, canonical_json),
    "json-splitting": Parser(
        [b"\n".join(RECEIPTS[:2]), b"[\n" + b",".join(RECEIPTS[:2]) + b"]", b'{\n"a": "}\\"" }\n[1]'],
        lambda data: list(split_records(open_json("log", io.BytesIO(data)))),
    ),
    "receipt-notes": Parser([b"re_81 [ab:argument=a%5B0%5D] [ab:trace_id=4bf9]"], of_text(receipt_notes)),
    "approval-context": Parser(
        [approval["context"].encode() for approval in APPROVALS],
        of_text(lambda text: read_answers(APPROVALS[0] | {"context": text})),
    ),
    "long-decimal": Parser(
        [b"100.000000000000000001e0"], of_text(lambda text: is_long_decimal_over(text, 100))
    ),
    # Ledgers
    "manifest": Parser(files("ledger/ledger.json"), lambda data: parse_manifest(data, "ledger.json")),
    "record": Parser(files("ledger/records/*"), partial(parse_record, 0)),
    "journal": Parser(
        [data.rstrip(b"\0") for data in files("**/ledger/journal", ROOT / "tests")],
        of_file("journal", journal),
    ),
    "proof": in_evidence("receipt.tlog-proof", "receipt.tlog-proof", 40),
    "consistency-proof": in_evidence("growth.tlog-proof", "growth.tlog-proof"),
    "archive": in_evidence("export.zip", "export.zip"),
    "part-of-a-ledger": in_evidence("period.zip", "period.zip"),
    "trust-file": in_evidence("trust.yaml"),
    **{
        f"ledger-{name.replace('/', '-')}": in_evidence(f"ledger/{name}")
        for name in (
            "receipts.jsonl",
            "arguments.jsonl",
            "ledger.json",
            "anchors/anchors.jsonl",
            "records/13.json",
        )
    },
    # Policies and settings
    "cel": Parser(CONDITIONS, of_text(condition), rounds=1000),
    "path-pattern": Parser(
        GLOBS, of_text(lambda text: parse_glob(text).covers(["src", "a.py"])), rounds=1000
    ),
    "path": Parser([b"/src/a[1].py"], of_text(partial(parse_path, covers_contents=True))),
    "policies-json": Parser(files("policies-*.json"), of_file("policies.json", load_policies)),
    "policies-yaml": Parser(
        [
            b"policies:\n- &p {name: a, version: 1.10, rule: allow, capabilities: ['a.*'], limit: {field: n, max: 1}}\n"
        ],
        of_file("policies.yaml", load_policies),
    ),
    "scenario": Parser(
        files("verifier/**/*.yaml", ROOT / "scenarios")[::20],
        of_file("s.yaml", lambda path: load_scenarios([path])),
        rounds=100,
    ),
    "project-file": Parser(
        [b"preset: agent-safe\nallow_hosts: ['*.example.test:443']\nlimits: {memory: 1G}\n"],
        of_file(PROJECT_FILE, lambda path: load_project(path.parent)),
    ),
    "token-file": Parser([b"# owners\nana " + b"t" * 40 + b" # hers\n"], of_file("tokens", read_tokens)),
    "moment": Parser(
        [b"90m", b"2026-06-15", b"2026-06-15T14:00:00.5+02:00"],
        of_text(lambda text: parse_moment(text, datetime(2026, 1, 1, tzinfo=UTC))),
    ),
    "size": Parser([b"1.5GiB", b"512"], of_text(parse_size)),
    "listening-address": Parser([b"8080", b"[::1]:80", b"example.test:1"], of_text(Address.parse), as_text),
    "recorder-url": Parser([b"unix:~/socket", b"https://[::1]:8/a/"], of_text(parse_recorder_url)),
    # What agents and other products send
    **MESSAGE_PARSERS,
    "agent-settings": Parser(
        [
            b'\xef\xbb\xbf{ // a "note"\r\n "hooks": {"a": [1, {"b": "//"},], /* c */ },\r\n "d": 1 // e\n}\n',
            b"{}",
        ],
        of_text(edited_settings),
        rounds=1000,
    ),
    "mcp-message": Parser(
        [
            b'[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":"]"}}}, 1]\n'
        ],
        lambda data: (read_leniently(data), read_from_client(data, is_line=True)),
    ),
    **{
        f"import-{vendor}": Parser(
            files(f"adapters/{vendor}/samples/*", ROOT),
            of_file("log", partial(vendor_log, vendor)),
            rounds=60,
        )
        for vendor in BUILT_IN
    },
    # The sandbox
    "host-pattern": Parser(
        [b"*.example.test:443", b"[::1]:80", "b\xfccher.test.".encode()], of_text(parse_pattern), as_text
    ),
    "dns-query": Parser([QUERY], dns_query, rounds=100),
    "proxy-request": Parser(HTTP_REQUESTS, proxy_request),
    "http-exchange": Parser([a + b"~~" + b for a in HTTP_REQUESTS for b in HTTP_REPLIES], http_exchange),
    **GIT_PARSERS,
    **STATE_PARSERS,
}
