"""`run --generated`: cases from a seed, whose right verdict is known by construction."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from agentboundary.conformance.generated.cases import FAMILIES, GeneratedCases
from agentboundary.conformance.reference import Reference
from agentboundary.conformance.runner import PASSED, run_scenario
from agentboundary.errors import InputError
from agentboundary.receipt.schema import schema_problems

SPEC = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs/spec").glob("*.md"))
TUNED = shlex.join([sys.executable, str(Path(__file__).with_name("tuned.py"))])


def cases(count, seed, wanted=bool, **greeting):
    implementation = Reference()
    implementation.greeting |= greeting
    return list(GeneratedCases(implementation, count, seed).scenarios(wanted))


def in_python(program, **options):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, **options)


def test_our_verifier_passes_cases_of_every_family_and_each_is_a_valid_scenario():
    made = cases(2 * len(FAMILIES), seed=1)
    assert {case.name.split("-", 3)[3] for case in made} == {family.name for family in FAMILIES}
    for case in made:
        assert schema_problems("scenario", case.document) == []
        assert case.description and case.requirements
        assert all(f"**{requirement}**" in SPEC for requirement in case.requirements)
        result = run_scenario(case, Reference())
        assert (case.name, result.status, result.failures) == (case.name, PASSED, ())


def test_a_seed_gives_the_same_cases_in_another_process_and_one_case_alone(tmp_path):
    here = [case.document for case in cases(len(FAMILIES), seed=7)]
    program = (
        "import json, types\n"
        "from agentboundary.conformance.generated.cases import GeneratedCases\n"
        "verifier = types.SimpleNamespace(greeting={'roles': ['verifier']})\n"
        f"print(json.dumps([case.document for case in GeneratedCases(verifier, {len(here)}, 7).scenarios()]))"
    )
    assert json.loads(in_python(program, cwd=tmp_path).stdout) == here
    assert not list(tmp_path.iterdir())
    assert [case.document for case in cases(20, 7, lambda name: "-7-12-" in name)] == [here[11]]
    (same_family,) = cases(1, seed=7 + len(FAMILIES))
    assert same_family.requirements == here[0]["requirements"]
    assert same_family.setup != here[0]["setup"]


def test_cases_use_nothing_that_the_implementation_declines():
    declined = re.findall(r"\*\*((?:COND|FMT)-\d+)\*\*", SPEC)
    made = cases(len(FAMILIES), seed=2, declines=declined)
    assert any("ledger" in case.document.get("log", {}) for case in made)
    for case in made:
        assert not set(case.requirements) & set(declined)
        assert "records" not in case.document.get("log", {}).get("ledger", {})
        for policy in case.setup["policies"]:
            assert not {"when", "limit"} & policy.keys()
            assert "*" not in policy["capabilities"][0]
    with pytest.raises(InputError, match="the cases are for verifiers"):
        cases(1, seed=2, roles=["emitter"])


def test_a_verifier_tuned_to_the_bundled_scenarios_is_caught_and_the_failure_is_shrunk(cli, tmp_path):
    def run(*arguments):
        return cli("run", *arguments, cwd=tmp_path)

    bundled = run("--implementation", TUNED, "--role", "verifier")
    assert bundled.returncode == 0, bundled.stdout

    count = 3 * len(FAMILIES)
    caught = run(
        "--implementation", TUNED, "--generated", count, "--seed", 3, "--name", "generated-*-unlisted-"
    )
    assert caught.returncode == 1
    assert "[VER-11]" in caught.stdout
    assert f"--generated {count} --seed 3" in caught.stdout
    (saved,) = (tmp_path / "generated-failures").iterdir()
    assert str(saved.relative_to(tmp_path)) in caught.stdout

    shrunk = json.loads(saved.read_text())
    (original,) = cases(count, 3, saved.stem.__eq__)
    assert len(json.dumps(shrunk)) < len(json.dumps(original.document))
    assert (len(shrunk["setup"]["policies"]), shrunk["action"]["arguments"]) == (1, {})
    alone = run(saved, "--implementation", TUNED)
    assert (alone.returncode, "LEVEL_4_UNAUTHORIZED_APPROVER was not reported" in alone.stdout) == (1, True)
    assert run(saved).returncode == 0


def test_without_hypothesis_the_hint_names_the_extra():
    done = in_python(
        "import sys; sys.modules['hypothesis'] = None; sys.argv[1:] = ['run', '--generated', '1']\n"
        "from agentboundary.cli import main; main()"
    )
    assert (done.returncode, "pip install '.[generated]'" in done.stderr) == (2, True)
