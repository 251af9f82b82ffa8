"""Turns a call into the arguments that are judged, and the copies of them that the function gets."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from agentboundary.errors import InputError
from agentboundary.runtime.framework_objects import injected_among, is_framework_class, is_injected
from agentboundary.runtime.values import SCALARS, Converters, Unrecordable, json_form

_TEXT = frozenset({str})


def arguments_form(arguments: Any, converters: Converters) -> Any:
    """Returns the JSON form, without a framework's objects. An `Unrecordable` stands for what has none."""
    if type(arguments) in SCALARS:
        return arguments
    if (
        type(arguments) is dict
        and SCALARS.issuperset(map(type, arguments.values()))
        and _TEXT.issuperset(map(type, arguments))
    ):
        return dict(arguments)
    if not (isinstance(arguments, Mapping) and all(type(name) is str for name in arguments)):
        return _form(arguments, converters)
    return {
        name: value if type(value) in SCALARS else _form(value, converters)
        for name, value in arguments.items()
        if type(value) in SCALARS or not is_framework_class(value.__class__)
    }


def freeze(arguments: Mapping[str, Any], converters: Converters) -> tuple[dict[str, Any], Any]:
    """Returns deep copies, which the caller cannot change after the decision, and the JSON form of those."""
    copies, uncopied = dict(arguments), {}
    if SCALARS.issuperset(map(type, copies.values())):
        return copies, dict(copies)
    seen: dict[int, Any] = {}
    for name, value in arguments.items():
        if not is_framework_class(value.__class__):
            try:
                copies[name] = copy.deepcopy(value, seen)
            except Exception as error:
                uncopied[name] = Unrecordable(
                    f"cannot be copied ({type(error).__name__}), so it could change after it is judged"
                )
    form = arguments_form(copies, converters)
    for name, problem in uncopied.items() if isinstance(form, dict) else ():
        if not isinstance(form[name], Unrecordable):  # which says more
            form[name] = problem
    return copies, form


def freeze_for(
    function: Callable[..., Any], arguments: Mapping[str, Any], converters: Converters
) -> tuple[dict[str, Any], Any]:
    """Like `freeze`, but passes on as they are the objects that the function's annotations call a framework's."""
    if SCALARS.issuperset(map(type, arguments.values())):
        return dict(arguments), dict(arguments)
    injected = injected_among([name for name in arguments if type(arguments[name]) not in SCALARS], function)
    copies, form = freeze({name: arguments[name] for name in arguments if name not in injected}, converters)
    return {**arguments, **copies}, form


def _form(value: Any, converters: Converters) -> Any:
    try:
        return value if isinstance(value, Unrecordable) else json_form(value, converters)
    except Unrecordable as problem:
        return problem


class Parameters:
    """Turns calls of one function into named arguments."""

    def __init__(self, function: Callable[..., Any], ignore: Collection[str], converters: Converters) -> None:
        self._signature, self._converters = inspect.signature(function), converters
        parameters = self._signature.parameters
        self._rest = next((name for name, p in parameters.items() if p.kind is p.VAR_KEYWORD), None)
        self.ignored = {ignore} if isinstance(ignore, str) else set(ignore)
        """The parameters that are passed on as they are, and neither judged nor recorded."""
        if unknown := self.ignored - parameters.keys():
            raise InputError(f"ignore= names {', '.join(sorted(unknown))}, which the function does not take")
        self.ignored |= {"self", "cls"} & set(list(parameters)[:1])
        namespace = getattr(inspect.unwrap(function), "__globals__", {})
        self.ignored |= {name for name, p in parameters.items() if is_injected(p.annotation, namespace)}
        is_ordinary = not self.ignored and all(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters.values())
        self._ordinary = parameters if is_ordinary else {}
        self._defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}

    def require_names(self, option: str, paths: Collection[str]) -> None:
        """Refuses a path that starts at no parameter, since a misspelt one would leave its value in clear."""
        known = {name.casefold() for name in self._signature.parameters} | {"*"}
        unknown = [path for path in paths if path.partition(".")[0].casefold() not in known]
        if unknown and not self._rest:
            raise InputError(f"{option}= names {', '.join(unknown)}, which the function does not take")

    def by_name(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Returns every argument of a call as it is, with the defaults and those that are not recorded."""
        named = self._bind(args, kwargs).arguments
        rest: dict[str, Any] = named.pop(self._rest) if self._rest else {}
        return rest | named

    def freeze(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Sequence[Any], dict[str, Any], Any]:
        """Returns copies of `args` and `kwargs`, and one JSON object of all arguments, defaults included."""
        named = dict(zip(self._ordinary, args, strict=False), **kwargs)
        if self._ordinary and len(named) == len(args) + len(kwargs):
            named = self._defaults | named
            if named.keys() == self._ordinary.keys() and SCALARS.issuperset(map(type, named.values())):
                return args, kwargs, named  # scalars need no copy, and `bind` is slow
        call = self._bind(args, kwargs)
        named = {name: value for name, value in call.arguments.items() if name not in self.ignored}
        rest = named.pop(self._rest, {}) if self._rest else {}
        if clash := named.keys() & rest.keys():
            raise InputError(f"two arguments are both named {', '.join(sorted(clash))}")
        copies, form = freeze(named | rest, self._converters)
        call.arguments.update({name: copies[name] for name in named})
        if self._rest and rest:
            call.arguments[self._rest] = {name: copies[name] for name in rest}
        return call.args, call.kwargs, form

    def _bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> inspect.BoundArguments:
        call = self._signature.bind(*args, **kwargs)
        call.apply_defaults()
        return call
