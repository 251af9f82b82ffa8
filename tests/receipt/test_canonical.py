import hashlib
import json
import struct
from decimal import Decimal

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import InputError, compute_arguments_hash
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import InvalidJson, parse_arguments, parse_json
from tests.receipt.samples import json_values


@settings(max_examples=600)
@given(json_values)
def test_the_fast_encoder_gives_the_bytes_of_rfc8785(value):
    assert canonical_json(value) == rfc8785.dumps(value)


@settings(max_examples=1000)
@given(
    st.floats(1e-8, 1e22)
    | st.integers(0, 0x7FEF << 48).map(lambda n: struct.unpack("d", struct.pack("Q", n))[0])
)
def test_every_double_is_spelt_as_rfc8785_spells_it(number):
    assert canonical_json([number, -number]) == rfc8785.dumps([number, -number])


def test_every_character_is_escaped_as_rfc8785_escapes_it():
    text = "".join(chr(point) for point in range(0x11000) if not 0xD800 <= point < 0xE000)
    assert canonical_json(text) == rfc8785.dumps(text)


@given(st.integers(min_value=2**53) | st.integers(max_value=-(2**53)))
def test_large_integers_are_hashed_as_decimal_strings(number):
    assert (
        compute_arguments_hash({"n": [number]})
        == hashlib.sha256(rfc8785.dumps({"n": [str(number)]})).hexdigest()
    )


@given(json_values)
def test_canonical_text_reads_back_to_the_same_bytes(value):
    assert canonical_json(parse_arguments(canonical_json(value))) == canonical_json(value)


def test_neighbouring_large_integers_never_read_as_one_value():
    assert parse_json(b"9007199254740993") == 9007199254740993
    assert parse_arguments(b"[9007199254740993,100000000000000000000]") == ["9007199254740993", 1e20]


def test_the_published_vectors_match(external, cli):
    inputs = sorted((external / "rfc8785/input").iterdir())
    assert len(inputs) == 6
    for source in inputs:
        expected = (external / "rfc8785/output" / source.name).read_bytes()
        assert canonical_json(parse_json(source.read_bytes())) == expected
        assert cli("hash", source).stdout == hashlib.sha256(expected).hexdigest() + "\n"


@pytest.mark.parametrize(
    "value", [float("nan"), float("inf"), "\ud800", {"\udc00": 1}, {1: 2}, b"x", Decimal(1), {1}]
)
def test_what_is_not_json_is_refused(value):
    with pytest.raises(InputError, match="not a JSON value"):
        compute_arguments_hash({"a": value})


def test_a_cycle_is_refused():
    cycle = []
    cycle.append(cycle)
    with pytest.raises(InputError, match="nested more than 128"):
        compute_arguments_hash(cycle)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (b'{"a":1,"a":1}', "repeated"),
        (b'[{"x":{"a":1,"\\u0061":2}}]', "repeated"),
        (b'{"a":1,"a":"\\u0022\\u0022"}', "repeated"),
        (b'{"a":"\\ud800"}', "surrogate"),
        (b'{"a":NaN}', "NaN"),
        (b"[1e999]", "1e999"),
        (b'"caf\xe9"', "UTF-8"),
        (b"[" * 100_000, "nested"),
        (b"[" * 200 + b"]" * 200, "nested"),
        (b'{"a":1,}', "column"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_is_not_i_json_is_refused_with_its_cause(text, reason):
    for parse in (parse_json, parse_arguments):
        with pytest.raises(InvalidJson, match=reason):
            parse(text)


@given(json_values, json_values, st.integers(0, 4), st.booleans())
def test_a_repeated_name_is_found_at_any_depth(first, second, depth, escaped):
    text = f'{{"k":{json.dumps(first)},"k":{json.dumps(second)}}}'
    text = text.replace('\\"', "\\u0022") if escaped else text
    with pytest.raises(InvalidJson):
        parse_json(('{"a":[' * depth + text + "]}" * depth).encode())
