"""Answers one hook event of any agent, as a step of the call tracker."""

import json
import os
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from msgspec.structs import replace

from agentboundary.capture.hooks.answers import HookAnswer, refusal
from agentboundary.capture.hooks.dialects import dialect_of
from agentboundary.capture.hooks.dialects.base import Dialect, HookStep
from agentboundary.capture.hooks.history import Transcript, has_receipt
from agentboundary.capture.hooks.payload import (
    Event,
    batch_calls,
    optional_text,
    read_event,
    session_resource,
    text,
    tool_input,
)
from agentboundary.capture.hooks.source import EventSource, installed_version
from agentboundary.capture.tracker import LONGEST_CALL, CallTracker, Fate, ToolCall
from agentboundary.errors import InputError
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.provenance import INFERRED
from agentboundary.runtime.endings import DENIED_ELSEWHERE, UNKNOWN
from agentboundary.runtime.model import scope_prefix

FACTS = "agentboundary_agent"
"""The member in which `hook --recorder` adds the agent's version and model to a session's first event."""

_UNTRUSTED = EventSource()
_MOST_SESSIONS = 10_000
_BY_SUBAGENT = " by "
_NOT_FOR_CURSOR = (
    "Cursor has loaded Claude Code's hook, which cannot judge or record Cursor's calls, so this one is blocked. "
    "To use Cursor without the hook, turn off third-party configs in Cursor's settings."
)

_Output = dict[str, Any] | None


def answer_event(
    agent: str, payload: bytes, tracker: CallTracker, source: EventSource = _UNTRUSTED
) -> HookAnswer:
    """Handles an event, and may wait for approval. Any error becomes the answer that stops the call.

    Threads may share the tracker, which stays open.
    """
    try:
        event = read_event(payload)
        dialect = speaker_of(agent, event)
        output = _Exchange(dialect, dialect.common_form(event), tracker, source).answer() if dialect else None
    except Exception as error:
        return refusal(error)
    return HookAnswer(0, json.dumps(output) + "\n" if output else "")


def end_open_calls(agent: str, tracker: CallTracker, source: EventSource) -> None:
    """Gives a receipt to each call that is open in the sessions which this tracker saw, once the agent is gone."""
    for prefix, session in tracker.sessions.copy().items():
        if prefix.startswith(_agent_prefix(source, agent)):
            _Exchange(dialect_of(agent), session, tracker, source).end_session()


def speaker_of(agent: str, event: Event) -> Dialect | None:
    """Returns the dialect of the agent that sent the event, since others load Claude Code's hooks too.

    Cursor has no dialect. Its calls are refused, and its other events give None.
    """
    if agent == "claude-code":
        if "cursor_version" in event:
            if text(event, "hook_event_name").lower() == "pretooluse":
                raise InputError(_NOT_FOR_CURSOR)
            return None
        if "timestamp" in event and event.keys().isdisjoint(("tool_use_id", "prompt_id")):
            return dialect_of("copilot")
    return dialect_of(agent)


def agent_facts(dialect: Dialect, event: Event, source: EventSource) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the agent's version and model as far as they can be found, and the provenance of any guess."""
    transcript = Transcript(dialect.transcript_path(event), source.open_transcript)
    version = source.version or (dialect.version_in(os.environ) if source.is_parent else None)
    version, guessed = version or dialect.version(transcript), {}
    if not version and source.is_parent and (version := installed_version(dialect)):
        guessed["agent.framework_version"] = INFERRED
    model = dialect.model(event, transcript)
    if not model and source.is_parent and (model := dialect.model_in(os.environ)):
        guessed["agent.model"] = INFERRED
    facts = {"framework_version": version, "model": model}
    return {name: value for name, value in facts.items() if value}, guessed


def _agent_prefix(source: EventSource, agent: str) -> str:
    return f"{scope_prefix(source.scope)}{agent}/"


class _Exchange:
    def __init__(self, dialect: Dialect, event: Event, tracker: CallTracker, source: EventSource) -> None:
        self._dialect, self._event, self._tracker, self._source = dialect, event, tracker, source
        self._agent_prefix = _agent_prefix(source, dialect.agent)
        self._prefix = f"{self._agent_prefix}{text(event, 'session_id')}/"
        self._transcript = Transcript(dialect.transcript_path(event), source.open_transcript)

    def answer(self) -> _Output:
        event, name = self._event, text(self._event, "hook_event_name")
        self._remember_session()
        match self._dialect.steps.get(name):
            case HookStep.BEFORE:
                return self._start()
            case HookStep.AFTER:
                return self._finish()
            case HookStep.REFUSED:
                refused = self._key(text(event, "tool_use_id"))
                self._settle(lambda key, _: Fate(DENIED_ELSEWHERE) if key == refused else None)
            case HookStep.BATCH_END:
                self._end_batch()
            case HookStep.TURN_END:
                self._settle(lambda key, _: self._fate(key))
            case HookStep.SESSION_START | HookStep.SESSION_END:
                if event.get("source") != "compact":  # calls go on through a compaction
                    self.end_session()
            case None if "tool_use_id" in event or ("tool_name" in event and name != "PermissionRequest"):
                raise InputError(
                    f"{name!r:.60} is about a tool call, but is not an event that this release knows"
                )
        return None

    def end_session(self) -> None:
        def fate(key: str, is_overdue: bool) -> Fate | None:
            if not key.startswith(self._prefix):
                return Fate(UNKNOWN) if is_overdue else None
            return self._transcript.awaited(lambda: self._fate(key)) or Fate(UNKNOWN)

        self._settle(fate)

    def _start(self) -> _Output:
        call, call_id = self._call()
        try:
            canonical_json(call.arguments)
        except InputError as error:
            self._tracker.record_unreadable(call._replace(arguments={"error": str(error)}, spelling=None))
            return self._dialect.verdict("deny", f"agentboundary: tool_input cannot be recorded: {error}")
        source = self._source
        verb, message = self._tracker.start_detached(
            self._new_key(call, call_id),
            call,
            host_can_ask=source.is_parent and self._dialect.can_prompt(self._event),
            on_wait=source.on_wait,
            cancelled=source.cancelled,
        )
        if verb == "run":  # never answered with "allow", which would skip the user's own prompt
            return {"systemMessage": f"agentboundary: {message}"} if message else None
        return self._dialect.verdict(verb, f"agentboundary: {message}")

    def _key(self, call_id: str) -> str:
        """Some providers number the calls of each conversation, so the ids of two sub-agents can be equal."""
        subagent = self._dialect.has_call_ids and optional_text(self._event, "agent_id")
        return self._prefix + call_id + (_BY_SUBAGENT + subagent if subagent else "")

    def _new_key(self, call: ToolCall, call_id: str) -> str:
        key = self._key(call_id)
        if self._dialect.has_call_ids:
            return key
        # Two calls may start in one millisecond, and one event may come twice.
        found = next(self._tracker.equal_detached(key, call._replace(restates=None)), None)
        return found[0] if found else f"{key}/{os.urandom(8).hex()}"

    def _finish(self) -> _Output:
        event, tracker = self._event, self._tracker
        call, call_id = self._call()
        key, outcome = self._key(call_id), self._dialect.outcome(event, self._transcript)

        def is_recorded() -> bool:  # an event comes twice when two settings files install the hook
            return has_receipt(tracker.ledger_path, event, call_id)

        if not self._dialect.has_call_ids:
            # Of equal calls the newest is taken, since an older one may have been refused without an event.
            if found := next(tracker.equal_detached(self._prefix, call._replace(restates=None)), None):
                key = found[0]
            elif found := next(tracker.equal_detached(self._prefix, call), None):
                key, call = found[0], call._replace(arguments=found[1])
            outcome = replace(outcome, result_ref=call_id)
        duration = event.get("duration_ms")
        if not (isinstance(duration, int | float) and 0 <= duration < LONGEST_CALL.total_seconds() * 1000):
            duration = 0
        reason = tracker.finish_detached(
            key,
            call,
            outcome,
            prompt=self._prompt,
            duration=timedelta(milliseconds=duration),
            is_recorded=is_recorded,
        )
        if not reason:
            return None
        warning = f"{text(event, 'tool_name')} ran, although {reason}"
        if self._source.on_breach:
            self._source.on_breach(warning)
        return {"systemMessage": f"agentboundary: {warning}"}

    def _end_batch(self) -> None:
        listed = {self._key(text(call, "tool_use_id")): call for call in batch_calls(self._event)}

        def fate(key: str, _: bool) -> Fate | None:
            if key not in listed:
                return None
            return self._fate(key) or Fate(self._dialect.listed_outcome(listed[key]) or UNKNOWN)

        self._settle(fate)

    def _settle(self, fate: Callable[[str, bool], Fate | None]) -> None:
        self._tracker.abandon_detached(self._agent_prefix, fate, self._prompt)

    def _fate(self, key: str) -> Fate | None:
        call_id = key.removeprefix(self._prefix).partition(_BY_SUBAGENT)[0]
        return self._dialect.fate(call_id, self._transcript) if key.startswith(self._prefix) else None

    @property
    def _prompt(self) -> str:
        return f"{self._dialect.agent} permission prompt"

    def _call(self) -> tuple[ToolCall, str]:
        """Returns the call and its id. Where the agent has none, the tool and the event's time make one."""
        dialect, event = self._dialect, self._event
        tool, (arguments, is_mended) = text(event, "tool_name"), tool_input(event)
        if dialect.has_call_ids:
            call_id = text(event, "tool_use_id")
        else:
            call_id = f"{tool}@{optional_text(event, 'timestamp') or self._tracker.now()}"
        facts, provenance = agent_facts(dialect, event, self._source)
        reported = self._tracker.sessions.get(self._prefix, {}).get(FACTS, {})
        provenance |= {f"agent.{name}": INFERRED for name in reported.keys() - facts.keys()}
        details = {
            "name": tool,
            "resource_id": session_resource(event),
            "agent": {"framework": dialect.agent, **reported, **facts},
            "actor": self._source.actor,
            "result_ref": call_id,
        }
        if is_mended:
            provenance["arguments_hash"] = INFERRED
        spelling, server = dialect.spelling(event), dialect.server(event)
        call = ToolCall(spelling.capability, arguments, server, dialect.agent, details, provenance, spelling)
        return call._replace(restates=partial(dialect.is_restated, event, arguments)), call_id

    def _remember_session(self) -> None:
        """Keeps what a long-lived tracker needs to describe the session's calls, and to end them."""
        sessions, event = self._tracker.sessions, self._event
        if self._prefix in sessions and FACTS not in event:
            return
        if len(sessions) >= _MOST_SESSIONS:
            sessions.clear()
        facts = {name: optional_text(event.get(FACTS), name) for name in ("framework_version", "model")}
        sessions[self._prefix] = {
            "session_id": text(event, "session_id"),
            "transcript_path": optional_text(event, "transcript_path"),
            FACTS: {name: value for name, value in facts.items() if value},
        }
