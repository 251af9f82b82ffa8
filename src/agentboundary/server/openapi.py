"""The OpenAPI document, made from the routes and from sandbox.proto with its comments."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from agentboundary._version import __version__
from agentboundary.remote import sandbox_pb2 as pb
from agentboundary.server.routes import BYTES, JSON, LINES, ROUTES, Route

_Schema = dict[str, Any]

_SCALARS: dict[int, _Schema] = {
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_INT32: {"type": "integer"},
    FieldDescriptor.TYPE_UINT32: {"type": "integer"},
    FieldDescriptor.TYPE_INT64: {"type": ["string", "integer"], "format": "int64"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
}
_SPECIAL: dict[str, _Schema] = {
    "google.protobuf.Timestamp": {"type": ["string", "null"], "format": "date-time"},
    "google.protobuf.Duration": {"type": ["string", "null"], "pattern": r"^[0-9]+(\.[0-9]+)?s$"},
    "sandbox.v1.ListReceiptsResponse.receipts": {"type": "array", "items": {"type": "object"}},
}
_STATUS = {
    "type": "object",
    "properties": {
        "code": {"type": "integer", "description": "The gRPC status code."},
        "message": {"type": "string"},
        "details": {"type": "array", "items": {"type": "object"}},
    },
}


def openapi_document() -> _Schema:
    comments = _comments()
    paths: dict[str, _Schema] = {}
    for route in ROUTES:
        paths.setdefault(route.path.replace(":path", ""), {})[route.verb.lower()] = _operation(
            route, comments
        )
    answers = {"200": {"description": "Serving."}, "503": {"description": "Shutting down."}}
    paths["/healthz"] = {"get": {"operationId": "Health", "security": [], "responses": answers}}
    schemas = {
        name: _object(message, comments) for name, message in pb.DESCRIPTOR.message_types_by_name.items()
    }
    del schemas["UploadChunk"]
    return {
        "openapi": "3.1.0",
        "info": {"title": "agentboundary serve", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas | {"Status": _STATUS},
        },
    }


def _operation(route: Route, comments: dict[str, str]) -> _Schema:
    request, reply = route.method.request.DESCRIPTOR, route.method.reply.DESCRIPTOR
    text = {"type": "string"}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": text} for name in route.path_fields
    ]
    content = {"schema": _reference(reply.name)} if route.gives in (JSON, LINES) else {}
    failure = {"description": "An error.", "content": {JSON: {"schema": _reference("Status")}}}
    operation: _Schema = {
        "operationId": route.call,
        "summary": comments[route.call],
        "parameters": parameters,
        "responses": {"200": {"description": "Done.", "content": {route.gives: content}}, "default": failure},
    }
    if route.method.takes_stream:
        operation["requestBody"] = {"content": {BYTES: {}}}
    elif route.verb == "POST":
        operation["requestBody"] = {"content": {JSON: {"schema": _reference(request.name)}}}
    elif route.method.request is not pb.SandboxFileRequest:
        others = [field for field in request.fields if field.name not in route.path_fields]
        parameters += [{"name": f.json_name, "in": "query", "schema": _field(f)} for f in others]
    return operation


def _object(message: Any, comments: dict[str, str]) -> _Schema:
    properties = {}
    for field in message.fields:
        comment = comments.get(f"{message.name}.{field.name}")
        properties[field.json_name] = _field(field) | ({"description": comment} if comment else {})
    return {"type": "object", "properties": properties}


def _field(field: Any) -> _Schema:
    kind = field.message_type
    if special := _SPECIAL.get(field.full_name) or (kind and _SPECIAL.get(kind.full_name)):
        return special
    if kind and kind.GetOptions().map_entry:
        return {"type": "object", "additionalProperties": {"type": "string"}}
    if kind:
        one = (
            _reference(kind.name)
            if field.is_repeated
            else {"anyOf": [_reference(kind.name), {"type": "null"}]}
        )
    elif field.enum_type:
        one = {"type": "string", "enum": [value.name for value in field.enum_type.values]}
    else:
        one = _SCALARS[field.type]
    return {"type": "array", "items": one} if field.is_repeated else one


def _reference(name: str) -> _Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _comments() -> dict[str, str]:
    """Returns the comments of sandbox.proto, by a call's name or by Message.field."""
    file, found = FileDescriptorProto.FromString(pb.SERIALIZED), {}
    for location in file.source_code_info.location:
        match list(location.path):
            case [file.SERVICE_FIELD_NUMBER, service, 2, method]:
                found[file.service[service].method[method].name] = location.leading_comments
            case [file.MESSAGE_TYPE_FIELD_NUMBER, message, 2, field]:
                holder = file.message_type[message]
                found[f"{holder.name}.{holder.field[field].name}"] = location.leading_comments
    return found
