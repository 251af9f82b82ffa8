"""What the frameworks share: a tool call becomes an action, is admitted, and gets its receipt."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, NamedTuple, TypedDict, TypeVar, Unpack

from agentboundary.errors import InputError
from agentboundary.receipt.capabilities import mcp_capability, tool_capability
from agentboundary.receipt.provenance import INFERRED
from agentboundary.runtime.backend import AnyAttempt
from agentboundary.runtime.boundary import Boundary
from agentboundary.runtime.endings import SUCCEEDED, Outcome
from agentboundary.runtime.identity import current_request
from agentboundary.runtime.model import ActionBlocked, AlreadyResumed, ProposedAction
from agentboundary.runtime.results import ResultId, ResultOptions

R = TypeVar("R")

NOT_RUN = ActionBlocked, AlreadyResumed
"""The errors that go to the model in place of a tool's result. Any other is left to the framework."""


class ToolOptions(TypedDict, total=False):
    """The options of `Boundary.action` that one tool can have."""

    capability: str
    system: str
    environment: str
    ignore: Collection[str]
    private: Collection[str]
    not_secret: Collection[str]
    result_id: ResultId
    hash_result: bool


class GuardOptions(TypedDict, total=False):
    """The options of every `guard`."""

    tools: Mapping[str, ToolOptions]
    """By a tool's name. Those under `*` are for all tools."""
    unguarded: Collection[str]
    """The names of tools that run without a decision or a receipt."""
    pause: bool
    """False makes a call wait for approval where it is, as with `Boundary.begin`."""


class FrameworkCall(NamedTuple):
    """One call of a tool, with the arguments that the tool gets."""

    name: str
    arguments: Any
    id: str | None = None
    model: str | None = None
    server: str | None = None
    """The name of the MCP server that has the tool."""
    capability: str | None = None
    identity: Mapping[str, Any] = {}
    """The `actor` and `on_behalf_of` that the framework knows."""


class ToolGuard:
    """Guards the tool calls of one framework, which `package` installs."""

    def __init__(
        self, boundary: Boundary, framework: str, package: str, **options: Unpack[GuardOptions]
    ) -> None:
        self._tools = options.get("tools", {})
        _require_known("guard()", options, GuardOptions.__optional_keys__)
        for name, of_tool in self._tools.items():
            _require_known(f"the tool {name}", of_tool, ToolOptions.__optional_keys__)
        self.boundary, self.framework, self.pauses = boundary, framework, options.get("pause", True)
        self._agent = {"framework": framework, "framework_version": version(package)}
        self._unguarded = _names(options.get("unguarded", ()))
        for name in self._tools:
            self.describe(FrameworkCall(name, {}))  # a bad option fails now, not at the first call

    def covers(self, name: str) -> bool:
        return name not in self._unguarded

    def describe(self, call: FrameworkCall) -> ProposedAction:
        options, arguments = self._options(call.name), call.arguments
        if ignored := _names(options.get("ignore", ())):
            arguments = {name: value for name, value in arguments.items() if name not in ignored}
        usual = mcp_capability(call.server, call.name) if call.server else tool_capability("tool", call.name)
        derived = {"capability": "tool.capability", "system": "target.system"}
        return self.boundary.describe(
            options.get("capability") or call.capability or usual,
            arguments,
            name=call.name,
            system=options.get("system") or call.server or self.framework,
            environment=options.get("environment", "prod"),
            agent=self._agent | ({"model": call.model} if call.model else {}),
            provenance={path: INFERRED for option, path in derived.items() if option not in options},
            result_ref=call.id,
            private=options["private"],
            not_secret=options["not_secret"],
            **{name: value for name, value in call.identity.items() if name not in current_request()},
        )

    def key(self, *parts: object) -> str:
        return call_key(self.framework, *parts)

    def admit(self, call: FrameworkCall, key: str | None) -> AnyAttempt:
        """Raises one of NOT_RUN, or ApprovalPending. Without a key it cannot pause, and waits for approval.

        A call that needs no approval keeps its key unused, since frameworks retry calls and restart them.
        """
        action = self.describe(call)
        with _resuming():
            return (
                self.boundary.submit(action, key, once=False)
                if key and self.pauses
                else self.boundary.begin(action)
            )

    async def aadmit(self, call: FrameworkCall, key: str | None) -> AnyAttempt:
        action, boundary = self.describe(call), self.boundary
        with _resuming():
            return await (
                boundary.asubmit(action, key, once=False) if key and self.pauses else boundary.abegin(action)
            )

    def run(self, attempt: AnyAttempt, tool: Callable[[], R], failure: Callable[[R], Outcome | None]) -> R:
        """Runs the tool. `failure` recognises an error that comes back as a result."""
        with attempt:
            result = tool()
            attempt.shared.on_success = failure(result) or self.success(attempt, result)
            return result

    async def arun(
        self, attempt: AnyAttempt, tool: Callable[[], Awaitable[R]], failure: Callable[[R], Outcome | None]
    ) -> R:
        async with attempt:
            result = await tool()
            attempt.shared.on_success = failure(result) or self.success(attempt, result)
            return result

    def success(self, attempt: AnyAttempt, result: Any) -> Outcome:
        """Returns a success, with what the tool's options record of its result."""
        options = self._options(attempt.action.tool["name"])
        wanted = options.get("result_id"), options.get("hash_result", False)
        return ResultOptions(*wanted, self.boundary.converters).outcome(result) if any(wanted) else SUCCEEDED

    def _options(self, name: str) -> ToolOptions:
        shared, own = self._tools.get("*", {}), self._tools.get(name, {})
        options = shared | own
        options["private"] = _names(shared.get("private", ())) + _names(own.get("private", ()))
        options["not_secret"] = _names(shared.get("not_secret", ())) + _names(own.get("not_secret", ()))
        return options


def call_key(*parts: object) -> str:
    """Names one call, in every process. A model chooses some parts, so they are escaped and cut short."""
    return "/".join(ascii(str(part))[1:-1][-200:] for part in parts)


def named_arguments(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], injected: Collection[str]
) -> dict[str, Any]:
    """Returns what the function gets, by name and with its defaults, apart from what the framework injects."""
    signature = inspect.signature(function)
    call = signature.bind_partial(*args, **kwargs)
    call.apply_defaults()
    named = {name: value for name, value in call.arguments.items() if name not in injected}
    rest = next((name for name, one in signature.parameters.items() if one.kind is one.VAR_KEYWORD), "")
    further = {name: value for name, value in named.pop(rest, {}).items() if name not in injected}
    return further | named


def already_guarded(what: str) -> InputError:
    return InputError(f"{what} has a guard already. To give it its own, guard it before what holds it")


@contextmanager
def _resuming() -> Iterator[None]:
    """Tells the application of its mistake. If the model were told, the run would go on without the call."""
    try:
        yield
    except ActionBlocked as blocked:
        if blocked.receipt["execution"].get("error_code") != "key-in-use":
            raise
        raise InputError(
            f"{blocked.receipt['tool']['name']} was resumed with another actor, target or arguments than it "
            "paused with, and did not run. The first request still stands: resume it as it was made"
        ) from blocked


def _names(given: Collection[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _require_known(owner: str, given: Collection[str], known: frozenset[str]) -> None:
    if unknown := sorted(set(given) - known):
        raise InputError(f"{owner} has no option {unknown[0]}; it takes {', '.join(sorted(known))}")
