"""How spans nest, and which of them show the same MCP call.

One call can have a span from the agent's framework, one from the MCP client and one from the server, each below
the last. The outermost gets the receipt.
"""

from collections.abc import Iterator

import msgspec

from agentboundary.adapters.joins import JoinTable, OverflowList
from agentboundary.adapters.model import Action
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.spans import Span
from agentboundary.adapters.vendors.values import epoch_seconds

_MAX_LEVELS = 64
"""Also ends the search in spans that name each other as parents."""
_WEIGHTS = {"success": 1, "failure": 2, "blocked": 3}
"""Of two outcomes of one call, the weightier holds. An outer span often misses an error in the reply."""
_NO_CALLER = (
    "MCP calls are pending, since their callers' spans are not in these files and would repeat them; "
    "add those, or give --final"
)
_Node = tuple[str, str | None]
"""A span's parent, and its tool if it is a call."""
_Outer = tuple[str, str, str]
"""A tool span, its parent and its tool."""


class SpanCall(msgspec.Struct, array_like=True, gc=False):
    action: Action
    trace: str
    span: str
    parent: str
    call: str = ""
    """Its conversation and its id in that, if it has one."""
    call_id: str | None = None
    may_be_joined_late: bool = False
    is_server: bool = False
    """Whether an MCP span names its tool as the conventions ask, which the SDK's client does not."""


def take_over(action: Action, other: Action) -> None:
    """Adds what another span says of the same call: what this one lacks, and any failure or refusal."""
    if not action.arguments and other.arguments:
        action.arguments = other.arguments
        action.inferred = tuple(path for path in action.inferred if path != "arguments_hash")
        if "arguments_hash" in other.inferred:
            action.infer("arguments_hash")
    action.system = action.system or other.system
    action.aliases += (other.key, *other.aliases)
    if other.decision and not action.decision:
        action.decision, action.approval = other.decision, other.approval
        action.infer("policy.decision")
    if _WEIGHTS.get(other.status, 0) > _WEIGHTS.get(action.status, 0):
        action.status, action.error_code = other.status, other.error_code
        action.infer("execution.status")


class SpanTree:
    def __init__(self) -> None:
        self._parents: JoinTable[_Node] = JoinTable(_Node)
        self._mcp_calls: OverflowList[SpanCall] = OverflowList(SpanCall)
        self._last_inner: JoinTable[tuple[float, str]] = JoinTable(tuple[float, str], max)
        self._inner_calls: JoinTable[list[SpanCall]] = JoinTable(list[SpanCall], list.__add__, is_bulky=True)

    def add(self, span: Span, tool: str | None) -> None:
        self._parents.add(span.id, (span.parent, tool))

    def hold_mcp_call(self, call: SpanCall) -> None:
        self._mcp_calls.append(call)

    def has_near_parent(self, call: SpanCall) -> bool:
        return self._parents.near(call.parent) is not None

    def outermost_mcp_calls(self, summary: Summary, final: bool) -> Iterator[SpanCall]:
        """Yields the MCP spans that are calls of their own, and notes the others for `absorb`."""
        # A tool that calls a server several times has made several calls. It stands only for the last.
        outermost: OverflowList[SpanCall] = OverflowList(SpanCall)
        inner: OverflowList[tuple[SpanCall, _Outer]] = OverflowList(tuple[SpanCall, _Outer])
        for call in self._mcp_calls:
            if outer := self._outer(call.parent, call.action.tool or ""):
                self._last_inner.add(outer[0], (epoch_seconds(call.action.time), call.span))
                inner.append((call, outer))
            else:
                outermost.append(call)
        for call, outer in inner:
            if (top := self._top(call.span, outer)) == call.span:
                outermost.append(call)
            else:
                self._inner_calls.add(top, [call])
                summary.imported += call.action.records
        for call in outermost:
            lacks_server = not self.absorb(call, is_mcp=True) and not call.is_server
            lacks_caller = call.parent and self._parents.get(call.parent) is None
            if not final and (lacks_caller or (lacks_server and call.action.status == "unknown")):
                call.action.status = "running"  # the caller's span or the server's may yet name the receipt
                if lacks_caller:
                    summary.notices[_NO_CALLER] += 1
            yield call

    def absorb(self, call: SpanCall, is_mcp: bool = False) -> bool:
        """Adds what the spans below it say of the same call. Returns whether one of them is a server's."""
        action, has_server = call.action, False
        for inner in (self._inner_calls and self._inner_calls.get(call.span)) or ():
            below = inner.action
            take_over(action, below)
            if is_mcp and inner.is_server and not call.is_server:
                action.aliases += (action.key,)
                action.key = below.key  # as when the server's spans are imported alone
            has_server |= inner.is_server
        return has_server

    def _top(self, span: str, outer: _Outer | None) -> str:
        top = span
        for _ in range(_MAX_LEVELS):
            if not outer or (self._last_inner.get(outer[0]) or (0, ""))[1] != top:
                return top
            top, parent, tool = outer
            outer = self._outer(parent, tool)
        return span

    def _outer(self, above: str, tool: str) -> _Outer | None:
        """Returns the nearest tool span from here up, if it names this tool, with or without a server's prefix."""
        for _ in range(_MAX_LEVELS):
            if not above or not (found := self._parents.get(above)):
                break
            parent, name = found
            if name:
                prefix = name.removesuffix(tool)
                is_same = not prefix or (prefix != name and not prefix[-1].isalnum())
                return (above, parent, name) if is_same else None
            above = parent
        return None
