"""The witness role: the real witness, without its HTTP server."""

from http import HTTPStatus

from agentboundary.conformance.protocol import Message
from agentboundary.conformance.reference.user_folders import throwaway_user_folders
from agentboundary.conformance.scratch import scratch_folder
from agentboundary.tlog.notes import VerifierKey
from agentboundary.tlog.witness_protocol import ADD_CHECKPOINT, ADD_KEY_CHANGE
from agentboundary.witness.service import Witness, WitnessRefusal


def witness(request: Message) -> Message:
    logs = [VerifierKey.parse(key) for key in request["logs"]]
    with throwaway_user_folders(), scratch_folder(in_memory=True) as data:
        service = Witness(data, logs)
        return {"key": str(service.key), "responses": [_respond(service, one) for one in request["requests"]]}


def _respond(service: Witness, request: Message) -> Message:
    body = ""
    try:
        if request["path"] == ADD_CHECKPOINT:
            body = service.add_checkpoint(request["body"].encode()) + "\n"
        elif request["path"] == ADD_KEY_CHANGE:
            service.add_key_change(request["body"].encode())
        else:
            body = service.folder.listing().decode()
    except WitnessRefusal as refusal:
        return {"status": int(refusal.status), "body": f"{refusal}\n"}
    return {"status": int(HTTPStatus.OK), "body": body}
