"""Selects actions by a CEL expression over their receipts and arguments."""

from typing import Any

from agentboundary.errors import InputError
from agentboundary.policy.cel.compiler import compile_tree
from agentboundary.policy.cel.parser import CompileError, parse
from agentboundary.policy.cel.values import ERRORS, Evaluation, OverBudget


class Selection:
    def __init__(self, source: str) -> None:
        try:
            self._program = compile_tree(parse(source), ["arguments", "capability", "receipt"])
        except CompileError as error:
            raise InputError(f"--where is not valid CEL at character {error.offset + 1}: {error}") from None
        self.errors = 0
        """The number of actions on which it could not be evaluated. They are not selected."""

    def __call__(self, receipt: dict[str, Any], arguments: Any) -> bool:
        capability = receipt.get("tool", {}).get("capability")
        try:
            result = self._program(
                Evaluation({".receipt": receipt, ".capability": capability, ".arguments": arguments})
            )
        except (*ERRORS, OverBudget):
            self.errors += 1
            return False
        if type(result) is not bool:
            raise InputError("--where must give true or false, as arguments.email == 'ann@example.com' does")
        return result
