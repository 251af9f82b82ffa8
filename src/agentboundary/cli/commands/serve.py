import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from agentboundary.cli.commands import _completion as complete
from agentboundary.cli.commands._options import schedule_options, webhook_options
from agentboundary.errors import MissingExtraError
from agentboundary.text import printable


@click.command("serve")
@click.option(
    "--socket",
    metavar="PATH",
    shell_complete=complete.files,
    help="Listen on a Unix socket: gRPC, or HTTP for a recorder.",
)
@click.option("--grpc", metavar="[HOST:]PORT", help="Speak gRPC on a port.")
@click.option("--http", metavar="[HOST:]PORT", help="Speak REST on a port.")
@click.option(
    "--data",
    metavar="DIR",
    shell_complete=complete.folders,
    help="Where codebases, pending changes and ledgers are kept.",
)
@click.option(
    "--tokens",
    metavar="FILE",
    shell_complete=complete.files,
    help="Lines of OWNER TOKEN. Each owner sees only their own.",
)
@click.option("--no-token", is_flag=True, help="Let every user of this machine in. For loopback only.")
@click.option(
    "--tls-cert",
    metavar="FILE",
    shell_complete=complete.files,
    help="A certificate chain in PEM. Needed off loopback.",
)
@click.option("--tls-key", metavar="FILE", shell_complete=complete.files, help="Its private key.")
@click.option("--auto-commit", is_flag=True, help="Commit after each command, as AgentFense does.")
@click.option(
    "--allow-mount",
    "allow_mounts",
    metavar="PATH",
    shell_complete=complete.files,
    multiple=True,
    help="Clients may mount it.",
)
@click.option("--allow-host", "allow_hosts", metavar="HOST", multiple=True, help="Clients may ask for it.")
@click.option("--allow-image", "allow_images", metavar="IMAGE", multiple=True, help="Clients may run it.")
@click.option(
    "--ledger",
    metavar="DIR",
    shell_complete=complete.folders,
    help="Be a recorder, which writes to this ledger.",
)
@click.option(
    "--policies",
    metavar="PATH",
    shell_complete=complete.files,
    help="The recorder's policy file or folder. Edits take effect.",
)
@click.option(
    "--approver-tokens",
    metavar="FILE",
    shell_complete=complete.files,
    help="Lines of APPROVER TOKEN, for `approvals --recorder`.",
)
@click.option("--archive-to", metavar="URL", help="Where the recorder moves old receipts, once a day.")
@click.option("--archive-after", metavar="AGE", help="How old they must be, as 90d.")
@webhook_options
@schedule_options
@click.option("--config", type=click.Path(path_type=Path), help="A YAML file of these options, and limits.")
def command(config: Path | None, **options: Any) -> None:
    """Serve sandboxes over gRPC and REST or, with --ledger, judge and record other programs' actions.

    With no listener named: REST on 127.0.0.1:8080 and, for sandboxes, gRPC on 127.0.0.1:9000, behind a bearer token.
    """
    # Commands are started with vfork and exec, which gRPC's fork handlers would only slow down.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    from agentboundary.server.config import load_config

    settings = load_config(config, options)
    serve = _recorder() if settings.ledger else _sandbox_server()
    serve(settings, lambda line: click.echo(printable(line), err=True))


def _recorder() -> Callable[..., None]:
    try:
        from agentboundary.server.recorder.main import serve
    except ModuleNotFoundError:
        raise MissingExtraError("agentboundary serve --ledger", "recorder") from None
    return serve


def _sandbox_server() -> Callable[..., None]:
    from agentboundary.sandbox.runtimes import require_linux

    require_linux()
    try:
        from agentboundary.server.main import serve
    except (ModuleNotFoundError, MissingExtraError):
        raise MissingExtraError("agentboundary serve", "server") from None
    return serve
