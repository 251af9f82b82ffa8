"""Gives a `blocked` receipt to an action with an argument that cannot be recorded (NOTE-2)."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from msgspec.structs import replace

from agentboundary._io.limits import MAX_RECORD_BYTES
from agentboundary.errors import InputError
from agentboundary.ledger.batches import MAX_ARGUMENTS_BYTES
from agentboundary.policy.actions import Policy
from agentboundary.receipt.builder import Receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.notes import ARGUMENT, with_notes
from agentboundary.receipt.secrets import masked
from agentboundary.runtime.endings import BLOCKED, Outcome
from agentboundary.runtime.model import ActionBlocked, ProposedAction
from agentboundary.runtime.values import Unrecordable, require_json
from agentboundary.text import printable

_WHOLE = "arguments"


class _Judged(Protocol):
    @property
    def canonical_arguments(self) -> bytes: ...

    def end(self, outcome: Outcome) -> Receipt: ...


_A = TypeVar("_A", bound=_Judged)


def judge_or_block(
    judge: Callable[[ProposedAction, Policy | None], _A], action: ProposedAction, policy: Policy | None
) -> _A:
    """Decides on the action. If an argument cannot be recorded, writes a receipt and raises ActionBlocked."""
    try:
        attempt = judge(action, policy)
    except InputError:
        if not (unrecordable := without_unrecordable(action)):
            raise
    else:
        fits = len(attempt.canonical_arguments) <= MAX_ARGUMENTS_BYTES
        if fits or not (unrecordable := without_unrecordable(action)):
            return attempt
    recordable, ending, reason = unrecordable
    raise ActionBlocked(reason, judge(recordable, policy).end(ending))


def without_unrecordable(action: ProposedAction) -> tuple[ProposedAction, Outcome, str] | None:
    """Returns the action with a stand-in for each argument that cannot be recorded, its ending and the reason."""
    is_named = type(action.arguments) is dict and not any(map(_problem, action.arguments))
    named = action.arguments if is_named else {_WHOLE: action.arguments}
    problems = {name: problem for name, value in named.items() if (problem := _problem(value))}
    if not (problems := problems or _too_large(named)):
        return None
    name, problem = next(iter(problems.items()))
    steps = [] if action.privacy.private else problem.steps  # the keys inside a private value are private
    place = printable(masked("".join([name, *steps])), 200)
    ending = Outcome(BLOCKED, with_notes("", {ARGUMENT: place}), "unrecordable-argument")
    stand_ins = dict.fromkeys(problems, "[unrecordable]")
    return replace(action, arguments=named | stand_ins), ending, f"the argument {place} {problem}"


def _too_large(named: dict[str, Any]) -> dict[str, Unrecordable]:
    """Returns the largest arguments, without which the others fit in a ledger."""
    sizes = {name: len(canonical_json({name: value})) for name, value in named.items()}
    excess, problems = sum(sizes.values()) - MAX_ARGUMENTS_BYTES, {}
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0:
            problems[name] = Unrecordable(f"takes the arguments over {MAX_RECORD_BYTES >> 20} MB as JSON")
            excess -= sizes[name]
    return problems


def _problem(form: Any) -> Unrecordable | None:
    try:
        require_json(form)
    except Unrecordable as problem:
        return problem
    return None
