"""Vectors, advice after a failure, and big integers, as an implementer meets them."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from base64 import b64decode

import pytest

from agentboundary.conformance.protocol import Unsupported
from agentboundary.conformance.runner import refuse_unclaimed
from agentboundary.conformance.scenarios import ROLES
from agentboundary.conformance.vectors import make_vectors
from tests.conformance.bundled import named, suite
from tests.conformance.faulty.keys import KeyVerifier

PROGRAM = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    open(sys.argv[1], "a").write(line)
    reply = {"protocol": 1, "implementation": {"name": "x", "version": "1"}, "roles": ["verifier"], "codes": []}
    print(json.dumps({"seq": request["seq"], "features": sys.argv[2:], **reply}), flush=True)
"""


def accepts_everything(tmp_path, *features):
    (tmp_path / "my program.py").write_text(PROGRAM)
    return shlex.join([sys.executable, str(tmp_path / "my program.py"), str(tmp_path / "heard"), *features])


def test_an_independent_verifier_passes_the_vectors_without_the_runner(cli, tmp_path, monkeypatch):
    def safe_integer(literal):
        assert abs(int(literal)) < 2**53
        return int(literal)

    text = cli("vectors").stdout
    document = json.loads(text, parse_int=safe_integer, object_hook=lambda one: one.get("$integer", one))
    vectors = [vector for vector in document["vectors"] if vector["role"] == "verifier"]
    assert [vector["name"] for vector in vectors] == [one.name for one in suite() if one.role == "verifier"]
    assert "agentboundary-" not in json.dumps([v["request"] for v in vectors if "ledger" in v["request"]])
    verifier, checked = KeyVerifier(), 0
    for vector in vectors:
        assert all(document["requirements"][id_] for id_ in vector["requirements"])
        assert vector["expected"]["codes"] == sorted(named(vector["name"]).expect["failures"])
        if vector["profile"] == "audit" or set(vector["requirements"]) & set(verifier.greeting["declines"]):
            continue
        (folder := tmp_path / vector["name"]).mkdir()
        for name, file in vector["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(
                file["text"].encode() if "text" in file else b64decode(file["base64"])
            )
        monkeypatch.chdir(folder)
        reply = verifier.ask(vector["request"])
        assert reply | {"codes": sorted(set(reply["codes"]))} == vector["expected"], vector["name"]
        checked += 1
    assert checked > 250


def test_a_scenario_with_a_wrong_expectation_gives_no_vector(cli, tmp_path):
    text = named("nested-amount-misjudged").path.read_text()
    (tmp_path / "wrong.yaml").write_text(text.replace("failures: []", "failures: [SCHEMA_INVALID]"))
    done = cli("vectors", tmp_path / "wrong.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert "wrong.yaml: this package does not pass it" in done.stderr


def test_a_failure_quotes_its_requirement_and_its_command_runs_that_case_alone(cli, tmp_path):
    options = ("--implementation", accepts_everything(tmp_path), "--name", "approval-a-nanosecond")
    done = cli("run", *options, "--junit", tmp_path / "junit.xml")
    for text in (done.stdout, (tmp_path / "junit.xml").read_text()):
        assert "ERR-17 (docs/spec/errata.md): Times MUST be compared and subtracted exactly" in text
    (command,) = (line.partition("again: ")[2] for line in done.stdout.splitlines() if "Run it again" in line)
    (result,) = json.loads(cli(*shlex.split(command)[1:], "--json").stdout)["results"]
    assert (result["scenario"], result["status"]) == ("approval-a-nanosecond-stale-accepted", "failed")
    assert (list(result["quotes"]), result["rerun"]) == (["ERR-17"], command)


@pytest.mark.parametrize("folder", ["-it's $here", "new\u3000folder's \\n", "two\nlines"])
def test_a_shell_runs_the_printed_command_whatever_the_path(cli, tmp_path, folder):
    (tmp_path / folder).mkdir()
    shutil.copy(named("approval-a-nanosecond-stale-accepted").path, tmp_path / folder)
    done = cli("run", "--implementation", accepts_everything(tmp_path), "--", folder, cwd=tmp_path)
    (words,) = re.findall("Run it again: agentboundary (.*)", done.stdout)
    command = f"{shlex.quote(sys.executable)} -m agentboundary {words}"
    again = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert again.stdout.endswith("0 passed, 1 failed, 0 skipped\n"), again.stderr


def test_a_failure_quotes_the_list_of_a_requirement_and_the_ledger_rule_behind_format_2(cli, tmp_path):
    paths = [named(name).path for name in ("braces-loaded", "proof-of-only-action-called-partial")]
    done = cli("run", "--implementation", accepts_everything(tmp_path, "audit"), *paths, "--json")
    braces, proof = json.loads(done.stdout)["results"]
    assert "`{a,b}`" in braces["quotes"]["SBX-43"]
    assert list(proof["quotes"]) == ["FMT-13", "LED-20"]


@pytest.mark.parametrize(
    ("declines", "sign"),
    [
        (["LED-19"], r'\.zip": \{"(base64|text": "PK)|"operation": "export"'),
        (["LED-20"], r'tlog-proof@v1|"operation": "prove"'),
        (["COND-3"], r'"when\\*"'),
        (["NOTE-1"], r"\[ab:"),
        ([f"ANC-{number}" for number in range(1, 14)], r"anchors\.jsonl"),
        ([f"PRV-{number}" for number in range(1, 13)], r"\[sealed:|\[secret:"),
        ([f"STO-{number}" for number in range(1, 12)], r'range\.json|archived/|"operation": "archive"'),
    ],
    ids=["archives", "proofs", "conditions", "notes", "anchors", "sealed values", "parts"],
)
def test_a_declined_feature_is_never_asked_for(declines, sign, requests):
    greeting = {"roles": ROLES, "features": ["audit"], "declines": declines}
    using = [scenario for scenario, text in requests if re.search(sign, text)]
    assert using
    for scenario in using:
        with pytest.raises(Unsupported):
            refuse_unclaimed(scenario, greeting)
            pytest.fail(f"{scenario.name} uses the feature, so it has to cite one of {declines}")


@pytest.fixture(scope="module")
def requests():
    """What each vector and each writer's scenario hands to an implementation, as text."""
    texts = {
        vector["name"]: json.dumps([vector["request"], vector["files"]])
        for vector in make_vectors(suite())["vectors"]
    }
    for scenario in (one for one in suite() if one.role == "writer"):
        steps = scenario.document["writer"]["steps"]
        texts[scenario.name] = json.dumps([steps, [{"operation": name} for step in steps for name in step]])
    return [(named(name), text) for name, text in texts.items()]


def test_big_integers_are_tagged_only_for_a_program_that_asks(cli, tmp_path):
    for features in ((), ("big-integers",)):
        program = accepts_everything(tmp_path, *features)
        cli("run", "--implementation", program, named("big-integer-arguments-mismatch").path)
    _, plain, _, tagged = map(json.loads, (tmp_path / "heard").read_text().splitlines())
    assert plain["arguments"] == {"account": 9007199254740993}
    assert tagged["arguments"] == {"account": {"$integer": "9007199254740993"}}


def test_a_generated_failure_is_run_again_by_its_seed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ("--implementation", accepts_everything(tmp_path), "--generated", "1", "--seed", "1")
    results = json.loads(cli("run", *options, "--name", "generated-1-", "--json").stdout)["results"]
    wrong = next(result for result in results if result["failures"])
    (again,) = json.loads(cli(*shlex.split(wrong["rerun"])[1:], "--json").stdout)["results"]
    assert (again["scenario"], again["failures"]) == (wrong["scenario"], wrong["failures"])
