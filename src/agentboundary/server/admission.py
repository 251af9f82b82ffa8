"""Turns a client's wish for a sandbox into the embedded sandbox's options, as far as the operator allows."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from grpc import StatusCode

from agentboundary.policy.presets import PRESET_FULL_ACCESS
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.failures import Refused
from agentboundary.sandbox import errors
from agentboundary.sandbox.network.hosts import Authority, parse_pattern
from agentboundary.sandbox.types import ResourceLimits, RuntimeType
from agentboundary.server import grants
from agentboundary.server.config import Config
from agentboundary.text import printable

MAX_DESCRIPTION_BYTES = 256 * 2**10
_AGENT_KEYS = ("framework", "framework_version", "model", "model_version")
_MAX_SCRATCH_FOLDERS = 64
_LONGEST_SECONDS = 10**9


def sandbox_options(request: pb.CreateSandboxRequest, config: Config) -> dict[str, Any]:
    if request.ByteSize() > MAX_DESCRIPTION_BYTES:
        raise errors.ResourceLimitExceededError("bytes of rules and labels", MAX_DESCRIPTION_BYTES)
    if len(request.scratch) > _MAX_SCRATCH_FOLDERS:
        raise errors.ResourceLimitExceededError("scratch folders", _MAX_SCRATCH_FOLDERS)
    return {
        **_rules(request),
        **host_access(request, config),
        "resources": _limits(request, config),
        "scratch": list(request.scratch),
        "labels": dict(request.labels),
        "agent": _agent(request),
    }


def host_access(request: pb.CreateSandboxRequest, config: Config) -> dict[str, Any]:
    """Checked again at each start, since the operator may have withdrawn something."""
    runtime, image = wire.choice(RuntimeType, request.runtime), request.image
    if runtime is RuntimeType.DOCKER:
        image = image or next(iter(config.allow_images), "")
        if image not in config.allow_images:
            raise _not_allowed("--allow-image", image or "Docker")
    for host in request.allow_hosts:
        if not any(_covers(allowed, parse_pattern(host)) for allowed in config.allow_hosts):
            raise _not_allowed("--allow-host", host)
    mounts = [_mount(text, config) for text in request.mounts]
    return {
        "runtime": runtime,
        "image": image or None,
        "mounts": mounts,
        "allow_hosts": list(request.allow_hosts),
    }


def lifetime(request: pb.CreateSandboxRequest, config: Config) -> timedelta | None:
    asked, longest = seconds_in(request, "expires_in"), config.limits.lifetime_seconds
    if asked and longest and asked > longest:
        raise errors.ResourceLimitExceededError("lifetime_seconds", longest)
    return timedelta(seconds=chosen) if (chosen := asked or longest) else None


def seconds_in(message: Any, field: str) -> float | None:
    given = getattr(message, field)
    seconds: float = given.seconds + given.nanos / 1e9
    if seconds < 0:
        raise errors.InvalidConfigurationError(f"{field} cannot be negative")
    return min(seconds, _LONGEST_SECONDS) or None


def _rules(request: pb.CreateSandboxRequest) -> dict[str, Any]:
    if not request.permissions:
        return {"preset": request.preset or None, "permissions": list(map(wire.rule_from, request.rules))}
    if request.preset or request.rules:
        raise errors.InvalidConfigurationError(
            "Give permissions, or else preset and rules: they rank differently"
        )
    if any(rule.exact or rule.unless for rule in request.permissions):
        raise errors.InvalidConfigurationError("exact and unless are for rules, not for permissions")
    rules = grants.translate(map(wire.rule_from, request.permissions))
    return {"preset": PRESET_FULL_ACCESS if grants.grants_everything(rules) else None, "permissions": rules}


def _agent(request: pb.CreateSandboxRequest) -> dict[str, str]:
    for key, value in request.agent.items():
        if key not in _AGENT_KEYS or not 0 < len(value) <= 200:
            raise errors.InvalidConfigurationError(f"agent takes short texts for {', '.join(_AGENT_KEYS)}")
    return dict(request.agent)


def _limits(request: pb.CreateSandboxRequest, config: Config) -> ResourceLimits:
    asked = wire.limits_from(request.resources).to_dict()
    for name, most in config.sandbox_limits.items():
        if asked.setdefault(name, most) > most:
            raise errors.ResourceLimitExceededError(name, most)
    return ResourceLimits(**asked)


def _mount(text: str, config: Config) -> Path:
    """Only a listed path itself. One below it could be swapped for a link between the check and the mount."""
    if Path(text) not in config.allow_mounts:
        raise _not_allowed("--allow-mount", text)
    return Path(text)


def _covers(allowed: Authority, asked: Authority) -> bool:
    is_wildcard = allowed.host.startswith("*")
    same_host = asked.host.endswith(allowed.host[1:]) if is_wildcard else asked.host == allowed.host
    # A listed address opens a private network, which no wildcard does.
    is_address = ":" in asked.host or asked.host.replace(".", "").isdigit()
    return same_host and allowed.port in (None, asked.port) and not (is_wildcard and is_address)


def _not_allowed(option: str, wish: str) -> Refused:
    message = f"This server does not allow {printable(wish, 200)}; its operator can, with {option}"
    return Refused(StatusCode.PERMISSION_DENIED, message)
