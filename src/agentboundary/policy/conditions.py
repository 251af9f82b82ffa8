"""A policy's `when` condition, in CEL."""

import importlib.util
import re
import sys
import threading
from collections.abc import Callable
from functools import cached_property
from importlib.machinery import PathFinder
from typing import Any

from agentboundary.errors import InputError

Condition = Callable[[str, Any], bool | None]
"""Takes the capability and the arguments. None means that evaluation failed."""

MAX_LOOP_ELEMENTS = 1_000_000
MAX_BUILT_CHARACTERS = 100_000

_ENGINE = "cel.cel"
_GAP = r"(?:\s|//[^\n]*+)*+"
_MACROS = ("all", "exists", "exists_one", "existsOne", "map", "filter")
_QUOTE = r"'{3}|\"{3}|'|\""
# Comments and strings are matched only so that nothing inside them is taken for a loop.
_LOOP = (
    rf"(?s)//[^\n]*|(?i:\b(?:b?r|rb))({_QUOTE}).*?\1|({_QUOTE})(?:\\.|[^\\])*?\2"
    rf"|\.{_GAP}(?P<macro>{'|'.join(_MACROS)}){_GAP}\("
)
_loading = threading.Lock()


def compile_condition(source: str) -> Condition:
    try:
        program = _cel().compile(source)
    except ValueError as error:
        reason = str(error).partition("ERROR: <input>:")[2].partition("\n")[0] or str(error)
        raise InputError(f"`when` is not valid CEL: {reason}") from None
    # Compiling the pattern takes as long as compiling a condition, and a hook does it for every call.
    guarded = re.sub(_LOOP, _guard_loop, source) if any(name in source for name in _MACROS) else source
    if has_loops := guarded != source:
        program = _cel().compile(guarded)

    def holds(capability: str, arguments: Any) -> bool | None:
        names = {"capability": capability, "arguments": arguments}
        try:
            result = program.execute(names | {"_range": _Loops(arguments).range} if has_loops else names)
        except Exception:  # the library raises a different built-in error for each cause
            return None
        return result if isinstance(result, bool) else None

    return holds


def _guard_loop(found: re.Match[str]) -> str:
    if not found["macro"]:
        return found[0]
    return f"._range({'true' if found['macro'] in ('map', 'filter') else 'false'}){found[0]}"


class _Loops:
    """Sees what each loop of one evaluation is about to run over.

    The library visits a map's keys in random order, so a verifier could reach another decision than
    the emitter did, and it puts no bound on the work that a stranger's policy asks for.
    """

    def __init__(self, arguments: Any) -> None:
        self._left = MAX_LOOP_ELEMENTS
        self._arguments = arguments

    @cached_property
    def _largest_range(self) -> int:
        return 2 * len(ascii(self._arguments))

    def range(self, elements: Any, builds_list: bool) -> Any:
        count = len(elements)
        self._left -= count + (count**2 // 100 if builds_list else 0)  # it copies the list at each step
        if self._left < 0:
            raise ValueError("too many elements")
        # Only a loop can name a value, so only loops can double one again and again.
        if (size := len(ascii(elements))) > MAX_BUILT_CHARACTERS and size > self._largest_range:
            raise ValueError("the elements are too large")
        return sorted(elements) if isinstance(elements, dict) else elements


def _cel() -> Any:
    import logging

    # `import cel` also loads that package's interactive shell, which takes longer than most of our commands.
    with _loading:
        if _ENGINE not in sys.modules:
            package = importlib.util.find_spec("cel")
            spec = package and PathFinder.find_spec(_ENGINE, package.submodule_search_locations)
            if spec is None or spec.loader is None:
                raise ModuleNotFoundError("common-expression-language is not installed", name="cel")
            logging.getLogger("cel").addHandler(logging.NullHandler())  # it would print each failed loop
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules[_ENGINE] = module  # it can be loaded only once, so `import cel` must find this one
        return sys.modules[_ENGINE]
