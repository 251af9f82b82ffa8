"""Nothing that a sandbox may not read reaches it through git."""

import random
import shutil

import pytest

from agentboundary.policy.presets import list_presets
from tests.sandbox.filesystem.mounted import on_host, write
from tests.sandbox.git.repositories import assert_nothing_leaks, git_notices, inside

TRACKED = "git add -f .env; git commit -qm secret"
WAYS_IN = {
    "tracked": TRACKED,
    "staged": "git add -f .env",
    "deleted since": f"{TRACKED}; git rm -q .env; git commit -qm gone; git gc -q",
    "renamed to": "mv .env c; git add c; git commit -qm c; git mv c src/.env; git commit -qm moved",
    "stashed": "git stash -qu",
    "amended away": "cp .env c; git add c; git commit -qm CANARY; git reset -q --hard HEAD~",
    "staged and reset": "git add -f .env; git reset -q",
    "added in a merge": "git checkout -qb o; git commit -qm o --allow-empty; git checkout -q -; "
    "git merge -q --no-ff --no-commit o; git add -f .env; git commit -qm merge; git rm -q .env",
    "tagged": "git tag -am loose loose $(git hash-object -w .env); git tag bare $(git hash-object .env)",
    "a note": "git notes add -F .env",
    "a message that was not used": "cp .env .git/COMMIT_EDITMSG; cp .env .git/FETCH_HEAD",
    "a hook": "mkdir -p .git/hooks; cp .env .git/hooks/pre-push",
    "a name in the index's cache": "mkdir secrets; : > secrets/CANARY; "
    "git -c core.untrackedCache=true -c status.showUntrackedFiles=all status",
    "settings": "git remote add a https://u:CANARY@example.test/r; git remote add b https://CANARY@example.test/r; "
    "git remote add c 'https://example.test/r?token=CANARY'; git remote add d 'ext::ssh -i CANARY h'; "
    "git remote add e ssh://u:CANARY@example.test/r; git config branch.main.remote https://CANARY@example.test; "
    "git remote add f u:CANARY@example.test:r; "
    "git config http.extraHeader CANARY; git config url.https://CANARY@example.test.insteadOf x",
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_it_does_not_leak_whether_it_came_before_the_start_or_after(open_sandbox, repository, way):
    early = open_sandbox()
    inside(early, "git status")
    on_host(repository, WAYS_IN[way])
    for sandbox in (early, open_sandbox()):
        assert_nothing_leaks(sandbox)
        assert inside(sandbox, "git rev-parse HEAD; git status -s") == on_host(
            repository, "git rev-parse HEAD"
        )
        assert git_notices(sandbox) == []


@pytest.mark.parametrize("preset", list_presets())
def test_git_works_under_every_preset(open_sandbox, repository, preset):
    on_host(repository, TRACKED)
    sandbox = open_sandbox(preset)
    assert inside(sandbox, "git status -s; git log --format=%H") == on_host(repository, "git log --format=%H")
    shown = inside(sandbox, "git show HEAD:.env")
    assert shown == "CANARY\n" if preset == "full-access" else "is hidden from the sandbox" in shown
    assert sandbox.diff() == []


def test_a_rule_that_hides_the_git_folder_keeps_git_out(open_sandbox):
    sandbox = open_sandbox(permissions=[{"pattern": "/.git", "permission": "none"}])
    assert sandbox.run("git log").exit_code == 128


@pytest.mark.parametrize(
    "slip", ["git commit -q --amend --allow-empty -m CANARY2; git tag -am CANARY t", "cp .env c; git add c"]
)
def test_what_the_host_took_back_leaves_the_cache(open_sandbox, repository, slip):
    on_host(repository, f"git commit -qm x --allow-empty; {slip}; git commit -qm x --allow-empty")
    assert "CANARY" in inside(open_sandbox(), "git log -p")
    on_host(repository, "git reset -q --hard HEAD~2; git tag -d t || :")
    assert_nothing_leaks(open_sandbox())


@pytest.mark.parametrize("then", [":", "git commit -qm moved"])
def test_a_file_that_was_cached_and_then_moved_to_a_hidden_path(open_sandbox, repository, then):
    on_host(repository, "mv .env c; git add c; git commit -qm c")
    assert inside(open_sandbox(), "git show HEAD:c") == "CANARY\n"
    on_host(repository, f"git mv c .env; {then}")
    assert_nothing_leaks(open_sandbox())


def test_a_blob_at_two_paths_shows_only_while_it_is_a_readable_file(open_sandbox, repository):
    on_host(repository, f"cp .env template; : > empty; : > empty.key; git add .; {TRACKED}")
    assert inside(open_sandbox(), "rm template empty; git checkout -q .; cat template empty") == "CANARY\n"
    on_host(repository, "ln -f .env template")
    assert_nothing_leaks(open_sandbox())
    on_host(repository, "git rm -q template; git commit -qm gone")
    assert_nothing_leaks(open_sandbox())


def test_a_copy_that_was_scrubbed_but_not_staged_does_not_show_the_original(open_sandbox, repository):
    on_host(repository, f"cp .env template; git add .; {TRACKED}; echo scrubbed > template")
    assert_nothing_leaks(open_sandbox())


def test_a_blob_at_two_paths_shows_through_converted_line_endings(open_sandbox, repository):
    write(repository, {".gitattributes": "template eol=crlf\n"})
    on_host(repository, f"cp .env template; git add .; {TRACKED}; rm template; git checkout -q template")
    assert inside(open_sandbox(), "git show HEAD:template") == "CANARY\n"


def test_commits_and_checkouts_leave_hidden_files_alone(open_sandbox, repository):
    write(repository, {"odd [name]*.key": "CANARY 1\n", "secrets/db": "CANARY 2\n"})
    on_host(
        repository, "git add .; git commit -qm one; echo CANARY >> .env; git commit -qam two; git rm -q *.key"
    )
    sandbox = open_sandbox()
    script = "git checkout -q HEAD~2; git checkout -q main; echo 2 >> a.txt; git add -A; git commit -qm agent"
    assert inside(sandbox, f"{script}; git show --format= --name-only; git status -s") == "a.txt\n"
    assert {denial.capability for denial in sandbox.denials} <= {
        "fs.read"
    }  # a checkout looks before it skips


def test_status_and_commit_cause_no_denial(open_sandbox, repository):
    on_host(repository, TRACKED)
    sandbox = open_sandbox()
    inside(sandbox, "git status; echo 2 >> a.txt; git diff; git add -A; git commit -qm agent")
    assert sandbox.denials == []


def test_a_stand_in_for_a_file_that_was_once_tracked_is_ignored(open_sandbox, repository):
    on_host(repository, WAYS_IN["deleted since"])
    assert inside(open_sandbox(), "echo mine > .env; git add -A; git status -s") == ""


def test_a_tracked_ledger_or_scratch_folder_does_not_look_deleted(open_sandbox, repository):
    write(repository, {"evidence/ledger.json": "{}", "evidence/receipts.jsonl": "CANARY 1", ".env": ""})
    write(repository, {"part/receipts.jsonl": "CANARY 2", "part/policies/000001-a.json": "{}"})
    on_host(repository, "git add .; git commit -qm evidence")
    sandbox = open_sandbox("full-access", scratch=["src"])
    assert inside(sandbox, "git status -s") == ""
    assert_nothing_leaks(sandbox)
    granted = open_sandbox("full-access", permissions=[{"pattern": "/evidence", "permission": "read"}])
    assert inside(granted, "git show HEAD:evidence/receipts.jsonl") == "CANARY 1"


@pytest.mark.parametrize("place", ["--bare . backup", ". a/b/c/d/copy"])
def test_a_git_folder_that_has_no_stand_in_is_withheld(open_sandbox, repository, place):
    on_host(repository, f"{TRACKED}; git clone -q --no-local {place}")
    sandbox = open_sandbox()
    done = sandbox.run(f"git -C {place.split()[-1]} cat-file --batch-all-objects --batch; ls backup/objects")
    assert "CANARY" not in done.stdout and "pack" not in done.stdout
    assert git_notices(sandbox)[0].startswith("Withheld ")


def test_the_borrowed_objects_cannot_be_written(sandbox):
    script = (
        "cd $(cat .git/objects/info/alternates)/pack; ls *.pack; chmod u+w * || touch new || rm -f *.pack"
    )
    done = sandbox.run(script)
    assert ".pack" in done.stdout and done.stderr.count("Read-only file system") >= 3


@pytest.mark.parametrize("seed", range(3))
def test_random_histories_show_exactly_the_readable_blobs(open_sandbox, repository, seed):
    chance, readable = random.Random(seed), set()
    for step in range(12):
        for _ in range(3):
            folders = chance.choices(["src", "lib", "secrets"], [3, 3, 1], k=chance.randrange(3))
            name, mark = chance.choice(["x.py", "y.py", "x.key", ".env"]), f"{chance.random():.12f}"
            is_hidden = "secrets" in folders or not name.endswith(".py")
            write(repository, {"/".join([*folders, name]): f"{'CANARY' * is_hidden}{mark}\n"})
            on_host(repository, f"git add .; git commit -qm {step}")
            readable |= set() if is_hidden else {mark}
        on_host(repository, chance.choice(["git gc -q", f"git checkout -qb b{step} HEAD~2", ":"]))
        if step % 4 == 3:
            hide = [{"pattern": pattern, "permission": "none"} for pattern in ("secrets/", "*.key", ".env")]
            sandbox = open_sandbox("read-only", permissions=hide)
            assert_nothing_leaks(sandbox)
            assert readable <= set(
                inside(sandbox, "git cat-file --batch-all-objects --batch | cat -v").split()
            )


PLAIN = "git update-index --add --cacheinfo 100644,$(git hash-object -w --no-filters --stdin),"
OTHER_FORMS = {
    "an older version": f"git show :secrets/a.bin | sed s,git-lfs.github,hawser.github, | {PLAIN}copy",
    "a further line": f"(git show :secrets/a.bin; echo) | {PLAIN}copy",
    "plain, of a pointer": f"cat secrets/a.bin | {PLAIN}copy",
    "a pointer, to a plain file": f"git lfs clean < secrets/plain | {PLAIN}copy",
}


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
@pytest.mark.parametrize("form", OTHER_FORMS)
def test_large_files_are_hidden_in_every_form(open_sandbox, repository, form):
    write(repository, {"secrets/a.bin": "CANARY 2\n", "secrets/plain": "CANARY 3\n", "open.bin": "open\n"})
    on_host(
        repository, "git lfs install --local; git lfs track '*.bin'; git add .gitattributes *.bin secrets"
    )
    on_host(repository, OTHER_FORMS[form])
    for step in (":", "git commit -qm both", "git rm -q --cached copy; git commit -qm gone"):
        on_host(repository, step)
        sandbox = open_sandbox()
        assert inside(sandbox, "git show :open.bin | git lfs smudge") == "open\n"
        assert_nothing_leaks(sandbox)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_large_file_that_later_comes_to_a_hidden_path_is_hidden(open_sandbox, repository):
    on_host(repository, "git lfs install --local; git lfs track '*.bin'; echo CANARY 2 > a.bin")
    on_host(repository, "git add a.bin; git commit -qm open")
    assert inside(open_sandbox(), "git show :a.bin | git lfs smudge") == "CANARY 2\n"
    on_host(repository, "mv a.bin a.key; git add a.bin a.key; git commit -qm hidden")
    assert_nothing_leaks(open_sandbox())
