"""The calls that sandbox.proto defines, for the client and both transports."""

from typing import Any, NamedTuple

from agentboundary.remote import sandbox_pb2 as pb

PIECE_BYTES = 2**20
MAX_REQUEST_BYTES = 32 * 2**20


class Method(NamedTuple):
    name: str
    path: str
    request: Any
    reply: Any
    takes_stream: bool
    gives_stream: bool

    @property
    def shape(self) -> str:
        """gRPC's name for this kind of call, such as unary_stream."""
        return "_".join(
            "stream" if streams else "unary" for streams in (self.takes_stream, self.gives_stream)
        )


METHODS = {
    method.name: Method(
        method.name,
        f"/{service.full_name}/{method.name}",
        getattr(pb, method.input_type.name),
        getattr(pb, method.output_type.name),
        method.client_streaming,
        method.server_streaming,
    )
    for service in pb.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
