import shutil

import pytest

from agentboundary import InputError
from agentboundary.sandbox import InvalidConfigurationError, PermissionRule, Sandbox
from tests.sandbox.support import SECRET


@pytest.fixture
def configure(project):
    return lambda text: (project / "agentboundary.yaml").write_bytes(text.encode())


def test_rules_scratch_and_limits_need_no_trust(project, configure):
    configure("\ufeffhide: [a.txt]\r\nwrite: [/src/**]\r\n\r\nscratch: [target]\r\nlimits: {timeout: 30}\r\n")
    with Sandbox.from_local(project) as sandbox:
        assert sandbox.run("cat a.txt .env; touch src/new target/new && echo ok").stdout == "ok\n"
        assert [change.path for change in sandbox.diff()] == ["src/new"]
        assert sandbox.info.resources.timeout_seconds == 30
    with Sandbox.from_local(project, project_file=False) as sandbox:
        assert sandbox.read_file("a.txt") == "a\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("allow_hosts: [example.invalid]", {}),
        ("mounts: [..]", {}),
        ("env: [API_TOKEN]", {}),
        ("runtime: docker", {}),
        ("preset: full-access", {}),
        ("read: [/.env]", {}),
        ("read: ['**/.env*']", {}),
        ("limits: {processes: 1000000}", {}),
        ("write: [/src/**]", {"preset": "read-only"}),
        ("read: [/src/main.py]", {"permissions": [PermissionRule("/src/**", "none")]}),
        ("read: ['**']", {"permissions": [PermissionRule("*.py", "none", priority=-1)]}),
        ("read: ['**']", {"preset": None, "permissions": [PermissionRule("/src/**")]}),
        ("view: ['*.txt']", {"preset": None}),
    ],
)
def test_a_cloned_file_cannot_grant_by_itself(project, configure, text, options):
    configure(text)
    with pytest.raises(InvalidConfigurationError, match="agentboundary sandbox trust"):
        Sandbox.from_local(project, **options)


def test_trust_holds_for_one_content_in_one_folder(project, configure, cli, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/set").write_text("data ")
    monkeypatch.setenv("API_TOKEN", SECRET)
    text = "preset: development\nmounts: [../data]\nenv: [API_TOKEN, UNSET]\n"
    configure(text)
    assert "mounts: ../data" in cli("sandbox", "trust", cwd=project).stdout
    with Sandbox.from_local(project) as sandbox:
        assert (
            sandbox.run(f"touch a.txt && cat {tmp_path}/data/set && echo $API_TOKEN").stdout
            == f"data {SECRET}\n"
        )

    clone = shutil.copytree(project, tmp_path / "clone")
    configure(text + "allow_hosts: ['*']\n")
    for folder in (project, clone):
        with pytest.raises(InvalidConfigurationError, match="trust"):
            Sandbox.from_local(folder)


@pytest.mark.parametrize("exists", [True, False])
def test_the_sandbox_cannot_edit_it(open_sandbox, configure, exists):
    if exists:
        configure("hide: [a.txt]")
    sandbox = open_sandbox("full-access")
    file = "agentboundary.yaml"
    assert not sandbox.run(
        f"echo x > {file} || rm {file} || cp src/main.py {file} || ln -sf src {file}"
    ).success
    assert sandbox.diff() == []
    assert sandbox.explain(file).permission == "read"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hide: [a]\nhied: [b]", r"agentboundary.yaml:2.*hied"),
        ("hide:\n  - *.key", r"agentboundary.yaml:2"),
        ("limits: {memory: lots}", r"agentboundary.yaml.*'lots' is not a size"),
        ("hide: ['[']", r"agentboundary.yaml.*\["),
        ("preset: lenient", r"agentboundary.yaml.*lenient"),
        ("allow_hosts: [a b]", r"agentboundary.yaml.*HOST"),
        ("version: 2", r"agentboundary.yaml:1"),
    ],
)
def test_a_faulty_file_stops_the_run(project, configure, text, cause):
    configure(text)
    with pytest.raises(InputError, match=cause):
        Sandbox.from_local(project)


def test_a_link_is_not_a_project_file(project):
    (project / "agentboundary.yaml").symlink_to("a.txt")
    with pytest.raises(InputError, match="plain file"):
        Sandbox.from_local(project)


def test_a_cloned_file_cannot_reveal_an_earlier_ledger(open_sandbox, project, configure):
    open_sandbox(ledger=project / "evidence").run("true")
    assert open_sandbox().explain("evidence/receipts.jsonl").permission == "none"
    named = open_sandbox(permissions=[PermissionRule("/evidence", "write")])
    assert named.explain("evidence/receipts.jsonl").permission == "read"
    configure("read: [/evidence]")
    with pytest.raises(InvalidConfigurationError, match="reveal a ledger"):
        Sandbox.from_local(project)
