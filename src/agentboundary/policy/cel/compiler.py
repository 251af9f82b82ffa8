"""Checks the names in a syntax tree, and turns it into a function that evaluates it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from agentboundary.policy.cel.functions import OVERLOADS, regex, search
from agentboundary.policy.cel.parser import MAX_DEPTH, CompileError, SyntaxNode
from agentboundary.policy.cel.values import (
    CHARACTERS_PER_STEP,
    ERRORS,
    TYPES,
    Evaluation,
    OverBudget,
    equal,
    sorted_keys,
    to_key,
    walk,
)

Program = Callable[[Evaluation], Any]

_MACROS = {("all", 3), ("exists", 3), ("exists_one", 3), ("filter", 3), ("map", 3), ("map", 4)}
_STEPS_PER_BUILT_VALUE = 100


def compile_tree(tree: SyntaxNode, variables: Iterable[str]) -> Program:
    """Compiles a tree. The program reads each variable from its evaluation under the key `.name`."""
    keys = {spelling: f".{name}" for name in variables for spelling in (name, f".{name}")}
    return _Compiler().compile(tree, keys, 0)


def nodes(tree: SyntaxNode) -> Iterator[SyntaxNode]:
    """Yields every node of a tree."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        pending += node.children


class _Compiler:
    def __init__(self) -> None:
        self._budget = Evaluation({})  # for the patterns, which are compiled now

    def compile(self, node: SyntaxNode, keys: dict[str, str], depth: int) -> Program:
        """`keys` says where the evaluation holds each variable that is in scope."""
        kind, value, children, offset = node
        if depth > MAX_DEPTH:
            raise CompileError(f"it is nested more than {MAX_DEPTH} levels deep", offset)

        def compile_all(parts: Iterable[SyntaxNode], keys: dict[str, str] = keys) -> list[Program]:
            return [self.compile(part, keys, depth + 1) for part in parts]

        if kind == "literal":
            return lambda _: value
        if kind == "name" and value in keys:
            key = keys[value]
            return lambda run: run.variables[key]
        if (name := _dotted_name(node)).lstrip(".") in TYPES and name.partition(".")[0] not in keys:
            return lambda _: TYPES[name.lstrip(".")]
        if kind == "name":
            known = " and ".join(sorted(name for name in keys if name[0] != "."))
            raise CompileError(f"there is no variable {value!r:.40}, only {known}", offset)
        if (kind, value) == ("function", "has"):
            if len(children) != 1 or children[0].kind != "select":
                raise CompileError("has() takes one field, as in has(arguments.force)", offset)
            return _has(compile_all(children[0].children)[0], children[0].value)
        if kind == "method" and (value, len(children)) in _MACROS:
            if children[1].kind != "name" or (name := children[1].value)[0] == ".":
                raise CompileError(f"the first argument of {value}() must be a name", children[1].offset)
            key, steps = str(depth), sum(1 for part in children[2:] for _ in nodes(part))
            body = compile_all(children[2:], keys | {name: key})
            return _macro(value, _loop(compile_all(children[:1])[0], key, steps + 1), body)
        operands = compile_all(children)
        if kind == "select":
            return _select(operands[0], value)
        if kind == "list":
            return lambda run: [operand(run) for operand in operands]
        if kind == "map":
            return lambda run: _build_map([operand(run) for operand in operands])
        if value in ("&&", "||", "?:", "==", "!="):
            return _untyped_operator(value, operands)
        if (kind, value, len(operands)) not in OVERLOADS:
            call = f"{'_.' * (kind == 'method')}{value:.40}({', '.join('_' * (len(operands) - (kind == 'method')))})"
            raise CompileError(f"there is no function {call}", offset)
        if value == "matches" and children[1].kind == "literal" and type(children[1].value) is str:
            compiled = self._regex(children[1])
            return lambda run: search(run, operands[0](run), compiled)
        return _call(OVERLOADS[kind, value, len(operands)], operands)

    def _regex(self, pattern: SyntaxNode) -> Any:
        try:
            return regex(self._budget, pattern.value)
        except (ValueError, OverBudget) as error:
            reason = str(error) or "too large"
            raise CompileError(f"RE2 refuses the pattern ({reason!r:.80})", pattern.offset) from None


def _dotted_name(node: SyntaxNode) -> str:
    """The text of a name such as `google.protobuf.Duration`. It is empty for other nodes."""
    parts = []
    while node.kind == "select":
        parts.append(node.value)
        node = node.children[0]
    return ".".join([node.value, *reversed(parts)]) if node.kind == "name" else ""


def _call(overloads: dict[tuple[type, ...], Callable[..., Any]], operands: list[Program]) -> Program:
    if len(operands) == 1:
        (only,) = operands
        return lambda run: overloads[type(value := only(run)),](run, value)
    left, right = operands
    return lambda run: overloads[type(a := left(run)), type(b := right(run))](run, a, b)


def _untyped_operator(name: str, operands: list[Program]) -> Program:
    first, second, *others = operands
    if name == "?:":
        return lambda run: second(run) if _require_bool(first(run)) else others[0](run)
    if name in ("==", "!="):
        wanted = name == "=="
        return lambda run: equal(run, first(run), second(run)) is wanted
    decisive = name == "||"
    return lambda run: _combine(run, operands, decisive)


def _combine(run: Evaluation, operands: Iterable[Program], decisive: bool) -> bool:
    """`||` if `decisive` is true, else `&&`. An operand with that value overrules the errors of others."""
    has_error = False
    for operand in operands:
        try:
            value: object = operand(run)
        except ERRORS:
            run.spend(10)
            value = None
        if value is decisive:
            return decisive
        has_error |= type(value) is not bool
    if has_error:
        raise ValueError("an operand failed")
    return not decisive


def _require_bool(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    raise TypeError("not a bool")


def _has(target: Program, field: str) -> Program:
    return lambda run: dict.__contains__(target(run), field)


def _select(target: Program, field: str) -> Program:
    folded = field.casefold()

    def select(run: Evaluation) -> Any:
        value = dict.__getitem__(mapping := target(run), field)
        # A tool that ignores case, as Go's JSON decoder does, may read `Amount` in place of `amount`.
        try:
            names = " ".join(keys := mapping).casefold()
        except TypeError:  # a map that the condition built may have other keys
            names = " ".join(keys := [key for key in mapping if type(key) is str]).casefold()
        run.spend(len(mapping) // 2 + len(names) // CHARACTERS_PER_STEP)
        if names.count(folded) > 1 and [key.casefold() for key in keys].count(folded) > 1:
            raise KeyError(field)
        return value

    return select


def _build_map(items: list[Any]) -> dict[Any, Any]:
    keys = items[::2]
    mapping = dict(zip(map(to_key, keys), items[1::2], strict=True))
    if len(mapping) < len(keys) or float in map(type, keys):
        raise ValueError("a key is repeated, or is a double")
    return mapping


def _loop(source: Program, key: str, steps: int) -> Callable[[Evaluation], Iterator[Any]]:
    """Makes a function that binds the loop's variable to each element in turn, and yields it."""

    def loop(run: Evaluation) -> Iterator[Any]:
        elements = source(run)
        if type(elements) is dict:
            run.spend(
                8 * len(elements) + sum(len(k) for k in elements if type(k) is str) // CHARACTERS_PER_STEP
            )
            elements = sorted_keys(elements)
        for element in list.__iter__(elements):
            run.spend(steps)
            run.variables[key] = element
            yield element

    return loop


def _macro(name: str, loop: Callable[[Evaluation], Iterator[Any]], body: list[Program]) -> Program:
    if name in ("all", "exists"):
        return lambda run: _combine(run, (body[0] for _ in loop(run)), name == "exists")
    if name == "exists_one":
        return lambda run: sum(_require_bool(body[0](run)) for _ in loop(run)) == 1
    keep = body[0] if name == "filter" or len(body) == 2 else None

    def build(run: Evaluation) -> list[Any]:
        results = []
        for element in loop(run):
            if keep is None or _require_bool(keep(run)):
                results.append(result := element if name == "filter" else body[-1](run))
                # Only `map` can name a value and double it again and again, so it pays for the whole of it.
                for _ in [result] if name == "filter" else walk(result):
                    run.spend(_STEPS_PER_BUILT_VALUE)
        return results

    return build
