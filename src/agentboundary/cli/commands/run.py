import json
import sys
from contextlib import nullcontext
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

import click

from agentboundary.bundled import SCENARIOS
from agentboundary.cli.commands._options import json_option
from agentboundary.cli.commands._outputs import check_output, check_page_output
from agentboundary.errors import InputError

_FILE = click.Path(dir_okay=False, path_type=Path)
_TIMEOUT = 30


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@click.option(
    "--implementation", "program", metavar="CMD", help="Grade this program instead of our own code."
)
@click.option("--expected-failures", type=_FILE, help="Scenario names, one a line, that must fail.")
@click.option(
    "--name", "names", multiple=True, metavar="PATTERN", help="Only names that contain this; * is a wildcard."
)
@click.option(
    "--role",
    "roles",
    multiple=True,
    type=click.Choice(["emitter", "verifier", "writer", "witness", "sandbox"]),
    help="Only this role.",
)
@click.option(
    "--level", type=click.IntRange(1, 4), default=4, metavar="N", help="Only scenarios up to this level."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=_TIMEOUT,
    metavar="SECONDS",
    help="How long to wait for one reply. Default: 30.",
)
@click.option(
    "--generated",
    "count",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="Add N generated cases for a verifier. Failures are shrunk and saved in ./generated-failures.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32), metavar="S", help="For --generated. Default: a random one."
)
@json_option
@click.option("--junit", type=_FILE, help="Write JUnit XML to this file.")
@click.option("--html", type=_FILE, help="Write a page to share to this file.")
def command(
    paths: tuple[Path, ...],
    program: str | None,
    expected_failures: Path | None,
    names: tuple[str, ...],
    roles: tuple[str, ...],
    level: int,
    timeout: float,
    count: int | None,
    seed: int | None,
    as_json: bool,
    junit: Path | None,
    html: Path | None,
) -> None:
    """Run conformance scenarios and grade the result.

    Each PATH is a scenario file or a folder of them. Without one, the bundled suite runs.
    """
    if missing := next((path for path in paths if not path.exists()), None):
        raise click.UsageError(
            f"{click.format_filename(missing)}: no such scenario file or folder. "
            "To run a command in a sandbox: agentboundary sandbox run -- COMMAND"
        )
    if timeout != timeout:  # NaN lies within any range, as far as click can tell
        raise click.BadParameter("nan is not a number", param_hint="--timeout")
    if seed is not None and not count:
        raise click.UsageError("--seed needs --generated")
    if count:
        from agentboundary.conformance.generated.cases import GeneratedCases
    from agentboundary._io.progress import progress_bar
    from agentboundary.conformance.output.terminal import result_lines, summary_lines
    from agentboundary.conformance.runner import run_scenario, started
    from agentboundary.conformance.scenarios import Scenario, load_scenarios
    from agentboundary.conformance.summary import RunSummary, read_expected_failures

    paths = paths or (SCENARIOS,)
    check_output(junit, *paths, expected_failures)
    check_page_output(html, *paths, expected_failures, junit)
    suite = load_scenarios(paths)
    listed = read_expected_failures(expected_failures, suite) if expected_failures else frozenset[str]()

    def is_named(name: str) -> bool:
        return not names or any(fnmatchcase(name, f"*{pattern}*") for pattern in names)

    def is_chosen(scenario: Scenario) -> bool:
        return scenario.level <= level and (not roles or scenario.role in roles) and is_named(scenario.name)

    chosen = list(filter(is_chosen, suite))
    if not chosen and not count:
        raise InputError(
            f"the filters leave none of the {len(suite)} scenarios; loosen --name, --role or --level"
        )

    options = [] if program is None else ["--implementation", program]
    options += [] if timeout == _TIMEOUT else ["--timeout", f"{timeout:g}"]
    results = []
    # On a terminal, the line for each scenario is the progress.
    bar = progress_bar("Running scenarios") if as_json or not sys.stdout.isatty() else nullcontext()
    with bar as progress, started(program, timeout) as implementation:
        generated = GeneratedCases(implementation, count, seed) if count else None
        added = filter(is_chosen, generated.scenarios(is_named)) if generated else ()
        for scenario in chain(chosen, added):
            results.append(result := run_scenario(scenario, implementation))
            if progress:
                progress(len(results), len(chosen) + (count or 0))
            if not as_json and scenario.role in implementation.greeting["roles"]:
                click.echo("\n".join(result_lines(result, scenario.name in listed, options)))
        if generated:
            generated.save_failures(results)
    if not results:
        raise InputError("the filters leave no scenario and no generated case")
    suite += [result.scenario for result in results[len(chosen) :]]
    bundled = {path.resolve() for path in paths} == {SCENARIOS.resolve()}
    summary = RunSummary(
        implementation.greeting, suite, results, expected_failures=listed, bundled=bundled, options=options
    )
    if as_json:
        click.echo(json.dumps(summary.to_json() | (generated.to_json() if generated else {}), indent=2))
    else:
        click.echo("\n".join([*summary_lines(summary), *(generated.lines() if generated else ())]))
    if junit:  # importing the two writers only when asked saves 6 ms
        from agentboundary.conformance.output.junit import junit_xml

        junit.write_bytes(junit_xml(summary))
    if html:
        from agentboundary.report.conformance import conformance_page

        html.write_text(conformance_page(summary), encoding="utf-8")
    sys.exit(summary.exit_status)
