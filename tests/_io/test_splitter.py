import codecs
import gzip
import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentboundary._io import splitter
from agentboundary._io.splitter import split_records
from agentboundary._io.streams import open_json
from agentboundary._io.texts import split_texts
from agentboundary.errors import InputError
from tests.receipt.samples import json_values

objects = st.lists(
    st.dictionaries(st.text(max_size=3), json_values, min_size=1, max_size=3), min_size=1, max_size=4
)


def source(data):
    return open_json("log", io.BytesIO(data))


def values(texts):
    return [json.loads(text) for _, text in texts]


@given(objects, st.sampled_from([None, 0, 2]), st.sampled_from([b"", codecs.BOM_UTF8]))
def test_joined_files_give_back_each_object_and_its_line(records, indent, mark):
    files = [mark + json.dumps(record, indent=indent).encode() + b"\n" for record in records]
    lines = [1 + b"".join(files[:n]).count(b"\n") for n in range(len(files))]
    data = b"".join(files)
    for found in (list(split_records(source(data))), list(split_texts(source(data))[1])):
        assert (values(found), [line for line, _ in found]) == (records, lines)


@given(objects, st.sampled_from([None, 2]))
def test_an_array_gives_its_elements(records, indent):
    assert values(split_records(source(json.dumps(records, indent=indent).encode()))) == records


def test_the_end_of_a_value_is_found_at_any_depth_and_size():
    """Only msgspec finds these ends, so this fails if it rewords its message on trailing characters."""
    records = [json.loads('{"a":' * 100 + f'"{"}" * size}"' + "}" * 100) for size in (1, 6 * 2**20, 1)]
    assert values(split_records(source(json.dumps(records).encode()))) == records


@pytest.mark.parametrize("indent", [0, 2])
def test_half_a_surrogate_pair_does_not_hide_the_end_of_a_document(indent):
    documents = [[{"cut": "\ud83d and more"}, {"b": 1}], {"data": [{"cut": "\ud83d"}, {}]}, [{"c": 2}]]
    data = "\n".join(json.dumps(document, indent=indent) for document in documents).encode()
    assert values(split_texts(source(data))[1]) == documents


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("data", "words"),
    [
        *(('{"a":1}'.encode(codec), "UTF-16") for codec in ("utf-16", "utf-16-le", "utf-16-be")),
        (b"PK\3\4", "ZIP"),
        (b"name".ljust(257, b"\0") + b"ustar\0", "tar archive"),
        (b"PAR1", "Parquet"),
    ],
)
def test_other_formats_are_named(data, words, pack):
    with pytest.raises(InputError, match=f"log: .*{words}"):
        source(pack(data))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_huge_object_comes_as_pages_unless_it_is_damaged(indent):
    rows = [{"number": number, "text": "x" * 50_000} for number in range(100)] + [{"cost": float("inf")}, []]
    frame = {"before": "y" * 2**21, "data": None, "after": {"data": [1]}}
    data = json.dumps(frame | {"data": rows}, indent=indent).encode()
    *pages, last = [json.loads(text) for _, text in split_texts(source(data + b"\n{}"), ["data"])[1]]
    assert [row for page in pages for row in page["data"]] == rows
    assert len(pages) > 3
    assert all(page | {"data": None} == frame for page in pages)
    assert last == {}
    ((_, torn),) = split_texts(source(data[:-1000]), ["data"])[1]
    assert b"".join(torn.split()) == b"".join(data[:-1000].split())


def test_an_array_splits_the_same_in_runs_as_element_by_element(monkeypatch):
    chance = random.Random(0)
    kinds = [
        {"a": "}, {"},
        {"b": [{"c": 1}, {"d": '"},{'}]},
        {},
        {"é": {"f": None}},
        [{}, {}],
        "},{",
        12,
        {"g": "\ud83d"},
    ]
    monkeypatch.setattr(splitter, "_RUN_BYTES", 120)
    cases = []
    for _ in range(1500):
        elements = chance.choices(kinds, [6, 2, 3, 6, 1, 1, 1, 1], k=chance.randrange(25))
        data = json.dumps(elements, indent=chance.choice([None, 0, 2])).encode() * chance.choice([1, 1, 2])
        for _ in range(chance.randrange(3)):
            at = chance.randrange(len(data) + 1)
            data = data[:at] + bytes(chance.sample(b'{}[],"\\ \n\xff', chance.randrange(2))) + data[at + 1 :]
        cases.append((data, list(split_records(source(data)))))
    monkeypatch.setattr(splitter.Scanner, "elements", lambda _: None)
    for data, in_runs in cases:
        assert in_runs == list(split_records(source(data))), data
