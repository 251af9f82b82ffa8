"""Finds an agent's program on the host, its version, and the folders that it needs."""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from agentboundary.agent.profile import AgentProfile
from agentboundary.capture.hooks.dialects import dialect_of
from agentboundary.capture.hooks.source import package_version
from agentboundary.errors import InputError
from agentboundary.text import printable

_NEW_ENOUGH = re.compile(r"python3\.(1[1-9]|[2-9]\d)")
_VERSION_IN_PATH = re.compile(r"/(?:versions|releases)/(\d+\.\d+\.\d+)(?:-[\w-]+)?(?:/|\Z)")


class Installation(NamedTuple):
    program: Path
    version: str | None
    folders: list[Path]


def find_installation(profile: AgentProfile) -> Installation:
    """Runs nothing, since a program in the project may be the work of an earlier run."""
    # Native installers use the last folder, which is often not on the PATH yet.
    places = [*filter(os.path.isabs, os.get_exec_path()), os.path.expanduser("~/.local/bin")]
    dialect = dialect_of(profile.hooks)
    if not (found := shutil.which(os.path.expanduser(profile.program), path=os.pathsep.join(places))):
        raise InputError(
            f"{printable(profile.program)} is not on your PATH. To install it: npm install -g {dialect.package}"
        )
    program, real = Path(found).absolute(), Path(found).resolve()
    folders = [Path(os.path.expanduser(folder)) for folder in profile.installation]
    # A package's dependencies may lie beside it, and pnpm starts its packages through a script.
    folders += [folder for folder in real.parents if folder.name == "node_modules"][-1:]
    folders += [program.with_name("global")] * (program.parent.name == "pnpm")
    in_path = _VERSION_IN_PATH.search(str(real))
    return Installation(program, package_version(dialect, real) or (in_path and in_path[1]), folders)


def hook_interpreter(project: Path) -> str:
    """Returns a Python for the hook that no command inside can change."""
    system = Path("/usr/bin/python3").resolve()  # it usually starts sooner, and needs no further mount
    python = system if _NEW_ENOUGH.fullmatch(system.name) else Path(sys.executable).resolve()
    if python.is_relative_to(project):
        raise InputError("The hook needs a Python outside the project, where the agent cannot change it")
    return str(python)
