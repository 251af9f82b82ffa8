import csv
import io
import json
import random
import subprocess
import sys
from itertools import product

import openpyxl
import pyarrow.parquet
import pytest
from click.testing import CliRunner

from agentboundary.cli import main
from agentboundary.cli.commands import _log
from agentboundary.query import listing, table_files
from agentboundary.query.tables import Table
from agentboundary.tlog.signing import SigningKey
from tests.query.support import action, id_of, refunds, with_late_outcome, write

EARLIER_COLUMNS = (
    "time,receipt_id,actor,capability,decision,status,error_code,approver,resource,system,environment,tool,policy,"
    "policy_version,answers,note,on_behalf_of,trace_id,result,result_hash,result_error,argument,"
)
TEXTS = [
    "=1+1",
    "@SUM(A1)",
    "007",
    "12345678901234567890123",
    "1e5",
    "a\x1b[2J\0\u202e",
    "a\nb",
    "<r>&<t></r>",
    " é😀 ",
]
APPROVAL = {"approver": {"id": "user:ana"}, "approved_at": "2026-05-31T23:59:00Z"}


def run_python(script, *arguments):
    """Runs the command after some lines of Python."""
    command = [sys.executable, "-c", f"import sys\n{script}\nfrom agentboundary.cli import main; main()"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def test_text_stays_text_in_each_format(tmp_path, cli):
    entries = [
        action(
            n, {"note": text}, actor={"type": "agent", "id": text}, approval=APPROVAL | {"context": str(n)}
        )
        for n, text in enumerate(TEXTS)
    ]
    ledger, stored = write(tmp_path / "ledger", entries), [{"note": text} for text in TEXTS]
    for name in ("out.csv", "out.xlsx", "out.parquet", "out.jsonl", "out.txt"):
        assert cli("log", ledger, "--arguments", "-o", tmp_path / name).returncode == 0
        assert (tmp_path / name).stat().st_mode & 0o077 == 0

    parquet = pyarrow.parquet.ParquetFile(tmp_path / "out.parquet")
    assert b"Verified: 9 receipts" in parquet.metadata.metadata[b"agentboundary"]
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    header, *cells = book["Answer"].values
    assert {cell.data_type for cell in book["Answer"]["C"]} == {"s"}
    assert "Verified: 9 receipts" in str(list(book["About"].values))
    text = (tmp_path / "out.csv").read_text()
    assert text.startswith(EARLIER_COLUMNS)
    spelt = [one.replace("\x1b[2J\0\u202e", r"\x1b[2J\x00\u202e") for one in TEXTS]
    for rows, actors in (
        (parquet.read().to_pylist(), TEXTS),
        ([dict(zip(header, row, strict=True)) for row in cells], spelt),
        (list(csv.DictReader(io.StringIO(text))), ["'=1+1", "'@SUM(A1)", *spelt[2:6], r"a\nb", *spelt[7:]]),
    ):
        assert [row["actor"] for row in rows] == actors
        assert [json.loads(row["arguments"]) for row in rows] == stored
        assert {(row["approver"], row["approved_at"]) for row in rows} == {
            ("user:ana", "2026-05-31T23:59:00Z")
        }
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [
        one.draft | {"arguments": a} for one, a in zip(entries, stored, strict=True)
    ]
    assert all(map(str.isprintable, [*lines, *(tmp_path / "out.txt").read_text().split("\n")]))


def test_excels_limits_lose_nothing_unsaid(monkeypatch):
    monkeypatch.setattr(table_files, "ROWS_PER_SHEET", 2)
    rows = [["x" * 32767], ["😀" * 20000], ["3"], ["4"]]
    said = table_files.write_workbook(Table(["a"], rows), list, output := io.BytesIO())
    book = openpyxl.load_workbook(output)
    assert (
        book.sheetnames == ["Answer", "Answer 2", "About"] and "2 sheets" in said[0] and "1 cell" in said[1]
    )
    assert list(book["Answer"].values) == [("a",), ("x" * 32767,), ("😀" * 16380 + "… [cut]",)]
    assert list(book["Answer 2"].values) == [("a",), ("3",), ("4",)]


def test_an_empty_answer_is_a_file_with_its_columns():
    table_files.write_parquet(Table(['a "b"', "count"], [], ["count"]), list, output := io.BytesIO())
    table = pyarrow.parquet.read_table(output)
    assert (table.column_names, table.num_rows) == (['a "b"', "count"], 0)


def test_it_says_whether_it_verified_and_what_it_could_not_judge(tmp_path, cli):
    ledger = write(tmp_path / "ledger", [action(0, {"amount": 900}), action(1, {"command": "rm -rf /"})])
    done = cli("log", ledger, "--where", "arguments.amount > 500", "--sample", 5, "--seed", "q3")
    assert id_of(0) in done.stdout and id_of(1) not in done.stdout
    for words in ("could not be evaluated on 1 receipt", 'SHA-256 of "q3:"', "Verified: 2 receipts"):
        assert words in done.stderr
    assert cli("log", ledger).stdout.endswith("rm -rf /\n")
    assert json.loads(cli("log", ledger, "--count-by", "month", "--json").stdout) == {
        "month": "2026-06",
        "count": 2,
    }
    assert cli("log", ledger, "--no-verify").stderr.startswith("Not verified: ")
    other = SigningKey(bytes(32)).verifier
    assert cli("log", ledger, "--key", other).returncode == 1
    (file := ledger / "receipts.jsonl").write_text(
        file.read_text().replace("agent:support", "agent:other", 1)
    )
    unasked, asked = cli("log", ledger), cli("log", ledger, "--verify")
    assert (unasked.returncode, asked.returncode) == (0, 1) and "Not verified (failed)" in unasked.stderr


def test_mistakes_are_named_and_nothing_is_overwritten(tmp_path, cli):
    ledger = refunds(tmp_path / "ledger", range(2))
    cli("export", ledger, tmp_path / "first.zip")
    for words, options in {
        "not valid CEL at character 1": ["--where", "amount > 5"],
        "cannot count by 'colour'": ["--count-by", "colour"],
        "needs --output": ["--format", "xlsx"],
        "into the input": ["-o", ledger / "receipts.jsonl"],
        "is an archive": ["-o", tmp_path / "first.zip"],
        "not valid Unicode": ["--search", "\udcff"],
    }.items():
        done = cli("log", ledger, *options)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("has_extra", [True, False])
def test_large_evidence(tmp_path, cache, has_extra):
    ledger = write(tmp_path / "ledger", [action(n, {"amount": n, "pad": "x" * 115_000}) for n in range(300)])
    script = "" if has_extra else "sys.modules['duckdb'] = sys.modules['xlsxwriter'] = None"

    def log(*options):
        done = run_python(script, "log", ledger, *options)
        return [line.split()[1] for line in done.stdout.splitlines()[1:]], done.stderr

    assert log("--last", 2)[0] == [id_of(298), id_of(299)] and not cache.exists()
    ids, said = log("--where", "arguments.amount == 7")
    assert (ids, "Not verified" in said, "[query]" in said) == ([id_of(7)], True, not has_extra)
    assert bool(list(cache.glob("*/*.parquet"))) == has_extra
    ids, said = log("--where", "arguments.amount == 7", "--verify")
    assert (ids, "Verified: 300 receipts" in said) == ([id_of(7)], True)
    assert has_extra or "[query]" in log("-o", tmp_path / "out.xlsx")[1]


def test_a_plain_listing_needs_no_index_and_says_what_one_would(tmp_path, monkeypatch):
    def log(*options):
        done = CliRunner().invoke(main, ["log", *map(str, options), "--no-verify"], catch_exceptions=False)
        return done.exit_code, done.stdout, done.stderr

    monkeypatch.setattr(listing, "_BLOCK_BYTES", 2000)
    chance = random.Random(18)
    target = {"system": "shop", "environment": "prod"}
    entries = [
        action(
            number,
            {chance.choice(["command", "amount"]): chance.choice(TEXTS)},
            actor={"type": "agent", "id": ["bx", "b.\n", "ax1", "a?[1]"][number % 4]},
            target=target | chance.choice([{}, {"resource_id": "order/1"}]),
        )
        for number in range(20)
    ]
    ledger = write(tmp_path / "ledger", entries)
    files = {file: file.read_bytes() for file in (ledger / "receipts.jsonl", ledger / "arguments.jsonl")}
    odd = ["--actor", "a?[1]", "--actor", "b.*", "--decision", "allow"]
    damages = [
        lambda lines: lines,
        lambda lines: lines[:5] + lines[7:],
        lambda lines: lines[::-1],
        lambda lines: [*lines[:9], b"\n", b"[1]\n", lines[3], *lines[9:], lines[1][:30]],
        lambda lines: [b"\xef\xbb\xbf", *(line.replace(b"\n", b"\r\n") for line in lines)],
        lambda lines: [line.replace(b"007", b"008") for line in lines],
    ]
    for (file, data), damage in product(files.items(), damages):
        file.write_bytes(b"".join(damage(data.splitlines(keepends=True))))
        for options in ([], ["--json"], ["--format", "csv", "--records"], [*odd, "--json"], odd):
            indexed = log(ledger, *options, "--search", "-")  # which every id has
            with monkeypatch.context() as patch:
                patch.delattr(_log, "EvidenceIndex")
                assert log(ledger, *options, "--no-cache") == indexed and id_of(19) in indexed[1]
                assert ("ax1" in indexed[1]) == (odd[0] not in options)
        file.write_bytes(data)


def test_a_late_outcome_is_shown_in_each_format(tmp_path, cli):
    ledger = with_late_outcome(tmp_path / "ledger")
    assert "success, reported at" in cli("log", ledger, "--no-verify").stdout
    done = cli("log", ledger, "--result", "re_1", "--json")
    assert json.loads(done.stdout)["execution"]["error_code"] == "interrupted"
    assert f"{id_of(1)} ended as success" in done.stderr


def test_small_evidence_loads_nothing_heavy_and_leaves_nothing(tmp_path, cache):
    script = (
        "import atexit; atexit.register(lambda: print({'duckdb', 'xlsxwriter', 'rich'} & set(sys.modules)))"
    )
    done = run_python(
        script, "log", refunds(tmp_path / "ledger", range(3)), "--where", "arguments.amount > 1"
    )
    assert done.stdout.endswith("set()\n") and not cache.exists()
