"""A policy's `when` condition, written in CEL."""

from typing import Any

from agentboundary.errors import InputError
from agentboundary.policy.cel.compiler import compile_tree
from agentboundary.policy.cel.parser import CompileError, parse
from agentboundary.policy.cel.values import ERRORS, Evaluation, OverBudget
from agentboundary.policy.kinds import VARIABLES, call_variables


class Condition:
    """A compiled condition. It keeps no state, so threads and forked processes may share it."""

    def __init__(self, source: str, has_kinds: bool = False) -> None:
        """Only the condition of a policy that has `kinds` can read a call's `command` and `paths`."""
        self.has_kinds = has_kinds
        try:
            self.tree = parse(source)
            self._program = compile_tree(
                self.tree, ["arguments", "capability", *(VARIABLES if has_kinds else ())]
            )
        except CompileError as error:
            lines = source[: error.offset].split("\n")
            place = f"line {len(lines)}, " * ("\n" in source.strip()) + f"column {len(lines[-1]) + 1}"
            raise InputError(f"`when` is not valid CEL at {place}: {error}") from None

    def variables(self, capability: str, arguments: Any) -> dict[str, Any]:
        """The value of each variable, under the key at which a program reads it."""
        values = {".capability": capability, ".arguments": arguments}
        if self.has_kinds:
            values |= {f".{name}": value for name, value in call_variables(capability, arguments).items()}
        return values

    def holds(self, capability: str, arguments: Any) -> bool | None:
        """Whether the condition is true. None means that it failed, or that its result is not a boolean."""
        try:
            result = self._program(Evaluation(self.variables(capability, arguments)))
        except (*ERRORS, OverBudget):
            return None
        return result if type(result) is bool else None
