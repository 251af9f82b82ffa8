"""Measures how many mutants the conformance scenarios kill. docs/mutation.md describes the method."""

import argparse
import json
import os
import tempfile
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Any

import yaml

from scripts.mutation.mutants import PACKAGE, Mutant, Mutator
from scripts.mutation.trials import CRASH, TIME_OUT, WRONG_ANSWER, Trials

HERE, ROOT = Path(__file__).parent, PACKAGE.parents[1]
EQUIVALENT, LEFT_OPEN, SURVIVED = "equivalent", "left open", "survived"
KILLED = (WRONG_ANSWER, CRASH, TIME_OUT)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.mutation", description=__doc__)
    parser.add_argument("files", nargs="*", help="only files whose path starts so, such as tlog/")
    parser.add_argument("--scenarios", type=Path, default=ROOT / "scenarios")
    parser.add_argument("--equivalents", type=Path, default=HERE / "equivalents.yaml")
    parser.add_argument("--left-open", type=Path, default=HERE / "left_open.yaml")
    parser.add_argument("--results", type=Path, default=ROOT / ".mutation", help="where results are kept")
    options = parser.parse_args()
    scope = yaml.safe_load((HERE / "scope.yaml").read_text())
    paths = {EQUIVALENT: options.equivalents, LEFT_OPEN: options.left_open}
    lists = {fate: yaml.safe_load(path.read_text()) or {} for fate, path in paths.items()}
    parts = {file: part for part, files in scope["mutated"].items() for file in files}
    if not (chosen := [file for file in parts if file.startswith(tuple(options.files) or "")]):
        parser.error("scope.yaml has no such file")
    options.results.mkdir(exist_ok=True)
    counts: dict[str, Counter[str]] = {parts[file]: Counter() for file in chosen}
    mistakes = []
    with tempfile.TemporaryDirectory(prefix="mutation-") as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = folder  # the user's keys play no part
        trials = Trials(chosen, options.scenarios, Path(folder))
        for file in chosen:
            mutants = Mutator(file, scope["mutated"][parts[file]][file] or {}, scope["wording"]).mutants()
            fates = _fates(file, mutants, trials, options.results)
            for fate, listed in lists.items():
                for name in (name for entry in listed.get(file, []) for name in entry["mutants"]):
                    if fates.get(name) == SURVIVED:
                        fates[name] = fate
                    else:
                        mistakes.append(f"{file}: listed as {fate}, but {fates.get(name, 'gone')}: {name}")
            for mutant in mutants:
                if fates[mutant.name] == SURVIVED:
                    print(f"{file}:{mutant.lines[0]}: {mutant.name}", flush=True)
            counts[parts[file]].update(fates.values())
    print(f"\n{len(trials.exchanges)} scenarios\n\n{_table(counts)}")
    if mistakes:
        raise SystemExit("\n".join(mistakes))


def _fates(file: str, mutants: list[Mutant], trials: Trials, results: Path) -> dict[str, str]:
    """Tries each mutant, except against scenarios whose outcome is known for this text of the file."""
    path = results / f"{file.replace('/', '.')}.{sha256((PACKAGE / file).read_bytes()).hexdigest()[:12]}.json"
    known: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {"tried": [], "mutants": {}}
    digests, tried = {exchange.digest for exchange in trials.exchanges}, set(known["tried"])
    found = {}
    for mutant in mutants:
        fate, killer = known["mutants"].get(mutant.name, (None, None))
        if killer not in digests:
            untried = [one for one in trials.reaching(mutant) if fate != SURVIVED or one.digest not in tried]
            kill = trials.first_kill(mutant, untried)
            fate, killer = (kill.how, kill.exchange.digest) if kill else (SURVIVED, None)
        found[mutant.name] = fate, killer
    path.write_text(json.dumps({"tried": sorted(digests), "mutants": found}))
    return {name: fate for name, (fate, _) in found.items()}


def _table(counts: dict[str, Counter[str]]) -> str:
    rows = [
        "| Part | Mutants | Wrong answer | Crash | Time-out | Equivalent | Left open | Survived "
        "| Of all | Of distinct | Of specified |",
        "|---|" + "--:|" * 10,
    ]
    for part, count in (counts | {"All": sum(counts.values(), Counter())}).items():
        killed, distinct = sum(count[fate] for fate in KILLED), count.total() - count[EQUIVALENT]
        numbers = [count.total(), *(count[fate] for fate in (*KILLED, EQUIVALENT, LEFT_OPEN, SURVIVED))]
        shares = [
            1000 * killed // whole / 10 for whole in (count.total(), distinct, killed + count[SURVIVED])
        ]
        cells = [part, *(f"{number:,}" for number in numbers), *(f"{share}%" for share in shares)]
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


if __name__ == "__main__":
    main()
