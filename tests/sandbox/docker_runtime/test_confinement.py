import gc
import http.server
import json
import os
import shlex
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from agentboundary import Sandbox
from agentboundary.bundled import SCENARIOS
from agentboundary.ledger.opening import read_receipts
from agentboundary.sandbox import (
    CommandTimeoutError,
    InvalidConfigurationError,
    SandboxError,
    SandboxUnavailableError,
    unavailable_reason,
)
from agentboundary.sandbox.runtimes.docker import engine as engine_module
from tests.sandbox.docker_runtime.engine import IMAGE, import_image
from tests.sandbox.filesystem.mounted import on_host
from tests.sandbox.network.support import Provider, free_port, serving


def test_a_command_has_no_privilege_and_sees_nothing_of_the_host(start, project):
    sandbox = start()
    status = dict(line.split(":\t") for line in sandbox.run("cat /proc/self/status").stdout.splitlines())
    assert {int(status[name], 16) for name in ("CapPrm", "CapEff", "CapBnd")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert sandbox.run("ls /sys/class/net; cat /etc/resolv.conf; hostname").stdout == "lo\nsandbox\n"
    same_mode = "chmod $(stat -c %a /proc/version) /proc/version"
    for command in (same_mode, "touch /bin/new", "echo >> /etc/hosts", "unshare -U true"):
        assert sandbox.run(command).exit_code != 0, command
    (project / "server.key").write_text("CANARY")
    (project.parent / "neighbour").mkdir()
    assert sandbox.run(f"ls {project}; ls {project.parent}").stdout == "conf\nnotes.txt\nproject\n"


def test_the_image_gives_its_variables_and_nothing_else(start, engine):
    changes = ["ENV FROM_IMAGE=yes PATH=/opt/bin:/bin", "USER 7", "WORKDIR /opt", "VOLUME /data"]
    image = import_image(engine, "agentboundary-test:odd", *changes, 'ENTRYPOINT ["false"]', 'CMD ["x"]')
    sandbox = start(image=image)
    result = sandbox.run("echo $FROM_IMAGE $PATH $HOME $PWD $(id -u)")
    assert result.stdout == f"yes /opt/bin:/bin /home/sandbox {sandbox.root} {os.geteuid()}\n"


def test_scratch_tmp_and_home_last_through_a_restart_and_are_never_changes(start):
    sandbox = start(scratch=["node_modules"])
    sandbox.run("echo 1 > node_modules/a; echo 2 > /tmp/a; echo 3 > ~/a").raise_on_error()
    assert "fuse" not in sandbox.run("grep node_modules /proc/mounts").raise_on_error().stdout
    assert sandbox.stop().start().run("cat node_modules/a /tmp/a ~/a").stdout == "1\n2\n3\n"
    assert sandbox.diff() == []


def test_a_mount_is_read_only_and_uncovers_neither_the_source_nor_the_ledger(start, tmp_path):
    (tmp_path / "data.txt").write_text("data\n")
    sandbox = start(mounts=[tmp_path], ledger=tmp_path / "ledger")
    sandbox.run("true")
    result = sandbox.run(
        f"cd {tmp_path}; cat data.txt project/notes.txt project/.env; ls -A ledger; touch new"
    )
    assert (result.stdout, result.exit_code) == ("data\nnotes\n", 1)


def test_the_engine_cannot_be_mounted_in(start, engine):
    socket = Path(engine.host.removeprefix("unix://"))
    # A connection finds its listener by the inode, and the one inside belongs to the sandbox's filesystem.
    device = start(mounts=[socket.parent]).run(f"stat -c %d {socket} /workspace").stdout.split()
    assert device[0] == device[1] != str(socket.stat().st_dev)
    for path in (socket, socket.parent.parent):
        with pytest.raises(InvalidConfigurationError, match="the engine's"):
            start(mounts=[path])


def test_only_listed_hosts_are_reached(start):
    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"page")

    with (
        http.server.HTTPServer(("127.0.0.1", 0), Page) as listed,
        http.server.HTTPServer(("127.0.0.1", 0), Page) as other,
    ):
        threading.Thread(target=listed.serve_forever, daemon=True).start()
        allowed, refused = (f"127.0.0.1:{server.server_port}" for server in (listed, other))
        sandbox = start(allow_hosts=[allowed])
        assert sandbox.run(f"wget -qO- http://{allowed}/").stdout == "page"
        assert "403" in sandbox.run(f"wget -qO- http://{refused}/").stderr
        assert sandbox.run(f"wget -Y off -qO- http://{allowed}/").stdout == "page"
        assert "refused" in sandbox.run(f"wget -Y off -qO- http://{refused}/").stderr
        listed.shutdown()
    sandbox.stop()
    receipts = [r for r, _ in read_receipts(sandbox.ledger) if r["tool"]["capability"] == "net.connect"]
    assert {r["target"]["resource_id"]: r["policy"]["decision"] for r in receipts} == {
        allowed: "allow",
        refused: "deny",
    }


def test_a_credential_a_question_and_a_published_port(start, tmp_path):
    with serving(Provider(tmp_path, None)) as provider, serving(Provider(tmp_path, None)) as other:
        url, port = f"http://127.0.0.1:{provider.port}", free_port()
        sandbox = start(
            credentials={"KEY": url},
            env={"KEY": "made-up-key"},
            ask_hosts=lambda request: request.approve("ada"),
            publish=[f"{port}:3000"],
        )
        fetch = f'wget -Y off -qO- --header "x-api-key: $KEY" {url}/; wget -qO- http://127.0.0.1:{other.port}/; env'
        output = sandbox.run(fetch).stdout
        assert (output.count("hello"), "made-up-key" in output) == (2, False)
        assert provider.values("x-api-key") == ["made-up-key"]
    assert sandbox.session().exec("echo inside >/tmp/page; httpd -p 127.0.0.1:3000 -h /tmp").success
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/page", timeout=30) as reply:
        assert reply.read() == b"inside\n"


def test_limits_are_enforced(start, engine):
    limits = {"memory_bytes": 64 * 2**20, "pids_limit": 40, "cpu_quota": 50_000, "cpu_shares": 512}
    sandbox = start(resources=limits)
    [container] = engine.containers()
    settings = engine.inspect_container(container)["HostConfig"]
    assert [settings[name] for name in ("Memory", "PidsLimit", "CpuQuota", "CpuShares")] == list(
        limits.values()
    )
    assert sandbox.run("dd if=/dev/zero of=/dev/null bs=200M count=1").exit_code == 137
    assert "can't fork" in sandbox.run("for n in $(seq 60); do sleep 600 & done").stderr
    with suppress(CommandTimeoutError):
        sandbox.run(
            "grow() { while :; do (grow &); done; }; grow 2>/dev/null & read -t 5 _ </dev/ptmx", timeout=1
        )
    assert int(sandbox.run("ps | wc -l").stdout) < 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image": "agentboundary-test:absent"}, "docker pull agentboundary-test:absent"),
        ({"image": None}, "docker pull ubuntu:22.04"),
        ({"image": "../containers/x"}, "image"),
        ({"tools": ["python3"]}, "cannot take tools from the host"),
        ({"resources": {"memory_bytes": 1000}}, "memory limit"),
        ({"mounts": ["/absent"]}, "does not exist"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(start, options, message):
    with pytest.raises(InvalidConfigurationError, match=message):
        start(**options)


def test_an_image_without_a_shell_is_an_error(start, engine):
    with pytest.raises(InvalidConfigurationError, match="needs a /bin/sh"):
        start(image=import_image(engine, "agentboundary-test:bare", shell=False))


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"PidsLimit": False}, "pids_limit=50 cannot be enforced"),
        ({"SecurityOptions": ["name=seccomp,profile=unconfined"]}, "filters no system calls"),
        ({"SecurityOptions": ["name=seccomp,profile=default", "name=rootless"]}, "Rootless"),
        ({"KernelVersion": "6.10-linuxkit"}, "virtual machine"),
    ],
)
def test_an_engine_that_will_not_do_is_refused(start, engine, monkeypatch, facts, message):
    reported = engine.info() | facts
    monkeypatch.setattr(type(engine), "info", lambda _client: reported)
    with pytest.raises(SandboxError, match=message):
        start(resources={"pids_limit": 50})


@pytest.mark.parametrize(
    ("host", "message"), [("unix://{}/none", "no Docker engine"), ("ssh://", "this machine")]
)
def test_with_no_engine_nothing_runs(project, monkeypatch, tmp_path, host, message):
    monkeypatch.setenv("DOCKER_HOST", host.format(tmp_path))
    assert message in unavailable_reason("docker")
    with pytest.raises(SandboxUnavailableError, match=message):
        Sandbox.from_local(project, runtime="docker")


def test_a_container_that_was_removed_runs_nothing_and_loses_no_change(start, engine):
    sandbox = start()
    sandbox.run("echo kept > kept.txt")
    with sandbox.exec_stream("echo begun; sleep 600") as stream:
        next(stream)
        engine.kill(engine.containers()[0])
        list(stream)
    assert stream.exit_code == 137
    with pytest.raises(SandboxError, match="was not run"):
        sandbox.run("true")
    assert sandbox.stop().start().run("cat kept.txt").stdout == "kept\n"


def test_destroy_leaves_no_descriptor_thread_process_or_mount(start, engine):
    def use():
        with start(allow_hosts=["127.0.0.1:9"]) as sandbox:
            sandbox.session().exec("sleep 600 &")
            return workspace_on_host(engine)

    use()
    gc.collect()
    process = psutil.Process()
    before = process.num_fds(), threading.active_count(), process.children()
    mount_point = use().parent
    assert (process.num_fds(), threading.active_count(), process.children()) == before
    assert not mount_point.parent.exists()


def workspace_on_host(engine):
    [container] = engine.containers()
    return next(
        Path(mount["Source"]) for mount in container["Mounts"] if mount["Destination"] == "/workspace"
    )


def test_kill_9_leaves_only_the_pending_changes(engine, project):
    program = f"""
from agentboundary import Sandbox
sandbox = Sandbox.from_local({str(project)!r}, "development", runtime="docker", image={IMAGE!r})
sandbox.session().exec("echo kept > kept.txt; trap '' HUP TERM; sleep 600 3>/proc/1/fd/0 & sleep 601 &")
print(sandbox.id, flush=True)
sandbox.run("sleep 602")
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as owner:
        sandbox_id = owner.stdout.readline().strip()
        mount_folder = workspace_on_host(engine).parent.parent
        owner.kill()
    deadline = time.monotonic() + 60
    while engine.containers(all=True) or os.path.lexists(mount_folder):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with Sandbox.connect(sandbox_id) as sandbox:
        assert sandbox.start().run("cat kept.txt").stdout == "kept\n"


def test_a_container_that_never_started_is_swept(start, engine, monkeypatch):
    monkeypatch.setattr(engine_module, "_UNSTARTED_SECONDS", -5)
    left = engine.create_container(IMAGE, "true", labels={engine_module.LABEL: "sb_0"})["Id"]
    foreign = engine.create_container(IMAGE, "true")["Id"]
    start()
    engine.remove_container(foreign)
    assert left not in [container["Id"] for container in engine.containers(all=True)]


def test_git_works_and_hides_what_the_rules_hide(engine, start, project):
    on_host(project, "rm conf/x; git init -qb main; git add .; git commit -qm first")
    sandbox = start(image=import_image(engine, "agentboundary-test:git", programs=["git"]))
    done = sandbox.run("git status -s; git show HEAD:.env; echo 2 >> notes.txt; git commit -qam second")
    assert done.success and done.stdout.endswith("is hidden from the sandbox\n")
    sandbox.commit()
    assert on_host(project, "git status -s; git log --format=%s") == "second\nfirst\n"


def test_the_bundled_sandbox_scenarios_pass(engine, cli):
    image = import_image(engine, "agentboundary-test:tools", programs=["bash", "flock", "git"])
    words = [sys.executable, "-m", "agentboundary", "implementation", "--runtime", "docker", "--image", image]
    report = json.loads(
        cli("run", SCENARIOS / "sandbox", "--implementation", shlex.join(words), "--json").stdout
    )
    assert [result for result in report["results"] if result["failures"]] == []
    assert report["skipped"] == 0
