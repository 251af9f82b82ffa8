"""`approvals`. The runtime is imported on use, since it loads cryptography and `--help` must not."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.cli.commands._options import together
from agentboundary.errors import InputError
from agentboundary.text import counted, printable

if TYPE_CHECKING:
    from agentboundary.runtime.approval_request import ApprovalRequest
    from agentboundary.runtime.model import ApprovalGranted, ApprovalRefused
    from agentboundary.runtime.remote.approvals import RemoteApprovals
    from agentboundary.runtime.waiting_room import WaitingRoom


@click.group("approvals")
def command() -> None:
    """Answer actions that are waiting for a person."""


_ledger_options = together(
    click.option(
        "--ledger",
        type=click.Path(path_type=Path),
        help="Look only in this ledger. Default: each one in which your actions have waited.",
    ),
    click.option("--key-file", type=click.Path(path_type=Path), help="That ledger's key. Default: your own."),
    click.option(
        "--recorder",
        metavar="URL",
        help="Ask this recorder, with the approver's token in AGENTBOUNDARY_TOKEN.",
    ),
)


def _room(
    ledger: Path | None, key_file: Path | None, recorder: str | None
) -> "WaitingRoom | RemoteApprovals":
    from agentboundary.runtime.known_ledgers import KnownLedger
    from agentboundary.runtime.waiting_room import WaitingRoom

    if recorder is not None:
        from agentboundary.runtime.remote.approvals import RemoteApprovals
        from agentboundary.runtime.remote.connection import RecorderConnection

        if ledger or key_file:
            raise click.UsageError("--recorder takes the place of --ledger and --key-file")
        return RemoteApprovals(RecorderConnection(recorder))
    if key_file and not ledger:
        raise click.UsageError("--key-file needs --ledger")
    return WaitingRoom(KnownLedger(ledger, key_file) if ledger else None)


@command.command("list", short_help="Show the waiting actions, with their arguments.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
@click.option("--for", "approver", metavar="ID", help="Show only what this person may still approve.")
@_ledger_options
def list_(as_json: bool, approver: str | None, **where: Any) -> None:
    """Show each waiting action with its exact arguments, and who has approved it so far."""
    waiting = (room := _room(**where)).waiting(approver)
    if as_json:
        click.echo(json.dumps(waiting, indent=2))
    elif waiting:
        click.echo("\n\n".join(_shown(listing, _progress(listing)) for listing in waiting))
    elif not room.unreached:
        click.echo("No action is waiting.", err=True)
    for sentence in room.unreached:
        click.echo(printable(f"Not reached: {sentence}"), err=True)
    sys.exit(3 if room.unreached else 0)


_answer_options = together(
    click.argument("id", shell_complete=complete.waiting_actions),
    click.option(
        "--as",
        "--approver",
        "approver",
        metavar="ID",
        help="Who answers. Default: user:LOGIN, or the token's.",
    ),
    click.option(
        "--key",
        type=click.Path(dir_okay=False),
        help="Sign with this SSH key: a private key, or the .pub file of one in ssh-agent.",
    ),
    click.option("--yes", is_flag=True, help="Sign what is shown without asking."),
    click.option(
        "--from",
        "source",
        type=click.Path(dir_okay=False),
        help="Take the action from this output of `list --json`, and print the answer for `submit`.",
    ),
    _ledger_options,
)


@command.command(short_help="Let a waiting action run, once.")
@_answer_options
@click.option("--note", default="", help="A remark, which goes into the receipt.")
def approve(note: str, **options: Any) -> None:
    """Let the action with this ID run, once, with the arguments that `list` shows."""
    _answer(True, note, **options)


@command.command()
@_answer_options
@click.option("--reason", default="", help="Goes into the receipt, and to the caller of the action.")
def deny(reason: str, **options: Any) -> None:
    """Refuse the action with this ID."""
    _answer(False, reason, **options)


@command.command(short_help="Hand in an answer from another machine.")
@click.argument("file", type=click.Path(dir_okay=False))
@_ledger_options
def submit(file: str, **where: Any) -> None:
    """Hand in an answer that was made on another machine with --from."""
    from agentboundary.runtime.approval_request import ApprovalRequest

    members = _read_json(file)
    if not isinstance(members, dict) or not isinstance(members.get("receipt_id"), str):
        raise InputError(f"{file}: this is not what `approvals approve --from` prints")
    request = ApprovalRequest.from_json((room := _room(**where)).listing(members["receipt_id"]))
    try:
        _hand_in(room, request, request.answer_from_json(members))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _answer(
    is_yes: bool,
    note: str,
    id: str,
    approver: str | None,
    key: str | None,
    yes: bool,
    source: str | None,
    **where: Any,
) -> None:
    from agentboundary._io.account import login_name
    from agentboundary.runtime.approval_request import ApprovalRequest

    if approver == "" or key == "":  # an unset variable
        raise click.UsageError("--as and --key cannot be empty")
    room = None if source else _room(**where)
    request = ApprovalRequest.from_json(room.listing(id)) if room else _request_in(source or "", id)
    login, roster = login_name(), request.policy.approval.roster
    approver = approver or getattr(room, "approver", "") or f"user:{login}"
    if is_yes and roster and approver not in roster:
        listed = printable(", ".join(sorted(roster)))
        raise InputError(
            f"{roster.source} does not list {approver} as an approver, only {listed}. Say who you are with --as"
        )
    if not key and roster.has_keys_of(approver):
        if is_yes:
            raise InputError(f"{roster.source} gives {approver} a key. Sign with --key FILE")
        click.echo("Without --key, the refusal is recorded as claimed, not as signed.", err=True)
    if key:
        # The request may have changed since `list` showed it. This copy is the one that gets signed.
        stance = f"{'approve' if is_yes else 'refuse'}, as {approver} (login {login})"
        click.echo(_shown(request.to_json(), {"answer": stance, "note": note}), err=True)
        if not yes and not click.confirm("Sign this?", err=True):
            raise InputError("nothing was signed")
    answer: ApprovalGranted | ApprovalRefused
    if is_yes:
        answer = request.approve(approver, note, os_user=login)
        answer = request.sign(answer, key) if key else answer
    else:
        answer = request.refuse(note, approver, os_user=login)
        answer = request.sign(answer, key) if key else answer
    if room:
        _hand_in(room, request, answer)
    else:
        click.echo(json.dumps(request.answer_to_json(answer), indent=2))


def _hand_in(
    room: "WaitingRoom | RemoteApprovals",
    request: "ApprovalRequest",
    answer: "ApprovalGranted | ApprovalRefused",
) -> None:
    from agentboundary.runtime.model import ApprovalGranted

    needed = room.answer(request, answer)
    verb = "Approved" if isinstance(answer, ApprovalGranted) else "Refused"
    who = ", ".join(vote["approver"]["id"] for vote in request.votes_in(answer))
    rest = f" It waits for {counted(needed, 'more approval')}." if needed else ""
    click.echo(printable(f"{verb} {request.capability} ({request.id}) as {who}.{rest}"))


def _read_json(file: str) -> Any:
    from agentboundary._io.documents import read_document
    from agentboundary.receipt.parsing import InvalidJson, parse_arguments

    try:
        return parse_arguments(read_document(file))
    except InvalidJson as error:
        raise error.in_file(file) from None


def _request_in(file: str, request_id: str) -> "ApprovalRequest":
    from agentboundary.runtime.approval_request import ApprovalRequest

    content = _read_json(file)
    for members in content if isinstance(content, list) else [content]:
        if isinstance(members, dict) and members.get("id") == request_id:
            try:
                return ApprovalRequest.from_json(members)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
    raise InputError(f"{file}: there is no request with the id {printable(request_id, 60)}")


def _progress(listing: dict[str, Any]) -> dict[str, str]:
    policy = listing["policy"]
    listed = (one["id"] + " (signs)" * ("keys" in one) for one in policy.get("approvers", ()))
    so_far = [f"{one['id']} ({'signed' if one['signed'] else 'claimed'})" for one in listing["approved_by"]]
    count = f"{len(so_far)} of {(required := policy.get('approvals_required', 1))}"
    return {
        "approvers": (", ".join(listed) or "anyone")
        + "; not the actor" * (not policy.get("self_approval", True)),
        "approved": ": ".join(filter(None, [count, ", ".join(so_far)])) if required > 1 else "",
        "folder": listing["ledger"],
        "key": listing.get("key", ""),
        "expires": listing["expires_at"],
    }


def _shown(request: dict[str, Any], further: dict[str, str]) -> str:
    """Lays out every member that a signature covers. Nothing is shortened."""
    policy, tool, target = request["policy"], request["tool"], request["target"]
    facts = {
        "actor": _with_details(request["actor"], "id"),
        "tool": " ".join(filter(None, [tool["name"], tool.get("version")])),
        "target": " ".join(
            filter(None, [target["system"], target.get("resource_id"), f"({target['environment']})"])
        ),
        "policy": f"{policy['name']} version {policy['version']} says {request['decision']}",
        "ledger": request["origin"],
        **further,
    }
    first, *more = json.dumps(request["arguments"], indent=2, ensure_ascii=False).split("\n")
    lines = [f"{request['id']}  {tool['capability']}"]
    lines += [f"  {name:10} {value}" for name, value in (facts | {"arguments": first}).items() if value]
    return "\n".join(map(printable, lines + [" " * 13 + line for line in more]))


def _with_details(members: dict[str, str], main: str) -> str:
    return f"{members[main]} ({', '.join(value for name, value in members.items() if name != main)})"
