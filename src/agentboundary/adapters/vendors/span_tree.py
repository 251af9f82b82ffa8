"""How spans nest, and which of them show the same MCP call.

One call can have a span from the agent's framework, one from the MCP client and one from the server, each below
the last. The outermost gets the receipt.
"""

from collections.abc import Iterator

import msgspec

from agentboundary.adapters.joins import JoinTable, OverflowList
from agentboundary.adapters.model import Action
from agentboundary.adapters.summary import Summary
from agentboundary.adapters.vendors.values import epoch_seconds

_MAX_LEVELS = 64
"""Also ends the search in spans that name each other as parents."""
_NO_CALLER = (
    "MCP calls have no span of their caller in these files; its trace, imported later, would repeat them"
)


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
        self._parents: JoinTable[tuple[str, str | None]] = JoinTable(tuple[str, str | None])
        self._mcp_calls: OverflowList[SpanCall] = OverflowList(SpanCall)
        self._has_mcp_child: JoinTable[bool] = JoinTable(bool)
        self._last_inner: JoinTable[tuple[float, str]] = JoinTable(tuple[float, str], max)
        self._inner_calls: JoinTable[list[SpanCall]] = JoinTable(list[SpanCall], list.__add__)

    def add(self, span: str, parent: str, tool: str | None) -> None:
        self._parents.add(span, (parent, tool))

    def hold_mcp_call(self, call: SpanCall) -> None:
        self._mcp_calls.append(call)
        self._has_mcp_child.add(call.parent, True)

    def is_complete(self, call: SpanCall) -> bool:
        """Whether its parent, which ends after it, was read, and no MCP span below it."""
        has_parent = not call.parent or self._parents.near(call.parent) is not None
        return has_parent and not (self._has_mcp_child and self._has_mcp_child.get(call.span))

    def outermost_mcp_calls(self, summary: Summary) -> Iterator[SpanCall]:
        """Yields the MCP spans that are calls of their own, and notes the others for `absorb`."""
        # A tool that calls a server several times has made several calls. It stands only for the last.
        for call in self._mcp_calls:
            if outer := self._outer(call.span):
                self._last_inner.add(outer, (epoch_seconds(call.action.time), call.span))
        outermost: OverflowList[SpanCall] = OverflowList(SpanCall)
        for call in self._mcp_calls:
            top = self._top(call.span)
            if top == call.span:
                outermost.append(call)
            else:
                self._inner_calls.add(top, [call])
                summary.imported += call.action.records
        for call in outermost:
            self.absorb(call, is_mcp=True)
            lacks_caller = call.parent and self._parents.get(call.parent) is None
            if not call.is_server and (lacks_caller or call.action.status == "unknown"):
                call.action.status = "running"  # the caller's span or the server's may yet name the receipt
            elif lacks_caller:
                summary.notices[_NO_CALLER] += 1
            yield call

    def absorb(self, call: SpanCall, is_mcp: bool = False) -> None:
        """Adds what the spans below it say of the same call."""
        action = call.action
        for inner in (self._inner_calls and self._inner_calls.get(call.span)) or ():
            below = inner.action
            action.arguments = action.arguments or below.arguments
            action.system = action.system or below.system
            is_assumed = action.status == "success" and "execution.status" in action.inferred
            if (action.status == "unknown" and below.status == "success") or (
                below.status == "failure" and (is_assumed or action.status == "unknown")
            ):
                action.status, action.error_code = below.status, below.error_code
                action.infer("execution.status")
            if is_mcp and inner.is_server and not call.is_server:
                action.key = below.key  # as when the server's spans are imported alone

    def _top(self, span: str) -> str:
        top = span
        for _ in range(_MAX_LEVELS):
            outer = self._outer(top)
            if not outer or (self._last_inner.get(outer) or (0, ""))[1] != top:
                return top
            top = outer
        return span

    def _outer(self, span: str) -> str | None:
        """Returns the nearest tool span above, if it names the same tool, with or without a server's prefix."""
        above, tool = self._parents.get(span) or ("", None)
        for _ in range(_MAX_LEVELS):
            if not tool or not above or not (found := self._parents.get(above)):
                break
            parent, name = found
            if name:
                prefix = name.removesuffix(tool)
                return above if not prefix or (prefix != name and not prefix[-1].isalnum()) else None
            above = parent
        return None
