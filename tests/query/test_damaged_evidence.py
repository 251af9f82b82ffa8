"""Each way of answering is compared with a slow reading of the same files by the standard library."""

import json
import random
from hashlib import sha256

import pytest
import rfc8785

from agentboundary import validate_receipt
from agentboundary.query import index as index_module
from agentboundary.query.index import EvidenceIndex
from agentboundary.query.listing import Listing
from agentboundary.query.members import members_of
from agentboundary.query.questions import Question
from agentboundary.query.rows import row_of
from tests.query.support import action, write

BOM = b"\xef\xbb\xbf"
VALUES = [7, 900, 0.5, 1e21, "900", "é 😀", 'a"b', None, {"n": 1, "N": 2}, [1, {"b": 2}]]
REPEATED = [
    b'"actor":7',
    b'"actor":{"id":"first","type":"human","display_name":"x [ab:on_behalf_of=y]"}',
    b'"version":1e999',
    b'"version":' + b"9" * 5000,
    b'"arguments":{"amount":901}',
    b'"receipt_id":"x"',
]
DAMAGES = [
    lambda line, chance: BOM + line,
    lambda line, chance: line[:-1] + b"\r\n",
    lambda line, chance: b"\n \t" + line + b"\r\n",
    lambda line, chance: line[: chance.randrange(len(line))] + b"\n",
    lambda line, chance: line + line,
    lambda line, chance: b"",
    lambda line, chance: b"{" + chance.choice(REPEATED) + b"," + line[1:],
    lambda line, chance: line.rstrip()[:-1] + b"," + chance.choice(REPEATED) + b"}\n",
    lambda line, chance: line.replace(b'{"amount"', b'{"amount":5,"amount"'),
    lambda line, chance: line.replace(b"o", chance.choice([b"\\u006f", b"\xff", b"\\ud800", b"0"]), 3),
    lambda line, chance: line.replace(b'":', b'": ').replace(b"900", b"9e2"),
    lambda line, chance: line.replace(b"v0.2-alpha", b"v0.1"),
    lambda line, chance: line.replace(b"900", b"901"),
]


def varied_action(number, chance):
    moment = "2026-06-01T00:00:00Z"
    members = [
        {"target": {"system": "shop", "environment": "dev", "resource_id": chance.choice(["", "order/1"])}},
        {"actor": {"type": "agent", "id": "a", "display_name": "A [ab:on_behalf_of=ann]"}},
        {"approval": {"approver": {"id": "user:bo"}, "approved_at": moment}},
        {"execution": {"status": "failure", "completed_at": moment, "result_ref": "r [ab:trace_id=t]"}},
    ]
    chosen = {name: value for one in chance.sample(members, 2) for name, value in one.items()}
    return action(number, {"amount": chance.choice(VALUES), chance.choice(["path", "n"]): "/a"}, **chosen)


def values_in(file, **options):
    for number, line in enumerate(file.read_bytes().split(b"\n"), 1):
        try:
            value = json.loads(
                line.removeprefix(BOM).decode(), parse_int=lambda digits: float(digits[:20]), **options
            )
            rfc8785.dumps(value)
        except ValueError:
            continue
        yield number, value


def without_repeats(members):
    if len(dict(members)) < len(members):
        raise ValueError("a name is repeated")
    return dict(members)


def expected_of(ledger):
    """The line, receipt and arguments of each receipt. Arguments are None unless they have its hash."""
    stored = {
        (line.get("receipt_id"), sha256(text := rfc8785.dumps(line.get("arguments"))).hexdigest()): text
        for _, line in values_in(ledger / "arguments.jsonl", object_pairs_hook=without_repeats)
    }
    return [
        (number, receipt, json.loads(stored.get((receipt["receipt_id"], receipt["arguments_hash"]), "null")))
        for number, receipt in values_in(ledger / "receipts.jsonl")
        if not validate_receipt(receipt)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_answering_agrees(seed, tmp_path, as_large, monkeypatch):
    monkeypatch.setattr("agentboundary.query.cached_database.BLOCK_BYTES", 40_000)
    monkeypatch.setattr("agentboundary.query.answers._FEW_ROWS", 0)
    chance = random.Random(seed)
    ledger = write(tmp_path / "ledger", [varied_action(number, chance) for number in range(150)])
    with EvidenceIndex([ledger]):
        pass  # so that the cache has something to be wrong about
    for file in (ledger / "receipts.jsonl", ledger / "arguments.jsonl"):
        lines = file.read_bytes().splitlines(keepends=True)
        lines[70:] = [
            chance.choice(DAMAGES)(line, chance) if chance.random() < 0.6 else line for line in lines[70:]
        ]
        file.write_bytes(b"".join(lines))
    expected = expected_of(ledger)
    rows = [(line, row_of(members_of(receipt), arguments)) for line, receipt, arguments in expected]
    amounts = [(line, arguments and arguments["amount"]) for line, _, arguments in expected]
    large = [line for line, amount in amounts if type(amount) in (int, float) and amount > 500]

    said = []
    for small_bytes, options in [
        (0, {}),
        (0, {}),
        (0, {"use_cache": False}),
        (0, {"verify": {}}),
        (2**30, {}),
    ]:
        monkeypatch.setattr(index_module, "SMALL_BYTES", small_bytes)
        with EvidenceIndex([ledger], **options) as index:
            everything = index.ask(Question(records=True))
            assert [
                (one.line, one.receipt, one.arguments) for one in everything.matches(in_full=True)
            ] == expected
            assert [(one.line, one.row) for one in everything.matches()] == rows
            answer = index.ask(Question(where="arguments.amount > 500"))
            assert [one.line for one in answer.matches()] == large
            found = [one.line for one in index.ask(Question(search="É 😀")).matches()]
            assert found == [line for line, amount in amounts if amount == "é 😀"]
            said.append((index.unreadable, index.problems[-1], answer.undecided))
    assert said == said[:1] * len(said)

    with EvidenceIndex([ledger]) as index:
        listing = Listing(index.ledgers[0], [], Question(records=True))
        assert [(one.line, one.row) for one in listing.matches()] == rows
        assert listing.unreadable == index.unreadable
        assert list(listing.receipts()) == [receipt for _, receipt, _ in expected]
