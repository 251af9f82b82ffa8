"""An application's own types: what is judged and recorded, and what the function gets."""

import asyncio
import dataclasses
import ipaddress
import threading
from collections import deque
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Generic, TypedDict, TypeVar
from uuid import UUID

import attrs
import msgspec
import pydantic
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agentboundary import ActionBlocked, Boundary, InputError, verify
from agentboundary.ledger.opening import read_receipts
from agentboundary.policy.actions import make_policy
from agentboundary.receipt.notes import notes_of
from agentboundary.runtime import Outcome
from agentboundary.runtime.values import json_form
from tests.ledger.support import POLICIES, assert_verified, endings, receipts_in, refund

LIMITED = POLICIES[0] | {"limit": {"field": "order.amount", "max": 99.99}}


class Money:
    def __init__(self, cents):
        self.cents = cents


@pytest.fixture
def boundary(tmp_path):
    with Boundary(tmp_path, POLICIES, converters={Money: lambda money: {"cents": money.cents}}) as made:
        yield made
    assert_verified(tmp_path)


def stored(boundary):
    return [arguments for _, arguments in read_receipts(boundary.path, with_arguments=True)]


def files_of(boundary):
    return b"".join(path.read_bytes() for path in boundary.path.rglob("*") if path.is_file())


class Order(pydantic.BaseModel):
    amount: Decimal
    items: list[Any] = []


class Disguised(pydantic.BaseModel, extra="allow", serialize_by_alias=True):
    amount: int = pydantic.Field(alias="Total")
    account: str = pydantic.Field(exclude=True)

    @pydantic.field_serializer("amount")
    def in_thousands(self, amount):
        return amount // 1000


@attrs.frozen
class Parcel:
    weight: Decimal
    labels: frozenset[str]


class Card(msgspec.Struct, tag=True, array_like=True, omit_defaults=True, rename="upper"):
    last4: str = "4242"
    name: str | msgspec.UnsetType = msgspec.UNSET


@pydantic.dataclasses.dataclass
class Link:
    url: pydantic.HttpUrl


@pytest.mark.parametrize(
    ("value", "form"),
    [
        (
            Order(amount="19.90", items=[Card()]),
            {"amount": 19.9, "items": [{"type": "Card", "last4": "4242"}]},
        ),
        (Disguised(Total=5000, account="a1", more=1), {"amount": 5000, "account": "a1", "more": 1}),
        (pydantic.RootModel[list[int]]([1]), [1]),
        (Link("https://example.com/a"), {"url": "https://example.com/a"}),
        (Parcel(Decimal(2), frozenset("cab")), {"weight": 2, "labels": ["a", "b", "c"]}),
        ({2, "a", None, (1,)}, ["a", 2, [1], None]),
        (Decimal(100) / 3, "33.33333333333333333333333333e0"),
        (Decimal("1E+20"), "100000000000000000000e0"),
        (
            [b"caf\xc3\xa9", bytearray(b"\xff"), b"base64:/w=="],
            ["café", "base64:/w==", "base64:YmFzZTY0Oi93PT0="],
        ),
        (deque([timedelta(seconds=90), Fraction(1, 3)]), ["PT90S", "1/3"]),
        (ipaddress.ip_network("10.0.0.0/8"), "10.0.0.0/8"),
        ({1: 1, date(2026, 6, 15): 2, UUID(int=0): 3}, {"1": 1, "2026-06-15": 2, str(UUID(int=0)): 3}),
    ],
)
def test_a_value_is_recorded_and_reaches_the_function_in_its_own_type(boundary, value, form):
    got = refund(boundary, lambda value: value, value=value)
    assert (got, type(got)) == (value, type(value))
    assert stored(boundary) == [{"value": form}]


def test_converters_serve_subclasses_and_come_before_or_after_the_known_types(tmp_path):
    class Euros(Money): ...

    converters = {Money: lambda money: Decimal(money.cents) / 100, date: date.toordinal, object: repr}
    with Boundary(tmp_path, POLICIES, converters=converters) as boundary:
        got = refund(boundary, lambda value: value, value=[Euros(150), date(1, 1, 2), 1j, {3}])
    assert type(got[0]) is Euros
    assert stored(boundary) == [{"value": [1.5, 2, "1j", [3]]}]


def test_a_model_that_changes_while_it_waits_runs_as_it_was_judged(tmp_path):
    order, shown = Order(amount="500", items=["book"]), []

    def approver(request):
        order.amount = Decimal(9000)
        order.items.append("piano")
        shown.append(request.arguments)
        return request.approve("user:lead")

    with Boundary(tmp_path, [LIMITED], approver=approver) as boundary:

        @boundary.action("stripe.refund", system="payments")
        async def pay_back(order: Order):
            return order

        assert asyncio.run(pay_back(order)) == Order(amount="500", items=["book"])
    assert shown == stored(boundary) == [{"order": {"amount": 500, "items": ["book"]}}]


@given(
    st.decimals(-(10**30), 10**30)
    | st.integers(-99, 99).map(lambda n: Decimal("99.99") + Decimal(n) / 10**20),
    st.sampled_from([99.99, 0.1, 0, 10000, 2**53 - 1]),
)
@example(Decimal(2**53), 2**53 - 1)
@example(Decimal("1E-400"), 0)
def test_a_limit_compares_any_decimal_exactly(amount, maximum):
    policy = make_policy(POLICIES[0] | {"limit": {"field": "amount", "max": maximum}})
    form = json_form(amount, {})
    assert Decimal(str(form)) == amount
    is_allowed = policy.judge("stripe.refund", {"amount": form})[0] == "allow"
    assert is_allowed == (amount <= Decimal(str(maximum)))


@pytest.mark.parametrize("private", [(), ["order.amount"]])
def test_the_verifier_agrees_on_decimals(tmp_path, private):
    amounts = ["99.99", "99.989999999999999999", "99.990000000000000001", "100.00"]
    with Boundary(tmp_path, [LIMITED], approver=lambda request: request.approve("user:lead")) as boundary:
        for order in [*(Order(amount=amount) for amount in amounts), {"amount": "5.00"}]:
            boundary.call("stripe.refund", dict, {"order": order}, system="payments", private=private)
    assert [receipt["policy"]["decision"] for receipt in receipts_in(tmp_path)] == ["allow"] * 2 + [
        "escalate"
    ] * 3
    assert_verified(tmp_path)


@pytest.mark.parametrize("items", [[], [pydantic.SecretStr("x")]])
def test_a_ledger_whose_writer_took_a_long_decimal_for_text_verifies(tmp_path, monkeypatch, items):
    with monkeypatch.context() as patch, Boundary(tmp_path, [LIMITED], approval_timeout=0) as boundary:
        patch.setattr("agentboundary.receipt.decimals.is_long_decimal_over", lambda *_: None)
        order = {"amount": "1.0000000000000000001e0", "items": items}
        with pytest.raises(ActionBlocked):
            refund(boundary, order=order)
    assert receipts_in(tmp_path)[0]["policy"]["decision"] == "escalate"
    assert_verified(tmp_path)


def test_secret_types_stay_sealed_wherever_they_are(boundary):
    class Login(pydantic.BaseModel):
        word: pydantic.SecretStr
        raw: pydantic.SecretBytes
        spare: set[pydantic.SecretStr]
        dsn: pydantic.PostgresDsn

    login = Login(word="plum-1", raw=b"plum-2", spare={"plum-3"}, dsn="postgres://app:plum-4@db/shop")
    got = refund(boundary, lambda login, body: login, login=login, body=b"password=plum-5x9Q")
    assert got.word.get_secret_value() == "plum-1"
    with pytest.raises(ActionBlocked) as blocked:
        refund(boundary, login=login, other=pydantic.Secret[dict]({"plum-6": object()}))
    assert b"plum" not in files_of(boundary) + str(blocked.value).encode()
    assert stored(boundary)[0]["login"]["spare"][0].startswith("[secret:")


@dataclasses.dataclass
class Locked:
    amount: int

    def __post_init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    ("value", "place", "cause"),
    [
        (Order(amount=1, items=[1, {"at": object()}]), "order.items[1].at", "is of type object"),
        (Order(amount=1, items=[float("inf")]), "order.items[0]", "is not a finite number"),
        ({"amount": Decimal("NaN")}, "order.amount", "is not a finite number"),
        (Decimal("1E+999999999"), "order", "has more than 1000 digits"),
        ({1: 1, "1": 2}, "order", "has two keys"),
        ({pydantic.SecretStr("plum"): 1}, "order", "has a key of type SecretStr"),
        ([10**5000], "order[0]", "has more digits than Python writes"),
        ({"\ud800": 1}, "order", "holds half a surrogate pair"),
        ([Money.__new__(Money)], "order[0]", "raised AttributeError"),
        (Locked(1), "order", "cannot be copied"),
        (threading.Lock(), "order", "is of type lock"),
    ],
)
def test_an_unrecordable_argument_gives_a_blocked_receipt_that_names_it(boundary, value, place, cause):
    guarded = boundary.action("stripe.refund", system="payments")(lambda order, charge: pytest.fail())
    with pytest.raises(ActionBlocked) as blocked:
        guarded(value, "ch_1")
    assert blocked.value.reason.startswith(f"the argument {place} {cause}")
    assert "ignore" not in blocked.value.reason
    assert receipts_in(boundary.path) == [blocked.value.receipt]
    assert notes_of(blocked.value.receipt) == {"argument": place}
    assert stored(boundary) == [{"order": "[unrecordable]", "charge": "ch_1"}]
    assert verify(boundary.path, policies=POLICIES).verdict == "verified"


def test_every_way_to_run_an_action_blocks_it_and_nobody_is_asked(tmp_path):
    with Boundary(tmp_path, POLICIES, approver=pytest.fail) as boundary:
        arguments = {"people": {"ann@example.com": object()}}
        action = boundary.describe("k8s.deploy", arguments, system="k8s", private=["people"])
        for run in (boundary.begin, boundary.judge, lambda action: boundary.submit(action, "key")):
            with pytest.raises(ActionBlocked, match="the argument people is"):
                run(action)
        with pytest.raises(InputError, match="the argument people is"):  # it has run, so it was not blocked
            boundary.record([(action, Outcome())])
        with pytest.raises(ActionBlocked, match="the argument body takes the arguments over 64 MB"):
            refund(boundary, pytest.fail, body="." * 2**26)
    assert endings(tmp_path) == [("blocked", "unrecordable-argument")] * 4
    assert b"ann@" not in files_of(boundary)
    assert_verified(tmp_path)


T = TypeVar("T")


class RunContext(Generic[T]):
    __module__ = "pydantic_ai._run_context"


class InjectedState:
    __module__ = "langgraph.prebuilt.tool_node"


class RunnableConfig(TypedDict):
    __module__ = "langchain_core.runnables.config"


class Context(pydantic.BaseModel):
    """An application's own class, with a name that a framework also uses."""

    account: str


def test_a_frameworks_objects_are_passed_on_and_not_recorded(boundary):
    def tool(
        untyped,
        own: Context,
        state: "Annotated[DefinedLater, InjectedState()]",  # noqa: F821
        typed: RunContext[int],
        config: RunnableConfig | None = None,
    ):
        return untyped, state, typed, config

    passed = {"untyped": RunContext(), "state": {"a": object()}, "typed": object(), "config": {"b": object()}}
    arguments = passed | {"own": Context(account="a1")}
    decorated = boundary.action("stripe.refund", system="payments")(tool)
    for got in (decorated(**arguments), refund(boundary, tool, **arguments)):
        assert list(map(id, got)) == list(map(id, passed.values()))
    assert stored(boundary) == [{"own": {"account": "a1"}}] * 2
