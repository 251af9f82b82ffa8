"""Compiles sandbox.proto into sandbox_pb2.py and its type stub.

protoc's own Python output registers its names for the whole process, where they would clash with another
sandbox.v1, and it refuses a protobuf older than itself. So the module is written here, with a pool of its own.
"""

import base64
import tempfile
import textwrap
from importlib.resources import files
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc

FOLDER = Path(__file__).parents[1] / "src/agentboundary/remote"

_MODULE = '''\
"""Generated from sandbox.proto by scripts/generate_messages.py. Do not edit."""

import base64

from google.protobuf import descriptor_pool, duration_pb2, message_factory, timestamp_pb2

SERIALIZED = base64.b64decode("""
{encoded}
""")

_pool = descriptor_pool.DescriptorPool()
_pool.AddSerializedFile(duration_pb2.DESCRIPTOR.serialized_pb)
_pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
DESCRIPTOR = _pool.AddSerializedFile(SERIALIZED)

for _name, _message in DESCRIPTOR.message_types_by_name.items():
    globals()[_name] = message_factory.GetMessageClass(_message)
'''


def generate() -> dict[str, str]:
    """The text of each generated file, by name."""
    with tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, "descriptors")
        includes = [f"-I{FOLDER}", f"-I{files('grpc_tools') / '_proto'}"]
        outputs = [f"--descriptor_set_out={compiled}", "--include_source_info", f"--pyi_out={scratch}"]
        if protoc.main(["protoc", *includes, *outputs, "sandbox.proto"]):
            raise SystemExit("sandbox.proto does not compile")
        (file,) = FileDescriptorSet.FromString(compiled.read_bytes()).file
        stub = Path(scratch, "sandbox_pb2.pyi").read_text()
    # Comments are kept for the OpenAPI document.
    commented = [(list(at.path), at.leading_comments) for at in file.source_code_info.location]
    file.ClearField("source_code_info")
    for path, comment in commented:
        if comment:
            file.source_code_info.location.add(path=path, leading_comments=" ".join(comment.split()))
    encoded = textwrap.fill(base64.b64encode(file.SerializeToString(deterministic=True)).decode(), 108)
    return {
        "sandbox_pb2.py": _MODULE.format(encoded=encoded),
        "sandbox_pb2.pyi": f"# mypy: ignore-errors\n{stub}\nSERIALIZED: bytes\n",
    }


if __name__ == "__main__":
    for name, text in generate().items():
        (FOLDER / name).write_text(text)
