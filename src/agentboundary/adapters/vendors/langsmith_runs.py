"""A LangSmith run, whichever form it was written in."""

from datetime import datetime
from typing import Any

import msgspec

from agentboundary.adapters.vendors.values import ABSENT, from_epoch, json_text


class _Runtime(msgspec.Struct, gc=False):
    library: Any = None
    library_version: Any = None


class _Extra(msgspec.Struct, gc=False):
    tool_call_id: Any = None
    metadata: msgspec.Raw = ABSENT
    runtime: _Runtime | None = None


class Metadata(msgspec.Struct, gc=False):
    """A run's metadata. Members are `Any`, since users can set them to anything."""

    thread_id: Any = None
    lc_agent_name: Any = None
    lc_tool_call_id: Any = None
    ls_model_name: Any = None
    ls_structured_output_format: msgspec.Raw = ABSENT
    environment: Any = None


class Run(msgspec.Struct, gc=False):
    """A run, or a page or upload of them."""

    id: str | None = None
    run_id: str | None = None
    """The command line's name for `id`, as `custom_metadata` is for `metadata`."""
    name: str | None = None
    run_type: str | None = None
    status: str | None = None
    trace_id: str | None = None
    parent_run_id: str | None = None
    parent_run_ids: list[str] | None = None
    start_time: datetime | float | None = None
    end_time: datetime | float | None = None
    inputs: msgspec.Raw = ABSENT
    outputs: msgspec.Raw = ABSENT
    error: str | None = None
    extra: _Extra | None = None
    metadata: msgspec.Raw = ABSENT
    custom_metadata: msgspec.Raw = ABSENT
    child_runs: list[msgspec.Raw] | None = None
    traces: list[msgspec.Raw] | None = None
    runs: list[msgspec.Raw] | None = None
    items: list[msgspec.Raw] | None = None
    post: list[msgspec.Raw] | None = None
    patch: list[msgspec.Raw] | None = None
    cursors: msgspec.Raw = ABSENT
    next_cursor: msgspec.Raw = ABSENT

    def __post_init__(self) -> None:
        if self.run_id and not self.id:
            self.id, self.metadata, self.custom_metadata = self.run_id, self.custom_metadata, ABSENT

    @property
    def trace(self) -> str:
        return self.trace_id or (self.parent_run_ids or [self.id or ""])[0]

    @property
    def is_over(self) -> bool:
        return self.status.lower() != "pending" if self.status else self.end_time is not None

    @property
    def is_paused(self) -> bool:
        status, error = self.status or "", self.error or ""
        return error.startswith("GraphInterrupt(") or status.lower() == "interrupted"

    def metadata_text(self) -> msgspec.Raw:
        return (self.extra.metadata if self.extra else ABSENT) or self.metadata

    def read_metadata(self) -> Metadata:
        return _read_metadata(self.metadata_text() or b"null") or Metadata()

    def update(self, later: "Run") -> None:
        """Merges in a later upload, since the SDK sends a run's start and end apart."""
        for name in self.__struct_fields__:
            value = getattr(later, name)
            if name == "status" or (value and value != _NULL):
                setattr(self, name, value)

    def detach(self) -> None:
        """Copies its JSON texts, so that the page in which it came can be freed."""
        self.inputs, self.outputs = self.inputs.copy(), self.outputs.copy()
        self.metadata = self.metadata.copy()
        if self.extra:
            self.extra.metadata = self.extra.metadata.copy()


_NULL = msgspec.Raw(b"null")
_read_metadata = msgspec.json.Decoder(Metadata | None).decode


def shown(raw: msgspec.Raw) -> bytes | None:
    """Returns a run's inputs or outputs, unless they are `{}`, which the SDK puts in place of hidden ones."""
    text = json_text(raw)
    return text if text and text.strip(b"{} \r\n\t") else None


def parse_run_time(value: datetime | float | None) -> datetime | None:
    """Reads a time, which the JavaScript SDK gives in milliseconds."""
    return from_epoch(value * 1000) if isinstance(value, float) else value
