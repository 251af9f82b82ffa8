"""Converts between the sandbox's own values and the messages of sandbox.proto."""

import os
from collections.abc import Iterator
from dataclasses import fields
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, TypeVar

from agentboundary._io.folder import FileState
from agentboundary.policy.paths import PatternType, Permission, PermissionRule
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote.methods import PIECE_BYTES
from agentboundary.sandbox.changes.compare import Change
from agentboundary.sandbox.errors import InvalidConfigurationError
from agentboundary.sandbox.types import (
    Codebase,
    FileInfo,
    ResourceLimits,
    RuntimeType,
    SandboxInfo,
    SandboxStatus,
    Session,
    SessionStatus,
)

Choice = TypeVar("Choice", bound=StrEnum)

# Each enum's members in the order of their numbers. The first stands for "unspecified".
_NUMBERED: dict[type[StrEnum], list[Any]] = {
    Permission: [Permission.NONE, *Permission],
    PatternType: [PatternType.GLOB, *PatternType],
    SandboxStatus: [SandboxStatus.PENDING, *SandboxStatus],
    RuntimeType: [RuntimeType.BWRAP, *RuntimeType],
    SessionStatus: [SessionStatus.UNKNOWN, SessionStatus.ACTIVE, SessionStatus.CLOSED],
}


def number(choice: StrEnum) -> Any:
    return _NUMBERED[type(choice)].index(choice, 1)


def choice(kind: type[Choice], value: int) -> Choice:
    if not 0 <= value < len(_NUMBERED[kind]):
        raise InvalidConfigurationError(f"{value} is not a {kind.__name__}")
    return kind(_NUMBERED[kind][value])


def text(path: str) -> str:
    """A file name as a message can hold it: bytes that are not UTF-8 are spelt out."""
    return os.fsencode(path).decode(errors="backslashreplace")


def pieces(data: bytes, size: int = PIECE_BYTES) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


def moment(message: Any, field: str) -> datetime | None:
    found: datetime | None = getattr(message, field).ToDatetime(UTC) if message.HasField(field) else None
    return found


def rule_message(rule: PermissionRule) -> pb.PermissionRule:
    return pb.PermissionRule(
        pattern=rule.pattern,
        type=number(rule.type),
        permission=number(rule.permission),
        priority=rule.priority,
        exact=rule.exact,
        unless=rule.unless,
    )


def rule_from(message: pb.PermissionRule) -> PermissionRule:
    permission, kind = choice(Permission, message.permission), choice(PatternType, message.type)
    return PermissionRule(
        message.pattern, permission, kind, message.priority, message.exact, message.unless or None
    )


def limits_from(message: pb.ResourceLimits) -> ResourceLimits:
    return ResourceLimits(**{f.name: getattr(message, f.name) or None for f in fields(ResourceLimits)})


def sandbox_from(message: pb.Sandbox) -> SandboxInfo:
    return SandboxInfo(
        message.id,
        message.codebase_id,
        choice(SandboxStatus, message.status),
        [rule_from(rule) for rule in message.permissions],
        dict(message.labels),
        choice(RuntimeType, message.runtime),
        message.image or None,
        limits_from(message.resources),
        *(moment(message, field) for field in ("created_at", "started_at", "stopped_at", "expires_at")),
    )


def codebase_from(message: pb.Codebase) -> Codebase:
    times = moment(message, "created_at"), moment(message, "updated_at")
    return Codebase(message.id, message.name, message.owner_id, message.size, message.file_count, *times)


def file_from(message: pb.FileInfo) -> FileInfo:
    return FileInfo(message.path, message.name, message.is_dir, message.size, moment(message, "modified_at"))


def session_message(session: Session) -> pb.Session:
    return pb.Session(**vars(session) | {"status": number(session.status)})


def session_from(message: pb.Session) -> Session:
    times = moment(message, "created_at"), moment(message, "closed_at")
    return Session(
        message.id, message.sandbox_id, choice(SessionStatus, message.status), message.shell, *times
    )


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
                conflict=change.conflict,
            )
            for change in changes
        ]
    )


def changes_from(message: pb.Changes) -> list[Change]:
    def state(found: pb.FileState) -> FileState | None:
        return FileState(found.mode, found.size, 0, 0, found.sha256 or None) if found.mode else None

    return [
        Change(
            os.fsdecode(change.path_bytes) or change.path,
            change.kind,  # type: ignore[arg-type]
            state(change.before),
            state(change.after),
            change.conflict or None,
        )
        for change in message.changes
    ]
