"""What a client may not say or see, and the limits on what it sends."""

import json
import random
import socket
import stat
import subprocess

import pytest

from agentboundary import ActionBlocked, ApprovalPending, Boundary, InputError, RecorderUnavailable
from tests.server.recorder.support import APPROVERS, CLIENTS, Recorder, end_request, refund_of, start_request

START, END = "/v1/actions/start", "/v1/actions/end"


@pytest.mark.parametrize(
    "members",
    [
        {"decision": "allow"},
        {"policy": {"name": "reading"}},
        {"approval": {"approver": {"id": "user:alice"}}},
        {"id": "00000000-0000-8000-8000-000000000000"},
        {"action": {"issued_at": "2020-01-01T00:00:00Z"}},
        {"action": {"doubts": {"agent.model": "observed"}}},
        {"action": {"tool": {"name": "x", "capability": "agentboundary.ledger.policies"}}},
        {"action": {"tool": {"name": "x", "capability": "Pay.Refund"}}},
        {"outcome": {"status": "success"}},
        {"outcome": {"status": "blocked", "at": "2020-01-01T00:00:00Z"}},
        {"outcome": {"status": "blocked", "error_code": "interrupted"}},
    ],
    ids=str,
)
def test_a_client_cannot_state_what_is_the_recorders(recorder, members):
    before = len(recorder.receipts())
    with recorder.http() as http:
        assert http.post(START, json=start_request(500, **members)).status_code == 400
    assert (len(recorder.receipts()), recorder.approvals().waiting()) == (before, [])


def test_a_client_can_only_lower_the_provenance_of_what_it_states(recorder):
    doubts = dict.fromkeys(["agent.model", "policy.decision", "issued_at", "actor.id"], "synthesized")
    start = start_request(action={"doubts": doubts})
    with recorder.http() as http:
        end = end_request(start, http.post(START, json=start).json(), doubts=doubts)
        provenance = http.post(END, json=end).json()["receipt"]["provenance"]
    assert [path for path in doubts if provenance[path] != "observed"] == ["agent.model"]


def test_the_actor_is_the_tokens_owner_or_one_listed_for_it(recorder):
    def actor(owner, named):
        with recorder.boundary(owner, actor=named) as boundary:
            return boundary.begin(refund_of(boundary, 1)).finish()["actor"]

    assert actor("service:shop", None) == {"type": "system", "id": "service:shop"}
    assert actor("service:shop", {"id": "agent:triage", "type": "human"}) == {
        "type": "agent",
        "id": "agent:triage",
    }
    for owner, named in [
        ("service:shop", "agent:other"),  # the pattern fits, but it has a token of its own
        ("service:shop", "user:alice"),
        ("agent:other", "service:shop"),
        ("agent:other", "agent:triage"),
    ]:
        with pytest.raises(InputError, match=f"cannot act as {named}"):
            actor(owner, named)


def test_a_caller_cannot_end_read_or_resume_anothers_action(recorder):
    with recorder.http() as own, recorder.http(CLIENTS["agent:other"]) as other:
        reply = own.post(START, json=(start := start_request(key="theirs"))).json()
        end = end_request(start, reply, "failure")
        assert other.post(END, json=end).status_code == 403
        assert other.post(END, json=end | {"id": None}).json() == {"receipt": None}
        assert (
            own.post(END, json=end_request(start, reply)).json()["receipt"]["execution"]["status"]
            == "success"
        )
        assert other.post(END, json=end).status_code == 403
    with recorder.boundary() as own, recorder.boundary("agent:other") as other:
        ids = []
        for boundary in (own, other):
            assert boundary.waiting() == []
            with pytest.raises(ApprovalPending) as pending:
                boundary.submit(refund_of(boundary, 500), "same key")
            ids.append(pending.value.receipt_id)
            assert [one.id for one in boundary.waiting()] == ids[-1:]
            recorder.approve(ids[-1])
        assert len(set(ids)) == 2


def test_clients_cannot_approve_and_approvers_cannot_act(recorder):
    for token in (None, "x" * 32, CLIENTS["service:shop"]):
        with recorder.http(token) as http:
            replies = [http.get("/v1/approvals"), http.get("/v1/approvals/1"), http.post("/v1/approvals/1")]
            assert [reply.status_code for reply in replies] == [401] * 3
    for token in (None, "x" * 32, APPROVERS["user:alice"]):
        with recorder.http(token) as http:
            for path in (START, END, "/v1/actions/renew", "/v1/actions/judge", "/v1/hooks/claude-code"):
                assert http.post(path, json=start_request()).status_code == 401


def test_without_tokens_the_socket_is_private_and_its_user_still_cannot_approve(recorder):
    assert stat.S_IMODE((recorder.folder / "socket").stat().st_mode) == 0o666
    with Recorder(tokens=False) as private, private.boundary(None, actor="user:zoe") as boundary:
        assert stat.S_IMODE((private.folder / "socket").stat().st_mode) == 0o600
        assert boundary.begin(refund_of(boundary, 1)).finish()["actor"] == {"type": "human", "id": "user:zoe"}
        with private.http(None) as http:
            assert http.get("/v1/approvals").status_code == 401


def test_no_mangled_request_fails_the_recorder_or_its_ledger(recorder):
    chance = random.Random(16)
    oddities = [
        None,
        "",
        "\ud800",
        "\0",
        "x" * 20_000,
        -1,
        1e308,
        2**70,
        True,
        [],
        {},
        [[1]],
        {"a": "b"},
        "blocked",
    ]

    def mangled(value):
        if not isinstance(value, dict) or not value or chance.random() < 0.1:
            return chance.choice(oddities)
        name = chance.choice(
            [*value, *value, "display_name", "private", "secret", "result_ref", "error_code"]
        )
        return value | {name: mangled(value.get(name))}

    with recorder.http() as http:
        for _ in range(400):
            start = start_request(
                chance.choice([1, 500]), key=chance.choice([None, f"k{chance.random()}"]), timeout=0
            )
            reply = http.post(START, content=json.dumps(mangled(start) if chance.random() < 0.8 else start))
            assert reply.status_code in (200, 400, 403), reply.text
            if reply.json().get("type") == "admitted":
                end = end_request(start, reply.json())
                for request in (mangled(end), end):
                    assert http.post(END, content=json.dumps(request)).status_code in (200, 400, 403)
        whole = json.dumps(start_request()).encode()
        for arguments in (b'{"amount": 500, "amount": 1}', b"[" * 10**5 + b"]" * 10**5, b'"\xff"', b"NaN"):
            assert http.post(START, content=whole.replace(b'{"amount": 1}', arguments)).status_code == 400
    recorder.verified()


def test_limits_refuse_starts_and_never_an_outcome(recorder):
    with recorder.boundary() as boundary, pytest.raises(InputError, match="at most 1,048,576 bytes"):
        boundary.call("read.file", print, {"end": "x" * 5 * 2**20}, system="disk")
    limits = {"requests_per_second": 3, "open_actions_per_owner": 2}
    with Recorder(limits=limits) as small, small.http() as http, small.boundary("agent:other") as other:
        starts = [start_request() for _ in range(60)]
        replies = [http.post(START, json=start) for start in starts]
        assert [reply.status_code for reply in replies] == [200] * 2 + [429] * 58
        assert "2 of this token's actions are open" in replies[2].text
        assert any("3 requests a second" in reply.text for reply in replies)
        for start, reply in zip(starts, replies[:2], strict=False):
            assert http.post(END, json=end_request(start, reply.json())).status_code == 200
        for _ in range(4):  # another token has its own share, and a client waits for its turn
            other.begin(refund_of(other, 1)).finish()


def test_each_token_has_its_own_waiting_actions():
    with (
        Recorder(limits={"waiting_actions_per_owner": 2}) as small,
        small.boundary() as shop,
        small.boundary("agent:other") as other,
    ):

        def submit(boundary, key):
            with pytest.raises((ApprovalPending, ActionBlocked)) as raised:
                boundary.submit(refund_of(boundary, 500), key)
            return raised.value

        assert [submit(shop, key).key for key in "ab"] == ["a", "b"]
        assert submit(shop, "c").receipt["execution"]["error_code"] == "too-many-waiting"
        assert (other.submitted("a"), other.withdraw("a")) == (None, False)
        assert submit(other, "a").receipt_id == other.submitted("a").id != shop.submitted("a").id
        assert (shop.withdraw("a"), submit(shop, "a").is_replay, submit(shop, "c").key) == (True, True, "c")
        small.verified()


def test_endless_headers_are_cut_off(recorder):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(recorder.folder / "socket"))
        connection.sendall(b"GET /healthz HTTP/1.1\r\nx: ")
        with pytest.raises(ConnectionError):
            connection.sendall(b"x" * 2**23)


def test_over_tls(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key], check=True)
    with Recorder(http=0, tls_cert=str(cert), tls_key=str(key)) as recorder:
        options = {
            "recorder": recorder.log.split("Recorder on ")[2].split()[0],
            "token": CLIENTS["service:shop"],
        }
        with Boundary(**options, ca_file=cert) as boundary:
            boundary.begin(refund_of(boundary, 1)).finish()
        with Boundary(**options) as boundary, pytest.raises(RecorderUnavailable, match="not trusted"):
            boundary.begin(refund_of(boundary, 1))
        assert recorder.verified().receipts == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ledger", "new"], "needs --policies"),
        (["--policies", "policies.yaml"], "give --ledger"),
        (["--config", "recorder.yaml", "--grpc", "0"], "is for a sandbox server"),
        (["--config", "recorder.yaml", "--http", "0.0.0.0:0"], "needs TLS"),
        (["--config", "recorder.yaml", "--approver-tokens", "tokens"], "could approve"),
        (["--config", "recorder.yaml", "--socket", "second"], "another recorder is using this ledger"),
        (["--config", "recorder.yaml", "--ledger", "new"], "another server is listening"),
        (["--config", "recorder.yaml", "--archive-to", "old"], "needs both"),
    ],
)
def test_a_bad_start_says_why(recorder, cli, options, cause):
    done = cli("serve", *options, cwd=recorder.folder, env=recorder.environment)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
