"""Turns an action's true arguments into their recorded form, with private values and secrets sealed."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

from agentboundary.errors import InputError
from agentboundary.receipt.canonical import canonical_json, is_plain
from agentboundary.receipt.markers import (
    MARKER_START_BYTES,
    SEALED,
    SECRET,
    Location,
    commitment_to,
    covers,
    make_marker,
    markers_in,
    names,
    open_arguments,
)
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.secrets import (
    Span,
    command_spans,
    find_cues,
    is_secret,
    masked,
    merged,
    secret_spans,
)

EVERYTHING = "*"

_SALT_BYTES = 16


class SecretValue:
    """Marks a JSON value whose type said that it is a secret."""


_SECRET_TYPES = {
    kind: type(f"Secret_{kind.__name__}", (SecretValue, kind), {}) for kind in (str, int, float, list, dict)
}


class Privacy(NamedTuple):
    """Which arguments to seal, by dotted path."""

    private: tuple[str, ...] = ()
    not_secret: tuple[str, ...] = ()
    """Those that are not searched for secrets."""
    typed: tuple[Location, ...] = ()
    """Where the caller gave a `SecretValue`."""

    @classmethod
    def of(cls, private: str | Iterable[str] = (), not_secret: str | Iterable[str] = ()) -> Self:
        return cls(checked_paths(private), checked_paths(not_secret))

    def seals_no_more_than(self, earlier: "Privacy") -> bool:
        return {*self.private, *self.typed} <= {*earlier.private, *earlier.typed}

    def with_those_of(self, earlier: "Privacy") -> Self:
        """Also seals what an earlier description of the same action did."""
        private, typed = (
            dict.fromkeys(earlier.private + self.private),
            dict.fromkeys(earlier.typed + self.typed),
        )
        return self._replace(private=tuple(private), typed=tuple(typed))


ONLY_SECRETS = Privacy()


class Sealed(NamedTuple):
    """The recorded form of arguments in which something is sealed."""

    recorded: bytes | None
    """Canonical JSON, or None if the arguments were erased."""
    openings: bytes | None = None
    """Those that are stored, as a canonical JSON object."""
    secrets: bytes | None = None
    """The other openings and the `Privacy`, which only an action that is still open needs."""

    @property
    def privacy(self) -> Privacy:
        if not self.secrets:
            return ONLY_SECRETS
        private, not_secret, typed = parse_arguments(self.secrets)["privacy"]
        return Privacy(tuple(private), tuple(not_secret), tuple(map(tuple, typed)))

    @classmethod
    def from_json(cls, members: dict[str, Any]) -> Self:
        return cls(canonical_json(members["arguments"]), canonical_json(members["openings"], envelopes=1))

    def to_json(self) -> dict[str, Any]:
        """The recorded form with every opening, from which an approver can check the hash."""
        return {"arguments": parse_arguments(self.recorded or b"null"), "openings": self.all_openings()}

    def all_openings(self) -> dict[str, Any]:
        members: dict[str, Any] = parse_arguments(self.secrets or b"{}") | parse_arguments(
            self.openings or b"{}"
        )
        members.pop("privacy", None)
        return members

    def true_arguments(self, receipt_id: str) -> bytes | None:
        """Their canonical JSON, or None if any of them was erased."""
        if self.recorded is None or MARKER_START_BYTES not in self.recorded:
            return self.recorded
        opened = open_arguments(receipt_id, parse_arguments(self.recorded), self.all_openings())
        return None if opened.closed else canonical_json(opened.arguments)


def checked_paths(paths: str | Iterable[str]) -> tuple[str, ...]:
    listed = (paths,) if isinstance(paths, str) else tuple(paths)
    for path in listed:
        if not isinstance(path, str) or "" in path.split(".") or "[" in path or "," in path:
            raise InputError(f"{path!r:.80} is not an argument's name, or a path such as customer.email")
    return listed


def marked_secret(value: Any) -> Any:
    """The same JSON value as a `SecretValue`. Null and the booleans cannot be marked."""
    kind = next((kind for kind in _SECRET_TYPES if isinstance(value, kind)), None)
    return value if kind is None or isinstance(value, bool) else _SECRET_TYPES[kind](value)


def with_typed_secrets(privacy: Privacy, arguments: Any) -> Privacy:
    if is_plain(arguments) or not (typed := tuple(_typed_secrets(arguments, ()))):
        return privacy
    return privacy._replace(typed=typed)


def for_receipt(text: str, privacy: Privacy) -> str:
    """Masks the secrets in text that goes into a receipt's own member, unless nothing of the action is searched."""
    return masked(text) if isinstance(text, str) and EVERYTHING not in privacy.not_secret else text


def seal(receipt_id: str, canonical: bytes, privacy: Privacy) -> Sealed | None:
    """Seals what must be sealed in the canonical arguments of that receipt. None means that nothing must."""
    searches = EVERYTHING not in privacy.not_secret
    if not (
        privacy.private
        or privacy.typed
        or (searches and find_cues(canonical))
        or MARKER_START_BYTES in canonical
    ):
        return None
    sealer = _Sealer(receipt_id, privacy)
    recorded = sealer.record(parse_arguments(canonical), ())
    stored, secrets = sealer.openings[SEALED], sealer.openings[SECRET]
    if not (stored or secrets):
        return None
    return Sealed(
        canonical_json(recorded),
        canonical_json(stored, envelopes=1) if stored else None,
        canonical_json(secrets | {"privacy": privacy}, envelopes=1),
    )


class _Sealer:
    def __init__(self, receipt_id: str, privacy: Privacy) -> None:
        self._receipt_id, self._privacy, self._typed = receipt_id, privacy, set(privacy.typed)
        self.openings: dict[str, dict[str, Any]] = {SEALED: {}, SECRET: {}}

    def record(self, value: Any, location: Location, name: str = "", span: Span | None = None) -> Any:
        """`name` is what the value is called, and `span` a secret that the words around it reveal."""
        private, not_secret, _ = self._privacy
        searches = not (not_secret and (EVERYTHING in not_secret or covers(not_secret, location)))
        if location in self._typed or (searches and _is_secret_as_a_whole(name, value)):
            return self._seal(SECRET, value)
        if type(value) is dict:
            label = _label_in(value)
            value = {
                member: self.record(
                    item, (*location, member), label if member in ("value", "Value") else member
                )
                for member, item in value.items()
            }
        elif type(value) is list:
            spans = command_spans(value) if len(value) > 1 and all(type(one) is str for one in value) else {}
            value = [self.record(item, (*location, at), "", spans.get(at)) for at, item in enumerate(value)]
        elif type(value) is str:
            secrets = _spans_in(value, span) if searches else []
            if secrets == [(0, len(value))]:
                return self._seal(SECRET, value)
            value = self._record_text(value, secrets)
        # Secrets come out first, so that the stored opening of a value around them does not hold them.
        return self._seal(SEALED, value) if any(names(path, location) for path in private) else value

    def _record_text(self, text: str, secrets: list[Span]) -> str:
        pieces, end = list[str](), 0
        for start, stop in secrets:
            pieces += self._escaped(text[end:start]), self._seal(SECRET, text[start:stop])
            end = stop
        return "".join([*pieces, self._escaped(text[end:])])

    def _escaped(self, text: str) -> str:
        """Seals the first character of what would pass for a marker. Only one who knew the id can have made it."""
        pieces, end = list[str](), 0
        for match in markers_in(self._receipt_id, text):
            pieces += text[end : match.start()], self._seal(SEALED, "[")
            end = match.start() + 1
        return "".join([*pieces, text[end:]])

    def _seal(self, kind: str, value: Any) -> str:
        self.openings[kind][salt := os.urandom(_SALT_BYTES).hex()] = value
        return make_marker(self._receipt_id, kind, commitment_to(salt, value))


def _is_secret_as_a_whole(name: str, value: Any) -> bool:
    """A member's name cannot be sealed, so an object with a secret in one is sealed whole."""
    return is_secret(name, value) or (type(value) is dict and bool(secret_spans("\n".join(value))))


def _spans_in(word: str, revealed: Span | None) -> list[Span]:
    spans = secret_spans(word)
    if revealed and (revealed[0] == 0 or all(start != revealed[0] for start, _ in spans)):
        return merged([*spans, revealed])
    return spans


def _label_in(members: dict[str, Any]) -> str:
    """What a pair such as {"name": "DB_PASSWORD", "value": ...} calls its value."""
    label = next((members[name] for name in ("name", "Name", "key", "Key") if name in members), None)
    return label if type(label) is str else ""


def _typed_secrets(value: Any, location: Location) -> Iterator[Location]:
    if isinstance(value, SecretValue):
        yield location
    elif isinstance(value, dict | list | tuple):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _typed_secrets(item, (*location, str.__str__(step) if isinstance(step, str) else step))
