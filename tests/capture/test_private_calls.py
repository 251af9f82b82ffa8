"""Secrets and private values through the hook, the MCP proxy and imports."""

import json

import pytest

from agentboundary.adapters import import_logs
from tests.capture.evidence import write_policies
from tests.capture.test_claude_code import ANYTHING, NO_DELETING, REVIEWED, event, installed, transcript
from tests.capture.wire import call, result
from tests.ledger.customers import holding, lines_of, outcome
from tests.ledger.support import endings, receipts_in

COMMAND = "curl -H 'Authorization: Bearer hush-1' https://example.com/ann"


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


@pytest.fixture
def hook(cli, tmp_path, ledger):
    def install(*entries, options=()):
        _, run = installed(
            cli, "--policies", write_policies(tmp_path, *entries), "--ledger", ledger, *options
        )
        return lambda name, *details: run(json.dumps(event(name, *details)), check=True)

    return install


def test_the_hook_stores_no_secret_and_knows_the_call_again(hook, ledger):
    send = hook(NO_DELETING, REVIEWED)
    for name in ("PreToolUse", "PreToolUse", "PostToolUse"):
        send(name, COMMAND)
        assert holding("hush", ledger) == []
    [receipt], [line] = receipts_in(ledger), lines_of(ledger)
    assert "approval" in receipt and line["arguments"]["command"].endswith("]' https://example.com/ann")
    assert outcome(ledger) == ("verified", 4, set())


def test_a_call_that_is_erased_while_it_runs_gets_its_receipt_and_no_arguments(hook, ledger, cli):
    send = hook(REVIEWED)
    send("PreToolUse", COMMAND)
    assert cli("erase", ledger, "--where", "arguments.command.endsWith('/ann')").returncode == 0
    send("PostToolUse", COMMAND)
    assert holding("com/ann", ledger) == [] and endings(ledger) == [("success", None)]
    assert outcome(ledger)[::2] == ("verified", {"ARGUMENTS_ERASED"})


@pytest.mark.parametrize("options", [[], ["--private", "command"]])
@pytest.mark.parametrize("call_id", ["toolu_1", "call_0"])
def test_an_import_does_not_add_a_sealed_call_that_the_hook_saw(hook, ledger, tmp_path, call_id, options):
    send = hook(ANYTHING, options=options)
    for name in ("PreToolUse", "PostToolUse"):
        send(name, COMMAND, call_id)
    assert ("openings" in lines_of(ledger)[0]) == bool(options)
    log = transcript(tmp_path / "a.jsonl", "s1", (call_id, COMMAND))
    assert import_logs("claude-code", log, ledger).new_receipts == 0
    if call_id == "call_0":
        log = transcript(tmp_path / "b.jsonl", "s1", (call_id, COMMAND), (call_id, "ls"))
        assert import_logs("claude-code", log, ledger).new_receipts == 1


def test_an_import_seals_and_adds_nothing_again_even_after_an_erasure(ledger, tmp_path, cli):
    log = transcript(tmp_path / "a.jsonl", "s1", ("toolu_1", COMMAND))
    command = "import", log, "--from", "claude-code", "--ledger", ledger, "--private", "command"
    for expected in ("1 new receipt", "0 new receipts"):
        assert expected in cli(*command).stdout
    [line] = lines_of(ledger)
    assert line["arguments"]["command"].startswith("[sealed:") and holding("hush", ledger) == []
    assert outcome(ledger)[::2] == ("verified", set())
    cli("erase", ledger, line["receipt_id"])
    assert "0 new receipts" in cli(*command).stdout and lines_of(ledger) == []


def test_the_proxy_passes_true_values_on_and_records_them_sealed(proxy):
    wire = proxy(options=["--private", "email", "--not-secret", "token"])
    arguments = {"email": "ann@example.test", "api_key": "hush", "token": "shown"}
    wire.ask(call(1, "send", arguments))
    wire.answer(result(1, resultType="input_required", requestState="a"))
    wire.ask(call(2, "send", arguments, requestState="a"))
    wire.answer(result(2, content=[]))
    wire.close()
    [line] = lines_of(wire.ledger)
    assert (line["arguments"]["token"], list(line["openings"].values())) == ("shown", ["ann@example.test"])
    assert holding("hush", wire.ledger) == [] and outcome(wire.ledger) == ("verified", 4, set())
