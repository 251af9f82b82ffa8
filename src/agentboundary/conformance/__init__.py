"""Private. The conformance suite: scenario files, the runner, and the protocol for implementations."""

__all__: list[str] = []
