from tests.ledger.customers import holding
from tests.server.support import codebase_with, started


def test_a_secret_in_a_command_is_not_in_the_servers_data(server, client, tmp_path):
    sandbox_id = started(client, codebase_with(client, {"a": "base"}))
    assert client.exec(sandbox_id, "API_TOKEN=hush-1 printenv API_TOKEN").stdout == "hush-1\n"
    export = client.export_ledger(sandbox_id, tmp_path / "out.zip", with_arguments=True)
    assert holding("printenv API_TOKEN", export) == ["out.zip"]
    assert holding("printenv API_TOKEN", server.data) != [] == holding("hush-1", export, server.data)
