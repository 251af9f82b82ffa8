import json
import sys

import click

from agentboundary.cli.commands._options import json_option
from agentboundary.text import counted


@click.command("validate")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@json_option
def command(files: tuple[str, ...], as_json: bool) -> None:
    """Check receipts against the schema only.

    It reads what `verify` reads, but checks no hash, link or signature.
    """
    from agentboundary._io.progress import progress_bar
    from agentboundary.report.terminal import print_findings
    from agentboundary.verifier.log import validate

    with progress_bar("Reading"):
        receipts, findings, counts = validate(files)
    invalid = sum(counts.get(code, 0) for code in ("INVALID_JSON", "SCHEMA_INVALID"))
    is_whole = receipts > 0 and "TORN_LAST_LINE" not in counts
    if as_json:
        result = {"valid": is_whole and not invalid, "receipts": receipts, "counts": counts}
        click.echo(json.dumps(result | {"findings": [finding.to_json() for finding in findings]}, indent=2))
    else:
        print_findings(findings, counts)
        click.echo(
            f"{counted(receipts, 'receipt')}: {receipts - invalid:,} valid, {invalid:,} invalid (schema only)"
        )
    sys.exit(1 if invalid else 0 if is_whole else 3)
