"""The conventions by which libraries describe a tool call in a span. The first row that fits is used."""

import ast
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from agentboundary.adapters.model import Action
from agentboundary.adapters.vendors.spans import Attributes, Span, text, value
from agentboundary.adapters.vendors.tool_results import decode_object, reports_error

OPERATION, TOOL, CALL_ID = "gen_ai.operation.name", "gen_ai.tool.name", "gen_ai.tool.call.id"
MCP_METHOD = "mcp.method.name"
CLOUDFLARE_STEP, _FAILURE_STAGE = "cloudflare.agents.operation.name", "pydantic_ai.tool.failure_stage"
_ARGUMENTS, _RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
_ADK = "gcp.vertex.agent."
MCP_LIBRARY = "opentelemetry.instrumentation.mcp"
MONOCLE, MONOCLE_TYPE = "Monocle", "span.type"
_LONGEST_LITERAL = 2**16

MODEL_KEYS = ("gen_ai.request.model", "llm.model_name", "ai.model.id")
CONVERSATION_KEYS = ("gen_ai.conversation.id", "session.id", "traceloop.association.properties.thread_id")
_PAUSES = ("GraphInterrupt", "ApprovalRequired", "CallDeferred")
"""The exceptions by which a tool asks to be called again later."""

_check_json = msgspec.json.Decoder(msgspec.Raw).decode


class Convention(NamedTuple):
    name: str
    marks: dict[str, str | bool]
    """The value that each attribute must have, or whether it must be there."""
    tool: tuple[str, ...] = (TOOL,)
    call_id: tuple[str, ...] = (CALL_ID,)
    arguments: tuple[str, ...] = (_ARGUMENTS,)
    result: tuple[str, ...] = (_RESULT,)
    events: tuple[str, ...] = ()
    """The events whose attributes are read as the span's own, under keys like `EVENT/KEY`."""
    is_mcp: bool = False
    amend: Callable[[Action, Span, Any], None] | None = None
    """Applies what is particular to the library, given the result."""


def _amend_adk(action: Action, span: Span, result: Any) -> None:
    """A call that waits, or that failed in its reply, differs from a success only in the reply."""
    if result == '{"result": "<not specified>"}' and action.status == "success":  # it has not replied yet
        action.status = "unknown"
    elif result == "{}":  # this stands for both the arguments and the reply when content is not recorded
        action.arguments = None if action.arguments == b"{}" else action.arguments
        action.status = "unknown" if action.status == "success" else action.status
    elif isinstance(result, str) and '"error"' in result and (error := _adk_error(decode_object(result))):
        action.status = "failure"
        if str(error).startswith("This tool call requires confirmation"):
            action.status = "waiting"
        elif error == "This tool call is rejected.":
            action.status, action.decision, action.error_code = "blocked", "require-approval", None
        action.infer("execution.status")


def _adk_error(reply: dict[str, Any]) -> object:
    """ADK writes an `error`, and its guide has tools answer with a `status`."""
    return reply.get("error") or reply.get("status") == "error"


def _amend_strands(action: Action, span: Span, result: Any) -> None:
    """The span's status is OK even if the tool was interrupted. It then has no status of the tool's own."""
    own = text(span.attributes, "gen_ai.tool.status") or text(span.attributes, "tool.status")
    if action.status != "failure":
        action.status = "success" if own == "success" else "failure" if own == "error" else "running"


def _unwrap_arguments(action: Action, span: Span, result: Any) -> None:
    """Takes the arguments out of the record of a Python call. Anything but an object is a rendering of them."""
    given = action.arguments
    if not given or not given.startswith(b"{"):
        action.arguments = None
    elif b'"kwargs"' in given or b'"tool_name"' in given:
        members = msgspec.json.decode(given, type=dict[str, msgspec.Raw])
        if "input_str" in members:
            inner = members.get("inputs")
        elif members.keys() == {"tool_name", "arguments"}:
            inner = members["arguments"]
        elif bytes(members.get("args", b"")) == b"[]" and "kwargs" in members:
            inner = members["kwargs"]
        elif (
            "args" in members and "kwargs" in members
        ):  # positional arguments have no names to be taken out by
            inner = msgspec.Raw(given)
        else:
            return
        action.arguments = bytes(inner) if inner and bytes(inner).startswith(b"{") else None
        action.infer("arguments_hash")


def _amend_monocle(action: Action, span: Span, result: Any) -> None:
    """Takes the arguments if they are an object, which for most frameworks is in Python's notation."""
    if action.arguments is None:
        given = next((text(event.attributes, "input") for event in span.events(("data.input",))), None)
        action.arguments = _python_object(given or "")
        action.infer("arguments_hash")
    elif not action.arguments.startswith(b"{"):
        action.arguments = None


def _python_object(literal: str) -> bytes | None:
    if not literal.startswith("{") or len(literal) > _LONGEST_LITERAL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            found = ast.literal_eval(literal)
        return msgspec.json.encode(found) if isinstance(found, dict) else None
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


_STRANDS = Convention(
    "Strands",
    {"gen_ai.system": "strands-agents", TOOL: True},
    arguments=(_ARGUMENTS, "gen_ai.tool.message/content"),
    events=("gen_ai.tool.message",),
    amend=_amend_strands,
)
_MONOCLE = Convention(
    MONOCLE,
    {MONOCLE_TYPE: "agentic.tool.invocation"},
    tool=("entity.1.name",),
    arguments=("data.input/input",),
    result=("data.output/response", "data.output/output"),
    events=("data.input", "data.output"),
    amend=_amend_monocle,
)
_GOOGLE_ADK = Convention(
    "Google ADK",
    {_ADK + "event_id": True, TOOL: True},
    arguments=(_ARGUMENTS, _ADK + "tool_call_args"),
    result=(_RESULT, _ADK + "tool_response"),
    amend=_amend_adk,
)
CONVENTIONS = (
    _GOOGLE_ADK,
    _GOOGLE_ADK._replace(marks={_ADK + "tool_call_args": True, TOOL: True}),
    _GOOGLE_ADK._replace(marks={CALL_ID: "<not specified>", TOOL: True}),
    _STRANDS,
    _STRANDS._replace(marks={"gen_ai.provider.name": "strands-agents", TOOL: True}),
    _MONOCLE,
    _MONOCLE._replace(
        marks={MONOCLE_TYPE: "agentic.mcp.invocation", "entity.1.type": "mcp.server"}, is_mcp=True
    ),
    Convention(
        "OpenLLMetry",
        {"traceloop.span.kind": "tool"},
        tool=(TOOL, "traceloop.entity.name"),
        arguments=("traceloop.entity.input", _ARGUMENTS),
        result=("traceloop.entity.output", _RESULT),
        amend=_unwrap_arguments,
    ),
    Convention(
        "GenAI",
        {OPERATION: "execute_tool"},
        arguments=(_ARGUMENTS, "gen_ai.tool.args", "tool_arguments", "ai.toolCall.args"),
        result=(_RESULT, "tool_response", "ai.toolCall.result"),
    ),
    Convention(
        "OpenInference",
        {"openinference.span.kind": "TOOL"},
        tool=("tool.name", TOOL),
        call_id=("tool.id", "tool_call.id", CALL_ID),
        arguments=("input.value",),
        result=("output.value",),
        amend=_unwrap_arguments,
    ),
    Convention(
        "Vercel AI SDK",
        {"ai.toolCall.name": True},
        tool=("ai.toolCall.name",),
        call_id=("ai.toolCall.id",),
        arguments=("ai.toolCall.args", "ai.toolCall.input"),
        result=("ai.toolCall.result", "ai.toolCall.output"),
    ),
    Convention("MCP", {MCP_METHOD: "tools/call"}, tool=(TOOL, "mcp.tool.name")),
    Convention(
        "older Pydantic AI",
        {TOOL: True, CALL_ID: True, OPERATION: False},
        arguments=(_ARGUMENTS, "tool_arguments"),
        result=(_RESULT, "tool_response"),
    ),
)

Candidates = list[tuple[Convention, tuple[tuple[str, str], ...]]]


def candidates(keys: tuple[str, ...]) -> Candidates:
    """Returns the conventions whose attributes are all there, each with the values that remain to be checked."""
    return [
        (row, tuple((key, mark) for key, mark in row.marks.items() if isinstance(mark, str)))
        for row in CONVENTIONS
        if all((key in keys) == bool(mark) for key, mark in row.marks.items())
    ]


def convention_of(rows: Candidates, attributes: Attributes, operation: str | None) -> Convention | None:
    """Returns None for a span that is no tool call in any of the conventions."""
    for row, marks in rows:
        for key, mark in marks:
            if (operation if key == OPERATION else text(attributes, key)) != mark:
                break
        else:
            return row
    return None


def tool_in_name(span: Span, is_mcp: bool) -> str:
    """Returns the tool from a span's name, which the conventions make of the operation and the tool."""
    if is_mcp:
        return span.name.partition("tools/call ")[2]
    return span.name.removeprefix("execute_tool ") if span.name.startswith("execute_tool ") else ""


def runs_nothing(span: Span, tool: str | None) -> bool:
    """Whether this tool span is ADK's sum of parallel calls, a step of Cloudflare's approvals, or a handoff."""
    if CLOUDFLARE_STEP in span.attributes and text(span.attributes, CLOUDFLARE_STEP) == "tool.approval":
        return True
    return tool == "(merged tools)" if tool else span.name.startswith("handoff to ")


def read_call(action: Action, span: Span, convention: Convention) -> None:
    """Gives the action its arguments and outcome."""
    attributes = span.attributes
    from_events: dict[str, Any] = {}
    action.error_code = raised = text(attributes, "error.type") if "error.type" in attributes else None
    for event in span.events(("exception", *convention.events)) if span.written_events else ():
        if event.name == "exception":
            raised = text(event.attributes, "exception.type") or raised or "exception"
        else:
            for key, given in event.attributes.items():
                from_events[f"{event.name}/{key}"] = given
    arguments, result = value(attributes, convention.arguments), value(attributes, convention.result)
    if from_events:
        arguments = value(from_events, convention.arguments) if arguments is None else arguments
        result = value(from_events, convention.result) if result is None else result
    action.arguments = _json_text(arguments)
    if result is not None and not isinstance(result, str):
        result = msgspec.json.encode(result).decode()
    if "pydantic_ai.tool.deferral.name" in attributes or (raised and raised.endswith(_PAUSES)):
        action.status = "waiting"
    elif _FAILURE_STAGE in attributes and text(attributes, _FAILURE_STAGE) == "validation":
        action.status, action.error_code = "blocked", "invalid-input"
        action.infer("execution.status", "execution.error_code")
    elif span.status == "error" or action.error_code or (result and reports_error(result)):
        action.status = "failure"
    elif "cloudflare.agents.canceled" in attributes or "cloudflare.agents.span.truncated" in attributes:
        action.status = "unknown"
    elif action.time is None:
        action.status = "running"
    elif span.status == "ok":
        action.status = "success"
    else:
        action.status = "unknown" if result is None else "success"
        action.infer("execution.status")
    if convention.amend:
        convention.amend(action, span, result)


def _json_text(given: Any) -> bytes | None:
    if not isinstance(given, str):
        return None if given is None else msgspec.json.encode(given)
    try:
        return bytes(_check_json(given))
    except msgspec.DecodeError:
        return None  # it was cut short, or is a language's own notation: the real value is lost
