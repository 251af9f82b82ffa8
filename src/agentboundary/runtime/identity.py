"""Says who acts, for whom, on what and in which trace, for one request at a time."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar, Token
from types import MappingProxyType
from typing import Any
from uuid import UUID

from agentboundary._version import __version__
from agentboundary.errors import InputError
from agentboundary.receipt.notes import ON_BEHALF_OF, with_notes
from agentboundary.receipt.provenance import INFERRED, OBSERVED, SYNTHESIZED

Actor = str | Mapping[str, str]
Id = str | int | UUID
FromArguments = Callable[[dict[str, Any]], Any]
"""Reads a value from the arguments of a call, which it gets by name."""

Party = tuple[dict[str, str], dict[str, str]]
"""A receipt's actor or agent, and the provenance of its fields."""

_DEFAULTS = {
    "actor": {"type": "agent", "id": "unknown"},
    "agent": {"framework": "agentboundary", "framework_version": __version__, "model": "unknown"},
}
_ACTOR_TYPES = {"user": "human", "human": "human", "system": "system", "service": "system"}

_CURRENT: ContextVar[Mapping[str, Any]] = ContextVar("agentboundary.request", default=MappingProxyType({}))
current_request = _CURRENT.get
"""Returns what the enclosing `request_context` blocks have set."""


def request_context(
    *,
    actor: Actor | None = None,
    on_behalf_of: Id | None = None,
    resource_id: Id | None = None,
    trace_id: Id | None = None,
) -> AbstractContextManager[None]:
    """Sets these for each action in the block, and in the async tasks that it starts. Blocks nest."""
    given = stated(actor=actor, on_behalf_of=on_behalf_of, resource_id=resource_id, trace_id=trace_id)
    return _RequestBlock(given)


class _RequestBlock:
    """Unlike a `contextmanager`, it is no decorator, which would end before an async function ran."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = given
        self._token: Token[Mapping[str, Any]] | None = None

    def __enter__(self) -> None:
        if self._token:
            raise InputError("a request_context serves one `with` block; call it again for another")
        self._token = _CURRENT.set({**_CURRENT.get(), **self._given})

    def __exit__(self, *exception: object) -> None:
        if self._token:
            _CURRENT.reset(self._token)


def stated(**options: Any) -> dict[str, Any]:
    """Returns the options that have a value, with each id as text."""
    return {
        name: dict(value) if name == "actor" and isinstance(value, Mapping) else id_text(name, value)
        for name, value in options.items()
        if value is not None and value != ""
    }


def id_text(name: str, value: Any) -> str:
    if type(value) is str and value.isascii():
        return value
    if isinstance(value, bool) or not isinstance(value, Id):
        raise InputError(f"{name} is a string, an integer or a UUID, not a {type(value).__name__}")
    text = str.__str__(value) if isinstance(value, str) else str(value)
    return text.encode(errors="backslashreplace").decode()


def party(name: str, given: Actor | None) -> Party:
    """Fills in what was not given. An id such as `user:alice` tells the actor's type."""
    given = {"id": given} if isinstance(given, str) else given or {}
    version = {"framework_version": "unknown"} if "framework" in given else {}
    members = {**_DEFAULTS[name], **version, **given}
    sources = {f"{name}.{key}": OBSERVED if key in given else SYNTHESIZED for key in members}
    prefix, colon, _ = str(given.get("id")).partition(":")
    if name == "actor" and "type" not in given and colon and prefix.lower() in _ACTOR_TYPES:
        members["type"], sources["actor.type"] = _ACTOR_TYPES[prefix.lower()], INFERRED
    if isinstance(shown := members.get("display_name"), str):
        members["display_name"] = with_notes(shown, {})
    return members, sources


def acting_for(actor: Party, person: str) -> Party:
    members, sources = actor
    shown = with_notes(members.get("display_name", ""), {ON_BEHALF_OF: person})
    return members | {"display_name": shown}, sources | {"actor.display_name": OBSERVED}
