"""Stand-ins, settings that hold a credential, notices about grants, and the list of what is hidden."""

import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from agentboundary import verify
from agentboundary.cli import main
from agentboundary.policy.paths import PermissionRule
from agentboundary.sandbox.changes.pending import Pending
from agentboundary.sandbox.guards.credentials import holds_credential
from tests.sandbox.filesystem.mounted import Mounted, kinds, on_host, write
from tests.sandbox.git.repositories import assert_nothing_leaks, inside

TOKEN = "//registry.example/:_authToken=CANARY\n"
SAMPLE = Path(__file__).parent / "format-1"


@pytest.fixture
def project(project):
    write(project, {".env": "CANARY\n", ".env.example": "KEY=\n", "api/.env": "CANARY\n", "api/app.py": ""})
    return project


@pytest.mark.parametrize(
    "script",
    [
        "cp .env.example .env",
        "cat .env.example >> .env",
        "cp .env.example draft; mv draft .env",
        "echo A=1 > .env; sed -i s/A=1/KEY=/ .env",
        "ln -s .env.example .env",
        "echo old > .env; rm .env; test ! -e .env; cp .env.example .env",
        "echo old > .env; mv .env .env.bak; test ! -e .env; cp .env.example .env",
    ],
)
def test_a_stand_in_works_inside_outlasts_a_commit_and_a_restart_and_never_lands(sandbox, project, script):
    assert (
        inside(sandbox, f"{script}; echo new > a.txt; test -w .env; cat .env; ls -a | grep -x .env")
        == "KEY=\n.env\n"
    )
    assert kinds(sandbox.commit()) == {"a.txt": "modified"}
    assert (project / ".env").read_text() == "CANARY\n" and not (project / ".env.bak").exists()
    write(project, {".env": "CANARY 2\n"})
    assert inside(sandbox, "cat .env") == "KEY=\n"
    sandbox.stop()
    assert sandbox.diff() == []
    sandbox.start()
    assert inside(sandbox, "cat .env") == "KEY=\n"
    assert (
        ".env has the name of a secret, so it is a private stand-in: it is never committed."
        in sandbox.notices
    )
    sandbox.stop()
    assert verify(sandbox.ledger).verdict == "verified"


@pytest.mark.parametrize("paths", [None, [".env"]])
def test_discarding_a_stand_in_does_not_uncover_the_hosts_file(sandbox, paths):
    inside(sandbox, "cp .env.example .env; cat .env")
    sandbox.discard(paths)
    assert "CANARY" not in inside(sandbox, "test ! -e .env; cat .env 2>&1 || true")


@pytest.mark.parametrize("script", ["mv api other", "rm -r api", "rm api/.env; mkdir api/.env"])
def test_a_stand_in_gives_no_way_to_move_or_delete_the_hosts_file(sandbox, project, script):
    inside(sandbox, "cp .env.example api/.env")
    assert sandbox.run(script).exit_code != 0
    sandbox.commit()
    assert (project / "api/.env").read_text() == "CANARY\n"


def test_a_stand_in_in_place_of_a_deleted_folder_does_not_land(sandbox, project):
    write(project, {"src/.env/pyvenv.cfg": ""})
    inside(sandbox, "rm -r src/.env; echo A=1 > src/.env; mkdir new; echo A=1 > new/.env; echo b > new/b")
    sandbox.commit()
    assert os.listdir(project / "src") == ["main.py"] and os.listdir(project / "new") == ["b"]
    assert inside(sandbox, "cat new/.env") == "A=1\n"


def test_a_stand_in_for_a_tracked_file_stays_out_of_commits(open_sandbox, project):
    on_host(project, "git init -q; git add -A; git commit -qm first")
    sandbox = open_sandbox()
    script = "cp .env.example .env; echo new > a.txt; git add -A; git status -s; git commit -qm two"
    assert (
        inside(sandbox, f"export GIT_AUTHOR_NAME=a GIT_COMMITTER_NAME=a EMAIL=a@example.com; {script}")
        == "M  a.txt\n"
    )
    sandbox.commit()
    assert on_host(project, "git status -s; git log --format=%s; cat .env") == "two\nfirst\nCANARY\n"


def test_no_stand_in_is_made_for_keys_or_state_or_where_the_rules_forbid_writing(open_sandbox):
    sandbox = open_sandbox(permissions=[PermissionRule("/api/.env", "none")])
    for path in ("new.key", "terraform.tfstate", "secrets/.env", "api/.env"):
        assert sandbox.run(f"echo x > {path}").exit_code != 0
    assert open_sandbox("read-only").run("cp .env.example .env").exit_code != 0


@pytest.mark.parametrize(
    "text",
    [
        TOKEN,
        f"; {TOKEN}",
        f"\ufeffa=b\r\n{TOKEN}",
        "_auth = dXNlcg==",
        '//r.example/:_password="x"',
        "_authToken=${TOKEN}x",
        'key="-----BEGIN"',
        '"//r.example/:_authToken" "x"',
        "npmAuthToken: x",
        "npmAuthToken:\n  x",
        "npmAuthToken: ${TOKEN:-x}",
        "registry=https://user:x@r.example/",
        "index-url = https://x@r.example/simple",
        "index-url = https://${USER}:x@r.example/simple",
    ],
)
def test_these_settings_hold_a_credential(text):
    assert holds_credential(text.encode()) and holds_credential(text.encode("utf-16"))


@pytest.mark.parametrize(
    "text",
    [
        "package-lock=false",
        "always-auth=true",
        "@scope:registry=https://r.example/",
        "//r.example/:_authToken=${NPM_TOKEN}",
        "//r.example/:_authToken=",
        'npmAuthToken: "${NPM_TOKEN-}"',
        "index-url = https://user:${TOKEN}@r.example/simple",
        "# set the token in your shell",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_these_settings_hold_none(text, end):
    assert not holds_credential(f"{text}{end}save-exact=true{end}".encode())


def test_an_npmrc_is_hidden_just_while_it_holds_a_credential(sandbox, project):
    write(project, {".npmrc": "save-exact=true\n"})
    look = "ls -a | grep -c npmrc || true; cat .npmrc 2>/dev/null || true"
    assert inside(sandbox, look) == "1\nsave-exact=true\n"
    with (project / ".npmrc").open("a") as file:
        file.write(TOKEN)
    os.link(project / ".npmrc", project / "alias")
    assert inside(sandbox, look) == "0\n"
    for script in ("cat alias", "echo >> .npmrc", "cp a.txt b; mv b .npmrc", "rm .npmrc"):
        assert sandbox.run(script).exit_code != 0
    assert sandbox.explain(".npmrc").reason.startswith("it holds a credential")
    write(project, {".npmrc": "fund=false\n"})
    assert inside(sandbox, look) == "1\nfund=false\n"
    sandbox.stop()
    assert verify(sandbox.ledger).verdict == "verified"


@pytest.mark.parametrize(
    "script",
    [
        "",
        "git add .npmrc",
        "git commit -qam token",
        "git commit -qam token; echo a=b > .npmrc; git commit -qam mended",
    ],
)
def test_git_shows_only_the_versions_of_an_npmrc_without_a_credential(open_sandbox, project, script):
    on_host(
        project, "git init -q; echo fund=false > .npmrc; git add .npmrc; git commit -qm first; git tag first"
    )
    write(project, {".npmrc": TOKEN})
    on_host(project, script)
    sandbox = open_sandbox()
    assert_nothing_leaks(sandbox)
    assert inside(sandbox, "git status -suno; git show first:.npmrc") == "fund=false\n"


def test_an_overruled_grant_gets_one_notice_that_suggests_nothing(open_sandbox, project):
    write(project, {"certs/a.key": "a\n", "certs/b.key": "", "tests/c.key": "c\n"})
    sandbox = open_sandbox(
        "agent-safe", permissions=[PermissionRule("/certs/**"), PermissionRule("/tests/**/*.key")]
    )
    assert inside(sandbox, "cat certs/a.key || true; ls certs; cat tests/c.key") == "c\n"
    assert sandbox.notices == [
        "The grant 'read /certs/**' does not apply to certs/a.key: "
        "it is a secret by its name (private key or key store)."
    ]


def test_one_command_lists_what_is_hidden_and_why(project):
    write(project, {".npmrc": TOKEN, "api/.npmrc": "fund=false", "notes/a/b": ""})
    os.link(project / ".env", project / "alias")
    arguments = ["sandbox", "hidden", "--dir", str(project), "--hide", "/notes", "--read", "/api/.env"]
    assert CliRunner().invoke(main, arguments).stdout.splitlines() == [
        ".env      environment file",
        ".npmrc    it holds a credential, such as a registry's token",
        "alias     it is another name for a file that the sandbox may not read",
        "notes/    the rule none /notes",
        "secrets/  folder of secrets",
    ]
    first = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)[0]
    assert (first["path"], first["rule"]["secret"]) == (".env", "environment file")


def test_a_ledger_of_format_1_is_judged_by_the_rules_that_it_stored():
    """It denies .env.example, and commits id_rsa and prod.env."""
    report = verify(SAMPLE / "ledger")
    assert (report.verdict, report.level) == ("consistent", 4)


def restored(sample, project):
    state = shutil.copytree(sample, project.parent / "sandboxes/sb_old")
    stored = json.loads((state / "pending.json").read_text()) | {"source": str(project)}
    (state / "pending.json").write_text(json.dumps(stored))
    return Mounted(Pending(state))


def test_a_pending_sandbox_of_format_1_keeps_its_rules_and_lands_its_work(project):
    with restored(SAMPLE / "sandbox", project) as old:
        old.refused("cat .env.example")
        old.refused("echo x > .env")
        assert kinds(old.commit()) == {"dev.env": "added"}


def test_a_pending_sandbox_of_format_2_keeps_its_stand_in_and_its_grant(project):
    write(project, {"certs/a.key": "granted\n", "certs/B.PEM": "CANARY", ".npmrc": TOKEN})
    with restored(SAMPLE.with_name("format-2"), project) as old:
        assert old.run("cat .env certs/* .npmrc 2>/dev/null || true") == "mine\ngranted\n"
        assert kinds(old.commit()) == {"work.txt": "added"}
