"""The `--quick` option, which leaves out the tests that start other processes or generate their own cases.

Those take nine tenths of the time. They are found by the names that their code, helpers and fixtures use, so no
test needs a mark.
"""

import inspect
from functools import cache

_COSTLY = {
    "subprocess",
    "Popen",
    "fork",
    "pexpect",
    "sync_playwright",
    "LocalCluster",
    "Sandbox",
    "Mounted",
    "unavailable_reason",
    "hypothesis",
}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=__doc__.partition("\n")[0])


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        costly = set(filter(_is_costly, items))
        config.hook.pytest_deselected(items=list(costly))
        items[:] = [item for item in items if item not in costly]


def _is_costly(item):
    fixtures = (
        found.func for all_found in item._fixtureinfo.name2fixturedefs.values() for found in all_found
    )
    pending, seen = [item.function, *fixtures], set()
    while pending:
        if (function := pending.pop()) not in seen:
            seen.add(function)
            names, helpers = _used_by(function)
            if names & _COSTLY:
                return True
            pending += helpers
    return False


@cache
def _used_by(function):
    """Returns the names that a function uses, and the functions of the tests' own that they stand for."""
    names = set(vars(function))  # hypothesis leaves its name here
    function = inspect.unwrap(function)
    codes = [function.__code__]
    for code in codes:
        names.update(code.co_names)
        codes += filter(inspect.iscode, code.co_consts)
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    own = [value for value in values if _is_ours(value)]
    members = [member for value in own if not inspect.isfunction(value) for member in vars(value).values()]
    return names, [value for value in own + members if inspect.isfunction(value)]


def _is_ours(value):
    is_definition = inspect.isfunction(value) or inspect.isclass(value) or inspect.ismodule(value)
    return is_definition and getattr(value, "__module__", value.__name__).startswith(
        ("tests.", "benchmarks.")
    )
