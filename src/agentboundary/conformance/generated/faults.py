"""Ways in which one action breaks a Level 4 rule and nothing else, with its hashes right."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from agentboundary.conformance.generated.actions import HonestAction
from agentboundary.conformance.generated.choices import Choices
from agentboundary.conformance.generated.policies import by_name
from agentboundary.conformance.generated.values import DAY


class ActionFault(NamedTuple):
    requirement: str
    code: str
    commit: Callable[[Choices, int], HonestAction]
    """Takes the action's position in a log."""


def near_miss(choose: Choices, text: str) -> str:
    """Other text, which a lax comparison would take for this."""
    forms = [unicodedata.normalize("NFKC", text), unicodedata.normalize("NFD", text), text.swapcase()]
    forms += [text + " ", " " + text, text + "\0", text + "\n", text[:-1], text[1:], text.strip()]
    return choose.one_of([form for form in forms if form and form != text])


def approved_action(choose: Choices, position: int) -> HonestAction:
    return HonestAction(choose, position, "require-approval", ran=True)


def _margin(choose: Choices) -> int:
    return choose.one_of([1000, 1, choose.between(1, 30 * DAY)])


def _unknown_policy_version(choose: Choices, position: int) -> HonestAction:
    """The receipt names a version of its policy that the store lacks."""
    action = HonestAction(choose, position)
    action.set("policy.version", near_miss(choose, action.policy["version"]))
    return action


def _denied_and_ran(choose: Choices, position: int) -> HonestAction:
    """A denied action ran."""
    action = HonestAction(choose, position, "deny")
    action.status = "failure" if choose.maybe("ERR-4") else "success"
    return action


def _escalated_and_ran(choose: Choices, position: int) -> HonestAction:
    """An escalated action ran without an approval."""
    action = HonestAction(choose, position, "escalate", ran=False)
    action.status = "failure" if choose.maybe("ERR-4") else "success"
    return action


def _unlisted_approver(choose: Choices, position: int) -> HonestAction:
    """The approver's id is nearly that of one whom the policy lists."""
    action = approved_action(choose, position)
    assert action.approval
    action.policy["approvers"] = [{"id": near_miss(choose, action.approval["approver"]["id"])}]
    return action


def _stale_approval(choose: Choices, position: int) -> HonestAction:
    """The approval is older than the policy permits."""
    action = approved_action(choose, position)
    seconds = action.policy.setdefault("approval_max_age_seconds", choose.between(0, 99))
    action.approved = action.completed - seconds * 1000 - _margin(choose)
    return action


def _issued_late(choose: Choices, position: int) -> HonestAction:
    """The receipt was issued more than 24 hours after the action ended."""
    action = HonestAction(choose, position, "deny")
    action.issued = action.completed + DAY + _margin(choose)
    return action


def _approved_afterwards(choose: Choices, position: int) -> HonestAction:
    """The approval was not given before the action ended."""
    action = approved_action(choose, position)
    action.approved = action.completed + choose.one_of([0, _margin(choose)])
    return action


def _false_decision(choose: Choices, position: int) -> HonestAction:
    """The receipt states another decision than its policy gives."""
    action = HonestAction(choose, position, choose.one_of(["deny", "escalate"]), ran=False)
    action.decision = "allow"
    return action


def _approval_of_another_action(choose: Choices, position: int) -> HonestAction:
    """The approval names another receipt, or other arguments."""
    action = HonestAction(choose, position, "require-approval", ran=True, ruler=by_name)
    other = choose.one_of([{"receipt_id": action.receipt_id[:-1] + "f"}, {"arguments_hash": "0" * 64}])
    action.bind_approval(**other)
    return action


FAULTS = (
    ActionFault("VER-8", "LEVEL_4_POLICY_DOWNGRADE", _unknown_policy_version),
    ActionFault("VER-9", "LEVEL_4_DENY_EXECUTED", _denied_and_ran),
    ActionFault("VER-10", "LEVEL_4_ESCALATE_EXECUTED", _escalated_and_ran),
    ActionFault("VER-11", "LEVEL_4_UNAUTHORIZED_APPROVER", _unlisted_approver),
    ActionFault("VER-12", "LEVEL_4_STALE_APPROVAL", _stale_approval),
    ActionFault("VER-13", "LEVEL_4_COMPLETED_BEFORE_ISSUED", _issued_late),
    ActionFault("ERR-7", "LEVEL_4_APPROVAL_AFTER_EXECUTION", _approved_afterwards),
    ActionFault("ERR-8", "LEVEL_4_POLICY_DECISION_MISMATCH", _false_decision),
    ActionFault("ERR-15", "LEVEL_4_APPROVAL_MISMATCH", _approval_of_another_action),
)
