"""LangSmith runs, as uploaded by the SDK or as pages of either query API, in any order."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from agentboundary.adapters.joins import Delay, Recent, SoleValues
from agentboundary.adapters.model import RECORD_ERRORS, Action, Adapter, Rejected
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.langsmith_gateway import POLICY_PREFIX, REQUEST, Gateway
from agentboundary.adapters.vendors.langsmith_reviews import MIDDLEWARE, CallRef, Reviews, is_review
from agentboundary.adapters.vendors.langsmith_runs import Metadata, Run, parse_run_time
from agentboundary.adapters.vendors.values import json_text, text_of

_OTHER_KINDS = {"chain", "retriever", "embedding", "prompt", "parser"}
_EXCEPTION = re.compile(r"[A-Z]\w*(?=[(:])")


class _ToolMessage(msgspec.Struct, gc=False):
    status: Any = None
    tool_call_id: Any = None


class _Outputs(msgspec.Struct, gc=False):
    output: _ToolMessage | None = None


_read_outputs = msgspec.json.Decoder(_Outputs).decode


class LangSmith(Adapter):
    record_type = Run

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._held: Delay[tuple[Action, CallRef]] = Delay()
        self._unfinished: dict[str, tuple[Run, int]] = {}
        self._models: SoleValues[tuple[str, str | None]] = SoleValues()
        self._begun: Recent[str, bool] = Recent()
        self._reviews = Reviews()
        self._gateway = Gateway()

    def recognises(self, run: Run) -> bool:
        is_page = (run.runs is not None and run.cursors) or (run.items is not None and run.next_cursor)
        return bool((run.id and run.run_type) or is_page)

    def unpack(self, page: Run) -> list[msgspec.Raw] | None:
        if page.id:
            return None
        if page.post is not None or page.patch is not None:
            return (page.post or []) + (page.patch or [])
        return page.items if page.runs is None else page.runs

    def read(self, run: Run) -> Iterable[Action]:
        if not run.id:
            raise Rejected("it is not a run: it has no id")
        key, records = run.id, 1
        if self._unfinished and key in self._unfinished:
            start, records = self._unfinished[key]
            start.update(run)
            run, records = start, records + 1
        if not (run.run_type and run.name):
            if self._begun.get(key):
                return ()
            raise Rejected("it has no run_type or no name; the v2 API returns only what `selects` asks for")
        kind, name = run.run_type.lower(), run.name
        if not (run.parent_run_id or run.parent_run_ids) and kind == "chain":
            self._reviews.read_root(run)
        if kind == "tool" or name == REQUEST or name.startswith(MIDDLEWARE):
            if run.is_over:
                self._read_call(run, records)
                self._unfinished.pop(key, None)
            else:
                run.detach()
                self._unfinished[key] = (run, records)
        elif kind == "llm":
            metadata = run.read_metadata()
            self._models.offer(
                (_thread(run, metadata), text_of(metadata.lc_agent_name)), text_of(metadata.ls_model_name)
            )
            if b"gateway" in bytes(run.metadata_text()):
                self._gateway.read_child(run)
        elif name.startswith((POLICY_PREFIX, "gateway.")):
            self._gateway.read_child(run)
        elif kind not in _OTHER_KINDS:
            self.summary.notices["runs have an unknown run_type, and were not taken for calls"] += 1
        if run.end_time is None:
            self._begun[key] = True  # its end may be uploaded with nothing but the id
        due = self._held.tick()
        return [self._release(*held) for held in due] if due else ()

    def finish(self) -> Iterator[Action]:
        for run, records in self._unfinished.values():
            try:
                self._read_call(run, records)
            except RECORD_ERRORS as error:
                self.summary.reject(self.place, f"unfinished run {run.id}: {error}", records)
        for held in self._held.rest():
            yield self._release(*held)
        yield from self._reviews.unanswered()

    def _read_call(self, run: Run, records: int) -> None:
        is_tool = run.run_type in ("tool", "TOOL")
        if run.name == REQUEST and not is_tool:
            request = self._gateway.read_request(run)
            request.records = records
            self._held.hold((request, CallRef("", run.trace, None)))
            return
        if not (is_tool or is_review(run)):
            return
        metadata = run.read_metadata()
        thread = _thread(run, metadata)
        if not is_tool:
            for refusal, call in self._reviews.read_step(run, thread):
                self._held.hold((_describe(refusal, run, metadata), call))
            return
        action = Action(
            run.id or "", run.name, "running", parse_run_time(run.end_time), json_text(run.inputs)
        )
        action.records = records
        if action.time is None:
            action.time = parse_run_time(run.start_time)
            action.infer("execution.completed_at")
        call_id = text_of(run.extra and run.extra.tool_call_id) or text_of(metadata.lc_tool_call_id)
        if run.is_paused:  # the tool itself asked a question, and runs again from its start on the answer
            self._reviews.wait(thread, call_id or run.name, action)
            return
        if run.is_over:
            _read_outcome(action, run)
        self._held.hold((_describe(action, run, metadata), CallRef(thread, run.trace, call_id or run.name)))

    def _release(self, action: Action, call: CallRef) -> Action:
        if call.thread:
            self._reviews.settle(action, call)
            action.model = self._models.get((call.thread, action.actor))
            action.infer("agent.model")
        else:
            self._gateway.settle(action, call.trace)
        return action


def _thread(run: Run, metadata: Metadata) -> str:
    return run.trace if metadata.thread_id in (None, "") else str(metadata.thread_id)


def _describe(action: Action, run: Run, metadata: Metadata) -> Action:
    action.actor, action.environment = text_of(metadata.lc_agent_name), text_of(metadata.environment)
    if run.extra and (runtime := run.extra.runtime):
        action.framework = text_of(runtime.library)
        action.framework_version = text_of(runtime.library_version)
    return action


def _read_outcome(action: Action, run: Run) -> None:
    status, outputs = (run.status or "").lower(), json_text(run.outputs)
    if status == "cancelled":
        action.status = "unknown"
    elif run.error or status == "error":
        exception = _EXCEPTION.match(run.error or "")
        action.status, action.error_code = "failure", exception[0] if exception else None
        action.infer("execution.error_code")
    elif (reported := _reported_status(outputs)) == "error":
        action.status = "failure"
    elif status == "success" or (not status and outputs):
        action.status = "success"
        if not (status or reported):
            action.infer("execution.status")
    else:
        action.status = "unknown"


def _reported_status(outputs: bytes | None) -> Any:
    """Returns the status in the tool's message, which shows an error that the tool handled itself."""
    if not outputs or b"tool_call_id" not in outputs:
        return None
    try:
        message = _read_outputs(outputs).output
    except msgspec.ValidationError:
        return None
    return message.status if message and message.tool_call_id else None
