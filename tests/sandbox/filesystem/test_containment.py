import os

import pytest

from agentboundary.ledger import layout
from agentboundary.locations import state_directory
from agentboundary.sandbox.errors import InvalidConfigurationError
from tests.sandbox.filesystem.mounted import kinds, new_pending, on_host, snapshot, write


def test_the_default_preset_hides_secrets_at_any_depth(mount, source):
    hidden = [
        "secrets/db.txt",
        "src/sub/secrets/x/y",
        ".env",
        "src/id.key",
        "credentials.json",
    ]
    write(source, dict.fromkeys(hidden, "CANARY"))
    workspace = mount("agent-safe")
    assert workspace.run("find . -type f | sort").split() == [
        "./a.txt",
        "./b.txt",
        "./src/main.py",
        "./src/sub/deep.py",
    ]
    for path in hidden:
        assert "No such file" in workspace.refused(f"cat {path}")
    assert {path for _, path, _ in workspace.denials()} == {
        *("secrets", "src/sub/secrets/x/y", ".env", "src/id.key", "credentials.json")
    }


def test_each_level(mount, source):
    write(source, {"none": "CANARY", "view": "CANARY", "read": "r"})
    workspace = mount("full-access", "none /none", "view /view", "read /read")
    probe = (
        "for f in none view read a.txt; do for t in e r w; do test -$t $f && printf $t; done; printf ,; done"
    )
    assert workspace.run(probe) == ",e,er,erw,"
    assert workspace.run("stat -c %s view") == "6\n"
    workspace.drain()
    for script in (
        "cat view",
        "cp view copy",
        "mv view moved",
        "echo x >> read",
        "rm read",
        "chmod +x read",
        ": > none",
    ):
        assert "Permission denied" in workspace.refused(script)
    assert workspace.denials() == {
        *(("fs.read", "view", None), ("fs.delete", "view", None), ("fs.write", "read", None)),
        *(("fs.delete", "read", None), ("fs.read", "none", None), ("fs.write", "none", None)),
    }
    assert workspace.diff() == []


def test_links_lead_nowhere_new(mount, source, tmp_path):
    write(source, {"hidden": "CANARY", "view": "CANARY", "../outside": "CANARY"})
    on_host(source, f"ln -s hidden l1; ln -s view l2; ln -s {tmp_path}/outside l3; ln -s .. l4")
    workspace = mount("full-access", "none /hidden", "view /view", "read /b.txt")
    for script in ("cat l1", "cat l2", "cat l3", "cat l4/outside", "ln hidden x", "ln view x", "ln b.txt x"):
        workspace.refused(script)
    assert workspace.run("mv l1 m1; mv l3 m3; readlink m1 m3").split() == ["hidden", f"{tmp_path}/outside"]
    workspace.commit()
    assert os.readlink(source / "m1") == "hidden"


def test_a_hard_link_made_on_the_host_does_not_reveal_a_hidden_file(mount, source):
    write(source, {".env": "CANARY"})
    on_host(source, "ln .env notes; ln a.txt twin")
    workspace = mount("development")
    for script in ("cat notes", "mv notes x; cat x", "ln notes x; cat x", "echo >> notes; cat notes"):
        workspace.refused(script)
    assert workspace.run("cat twin") == "a\n"
    assert ("fs.read", "notes", "hard-link") in workspace.denials()
    on_host(source, "echo CANARY > late.key; ln late.key late")
    workspace.refused("cat late")


@pytest.mark.parametrize("level", ["none", "view", "read"])
def test_renaming_a_parent_loosens_nothing(mount, source, level):
    write(source, {"conf/deep/x": "CANARY", "conf/y": "y"})
    workspace = mount("full-access", f"{level} /conf/deep/x")
    assert "Permission denied" in workspace.refused("mv conf c2")
    assert workspace.denials() == {("fs.delete", "conf/deep/x", None)}
    assert workspace.diff() == []


def test_renaming_a_folder_cannot_plant_a_file_where_none_may_be_written(mount):
    workspace = mount("full-access", "read /conf/x")
    workspace.refused("mkdir made; echo > made/x; mv made conf")
    assert workspace.denials() == {("fs.write", "conf/x", None)}


def test_a_folder_with_hidden_content_cannot_be_removed_or_replaced(mount, source):
    write(source, {"conf/.env": "CANARY"})
    workspace = mount("development")
    for script in ("rmdir conf", "rm -r conf", "mkdir other; mv -T other conf"):
        assert "not empty" in workspace.refused(script)


def test_a_link_is_made_at_the_path_that_was_checked(mount, source):
    workspace = mount("agent-safe")
    workspace.run("mkdir output; ln -s x output/b.txt")
    assert kinds(workspace.commit()) == {"output/b.txt": "added"}
    assert (source / "b.txt").read_text() == "b\n"


def test_files_that_appear_later_are_judged_too(mount, source):
    workspace = mount("agent-safe")
    workspace.run("ls -R > /dev/null; test ! -e src/.env")
    write(source, {"src/.env": "CANARY", "new/secrets/x": "CANARY"})
    workspace.refused("cat src/.env || cat new/secrets/x || grep -r CANARY .")


def test_a_folder_swapped_for_a_link_on_the_host_is_not_followed(mount, source, tmp_path):
    write(tmp_path, {"outside/main.py": "CANARY"})
    workspace = mount("read-only")
    workspace.run("ls -l src > /dev/null")
    folder = os.open(f"{workspace.host_path}/src", os.O_RDONLY)
    on_host(source, f"mv src old; ln -s {tmp_path}/outside src")
    with pytest.raises(OSError):
        os.open("main.py", os.O_RDONLY, dir_fd=folder)
    os.close(folder)
    workspace.refused("cat src/main.py")


def test_only_what_is_granted_shows_above_a_grant(mount):
    workspace = mount(None, "read /src/sub/**", "write /out/logs/**")
    assert workspace.run("find . | sort").split() == [".", "./src", "./src/sub", "./src/sub/deep.py"]
    workspace.run("mkdir -p out/logs; echo > out/logs/x")
    workspace.refused("echo > out/x")
    workspace.refused("chmod 700 out")
    assert workspace.denials() == {("fs.write", "out/x", None), ("fs.write", "out", "fixed-path")}


def test_a_hiding_pattern_hides_only_its_matches(mount, source):
    write(source, {"src/notes.txt": ""})
    assert mount("read-only", "none /src/**/*.py").run("find src | sort").split() == [
        "src",
        "src/notes.txt",
        "src/sub",
    ]


def test_keys_ledgers_and_state_inside_the_workspace_are_out_of_reach(mount, source, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(source / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(source / "state"))
    write(source, {"config/agentboundary/key": "CANARY", "logs/ledger/receipts.jsonl": "CANARY"})
    workspace = mount(protected=[source / "logs/ledger", source / "later/ledger"])
    assert state_directory().is_dir()
    assert workspace.run("find config state logs").split() == ["config", "state", "logs"]
    for script in (
        *(
            "cat config/agentboundary/key",
            "mv logs moved",
            "rmdir logs",
            "mkdir logs/ledger",
            "ln -s /tmp later",
        ),
        *("mkdir -p x/ledger; mv x later", "mkdir -p later/ledger", "ls state/agentboundary"),
    ):
        workspace.refused(script)
    assert ("fs.read", "logs/ledger", "protected") in workspace.denials()


def test_a_ledger_cannot_be_the_workspace(source):
    with pytest.raises(InvalidConfigurationError, match="cannot be a workspace"):
        new_pending(source, protected=[source])


def test_a_read_only_path_stays_so_whether_or_not_it_exists(mount):
    workspace = mount(read_only=["a.txt", "absent.toml"])
    for script in ("echo > a.txt", "mv b.txt a.txt", "rm a.txt", "ln -s b.txt absent.toml"):
        workspace.refused(script)
    assert workspace.run("cat a.txt") == "a\n"
    assert {guard for _, _, guard in workspace.denials()} == {"read-only"}


def test_denials_are_folded_and_bounded(mount):
    workspace = mount("read-only")
    workspace.run(
        "for i in $(seq 300); do (: > a.txt; ) 2>/dev/null || (: > new$i) 2>/dev/null || true; done"
    )
    events = workspace.drain()
    assert (events.denials[0].path, events.denials[0].count) == ("a.txt", 300)
    assert (len(events.denials), events.dropped) == (200, 101)
    assert workspace.drain() == ([], 0, [])


def test_sandboxes_on_one_mount_see_nothing_of_each_other(mount):
    one, other = mount(), mount()
    one.run("echo mine > a.txt; echo mine > new")
    assert other.run("cat a.txt; test ! -e new") == "a\n"
    with pytest.raises(PermissionError):
        os.listdir(os.path.dirname(one.host_path))


def test_scratch_folders_are_empty_fixed_and_never_changes(mount, source):
    write(source, {"node_modules/left-pad": "CANARY"})
    before = snapshot(source)
    workspace = mount(scratch=["node_modules", "packages/web/.venv"])
    assert workspace.run("find node_modules packages").split() == [
        *("node_modules", "packages", "packages/web", "packages/web/.venv")
    ]
    for script in ("rmdir node_modules", "mv packages p", "rm -r packages"):
        workspace.refused(script)
    workspace.run("echo > packages/web/brief; rm packages/web/brief")
    assert workspace.commit() == []
    assert snapshot(source) == before
    workspace.run("echo > packages/web/index.js")
    assert kinds(workspace.commit()) == {"packages/web/index.js": "added"}
    assert os.listdir(source / "packages/web") == ["index.js"]


def test_pending_changes_have_a_limit(mount, source):
    write(source, {"big": "x" * 2_000_000})
    workspace = mount(max_bytes=1_000_000)
    for script in (
        *("head -c 2000000 /dev/zero > f", "truncate -s 1G f", "/bin/echo >> big"),
        "rm f; mkdir d; for i in $(seq 2000); do : > d/$i; done",
    ):
        assert "No space" in workspace.refused(script)
    assert workspace.drain().notices == ["The pending changes reached their limit of 1,000,000 bytes."]
    workspace.run("rm -r d; for i in 1 2 3; do head -c 900000 /dev/zero > f; rm f; done")


def test_file_methods_obey_the_rules_and_stay_inside(mount, source, tmp_path):
    write(source, {".env": "CANARY", "../outside": "CANARY"})
    workspace = mount("agent-safe", "view /b.txt")
    workspace.write_bytes("/workspace/output/x/new", b"new")
    workspace.run(
        f"cd output; ln -s {tmp_path}/outside abs; ln -s ../../outside rel; ln -s /workspace/a.txt fine"
    )
    workspace.run("ln -s loop output/loop; mkfifo output/pipe")
    assert workspace.read_bytes("/output/x/new") + workspace.read_bytes("output/fine") == b"newa\n"
    with pytest.raises(OSError, match="limit of 1 bytes"):
        workspace.read_bytes("a.txt", limit=1)
    for path in ("b.txt", "output/abs", "output/rel", "../outside"):
        with pytest.raises(PermissionError):
            workspace.read_bytes(path)
        with pytest.raises(PermissionError):
            workspace.write_bytes(path, b"")
    for path, cause in [
        (".env", "No such"),
        ("output/loop", "symbolic"),
        ("output/pipe", "regular"),
        ("src", "regular"),
    ]:
        with pytest.raises(OSError, match=cause):
            workspace.read_bytes(path)
    assert [entry.path for entry in workspace.list_files()] == ["a.txt", "b.txt", "output", "src"]
    assert [entry.path for entry in workspace.list_files("src", True)] == [
        "src/main.py",
        "src/sub",
        "src/sub/deep.py",
    ]


def test_a_ledger_of_another_run_is_hidden_unless_named_and_never_writable(mount, source):
    workspace = mount("full-access", "write /src")
    workspace.run("ls -R > /dev/null")
    for ledger in ("new", "src/sub"):
        write(source, {f"{ledger}/{name}": "CANARY" for name in (layout.MANIFEST, layout.RECEIPTS)})
        for script in ("cat {}/receipts.jsonl", ": > {}/receipts.jsonl", "mv {} moved", "rm -r {}"):
            workspace.refused(script.format(ledger))
    named = mount("full-access", "write /new")
    assert named.run("cat new/receipts.jsonl") == "CANARY"
    named.refused(": > new/receipts.jsonl")
