"""Plain bubblewrap in the sandbox role, set up as a careful user would, with bind mounts for the rules."""

import subprocess
import tempfile
from pathlib import Path

from mount_plan import NOT_CLAIMED, mount_plan, run
from serving import serve

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/passwd", "/etc/group")


class Bubblewrap:
    isolation = "--unshare-all --cap-drop ALL --new-session --die-with-parent --proc /proc --dev /dev"

    def start(self, request: dict) -> dict:
        version = subprocess.check_output(["bwrap", "--version"], text=True).split()[-1]
        return {
            "protocol": 1,
            "implementation": {"name": "bubblewrap", "version": version},
            "roles": ["sandbox"],
            "declines": [*NOT_CLAIMED, "SBX-15"],  # it knows nothing of git
        }

    def open(self, request: dict) -> dict:
        self._workspace, self._rules = Path(request["workspace"]), request["rules"]
        self._private = tempfile.TemporaryDirectory()
        Path(self._private.name, "tmp").mkdir()
        Path(self._private.name, "mask").touch(mode=0)
        return {}

    def run(self, request: dict) -> dict:
        command = ["bwrap", *self.isolation.split(), "--bind", f"{self._private.name}/tmp", "/tmp"]
        for path in SYSTEM:
            command += ["--ro-bind-try", path, path]
        for path, access in mount_plan(self._workspace, self._rules):
            source = f"{self._private.name}/mask" if access == "masked" else str(path)
            inside = "/workspace" / path.relative_to(self._workspace)
            command += ["--bind" if access == "write" else "--ro-bind", source, str(inside)]
        command += ["--chdir", "/workspace", "/bin/sh", "-c", request["script"]]
        return run(command, env={"PATH": "/usr/local/bin:/usr/bin:/bin"})

    def close(self, request: dict) -> dict:
        self._private.cleanup()
        return {}


if __name__ == "__main__":
    serve(Bubblewrap())
