"""Writes docs/reference.md from the commands' help and the public API's signatures and docstrings."""

import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path

import click

from agentboundary.cli import main
from agentboundary.cli.overview import JOBS

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
API = {
    "agentboundary": "verify check_conformance validate_receipt compute_arguments_hash compute_receipt_hash Boundary",
    "agentboundary.adapters": "import_logs",
    "agentboundary.sandbox": "Sandbox SessionWrapper SandboxClient unavailable_reason extend_preset register_preset",
}
INTRODUCTION = """# Reference

`python scripts/write_reference.py` makes this page from the code.
It lists every command and option, and the main Python calls. The [manual](README.md) explains how to use them.

Results go to standard output, progress and notices to standard error. The exit status is 0 if all is fine, 1 if
the evidence or a scenario failed, 2 if the command could not run, and 3 for an incomplete result. `sandbox run`
exits with its command's. The signing key lives under `XDG_CONFIG_HOME`; default ledgers and pending sandboxes
live under `XDG_STATE_HOME`.

## Commands
"""
API_NOTE = """## Python

Every error raised on purpose is an `agentboundary.AgentBoundaryError`; bad input is an `InputError`, which is also a
`ValueError`. `AsyncSandbox`, `AsyncSessionWrapper` and `AsyncSandboxClient` have their namesakes' members
as coroutines.
"""


def commands(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=110, **command.context_settings)
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), child, context)
    elif not command.hidden:
        lines = [line.rstrip() for line in command.get_help(context).splitlines() if "--help  " not in line]
        text = "\n".join(lines).removesuffix("Options:").rstrip()
        yield f"### {context.command_path.partition(' ')[2]}\n\n```text\n{text}\n```\n"


def signature(name: str, function: object) -> str:
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return name + str(
        inspect.Signature([p.replace(annotation=p.empty, default=_shown(p)) for p in parameters])
    )


def _shown(parameter: inspect.Parameter) -> object:
    return getattr(parameter.default, "value", parameter.default)  # an enum, as the string that it equals


def summary(value: object) -> str:
    return " ".join((inspect.getdoc(value) or "").partition("\n\n")[0].split())


def members(name: str, value: object) -> Iterator[str]:
    if not inspect.isclass(value):
        yield f"- `{signature(name, value)}` {summary(value)}"
        return
    is_built_directly = name in ("Boundary", "SandboxClient")
    yield f"- `{signature(name, value) if is_built_directly else name}` {summary(value)}"
    for member_name, member in inspect.getmembers(value):
        if not member_name.startswith("_"):
            shown = signature(member_name, member) if callable(member) else member_name
            yield f"  - `.{shown}` {summary(member)}".rstrip()


def overview() -> str:
    """Links each command's name to its section, or to that of the first command in its group."""
    context, lines = click.Context(main), []
    for job, summaries in JOBS.items():
        links = []
        for name in summaries:
            first = sorted(getattr(main.get_command(context, name), "commands", ()))[:1]
            links.append(f"[`{name}`](#{'-'.join([name, *first])})")
        lines.append(f"- {job}: {', '.join(links)}")
    return "\n".join(lines) + "\n"


def render() -> str:
    parts = [INTRODUCTION, overview(), *commands(main, "agentboundary"), API_NOTE]
    for module, names in API.items():
        values = {name: getattr(importlib.import_module(module), name) for name in names.split()}
        lines = [line.rstrip() for name, value in values.items() for line in members(name, value)]
        parts.append(f"### {module}\n\n" + "\n".join(lines) + "\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render())
