"""Selects actions by a CEL expression over their receipts and arguments."""

from typing import Any, Literal

from agentboundary.errors import InputError
from agentboundary.policy.cel.compiler import compile_tree, nodes
from agentboundary.policy.cel.parser import CompileError, parse
from agentboundary.policy.cel.values import ERRORS, Evaluation, OverBudget
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.markers import MARKER_START_BYTES, open_arguments


class Selection:
    def __init__(self, source: str) -> None:
        try:
            self.tree = parse(source)
            self._program = compile_tree(self.tree, ["arguments", "capability", "receipt"])
        except CompileError as error:
            raise InputError(f"--where is not valid CEL at character {error.offset + 1}: {error}") from None
        self.reads_arguments = any(
            node.kind == "name" and node.value.removeprefix(".") == "arguments" for node in nodes(self.tree)
        )
        self.errors = 0
        """The number of actions on which a call could not evaluate it. They are not selected."""

    def __call__(self, receipt: dict[str, Any], arguments: Any) -> bool:
        result = self._evaluate(_variables(receipt) | {".arguments": arguments})
        self.errors += result is None
        return bool(result)

    def judge(
        self, receipt: dict[str, Any], stored: dict[str, Any] | None
    ) -> Literal["true", "false", "absent", "sealed", "error"]:
        """Gives the result, or says why there is none. `stored` is the line that holds the arguments."""
        variables = _variables(receipt)
        if stored and self.reads_arguments:
            variables[".arguments"] = recorded = stored["arguments"]
            if MARKER_START_BYTES in canonical_json(recorded):
                from agentboundary.policy.partial import possible_truths  # seldom needed

                try:
                    opened = open_arguments(receipt["receipt_id"], recorded, stored.get("openings") or {})
                except (InputError, AttributeError):  # damaged openings open nothing
                    opened = open_arguments(receipt["receipt_id"], recorded, {})
                variables[".arguments"] = opened.arguments
                if opened.closed:
                    truth, *others = possible_truths(self.tree, variables)
                    return "sealed" if others else "error" if truth is None else "true" if truth else "false"
        if (result := self._evaluate(variables)) is None:
            return "absent" if self.reads_arguments and not stored else "error"
        return "true" if result else "false"

    def _evaluate(self, variables: dict[str, Any]) -> bool | None:
        try:
            result = self._program(Evaluation(variables))
        except (*ERRORS, OverBudget):
            return None
        if type(result) is not bool:
            raise InputError("--where must give true or false, as arguments.email == 'ann@example.com' does")
        return result


def _variables(receipt: dict[str, Any]) -> dict[str, Any]:
    return {".receipt": receipt, ".capability": receipt.get("tool", {}).get("capability")}
