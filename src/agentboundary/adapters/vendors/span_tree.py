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
_NO_CALLER = (
    "MCP calls are pending, since their callers' spans are not in these files and would repeat them; "
    "add those, or give --final"
)
_Node = tuple[str, str | None, str | None, bool]
"""A span's parent, its tool if it is a call, the library that wrote it, and whether it failed."""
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


class SpanTree:
    def __init__(self) -> None:
        self._parents: JoinTable[_Node] = JoinTable(_Node)
        self._libraries: set[str | None] = set()
        """Those that wrote tool spans."""
        self._mcp_calls: OverflowList[SpanCall] = OverflowList(SpanCall)
        self._last_inner: JoinTable[tuple[float, str]] = JoinTable(tuple[float, str], max)
        self._inner_calls: JoinTable[list[SpanCall]] = JoinTable(list[SpanCall], list.__add__, is_bulky=True)

    def add(self, span: Span, tool: str | None) -> None:
        self._parents.add(span.id, (span.parent, tool, span.origin.library, span.status == "error"))
        if tool:
            self._libraries.add(span.origin.library)

    def hold_mcp_call(self, call: SpanCall) -> None:
        self._mcp_calls.append(call)

    def parent(self, call: SpanCall, is_final: bool) -> _Node | None:
        return self._parents.get(call.parent) if is_final else self._parents.near(call.parent)

    def repeats_parent(self, call: SpanCall, is_final: bool) -> bool:
        """Whether a second library traced this call in the span above, which says as much."""
        action = call.action
        parent = self.parent(call, is_final) if len(self._libraries) > 1 else None
        if parent is None or parent[1] != action.tool:
            return False
        _, _, library, has_failed = parent
        says_more = (
            action.decision or action.status == "blocked" or (action.status == "failure" and not has_failed)
        )
        return library != action.framework and not says_more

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
            action.arguments = action.arguments or below.arguments
            action.system = action.system or below.system
            if (action.status == "unknown" and below.status == "success") or (
                below.status == "failure" and action.status in ("success", "unknown")
            ):
                action.status, action.error_code = below.status, below.error_code
                action.infer("execution.status")
            if is_mcp and inner.is_server and not call.is_server:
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
            parent, name = found[:2]
            if name:
                prefix = name.removesuffix(tool)
                is_same = not prefix or (prefix != name and not prefix[-1].isalnum())
                return (above, parent, name) if is_same else None
            above = parent
        return None
