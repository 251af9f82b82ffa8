"""Rules that hold for the options of every command."""

import os
import shutil

import click
import pytest
from click.testing import CliRunner

from agentboundary.cli import main
from agentboundary.ledger.keys import default_key_file
from tests.ledger.support import fill, receipts_in


def single_valued_options(command=main, words=()):
    for option in command.params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            yield [*words, option.opts[0], "1", f"{max(option.opts, key=len)}=2"]
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from single_valued_options(command.get_command(None, name), (*words, name))


def test_no_option_drops_a_value_in_silence():
    cases = list(single_valued_options())
    assert len(cases) > 50
    for words in cases:
        result = CliRunner().invoke(main, words)
        assert (result.exit_code, "more than once" in result.output) == (2, True), words


def test_options_after_the_double_dash_are_not_ours(cli):
    done = cli("mcp", "--policies", "absent.yaml", "--", "server", "--policies", "1", "--policies", "2")
    assert "absent.yaml" in done.stderr


COMMANDS = [
    "verify ledger --html {}",
    "verify other --since ledger --html {}",
    "export ledger {} --force",
    "prove ledger ID -o {}",
    "policy draft ledger -o {}",
    "run ledger --junit {}",
    "run ledger --html {}",
]
TARGETS = [
    "ledger/receipts.jsonl",
    "ledger/policies/000004-new-1.json",
    "symbolic-link",
    "hard-link",
    "other/checkpoint",
    "other/writers/new",
    "KEY",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_output_lands_in_an_input_a_ledger_or_a_key(tmp_path, monkeypatch, command):
    def contents():
        return {
            path: path.read_bytes() for path in [*tmp_path.rglob("*"), default_key_file()] if path.is_file()
        }

    monkeypatch.chdir(tmp_path)
    fill("ledger")
    fill("other")
    os.symlink("ledger/checkpoint", "symbolic-link")
    os.link("ledger/arguments.jsonl", "hard-link")
    before, words = (
        contents(),
        {"ID": receipts_in(tmp_path / "ledger")[0]["receipt_id"], "KEY": str(default_key_file())},
    )
    for target in TARGETS:
        result = CliRunner().invoke(main, [words.get(word, word) for word in command.format(target).split()])
        assert (result.exit_code, "this would write into" in result.output) == (2, True), target
    assert contents() == before


def test_a_page_never_replaces_evidence(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill("ledger")
    for folder in ("handed", "logs"):
        os.mkdir(folder)
    log = shutil.copy("ledger/receipts.jsonl", "logs/log.html")
    os.symlink("../logs", "handed/logs")
    os.symlink("loop", "loop")
    cli("export", "ledger", "first.zip")
    before = {path: path.read_bytes() for path in (tmp_path / log, tmp_path / "first.zip")}
    for words in (["handed", "--html", log], ["-", "--html", log], ["--html", "first.zip", "ledger"]):
        with open(log) as stdin:
            assert cli("verify", *words, stdin=stdin).returncode == 2
    assert {path: path.read_bytes() for path in before} == before
    assert cli("verify", "ledger", "--html", "loop").returncode == 2
    assert [cli("verify", "ledger", "--html", "page").returncode for _ in range(2)] == [0, 0]
