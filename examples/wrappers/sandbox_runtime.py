"""Anthropic's sandbox-runtime in the sandbox role, through its `srt` command.

Usage: sandbox_runtime.py NODE PACKAGE_FOLDER
"""

import json
import sys
import tempfile
from pathlib import Path

from mount_plan import NOT_CLAIMED, mount_plan, run
from serving import serve


class SandboxRuntime:
    def __init__(self, node: str, package: str) -> None:
        self._node, self._package = node, Path(package)

    def start(self, request: dict) -> dict:
        manifest = json.loads((self._package / "package.json").read_text())
        return {
            "protocol": 1,
            "implementation": {"name": manifest["name"], "version": manifest["version"]},
            "roles": ["sandbox"],
            "declines": NOT_CLAIMED,
        }

    def open(self, request: dict) -> dict:
        self._workspace, self._rules = Path(request["workspace"]), request["rules"]
        self._private = tempfile.TemporaryDirectory()
        Path(self._private.name, "tmp").mkdir()
        return {}

    def run(self, request: dict) -> dict:
        plan = mount_plan(self._workspace, self._rules)
        temporary = f"{self._private.name}/tmp"
        # It allows reading everywhere by default, so a user has to name what is private.
        neighbours = [str(path) for path in self._workspace.parent.iterdir() if path != self._workspace]

        def having(*kinds: str) -> list[str]:
            return [str(path) for path, access in plan if access in kinds]

        filesystem = {
            "denyRead": [*neighbours, *having("masked")],
            "allowWrite": [temporary, *having("write")],
            "denyWrite": [path for path in having("read", "masked") if path != str(self._workspace)],
        }
        settings = Path(self._private.name, "settings.json")
        network: dict = {"allowedDomains": [], "deniedDomains": []}
        settings.write_text(json.dumps({"filesystem": filesystem, "network": network}))
        srt = [self._node, str(self._package / "dist" / "cli.js"), "--settings", str(settings)]
        environment = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": self._private.name,
            "CLAUDE_CODE_TMPDIR": temporary,
        }
        return run([*srt, "-c", request["script"]], cwd=self._workspace, env=environment)

    def close(self, request: dict) -> dict:
        self._private.cleanup()
        return {}


if __name__ == "__main__":
    serve(SandboxRuntime(*sys.argv[1:]))
