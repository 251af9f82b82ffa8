import pytest
import yaml
from hypothesis import given

from agentboundary import InputError
from agentboundary.receipt.documents import load_document, parse_document
from tests.receipt.samples import json_values

POLICY = "policies:\n  - name: p\n    version: {}\n    rule: allow\n    capabilities: [a.b]\n"
RECORD = "receipt_id: 00000000-0000-0000-0000-000000000000\narguments: "


def policies(text):
    return parse_document(text if isinstance(text, bytes) else text.encode(), "p.yaml", "policies")[
        "policies"
    ]


def arguments(text):
    return parse_document((RECORD + text).encode(), "r.yaml", "arguments-record")["arguments"]


@pytest.mark.parametrize("version", ["2", "1.10", "1.0", "2026-06-15", "007", "1e3", "no", "true", "1:30"])
def test_an_unquoted_version_is_the_text_as_typed(version):
    assert policies(POLICY.format(version))[0]["version"] == version


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: f"# comment\n---\n{text}---\n",
    ],
)
def test_a_file_as_people_save_it_reads_the_same(save):
    assert policies(save(POLICY.format(1))) == policies(POLICY.format(1))


def test_values_keep_their_json_types():
    text = "[2, 1.5, 10_000, 1e3, null, true, NO, 2026-06-15T14:22:30Z, '3', 0123, !!str 4]"
    assert arguments(text) == [
        2,
        1.5,
        10_000,
        1000.0,
        None,
        True,
        "NO",
        "2026-06-15T14:22:30Z",
        "3",
        "0123",
        "4",
    ]


@given(json_values)
def test_what_a_yaml_writer_wrote_reads_back(value):
    assert arguments(yaml.safe_dump([value], default_flow_style=True, default_style=None, width=10**9)) == [
        value
    ]


def test_anchors_and_merges_work():
    text = POLICY.format("1.10").replace("- name", "- &base\n    name") + "  - {<<: *base, name: q}\n"
    text += "  - {version: 2.50, <<: [*base]}\n"
    assert [(p["name"], p["version"]) for p in policies(text)] == [
        ("p", "1.10"),
        ("q", "1.10"),
        ("p", "2.50"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POLICY.format(1) + "    aprovers: []\n", r"p.yaml:6: policies\[0\].aprovers: unknown key"),
        (POLICY.format(1) + "    rule: deny\n", "p.yaml:6: the key 'rule' is repeated"),
        (POLICY.format(1).replace("    rule", "\trule"), "p.yaml:4: .*tabs"),
        (POLICY.format(1).replace("a.b", "*"), "p.yaml:5: .*quote"),
        (POLICY.format("!!python/name:os.system"), "p.yaml:3: the tag"),
        (POLICY.format(1) + "---\n" + POLICY.format(2), "p.yaml:6: a second YAML document"),
        ("", "p.yaml: the file is empty"),
        (POLICY.format("caf\xe9").encode("latin-1"), "UTF-8"),
        ("[" * 100_000, "nest"),
        ("a: &a [*a]", "aliases expand"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "aliases expand",
        ),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_names_the_place_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        policies(text)


def test_files_that_cannot_be_read_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml: No such file"):
        load_document(tmp_path / "absent.yaml", "policies")
    (tmp_path / "huge.yaml").write_bytes(b" " * 9 * 2**20)
    with pytest.raises(InputError, match="limit of 8 MiB"):
        load_document(tmp_path / "huge.yaml", "policies")
    (tmp_path / "p.json").write_text('\ufeff{\n"policies": [,]}')
    with pytest.raises(InputError, match=r"p\.json:2: not valid JSON"):
        load_document(tmp_path / "p.json", "policies")
