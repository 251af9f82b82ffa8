"""The errors that every package shares."""


class AgentBoundaryError(Exception):
    """Base of every error raised on purpose. Its text is written for a person."""


class InputError(AgentBoundaryError, ValueError):
    """Input that cannot be used. The text names the file, the place and the cause."""


class MissingExtraError(AgentBoundaryError):
    """A feature needs an optional part of the package that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the [{extra}] extra. In the project's folder, run: pip install '.[{extra}]'"
        )
