"""Private. Runs a sandbox's commands in a container, on a local Docker engine."""

from agentboundary.sandbox.runtimes.docker.runtime import DockerRuntime

__all__ = ["DockerRuntime"]
