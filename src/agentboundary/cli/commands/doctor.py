import sys
from collections.abc import Iterator

import click

from agentboundary.cli.commands._options import json_option
from agentboundary.errors import AgentBoundaryError, MissingExtraError
from agentboundary.text import printable

_Row = tuple[str, str, str]  # status, subject, detail
_WAYS_TO_PYFUSE3 = """\
The extra compiles pyfuse3 unless it finds a packaged one, so first do one of these.
On Debian or Ubuntu, with no compiler (use pip, since uv overlooks the system's packages):
  sudo apt install python3-pyfuse3 python3-venv
  /usr/bin/python3 -m venv --system-site-packages ~/agentboundary-env
  . ~/agentboundary-env/bin/activate
In a conda environment, with no compiler and no root:
  conda install -c conda-forge pyfuse3
To compile it:
  sudo apt install gcc pkg-config libfuse3-dev python3-dev"""


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check that this machine can run the sandbox, and say how to fix it if not."""
    import json

    rows = list(_examine())
    ready = all(status != "problem" for status, _, _ in rows)
    if as_json:
        checks = [dict(zip(("status", "subject", "detail"), row, strict=True)) for row in rows]
        click.echo(json.dumps({"sandbox": ready, "checks": checks}, indent=2))
    else:
        for status, subject, detail in rows:
            first, *more = map(printable, detail.split("\n"))
            click.echo(f"\n{'':24}".join([f"{status:<8} {subject:<14} {first}".rstrip(), *more]))
        click.echo(
            "The sandbox works here." if ready else "The sandbox cannot run here. All else works without it."
        )
    sys.exit(0 if ready else 2)


def _examine() -> Iterator[_Row]:
    from agentboundary.locations import config_directory, state_directory
    from agentboundary.sandbox import unavailable_reason

    yield "ok", "keys", str(config_directory())
    yield "ok", "state", str(state_directory())
    if sys.platform != "linux":
        yield "problem", "system", unavailable_reason() or ""
        return

    from agentboundary.sandbox.runtimes.bwrap import counts_processes_by_namespace
    from agentboundary.sandbox.runtimes.cgroups import HOW_TO_DELEGATE, usable_parents
    from agentboundary.sandbox.runtimes.probe import bwrap_problems

    problems = bwrap_problems()
    if problems["pyfuse3"]:
        problems["pyfuse3"] = f"{MissingExtraError('The sandbox', 'sandbox')}\n{_WAYS_TO_PYFUSE3}"
    if not any(problems.values()):
        problems["trial run"] = _trial()
    for subject, problem in problems.items():
        detail = "a hidden file stayed hidden" if subject == "trial run" else ""
        yield "problem" if problem else "ok", subject, problem or detail
    parents = usable_parents()
    for controller in ("memory", "pids", "cpu"):
        if parent := parents.get(controller):
            yield "ok", f"{controller} limit", f"cgroup v{parent.version}"
        elif controller == "pids" and counts_processes_by_namespace():
            yield "note", "pids limit", f"Only the default holds, for each command alone. {HOW_TO_DELEGATE}"
        else:
            yield "note", f"{controller} limit", f"Cannot be enforced. {HOW_TO_DELEGATE}"


def _trial() -> str | None:
    import tempfile
    from pathlib import Path

    from agentboundary.sandbox import Sandbox

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        project.mkdir()
        (project / "README").write_text("shown")
        (project / ".env").write_text("hidden")
        try:
            with Sandbox.from_local(project, ledger=Path(folder, "ledger")) as sandbox:
                result = sandbox.run("cat README .env")
        except AgentBoundaryError as error:
            return str(error)
    return None if result.stdout == "shown" else f"Expected only the readable file, but got: {result.output}"
