"""Private. The `agentboundary` command."""

import atexit
import errno
import gc
import importlib
import io
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from agentboundary._version import __version__
from agentboundary.cli.overview import JOBS, SUMMARIES
from agentboundary.errors import AgentBoundaryError
from agentboundary.text import printable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

__all__: list[str] = []

_NEXT_STEPS = {
    errno.EEXIST: ". Choose another name, or remove it first",
    errno.ENOSPC: ". Free some space, and try again",
}


class _CannotRun(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__("\n".join(map(printable, message.split("\n"))))


class _Commands(click.Group):
    """Each module in `commands/` is one command, imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.commands.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, SUMMARIES))
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = (name for name in self.list_commands(ctx) if name.startswith(incomplete))
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [CompletionItem(name, help=SUMMARIES[name]) for name in names] + options

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in SUMMARIES and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}.{self._suggestion(ctx, args[0])}")
        return super().resolve_command(ctx, args)

    def _suggestion(self, ctx: click.Context, typed: str) -> str:
        """Finds the commands that are spelt most like this one, those inside a group too."""
        from difflib import get_close_matches

        places = {name: [name] for name in SUMMARIES} | {"help": ["--help"]}
        for name in SUMMARIES:
            for inner in getattr(self.get_command(ctx, name), "commands", ()):
                places.setdefault(inner, []).append(f"{name} {inner}")
        meant = [place for close in get_close_matches(typed, places, 1, 0.7) for place in places[close]]
        return f" Did you mean {' or '.join(map(repr, meant))}?" if meant else ""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # shell completion
            _refuse_repeated_options(self, list(args), ctx)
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
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise _CannotRun(cause + _NEXT_STEPS.get(error.errno or 0, "")) from error
        except KeyboardInterrupt:
            # click would exit with 1, which here means that the evidence failed.
            sys.exit(130)


def _refuse_repeated_options(command: click.Command, args: list[str], parent: click.Context) -> None:
    """Refuses a second value for an option that takes one, of which click would silently keep the last."""
    ctx = click.Context(command, parent, resilient_parsing=True, **command.context_settings)
    _, rest, given = command.make_parser(ctx).parse_args(args)
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1:
            raise _CannotRun(f"{max(option.opts, key=len)} takes one value, and was given more than once")
    if isinstance(command, click.Group) and rest and (inner := command.get_command(ctx, rest[0])):
        _refuse_repeated_options(inner, rest[1:], ctx)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def main() -> None:
    """Check what an AI agent was allowed to do and what it did.

    Each command has a --help of its own. Exit status: 0 fine, 1 the evidence or a scenario failed, 2 the command
    could not run, 3 incomplete.
    """
