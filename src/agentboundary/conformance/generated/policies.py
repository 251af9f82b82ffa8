"""Builds policies and arguments that lead to a decision chosen beforehand."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from agentboundary.conformance.generated.choices import Choices, Document
from agentboundary.conformance.generated.values import NAME, NUMBER, OBJECT, TEXT, WHOLE

RULES = ("allow", "require-approval", "escalate", "deny")


class KnownRuling(NamedTuple):
    """The entry that decides, the arguments, and the entries that are tried before it in vain."""

    entry: Document
    arguments: Document
    passed_over: tuple[Document, ...] = ()


Ruler = Callable[[Choices, str, str], KnownRuling]
"""Takes the capability and the decision."""


def entry_for(choose: Choices, capability: str, rule: str, label: str = "decides") -> Document:
    name = f"{capability.partition('.')[0]}.{label}{choose.draw(TEXT)}"
    return {"name": name, "version": choose.draw(NAME), "capabilities": [capability], "rule": rule}


def by_name(choose: Choices, capability: str, decision: str) -> KnownRuling:
    near = choose.one_of([capability[:-1], capability + "s", capability.rpartition(".")[0]])
    before = (entry_for(choose, near, choose.one_of(RULES), "near"),) if choose.maybe("POL-1") else ()
    return KnownRuling(entry_for(choose, capability, decision), choose.draw(OBJECT), before)


def by_wildcard(choose: Choices, capability: str, decision: str) -> KnownRuling:
    start = choose.between(capability.index(".") + 1, len(capability))
    head, tail = capability[:start], capability[choose.between(start, len(capability)) :]
    entry = entry_for(choose, f"{head}*{tail}", decision)
    # Each would match if it were a regular expression or a shell's pattern, or were not anchored.
    last = capability[-1]
    miss = choose.one_of(["?*", f"[{last}]*", f"{last}+*", f"({last})*", f"{last}.*", f"{last}*{last}"])
    near = entry_for(choose, capability[:-1] + miss, choose.one_of(RULES), "near")
    return KnownRuling(entry, choose.draw(OBJECT), (near,))


def by_limit(choose: Choices, capability: str, decision: str) -> KnownRuling:
    """The decision is `allow` or `escalate`."""
    most = choose.draw(NUMBER.filter(lambda number: abs(number) < 1e15))
    value: Any
    if decision == "allow":
        value = choose.one_of([most, most - 1, math.nextafter(most, -math.inf)])
    else:
        value = choose.one_of([most + 1, math.nextafter(most, math.inf), str(most), None, False, [most], {}])
    path = [choose.one_of(["amount", "order", "length", "0"]) for _ in range(choose.between(1, 3))]
    for name in reversed(path):
        value = {name: value}
    if decision != "allow" and choose.maybe():
        value = {"other": value}
    limit = {"field": ".".join(path), "max": most}
    return KnownRuling(entry_for(choose, capability, "allow") | {"limit": limit}, value)


def by_condition(choose: Choices, capability: str, decision: str) -> KnownRuling:
    """An entry whose condition is false comes first. That of the next is true, or fails for a denial."""
    tags = [choose.draw(TEXT) for _ in range(choose.between(0, 2))]
    arguments = {"count": choose.draw(WHOLE), "text": choose.draw(TEXT), "tags": tags}
    fails = decision == "deny" and choose.maybe("COND-4")
    near = entry_for(choose, capability, choose.one_of(RULES), "near")
    near["when"] = _condition(choose, arguments, False, 2)
    entry = entry_for(choose, capability, "allow" if fails else decision)
    entry["when"] = _condition(choose, arguments, None if fails else True, 2)
    return KnownRuling(entry, arguments, (near,))


def any_ruling(choose: Choices, capability: str, decision: str) -> KnownRuling:
    rulers: dict[str, Ruler] = {"COND-1": by_wildcard, "COND-3": by_condition}
    if decision in ("allow", "escalate"):
        rulers["COND-2"] = by_limit
    usable = [ruler for requirement, ruler in rulers.items() if choose.may_use(requirement)]
    return choose.one_of([by_name, *usable])(choose, capability, decision)


def _condition(choose: Choices, arguments: Document, outcome: bool | None, depth: int) -> str:
    """CEL with that outcome, where None is an error."""
    operator = choose.one_of(["", "!", "&&", "||", "?"]) if depth else ""

    def part(wanted: bool | None) -> str:
        return f"({_condition(choose, arguments, wanted, depth - 1)})"

    if not operator:
        return _comparison(choose, arguments, outcome)
    if operator == "!":
        return "!" + part(None if outcome is None else not outcome)
    anything = choose.one_of([True, False, None])
    if operator == "?":
        test = choose.maybe()
        return f"{part(test)} ? {part(outcome if test else anything)} : {part(anything if test else outcome)}"
    settles = operator == "||"  # this value overrules the other operand, even an error
    operands = [part(outcome), part(anything if outcome is settles else not settles)]
    return f" {operator} ".join(reversed(operands) if choose.maybe() else operands)


def _comparison(choose: Choices, arguments: Document, outcome: bool | None) -> str:
    if outcome is None:
        return choose.one_of(
            [
                "arguments.absent == 1",
                "arguments.count / 0 == 1",
                "arguments.text > 1",
                "arguments.tags[2] == ''",
                "arguments.tags[-1] == ''",
                "9223372036854775807 + size(arguments) > 0",
            ]
        )
    count, text, tags = arguments["count"], arguments["text"], arguments["tags"]
    near, cut = count + choose.between(-1, 1), choose.between(0, len(text))
    other = choose.one_of([text[:cut], text[cut:], text + "a", *tags])
    literal = _literal(other)
    source, truth = choose.one_of(
        [
            (f"arguments.count < {near}", count < near),
            (f"arguments['count'] == {near}", count == near),
            (f"arguments.count >= {near}.0", count >= near),
            (f"arguments.count % 7 == {near} % 7", _same_remainder(count, near)),
            (f"size(arguments.text) == {cut}", len(text) == cut),
            (f"size(bytes(arguments.text)) == {len(text)}", text.isascii()),
            (f"arguments.text == {literal}", text == other),
            (f"arguments.text < {literal}", text < other),
            (f"arguments.text.startsWith({literal})", text.startswith(other)),
            (f"arguments.text.endsWith({literal})", text.endswith(other)),
            (f"arguments.text.contains({literal})", other in text),
            (
                r"arguments.text.matches('^\\w*$')",
                all(c.isascii() and (c.isalnum() or c == "_") for c in text),
            ),
            (f"{literal} in arguments.tags", other in tags),
            (f"arguments.tags.all(tag, tag == {literal})", set(tags) <= {other}),
            (f"arguments.tags.exists_one(tag, tag == {literal})", tags.count(other) == 1),
            ("has(arguments.text)", True),
            ("has(arguments.toString)", False),
        ]
    )
    return source if truth is outcome else f"!({source})"


def _same_remainder(first: int, second: int) -> bool:
    """In CEL a remainder has the sign of the dividend."""
    return math.fmod(first, 7) == math.fmod(second, 7)


def _literal(text: str) -> str:
    return "'" + "".join(c if c.isalnum() else f"\\U{ord(c):08x}" for c in text) + "'"
