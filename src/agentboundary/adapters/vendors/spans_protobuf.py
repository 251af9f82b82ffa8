"""OTLP protobuf: export requests one after another, bare or each after its length as the Collector writes them."""

import re
from collections.abc import Iterator
from functools import cache
from io import BufferedReader
from typing import Any

from agentboundary._io.limits import MAX_IMPORTED_BYTES
from agentboundary.adapters.vendors.spans import STATUSES, Span, SpanEvent, origin_of
from agentboundary.errors import InputError, MissingExtraError

_GROUP_TAG = b"\n"
"""The one field of a request, `resource_spans`."""
_LENGTH_BYTES = 4
# The tag and length of a trace id hold a control character, which JSON cannot.
_START = re.compile(rb"(?:[\0-\x09]...)?\n.*?\x12.{1,5}\n\x10", re.DOTALL)


def is_protobuf(file: BufferedReader) -> bool:
    return bool(_START.match(file.peek()))


def protobuf_spans(name: str, file: BufferedReader) -> Iterator[Span]:
    try:
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.trace.v1.trace_pb2 import DESCRIPTOR
    except ImportError:
        raise MissingExtraError(f"{name}: OTLP protobuf", "otlp") from None

    group_type = _with_maps(DESCRIPTOR)
    try:
        for data in _groups(file):
            group = group_type.FromString(data)
            resource = _by_key(group.resource.attributes)
            for scoped in group.scope_spans:
                origin = origin_of(resource, scoped.scope.name, scoped.scope.version)
                for span in scoped.spans:
                    trace, parent = span.trace_id.hex(), span.parent_span_id
                    yield Span(
                        trace,
                        f"{trace}/{span.span_id.hex()}",
                        f"{trace}/{parent.hex()}" if parent else "",
                        span.name,
                        span.start_time_unix_nano,
                        span.end_time_unix_nano,
                        STATUSES.get(span.status.code, "unset"),
                        span.attributes,
                        span.events,
                        _events,
                        origin,
                    )
    except (DecodeError, EOFError) as error:
        raise InputError(f"{name}: the OTLP protobuf data is damaged or ends early ({error})") from None


@cache
def _with_maps(original: Any) -> Any:
    """Returns `ResourceSpans` with a span's attributes as a map, so that no Python code need look at each.

    On the wire, a map is the same as OTLP's list of keys and values.
    """
    from google.protobuf.descriptor_pb2 import FileDescriptorProto
    from google.protobuf.descriptor_pool import DescriptorPool
    from google.protobuf.message_factory import GetMessageClass

    pool = DescriptorPool()
    for dependency in original.dependencies:
        pool.AddSerializedFile(dependency.serialized_pb)
    file = FileDescriptorProto.FromString(original.serialized_pb)
    span = next(message for message in file.message_type if message.name == "Span")
    attributes = next(field for field in span.field if field.name == "attributes")
    entry = span.nested_type.add()
    original.pool.FindMessageTypeByName(attributes.type_name.lstrip(".")).CopyToProto(entry)
    del entry.field[2:]  # a map's entry has only a key and a value
    entry.name, entry.options.map_entry = "AttributesEntry", True
    attributes.type_name = f".{file.package}.Span.{entry.name}"
    pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(f"{file.package}.ResourceSpans"))


def _events(events: Any, names: tuple[str, ...]) -> list[SpanEvent]:
    return [SpanEvent(e.name, e.time_unix_nano, _by_key(e.attributes)) for e in events if e.name in names]


def _groups(file: BufferedReader) -> Iterator[bytes]:
    """Yields one resource's spans at a time, since the library would hold a whole file in memory."""
    while tag := file.read(1):
        if tag < _GROUP_TAG:  # the start of a request's length, which is not needed
            file.read(_LENGTH_BYTES - 1)
            continue
        size = _read_varint(file)
        if tag != _GROUP_TAG or size > MAX_IMPORTED_BYTES or len(data := file.read(size)) < size:
            raise EOFError("no whole message follows")
        yield data


def _read_varint(file: BufferedReader) -> int:
    number = 0
    for shift in range(0, 35, 7):
        if not (byte := file.read(1)):
            break
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return number
    raise EOFError("no length follows")


def _by_key(pairs: Any) -> dict[str, Any]:
    return {pair.key: pair.value for pair in pairs}
