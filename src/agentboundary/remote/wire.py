"""Converts between the sandbox's own values and the messages of sandbox.proto."""

import os
from collections.abc import Callable, Iterator
from dataclasses import fields
from datetime import UTC, datetime
from enum import StrEnum
from typing import IO, Any, TypeVar

from agentboundary._io.folder import FileState
from agentboundary.policy.paths import PatternType, Permission, PermissionRule
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.methods import PIECE_BYTES
from agentboundary.sandbox import Change, GitCommit, RefChange
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.types import ResourceLimits, RuntimeType, SandboxStatus, Session, SessionStatus

_Enum = TypeVar("_Enum", bound=StrEnum)
_Record = TypeVar("_Record")

# Each enum's members in the order of their numbers. The first stands for "unspecified".
_NUMBERED: dict[type[StrEnum], list[Any]] = {
    Permission: [Permission.NONE, *Permission],
    PatternType: [PatternType.GLOB, *PatternType],
    SandboxStatus: [SandboxStatus.PENDING, *SandboxStatus],
    RuntimeType: [RuntimeType.BWRAP, *RuntimeType],
    SessionStatus: [SessionStatus.UNKNOWN, SessionStatus.ACTIVE, SessionStatus.CLOSED],
}


def number(member: StrEnum) -> Any:
    return _NUMBERED[type(member)].index(member, 1)


def enum_from(kind: type[_Enum], value: int) -> _Enum:
    if not 0 <= value < len(_NUMBERED[kind]):
        raise InvalidConfigurationError(f"{value} is not a {kind.__name__}")
    return kind(_NUMBERED[kind][value])


def text(path: str) -> str:
    """Escapes the bytes of a file name that are not UTF-8, which a message cannot hold."""
    return os.fsencode(path).decode(errors="backslashreplace")


def pieces(data: bytes, size: int = PIECE_BYTES) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


def file_chunks(file: IO[bytes]) -> Iterator[pb.FileChunk]:
    while data := file.read(PIECE_BYTES):
        yield pb.FileChunk(data=data)


def time_from(message: Any, field: str) -> datetime | None:
    found: datetime | None = getattr(message, field).ToDatetime(UTC) if message.HasField(field) else None
    return found


def rule_message(rule: PermissionRule) -> pb.PermissionRule:
    return pb.PermissionRule(
        pattern=rule.pattern,
        type=number(rule.type),
        permission=number(rule.permission),
        priority=rule.priority,
        exact=rule.exact,
        unless=rule.unless if isinstance(rule.unless, str) else None,
        unless_any=rule.unless if isinstance(rule.unless, tuple) else (),
        secret=rule.secret,
        also=rule.also,
        stand_in=rule.stand_in,
        if_credential=rule.if_credential,
    )


def rule_from(message: pb.PermissionRule) -> PermissionRule:
    permission, kind = enum_from(Permission, message.permission), enum_from(PatternType, message.type)
    return PermissionRule(
        message.pattern,
        permission,
        kind,
        message.priority,
        message.exact,
        unless=tuple(message.unless_any) or message.unless or None,
        secret=message.secret or None,
        also=tuple(message.also),
        stand_in=message.stand_in,
        if_credential=message.if_credential,
    )


def limits_from(message: pb.ResourceLimits) -> ResourceLimits:
    return ResourceLimits(**{f.name: getattr(message, f.name) or None for f in fields(ResourceLimits)})


def record_from(kind: type[_Record], message: Any) -> _Record:
    """Fills a dataclass of types.py from the message's fields of the same names."""

    def value(name: str, annotation: Any) -> Any:
        found = getattr(message, name)
        if annotation in _NUMBERED:
            return enum_from(annotation, found)
        if name.endswith("_at"):
            return time_from(message, name)
        return _CONVERTERS[name](found) if name in _CONVERTERS else found

    return kind(*(value(field.name, field.type) for field in fields(kind)))  # type: ignore[arg-type]


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "permissions": lambda rules: list(map(rule_from, rules)),
    "labels": dict,
    "image": lambda image: image or None,
    "resources": limits_from,
}


def session_message(session: Session) -> pb.Session:
    return pb.Session(**vars(session) | {"status": number(session.status)})


def changes_message(changes: list[Change]) -> pb.Changes:
    def state(found: FileState | None) -> pb.FileState | None:
        return found and pb.FileState(mode=found.mode, size=found.size, sha256=found.digest)

    return pb.Changes(
        changes=[
            pb.Change(
                path=text(change.path),
                path_bytes=None if text(change.path) == change.path else os.fsencode(change.path),
                kind=change.kind,
                before=state(change.theirs),
                after=state(change.ours),
                conflict=change.conflict and text(change.conflict),
                ref=_ref_message(change) if isinstance(change, RefChange) else None,
                dependency_folder=text(change.dependency_folder or ""),
                files=change.files,
            )
            for change in changes
        ]
    )


def changes_from(message: pb.Changes) -> list[Change]:
    def state(found: pb.FileState) -> FileState | None:
        return FileState(found.mode, found.size, 0, 0, found.sha256 or None) if found.mode else None

    return [
        _ref_from(change)
        if change.HasField("ref")
        else Change(
            os.fsdecode(change.path_bytes) or change.path,
            change.kind,  # type: ignore[arg-type]
            state(change.before),
            state(change.after),
            change.conflict or None,
            dependency_folder=change.dependency_folder or None,
            files=change.files if change.HasField("files") else None,
        )
        for change in message.changes
    ]


def _ref_message(change: RefChange) -> pb.GitRef:
    commits = [
        pb.GitCommit(
            id=c.id,
            parents=c.parents,
            author=text(c.author),
            subject=text(c.subject),
            paths=map(text, c.paths),
        )
        for c in change.commits
    ]
    landed_on, reason = text(change.landed_on or ""), text(change.reason)
    return pb.GitRef(
        type=change.type,
        before=change.old,
        after=change.new,
        commits=commits,
        landed_on=landed_on,
        reason=reason,
        sources=map(text, change.sources),
    )


def _ref_from(change: pb.Change) -> RefChange:
    ref = change.ref
    return RefChange(
        os.fsdecode(change.path_bytes) or change.path,
        change.kind,  # type: ignore[arg-type]
        None,
        None,
        change.conflict or None,
        not change.conflict,
        type=ref.type,
        old=ref.before or None,
        new=ref.after or None,
        commits=tuple(
            GitCommit(c.id, tuple(c.parents), c.author, c.subject, tuple(c.paths)) for c in ref.commits
        ),
        landed_on=ref.landed_on or None,
        reason=ref.reason,
        sources=tuple(ref.sources),
    )
