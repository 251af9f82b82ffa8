"""AgentFense's published SDK, unmodified, and the curl calls of its README."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from agentboundary.remote import sandbox_pb2
from benchmarks.harness import python_environment
from scripts.generate_messages import FOLDER, generate
from tests.server.support import TOKENS, Server

FLOWS = Path(__file__).with_name("agentfense_flows.py")


@pytest.fixture(scope="session")
def sdk():
    python = python_environment("agentfense==0.2.1") / "python"

    def run(*arguments):
        done = subprocess.run([python, "-I", *arguments], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("flow", ["one_line_sandbox", "low_level_client", "input_and_output", "asynchronous"])
def test_flow_on_the_socket(sdk, server, project, flow):
    sdk(FLOWS, flow, server.endpoint, project)


def test_automatic_commit_applies_each_change_once(sdk, committing_server, project):
    sdk(FLOWS, "shared_codebase", committing_server.endpoint, project)


def test_flow_on_a_port_without_a_token(sdk, sandboxes_can_run, project):
    with Server("--grpc", "0", "--no-token", tokens=False) as server:
        sdk(FLOWS, "asynchronous", server.grpc, project)


def test_the_readme_s_curl_calls(server):
    def curl(verb, path, body=None, *options):
        token = ["-H", f"Authorization: Bearer {TOKENS['user_001']}"]
        data = ["-d", json.dumps(body)] if body else []
        command = ["curl", "-qsS", "--fail-with-body", "--noproxy", "*", "-X", verb, server.url + path]
        return json.loads(subprocess.check_output([*command, *token, *data, *options]))

    as_json = "-H", "Content-Type: application/json"
    codebase = curl("POST", "/v1/codebases", {"name": "my-project", "owner_id": "user_001"}, *as_json)
    assert (codebase["ownerId"], codebase["size"], codebase["fileCount"]) == ("user_001", "0", 0)
    for path in ("main.py", "secrets/key.py"):
        curl("PUT", f"/v1/codebases/{codebase['id']}/files/{path}", None, "--data-binary", "code")

    def run(rules, *commands, options=()):
        permissions = [{"pattern": pattern, "permission": f"PERMISSION_{level}"} for pattern, level in rules]
        created = curl(
            "POST", "/v1/sandboxes", {"codebase_id": codebase["id"], "permissions": permissions}, *options
        )
        assert (created["status"], created["startedAt"]) == ("SANDBOX_STATUS_PENDING", None)
        path = f"/v1/sandboxes/{created['id']}"
        assert curl("POST", f"{path}/start")["status"] == "SANDBOX_STATUS_RUNNING"
        results = [curl("POST", f"{path}/exec", {"command": command}, *options) for command in commands]
        assert curl("DELETE", path) == {}
        return results

    (listing,) = run([("**/*", "READ"), ("/docs/**", "WRITE")], "ls -la /workspace", options=as_json)
    assert "main.py" in listing["stdout"] and listing["exitCode"] == 0 and listing["duration"].endswith("s")
    read, hidden, written = run(
        [("**/*.py", "READ"), ("**/secrets/**", "NONE"), ("/output/**", "WRITE")],
        "cat /workspace/main.py",
        "ls /workspace/secrets",
        "mkdir -p /workspace/output; echo result > /workspace/output/result.txt",
    )
    assert (read["stdout"], hidden["exitCode"], written["exitCode"]) == ("code", 2, 0)
    assert curl("DELETE", f"/v1/codebases/{codebase['id']}") == {}


@pytest.fixture(scope="session")
def their_files(sdk):
    program = (
        "from agentfense._gen import common_pb2 as a, codebase_pb2 as b, sandbox_pb2 as c\n"
        "for module in a, b, c: print(module.DESCRIPTOR.serialized_pb.hex())"
    )
    return [FileDescriptorProto.FromString(bytes.fromhex(line)) for line in sdk("-c", program).split()]


def test_every_call_field_and_number_of_theirs_is_ours(their_files):
    def facts(files):
        messages = {}

        def collect(prefix, kinds):
            for kind in kinds:
                messages[f"{prefix}.{kind.name}"] = kind
                collect(f"{prefix}.{kind.name}", kind.nested_type)

        def fields(place, name):
            for field in messages[name].field if name in messages else ():
                yield place, field.name, field.number, field.type, field.label
                yield from fields(f"{place}.{field.name}", field.type_name)

        for file in files:
            collect(f".{file.package}", file.message_type)
        for holder in (*files, *messages.values()):
            yield from ((enum.name, v.name, v.number) for enum in holder.enum_type for v in enum.value)
        for service in (service for file in files for service in file.service):
            for call in service.method:
                yield service.name, call.name, call.client_streaming, call.server_streaming
                yield from fields(f"{call.name} takes ", call.input_type)
                yield from fields(f"{call.name} gives ", call.output_type)

    theirs = set(facts(their_files))
    assert len(theirs) > 200
    assert theirs - set(facts([FileDescriptorProto.FromString(sandbox_pb2.SERIALIZED)])) == set()


def test_our_messages_share_a_process_with_another_sandbox_v1():
    program = (
        "from google.protobuf import descriptor_pb2, descriptor_pool\n"
        "other = descriptor_pb2.FileDescriptorProto(name='sandbox.proto', package='sandbox.v1')\n"
        "other.message_type.add(name='Sandbox')\n"
        "descriptor_pool.Default().Add(other)\n"
        "from agentboundary.remote.sandbox_pb2 import Sandbox\n"
        "print(Sandbox(id='ours').id)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "ours\n"


def test_the_generated_files_are_current():
    for name, text in generate().items():
        assert (FOLDER / name).read_text() == text, "run: python scripts/generate_messages.py"
