import json
from pathlib import Path

import click

from agentboundary.bundled import SCENARIOS


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[PATH]...")
def command(paths: tuple[Path, ...]) -> None:
    """Print conformance scenarios as plain JSON test vectors.

    They are for an emitter's or a verifier's own tests, in any language. Each PATH is a scenario file or a
    folder of them. Without one, the bundled suite is used.
    """
    from agentboundary.conformance.scenarios import load_scenarios
    from agentboundary.conformance.vectors import make_vectors

    click.echo(json.dumps(make_vectors(load_scenarios(paths or [SCENARIOS])), indent=1))
