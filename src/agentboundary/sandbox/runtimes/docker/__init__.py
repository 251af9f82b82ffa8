"""Confines commands in one container for each sandbox, on a Docker engine of this machine."""

from agentboundary.sandbox.runtimes.docker.runtime import DockerRuntime

__all__ = ["DockerRuntime"]
