"""A policy's `when` condition, in CEL."""

import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import Any

from agentboundary.errors import InputError

Condition = Callable[[str, Any], bool | None]
"""Takes the capability and the arguments. None means that evaluation failed."""

_ENGINE = "cel.cel"
_loading = threading.Lock()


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


def _cel() -> Any:
    # `import cel` also loads that package's interactive shell, which takes longer than most of our commands.
    with _loading:
        if _ENGINE not in sys.modules:
            package = importlib.util.find_spec("cel")
            spec = package and PathFinder.find_spec(_ENGINE, package.submodule_search_locations)
            if spec is None or spec.loader is None:
                raise ModuleNotFoundError("common-expression-language is not installed", name="cel")
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules[_ENGINE] = module  # it can be loaded only once, so `import cel` must find this one
        return sys.modules[_ENGINE]
