"""Applies mutmut's operators to the code that scope.yaml names."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import MetadataWrapper, WhitespaceInclusivePositionProvider
from mutmut.mutation.file_mutation import NEVER_MUTATE_FUNCTION_CALLS
from mutmut.mutation.mutators import mutation_operators

PACKAGE = Path(__file__).resolve().parents[2] / "src" / "agentboundary"

_NOT_RUN = (cst.Annotation, cst.Decorator, cst.Import, cst.ImportFrom)
_CONTEXT = 30


class Mutant(NamedTuple):
    """One change to one file. Its name has no line number, so that it outlasts edits elsewhere."""

    file: str
    name: str
    function: str
    """The outermost function or method that holds it, or else the class, or nothing."""
    lines: range
    """The lines of its statement."""
    start: int
    end: int
    replacement: str

    def source(self) -> str:
        original = (PACKAGE / self.file).read_text()
        return original[: self.start] + self.replacement + original[self.end :]


class Mutator:
    """Finds one file's mutants, apart from those in left-out definitions and in the wording of messages."""

    def __init__(self, file: str, entry: dict[str, Any], wording: dict[str, Any]) -> None:
        """`entry` is what scope.yaml says of this file, and `wording` what it says of all."""
        self._file = file
        self._left_out = [name for why in ("words", "writes", "elsewhere") for name in entry.get(why, [])]
        self._variables = wording["variables"] + entry.get("variables", [])
        self._calls = wording["calls"] | entry.get("calls", {})
        self._source = (PACKAGE / file).read_text()
        self._line_starts = [0, 0, *accumulate(len(line) + 1 for line in self._source.split("\n"))]
        wrapper = MetadataWrapper(cst.parse_module(self._source), unsafe_skip_copy=True)
        self._module, self._spans = wrapper.module, wrapper.resolve(WhitespaceInclusivePositionProvider)
        self._names = Counter[str]()
        self._definitions: set[str] = set()

    def mutants(self) -> list[Mutant]:
        found = list(self._walk(self._module, self._module, "", False, self._module))
        if unknown := set(self._left_out) - self._definitions:
            raise SystemExit(f"scope.yaml: {self._file} does not define {', '.join(sorted(unknown))}")
        return found

    def _walk(
        self, node: Any, parent: Any, function: str, is_inside: bool, statement: Any
    ) -> Iterator[Mutant]:
        if isinstance(node, cst.FunctionDef | cst.ClassDef) and not is_inside:
            function, is_inside = f"{function}.{node.name.value}".lstrip("."), type(node) is cst.FunctionDef
            self._definitions.add(function)
        if function in self._left_out or isinstance(node, _NOT_RUN) or self._assigns_wording(node):
            return
        if isinstance(node, cst.BaseSmallStatement | cst.BaseCompoundStatement | cst.MatchCase):
            statement = node
        words = self._wording_arguments(node, parent)
        for kind, _, operator in mutation_operators:
            if isinstance(node, kind) and _callee(node) not in NEVER_MUTATE_FUNCTION_CALLS:
                for changed in operator(node):
                    if not words or any(arg not in changed.args for arg in node.args if arg not in words):
                        yield self._mutant(node, changed, function, statement)
        for child in node.children:
            if child not in words:
                yield from self._walk(child, node, function, is_inside, statement)

    def _assigns_wording(self, node: cst.CSTNode) -> bool:
        return isinstance(node, cst.Assign) and all(
            isinstance(one.target, cst.Name) and one.target.value in self._variables for one in node.targets
        )

    def _wording_arguments(self, node: cst.CSTNode, parent: cst.CSTNode) -> list[cst.Arg]:
        if not isinstance(node, cst.Call):
            return []
        if isinstance(parent, cst.Raise):
            return list(node.args)
        for name, kept in self._calls.items():
            if _callee(node).endswith(name):
                return [arg for arg in node.args[kept:] if not _is_level_or_severity(arg)]
        return []

    def _mutant(self, node: cst.CSTNode, changed: cst.CSTNode, function: str, statement: Any) -> Mutant:
        if isinstance(node, cst.Match):  # only the whole module knows its indentation
            start, end, text = 0, len(self._source), self._module.deep_replace(node, changed).code
        else:
            span, text = self._spans[node], self._module.code_for_node(changed)
            start, end = (self._line_starts[at.line] + at.column for at in (span.start, span.end))
        name = f"{function or 'module'}: {_difference(self._source, start, end, text)}"
        self._names[name] += 1
        name += f" ({self._names[name]})" if self._names[name] > 1 else ""
        span, body = self._spans[statement], getattr(statement, "body", None)
        last = self._spans[body].start.line if isinstance(body, cst.BaseSuite) else span.end.line
        return Mutant(self._file, name, function, range(span.start.line, last + 1), start, end, text)


def _callee(node: cst.CSTNode) -> str:
    return (get_full_name_for_node(node.func) or "") if isinstance(node, cst.Call) else ""


def _is_level_or_severity(argument: cst.Arg) -> bool:
    words = {getattr(part, "value", None) for part in (argument.keyword, argument.value) if part}
    return not words.isdisjoint({"level", "severity", '"info"', '"fail"'})


def _difference(source: str, start: int, end: int, text: str) -> str:
    """Shows a change within its line, as `git diff --word-diff` would."""
    old, new = (re.findall(r"\w+|\s+|.", part) for part in (source[start:end], text))
    same = _common_length(old, new)
    tail = _common_length(old[same:][::-1], new[same:][::-1])
    before = (source[:start] + "".join(old[:same])).rpartition("\n")[2]
    after = ("".join(old[len(old) - tail :]) + source[end:]).partition("\n")[0]
    removed, added = (" ".join("".join(part[same : len(part) - tail]).split())[:60] for part in (old, new))
    return " ".join(f"{before[-_CONTEXT:]}[-{removed}-]{{+{added}+}}{after[:_CONTEXT]}".split())


def _common_length(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
