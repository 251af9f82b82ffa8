"""Turns what a client says into an action and an outcome, keeping only what is a client's to say."""

import re
from collections.abc import Collection, Mapping, Sequence

from agentboundary.errors import InputError
from agentboundary.receipt.parsing import InvalidJson, parse_arguments
from agentboundary.receipt.provenance import OBSERVED
from agentboundary.receipt.sealing import ONLY_SECRETS, Privacy, for_receipt
from agentboundary.runtime import endings
from agentboundary.runtime.capability_checks import require_capability
from agentboundary.runtime.endings import Outcome
from agentboundary.runtime.identity import Party, party
from agentboundary.runtime.model import ProposedAction
from agentboundary.runtime.remote.messages import Proposal, ReportedOutcome
from agentboundary.server.callers import OPERATOR, Forbidden
from agentboundary.text import printable

_OUTCOME_PATHS = "execution.status", "execution.error_code", "execution.result_ref"


class Actors:
    """Says whom the holder of a token may name as the actor: itself, and whom the operator lists for it."""

    def __init__(self, patterns: Mapping[str, Sequence[str]], owners: Collection[str]) -> None:
        if unknown := patterns.keys() - owners:
            raise InputError(f"`actors` names {printable(min(unknown), 80)}, who has no token")
        self._owners = set(owners)
        self._matchers = {
            owner: re.compile("|".join(".*".join(map(re.escape, one.split("*"))) for one in listed) or "(?!)")
            for owner, listed in patterns.items()
        }

    def reserve(self, owners: Collection[str]) -> None:
        """Keeps others from acting as these owners too. One whose token is revoked stays reserved."""
        self._owners = self._owners.union(owners)

    def of(self, owner: str, proposal: Proposal) -> Party | None:
        """Returns None if the client's own description stands, as the operator's does."""
        if owner == OPERATOR:
            return None
        named = owner if "actor.id" in proposal.doubts else proposal.actor.get("id", owner)
        matcher = self._matchers.get(owner)
        if named != owner and (named in self._owners or not (matcher and matcher.fullmatch(named))):
            raise Forbidden(f"this token is {owner}'s, and cannot act as {printable(named, 80)}")
        members, sources = party("actor", named)
        if "display_name" in proposal.actor:
            members["display_name"], sources["actor.display_name"] = proposal.actor["display_name"], OBSERVED
        return members, sources


def action_of(proposal: Proposal, actor: Party | None) -> ProposedAction:
    """The provenance is the recorder's. A client can only lower that of the members which it states."""
    require_capability(proposal.tool.get("capability", ""))
    try:
        arguments = parse_arguments(bytes(proposal.arguments))
    except InvalidJson as error:
        raise InputError(f"the arguments are not valid JSON: {error}") from None
    privacy = ONLY_SECRETS
    if proposal.private or proposal.not_secret or proposal.secret:
        privacy = Privacy.of(proposal.private, proposal.not_secret)._replace(typed=proposal.secret)
    target = {name: for_receipt(text, privacy) for name, text in proposal.target.items()}
    stated = {"agent": proposal.agent, "tool": proposal.tool, "target": target}
    if not actor:
        stated["actor"] = proposal.actor
    who, known = actor or (proposal.actor, {})
    paths = (f"{member}.{leaf}" for member, leaves in stated.items() for leaf in leaves)
    sources = known | {path: proposal.doubts.get(path, OBSERVED) for path in paths}
    return ProposedAction(
        who, proposal.agent, proposal.tool, target, arguments, sources, proposal.result_ref, privacy=privacy
    )


def outcome_of(reported: ReportedOutcome) -> Outcome:
    """The time is the recorder's, and so is the word that a client has vanished."""
    if reported.error_code == endings.INTERRUPTED.error_code:
        raise InputError(f"only the recorder gives the error code {reported.error_code}")
    doubts = {path: reported.doubts[path] for path in _OUTCOME_PATHS if path in reported.doubts}
    return Outcome(reported.status, reported.result_ref, reported.error_code, doubts)
