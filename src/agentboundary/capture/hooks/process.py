"""The hook as a process of its own, which answers one event and ends. Importing this loads nothing heavy."""

import gc
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn, Self

from agentboundary.capture.hooks import settings
from agentboundary.capture.hooks.answers import HookAnswer, refusal
from agentboundary.capture.hooks.history import is_recorded_batch
from agentboundary.capture.hooks.payload import MAX_EVENT_BYTES, ends_session, read_event
from agentboundary.capture.options import Options
from agentboundary.errors import InputError

REPORT_VARIABLE = "AGENTBOUNDARY_HOOK_TRIAL"
"""Names the file in which a hook that is on trial writes its error, or an empty line."""


class Recording(NamedTuple):
    """The options of a hook that sends its events to a recorder."""

    url: str
    approval_timeout: float
    token_file: Path | None

    @classmethod
    def at(cls, url: str, token_file: Path | None, approval_timeout: float) -> Self:
        from agentboundary._io.addresses import parse_recorder_url

        socket_path, *_, is_tls = parse_recorder_url(url)
        # The forwarder reads only this spelling.
        plain = f"unix:{socket_path}" if socket_path else f"http{'s' * is_tls}://{url.partition('://')[2]}"
        return cls(plain, approval_timeout, token_file)


def run_hook(agent: str, where: Options | Recording) -> NoReturn:
    """Answers the event on standard input. Any error, signal or delay ends in the answer that blocks the call."""
    gc.disable()  # the process is short, and collections during imports cost a tenth of it
    try:
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), signal.default_int_handler)
        limit = where.approval_timeout + settings.WORKING_SECONDS
        cause = "is the ledger locked?" if isinstance(where, Options) else "is the recorder stuck?"
        timer = threading.Timer(
            limit, _end, [refusal(InputError(f"no answer after {limit:g} seconds; {cause}"))]
        )
        timer.start()
        payload = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
        if isinstance(where, Options) and is_recorded_batch(where.ledger, payload):
            _end(HookAnswer(0))

        from agentboundary.capture.hooks import forwarder

        is_on_trial = REPORT_VARIABLE in os.environ
        if isinstance(where, Recording):
            answer = _forwarded(agent, where, payload)
        else:
            from agentboundary.capture.hooks.alone import answer_alone
            from agentboundary.capture.hooks.source import PARENT

            if is_on_trial:
                require_working(agent, where)
            answer = answer_alone(agent, where, payload, PARENT._replace(on_wait=forwarder.tell_person))
        socket_path = os.environ.get(forwarder.RESIDENT_VARIABLE)
        if socket_path and not (answer.status or is_on_trial or ends_session(payload)):
            timer.cancel()
            timer.join()
            _leave_resident(agent, where, Path(socket_path))
        _end(answer)
    except BaseException as error:
        _end(refusal(error))


def require_working(agent: str, where: Options | Recording) -> None:
    """Raises an error unless the policies load and the ledger takes them, or the recorder takes an event."""
    if isinstance(where, Options):
        from agentboundary.capture.tracker import CallTracker

        CallTracker(where, "dev").boundary.close()
        return
    event = {"hook_event_name": "SessionStart", "session_id": os.urandom(16).hex()}
    if (answer := _forwarded(agent, where, json.dumps(event).encode())).status:
        raise InputError(answer.text.strip())


def _leave_resident(agent: str, where: Options | Recording, path: Path) -> None:
    from agentboundary.capture.hooks import alone, forwarder
    from agentboundary.capture.hooks.resident import leave_resident
    from agentboundary.capture.hooks.source import EventSource

    def forward(recording: Recording, payload: bytes, source: EventSource) -> HookAnswer:
        def hang_up() -> None:  # the recorder then ends the wait for approval
            if source.cancelled and source.cancelled.wait():
                os._exit(0)

        def on_wait(notice: str) -> None:
            threading.Thread(target=hang_up, daemon=True).start()
            if source.on_wait:
                source.on_wait(notice)

        try:
            return _forwarded(agent, recording, payload, on_wait)
        except InputError as error:
            return refusal(error)

    if isinstance(where, Recording):
        leave_resident(path, partial(forward, where), forwarder.tls_context)
    else:
        leave_resident(path, partial(alone.answer_alone, agent, where), partial(alone.warm_up, where))


def _forwarded(
    agent: str, where: Recording, payload: bytes, on_wait: Callable[[str], None] | None = None
) -> HookAnswer:
    from agentboundary.capture.hooks import forwarder  # it needs a POSIX system, and `--help` does not

    if (event := read_event(payload)).get("hook_event_name") == "SessionStart":
        from agentboundary.capture.hooks.events import FACTS, agent_facts, speaker_of
        from agentboundary.capture.hooks.source import PARENT

        if dialect := speaker_of(agent, event):
            payload = json.dumps(event | {FACTS: agent_facts(dialect, event, PARENT)[0]}).encode()
    token_file = str(where.token_file) if where.token_file else None
    try:
        status, output = forwarder.forward(where.url, agent, payload, token_file, on_wait)
    except (OSError, ValueError) as error:
        raise InputError(f"no answer from {where.url}: {error}") from None
    return HookAnswer(status, output.decode(errors="replace"))


def _end(answer: HookAnswer) -> NoReturn:
    try:
        if report := os.environ.get(REPORT_VARIABLE):
            with suppress(OSError), open(report, "a") as file:
                print(answer.text if answer.status else "", file=file)
        print(answer.text, end="", file=sys.stderr if answer.status else sys.stdout, flush=True)
    except BaseException:
        os._exit(2)
    os._exit(answer.status)  # everything is on disk, and the agent should not wait for Python to tidy up
