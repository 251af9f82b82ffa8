"""Checks a client's request for a sandbox against what the operator allows, and builds its options."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from grpc import StatusCode

from agentboundary.policy.paths import PermissionRule
from agentboundary.policy.presets import PRESET_FULL_ACCESS
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.remote import wire
from agentboundary.remote.failures import StatusError
from agentboundary.sandbox import errors
from agentboundary.sandbox.network.hosts import Authority, parse_pattern
from agentboundary.sandbox.options import SandboxOptions, build_options
from agentboundary.sandbox.types import ResourceLimits, RuntimeType, new_id
from agentboundary.server import agentfense_rules
from agentboundary.server.config import Config
from agentboundary.server.data_folder import DataFolder
from agentboundary.text import printable

_MAX_DESCRIPTION_BYTES = 256 * 2**10
_AGENT_KEYS = ("framework", "framework_version", "model", "model_version")
_MAX_SCRATCH_FOLDERS = 64
_LONGEST_SECONDS = 10**9


def sandbox_options(
    request: pb.CreateSandboxRequest, owner: str, config: Config, data: DataFolder
) -> SandboxOptions:
    if request.ByteSize() > _MAX_DESCRIPTION_BYTES:
        raise errors.ResourceLimitExceededError("bytes of rules and labels", _MAX_DESCRIPTION_BYTES)
    if len(request.scratch) > _MAX_SCRATCH_FOLDERS:
        raise errors.ResourceLimitExceededError("scratch folders", _MAX_SCRATCH_FOLDERS)
    (preset, rules), sandbox_id = _rules(request), new_id("sb")
    runtime = wire.enum_from(RuntimeType, request.runtime)
    if runtime is RuntimeType.DOCKER:  # stored with the request, so that each start checks the same image
        request.image = request.image or next(iter(config.allow_images), "")
    check_host_access(request, config)
    return build_options(
        data.codebases / request.codebase_id,
        preset,
        rules,
        runtime,
        request.image or None,
        _limits(request, config),
        labels=request.labels,
        auto_start=False,
        ledger=data.ledgers / sandbox_id,
        mounts=request.mounts,
        allow_hosts=request.allow_hosts,
        scratch=request.scratch,
        protect=config.private_paths,
        actor=owner,
        agent=_agent(request),
        project_file=False,
        home=data.sandboxes,
        sandbox_id=sandbox_id,
    )


def check_host_access(request: pb.CreateSandboxRequest, config: Config) -> None:
    """Refuses an image, host or mount that is not allowed. Runs at each start, since that may change."""
    if request.runtime == wire.number(RuntimeType.DOCKER) and request.image not in config.allow_images:
        raise _not_allowed("--allow-image", request.image or "Docker")
    for host in request.allow_hosts:
        if not any(_covers(allowed, parse_pattern(host)) for allowed in config.allow_hosts):
            raise _not_allowed("--allow-host", host)
    for mount in request.mounts:
        # A path below a listed one could be swapped for a link between this check and the mount.
        if Path(mount) not in config.allow_mounts:
            raise _not_allowed("--allow-mount", mount)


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


def _rules(request: pb.CreateSandboxRequest) -> tuple[str | None, list[PermissionRule]]:
    if not request.permissions:
        return request.preset or None, list(map(wire.rule_from, request.rules))
    if request.preset or request.rules:
        raise errors.InvalidConfigurationError(
            "Give permissions, or else preset and rules: they rank differently"
        )
    if any(rule.exact or rule.unless or rule.secret for rule in request.permissions):
        raise errors.InvalidConfigurationError("exact, unless and secret are for rules, not for permissions")
    rules = agentfense_rules.translate(map(wire.rule_from, request.permissions))
    return PRESET_FULL_ACCESS if agentfense_rules.grants_everything(rules) else None, rules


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


def _covers(allowed: Authority, asked: Authority) -> bool:
    is_wildcard = allowed.host.startswith("*")
    same_host = asked.host.endswith(allowed.host[1:]) if is_wildcard else asked.host == allowed.host
    # Asking for an address can open a private network, so no wildcard covers one.
    is_address = ":" in asked.host or asked.host.replace(".", "").isdigit()
    return same_host and allowed.port in (None, asked.port) and not (is_wildcard and is_address)


def _not_allowed(option: str, asked: str) -> StatusError:
    message = f"This server does not allow {printable(asked, 200)}; its operator can, with {option}"
    return StatusError(StatusCode.PERMISSION_DENIED, message)
