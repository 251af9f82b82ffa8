"""Sends a fresh witness checkpoints and key changes, and checks what it cosigns and lists."""

from collections.abc import Iterator
from hashlib import sha256
from http import HTTPStatus
from typing import Any

from agentboundary.conformance.expectations import shown
from agentboundary.conformance.protocol import Implementation, ImplementationError, Message
from agentboundary.conformance.scenario_keys import KEYS, ORIGIN, key_change_note
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError
from agentboundary.receipt.parsing import parse_json
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.cosignatures import WitnessKey
from agentboundary.tlog.merkle import ConsistencyProof, MerkleTree
from agentboundary.tlog.notes import Note
from agentboundary.tlog.witness_protocol import ADD_CHECKPOINT, ADD_KEY_CHANGE, AddCheckpoint

_LIST = "/ledgers"


def play(scenario: Scenario, implementation: Implementation) -> Iterator[str]:
    steps = scenario.document["witness"]["steps"]
    requests = [_request(step, scenario.clock) for step in steps]
    reply = implementation.ask(
        {"command": "witness", "logs": [str(KEYS["holder"].verifier)], "requests": requests}
    )
    if len(reply["responses"]) != len(steps):
        raise ImplementationError(f"it answered {len(reply['responses'])} requests, not {len(steps)}")
    try:
        key = WitnessKey.parse(reply["key"])
    except InputError as error:
        raise ImplementationError(f"its key cannot be read: {error}") from None
    cosigned: dict[str, str] = {}
    for number, (step, response) in enumerate(zip(steps, reply["responses"], strict=True), 1):
        yield from (f"step {number}: {complaint}" for complaint in _compare(step, response, key, cosigned))


def _request(step: dict[str, Any], clock: str) -> Message:
    if "key_change" in step:
        return {"path": ADD_KEY_CHANGE, "body": key_change_note(step["key_change"], clock)}
    if "checkpoint" not in step:
        return {"path": _LIST}
    offer = step["checkpoint"]
    old, leaves = offer.get("old", 0), _leaves(offer)
    proof: list[bytes] = []
    if 0 < old < len(leaves):
        proof += ConsistencyProof.build(
            old, len(leaves), lambda start, end: MerkleTree().add(leaves[start:end])
        ).hashes
    return {"path": ADD_CHECKPOINT, "body": AddCheckpoint(old, proof, _note(offer)).encode().decode()}


def _leaves(offer: dict[str, Any]) -> list[bytes]:
    history = offer.get("history", "")
    return [sha256(f"{history}{index}".encode()).digest() for index in range(offer["size"])]


def _note(offer: dict[str, Any]) -> bytes:
    origin = offer.get("origin", ORIGIN)
    text = Checkpoint.of(origin, MerkleTree().add(_leaves(offer))).text()
    return KEYS[offer.get("key", "holder")].sign_note(text, origin)


def _compare(
    step: dict[str, Any], response: Message, key: WitnessKey, cosigned: dict[str, str]
) -> Iterator[str]:
    """`cosigned` is kept up to date, with the latest checkpoint's text for each origin."""
    status, wanted, body = response["status"], step.get("status", HTTPStatus.OK), response["body"]
    if wanted == "refused":
        if not HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR:
            yield f"the status is {status}, which is no refusal"
    elif status != wanted:
        yield f"the status is {status}, not {wanted}"
    elif body != step.get("body", body):
        yield f"the body is {shown(body)}, not {shown(step['body'])}"
    elif status == HTTPStatus.OK and "checkpoint" in step:
        text = Note.parse(_note(step["checkpoint"])).text
        cosigned[text.partition("\n")[0]] = text
        if not _is_cosigned(text, body, key):
            yield "the body is not the witness's cosignature of the checkpoint"
    elif "list" in step:
        listed = set(_listed(body, key))
        for origin in (origin for origin, text in cosigned.items() if text not in listed):
            yield f"the list lacks the latest cosigned checkpoint of {origin}"


def _is_cosigned(text: str, signatures: str, key: WitnessKey) -> bool:
    try:
        return bool(key.time_of(Note.parse(f"{text}\n{signatures}".encode())))
    except InputError:
        return False


def _listed(body: str, key: WitnessKey) -> Iterator[str]:
    """The texts of the checkpoints that a list holds with the witness's cosignature."""
    for line in body.encode().splitlines():
        try:
            anchor = parse_json(line)
            text = Note.parse(anchor["checkpoint"].encode()).text
            signatures = "".join(f"{signature}\n" for signature in anchor["cosignatures"])
        except (InputError, LookupError, TypeError, AttributeError):
            continue
        if _is_cosigned(text, signatures, key):
            yield text
