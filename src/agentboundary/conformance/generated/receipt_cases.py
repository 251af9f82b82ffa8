"""The families of cases about one receipt."""

from functools import partial
from typing import Any

from agentboundary.conformance.generated.actions import HonestAction
from agentboundary.conformance.generated.choices import Choices, Document, Family, family, name_of
from agentboundary.conformance.generated.faults import FAULTS, ActionFault, approved_action, near_miss
from agentboundary.conformance.generated.policies import RULES, Ruler, by_condition, by_limit, by_wildcard
from agentboundary.conformance.generated.values import NAME
from agentboundary.receipt.schema import V0_1, V0_2

_REQUIRED = (
    *("receipt_id", "issued_at", "actor", "actor.type", "actor.id", "agent.framework", "agent.model"),
    *("agent.framework_version", "tool.name", "tool.capability", "target.system", "target.environment"),
    *("policy.name", "policy.version", "policy.decision", "execution.status", "execution.completed_at"),
)
_NO_TIMES = (
    *("2023-02-29T00:00:00Z", "2100-02-29T00:00:00Z", "2024-04-31T00:00:00Z", "2024-01-01T24:00:00Z"),
    *("2024-01-01T00:00:00", "2024-01-01T00:00Z", "2024-01-01T00:00:00+0100", "2024-01-01T00:00:00.Z"),
    *("2024-01-01T00:00:00+24:00", "2024-01-01T00:00:00,5Z", "2024-1-1T00:00:00Z", "2024-01-01"),
)
_ALWAYS_THERE = (
    *("issued_at", "actor.id", "agent.framework", "tool.name", "target.system", "policy.name"),
    "execution.status",
)
_WEIGHTS = {"observed": 2, "inferred": 1, "synthesized": 0}


def _case(choose: Choices, action: HonestAction, level: int, *codes: str, **setup: Any) -> Document:
    version = V0_2 if choose.maybe("CHAIN-3") else V0_1
    document = action.document()
    if not any(edit["op"] == "replace_text" for edit in action.edits) and choose.maybe():
        document["inject"].append({"op": "respell"})
    return {
        "role": "verifier",
        "setup": {"version": version, "policies": action.policies, **setup},
        "action": document,
        "expect": {"conformance_level": level, "failures": list(codes)},
    }


def _honest_receipt(choose: Choices) -> Document:
    """An honest receipt is accepted."""
    return _case(choose, HonestAction(choose), 4)


def _fault_above_the_level(choose: Choices) -> Document:
    """A receipt that breaks only a rule of Level 4 is accepted at a lower level."""
    fault = choose.one_of([fault for fault in FAULTS if choose.may_use(fault.requirement)])
    return _case(choose, fault.commit(choose, 0), choose.between(1, 3))


def _malformed_receipt(choose: Choices) -> Document:
    """A member is missing, unknown, or of the wrong form."""
    action, path = HonestAction(choose, decision="allow"), choose.one_of(_REQUIRED)
    match choose.one_of(["missing", "type", "unknown", "time"]):
        case "missing":
            action.edits.append({"op": "omit_field", "path": path, "recompute_hash": True})
        case "type":
            action.set(path, choose.one_of(["", None, 1, True, [], {}, ["allow"]]))
        case "unknown":
            parent = choose.one_of(["", "actor.", "agent.", "tool.", "target.", "policy.", "execution."])
            action.set(parent + choose.one_of(["extra", "__proto__", "constructor", "ID", " "]), "x")
        case _:
            action.set(choose.one_of(["issued_at", "execution.completed_at"]), choose.one_of(_NO_TIMES))
    return _case(choose, action, choose.between(1, 4), "SCHEMA_INVALID")


def _approval_missing(choose: Choices) -> Document:
    """An action that needed an approval ran without one."""
    action = approved_action(choose, 0)
    action.approval = None
    return _case(choose, action, choose.between(2, 4), "SCHEMA_INVALID", "LEVEL_2_APPROVAL_REQUIRED")


def _other_arguments(choose: Choices) -> Document:
    """The verifier is given arguments that differ slightly from those that were hashed."""
    action, name, text = HonestAction(choose), choose.draw(NAME), choose.draw(NAME)
    pairs: list[tuple[Any, Any]] = [(text, near_miss(choose, text)), (1, True), (0, None), (1, "1"), ([], {})]
    pairs += [([1, 2], [2, 1]), (0.3, 0.1 + 0.2), ({text: None}, {}), ([text], text)]
    hashed, given = choose.one_of(pairs)
    action.arguments[name] = hashed
    case = _case(choose, action, 3, "LEVEL_3_ARGUMENTS_HASH_MISMATCH")
    case["action"]["changed_arguments"] = action.arguments | {name: given}
    return case


def _edited_receipt(choose: Choices) -> Document:
    """A member was changed slightly after the receipt was hashed."""
    action, text = HonestAction(choose), choose.draw(NAME)
    paths = ["actor.id", "actor.display_name", "agent.model", "agent.model_version", "tool.name"]
    paths += ["tool.version", "target.resource_id", "execution.result_ref", "execution.error_code"]
    path = choose.one_of(paths + ["approval.approver.role", "approval.context"] * bool(action.approval))
    action.set(path, text)
    action.set(path, near_miss(choose, text), rehash=False)
    return _case(choose, action, 3, "LEVEL_3_RECEIPT_HASH_MISMATCH")


def _replayed_id(choose: Choices) -> Document:
    """The receipt's id is among those seen before, or is nearly so."""
    action, is_replay = HonestAction(choose), not choose.maybe()
    seen = [action.receipt_id[:-1] + digit for digit in "ef"]
    if is_replay:
        seen.insert(choose.between(0, 2), action.receipt_id)
    return _case(choose, action, 4, *["LEVEL_4_RECEIPT_ID_REPLAY"] * is_replay, prior_receipt_ids=seen)


def _not_strict_json(choose: Choices) -> Document:
    """The text repeats a name, or holds half a surrogate pair or a number that JSON lacks."""
    action = HonestAction(choose)
    find, name = choose.one_of([('"actor":{', "id"), ('"tool":{', "name"), ('"execution":{', "status")])
    escaped = f"\\u{ord(name[0]):04x}{name[1:]}"
    members = [f'"{name}":"x"', f'"{escaped}":"x"', r'"x":"\ud83d"', r'"\ude00":1', '"x":NaN', '"x":01']
    action.edits.append({"op": "replace_text", "find": find, "with": f"{find}{choose.one_of(members)},"})
    return _case(choose, action, choose.between(1, 4), "INVALID_JSON")


def _bound_approval(choose: Choices) -> Document:
    """An action was let through on a fresh approval that names it, and ended much later."""
    action = approved_action(choose, 0)
    action.bind_approval()
    action.completed += choose.between(0, 10**9)
    return _case(choose, action, 4)


def _stated_score(choose: Choices) -> Document:
    """The completeness score is the computed one, or is off by a thousandth."""
    action = HonestAction(choose)
    action.details = {}
    provenance = {path: choose.one_of(list(_WEIGHTS)) for path in _ALWAYS_THERE}
    # Each party is stated, so that the leaves can be counted here.
    action.parties.setdefault("actor", {"type": "human", "id": "a"})
    action.parties.setdefault("agent", {"framework": "a", "framework_version": "1", "model": "a"})
    action.parties.setdefault("target", {"system": "a", "environment": "dev"})
    leaves = 8 + sum(map(len, action.parties.values()))
    if action.approval:
        leaves += len(action.approval) + len(action.approval["approver"])
    thousandths = sum(map(_WEIGHTS.__getitem__, provenance.values())) * 1000 // (2 * leaves)
    error = choose.one_of([0, 1, -1] if thousandths else [0, 1])
    action.set("provenance", provenance | {"execution.result_ref": "observed"})
    action.set("completeness_score", (thousandths + error) / 1000)
    return _case(choose, action, 4, *["LEVEL_4_COMPLETENESS_SCORE_MISMATCH"] * abs(error), version=V0_2)


def _with_fault(fault: ActionFault, choose: Choices) -> Document:
    return _case(choose, fault.commit(choose, 0), 4, fault.code)


def _decided(ruler: Ruler, decisions: tuple[str, ...], choose: Choices) -> Document:
    action = HonestAction(choose, decision=choose.one_of(decisions), ruler=ruler)
    if not choose.maybe():
        return _case(choose, action, 4)
    action.status, action.approval = "blocked", None
    action.decision = "escalate" if action.decision == "allow" else "allow"
    return _case(choose, action, 4, "LEVEL_4_POLICY_DECISION_MISMATCH")


def _policy_family(ruler: Ruler, requirement: str, decisions: tuple[str, ...] = RULES) -> Family:
    description = "The receipt states the decision that its policy gives, or another."
    build = partial(_decided, ruler, decisions)
    return Family(f"decided-{name_of(ruler)}", description, (requirement,), build, ("ERR-8",))


RECEIPT_FAMILIES = (
    family(_honest_receipt, "VER-1"),
    family(_fault_above_the_level, "VER-1", relies_on=("VER-9",)),
    family(_malformed_receipt, "VER-2"),
    family(_approval_missing, "VER-3", "ERR-1"),
    family(_other_arguments, "VER-5"),
    family(_edited_receipt, "VER-6"),
    family(_replayed_id, "VER-7"),
    *(
        Family(name_of(one.commit), one.commit.__doc__ or "", (one.requirement,), partial(_with_fault, one))
        for one in FAULTS
    ),
    family(_stated_score, "PROV-2"),
    family(_not_strict_json, "ERR-12"),
    family(_bound_approval, "ERR-16"),
    _policy_family(by_wildcard, "COND-1"),
    _policy_family(by_limit, "COND-2", ("allow", "escalate")),
    _policy_family(by_condition, "COND-3"),
)
