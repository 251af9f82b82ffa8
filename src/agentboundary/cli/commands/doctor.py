"""The `doctor` command. It imports the sandbox late, to keep `--help` fast."""

import sys
from collections.abc import Iterator

import click

from agentboundary.errors import AgentBoundaryError
from agentboundary.text import printable

_Row = tuple[str, str, str]  # status, subject, detail


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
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
            click.echo(printable(f"{status:<8} {subject:<14} {detail}".rstrip()))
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
