"""Sends an OTLP protobuf file through a real Jaeger on loopback, and prints what its query API returns.

python through_jaeger.py JAEGER_ALL_IN_ONE FILE SERVICE [--v3]

This Jaeger has no OTLP receiver, so the SDK's Thrift exporter (opentelemetry-exporter-jaeger-thrift) sends the spans.
"""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

from opentelemetry.attributes import BoundedAttributes
from opentelemetry.exporter.jaeger.thrift import JaegerExporter
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode

LISTENERS = (
    *("admin.http", "collector.grpc-server", "collector.http-server", "http-server"),
    *("query.grpc-server", "query.http-server"),
)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def plain(pairs):
    found = {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in pairs}
    return BoundedAttributes(attributes={k: v for k, v in found.items() if isinstance(v, str | int | float)})


def readable_spans(data):
    for group in TracesData.FromString(data).resource_spans:
        for scoped in group.scope_spans:
            for span in scoped.spans:
                own, parent = (
                    SpanContext(int.from_bytes(span.trace_id), int.from_bytes(name), False) if name else None
                    for name in (span.span_id, span.parent_span_id)
                )
                yield ReadableSpan(
                    span.name,
                    own,
                    parent,
                    Resource(plain(group.resource.attributes)),
                    plain(span.attributes),
                    [
                        Event(event.name, plain(event.attributes), event.time_unix_nano)
                        for event in span.events
                    ],
                    status=Status(StatusCode(span.status.code)),
                    start_time=span.start_time_unix_nano,
                    end_time=span.end_time_unix_nano,
                    instrumentation_scope=InstrumentationScope(scoped.scope.name, scoped.scope.version),
                )


def retried(attempt):
    for _ in range(100):
        try:
            return attempt()
        except (OSError, TypeError):
            time.sleep(0.2)
    return attempt()


program, file, service = sys.argv[1:4]
addresses = {name: free_address() for name in LISTENERS}
options = [f"--{name}.host-port={address}" for name, address in addresses.items()]
for name in ("jaeger-binary", "jaeger-compact", "zipkin-compact"):
    options.append(f"--processor.{name}.server-host-port={free_address()}")
quiet = {"JAEGER_DISABLED": "true"}  # it would trace itself
with subprocess.Popen([program, *options], env=quiet, stderr=subprocess.DEVNULL) as jaeger:
    try:
        query = f"http://{addresses['query.http-server']}/api"
        retried(lambda: urlopen(f"{query}/services").close())
        exporter = JaegerExporter(
            collector_endpoint=f"http://{addresses['collector.http-server']}/api/traces"
        )
        exporter.export(list(readable_spans(Path(file).read_bytes())))
        time.sleep(1)
        answer = urlopen(f"{query}/traces?service={service}&start=1").read()
        if "--v3" in sys.argv:
            traces = json.loads(answer)["data"]
            answer = b"\n".join(urlopen(f"{query}/v3/traces/{t['traceID']}").read().strip() for t in traces)
        print(answer.decode().strip())
    finally:
        jaeger.terminate()
