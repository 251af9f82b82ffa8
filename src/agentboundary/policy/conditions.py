"""A policy's `when` condition, in CEL."""

import importlib.machinery
import importlib.util
from collections.abc import Callable
from functools import cache
from typing import Any

from agentboundary.errors import InputError

Condition = Callable[[str, Any], bool | None]
"""Takes the capability and the arguments. None means that evaluation failed."""


def compile_condition(source: str) -> Condition:
    try:
        program = _cel().compile(source)
    except ValueError as error:
        reason = str(error).partition("ERROR: <input>:")[2].partition("\n")[0] or str(error)
        raise InputError(f"`when` is not valid CEL: {reason}") from None

    def holds(capability: str, arguments: Any) -> bool | None:
        try:
            result = program.execute({"capability": capability, "arguments": arguments})
        except Exception:  # the library raises a different built-in error for each cause
            return None
        return result if isinstance(result, bool) else None

    return holds


@cache
def _cel() -> Any:
    # `import cel` also loads that package's interactive shell, which takes longer than most of our commands.
    package = importlib.util.find_spec("cel")
    spec = package and importlib.machinery.PathFinder.find_spec("cel.cel", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("the package common-expression-language is not installed", name="cel")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
