"""A Docker engine of the tests' own: private sockets and folders, no network, and a busybox image."""

import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import docker

IMAGE = "agentboundary-test:busybox"
LENT_ENGINE = "AGENTBOUNDARY_TEST_ENGINE"  # set by root's tests for those that they run as another user
SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def obstacle():
    missing = [
        name for name in ("dockerd", "containerd", "busybox") if not shutil.which(name, path=SEARCH_PATH)
    ]
    if missing:
        return f"{', '.join(missing)} not found: install docker.io and busybox-static"
    return "only root can start a Docker engine" if os.geteuid() else None


@contextmanager
def private_engine(enter=()):
    """Yields a client, whose `host` is the value for DOCKER_HOST. `enter` is a prefix for the daemons."""
    with ExitStack() as stack:
        # Short, since a socket's path has a limit.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engine-", dir="/tmp")))
        stack.callback(_unmount_below, folder)
        name = f"agentboundary-tests-{os.urandom(4).hex()}"
        stack.callback(_remove_control_groups, name)
        (folder / "containerd.toml").write_text(
            'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n'
        )
        places = [f"--{part}={folder}/containerd-{part}" for part in ("root", "state", "address")]
        _start(stack, folder, enter, "containerd", f"--config={folder}/containerd.toml", *places)
        _wait_for(folder / "containerd-address", folder)
        (folder / "run").mkdir()
        settings = {
            "hosts": [f"unix://{folder}/run/docker.sock"],
            "containerd": f"{folder}/containerd-address",
            "containerd-namespace": name,
            "data-root": f"{folder}/data",
            "exec-root": f"{folder}/exec",
            "pidfile": f"{folder}/pid",
            "exec-opts": ["native.cgroupdriver=cgroupfs"],
            "cgroup-parent": name,  # relative, so containers stay within this process's limits
        }
        if "version 20." in subprocess.check_output(
            ["dockerd", "--version"], text=True, env={"PATH": SEARCH_PATH}
        ):
            settings["deprecated-key-path"] = f"{folder}/key.json"  # or it writes one in /etc
        (folder / "daemon.json").write_text(json.dumps(settings))
        options = [f"--config-file={folder}/daemon.json", "--iptables=false", "--bridge=none"]
        _start(stack, folder, enter, "dockerd", *options)
        _wait_for(folder / "run/docker.sock", folder)
        client = stack.enter_context(docker.APIClient(settings["hosts"][0], version="auto"))
        client.host = settings["hosts"][0]
        import_image(client, IMAGE)
        yield client


def import_image(client, name, *changes, shell=True, programs=()):
    """Makes an image of busybox and of those programs of this machine, with those Dockerfile lines."""
    busybox, archive = shutil.which("busybox"), io.BytesIO()
    applets = subprocess.run([busybox, "--list"], capture_output=True, text=True, check=True).stdout.split()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as root:
        root.add(os.path.realpath(busybox), "bin/busybox")
        for applet in set(applets) - {"busybox"} if shell else ():
            link = tarfile.TarInfo(f"bin/{applet}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            root.addfile(link)
        libraries = set()
        for program in programs:
            path = shutil.which(program, path=os.defpath)
            root.add(path, f"usr/bin/{program}")
            libraries.update(re.findall(r"/\S+", subprocess.check_output(["ldd", path], text=True)))
        for library in libraries:
            root.add(library)
    repository, tag = name.split(":")
    client.import_image_from_data(archive.getvalue(), repository, tag, changes=list(changes))
    return name


def _start(stack, folder, enter, *daemon):
    log = stack.enter_context((folder / "log").open("a"))
    command = ["setpriv", "--pdeathsig", "TERM", *enter, "unshare", "--net", *daemon]
    process = stack.enter_context(
        subprocess.Popen(command, stdout=log, stderr=log, env={"PATH": SEARCH_PATH})
    )
    stack.callback(process.terminate)


def _wait_for(path, folder):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline, (folder / "log").read_text()
        time.sleep(0.05)


def _unmount_below(folder):
    points = [line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()]
    for point in reversed(points):
        if Path(point).is_relative_to(folder):
            subprocess.run(["umount", "--lazy", point], check=True)


def _remove_control_groups(name):
    for group in list(Path("/sys/fs/cgroup").rglob(name)):
        with suppress(OSError):
            group.rmdir()
