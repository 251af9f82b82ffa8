"""Finds adapters by name."""

from importlib import import_module

from agentboundary.adapters.model import Adapter
from agentboundary.errors import InputError

_ENTRY_POINT_GROUP = "agentboundary.adapters"

BUILT_IN = {
    "anthropic-managed-agents": "managed_agents:ManagedAgents",
    "claude-code": "claude_code:ClaudeCode",
    "cloudflare-agents": "cloudflare:CloudflareAgents",
    "langsmith": "langsmith:LangSmith",
    "microsoft-agt": "agt:MicrosoftAgt",
    "openai-agents": "openai_agents:OpenAiAgents",
    "opentelemetry": "opentelemetry:OpenTelemetry",
}


def find_adapter(name: str) -> type[Adapter]:
    """Returns the built-in adapter of that name, or else an installed one."""
    if name in BUILT_IN:
        module, _, member = BUILT_IN[name].partition(":")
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
