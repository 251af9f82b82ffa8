"""Wraps a Python function, so that each call of it is one attempt at an action."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, ParamSpec, TypeVar, cast

from msgspec.structs import replace

from agentboundary.errors import InputError
from agentboundary.runtime.arguments import Parameters
from agentboundary.runtime.backend import AnyAttempt
from agentboundary.runtime.endings import blocked
from agentboundary.runtime.identity import FromArguments, current_request, stated
from agentboundary.runtime.model import ActionBlocked, ProposedAction
from agentboundary.runtime.results import ResultOptions

P = ParamSpec("P")
R = TypeVar("R")

_GENERATOR = "a generator runs after its call returns, so its receipt would come too early"


def guarded_function(
    function: Callable[P, R],
    parameters: Parameters,
    described: ProposedAction,
    describe: Callable[..., ProposedAction],
    readers: Mapping[str, FromArguments],
    judge: Callable[[ProposedAction], AnyAttempt],
    results: ResultOptions | None,
) -> Callable[P, R]:
    """Returns the function with a decision before each call, and a receipt after it.

    `described` is the action without its arguments. `describe` builds it anew for a call with an identity of its
    own, from a `request_context` or from `readers`, which find the identity in the arguments.
    """

    def judge_call(args: Any, kwargs: Any) -> tuple[AnyAttempt, Sequence[Any], dict[str, Any]]:
        positional, named, arguments = parameters.freeze(args, kwargs)
        if not (readers or current_request()):
            return (
                judge(replace(described, arguments=arguments, is_validated=True)),
                positional,
                named,
            )
        # The readers get the caller's values, so they cannot change the copies that are judged.
        given = parameters.by_name(args, kwargs) if readers else {}
        read: dict[str, Any] = {}
        for option, reader in readers.items():
            try:
                read |= stated(**{option: reader(given)})
            except Exception as error:
                attempt = judge(replace(describe({}, **read), arguments=arguments))
                reason = f"its {option} could not be read ({type(error).__name__})"
                raise ActionBlocked(reason, attempt.end(blocked("identity-error"))) from error
        return judge(replace(describe({}, **read), arguments=arguments)), positional, named

    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        attempt, positional, named = judge_call(args, kwargs)
        with attempt:
            return finished(attempt, results, function, function(*positional, **named))

    @functools.wraps(function)
    async def guarded_async(*args: P.args, **kwargs: P.kwargs) -> Any:
        attempt, positional, named = judge_call(args, kwargs)
        async with attempt:
            result = await cast(Awaitable[Any], function(*positional, **named))
            return finished(attempt, results, function, result)

    return cast(Callable[P, R], guarded_async) if inspect.iscoroutinefunction(function) else guarded


def require_plain_function(function: Callable[..., Any]) -> None:
    if _makes_generator(function) or _makes_generator(type(function).__call__):
        raise InputError(_GENERATOR)


def _makes_generator(function: Callable[..., Any]) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def finished(
    attempt: AnyAttempt, results: ResultOptions | None, function: Callable[..., Any], result: R
) -> R:
    """Takes note of the result. Refuses one whose work would only be done after the receipt is written."""
    if isinstance(result, CoroutineType):
        result.close()
        raise InputError(
            "the function returned a coroutine; declare it with `async def` and await that, or use acall()"
        )
    if type(result) in (GeneratorType, AsyncGeneratorType) and _makes_generator(inspect.unwrap(function)):
        raise InputError(_GENERATOR)
    if results:
        attempt.shared.on_success = results.outcome(result)
    return result
