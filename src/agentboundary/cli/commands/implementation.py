import sys
from contextlib import closing

import click


@click.command()
@click.option(
    "--runtime", type=click.Choice(["bwrap", "docker"]), default="bwrap", help="The sandbox's runtime."
)
@click.option("--image", help="The image for the docker runtime.")
def command(runtime: str, image: str | None) -> None:
    """Answer the conformance protocol on standard input and output.

    This offers our emitter, verifier and sandbox to `run --implementation`, as any other program would.
    """
    from agentboundary.conformance.reference import Reference, serve

    with closing(Reference(runtime, image)) as reference:
        serve(reference, sys.stdin.buffer, sys.stdout.buffer)
