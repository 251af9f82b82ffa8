"""Recognises what an agent framework passes to a tool beside its arguments, without importing any framework."""

import builtins
import inspect
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import UnionType
from typing import Annotated, Any, ForwardRef, Union, get_args, get_origin

_CLASSES = {
    "agents": {"RunContextWrapper", "ToolContext"},
    "fastmcp": {"Context"},
    "langchain": {"ToolRuntime", "InjectedState", "InjectedStore"},
    "langchain_core": {"RunnableConfig", "InjectedToolCallId", "BaseCallbackManager", "BaseRunManager"},
    "langgraph": {"ToolRuntime", "Runtime", "InjectedState", "InjectedStore", "BaseStore"},
    "mcp": {"Context"},
    "pydantic_ai": {"RunContext"},
}


@lru_cache(maxsize=1024)
def is_framework_class(kind: type) -> bool:
    return any(base.__name__ in _CLASSES.get(base.__module__.partition(".")[0], ()) for base in kind.__mro__)


def injected_among(names: Iterable[str], function: Callable[..., Any]) -> set[str]:
    """Returns those of a function's parameters that a framework fills in, going by their annotations."""
    function = inspect.unwrap(function)
    try:
        annotations = function.__annotations__
    except (AttributeError, NameError):  # from Python 3.14 on, reading them evaluates them
        return set()
    namespace = getattr(function, "__globals__", {})
    return {name for name in names if name in annotations and is_injected(annotations[name], namespace)}


def is_injected(annotation: Any, namespace: dict[str, Any]) -> bool:
    """Whether a parameter's annotation tells a framework to fill it in. Some of those values are plain dicts."""
    if isinstance(annotation, ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        return _names_injected(annotation, namespace)
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        marks = [mark if isinstance(mark, type) else type(mark) for mark in parts[1:]]
        return any(map(is_framework_class, marks)) or is_injected(parts[0], namespace)
    if origin in (Union, UnionType):
        return all(is_injected(part, namespace) for part in parts if part is not type(None))
    kind: Any = origin or annotation
    return isinstance(kind, type) and is_framework_class(kind)


def _names_injected(annotation: str, namespace: dict[str, Any]) -> bool:
    """Evaluates a postponed annotation, as `typing.get_type_hints` does, but for one parameter alone."""
    # A name that is defined later, or only for type checkers, must not hide the mark beside it.
    words = re.findall(r"\w+", annotation)
    unknown = {word: Any for word in words if word not in namespace and not hasattr(builtins, word)}
    try:
        evaluated = eval(annotation, namespace, unknown)
    except Exception:
        return False
    return evaluated != annotation and is_injected(evaluated, namespace)
