import gzip
import json
import os
import shutil
import time
from hashlib import sha256
from threading import Event

import pytest

from agentboundary import verify
from agentboundary.errors import InputError
from agentboundary.ledger.writer import Ledger
from agentboundary.query import cache as cache_module
from agentboundary.query import cached_database, sources
from agentboundary.query.index import EvidenceIndex
from agentboundary.query.members import members_of
from agentboundary.query.questions import Question
from agentboundary.query.rows import row_of
from agentboundary.receipt.times import instant
from tests.ledger import customers
from tests.query.support import (
    action,
    ask,
    id_of,
    late_success,
    numbers_in,
    refunds,
    settle,
    with_late_outcome,
    write,
)

OVER_500 = "arguments.amount > 500"


def edit(file, old, new):
    """Changes a file in place, and leaves its size and mtime as they were."""
    before, data = file.stat(), file.read_bytes()
    assert old in data and len(old) == len(new)
    with open(file, "r+b") as stream:
        stream.write(data.replace(old, new, 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def cached_text(cache):
    import pyarrow.parquet

    files = [file for file in cache.rglob("*") if file.is_file()]
    tables = [
        pyarrow.parquet.ParquetFile(file).read().to_pylist() for file in files if file.suffix == ".parquet"
    ]
    return str(tables) + str([file.read_bytes() for file in files])


@pytest.mark.parametrize(
    ("arguments", "what"),
    [
        ({"command": "rm -rf /", "description": "tidy"}, "rm -rf /"),
        ({"argv": ["sh", "-c", "a b"]}, "sh -c 'a b'"),
        ({"file_path": "/a/.env", "content": "x"}, "/a/.env"),
        ({"command": "*** Begin Patch\n*** Update File: a.py\n+x\n*** End Patch"}, "a.py"),
        ({"command": f"curl -u [secret:{'0' * 64}:{'0' * 16}]"}, "curl -u [secret]"),
        ({"url": "x" * 400}, "x" * 299 + "…"),
        ({"path": 7}, "order/1"),
        (None, "order/1"),
    ],
)
def test_a_row_says_what_an_action_was(arguments, what):
    target = {"system": "shop", "environment": "prod", "resource_id": "order/1"}
    assert row_of(members_of(action(1, arguments, target=target).draft), arguments).what == what


@pytest.mark.parametrize(
    ("arguments", "what"),
    [
        ({"amount": 5, "a, 100%b": "x: 1"}, 'amount: 5, "a, 100%b": "x: 1"'),
        ({"card": f"[sealed:{'0' * 64}:{'0' * 16}]"}, 'card: "[sealed]"'),
        (dict.fromkeys("abcdefghijk", 1), ", ".join(f"{name}: 1" for name in "abcdefghij") + ", …"),
        ({"text": "é" * 5000}, 'text: "' + "é" * 72 + "…"),
        ([1], ""),
    ],
)
def test_a_row_with_nothing_else_to_say_has_the_arguments_in_brief(arguments, what):
    assert row_of(members_of(action(1, arguments).draft), arguments).what == what


@pytest.mark.parametrize(
    ("status", "code", "outcome"),
    [
        ("failure", "tool-error", "failure"),
        ("failure", "outcome-unknown", "unknown"),
        ("blocked", "outcome-unknown", "unknown"),
        ("failure", "interrupted", "unknown"),
        ("blocked", "interrupted", "blocked"),
    ],
)
def test_an_end_that_nobody_saw_is_no_failure(status, code, outcome):
    draft = action(1, {}, execution={"status": status, "error_code": code}).draft
    assert row_of(members_of(draft)).outcome == outcome


@pytest.mark.usefixtures("either_size")
class TestAnswers:
    def test_no_receipt_drops_out_unsaid(self, tmp_path, cli):
        stored = [{"amount": 900}, {"amount": 5}, {"amount": "900"}, {}, {"amount": 901}, {"amount": 777}]
        entries = [action(number, arguments) for number, arguments in enumerate(stored)]
        ledger = write(tmp_path / "ledger", [*entries, action(6, {"amount": 900})._replace(arguments=None)])
        cli("erase", ledger, id_of(4))
        edit(ledger / "arguments.jsonl", b":777}", b":  7}")
        assert ask(ledger, where=OVER_500) == ([0], {"withheld": 1, "erased": 1, "altered": 1, "error": 2})
        assert ask(ledger, where=OVER_500, undecided=True)[0] == [2, 3, 4, 5, 6]
        assert ask(ledger, where=f"capability == 'other' && {OVER_500}") == ([], {})
        with EvidenceIndex([ledger]) as index:
            shown = [(match.arguments, match.absent) for match in index.ask().matches(3, in_full=True)]
            assert shown == [({}, ""), (None, "erased"), (None, "altered"), (None, "withheld")]
            assert dict(index.ask().counts(["arguments.amount"])) == {
                ("(no arguments)",): 3,
                **{(label,): 1 for label in ("900", '"900"', "5", "(missing)")},
            }
            with pytest.raises(InputError, match="true or false"):
                index.ask(Question(where="arguments.amount"))

    def test_private_values_are_judged_and_never_shown_or_kept(self, tmp_path, cli, cache):
        ann, bob = customers.act(ledger := tmp_path / "ledger", "ann", "bob")
        cli("export", ledger, export := tmp_path / "export.zip", "--arguments")
        question = Question(where="arguments.customer.email != 'bob@example.test' && arguments.amount == 5")
        with EvidenceIndex([ledger]) as index:
            (match,) = index.ask(question).matches(in_full=True)
            assert match.row.receipt_id == ann and "ann@" not in str(match)
            assert index.ask().counts(["arguments.customer.email"]) == [(("[sealed]",), 2)]
        assert "example.test" not in cached_text(cache)
        with EvidenceIndex([export]) as index:
            assert (index.ask(question).total, index.ask(question).undecided) == (0, {"sealed": 2})
            assert index.ask(Question(where="arguments.amount == 5")).total == 2
        with EvidenceIndex([export, ledger]) as index:
            assert (index.ask(question).total, index.ask(question).undecided) == (1, {})
            assert index.find(bob.upper()).arguments["amount"] == 5

    def test_copies_count_once_and_a_changed_copy_stays_in_sight(self, tmp_path, cli):
        ledger = refunds(tmp_path / "ledger", range(0, 40, 2))
        shutil.copytree(ledger, older := tmp_path / "older")
        refunds(ledger, [40])
        cli("export", ledger, export := tmp_path / "export.zip")
        other = refunds(tmp_path / "other", [1, 3])
        receipts = map(json.loads, cli("log", older, "--json").stdout.splitlines())
        (log := tmp_path / "log.json.gz").write_bytes(
            gzip.compress(json.dumps(list(receipts), indent=1).encode())
        )
        paths, everything = [export, older, log, other, ledger], sorted([1, 3, *range(0, 42, 2)])
        for order in (paths, paths[::-1], [tmp_path]):
            assert ask(*order, where="arguments.amount > 0") == (everything, {})
        edit(older / "receipts.jsonl", b"agent:support", b"agent:someone")
        assert ask(older, ledger)[0].count(0) == 2

    def test_a_bare_copy_has_as_many_receipts_as_verify_counts(self, tmp_path):
        lines = (refunds(tmp_path / "ledger", range(3)) / "receipts.jsonl").read_bytes()
        array = json.dumps(list(map(json.loads, lines.splitlines())), indent=1).encode()
        for name, data in {"a.jsonl": lines, "a.json": array, "a.jsonl.gz": gzip.compress(lines)}.items():
            (tmp_path / name).write_bytes(data)
            assert (ask(tmp_path / name)[0], verify(tmp_path / name).receipts) == ([0, 1, 2], 3)
            with EvidenceIndex([tmp_path / name]) as index:
                assert index.ask(Question(records=True)).total == 4

    @pytest.mark.parametrize("few_rows", [0, 100])
    def test_a_late_outcome_is_in_its_actions_row(self, tmp_path, monkeypatch, few_rows):
        monkeypatch.setattr("agentboundary.query.answers._FEW_ROWS", few_rows)
        ledger = with_late_outcome(tmp_path / "ledger")
        shutil.copytree(ledger, copy := tmp_path / "copy")
        assert ask(ledger, copy, patterns={"result": ["re_*"]})[0] == ask(ledger, search="reported")[0] == [1]
        assert ask(ledger, where="receipt.execution.status == 'failure'")[0] == [0, 1]
        with EvidenceIndex([ledger]) as index:
            assert index.ask().counts(["outcome"]) == [(("success",), 1), (("unknown",), 1)]
            row = list(index.ask().matches())[1].row
            assert (row.status, row.outcome, row.result) == ("failure", "success", "re_1")
            assert row.late_outcome.startswith("success, reported at 20") and row == index.find(id_of(1)).row

        # Neither a record's file without its line counts, nor a record in another ledger.
        lines = (copy / "receipts.jsonl").read_text().splitlines(keepends=True)
        (copy / "receipts.jsonl").write_text("".join(lines[:-1]))
        with Ledger(other := tmp_path / "other") as writer:
            writer.append_record("outcome", late_success(json.loads(lines[-2])))
        assert ask(copy, other, exact={"outcome": ["unknown"]})[0] == [0, 1]

    def test_archived_receipts_count_once(self, tmp_path, cli):
        ledger = refunds(tmp_path / "ledger", range(20))
        shutil.copytree(ledger, whole := tmp_path / "whole")
        done = cli("archive", ledger, "--before", "2026-06-01T00:10:00Z", "--to", cold := tmp_path / "cold")
        assert done.returncode == 0 and ask(ledger)[0] == list(range(10, 20))
        assert ask(ledger, cold, whole, where="arguments.amount > 0") == (list(range(20)), {})
        assert "Archived" not in cli("log", ledger, cold).stderr

    def test_filters_pages_and_counts(self, tmp_path):
        actors = ["a%b", "a_b", "a*b", "aXb", "it's\0", "[a]"]
        entries = [
            action(60 * n, {"command": f'echo "É{n}"', "n": n % 2}, actor={"type": "agent", "id": actor})
            for n, actor in enumerate(actors)
        ]
        ledger = write(tmp_path / "ledger", [*entries, action(1, {}, issued_at="1970-01-01T00:00:00Z")])
        with EvidenceIndex([ledger]) as index:

            def found(**question):
                return numbers_in(index.ask(Question(**question)))

            for number, actor in enumerate(actors):
                assert found(exact={"actor": [actor]}) == [60 * number]
                assert found(patterns={"actor": [actor]}) == (
                    [0, 60, 120, 180] if "*" in actor else [60 * number]
                )
            assert found(search='"é3') == found(search="AxB") == found(exact={"what": ['echo "É3"']}) == [180]
            assert found(search="01t02:") == found(search="8000-000000000120") == [120]
            hours = {"since": instant("2026-06-01T02:00:00+01:00"), "until": instant("2026-06-01T03:00:00Z")}
            assert found(**hours) == [60, 120]
            answer, start = index.ask(), instant("2026-06-01T00:00:00Z") // 10**18
            assert numbers_in(answer, offset=1, limit=2, newest_first=True) == [300, 240]
            assert answer.period() == (start, start + 5 * 3600)
            assert answer.timeline(86400) == [(0, "success", 1), (start, "success", 6)]
            by_day = [(("2026-06-01", "0"), 3), (("2026-06-01", "1"), 3), (("1970-01-01", "(missing)"), 1)]
            assert answer.counts(["day", "arguments.n"]) == by_day
            assert answer.counts(["receipt.agent.model", "receipt.tool.version"]) == [
                (("model-1", "(missing)"), 7)
            ]
            assert index.ask(Question(records=True)).total == len(
                (ledger / "receipts.jsonl").read_text().splitlines()
            )

    def test_a_search_finds_any_part_of_what_is_shown(self, tmp_path):
        arguments = {"a": 1e21, "b c": 'x"\n', "d": f"[secret:{'0' * 64}:{'0' * 16}]", "e": "É" * 80}
        with EvidenceIndex([write(tmp_path / "ledger", [action(1, arguments)])]) as index:
            what = index.find(id_of(1)).row.what
            parts = {what[at : at + 3] for at in range(len(what))}
            assert [part for part in parts if not index.ask(Question(search=part)).total] == []

    def test_rows_from_the_index_are_those_from_the_evidence(self, tmp_path, monkeypatch):
        approval = {"approver": {"id": "user:é\0"}, "approved_at": "2026-06-01T00:00:00+02:00"}
        entries = [
            action(0, {"argv": ["a", "😀\n"]}, approval=approval),
            action(1, None),
            action(2, {"path": ""}),
        ]
        monkeypatch.setattr("agentboundary.query.answers._FEW_ROWS", 0)
        with EvidenceIndex([write(tmp_path / "ledger", entries)]) as index:
            expected = [row_of(members_of(one.draft), json.loads(one.arguments)) for one in entries]
            assert [match.row for match in index.ask().matches()] == expected

    def test_a_sample_follows_its_stated_method(self, tmp_path):
        one, two = refunds(tmp_path / "one", range(30)), refunds(tmp_path / "two", range(30, 60))
        ranked = sorted(
            range(11, 60), key=lambda number: sha256(f"Q3 é:{id_of(number)}".encode()).hexdigest()
        )
        for paths in ((one, two), (two, one)):
            assert ask(*paths, where="arguments.amount > 110", sample=(7, "Q3 é"))[0] == sorted(ranked[:7])

    def test_it_catches_up_and_knows_each_line(self, tmp_path):
        ledger = refunds(tmp_path / "ledger", range(25))
        settle()
        with EvidenceIndex([ledger]) as index:
            assert not index.catch_up()
            refunds(ledger, range(25, 45))
            edit(ledger / "receipts.jsonl", id_of(44).encode(), b"x" * 36)
            assert index.catch_up() and numbers_in(index.ask()) == list(range(44))
            lines = (ledger / "receipts.jsonl").read_text().splitlines()
            assert [problem[1] for problem in index.problems] == [len(lines)] and index.unreadable == 1
            for match in index.ask().matches(in_full=True):
                assert json.loads(lines[match.line - 1]) == match.receipt
                assert index.at(match.file, match.line) == match
            assert index.at(match.file, len(lines)) is index.find(id_of(99)) is None
        with EvidenceIndex([ledger]) as index:
            edit(ledger / "arguments.jsonl", b":101}", b":999}")
            with pytest.raises(InputError, match="changed while it was being read"):
                index.find(id_of(1))

    def test_a_verdict_is_about_the_bytes_that_are_shown(self, tmp_path, monkeypatch, cache):
        ledger, freeze = refunds(tmp_path / "ledger", range(20)), sources.freeze

        def freeze_and_forge(*arguments):
            freeze(*arguments)
            edit(ledger / "receipts.jsonl", b"agent:support", b"agent:someone")

        with monkeypatch.context() as patch:
            patch.setattr(sources, "freeze", freeze_and_forge)
            with EvidenceIndex([ledger], verify={}) as index:
                assert index.report.verdict == "verified"
                assert index.ask().counts(["actor"]) == [(("agent:support",), 20)]
                assert index.find(id_of(0)).receipt["actor"]["id"] == "agent:support"
        with EvidenceIndex([ledger], verify={}) as index:
            assert (index.report.verdict, index.find(id_of(0)).row.actor) == ("failed", "agent:someone")
        assert not list(cache.glob("*"))

    def test_each_question_gets_the_error_of_an_index_that_failed(self, tmp_path, monkeypatch):
        def fail(*_):
            raise OSError("No space left")

        monkeypatch.setattr(sources, "files_in", fail)
        with EvidenceIndex([refunds(tmp_path / "ledger", range(2))], verify={}, in_background=True) as index:
            for question in (index.ask, lambda: index.find(id_of(1))):
                with pytest.raises(OSError, match="No space left"):
                    question()

    def test_a_verdict_need_not_wait_for_the_index(self, tmp_path, monkeypatch, cache):
        ledger, files_in, may_load = refunds(tmp_path / "ledger", range(20)), sources.files_in, Event()
        monkeypatch.setattr(sources, "files_in", lambda *given: may_load.wait() and files_in(*given))
        with (
            EvidenceIndex([ledger], verify={}, in_background=True) as index,
            EvidenceIndex([ledger], verify={}, in_background=True) as stopped,
        ):
            verdict = index.report.verdict
            stopped.stop_loading()
            may_load.set()
            assert (verdict, index.ask().total) == ("verified", 20)
            with pytest.raises(InputError, match="closed"):
                stopped.find(id_of(1))
        assert not list(cache.glob("*"))


@pytest.mark.usefixtures("as_large")
class TestCache:
    @pytest.fixture
    def ledger(self, tmp_path, as_large):
        refunds(ledger := tmp_path / "ledger", range(40))
        settle()
        assert ask(ledger, where="arguments.amount == 103") == ([3], {})
        return ledger

    def test_only_new_lines_are_indexed(self, ledger, monkeypatch):
        sizes, extract = [], cached_database.extract

        def counting(*given):
            lines = list(given[-1])
            sizes.extend(map(len, lines))
            return extract(*given[:-1], lines)

        monkeypatch.setattr(cached_database, "extract", counting)
        assert len(ask(ledger)[0]) == 40 and not sizes
        refunds(ledger, [900])
        assert ask(ledger, where=OVER_500) == ([900], {}) and sum(sizes) < 1000

    def test_it_notices_any_change(self, ledger, tmp_path):
        edit(ledger / "arguments.jsonl", b":103}", b":999}")
        edit(ledger / "receipts.jsonl", b"agent:support", b"agent:someone")
        settle()
        assert ask(ledger, where=OVER_500) == ([], {"altered": 1})
        assert ask(ledger, exact={"actor": ["agent:someone"]})[0] == [0]
        shutil.rmtree(ledger)
        assert ask(refunds(ledger, range(50, 90)))[0] == list(range(50, 90))

    def test_it_is_private_and_rebuilt_after_damage(self, ledger, cache):
        assert {path.stat().st_mode & 0o777 for path in (cache, *cache.iterdir())} == {0o700}
        for pattern in ("*.parquet", "contents"):
            for file in cache.rglob(pattern):
                file.write_bytes(bytes(file.stat().st_size))
            assert ask(ledger, where="arguments.amount == 103") == ([3], {})
        with EvidenceIndex([ledger]) as index:
            shutil.rmtree(cache)
            assert index.catch_up() and index.ask().total == 40

    def test_erasing_clears_it_for_each_copy(self, ledger, cache, cli, tmp_path):
        cli("export", ledger, tmp_path / "export.zip", "--arguments")
        assert ask(tmp_path / "export.zip")[0] and cached_text(cache).count('"amount":103') == 2
        assert cli("erase", ledger, id_of(3)).returncode == 0
        assert '"amount":103' not in cached_text(cache)
        assert ask(ledger, where="arguments.amount == 103") == ([], {"erased": 1})
        assert '"amount":103' not in cached_text(cache)

    @pytest.mark.parametrize("options", [[], ["--no-verify"]])
    def test_an_erasure_by_another_user_goes_at_any_next_question(
        self, ledger, cache, cli, tmp_path, options
    ):
        cli("erase", ledger, id_of(3), env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "theirs")})
        assert cli("log", refunds(tmp_path / "other", [50]), *options).returncode == 0
        assert '"amount":103' not in cached_text(cache)

    def test_a_temporary_index_lasts_as_long_as_its_process(self, ledger, cache):
        kept = set(cache.iterdir())
        with EvidenceIndex([ledger], use_cache=False) as index:
            own = set(cache.iterdir()) - kept
            abandoned = shutil.copytree(min(own), cache / "of-a-killed-process")
            for entry in (*own, abandoned):
                os.utime(entry, (0, time.time() - (100 if entry == abandoned else 10**6)))
            cache_module.sweep()
            assert index.ask().total == 40 and not abandoned.exists()
        assert set(cache.iterdir()) == kept

    def test_its_size_is_bounded(self, ledger, cache, tmp_path, monkeypatch):
        def size():
            return sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())

        monkeypatch.setattr(cache_module, "MAX_BYTES", limit := size() * 3 // 2)
        assert len(ask(refunds(tmp_path / "other", range(50, 90)))[0]) == 40
        assert size() <= limit and '"amount":150' in cached_text(cache)

    def test_questions_need_no_place_for_it(self, ledger, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_CACHE_HOME", str(ledger / "checkpoint"))
        assert ask(ledger, where="arguments.amount == 103") == ([3], {})
