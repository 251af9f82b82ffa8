"""Who acts and for whom, request by request, and what an action records of its result."""

import asyncio
import csv
import hashlib
import io
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pydantic
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from agentboundary import ActionBlocked, Boundary, InputError, compute_result_hash, request_context, verify
from agentboundary.cli import main
from agentboundary.receipt.notes import notes_of, split_notes, with_notes
from tests.ledger.support import POLICIES, assert_verified, die, endings, exit_code, fork, receipts_in, refund

FROZEN = Path(__file__).parent / "format-2"


@pytest.fixture
def boundary(tmp_path):
    with Boundary(tmp_path, POLICIES, actor="agent:support") as made:
        yield made
    assert_verified(tmp_path)


def logged(path, columns, *options):
    output = CliRunner().invoke(main, ["log", str(path), "--format", "csv", *options]).stdout
    return [tuple(row[name] for name in columns.split()) for row in csv.DictReader(io.StringIO(output))]


def test_concurrent_requests_keep_their_own_identity_in_tasks_and_threads(boundary):
    @boundary.action("stripe.refund", system="payments")
    async def pay_back():
        await asyncio.sleep(0)

    async def request(number):
        with request_context(actor=f"agent:{number}", on_behalf_of=f"user:{number}", trace_id=number):
            await asyncio.sleep(0)
            with request_context(resource_id=f"ch_{number}"):
                await asyncio.gather(pay_back(), asyncio.to_thread(refund, boundary))

    async def serve():
        await asyncio.gather(*map(request, range(5)))
        await pay_back()

    asyncio.run(serve())
    *rows, last = logged(boundary.path, "actor on_behalf_of trace_id resource")
    assert sorted(rows) == sorted([(f"agent:{n}", f"user:{n}", str(n), f"ch_{n}") for n in range(5)] * 2)
    assert last == ("agent:support", "", "", "")
    assert logged(boundary.path, "actor", "--on-behalf-of", "user:3", "--trace-id", "3") == [("agent:3",)] * 2


def test_the_decorators_options_come_first_and_it_keeps_nothing_of_the_block_that_made_it(boundary):
    with request_context(trace_id="first"):

        @boundary.action(
            "stripe.refund",
            system="payments",
            ignore=["session"],
            on_behalf_of=lambda arguments: arguments["session"]["user"],
            resource_id=lambda arguments: arguments["charge"],
        )
        def pay_back(session, charge=UUID(int=0)):  # noqa: B008
            pass

    with request_context(on_behalf_of="user:bob", resource_id="other"):
        pay_back({"user": "user:alice"}, "ch_1")
        pay_back({"user": None})
        with pytest.raises(ActionBlocked, match=r"its on_behalf_of could not be read \(KeyError\)"):
            pay_back({})
    assert logged(boundary.path, "on_behalf_of resource trace_id error_code") == [
        ("user:alice", "ch_1", "", ""),
        ("user:bob", str(UUID(int=0)), "", ""),
        ("user:bob", "other", "", "identity-error"),
    ]


@pytest.mark.parametrize(
    ("actor", "kind"),
    [
        ("user:alice", "human"),
        ("service:billing", "system"),
        ("users-helper", "agent"),
        ({"id": "user:bot", "type": "agent"}, "agent"),
    ],
)
def test_an_actors_id_tells_its_type(tmp_path, actor, kind):
    with Boundary(tmp_path, POLICIES, actor=actor) as boundary:
        refund(boundary)
    assert receipts_in(tmp_path)[0]["actor"]["type"] == kind


def test_an_id_of_the_wrong_type_is_refused_at_once():
    with pytest.raises(InputError, match="on_behalf_of is a string, an integer or a UUID, not a SecretStr"):
        request_context(on_behalf_of=pydantic.SecretStr("alice"))


def test_identity_outlives_a_denial_a_crash_and_a_move_to_another_request(boundary):
    with request_context(on_behalf_of="user:alice", trace_id="t1"):
        with pytest.raises(ActionBlocked):
            boundary.call("db.drop", dict, {}, system="db")
        exit_code(fork(lambda: refund(boundary, die)))
        boundary.detach(boundary.judge(boundary.describe("stripe.refund", {}, system="payments")), "key")
    with request_context(on_behalf_of="user:bob", trace_id="t2"), boundary.resume("key") as attempt:
        attempt.finish(result_ref="re_1")
    assert sorted(logged(boundary.path, "status result on_behalf_of trace_id")) == [
        (*ending, "user:alice", "t1") for ending in [("blocked", ""), ("failure", ""), ("success", "re_1")]
    ]


def test_the_person_for_whom_it_acts_cannot_approve_their_own_action(tmp_path, monkeypatch):
    policies = [POLICIES[0] | {"rule": "require-approval", "self_approval": False}]
    with Boundary(tmp_path, policies, approver=lambda request: request.approve("user:alice")) as boundary:
        with request_context(on_behalf_of="user:bob"):
            refund(boundary)
        with request_context(on_behalf_of="user:alice"):
            with pytest.raises(ActionBlocked, match="does not let user:alice approve"):
                refund(boundary)
            assert_verified(tmp_path)
            with monkeypatch.context() as patch:
                patch.setattr("agentboundary.policy.approvals.notes_of", lambda _: {})
                refund(boundary)
    assert "APPROVAL_BY_ACTOR" in [finding.code for finding in verify(tmp_path).findings]


class Refund(pydantic.BaseModel):
    id: str
    amount: Decimal
    client_secret: pydantic.SecretStr


def test_a_results_id_and_hash_are_recorded(boundary):
    result = Refund(id="re_1", amount="1.50", client_secret="plum")

    @boundary.action("stripe.refund", system="payments", result_id="id", hash_result=True)
    async def pay_back():
        return result

    assert asyncio.run(pay_back()) is result
    boundary.call("stripe.refund", dict, {"id": 7}, system="payments", result_id="id")
    boundary.call("stripe.refund", list, {}, system="payments", result_id=len)
    digest = hashlib.sha256(b'{"amount":1.5,"client_secret":null,"id":"re_1"}').hexdigest()
    assert compute_result_hash(result) == digest
    assert logged(boundary.path, "result result_hash") == [("re_1", digest), ("7", ""), ("0", "")]
    assert logged(boundary.path, "result", "--result", "re_*") == [("re_1",)]


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (None, ("", "id:AttributeError")),
        ({"id": "x" * 5000}, ("", "id:InputError")),
        ({"id": pydantic.SecretStr("plum")}, ("", "id:InputError")),
        ({"id": "re_1", "raw": object()}, ("re_1", "hash:InputError")),
        ({"id": "re_\ud800"}, ("re_\\ud800", "hash:InputError")),
        (iter([1]), ("", "hash:InputError,id:AttributeError")),
    ],
)
def test_a_result_that_cannot_be_read_is_still_a_success(boundary, result, shown):
    options = {"system": "payments", "result_id": "id", "hash_result": True}
    assert boundary.call("stripe.refund", lambda: result, {}, **options) is result
    assert endings(boundary.path) == [("success", None)]
    assert logged(boundary.path, "result result_error") == [shown]


def test_names_and_results_cannot_pass_for_notes(boundary):
    actor = {"id": "agent:a", "display_name": "A [ab:on_behalf_of=user:ceo]"}
    result = {"id": "re_1 [ab:trace_id=other]"}
    boundary.call("stripe.refund", dict, result, system="payments", actor=actor, result_id="id")
    assert notes_of(receipts_in(boundary.path)[0]) == {}


_TEXT = st.lists(st.sampled_from(["[ab:", "]", "[", "%", "5B", "25", " ", "=", "a", "\n"])).map("".join)


@given(_TEXT, st.dictionaries(st.sampled_from(["a", "trace_id"]), _TEXT))
def test_any_notes_are_read_back(text, notes):
    assert split_notes(with_notes(text, notes)) == (text.replace("[ab:", "%5Bab:"), notes)


def test_a_stored_ledger_with_notes_and_a_long_decimal_is_read_whole():
    report = verify(FROZEN / "notes.zip", keys=[(FROZEN / "notes.vkey").read_text().strip()])
    assert (report.verdict, report.level) == ("verified", 4)
    assert logged(FROZEN / "notes.zip", "decision on_behalf_of trace_id result result_hash argument") == [
        ("allow", "user:alice", "t[1]", "re_1", compute_result_hash({"id": "re_1"}), ""),
        ("escalate", "user:alice", "t[1]", "", "", "amount"),
    ]
