"""LangSmith runs, from the SDK, the query APIs, the command line or a bulk export, in any order."""

import re
from collections.abc import Iterable, Iterator
from io import BufferedReader
from typing import Any

import msgspec

from agentboundary._io.streams import file_format
from agentboundary.adapters.joins import Backlog, JoinTable, SoleValues
from agentboundary.adapters.model import RECORD_ERRORS, Action, Adapter, NotUnderstood, Rejected
from agentboundary.adapters.summary import Place, Summary
from agentboundary.adapters.vendors.langsmith_gateway import POLICY_PREFIX, REQUEST, Gateway
from agentboundary.adapters.vendors.langsmith_parquet import parquet_runs
from agentboundary.adapters.vendors.langsmith_reviews import MIDDLEWARE, CallRef, Reviews, is_review
from agentboundary.adapters.vendors.langsmith_runs import Metadata, Run, parse_run_time, shown
from agentboundary.adapters.vendors.tool_requests import ToolRequests, requested_tools, tools_of_last_turn
from agentboundary.adapters.vendors.tool_results import reports_error
from agentboundary.adapters.vendors.values import text_of

_OTHER_KINDS = {"chain", "retriever", "embedding", "prompt", "parser"}
_EXCEPTION = re.compile(r"[A-Z]\w*(?=[(:])")


class _ToolMessage(msgspec.Struct, gc=False):
    status: Any = None
    tool_call_id: Any = None


class _Outputs(msgspec.Struct, gc=False):
    output: _ToolMessage | None = None


_Held = tuple[Action, CallRef]

_read_outputs = msgspec.json.Decoder(_Outputs).decode


class LangSmith(Adapter):
    record_type = Run

    def __init__(self, summary: Summary, source_key: bytes | None = None) -> None:
        super().__init__(summary, source_key)
        self._held: Backlog[_Held] = Backlog(_Held, self._is_complete)
        self._unfinished: dict[str, tuple[Run, int]] = {}
        self._models = SoleValues()
        self._begun: JoinTable[bool] = JoinTable(bool)
        self._reviews = Reviews()
        self._gateway = Gateway()
        self._requests = ToolRequests()
        self._last_root: tuple[Run, Place] | None = None

    def recognises(self, run: Run) -> bool:
        is_page = (run.runs is not None and run.cursors) or (run.items is not None and run.next_cursor)
        return bool((run.id and run.run_type) or is_page)

    def unpack(self, page: Run) -> list[Any] | None:
        if page.id:
            children, page.child_runs, page.runs = page.child_runs or page.runs, None, None
            return [page, *children] if children else None
        if page.post is not None or page.patch is not None:
            return (page.post or []) + (page.patch or [])
        return next((runs for runs in (page.runs, page.items, page.traces) if runs is not None), None)

    def unpack_binary(self, name: str, file: BufferedReader) -> Iterator[bytes] | None:
        return parquet_runs(name) if file_format(file.peek()[:4]) == "parquet" else None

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
            self._check_last_root()
            self._last_root = run, self.place
        if kind == "tool" or name == REQUEST or name.startswith(MIDDLEWARE):
            if run.is_over:
                self._unfinished.pop(key, None)
                self._read_call(run, records)
            else:
                run.detach()
                self._unfinished[key] = (run, records)
        elif kind == "llm":
            self._requests.excuse(run.trace)
            metadata = run.read_metadata()
            agent = f"{_thread(run, metadata)}/{text_of(metadata.lc_agent_name)}"
            self._models.add(agent, text_of(metadata.ls_model_name) or "")
            if b"gateway" in bytes(run.metadata_text()):
                self._gateway.read_child(run)
            elif not metadata.ls_structured_output_format and self._requests.may_name_another(run.outputs):
                self._requests.add(requested_tools(run.outputs), self.place)
        elif name.startswith((POLICY_PREFIX, "gateway.")):
            self._gateway.read_child(run)
        elif kind not in _OTHER_KINDS:
            raise NotUnderstood(f"this run has the unknown run_type {kind!r:.100}, and may be a tool call")
        if run.end_time is None:
            self._begun.add(key, True)  # its end may be uploaded with nothing but the id
        due = self._held.tick()
        return [self._release(*held, is_final=False) for held in due] if due else ()

    def finish(self) -> Iterator[Action]:
        for run, records in self._unfinished.values():
            try:
                self._read_call(run, records)
            except NotUnderstood as error:
                self.summary.cannot_understand(self.place, f"unfinished run {run.id}: {error}", records)
            except RECORD_ERRORS as error:
                self.summary.reject(self.place, f"unfinished run {run.id}: {error}", records)
        for held in self._held.rest():
            yield self._release(*held, is_final=True)
        for action in self._reviews.unanswered(self.summary):
            self._requests.traced.add(action.tool)
            yield action
        self._check_last_root()
        self._requests.report(self.summary)

    def _check_last_root(self) -> None:
        """Looks for calls in a root, unless a model's run has come since. An export may hold only roots."""
        if self._last_root and not self._requests.is_excused(self._last_root[0].trace):
            root, place = self._last_root
            self._requests.add_unless_excused(tools_of_last_turn(root.outputs), place, root.trace)

    def _read_call(self, run: Run, records: int) -> None:
        is_tool = (run.run_type or "").lower() == "tool"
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
                self._requests.traced.add(refusal.tool)
                self._reviews.end(refusal, call)
                self._held.hold((_describe(refusal, run, metadata), call))
            return
        action = Action(run.id or "", run.name, "running", parse_run_time(run.end_time), shown(run.inputs))
        action.records = records
        self._requests.traced.add(run.name)
        if action.time is None:
            action.time = parse_run_time(run.start_time)
            action.infer("execution.completed_at")
        call_id = text_of(run.extra and run.extra.tool_call_id) or text_of(metadata.lc_tool_call_id)
        call = CallRef(thread, run.trace, call_id or text_of(_message(run).tool_call_id) or run.name)
        if run.is_paused:  # the tool itself asked a question, and runs again from its start on the answer
            self._reviews.wait(call, action)
            return
        if run.is_over:
            _read_outcome(action, run)
        self._reviews.end(action, call)
        if not call_id:  # where only the result names the call, a run of it that was paused has just its name
            self._reviews.end(action, call._replace(id=run.name))
        self._held.hold((_describe(action, run, metadata), call))

    def _is_complete(self, held: _Held) -> bool:
        action, call = held
        has_model = self._models.near(f"{call.thread}/{action.actor}") is not None
        return has_model and self._reviews.is_settled(action, call)

    def _release(self, action: Action, call: CallRef, is_final: bool) -> Action:
        if call.thread:
            self._reviews.settle(action, call)
            action.model = (self._models.get if is_final else self._models.near)(
                f"{call.thread}/{action.actor}"
            )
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
    status, outputs = (run.status or "").lower(), shown(run.outputs)
    if status == "cancelled":
        action.status = "unknown"
    elif run.error or status == "error":
        exception = _EXCEPTION.match(run.error or "")
        action.status, action.error_code = "failure", exception[0] if exception else None
        action.infer("execution.error_code")
    elif outputs and b"rror" in outputs and reports_error(outputs.decode(errors="replace")):
        action.status = "failure"
    elif status == "success" or (not status and outputs):
        action.status = "success"
        # Without its outputs, an error that the tool handled itself would not show.
        if not outputs or not (status or _message(run).status):
            action.infer("execution.status")
    else:
        action.status = "unknown"


def _message(run: Run) -> _ToolMessage:
    """Returns the message in which the tool answered the model, or an empty one."""
    try:
        message = _read_outputs(run.outputs).output
    except msgspec.DecodeError:
        message = None
    return message if message and message.tool_call_id else _ToolMessage()
