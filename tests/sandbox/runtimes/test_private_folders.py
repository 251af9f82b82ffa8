"""The folders that lead to the project are private, and writable like /tmp."""

from agentboundary.sandbox import ResourceLimits
from tests.sandbox.filesystem.mounted import on_host, write
from tests.sandbox.support import SECRET


def test_they_show_nothing_of_the_host_and_a_notice_names_what_is_written(sandbox, project):
    write(project.parent, {"neighbour/file": SECRET})
    assert sandbox.run("ls -A ..").stdout == f"{project.name}\n"
    sandbox.run("mkdir ../empty ../neighbour; echo ours > ../neighbour/file", raise_on_error=True)
    sandbox.run("true")
    [notice] = [notice for notice in sandbox.notices if "outside the project" in notice]
    assert f"wrote '{project.parent}/neighbour' outside" in notice
    assert sandbox.stop().start().run("cat ../neighbour/file").stdout == "ours\n"
    assert sandbox.commit() == []
    assert (project.parent / "neighbour/file").read_text() == SECRET


def test_a_worktree_there_needs_no_notice(open_sandbox, project):
    on_host(project, "git init -q")
    sandbox = open_sandbox()
    sandbox.run("git commit -q --allow-empty -m one; git worktree add ../x", raise_on_error=True)
    assert not any("outside the project" in notice for notice in sandbox.notices)


def test_a_review_names_what_git_ignores_in_a_worktree_there(open_sandbox, project):
    write(project, {".gitignore": "*.csv\ndist\nnode_modules\n*.pyc\n"})
    on_host(project, "git init -q; git add .gitignore; git commit -qm one")
    sandbox = open_sandbox()
    made = "mkdir dist node_modules __pycache__; touch out.csv dist/a node_modules/b __pycache__/c.pyc"
    sandbox.run(f"git worktree add -q --detach ../x; cd ../x; {made}", raise_on_error=True)
    assert sandbox.diff() == []
    assert any("never land: x/dist/, x/out.csv. " in notice for notice in sandbox.notices)


def test_none_can_be_moved_out_of_the_way(sandbox, project):
    for folder in project.parents[:-1]:
        assert not sandbox.run(["mv", "-T", str(folder), f"{folder}-moved"]).success
    assert sandbox.run(f"cd {project}").success


def test_the_rest_of_a_larger_work_tree_stays_read_only(open_sandbox, project):
    on_host(project.parent, f"git init -q; git add {project.name}; git commit -qm one")
    assert "Read-only" in open_sandbox().run("echo > ../lost").stderr


def test_they_count_towards_the_limit_on_disk_space(open_sandbox):
    sandbox = open_sandbox(resources=ResourceLimits(scratch_bytes=4 << 20))
    sandbox.run("head -c 16M /dev/zero > ../big; sleep 1")
    assert any("passed their limit" in notice for notice in sandbox.notices)
