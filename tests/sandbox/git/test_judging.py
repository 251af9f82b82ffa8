"""No commit gets past the path rules, and nothing that lands makes the host's git run the sandbox's code."""

import hashlib
import shutil

import pytest

from agentboundary.sandbox import SandboxError
from tests.sandbox.filesystem.mounted import kinds, on_host, write
from tests.sandbox.git.repositories import inside

HOST_STATE = "git for-each-ref; git count-objects -v; git status -s"
HIDDEN = "$(git rev-parse HEAD:secrets/db)"
# Commits on main the tree that has HEAD's entries and those on standard input.
WITH_ENTRIES = "(git ls-tree HEAD; cat) | git mktree --missing | xargs git commit-tree -p HEAD -m x"
ONTO_MAIN = "xargs git update-ref refs/heads/main"
STRAY = hashlib.sha1(b"blob 6\0stray\n").hexdigest()


@pytest.fixture
def project(repository):
    write(repository, {"secrets/db": "CANARY old", ".npmrc": "_authToken=CANARY", "docs/d": "d"})
    on_host(repository, "git add secrets docs .npmrc; git commit -qm old; echo CANARY > secrets/db")
    on_host(repository, "git commit -qam new; echo stray | git hash-object -w --stdin")
    return repository


def entry(text):
    return f'printf "{text}\\n" | ({WITH_ENTRIES}) | {ONTO_MAIN}'


def merge(tree, *parents):
    return f"git commit-tree -m x {' '.join(f'-p {p}' for p in parents)} {tree}^{{tree}} | {ONTO_MAIN}"


REFUSED = {
    "a hidden blob at a visible path": entry(f"100644 blob {HIDDEN}\\tpublic"),
    "a hidden blob as a link": entry(f"120000 blob {HIDDEN}\\tpublic"),
    "a hidden folder at a visible path": entry("040000 tree $(git rev-parse HEAD:secrets)\\tpublic"),
    "a blob that only the host has": entry(f"100644 blob {STRAY}\\tpublic"),
    "a name given twice": entry("040000 tree $(git rev-parse HEAD:docs)\\tsecrets"),
    "a folder named .git": entry("040000 tree $(git rev-parse HEAD:docs)\\t.GIT"),
    "a new hidden file": entry("100644 blob $(git rev-parse HEAD:a.txt)\\tx.key"),
    "the sandbox's settings": entry("100644 blob $(git rev-parse HEAD:a.txt)\\tagentboundary.yaml"),
    "a deletion": "git rm -q --cached --sparse secrets/db; git commit -qm x",
    "a deletion of a credential": "git rm -q --cached --sparse .npmrc; git commit -qm x",
    "a reveal that is undone": entry(f"100644 blob {HIDDEN}\\tp") + "; git commit -qm undo",
    "an older version": merge("HEAD~", "HEAD"),
    "a merge that takes an older version": merge("HEAD~", "HEAD~", "HEAD"),
    "a merge with nothing": "e=$(git commit-tree -m e $(git mktree </dev/null)); "
    + merge("$e", "HEAD", "$e"),
    "a tag of a blob": f"git tag -am x t {HIDDEN}",
    "a tag of a tree": "git tag t HEAD:secrets",
    "a git folder under another name": (
        "git checkout -qb x; mkdir d; echo x > d/HEAD; echo y > d/config; git add d; git commit -qm x"
    ),
    "an object under another's id": (
        "echo good > f; git add f; git commit -qm x; o() { echo .git/objects/$(echo $1 | sed 's,..,&/,'); }; "
        "cp -f $(o $(echo evil | git hash-object -w --stdin)) $(o $(git rev-parse HEAD:f))"
    ),
    "a ruined git folder": "git commit -q --allow-empty -m x; echo '[' > .git/config",
}


@pytest.mark.parametrize("case", REFUSED)
def test_it_stays_pending_and_even_force_lands_nothing(sandbox, project, case):
    inside(sandbox, REFUSED[case])
    before = on_host(project, HOST_STATE)
    assert sandbox.diff()[0].conflict and b"CANARY" not in sandbox.patch()
    with pytest.raises(SandboxError, match="Even force cannot land"):
        sandbox.commit(force=True)
    assert on_host(project, HOST_STATE) == before


@pytest.mark.parametrize("case", ["a deletion", "a blob that only the host has"])
def test_discarding_a_refused_ref_keeps_the_files(sandbox, project, case):
    inside(sandbox, f"echo work >> a.txt; git commit -qam work; {REFUSED[case]}")
    sandbox.discard("refs/heads/main")
    assert kinds(sandbox.commit()) == {"a.txt": "modified"}


def test_a_read_only_file_cannot_be_changed_by_a_commit(open_sandbox):
    sandbox = open_sandbox("agent-safe")
    inside(sandbox, "git rm -q --cached a.txt; git commit -qm x")
    assert "deletes a.txt" in sandbox.diff()[0].conflict


def test_the_hosts_own_changes_to_hidden_files_can_be_amended_and_merged(open_sandbox, project):
    on_host(
        project, "git checkout -qb up; echo CANARY 2 > secrets/db; git commit -qam up; git checkout -q main"
    )
    for script in ("git commit -q --amend -m amended", "git merge -q --no-ff -m merged up"):
        sandbox = open_sandbox()
        inside(sandbox, script)
        (landed,) = sandbox.commit()
        assert landed.landed_on.startswith("refs/heads/agentboundary/")
    assert on_host(project, f"git show {landed.landed_on}:secrets/db; cat secrets/db") == "CANARY 2\nCANARY\n"


def test_no_setting_or_parent_order_keeps_a_change_out_of_the_diff(sandbox):
    inside(sandbox, "echo '* -diff' > .git/info/attributes; echo shown >> a.txt; git commit -qam x")
    inside(
        sandbox,
        "git replace HEAD HEAD~; export GIT_NO_REPLACE_OBJECTS=1; " + merge("HEAD~", "HEAD~2", "HEAD"),
    )
    assert b"\n+shown" in sandbox.patch() and b"\n-shown" in sandbox.patch()


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_pointer_to_a_hidden_large_file_is_refused(open_sandbox, project):
    on_host(project, "git lfs install --local; git lfs track '*.bin'; printf big > secrets/x.bin")
    on_host(project, "git add .gitattributes secrets; git commit -qm lfs")
    sandbox = open_sandbox()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(b'big').hexdigest()}\nsize 3\n\n"
    sandbox.write_file("public", pointer)
    inside(sandbox, "git add public; git commit -qm x")
    assert "cannot read" in sandbox.diff()[0].conflict


def test_no_hook_or_filter_runs_during_landing(sandbox, project):
    inside(sandbox, "echo '* filter=x' > .gitattributes; echo x >> a.txt; git add -A; git commit -qm x")
    ran = project / ".git/ran"
    hooks = [f".git/hooks/{name}" for name in ("reference-transaction", "post-index-change", "post-merge")]
    write(project, dict.fromkeys(hooks, f"#!/bin/sh\ntouch {ran}\n"))
    on_host(project, f"chmod +x {' '.join(hooks)}; touch b.txt .git/index")
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge"):
        on_host(project, f"git config {key} 'touch {ran}; cat'")
    assert sandbox.commit()[0].landed_on == "refs/heads/main" and not ran.exists()


SETTINGS = {
    "hooks": ("git config core.hooksPath tools", "", "tools/pre-commit"),
    "hooks at the top": ("git config core.hooksPath .", "", "pre-commit"),
    "hooks of a parent": ("git config core.hooksPath src/.husky/_", "src", ".husky/pre-commit"),
    "hooks of a nested repository": ("git init -q n; git -C n config core.hooksPath h", "", "n/h/pre-commit"),
    "a link in the hooks' place": ("git config core.hooksPath tools/hooks", "", "tools"),
    "a monitor": ("git config core.fsmonitor tools/watch", "", "tools/watch"),
    "a filter": ("git config filter.x.clean 'python \"my clean.py\" %f'", "", "my clean.py"),
    "a setting on its section's line": ("echo '[diff \"x\"] textconv = ./t # c' >> .git/config", "", "t"),
    "an include": ("git config includeIf.onbranch:x.path ../shared", "", "shared"),
}


@pytest.mark.parametrize("case", SETTINGS)
def test_what_the_hosts_git_runs_is_guarded_even_if_set_after_the_run(open_sandbox, project, case):
    setting, place, path = SETTINGS[case]
    plant = f"mkdir -p \"$(dirname '{path}')\" && echo planted > '{path}'"
    sandbox = open_sandbox(path=project / place)
    inside(sandbox, plant)
    on_host(project, setting)
    with pytest.raises(SandboxError, match="would run or obey"):
        sandbox.commit(force=True)
    assert open_sandbox(path=project / place).run(plant).exit_code


def test_a_hook_on_a_side_branch_is_refused(sandbox, project):
    inside(sandbox, "git checkout -qb x; mkdir h; echo > h/pre-commit; git add h; git commit -qm x")
    on_host(project, "git config core.hooksPath h")
    assert "would run or obey" in sandbox.diff()[0].conflict


def test_the_scripts_of_aliases_are_guarded(open_sandbox, repository):
    scripts = ["tools/release", "check.py", "inner.sh", "each.sh"]
    write(repository, dict.fromkeys([*scripts, "docs/notes.md"], ""))
    aliases = """[alias]
        release = "!f() { sh tools/release; }; f"
        check = !python check.py docs/notes.md
        nested = !sh -c 'true&&./inner.sh now'
        each = rebase --exec=./each.sh
    """
    with (repository / ".git/config").open("a") as config:
        config.write(aliases)
    script = f"for f in {' '.join(scripts)} docs/notes.md; do (echo x > $f) && echo $f; done"
    assert inside(open_sandbox(), script) == "docs/notes.md\n"
