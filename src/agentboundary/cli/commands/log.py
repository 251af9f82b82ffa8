import sys
from typing import Any

import click

from agentboundary.cli.commands._options import archive_option, evidence_argument, period_options


@click.command("log")
@evidence_argument
@click.option("--where", metavar="CEL", help="A condition on `receipt`, `arguments` and `capability`.")
@click.option("--undecided", is_flag=True, help="Take the receipts on which --where could not be evaluated.")
@period_options
@click.option("--actor", multiple=True, help="The actor's id; * is a wildcard.")
@click.option("--on-behalf-of", multiple=True, help="The person for whom it acted; * is a wildcard.")
@click.option("--trace-id", multiple=True, help="A trace's id; * is a wildcard.")
@click.option("--result", multiple=True, help="A result's id; * is a wildcard.")
@click.option("--capability", multiple=True, help="A capability; * is a wildcard.")
@click.option(
    "--decision", multiple=True, type=click.Choice(["allow", "deny", "escalate", "require-approval"])
)
@click.option("--status", multiple=True, type=click.Choice(["success", "failure", "blocked"]))
@click.option("--outcome", multiple=True, type=click.Choice(["success", "failure", "blocked", "unknown"]))
@click.option(
    "--search", metavar="TEXT", default="", help="Text in any column or in the arguments, in any case."
)
@click.option("--last", type=click.IntRange(0), metavar="N", help="Only the last N that match.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="A random N of those that match.")
@click.option(
    "--seed", metavar="TEXT", help="Draws the same sample again. Default: a new one, which is stated."
)
@click.option("--count-by", metavar="FIELD", multiple=True, help="Count by a column, day, or arguments.NAME.")
@click.option("--arguments", is_flag=True, help="Show each action's arguments.")
@archive_option
@click.option("--records", is_flag=True, help="Include what the ledger records about itself.")
@click.option(
    "--verify/--no-verify",
    default=None,
    help="Verify what is read, and exit as `verify` does; or never verify.",
)
@click.option("--trust", type=click.Path(), help="Verify with this trust file.")
@click.option("--key", "keys", metavar="VKEY", multiple=True, help="Verify with this key. Default: your own.")
@click.option("--no-cache", is_flag=True, help="Neither use nor keep an index of large evidence.")
@click.option(
    "--format",
    "layout",
    type=click.Choice(["table", "jsonl", "csv", "xlsx", "parquet"]),
    help="Default: what the name of --output ends in, or else table.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write to this file.")
def command(**options: Any) -> None:
    """List, count or sample the receipts in ledgers, archives and logs, oldest first.

    A filter that is given twice matches either value. Standard error says whether the evidence was verified,
    which happens unasked if it is small.
    """
    from agentboundary.cli.commands._log import LogRequest, answer_request

    sys.exit(answer_request(LogRequest(**options)))
