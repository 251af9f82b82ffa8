import gzip
import io
import json
import random
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import InputError, compute_arguments_hash, verify
from agentboundary.receipt.canonical import canonical_json
from tests.receipt.samples import (
    APPROVAL,
    ARGUMENTS,
    POLICY,
    arguments_lines,
    edited,
    json_lines,
    json_values,
    make_chain,
    make_receipt,
    rehashed,
)

CHAIN = make_chain(5, {1: {"actor.display_name": 'line\u2028break \u0085 "é" {😀]\\'}})
LINES = json_lines(CHAIN)
PRETTY = json.dumps(CHAIN, indent=2).encode()


@pytest.fixture
def check(tmp_path):
    def run(log, arguments=None, **options):
        (tmp_path / "log").write_bytes(log if isinstance(log, bytes) else json_lines(log))
        if arguments is not None:
            (tmp_path / "arguments").write_bytes(arguments)
            options["arguments"] = tmp_path / "arguments"
        return verify(tmp_path / "log", **options)

    return run


def places(report):
    return [(finding.code, finding.line) for finding in report.findings]


FORMS = {
    "lines": LINES,
    "canonical": b"".join(canonical_json(receipt) + b"\n" for receipt in CHAIN),
    "escaped": "\n".join(map(json.dumps, CHAIN)).replace('\\"é', "\\u0022é").encode(),
    "quote escapes": LINES.replace(b' \\"', b" \\u0022"),
    "bom": b"\xef\xbb\xbf" + LINES,
    "joined files with a bom each": LINES.replace(b"\n", b"\n\xef\xbb\xbf"),
    "crlf": LINES.replace(b"\n", b"\r\n"),
    "cr": LINES.replace(b"\n", b"\r"),
    "blank lines": b"\n" + LINES.replace(b"\n", b"\n \t\n\n"),
    "no final newline": LINES.rstrip(),
    "reversed": json_lines(dict(reversed(receipt.items())) for receipt in reversed(CHAIN)),
    "array": json.dumps(CHAIN).encode(),
    "pretty array": b"\xef\xbb\xbf" + PRETTY.replace(b"\n", b"\r\n"),
    "pretty receipts": "\n".join(json.dumps(receipt, indent=1) for receipt in CHAIN).encode(),
    "gzip": gzip.compress(LINES),
    "gzip in parts": gzip.compress(LINES[:99]) + gzip.compress(LINES[99:]),
    "gzip array": gzip.compress(PRETTY),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(form, check, monkeypatch):
    report = check(FORMS[form])
    assert (report.verdict, report.receipts, report.level, report.findings) == ("consistent", 5, 2, [])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FORMS[form])))
    assert verify("-") == report


def test_a_folder_is_one_log_whatever_the_order_of_its_files(tmp_path):
    (tmp_path / "older").mkdir()
    (tmp_path / "a.jsonl").write_bytes(json_lines(CHAIN[3:]))
    (tmp_path / "b.json").write_text(json.dumps(CHAIN[2], indent=2))
    (tmp_path / "older/c.jsonl.1.gz").write_bytes(gzip.compress(json_lines(CHAIN[:2])))
    (tmp_path / "notes.txt").write_text("for the auditor")
    (tmp_path / "args.jsonl").write_bytes(arguments_lines(CHAIN))
    report = verify([tmp_path, tmp_path / "a.jsonl"], arguments=tmp_path / "args.jsonl", policies=[POLICY])
    (tmp_path / "args.jsonl").rename(tmp_path / "arguments.jsonl")
    assert verify(tmp_path, policies=[POLICY]) == report
    assert (report.verdict, report.receipts, report.level) == ("consistent", 5, 4)
    assert [(f.code, f.file) for f in report.findings] == [("FILE_SKIPPED", str(tmp_path / "notes.txt"))]


@pytest.mark.parametrize(
    ("log", "code", "line", "words"),
    [
        (CHAIN[:2] + CHAIN[3:], "LEVEL_4_BROKEN_CHAIN", 3, "deleted"),
        (CHAIN[1:], "LEVEL_4_BROKEN_CHAIN", 1, "deleted"),
        (
            [edited(CHAIN[0], {"actor.id": "x"}), *CHAIN[1:]],
            "LEVEL_3_RECEIPT_HASH_MISMATCH",
            1,
            "edited after",
        ),
        (
            [rehashed(CHAIN[0], {"actor.id": "x"}), *CHAIN[1:]],
            "LEVEL_4_BROKEN_CHAIN",
            2,
            "edited and rehashed",
        ),
        ([edited(CHAIN[0], {"actor.type": "x"}), *CHAIN[1:]], "SCHEMA_INVALID", 1, "actor.type"),
        ([*CHAIN, CHAIN[2]], "LEVEL_4_RECEIPT_ID_REPLAY", 6, "second copy of one receipt. See line 3"),
        (
            [*CHAIN, make_receipt({"receipt_id": CHAIN[2]["receipt_id"].upper()})],
            "LEVEL_4_RECEIPT_ID_REPLAY",
            6,
            "own",
        ),
        ([*CHAIN, make_receipt(number=9, prior=CHAIN[1])], "CHAIN_FORK", 2, "forks"),
        (
            make_chain(4, {n: {"approval": APPROVAL} for n in (0, 3)}),
            "LEVEL_4_APPROVAL_REPLAY",
            4,
            "See line 1",
        ),
        (LINES[:-30], "TORN_LAST_LINE", 5, "mid-record"),
        (LINES + b"\0" * 9, "TORN_LAST_LINE", 6, "mid-record"),
        (LINES + b"oops", "INVALID_JSON", 6, "column 1"),
        (b"[INFO] started\n" + LINES, "INVALID_JSON", 1, "column 2"),
        (b'{"version": "agentbo\n' + LINES, "INVALID_JSON", 1, "Unterminated"),
        (b"\n\n[1]\n" + LINES, "SCHEMA_INVALID", 3, "JSON object"),
        (b'"\xff"\n' + LINES, "INVALID_JSON", 1, "UTF-8"),
        (b'{"a":' * 100_000 + b"\n" + LINES, "INVALID_JSON", 1, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_damage_reads_differently(log, code, line, words, check):
    report = check(log)
    assert places(report) == [(code, line)]
    assert words in report.findings[0].message
    assert report.verdict == {"CHAIN_FORK": "consistent", "TORN_LAST_LINE": "incomplete"}.get(code, "failed")


@pytest.mark.parametrize("form", ["canonical", "lines"])
@pytest.mark.parametrize("repeat", [b'"policy":{"id":0},', b'"version":"",'])
def test_a_repeated_name_is_refused_on_the_fast_path(form, repeat, check):
    last = FORMS[form].splitlines()[-1]
    log = FORMS[form].replace(last, b"{" + repeat + last[1:])
    assert places(check(log)) == [("INVALID_JSON", 5)]
    nested = FORMS[form].replace(last, last.replace(b'"decision"', b'"decision":"deny","decision"'))
    assert places(check(nested)) == [("INVALID_JSON", 5)]


@pytest.mark.parametrize("form", ["lines", "pretty array", "array", "gzip", "gzip array"])
def test_a_copy_cut_anywhere_is_incomplete_and_no_alarm(form, check):
    whole = FORMS[form]
    for size in [*range(10, len(whole), 7), *range(len(whole) - 12, len(whole))]:
        ends_a_line = form == "lines" and b"\n" in whole[size - 1 : size + 1]
        report = check(whole[:size])
        assert report.verdict == ("consistent" if ends_a_line else "incomplete"), (size, report)
        assert report.counts.get("TORN_LAST_LINE", 1) == 1


@pytest.mark.parametrize("damage", [b'"prod" x', b'"prod', b'{"prod"', b'"prod", "environment": "prod"'])
def test_one_bad_receipt_in_an_array_leaves_the_rest_checked(damage, check):
    backward = json.dumps(CHAIN[::-1], indent=2).encode().replace(b'"prod"', damage, 1)
    report = check(backward)
    assert (report.receipts, report.counts) == (5, {"INVALID_JSON": 1})
    assert 2 <= report.findings[0].line <= backward.count(b"\n") // 5 + 2


@pytest.mark.parametrize(
    "log", [PRETTY.replace(b"},\n  {", b"}\n  {", 1), PRETTY[:-2] + b",]", PRETTY + b"]"]
)
def test_the_punctuation_of_an_array_is_checked(log, check):
    assert check(log).counts == {"INVALID_JSON": 1}


@pytest.mark.parametrize("log", [b"", b"\n\n", b"[]", gzip.compress(b"", mtime=0)])
def test_empty_input_proves_nothing(log, check):
    report = check(log)
    assert (report.verdict, report.level, report.receipts, bool(report)) == ("incomplete", 0, 0, False)


def test_the_level_is_what_the_input_can_show(check):
    stored = arguments_lines(CHAIN[::-1])
    reports = [
        check(CHAIN, policies=[POLICY], level=3),
        check(CHAIN, arguments_lines(CHAIN[1:]), policies=[POLICY]),
        check(CHAIN, stored, level=4),
        check(CHAIN, stored, policies=[POLICY], level=4),
    ]
    assert [(r.verdict, r.level, len(r.not_checked)) for r in reports] == [
        ("incomplete", 2, 2),
        ("incomplete", 2, 2),
        ("incomplete", 3, 1),
        ("consistent", 4, 0),
    ]
    assert "(1 receipt)" in reports[1].not_checked[0]


@given(arguments=json_values | st.just(2**64))
def test_any_arguments_verify_however_they_are_spelt(arguments, check):
    receipt = make_receipt({"arguments_hash": compute_arguments_hash(arguments)})
    canonical = canonical_json({"receipt_id": receipt["receipt_id"].upper(), "arguments": arguments})
    assert (
        check([receipt], canonical).level
        == check([receipt], arguments_lines([receipt], arguments)).level
        == 3
    )


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        (arguments_lines(CHAIN[:1], {"amount_cents": 1}), "LEVEL_3_ARGUMENTS_HASH_MISMATCH"),
        (arguments_lines(CHAIN[:1]).replace(b'"charge"', b'"charge": 1, "charge"'), "INVALID_JSON"),
        (b'{"arguments": {}}\n', "SCHEMA_INVALID"),
    ],
)
def test_a_bad_arguments_record_cannot_hide_beside_a_good_one(extra, code, check):
    for stored in (arguments_lines(CHAIN) + extra, extra + arguments_lines(CHAIN)):
        report = check(CHAIN, stored)
        assert (report.counts, report.level) == ({code: 1}, 2)


def test_many_bad_lines_give_a_short_report(check):
    report = check(b"oops\n{}\n" * 30_000 + LINES)
    assert report.counts == {"INVALID_JSON": 30_000, "SCHEMA_INVALID": 30_000}
    assert [finding.line for finding in report.findings] == list(range(1, 41))


def test_a_line_past_the_limit_is_skipped_and_the_rest_is_checked(check):
    report = check(json_lines(CHAIN[:2]) + b"x" * 70 * 2**20 + b"\n" + json_lines(CHAIN[2:]) + b"oops\n")
    assert places(report) == [("INVALID_JSON", 3), ("INVALID_JSON", 7)]
    assert "limit of 64 MiB" in report.findings[0].message


@pytest.mark.parametrize(
    "form",
    [json_lines, lambda log: json_lines(log)[:-1], lambda log: json.dumps(log, indent=1).encode()],
    ids=["lines", "no last line end", "array"],
)
def test_a_record_just_past_the_limit_fails_in_any_form_and_is_not_taken_for_the_end(form, check):
    huge = {"text": "x" * 66 * 2**20}
    report = check(form([CHAIN[0], huge, edited(CHAIN[1], {"actor.id": "other"}), huge]))
    assert sum("limit of 64 MiB" in finding.message for finding in report.findings) == 2
    assert report.counts["LEVEL_3_RECEIPT_HASH_MISMATCH"] == 1


def test_zero_bytes_after_an_element_are_a_torn_end_only_if_nothing_follows(check):
    end = PRETTY.index(b",\n  {")
    assert check(PRETTY[:end] + bytes(9)).counts == {"TORN_LAST_LINE": 1}
    assert check(PRETTY[:end] + bytes(9) + PRETTY[end:]).verdict == "failed"


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (LINES.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(LINES)[:-8] + b"\0" * 8, "damaged"),
        (gzip.compress(b" " * 2**20) * 4000, "expands more than"),
        (gzip.compress(b"\n" * 2**20) * 4000, "expands more than"),
        (gzip.compress(tarfile.TarInfo("receipts.jsonl").tobuf() + LINES), "tar archive"),
    ],
    ids=["utf-16", "checksum", "expansion", "blank lines", "tar"],
)
def test_unreadable_input_is_an_error_and_no_verdict(log, reason, check):
    with pytest.raises(InputError, match=f"log: .*{reason}"):
        check(log)


@settings(max_examples=300)
@given(
    st.sampled_from([LINES, PRETTY]), st.integers(0, len(LINES) - 1), st.binary(max_size=3), st.integers(0, 3)
)
def test_damaged_bytes_never_pass_for_other_content(check, whole, position, insert, removed):
    log = whole[:position] + insert + whole[position + removed :]
    if report := check(log):
        text = log.decode("utf-8-sig")
        assert report.receipts == 5
        assert (
            json.loads(text) if whole is PRETTY else list(map(json.loads, text.strip().split("\n")))
        ) == CHAIN


def test_the_result_is_the_same_for_every_number_of_jobs(tmp_path):
    padding = {"actor.display_name": "x" * 30_000}  # many chunks from few receipts
    chance = random.Random(2)
    changes = {n: padding | ({"approval": APPROVAL} if n in (3, 990) else {}) for n in range(1000)}
    chain = make_chain(1000, changes)
    stored = arguments_lines(chain[:500]) + arguments_lines(chain[500:530], ARGUMENTS | {"x": 1})
    log = [*chain, chain[7], make_receipt(number=-1, prior=chain[100])]
    log[200] = edited(log[200], {"actor.id": "x"})
    del log[600:900:10]
    chance.shuffle(tail := log[700:])
    (tmp_path / "a").write_bytes(json_lines(log[:700]) + b"oops\n")
    (tmp_path / "b.gz").write_bytes(gzip.compress(json_lines(tail), 1))
    (tmp_path / "stored").write_bytes(stored)

    paths, options = (
        [tmp_path / "a", tmp_path / "b.gz"],
        {"arguments": tmp_path / "stored", "policies": [POLICY]},
    )
    first, *others = [verify(paths, jobs=jobs, **options) for jobs in (1, 2, 3)]
    assert others == [first, first]
    assert first.counts == {
        "ARGUMENTS_MISSING": 441,
        "CHAIN_FORK": 1,
        "INVALID_JSON": 1,
        "LEVEL_3_ARGUMENTS_HASH_MISMATCH": 30,
        "LEVEL_3_RECEIPT_HASH_MISMATCH": 1,
        "LEVEL_4_APPROVAL_REPLAY": 1,
        "LEVEL_4_BROKEN_CHAIN": 30,
        "LEVEL_4_RECEIPT_ID_REPLAY": 1,
        "POLICIES_NOT_APPLIED": 441,
    }
    assert {("INVALID_JSON", 701), ("LEVEL_3_RECEIPT_HASH_MISMATCH", 201)} <= set(places(first))
