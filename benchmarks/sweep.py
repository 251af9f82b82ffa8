import json
import os
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch

from agentboundary import (
    Boundary,
    Sandbox,
    check_conformance,
    compute_arguments_hash,
    compute_receipt_hash,
    validate_receipt,
)
from agentboundary.receipt.builder import seal_receipt
from benchmarks import capture
from benchmarks.costs import Cost, call_cost, command_cost, duration, growth
from benchmarks.harness import OUR_COMMAND, Figure, python_environment
from benchmarks.logs import POLICIES, draft_action
from tests.integrations.test_frameworks import FRAMEWORKS, QUIET

TITLE = "The other commands and calls"
METHOD = """
Processor time of whole commands, with their peak memory, and of calls in Python. The baselines are the same work
on a tenth of the input and on 10 items. A framework's row is a whole run with a fake model, which makes 100 tool
calls in one turn, with and without the guard. The hook's row is elapsed time, as under "Live capture".
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    for command in (
        "version",
        "--help",
        "key show",
        "approvals list",
        "policy starter",
        "sandbox list",
        "doctor",
        "vectors",
    ):
        cost = min(command_cost(*command.split(), statuses=(0, 1)) for _ in range(3))
        yield Figure(f"`{command}`", str(cost), "", "")
    yield from growth(_arguments, scratch, 10_000 * scale, "a member")
    yield from growth(_policies, scratch, 2000 * scale, "a policy")
    yield from growth(_changes, scratch, 5000 * scale, "a file")
    yield from growth(_generated, scratch, 500 * scale, "a case")
    yield _hook_over_tls(scratch / "tls")
    yield from _guards(scratch / "guards")


def _arguments(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    items = [{"price": n / 4, "note": "größer", "email": f"{n}@example.com"} for n in range(count // 3)]
    arguments = {"items": items, "amount_cents": 5}
    receipt = draft_action(random.Random(1), 0, rich=True)[0]
    receipt["arguments_hash"] = compute_arguments_hash(arguments)
    seal_receipt(receipt, None)
    with Boundary(folder, POLICIES) as boundary:
        act = partial(boundary.call, "stripe.refund", dict, arguments, system="api.stripe.com")
        for work, call in {
            "`compute_arguments_hash`": lambda: compute_arguments_hash(arguments),
            "`compute_receipt_hash`": lambda: compute_receipt_hash(receipt),
            "`validate_receipt`": lambda: validate_receipt(receipt),
            "`check_conformance`": lambda: check_conformance(receipt, arguments=arguments, policies=POLICIES),
            "An action": act,
            "An action with one private list": lambda: act(private=["items"]),
            "An action with a private value in each item": lambda: act(private=["items.*.email"]),
        }.items():
            call()
            yield work + ", arguments of {} members", call_cost(call, 5)
    (file := folder.with_suffix(".json")).write_text(json.dumps(arguments))
    yield "`hash`, {} members", command_cost("hash", file)


def _policies(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    policies = [
        {"name": f"p{n}", "version": "1", "rule": "allow", "capabilities": [f"team{n}.*"]}
        | {"when": f"arguments.amount < {n + 10}"}
        for n in range(count)
    ]
    folder.mkdir()
    (file := folder / "policies.yaml").write_text(json.dumps({"policies": policies}))
    opening = call_cost(lambda: Boundary(folder / "ledger", file).close())
    yield "Opening a new boundary with {} policies", opening
    yield "Opening it again, {} policies", call_cost(lambda: Boundary(folder / "ledger", file).close())
    with Boundary(folder / "ledger", file) as boundary:
        act = partial(boundary.call, f"team{count - 1}.pay", dict, {"amount": 1}, system="bank")
        yield "An action that the last of {} policies allows", call_cost(act, 50)


def _changes(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    for number in range(count):
        (file := folder / f"d{number % 50}" / f"{number}.txt").parent.mkdir(parents=True, exist_ok=True)
        file.write_text("a line of text\n" * 40)
    edit = "for f in */*.txt; do echo more >> $f; done"
    with Sandbox.from_local(folder, preset="development") as sandbox:
        sandbox.run(edit, timeout=600, raise_on_error=True)
        for work, call in {
            "list_files": lambda: sandbox.list_files(recursive=True),
            "read_file": lambda: sandbox.read_file("d0/0.txt"),
            "write_file": lambda: sandbox.write_file("d0/new", "text"),
            "diff": sandbox.diff,
            "discard": sandbox.discard,
        }.items():
            yield f"`Sandbox.{work}`, {{}} changed files", call_cost(call)
    run = ["run", "--preset", "development", "--ledger", folder.with_suffix(".ledger"), "sh", "-c", edit]
    command_cost("sandbox", *run, cwd=folder)
    for name, *words in (["explain", "d0/0.txt"], ["hidden"], ["diff"], ["commit"]):
        yield f"`sandbox {name}`, {{}} changed files", command_cost("sandbox", name, *words, cwd=folder)


def _generated(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    folder.mkdir()
    options = ["--generated", count, "--seed", 1, "--name", "generated"]
    yield "`run --generated`, {} cases", command_cost("run", *options, cwd=folder)


def _hook_over_tls(folder: Path) -> Figure:
    folder.mkdir()
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out crt"
    names = ["-subj", "/CN=recorder", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*certify.split(), *names], cwd=folder, check=True, capture_output=True)
    (folder / "policies").write_text(capture.POLICIES)
    (folder / "tokens").write_text(f"agent:coder {(token := os.urandom(16).hex())}\n")
    serve = "serve --ledger ledger --policies policies --http 0 --tokens tokens --tls-cert crt --tls-key key"
    settings = {"AGENTBOUNDARY_TOKEN": token, "AGENTBOUNDARY_CA_FILE": str(folder / "crt")}
    options = {"cwd": folder, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([OUR_COMMAND, *serve.split()], **options) as recorder:
        try:
            notices = "".join(takewhile(lambda line: "Ready." not in line, recorder.stderr))
            url = "https://" + re.search(r"127\.0\.0\.1:\d+", notices)[0]
            with patch.dict(os.environ, settings):
                return capture._hooked_calls(
                    "A hooked call through an HTTPS recorder", ["--recorder", url], 20
                )
        finally:
            recorder.terminate()


def _guards(folder: Path) -> Iterator[Figure]:
    folder.mkdir()
    [packages] = python_environment(*FRAMEWORKS).parent.glob("lib/*/site-packages")
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(packages), **QUIET}
    command = [sys.executable, "-P", Path(__file__).with_name("guarded_runs.py")]
    for name, (bare, guarded) in json.loads(
        subprocess.check_output(command, cwd=folder, env=environment)
    ).items():
        added = f"+{duration(guarded - bare)}"
        yield Figure(f"A tool call in {name}", duration(guarded), f"{duration(bare)} unguarded", added)
