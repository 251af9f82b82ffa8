"""A reviewer's work in Chromium, on real sandboxes."""

import fcntl
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from agentboundary import Sandbox, verify
from agentboundary._io.folder import Folder
from agentboundary.sandbox import InvalidConfigurationError
from tests.sandbox.support import require_sandbox
from tests.server.support import wait_until
from tests.server.ui.support import HOSTILE, assert_fits_a_phone, assert_only_text, press, running_ui

IDENTITY = "-c user.name=Agent -c user.email=agent@example.com"
WORK = [
    "sed -i s/one/uno/ app.py",
    f"echo new > 'naïve \"x\".txt' && git add -A && git {IDENTITY} commit -qm 'Translate the app'",
    f"printf '%s\\n' '{HOSTILE}' 'safe = 1 \u202e#' > page.html",
    "echo theirs > shared.txt; echo junk > junk.txt; rm old.txt; seq 30000 > huge.txt",
    "head -c 100000 /dev/zero > blob.bin; printf '\\377\\n' > \"$(printf 'odd\\377')\"",
    "mkdir -p node_modules/left && echo pad > node_modules/left/index.js",
    "git init -q lib && git -C lib config core.fsmonitor ./run; echo {} > .mcp.json; cat .env",
]


def git(project, words):
    return subprocess.check_output(f"git {IDENTITY} {words}", shell=True, cwd=project, text=True)


@pytest.fixture
def project(tmp_path):
    require_sandbox()
    (project := tmp_path / "project").mkdir()
    files = {"app.py": "zero\none\ntwo\n", "shared.txt": "base\n", "old.txt": "old\n", ".env": "TOKEN=1\n"}
    for name, text in (files | {".gitignore": ".env\nnode_modules\n"}).items():
        (project / name).write_text(text)
    git(project, f"init -qb main && git add -A && git {IDENTITY} commit -qm Start")
    return project


def stopped_after(project, *commands, **options):
    sandbox = Sandbox.from_local(project, preset="development", **options)
    for command in commands:
        sandbox.run(command)
    sandbox.stop()
    return sandbox


def test_a_reviewer_lands_exactly_what_was_shown(project, open_page):
    sandbox = stopped_after(project, *WORK)
    (project / "shared.txt").write_text("mine\n")
    (project / "app.py").write_text("edited meanwhile\n")
    with running_ui() as ui:
        page = open_page(ui.file)
        page.get_by_role("link", name=sandbox.id).click()
        dialog, said = page.get_by_role("dialog"), page.locator(".view-review > .notice")

        def file(name):
            return page.locator(".file", has=page.locator("header").get_by_text(name, exact=True))

        def choose(verb, *names):
            for name in names:
                file(name).get_by_role("checkbox").check()
            press(page, f"{verb} selected" if names else f"{verb} all")

        expect(page.locator(".commit h3")).to_have_text("Translate the app")
        expect(file("app.py").locator(".line.added")).to_have_text("uno")
        expect(file('naïve "x".txt').locator(".line.added")).to_have_text("new")
        expect(file("page.html").locator(".line .escape")).to_have_text(r"\u202e")
        expect(file("app.py")).to_contain_text("Conflict: it was also changed outside the sandbox")
        expect(file("blob.bin")).to_contain_text("100,000 bytes")
        expect(file("shared.txt")).to_contain_text("Conflict: it was also changed outside the sandbox")
        expect(file("shared.txt").locator(".line.removed")).to_have_text("mine")
        expect(file("node_modules/")).to_contain_text("does not land from here")
        expect(page.locator("#calls")).to_contain_text("1 blocked")
        assert_only_text(page)
        assert_fits_a_phone(page)
        assert file("huge.txt").locator(".line").count() < 200
        file("huge.txt").get_by_role("button", name="Show more").click()
        expect(file("huge.txt").get_by_text("900", exact=True)).to_be_visible()
        file("app.py").get_by_text("1 call names this file").click()
        file("app.py").get_by_role("button").click()
        expect(dialog).to_contain_text(WORK[0])
        press(page, "Close")

        # A change after showing, in the sandbox and then in the project.
        sandbox.start()
        sandbox.run("echo slipped in >> page.html")
        choose("Land", "page.html")
        press(page, "Land")
        expect(dialog.get_by_role("alert")).to_contain_text("is in use")
        sandbox.stop()
        press(page, "Land")
        expect(said).to_contain_text("no longer those that were shown")
        assert not (project / "page.html").exists()
        expect(file("page.html")).to_contain_text("slipped in")
        choose("Land", "shared.txt")
        expect(dialog.get_by_role("button", name="Land")).to_be_disabled()
        page.get_by_label("Overwrite what the project has").check()
        (project / "shared.txt").write_text("mine, and more\n")
        press(page, "Land")
        expect(file("shared.txt").locator(".line.removed")).to_have_text("mine, and more")
        assert (project / "shared.txt").read_text() == "mine, and more\n"

        choose("Land", "page.html", r"odd\udcff")
        press(page, "Land")
        expect(said).to_contain_text("Landed 2 changes")
        assert (project / "page.html").read_text().endswith("slipped in\n")
        assert (project / "odd\udcff").read_bytes() == b"\xff\n"
        assert not (project / "junk.txt").exists()

        settings = "lib/.git/config"
        expect(file(".mcp.json")).to_contain_text("Guarded: a coding agent on the host would run or obey it")
        expect(file(settings)).to_contain_text("Guarded: git on the host would run or obey it")
        choose("Land")
        expect(dialog.get_by_role("alert")).to_contain_text(settings)
        expect(dialog.get_by_role("button", name="Land")).to_be_disabled()
        press(page, "Cancel")
        choose("Discard", "junk.txt", ".mcp.json", settings)
        press(page, "Discard")
        expect(said).to_contain_text("Discarded 3 changes")

        choose("Land")
        expect(dialog.locator(".notice.warn .code")).to_have_text(["shared.txt", "app.py"])
        expect(dialog.locator(".notice.plain .code")).to_have_text(["blob.bin", "huge.txt"])
        page.get_by_label("Overwrite what the project has").check()
        press(page, "Land")
        expect(said).to_contain_text("Landed")
        assert git(project, "log --format=%s main") == "Translate the app\nStart\n"
        assert [(project / name).read_text() for name in ("app.py", "shared.txt")] == [
            "zero\nuno\ntwo\n",
            "theirs\n",
        ]
        assert not any(
            (project / name).exists() for name in ("junk.txt", "old.txt", "node_modules", settings)
        )

        choose("Discard")
        press(page, "Discard")
        expect(said).to_contain_text("the sandbox is gone")
        page.get_by_role("link", name="All sandboxes").click()
        expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert verify(sandbox.ledger, workspace=project).verdict == "verified"


def test_any_change_after_showing_is_refused(project):
    commit = f"git {IDENTITY} commit -q"
    sandbox = stopped_after(project, f"echo 1 > a; git add a; {commit} -m A; echo 2 > b")
    with running_ui() as ui:
        for change in (
            f"{commit} --amend -m B",
            "chmod g+w a",
            "chmod +x b",
            "echo 3 > b",
            "touch c",
            "git tag v1",
        ):
            shown = ui.post("sandbox", {"id": sandbox.id}).json()["shown"]
            sandbox.start()
            assert ui.post("sandbox", {"id": sandbox.id}).json()["shown"] is None
            sandbox.run(change, raise_on_error=True)
            sandbox.stop()
            for verb in ("land", "discard"):
                answer = ui.post(f"sandbox/{verb}", {"id": sandbox.id, "shown": shown, "paths": None})
                assert answer.status_code == 409, change
    assert (git(project, "log --all --format=%s"), git(project, "status --short")) == ("Start\n", "")


def test_an_edit_while_the_landing_waits_for_its_turn_is_not_overwritten(project):
    sandbox = stopped_after(project, "echo theirs > shared.txt")
    (file := project / "shared.txt").write_text("mine\n")
    waiter = re.compile(rf"-> FLOCK .*:{project.stat().st_ino} ")
    with running_ui() as ui, ThreadPoolExecutor() as pool:
        chosen = {"id": sandbox.id, "shown": ui.post("sandbox", {"id": sandbox.id}).json()["shown"]}
        with Folder.at(project) as folder:
            fcntl.flock(folder.fd, fcntl.LOCK_EX)  # as another sandbox's commit does
            landing = pool.submit(ui.post, "sandbox/land", chosen | {"paths": None, "force": True})
            wait_until(lambda: waiter.search(Path("/proc/locks").read_text()))
            file.write_text("mine, and more\n")
        assert landing.result().status_code == 409
    assert file.read_text() == "mine, and more\n"


def test_a_sandbox_can_neither_reach_it_nor_read_its_token(project):
    with running_ui() as ui:
        hosts = ["*", "localhost", "127.0.0.1", "[::1]", f"localhost:{ui.port}"]
        with Sandbox.from_local(project, preset="development", allow_hosts=hosts) as sandbox:
            for host in ("localhost", "127.0.0.1", "[::1]"):
                for way in ("", "--noproxy '*'"):
                    fetched = sandbox.run(f"curl -fsS {way} http://{host}:{ui.port}/")
                    assert (fetched.exit_code != 0, fetched.stdout) == (True, ""), (host, way)
            assert "agentboundary ui" in sandbox.run(f"curl -s http://localhost:{ui.port}/").stdout
            looked = sandbox.run(f"cat {ui.file} /proc/[0-9]*/cmdline /proc/[0-9]*/environ")
            assert ("PATH=" in looked.stdout, ui.token in looked.output) == (True, False)
            assert {one.capability for one in sandbox.denials} == {"net.connect"}
    with pytest.raises(InvalidConfigurationError, match="it is for `agentboundary ui`"):
        Sandbox.from_local(project, publish=["8747:3000"])
    report = verify(sandbox.ledger)
    assert (report.verdict, report.level) == ("verified", 4), report.findings
