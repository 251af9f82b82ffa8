import sys
from typing import Any

import click

from agentboundary.cli.commands._anchoring import schedule_options
from agentboundary.cli.commands._capture import capture_options, make_options


@click.command("mcp", context_settings={"allow_interspersed_args": False})
@capture_options
@schedule_options
@click.option(
    "--recorder", metavar="URL", help="Let this recorder judge, with the token in AGENTBOUNDARY_TOKEN."
)
@click.option("--name", help="The server's name. Capabilities are then mcp.NAME.TOOL, not mcp.TOOL.")
@click.option(
    "--judge-reads", is_flag=True, help="Judge resource reads and prompts even if no policy names them."
)
@click.argument("server", metavar="-- SERVER_CMD...", nargs=-1, required=True)
def command(name: str | None, judge_reads: bool, server: tuple[str, ...], **given: Any) -> None:
    """Judge and record the tool calls of a stdio MCP server.

    Give an MCP client this command in place of the server's own. It exits with the server's status.
    """
    from agentboundary.capture.mcp.relay import run_relay  # too slow for --help
    from agentboundary.capture.mcp.running import ProxyOptions

    sys.exit(run_relay(ProxyOptions(make_options("mcp", **given), name or None, judge_reads), server))
