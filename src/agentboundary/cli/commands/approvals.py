"""`approvals`. The waiting room is imported on use, since it loads cryptography and `--help` must not."""

import json
from typing import Any

import click

from agentboundary.text import printable


@click.group("approvals")
def command() -> None:
    """Answer actions that are waiting for a person."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_(as_json: bool) -> None:
    """Show each waiting action with its exact arguments."""
    from agentboundary.runtime.waiting_room import WaitingRoom

    waiting = WaitingRoom().waiting()
    if as_json:
        click.echo(json.dumps(waiting, indent=2))
    elif waiting:
        click.echo("\n\n".join(map(_shown, waiting)))
    else:
        click.echo("No action is waiting.", err=True)


@command.command()
@click.argument("id")
@click.option("--as", "--approver", "approver", metavar="ID", help="Who approves. [default: user:LOGIN]")
@click.option("--note", help="A remark, which goes into the receipt.")
def approve(id: str, approver: str | None, note: str | None) -> None:
    """Let the action with this ID run, once, with the arguments that `list` shows."""
    from agentboundary.runtime.waiting_room import WaitingRoom, login_name

    approver = approver or f"user:{login_name()}"
    listing = WaitingRoom().approve(id, approver, note)
    click.echo(printable(f"Approved {listing['capability']} ({id}) as {approver}."))


@command.command()
@click.argument("id")
@click.option("--reason", default="", help="Passed on to the caller of the action.")
def deny(id: str, reason: str) -> None:
    """Refuse the action with this ID."""
    from agentboundary.runtime.waiting_room import WaitingRoom

    listing = WaitingRoom().deny(id, reason)
    click.echo(printable(f"Refused {listing['capability']} ({id})."))


def _shown(listing: dict[str, Any]) -> str:

    policy, target = listing["policy"], listing["target"]
    facts = {
        "actor": listing["actor"]["id"],
        "target": " ".join(
            filter(None, [target["system"], target.get("resource_id"), f"({target['environment']})"])
        ),
        "policy": f"{policy['name']} version {policy['version']} says {listing['decision']}",
        "approvers": ", ".join(approver["id"] for approver in policy.get("approvers", ())) or "anyone",
        "ledger": listing["ledger"],
        "expires": listing["expires_at"],
    }
    # Never shortened: what is approved must be what was seen.
    first, *more = json.dumps(listing["arguments"], indent=2, ensure_ascii=False).split("\n")
    lines = [f"{listing['id']}  {listing['capability']}"]
    lines += [f"  {name:10} {value}" for name, value in (facts | {"arguments": first}).items()]
    return "\n".join(map(printable, lines + [" " * 13 + line for line in more]))
