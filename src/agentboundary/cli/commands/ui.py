import os
import sys
import threading
from typing import TYPE_CHECKING, Any

import click

from agentboundary.cli.commands._options import trusted_keys_option
from agentboundary.text import printable

if TYPE_CHECKING:
    from agentboundary.server.ui.main import WayIn


@click.command("ui")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True))
@click.option("--trust", type=click.Path(exists=True), help="Verify the evidence with this trust file.")
@trusted_keys_option
@click.option("--as", "approver", metavar="ID", help="Who answers approvals. Default: user:LOGIN.")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8747, or a free one if that is taken.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def command(
    paths: tuple[str, ...], approver: str | None, port: int | None, no_browser: bool, **verify: Any
) -> None:
    """Read evidence, answer approvals and review sandboxes in a browser.

    PATH is evidence, as for `verify`. Without one, the page offers the ledgers of your sandboxes and agents.
    """
    import webbrowser

    from agentboundary.server.ui.main import serve

    if approver == "":  # an unset variable
        raise click.UsageError("--as cannot be empty")

    def on_ready(way_in: "WayIn") -> None:
        click.echo(f"Serving {way_in.address} until you press Ctrl+C.", err=True)
        # Only a person sees the link. A log and the browser's command line get the name of a private file.
        place = way_in.link if sys.stdout.isatty() else way_in.file.as_uri()
        click.echo(printable(f"To sign in, open {place}"))
        # With no display, a text browser would be started, and would take over the terminal.
        has_display = sys.platform != "linux" or any(
            map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
        )
        if has_display and not no_browser:
            threading.Thread(target=webbrowser.open, args=[way_in.file.as_uri()], daemon=True).start()

    serve(paths, verify, approver, port, on_ready)
