"""The errors that every package shares."""

import os


class AgentBoundaryError(Exception):
    """Base of every error raised on purpose. Its text is written for a person."""


class InputError(AgentBoundaryError, ValueError):
    """Input that cannot be used. The text names the file, the place and the cause."""


class MissingExtraError(AgentBoundaryError):
    """A feature needs an optional part of the package that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the [{extra}] extra. {_how_to_add(extra)}")


def _how_to_add(extra: str) -> str:
    """Names the source that this copy came from, since the bare name on an index is another project's."""
    import json
    import shlex
    from importlib import metadata

    if (extras := os.environ.get("AGENTBOUNDARY_EXTRAS")) is not None:  # the npm wrapper always sets it
        return f"Run it again with AGENTBOUNDARY_EXTRAS={f'{extras},{extra}'.lstrip(',')}"
    installed = next(iter(metadata.distributions(name="agentboundary")), None)
    source = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    if not (installed and source) or source.get("dir_info", {}).get("editable"):
        return f"In the project's folder, run: pip install '.[{extra}]'"
    url = source["url"]
    if vcs := source.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    requirement = shlex.quote(f"agentboundary[{extra}] @ {url}")
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        return f"Give this to `uvx --from`, `uv tool install` or `uv pip install`: {requirement}"
    return f"Run: pip install {requirement}"
