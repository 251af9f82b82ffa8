"""Prints the output of the `sandbox` commands. File names and content are untrusted, so they are escaped."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentboundary.text import counted, printable

if TYPE_CHECKING:
    from agentboundary.agent.summary import AgentSummary
    from agentboundary.sandbox.changes.compare import Change
    from agentboundary.sandbox.explanation import Access
    from agentboundary.sdk.sandbox import Sandbox

INTERRUPTED_COMMIT = "A commit was interrupted. Commit again to finish it."
_HOW_FOLDERS_LAND = "Dependency folders land only with: agentboundary sandbox commit --dependencies"
_SHOWN = 8
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_VERBS = {"net.connect": "connect", "sandbox.denials": "and"}


def print_notices() -> list[str]:
    """Prints each notice from now on. The returned list gets those that a full-screen program may hide."""
    import logging  # takes 3 ms to import
    import termios  # Windows has none, and `--help` loads this module

    drawn_over: list[str] = []

    def show(record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if os.isatty(2) and not termios.tcgetattr(2)[1] & termios.OPOST:  # the command has the terminal
            drawn_over.append(text)
            text = f"\r\n{text}\r"
        click.echo(text, err=True)
        return False

    logging.getLogger("agentboundary.sandbox").addFilter(show)
    return drawn_over


def show_summary(
    sandbox: Sandbox, changes: list[Change], kept: bool, notices: list[str], agent: AgentSummary | None
) -> None:
    refusals = [
        f"{_VERBS.get(capability, capability.removeprefix('fs.')):<8} {resource}"
        + (f" ({times:,} times)" if times > 1 else "")
        for capability, resource, times in sandbox.denials
    ]
    changes = changes if kept else []  # caches alone go with the sandbox
    folders = [change for change in changes if change.dependency_folder]
    pending = f"{_amount(changes)} pending" if changes else "no changes"
    lines = [*notices, f"Sandbox {sandbox.id}: {pending}, {counted(len(refusals), 'denial')}"]
    work = [change for change in changes if not change.dependency_folder]
    work_first = sorted(work, key=lambda change: ".git" in change.path.split("/"))
    if agent:
        commits = {commit.id: commit for change in changes for commit in getattr(change, "commits", ())}
        lines += _some("calls", [agent.calls]) + _some("blocked", agent.blocked)
        lines += _some("commits", [f"{commit.id[:12]} {commit.subject[:100]}" for commit in commits.values()])
    lines += _some("changes", [str(change) for change in work_first])
    lines += _some("folders", [str(change) for change in folders])
    lines += [f"  {'':<8} {_HOW_FOLDERS_LAND}"] * bool(folders)
    lines += _some("denied", refusals)
    lines += _some("kept", [str(path) for path in agent.transcripts] if agent else [])
    lines.append(f"  ledger   {sandbox.ledger}")
    if changes:
        steps = [f"sandbox {verb} {sandbox.id}" for verb in ("diff", "commit", "discard")]
    elif kept and agent:
        steps = [f"agent {agent.name} --resume {sandbox.id}"]
    elif kept:
        steps = [f"sandbox run --resume {sandbox.id} -- COMMAND"]
    else:
        steps = [f"verify {shlex.quote(str(sandbox.ledger))}"]
    lines += _some("next", [f"agentboundary {step}" for step in steps])
    click.echo("\n".join(printable(line) for line in lines), err=True)


def show_done(changes: list[Change]) -> None:
    """Lists what was committed or discarded, with one line for each dependency folder or new git folder."""
    from agentboundary.sandbox.changes.dependencies import in_brief
    from agentboundary.sandbox.changes.refs import without_git_internals

    show_changes(without_git_internals(in_brief(changes)))


def show_rest(sandbox_id: str, changes: list[Change]) -> None:
    click.echo(f"Still pending in {sandbox_id}: {_amount(changes)}.", err=True)
    if any(change.dependency_folder for change in changes):
        click.echo(_HOW_FOLDERS_LAND, err=True)


def _amount(changes: list[Change]) -> str:
    folders = sum(bool(change.dependency_folder) for change in changes)
    counts = {"change": len(changes) - folders, "dependency folder": folders}
    return " and ".join(counted(count, name) for name, count in counts.items() if count)


def show_changes(changes: list[Change], as_json: bool = False) -> None:
    if as_json:
        click.echo(json.dumps(list(map(_as_json, changes)), indent=2))
    elif changes:
        click.echo("\n".join(printable(str(change)) for change in changes))


def show_patch(pieces: Iterable[bytes]) -> None:
    """Writes exact bytes to a file or pipe. On a terminal, escapes what could move the cursor or hide a line."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
        return
    for piece in pieces:
        for line in piece.decode(errors="backslashreplace").removesuffix("\n").split("\n"):
            click.secho("\t".join(map(printable, line.split("\t"))), fg=_COLOURS.get(line[:1]))


def show_sandboxes(directories: list[Path], as_json: bool) -> None:
    rows = sorted(map(_describe, directories), key=lambda row: row["created_at"] or "")
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    if not rows:
        click.echo("No sandbox is pending.", err=True)
    for row in rows:
        state = "running" if row["running"] else row["problem"] or counted(row["changes"], "change")
        when = (
            row["created_at"] and f"{datetime.fromisoformat(row['created_at']).astimezone():%Y-%m-%d %H:%M}"
        )
        click.echo(printable(f"{row['id']}  {when or 'damaged':<16}  {state:<14}  {row['source'] or ''}"))


def show_explanations(answers: list[Access], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps([answer.to_json() for answer in answers], indent=2))
        return
    for answer in answers:
        lines = [f"{answer.path}: {answer.permission}"]
        lines += [f"  rule       {answer.rule}"] if answer.rule else []
        lines += [f"  because    {answer.reason}", *(f"  overruled  {rule}" for rule in answer.overruled)]
        click.echo("\n".join(map(printable, lines)))


def show_hidden(answers: list[Access], as_json: bool) -> None:
    if as_json:
        show_explanations(answers, as_json)
        return
    if not answers:
        click.echo("Nothing is hidden.", err=True)
    width = min(60, max((len(answer.path) for answer in answers), default=0))
    for path, _, rule, reason, _ in answers:
        click.echo(printable(f"{path:<{width}}  {(rule.secret or f'the rule {rule}') if rule else reason}"))


def _as_json(change: Change) -> dict[str, Any]:
    from agentboundary.sandbox.changes.refs import RefChange

    fields: tuple[str, ...] = ("path", "kind", "before", "after", "conflict")
    fields += ("before_type", "after_type", "before_mode", "after_mode", "dependency_folder", "files")
    row = {name: getattr(change, name) for name in fields}
    if isinstance(change, RefChange):
        row["commits"] = [commit._asdict() for commit in change.commits]
    return row


def _describe(directory: Path) -> dict[str, Any]:
    from agentboundary._io.locks import is_locked
    from agentboundary.sandbox.changes.pending import Pending

    row: dict[str, Any] = {"id": directory.name, "source": None, "created_at": None, "ledger": None}
    row |= {"running": False, "changes": None, "problem": None}
    try:
        row["running"] = is_locked(directory)
        pending = Pending(directory)
        row["source"], row["ledger"] = str(pending.source), pending.metadata.get("ledger")
        row["created_at"] = pending.created_at.isoformat()
        if not row["running"]:
            row["changes"] = len(pending.diff(digests=False))
            if pending.has_interrupted_commit:
                row["problem"] = INTERRUPTED_COMMIT
    except Exception as error:  # whatever is wrong with one sandbox, the others are listed
        row["problem"] = str(error)
    return row


def _some(label: str, items: list[str]) -> list[str]:
    if len(items) > _SHOWN + 1:
        items = [*items[:_SHOWN], f"and {len(items) - _SHOWN:,} more"]
    return [f"  {'' if number else label:<8} {item}" for number, item in enumerate(items)]
