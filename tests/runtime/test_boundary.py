import asyncio
import enum
import json
import pickle
import subprocess
import uuid
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import PurePosixPath

import pytest
from hypothesis import given

from agentboundary import ActionBlocked, Boundary, InputError, request_context
from agentboundary.ledger.errors import AlreadyRecorded
from agentboundary.ledger.opening import open_ledger, read_receipts
from agentboundary.policy.actions import make_policy
from agentboundary.runtime import Outcome
from benchmarks.harness import UPSTREAM, python_environment
from tests.ledger.support import POLICIES, assert_verified, die, endings, exit_code, fork, receipts_in, refund
from tests.receipt.samples import json_values


def approve(request):
    return request.approve("user:release-manager")


@pytest.fixture
def boundary(tmp_path):
    """Whatever a test does with it must leave a ledger that verifies."""
    with Boundary(tmp_path, POLICIES, approver=approve) as made:
        yield made
    if receipts_in(tmp_path):
        assert_verified(tmp_path)


def stored_arguments(boundary):
    return [arguments for _, arguments in read_receipts(boundary.path, with_arguments=True)]


def test_the_decorator_records_named_arguments_and_returns_the_result(boundary):
    @boundary.action("stripe.refund", system="api.stripe.com", environment="staging")
    def pay_back(charge, amount_cents=100):
        """Kept."""
        return f"{charge}:{amount_cents}"

    assert (pay_back("a"), pay_back("b", amount_cents=5), pay_back.__doc__) == ("a:100", "b:5", "Kept.")
    assert stored_arguments(boundary) == [
        {"charge": "a", "amount_cents": 100},
        {"charge": "b", "amount_cents": 5},
    ]
    receipt = receipts_in(boundary.path)[0]
    assert receipt["tool"] == {"name": "pay_back", "capability": "stripe.refund"}
    assert receipt["target"] == {"system": "api.stripe.com", "environment": "staging"}
    for args, kwargs in [((), {}), ((1, 2, 3), {}), ((1,), {"charge": 2}), ((1,), {"other": 2})]:
        with pytest.raises(TypeError):
            pay_back(*args, **kwargs)
    assert len(receipts_in(boundary.path)) == 2


def test_methods_and_every_kind_of_parameter(boundary):
    class Shop:
        @boundary.action("stripe.refund", system="payments", ignore=["client"])
        def pay_back(self, client, first, /, *more, flag=True, **options):
            return self, client, first, more, flag, options

    shop, client = Shop(), object()
    assert shop.pay_back(client, 1, 2, note="x") == (shop, client, 1, (2,), True, {"note": "x"})
    assert stored_arguments(boundary) == [{"first": 1, "more": [2], "flag": True, "note": "x"}]
    with pytest.raises(InputError, match="both named first"):
        shop.pay_back(client, 1, first=2)


@pytest.mark.parametrize(("capability", "policy"), [("db.drop", "drops"), ("mail.send", "implicit.deny")])
def test_a_denied_action_does_not_run(boundary, capability, policy):
    with pytest.raises(ActionBlocked, match=f"{capability} was blocked") as blocked:
        boundary.call(capability, pytest.fail, {}, system="db")
    assert receipts_in(boundary.path) == [blocked.value.receipt]
    assert blocked.value.receipt["policy"]["name"] == policy
    assert pickle.loads(pickle.dumps(blocked.value)).receipt == blocked.value.receipt


@pytest.mark.parametrize("error", [ValueError("card 4242"), KeyboardInterrupt(), SystemExit(3)])
def test_an_exception_is_a_failure_and_propagates(boundary, error):
    def fail():
        raise error

    with pytest.raises(type(error)) as raised:
        refund(boundary, fail)
    assert raised.value is error
    assert endings(boundary.path) == [("failure", type(error).__name__)]


def test_async_actions_overlap_and_a_cancelled_one_is_a_failure(boundary):
    @boundary.action("stripe.refund", system="payments")
    async def wait_for(seconds):
        await asyncio.sleep(seconds)
        return seconds

    async def main():
        slow = asyncio.create_task(wait_for(600))
        assert await asyncio.gather(wait_for(0.01), wait_for(0)) == [0.01, 0]
        assert await boundary.acall("k8s.deploy", asyncio.sleep, {"delay": 0, "result": 7}, system="k8s") == 7
        slow.cancel()
        await asyncio.wait([slow])

    asyncio.run(main())
    assert endings(boundary.path) == [("success", None)] * 3 + [("failure", "CancelledError")]


def test_work_that_would_happen_after_its_receipt_is_refused(boundary):
    with pytest.raises(InputError, match="generator"):
        boundary.action("stripe.refund", system="payments")(lambda: (yield))
    with pytest.raises(InputError, match="acall"):
        refund(boundary, lambda: asyncio.sleep(0))
    assert endings(boundary.path) == [("failure", "InputError")]


def test_arguments_are_frozen_at_the_decision(tmp_path):
    services = ["web"]

    def meddle(request):
        services.append("billing")
        request.arguments["services"].append("billing")
        return request.approve("user:release-manager")

    with Boundary(tmp_path, POLICIES, approver=meddle) as boundary:
        deploy = boundary.action("k8s.deploy", system="k8s")(lambda services: services)
        assert deploy(services) == ["web"]
        services.pop()
        assert boundary.call("k8s.deploy", deploy.__wrapped__, {"services": services}, system="k8s") == [
            "web"
        ]
    assert stored_arguments(boundary) == [{"services": ["web"]}] * 2
    assert_verified(tmp_path)


@dataclass
class Price:
    amount: Decimal
    due: date


class Colour(enum.Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("value", "form"),
    [
        (Price(Decimal("1.10"), date(2026, 6, 15)), {"amount": 1.1, "due": "2026-06-15"}),
        (datetime(2026, 6, 15, 14, tzinfo=UTC), "2026-06-15T14:00:00+00:00"),
        (PurePosixPath("/a/b"), "/a/b"),
        (2**64, "18446744073709551616"),
        ((1, Colour.RED), [1, "red"]),
        (uuid.UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (1e21, 1e21),
    ],
)
def test_ordinary_values_have_a_json_form_and_reach_the_function_as_they_were(boundary, value, form):
    assert refund(boundary, lambda value: value, value=value) == value
    assert stored_arguments(boundary) == [{"value": form}]


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def circular():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize("value", [object(), {(1,): 2}, float("nan"), "\ud800", circular(), nested(127)])
def test_other_values_are_refused_before_the_action_runs(boundary, value):
    with pytest.raises(ActionBlocked, match="the argument value"):
        refund(boundary, pytest.fail, value=value)
    assert endings(boundary.path) == [("blocked", "unrecordable-argument")]


def test_the_deepest_arguments_that_are_taken_can_be_verified(boundary):
    refund(boundary, value=nested(126))
    assert stored_arguments(boundary) == [{"value": nested(126)}]


def test_any_json_arguments_verify(boundary):
    given(json_values)(lambda value: refund(boundary, value=value))()
    assert len(receipts_in(boundary.path)) >= 100


@pytest.mark.parametrize(
    "wrong",
    [{"environment": "production"}, {"system": ""}, {"capability": "Stripe Refund"}, {"name": "\ud800"}],
)
def test_a_description_that_no_receipt_can_hold_is_refused_at_once(boundary, wrong):
    options = {"capability": "stripe.refund", "system": "payments"} | wrong
    with pytest.raises(InputError):
        boundary.action(**options)(lambda: None)
    with pytest.raises(InputError):
        boundary.call(function=pytest.fail, arguments={}, **options)


def test_what_nobody_stated_is_marked_as_synthesized(tmp_path):
    with Boundary(tmp_path, POLICIES, agent={"model": "example-model-4"}) as boundary:
        refund(boundary)
        boundary.call(
            "stripe.refund", dict, {}, system="payments", actor={"type": "human", "id": "user:clerk"}
        )
    first, second = (receipt["provenance"] for receipt in receipts_in(tmp_path))
    assert (first["actor.id"], first["agent.framework"], first["agent.model"]) == ("synthesized",) * 2 + (
        "observed",
    )
    assert second["actor.id"] == "observed"


def test_a_condition_decides_and_an_error_in_it_denies(tmp_path):
    with Boundary(tmp_path, [POLICIES[0] | {"when": "arguments.amount < 10"}]) as boundary:
        refund(boundary, amount=9)
        for arguments in ({"amount": 10}, {}):
            with pytest.raises(ActionBlocked):
                refund(boundary, pytest.fail, **arguments)
    assert [receipt["policy"]["name"] for receipt in receipts_in(tmp_path)] == [
        "refunds",
        "implicit.deny",
        "refunds",
    ]
    assert_verified(tmp_path)


def test_begin_and_finish_write_one_receipt(boundary):
    with boundary.begin(
        boundary.describe("stripe.refund", {}, system="payments", resource_id="ch_1")
    ) as attempt:
        receipt = attempt.finish("failure", result_ref="re_1", error_code="declined")
        with pytest.raises(AlreadyRecorded):
            attempt.finish()
    assert receipts_in(boundary.path) == [receipt]


def test_a_batch_is_recorded_under_a_policy_of_its_own(boundary):
    policy = make_policy({"name": "files", "version": "1", "rule": "deny", "capabilities": ["fs.*"]})
    batch = [(boundary.describe("fs.read", {"n": n}, system="fs"), Outcome("blocked")) for n in range(3)]
    assert boundary.record(batch, policy) == receipts_in(boundary.path)
    assert {receipt["policy"]["name"] for receipt in receipts_in(boundary.path)} == {"files"}


def test_a_detached_attempt_is_finished_by_another_process(boundary):
    def start():
        other = Boundary(boundary.path, POLICIES)
        for key in ("chat/1", "chat/2", "other/1"):
            other.detach(other.judge(other.describe("stripe.refund", {"key": key}, system="payments")), key)
        die()

    exit_code(fork(start))
    for _ in range(30):  # enough for the journal to start afresh
        refund(boundary, padding="x" * 3000)
    assert list(boundary.detached("chat/")) == ["chat/1", "chat/2"]
    first, again = boundary.resume("chat/1"), boundary.resume("chat/1")
    assert again is None
    first.finish()
    boundary.resume(
        "chat/2", boundary.describe("stripe.refund", {"key": "changed"}, system="payments")
    ).finish()
    assert (boundary.resume("chat/1"), list(boundary.detached())) == (None, ["other/1"])
    assert stored_arguments(boundary)[30:] == [{"key": "chat/1"}, {"key": "changed"}]


UPSTREAM_CHECK = """
import json, sys
from agentboundary import check_conformance
receipts, policies = json.load(sys.stdin)
hashes = {receipt["receipt_id"]: receipt["receipt_hash"] for receipt, _ in receipts}
for receipt, arguments in receipts:
    policy = next(policy for policy in policies if policy["name"] == receipt["policy"]["name"])
    found = check_conformance(
        receipt, 4, arguments=arguments, policy_full=policy, prior_receipt_ids=set(), prior_receipt_hashes=hashes,
        policy_store={(policy["name"], policy["version"])},
    )
    print(json.dumps([check.code for check in found if check.severity == "fail"]))
"""


def test_receipts_pass_upstreams_checker(boundary):
    refund(boundary, note="Rückerstattung", amount=1.5)
    boundary.call("k8s.deploy", dict, {"service": "web"}, system="k8s")
    with pytest.raises(ActionBlocked):
        boundary.call("db.drop", dict, {}, system="db")
    exit_code(fork(lambda: refund(boundary, die)))
    with pytest.raises(ZeroDivisionError):
        refund(boundary, lambda: 1 / 0)
    for step in (3600, -3600):  # an approved action that is slow, and one during which the clock steps back
        times = [datetime.now(UTC)]
        timed = Boundary(boundary.path, POLICIES, approver=approve, clock=lambda times=times: times[-1])
        with timed, timed.begin(timed.describe("k8s.deploy", {}, system="k8s")):
            times.append(times[0] + timedelta(seconds=step))
    with request_context(actor="user:alice", on_behalf_of="user:bob", trace_id="t1"):
        options = {"system": "payments", "result_id": "id", "hash_result": True}
        boundary.call("stripe.refund", dict, {"id": "re_1", "amount": Decimal(1) / 3}, **options)
        with pytest.raises(ActionBlocked):
            refund(boundary, amount=object())
    command = [python_environment(UPSTREAM) / "python", "-P", "-c", UPSTREAM_CHECK]
    (record,) = open_ledger(boundary.path).records
    own = {
        "name": "agentboundary.ledger",
        "version": "2",
        "rule": "allow",
        "capabilities": ["agentboundary.ledger.policies"],
    }
    evidence = json.dumps(
        [[(record.receipt, record.content), *read_receipts(boundary.path, True)], [own, *POLICIES]]
    )
    assert subprocess.check_output(command, input=evidence, text=True).split() == ["[]"] * 10


@pytest.mark.parametrize("pattern", ["shell.Bash", "db.drop db.truncate", "db.", "db.drop?"])
def test_a_denial_that_could_never_match_is_refused(tmp_path, pattern):
    policies = [{"name": "never", "version": "1", "rule": "deny", "capabilities": ["*.drop", pattern]}]
    with pytest.raises(InputError, match=r"policy never version 1: .* can never match"):
        Boundary(tmp_path / "ledger", policies)
