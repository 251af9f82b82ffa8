"""The writer role: the real ledger, under the real action lifecycle."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from agentboundary._io.storage import Storage
from agentboundary.conformance.attempts import PARTIES
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.reference.user_folders import throwaway_user_folders
from agentboundary.errors import InputError
from agentboundary.ledger.archive import write_archive
from agentboundary.ledger.archiving import archive_receipts
from agentboundary.ledger.erasure import erase_arguments
from agentboundary.ledger.erasure_choice import ErasureRequest
from agentboundary.ledger.errors import LedgerError
from agentboundary.ledger.keys import rotate_key
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.writer import Ledger
from agentboundary.policy.actions import load_policies
from agentboundary.receipt.sealing import Privacy, checked_paths
from agentboundary.receipt.times import instant
from agentboundary.runtime.lifecycle import Lifecycle
from agentboundary.runtime.model import ActionBlocked, ProposedAction


def write(request: Message) -> Message:
    calls: list[Any] = []
    try:
        with throwaway_user_folders():
            _perform(request, calls)
    except (InputError, LedgerError) as error:
        return {"calls": calls, "refused": str(error)}
    return {"calls": calls}


def _perform(request: Message, calls: list[Any]) -> None:
    folder, key_file = Path(request["ledger"]), Path(request["key_file"])
    wanted = {f"with_{name}": request.get(name, False) for name in ("arguments", "openings")}
    match request["operation"]:
        case "append":
            with ThreadPoolExecutor(count := request.get("writers", 1)) as pool:
                list(pool.map(partial(_append, request), [calls] * count))
        case "rotate":
            rotate_key(key_file)
        case "export":
            with open_ledger(folder) as reader, open(request["to"], "wb") as file:
                write_archive(reader, file, **wanted)
        case "prove":
            with open_ledger(folder) as reader:
                Path(request["to"]).write_bytes(make_proof(reader, request["receipt_id"], **wanted).encode())
        case "erase":
            ids, fields = frozenset([request["receipt_id"]]), checked_paths(request["fields"])
            erasure = ErasureRequest(ids, None, fields, request["reason"], request["by"])
            with Ledger(folder, key_file=key_file) as ledger:
                erase_arguments(ledger, erasure, Storage(request["segments"]), withdraw=lambda _: None)
        case "archive":
            with Ledger(folder, key_file=key_file) as ledger:
                archive_receipts(ledger, instant(request["before"]), Storage(request["segments"]))


def _append(request: Message, calls: list[Any]) -> None:
    folder = Path(request["ledger"])
    at_death = folder.with_name(f"{folder.name}.at-death")
    with Ledger(folder, key_file=request["key_file"]) as ledger:
        lifecycle = Lifecycle(load_policies(request["policies"]), ledger)
        for attempt in request["attempts"]:
            action = ProposedAction(
                **{name: attempt[name] for name in (*PARTIES, "arguments")},
                privacy=Privacy.of(request.get("private", ())),
            )
            with suppress(ActionBlocked):
                admitted = lifecycle.admit(lifecycle.judge(action))
                calls.append(admitted.action.arguments)
                if request.get("dies") and attempt is request["attempts"][-1]:
                    shutil.copytree(folder, at_death)  # what a kill now would leave, without a process
                admitted.finish(**attempt["outcome"])
    if at_death.exists():
        shutil.rmtree(folder)
        at_death.rename(folder)
