"""Private. The `agentboundary` command."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from agentboundary._version import __version__
from agentboundary.errors import AgentBoundaryError
from agentboundary.text import printable

__all__: list[str] = []

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")


class _CannotRun(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__("\n".join(map(printable, message.split("\n"))))


class _Commands(click.Group):
    """Each module in `commands/` is one command, imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (name.removesuffix(".py") for name in os.listdir(_COMMANDS) if not name.startswith("_"))
        return sorted(name.rstrip("_") for name in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.commands.{module}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # shell completion
            _refuse_repeated_options(self, list(args))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Searching the modules for garbage, as they load and again at exit, costs a tenth of a short command.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack a character
        if sys.stdin is None:
            sys.stdin = open(os.devnull)  # noqa: SIM115 (it stands in for a closed one until the end)
        try:
            return super().invoke(ctx)
        except MemoryError as error:
            raise _CannotRun("out of memory") from error
        except AgentBoundaryError as error:
            raise _CannotRun(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except OSError as error:
            raise _CannotRun(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from error
        except KeyboardInterrupt:
            # click would exit with 1, which here means that the evidence failed.
            sys.exit(130)


def _refuse_repeated_options(command: click.Command, args: list[str]) -> None:
    """Refuses a second value for an option that takes one, of which click would silently keep the last."""
    ctx = click.Context(command, resilient_parsing=True, **command.context_settings)
    _, rest, given = command.make_parser(ctx).parse_args(args)
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1:
            raise _CannotRun(f"{max(option.opts, key=len)} takes one value, and was given more than once")
    if isinstance(command, click.Group) and rest and (inner := command.get_command(ctx, rest[0])):
        _refuse_repeated_options(inner, rest[1:])


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def main() -> None:
    """Check what an AI agent was allowed to do and what it did.

    Exit status: 0 fine, 1 the evidence or a scenario failed, 2 the command could not run, 3 incomplete.
    """
