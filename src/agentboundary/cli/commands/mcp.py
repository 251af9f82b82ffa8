import os
import re
import sys
from importlib.util import find_spec
from typing import Any

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.cli.commands._capture import capture_options, make_options
from agentboundary.cli.commands._options import schedule_options
from agentboundary.errors import InputError


@click.command("mcp", context_settings={"allow_interspersed_args": False})
@capture_options
@schedule_options
@click.option(
    "--recorder", metavar="URL", help="Let this recorder judge, with the token in AGENTBOUNDARY_TOKEN."
)
@click.option("--name", help="The server's name. Capabilities are then mcp.NAME.TOOL, not mcp.TOOL.")
@click.option("--url", metavar="URL", help="The Streamable HTTP server, in place of a command.")
@click.option(
    "--header",
    "headers",
    metavar="'NAME: VALUE'",
    multiple=True,
    help="Send this to --url. ${VARIABLE} in the value is read from the environment.",
)
@click.option(
    "--listen", metavar="[HOST:]PORT", help="Serve HTTP clients at /mcp. A port alone means loopback."
)
@click.option("--allow-host", "hosts", metavar="NAME", multiple=True, help="A further name for --listen.")
@click.option(
    "--allow-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    help="Let pages of this origin use --listen.",
)
@click.argument("server", metavar="[-- SERVER_CMD...]", nargs=-1, shell_complete=complete.files)
def command(
    name: str | None,
    url: str | None,
    headers: tuple[str, ...],
    listen: str | None,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    server: tuple[str, ...],
    **given: Any,
) -> None:
    """Judge and record the calls to an MCP server.

    Give an MCP client this command in place of the server's own command or URL. With a server's command, it exits
    with the server's status.
    """
    from agentboundary._io.addresses import Address
    from agentboundary._io.posting import is_http_url
    from agentboundary.capture.mcp.running import ProxyOptions

    if bool(server) == (url is not None):
        raise click.UsageError("give either the server's command after --, or --url")
    if (headers or listen is not None) and url is None:
        raise click.UsageError("--header and --listen need --url")
    if (hosts or origins) and listen is None:
        raise click.UsageError("--allow-host and --allow-origin need --listen")
    if headers and listen is not None:
        raise click.UsageError("with --listen, each client sends its own headers; leave out --header")
    options = ProxyOptions(make_options("mcp", **given), name or None)
    if url is None:
        from agentboundary.capture.mcp.relay import run_relay

        sys.exit(run_relay(options, server))
    if not is_http_url(url):
        raise click.UsageError("--url takes an http:// or https:// address")
    if not find_spec("httpx2"):
        raise InputError("--url needs the [mcp] extra; install this package again with it")
    if listen is None:
        from agentboundary.capture.mcp.http.bridge import run_bridge

        sys.exit(run_bridge(options, url, dict(map(_parse_header, headers))))
    from agentboundary.capture.mcp.http.listener import run_listener

    sys.exit(run_listener(options, url, Address.parse(listen), hosts, origins))


def _parse_header(text: str) -> tuple[str, str]:
    """Splits `NAME: VALUE`. No error quotes the value, which may be a secret."""
    from agentboundary.capture.mcp.http.headers import TOKEN

    name, colon, value = text.partition(":")
    if not (colon and TOKEN.fullmatch(name)):
        raise click.UsageError("--header takes 'NAME: VALUE'")
    try:
        value = re.sub(r"\$\{(\w+)\}", lambda match: os.environ[match[1]], value).strip()
    except KeyError as error:
        raise click.UsageError(f"--header {name} names the variable {error}, which is not set") from None
    if not (value.isascii() and value.isprintable()):
        raise click.UsageError(f"the value of --header {name} must be one line of ASCII text")
    return name.lower(), value
