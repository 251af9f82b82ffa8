"""Finds adapters by name."""

from importlib import import_module
from typing import NamedTuple

from agentboundary.adapters.model import Adapter
from agentboundary.errors import InputError

_ENTRY_POINT_GROUP = "agentboundary.adapters"


class BuiltIn(NamedTuple):
    location: str
    forms: str
    """What it reads, in words for a refusal."""


BUILT_IN = {
    "anthropic-managed-agents": BuiltIn("managed_agents:ManagedAgents", "pages or lines of session events"),
    "claude-code": BuiltIn("claude_code:ClaudeCode", "transcripts and the Agent SDK's stream of messages"),
    "cloudflare-agents": BuiltIn(
        "cloudflare:CloudflareAgents", "chat messages, observability events and rows of workflow approvals"
    ),
    "codex": BuiltIn("codex:Codex", "session logs (rollout-*.jsonl)"),
    "gemini": BuiltIn("gemini:GeminiCli", "session logs (session-*.jsonl and session-*.json)"),
    "langsmith": BuiltIn(
        "langsmith:LangSmith", "runs as uploaded, nested, in query pages, from its command line or as Parquet"
    ),
    "microsoft-agt": BuiltIn(
        "agt:MicrosoftAgt", "the file and stdout sinks, exports, CloudEvents and Agent OS audit trails"
    ),
    "openai-agents": BuiltIn("openai_agents:OpenAiAgents", "the traces and spans that the SDK exports"),
    "opentelemetry": BuiltIn(
        "opentelemetry:OpenTelemetry",
        "OTLP as JSON or protobuf, Tempo, Jaeger and dumps of the SDKs' spans",
    ),
}


def find_adapter(name: str) -> type[Adapter]:
    """Returns the built-in adapter of that name, or else an installed one."""
    if name in BUILT_IN:
        module, _, member = BUILT_IN[name].location.partition(":")
        built_in: type[Adapter] = getattr(import_module(f"{__package__}.vendors.{module}"), member)
        return built_in
    from importlib.metadata import entry_points  # saves 8 ms for a built-in adapter

    installed = entry_points(group=_ENTRY_POINT_GROUP)
    if name not in installed.names:
        names = ", ".join(sorted(BUILT_IN.keys() | installed.names))
        raise InputError(f"there is no adapter named {name}. Choose one of: {names}")
    try:
        found = installed[name].load()
    except Exception as error:
        raise InputError(f"the adapter {name} ({installed[name].value}) does not load: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise InputError(f"the adapter {name} ({installed[name].value}) is not a subclass of Adapter")
    return found
