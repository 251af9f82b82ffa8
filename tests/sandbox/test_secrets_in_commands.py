from tests.ledger.customers import holding, lines_of, outcome
from tests.sandbox.support import receipts


def test_a_secret_reaches_the_command_and_not_the_ledger(open_sandbox):
    sandbox = open_sandbox(preset="development")
    assert sandbox.run("DB_PASSWORD=hush-1 printenv DB_PASSWORD").stdout == "hush-1\n"
    assert sandbox.run(["echo", "--token", "hush-2"]).stdout == "--token hush-2\n"
    assert sandbox.session().exec("echo https://ann:hush-3@host").exit_code == 0
    assert holding("hush-", sandbox.ledger) == []
    assert lines_of(sandbox.ledger)[0]["arguments"]["command"].endswith("] printenv DB_PASSWORD")
    assert outcome(sandbox.ledger) == ("verified", 4, set())


def test_a_files_name_is_evidence_whatever_it_looks_like(open_sandbox):
    sandbox = open_sandbox(preset="development")
    sandbox.run("touch token=abc123")
    sandbox.commit()
    receipt, arguments = receipts(sandbox.ledger)[-1]
    assert receipt["target"]["resource_id"] == arguments["path"] == "token=abc123"
