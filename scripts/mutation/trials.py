"""Runs the scenarios against mutants. Only the implementation is mutated, never the runner that judges it."""

import gc
import importlib
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from scripts.mutation.mutants import PACKAGE, Mutant

WRONG_ANSWER, CRASH, TIME_OUT = "wrong answer", "crash", "time-out"

_CPU_SECONDS = 3  # for one scenario, which takes milliseconds
_MEMORY_BYTES = 2**31
_MUTATED_OR_ABOVE = ("conformance", "verification", "verifier", "runtime", "ledger", "policy", "tlog")
_CACHING = ("agentboundary.verifier.", "agentboundary.policy.", "agentboundary.tlog.")

Line = tuple[str, int]


class Exchange(NamedTuple):
    """A scenario, its request with lasting paths, and what the unmutated code replied."""

    scenario: Any
    digest: str
    request: str
    reply: Any


class Kill(NamedTuple):
    exchange: Exchange
    how: str


class _Answering:
    """An implementation, as the runner sees it, that answers through a function."""

    def __init__(self, greeting: dict[str, Any], ask: Any) -> None:
        self.greeting, self.ask = greeting, ask


class Trials:
    """Builds each scenario's evidence once, in `folder`, and notes which lines it reaches.

    Make it before anything imports `agentboundary`, since it also notes which lines run on import.
    """

    def __init__(self, files: Sequence[str], scenarios: Path, folder: Path) -> None:
        self._paths = {str(PACKAGE / file): file for file in files}
        self._folder = folder
        with self._tracing() as self._on_import:
            for file in files:
                importlib.import_module(_module_name(file))
        self._runner = importlib.import_module("agentboundary.conformance.runner")
        self._reference = _reference()
        importlib.import_module("agentboundary.verification")
        self._caches = [  # one in another file could also keep a mutated function from running
            value
            for name, module in sys.modules.items()
            if name.startswith(_CACHING)
            for value in vars(module).values()
            if hasattr(value, "cache_clear")
        ]
        self.exchanges: list[Exchange] = []
        self._reached_by: dict[Line, set[str]] = defaultdict(set)
        loaded = importlib.import_module("agentboundary.conformance.scenarios").load_scenarios([scenarios])
        for scenario in loaded:
            if scenario.role in ("emitter", "verifier"):
                self._record(scenario)
        self._functions = {
            (self._paths[one.__code__.co_filename], one.__code__.co_qualname): one
            for one in gc.get_objects()
            if type(one) is FunctionType and one.__code__.co_filename in self._paths
        }
        self._run_on_import = {(file, name) for file, _, name in self._on_import}
        self._lines_on_import = {(file, line) for file, line, _ in self._on_import}
        gc.freeze()  # so that a fork copies few pages
        if kill := self.first_kill(Mutant(files[0], "no change", "", range(0), 0, 0, ""), self.exchanges):
            raise SystemExit(f"{kill.exchange.scenario.path}: it fails when replayed, even with no mutant")

    def reaching(self, mutant: Mutant) -> list[Exchange]:
        """The scenarios that could notice a mutant: all, if its statement runs on import."""
        lines = [(mutant.file, line) for line in mutant.lines]
        if self._lines_on_import.intersection(lines) or (mutant.file, mutant.function) not in self._functions:
            return list(self.exchanges)
        digests = set().union(*(self._reached_by[line] for line in lines))
        return [exchange for exchange in self.exchanges if exchange.digest in digests]

    def first_kill(self, mutant: Mutant, exchanges: Sequence[Exchange]) -> Kill | None:
        """Tries the scenarios in turn, in a forked process, until one fails."""
        if not exchanges:
            return None
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                self._answer_as(mutant, exchanges, writing)
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading) as replies:
            kill = next(
                (Kill(one, how) for one in exchanges if (how := self._fault(one, replies.readline()))), None
            )
        os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if kill:  # neighbouring mutants tend to fall to the same scenario
            self.exchanges.sort(key=lambda exchange: exchange is not kill.exchange)
        return kill._replace(how=TIME_OUT) if kill and status == -signal.SIGPROF else kill

    def _fault(self, exchange: Exchange, line: str) -> str | None:
        if not line:
            return CRASH
        if (reply := json.loads(line)) == exchange.reply:
            return None
        result = self._runner.run_scenario(
            exchange.scenario, _Answering(self._reference.greeting, lambda _: reply)
        )
        return WRONG_ANSWER if result.wrong else None

    def _answer_as(self, mutant: Mutant, exchanges: Sequence[Exchange], pipe: int) -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        reference = self._install(mutant)
        for exchange in exchanges:
            signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
            os.write(pipe, json.dumps(reference.ask(json.loads(exchange.request))).encode() + b"\n")

    def _install(self, mutant: Mutant) -> Any:
        """Swaps one function's code if that is enough, and else imports the implementation afresh."""
        path, key = str(PACKAGE / mutant.file), (mutant.file, mutant.function)
        code = compile(mutant.source(), path, "exec")
        is_imported = key in self._run_on_import or any(
            (mutant.file, line) in self._lines_on_import for line in mutant.lines
        )
        if key in self._functions and not is_imported:
            self._functions[key].__code__ = next(c for c in _nested(code) if c.co_qualname == mutant.function)
            self._clear_caches()
            return self._reference
        for package in _MUTATED_OR_ABOVE:
            vars(sys.modules["agentboundary"]).pop(package, None)
            for name in [name for name in sys.modules if name.split(".")[:2] == ["agentboundary", package]]:
                del sys.modules[name]
        get_code = SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda loader, name: (
            code if loader.path == path else get_code(loader, name)
        )
        return _reference()

    def _record(self, scenario: Any) -> None:
        digest = sha256(json.dumps(scenario.document, sort_keys=True).encode()).hexdigest()[:12]
        (scratch := self._folder / "scratch").mkdir(exist_ok=True)

        def ask(request: dict[str, Any]) -> Any:
            kept = shutil.copytree(scratch, self._folder / digest, symlinks=True)
            text = json.dumps(request).replace(str(scratch), str(kept))
            self._clear_caches()
            with self._tracing() as lines:
                reply = self._reference.ask(json.loads(text))
            for file, line, _ in lines:
                self._reached_by[file, line].add(digest)
            self.exchanges.append(Exchange(scenario, digest, text, json.loads(json.dumps(reply))))
            return reply

        tempfile.tempdir = str(scratch)
        result = self._runner.run_scenario(scenario, _Answering(self._reference.greeting, ask))
        tempfile.tempdir = str(self._folder)
        if result.wrong:
            raise SystemExit(f"{scenario.path}: the unmutated code fails: {'; '.join(result.failures)}")

    def _clear_caches(self) -> None:
        for cache in self._caches:
            cache.cache_clear()

    @contextmanager
    def _tracing(self) -> Iterator[set[tuple[str, int, str]]]:
        """Collects the file, line and function of all that runs in the mutated files."""
        seen: set[tuple[str, int, str]] = set()

        def trace(frame: FrameType, event: str, _: object) -> Any:
            if file := self._paths.get(frame.f_code.co_filename):
                seen.add((file, frame.f_lineno, frame.f_code.co_qualname))
                return trace
            return None

        sys.settrace(trace)
        try:
            yield seen
        finally:
            sys.settrace(None)


def _reference() -> Any:
    return importlib.import_module("agentboundary.conformance.reference").Reference()


def _module_name(file: str) -> str:
    return "agentboundary." + file.removesuffix(".py").replace("/", ".")


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
