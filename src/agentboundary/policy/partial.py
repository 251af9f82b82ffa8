"""Finds what policies could have decided on arguments of which some values are `Hidden`.

Each result holds every outcome that some true values give, and perhaps more. So a decision that is the only
one is confirmed, and one that is not among them is disproved.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from agentboundary.policy.actions import DENY, ESCALATE, IMPLICIT_DENY, Policy
from agentboundary.policy.cel.compiler import Program, compile_tree
from agentboundary.policy.cel.parser import SyntaxNode
from agentboundary.policy.cel.values import ERRORS, Evaluation, OverBudget, walk
from agentboundary.policy.kinds import VARIABLES
from agentboundary.receipt.markers import Hidden

Truths = set[bool | None]
"""What a condition may give. None is an error."""

_Scope = dict[str, list[Any]]
"""The values that each variable may have, as far as they come from the arguments."""

_MACROS = ("all", "exists", "exists_one", "filter", "map")
_PATH_MEMBERS = ("path", "path_hex", "directory")


def may_decide(route: Iterable[Policy], capability: str, arguments: Any) -> set[tuple[Policy, str]]:
    """Each policy that could be the first to match, with each decision that it could give."""
    outcomes: set[tuple[Policy, str]] = set()
    for policy in route:
        if policy.covers(capability) and not policy.condition_error:
            condition = policy.condition
            truths = (
                possible_truths(condition.tree, condition.variables(capability, arguments))
                if condition
                else {True}
            )
            decisions = _decisions(policy, capability, arguments) if True in truths else set()
            outcomes |= {(policy, decision) for decision in decisions | ({DENY} if None in truths else set())}
            if False not in truths:
                return outcomes
    return outcomes | {(IMPLICIT_DENY, DENY)}


def may_have_run_out(route: Sequence[Policy], capability: str, arguments: Any) -> bool:
    """Whether hidden values may have used up the steps of the last policy's condition, which then denies."""
    *earlier, last = route
    return (
        last.condition is not None
        and _reads_hidden(last.condition.tree, _scope_of(last.condition.variables(capability, arguments)))
        and (IMPLICIT_DENY, DENY) in may_decide(earlier, capability, arguments)
    )


def _decisions(policy: Policy, capability: str, arguments: Any) -> set[str]:
    decision = policy.apply(capability, arguments)[0]
    if "paths" in policy.entry:
        if any(_hides(arguments, member) for member in _PATH_MEMBERS):
            return policy.possible_decisions(capability)
    elif ESCALATE == decision != policy.entry["rule"] and _hides(arguments, policy.entry["limit"]["field"]):
        return {decision, policy.entry["rule"]}
    return {decision}


def _hides(value: Any, path: str) -> bool:
    """Whether a hidden value is at or on the way to a path, in any spelling that a limit reads."""
    if type(value) is not dict:
        return type(value) is Hidden
    path = path.casefold()
    return any(
        type(member) is Hidden if path == folded else _hides(member, path[len(folded) + 1 :])
        for name, member in value.items()
        if path == (folded := name.casefold()) or path.startswith(folded + ".")
    )


def possible_truths(node: SyntaxNode, variables: dict[str, Any]) -> Truths:
    """What a condition may give, whatever the hidden values are."""
    kind, operator, children, _ = node
    scope = _scope_of(variables)
    if not _reads_hidden(node, scope):
        try:
            result = _compiled(node)(Evaluation(dict(variables)))
        except (*ERRORS, OverBudget):
            result = None
        return {result if type(result) is bool else None}
    if kind == "operator" and operator in ("!", "&&", "||", "?:"):
        first, *others = (possible_truths(child, variables) for child in children)
        if operator == "!":
            return {None if truth is None else not truth for truth in first}
        if operator == "?:":
            return {truth for test in first for truth in ({None} if test is None else others[not test])}
        decisive = operator == "||"
        for other in others:
            pairs = [(a, b) for a in first for b in other]
            first = {
                decisive if decisive in pair else None if None in pair else not decisive for pair in pairs
            }
        return first
    if kind == "method" and len(children) == 2 and children[1].kind == "literal":
        match _values(children[0], scope), children[1].value:
            case [Hidden(pieces=[_, *_] as pieces)], str(text):
                return _text_truths(operator, pieces, text)
    return {True, False, None}


def _text_truths(method: str, pieces: tuple[str, ...], text: str) -> Truths:
    """What a test gives on a string of which only those pieces are known."""
    if method == "contains":
        return {True} if any(text in piece for piece in pieces) else {True, False}
    if method not in ("startsWith", "endsWith"):
        return {True, False, None}
    known, wanted = (pieces[0], text) if method == "startsWith" else (pieces[-1][::-1], text[::-1])
    return {True} if known.startswith(wanted) else {True, False} if wanted.startswith(known) else {False}


def _scope_of(variables: dict[str, Any]) -> _Scope:
    return {spelling: [value] for key, value in variables.items() for spelling in (key, key[1:])}


def _reads_hidden(node: SyntaxNode, scope: _Scope, only_shape: bool = False) -> bool:
    """Whether the result may depend on a hidden value. With `only_shape`, only its length and keys matter."""
    if (values := _values(node, scope)) is not None:
        return Hidden in map(type, values if only_shape else walk(values))
    kind, name, children, _ = node
    if kind == "method" and name in _MACROS and len(children) > 2:
        source, variable, *body = children
        if (values := _values(source, scope)) is None:
            if _reads_hidden(source, scope):
                return True
        elif _reads_hidden(source, scope, only_shape=only_shape or name != "filter"):
            return True
        lists: list[list[Any]] = [one for one in values if type(one) is list] if values else []
        inner = scope | {variable.value: [item for one in lists for item in one]}
        return any(_reads_hidden(part, inner) for part in body)
    if (kind, name) == ("function", "has"):
        return _reads_hidden(children[0].children[0], scope, only_shape=True)
    if kind in ("function", "method") and name == "size":
        return _reads_hidden(children[0], scope, only_shape=True)
    if (kind, name) == ("operator", "in") and (values := _values(children[1], scope)):
        is_map = all(type(value) is dict for value in values)
        return _reads_hidden(children[0], scope) or _reads_hidden(children[1], scope, only_shape=is_map)
    return any(_reads_hidden(child, scope) for child in children)


def _values(node: SyntaxNode, scope: _Scope) -> list[Any] | None:
    """What a variable with fixed steps after it, such as `arguments.a[0]`, may be. None for other expressions."""
    kind, step, children, _ = node
    if kind == "name":
        return scope.get(step, [])
    if (kind, step) == ("operator", "[]") and children[1].kind == "literal":
        step = children[1].value
    elif kind != "select":
        return None
    if type(step) not in (str, int) or (outer := _values(children[0], scope)) is None:
        return None
    found = []
    for value in outer:
        if type(value) is Hidden:
            found.append(Hidden())
        elif step in (value if type(value) is dict else range(len(value)) if type(value) is list else ()):
            found.append(value[step])
    return found


class _Same:
    """Compares by identity, since the trees of `1` and `true` are equal as tuples."""

    def __init__(self, node: SyntaxNode) -> None:
        self.node = node

    def __hash__(self) -> int:
        return id(self.node)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.node is self.node


def _compiled(node: SyntaxNode) -> Program:
    return _compile_once(_Same(node))


@lru_cache(maxsize=1024)
def _compile_once(same: _Same) -> Program:
    return compile_tree(same.node, ["arguments", "capability", "receipt", *VARIABLES])
