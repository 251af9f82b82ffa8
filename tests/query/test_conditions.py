"""A condition gives the rows that the policies' evaluator gives, however much of it SQL settles."""

import json
import random

import pytest

from agentboundary.policy.selection import Selection
from agentboundary.query.index import EvidenceIndex
from agentboundary.query.questions import Question
from agentboundary.receipt.parsing import parse_arguments
from tests.query.support import action, numbers_in, refunds, write

TEXTS = [
    "",
    "500",
    "a",
    "A",
    "ab",
    "a\nb",
    "a\0b",
    "é",
    "😀",
    "\uffff",
    "true",
    "null",
    "it's",
    '"',
    "\\",
    "%",
    "nan",
]
NUMBERS = [0, 1, -1, 500, 501, 500.5, 0.1, 1e-7, 1e20, 1e300, 2**53 - 1]
VALUES = [*TEXTS, *NUMBERS, True, False, None, [], [500], ["a"], {}, 2**53 + 1]
NAMES = ["a", "b", "0", "x y", "x.y"]
PATHS = [
    *["arguments.a", "arguments.b", "arguments['a']", "arguments.a.b", "arguments['0']", "arguments.a['0']"]
    * 3,
    *[
        "arguments['x y']",
        "arguments['x.y']",
        "arguments.a[0]",
        "arguments",
        "capability",
        "receipt.actor.id",
    ],
    *["receipt.target.resource_id", "receipt.execution.error_code", "receipt.approval.approver.id"],
    *["receipt.approval", "receipt.agent.model", "receipt['actor.id']", "receipt.tool.version"],
]


def some_arguments(chance, depth=0):
    if chance.random() < (0.05, 0.7, 1)[depth]:
        return chance.choice(VALUES)
    names = [name for name in NAMES if chance.random() < 0.7] + ["A"] * (chance.random() < 0.1)
    return {name: some_arguments(chance, depth + 1) for name in names}


def some_action(chance, number):
    def maybe(name, value):
        return {name: value} if chance.random() < 0.6 else {}

    text, moment = (lambda: chance.choice(TEXTS[1:])), "2026-06-01T00:00:00Z"
    entry = action(
        number,
        some_arguments(chance),
        actor={"type": "agent", "id": text()},
        tool={"name": "shop", "capability": text()},
        target={"system": "shop", "environment": "prod"} | maybe("resource_id", chance.choice(TEXTS)),
        execution={"status": "failure", "completed_at": moment} | maybe("error_code", chance.choice(TEXTS)),
        **maybe("approval", {"approver": {"id": text()}, "approved_at": moment}),
    )
    return entry._replace(arguments=None) if chance.random() < 0.1 else entry


def some_condition(chance, depth=0):
    def literal(values=(*TEXTS, *NUMBERS, *NUMBERS, True, False, None, 2**53 + 1)):
        return json.dumps(chance.choice(values), ensure_ascii=False)

    if depth < 3 and chance.random() < 0.5:
        left, right = (some_condition(chance, depth + 1) for _ in range(2))
        return chance.choice([f"({left} && {right})", f"({left} || {right})", f"!({left})"])
    path, operator = chance.choice(PATHS), chance.choice(["==", "!=", "<", "<=", ">", ">="])
    patterns = ["^a", "a.b", "b$", r"\d+", "(?i)É", "^.$", ""]
    return chance.choice(
        [
            f"{path} {operator} {literal()}",
            f"{literal()} {operator} {path}",
            f"{path} in [{literal()}, {literal()}]",
            f"{path}.{chance.choice(['startsWith', 'endsWith', 'contains'])}({literal(TEXTS)})",
            f"{path}.matches({literal(patterns)})",
            f"has({path})" if "." in path and path[-1] != "]" else f"has({path}.b)",
            f"!{path}",
            f"size({path}) > 1",
        ]
    )


def test_sql_agrees_with_the_evaluator(tmp_path, as_large, monkeypatch):
    monkeypatch.setattr("agentboundary.query.cached_database.BLOCK_BYTES", 2**16)
    chance = random.Random(18)
    entries = [some_action(chance, number) for number in range(200)]
    kinds = set()
    with EvidenceIndex([write(tmp_path / "ledger", entries)]) as index:
        for _ in range(120):
            selection = Selection(where := some_condition(chance))
            expected = [
                selection.judge(one.draft, one.arguments and {"arguments": parse_arguments(one.arguments)})
                for one in entries
            ]
            kinds.update(expected)
            answer = index.ask(Question(where=where))
            assert numbers_in(answer) == [n for n, result in enumerate(expected) if result == "true"], where
            counts = {"withheld": expected.count("absent"), "error": expected.count("error")}
            assert answer.undecided == {reason: count for reason, count in counts.items() if count}, where
    assert kinds == {"true", "false", "absent", "error"}


def test_a_usual_condition_is_settled_in_sql(tmp_path, as_large, monkeypatch):
    with EvidenceIndex([refunds(tmp_path / "ledger", range(30))]) as index:
        monkeypatch.setattr(Selection, "judge", lambda *_: pytest.fail("the evaluator was needed"))
        where = "capability.startsWith('shop.') && arguments.amount > 127 && !has(receipt.approval)"
        assert numbers_in(index.ask(Question(where=where))) == [28, 29]
