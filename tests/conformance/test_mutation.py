"""The script behind docs/mutation.md tells killed mutants from survivors, and checks the list of equivalents."""

import json
import shutil
import subprocess
import sys

from tests.conformance.bundled import ROOT, named

FILE = "tlog/checkpoint.py"


def test_a_further_scenario_kills_survivors_and_disproves_a_false_equivalent(tmp_path):
    (scenarios := tmp_path / "scenarios").mkdir()

    def run(scenario, equivalents, left_open=()):
        shutil.copy(named(scenario).path, scenarios)
        (tmp_path / "equivalents").write_text(
            json.dumps({FILE: [{"why": "A test.", "mutants": equivalents}]})
        )
        (tmp_path / "left-open").write_text(json.dumps({FILE: [{"why": "A test.", "mutants": left_open}]}))
        options = [
            f"--{name}={tmp_path / name}" for name in ("scenarios", "equivalents", "left-open", "results")
        ]
        command = [sys.executable, "-m", "scripts.mutation", FILE, *options]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        lines = done.stdout.splitlines()
        assert lines, done.stderr
        counts = [int(cell) for cell in lines[-1].split("|")[2:-4]]
        return done, {line.split(": ", 1)[1] for line in lines if line.startswith(FILE)}, counts

    done, before, (total, wrong, crashed, timed_out, equivalent, _, survived) = run(
        "proof-of-only-receipt-rejected", []
    )
    assert (done.returncode, timed_out, equivalent, survived) == (0, 0, 0, len(before))
    assert wrong and crashed and wrong + crashed + survived == total

    done, after, counts = run("policies-line-missed-among-extensions", [])
    (killed,) = [name for name in before - after if "re.MULTILINE" in name]  # a mutant that runs on import
    assert after < before

    done, left, counts = run(
        "policies-line-missed-among-extensions", [killed, min(after), "no such mutant"], [max(after)]
    )
    assert (done.returncode, left, counts[-3:-1]) == (1, after - {min(after), max(after)}, [1, 1])
    assert f"but wrong answer: {killed}" in done.stderr
    assert "but gone: no such mutant" in done.stderr
