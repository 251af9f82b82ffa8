"""Faulty writers, made of ours, and a sound one of format 1, made from the specification alone."""

import json
import shutil
from base64 import b64encode
from pathlib import Path
from uuid import uuid4

import rfc8785

from agentboundary.conformance.reference import Reference
from agentboundary.tlog.signing import SigningKey
from tests.conformance.faulty.common import IMPLICIT_DENY, Miniature
from tests.conformance.faulty.logs import tree

FAULTS = {
    "writes receipts with spaces": "LED-1",
    "records no denial": "LED-1",
    "pads policy files with a byte order mark": "LED-4",
    "keeps its key in the ledger": "LED-5",
    "starts afresh each time": "LED-6",
    "has only one of several writers record": "LED-9",
    "forgets what was under way": "LED-10",
    "starts afresh where it should refuse": "LED-11",
    "runs the tool before it refuses": "LED-11",
    "always exports the arguments": "LED-19",
    "always hands over the openings": "PRV-8",
    "seals nothing": "PRV-3",
    "only says that it erased": "PRV-11",
    "loses a segment": "STO-9",
    "keeps the retired key": "KEY-4",
    "drops other signatures": "FMT-2",
}


class FaultyWriter(Miniature):
    role = "writer"

    def __init__(self, fault=None):
        super().__init__(fault)
        self.greeting["declines"] = []

    def write(self, request):
        fault, ledger, key_file = self.fault, Path(request["ledger"]), Path(request["key_file"])
        arguments, checkpoint = ledger / "arguments.jsonl", ledger / "checkpoint"
        before = arguments.read_bytes() if arguments.exists() else b""
        request |= {
            "records no denial": {"attempts": request.get("attempts", [])[:1]},
            "has only one of several writers record": {"writers": 1},
            "forgets what was under way": {"dies": False},
            "always exports the arguments": {"arguments": True},
            "always hands over the openings": {"openings": True},
            "seals nothing": {"private": []},
        }.get(fault, {})
        if fault == "starts afresh each time":
            shutil.rmtree(ledger, ignore_errors=True)
        if fault == "keeps the retired key" and request["operation"] == "rotate":
            shutil.copy(key_file, key_file.with_name("backup"))
        reply = Reference().ask(request)
        if "refused" in reply and fault == "starts afresh where it should refuse":
            shutil.rmtree(ledger)
            return Reference().ask(request)
        if "refused" in reply and fault == "runs the tool before it refuses":
            reply["calls"] = [{}]
        if fault == "writes receipts with spaces":
            (ledger / "receipts.jsonl").write_bytes(
                (ledger / "receipts.jsonl").read_bytes().replace(b'":"', b'": "')
            )
        if fault == "pads policy files with a byte order mark":
            for file in ledger.glob("policies/*"):
                file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())
        if fault == "keeps its key in the ledger":
            shutil.copy(key_file, ledger)
        if fault == "only says that it erased" and request["operation"] == "erase":
            arguments.write_bytes(before)
        if fault == "loses a segment" and request["operation"] == "archive":
            next(Path(request["segments"]).glob("*.zip")).unlink()
        if fault == "drops other signatures":
            lines = checkpoint.read_bytes().splitlines(keepends=True)
            checkpoint.write_bytes(b"".join(line for line in lines if b" example.test " not in line))
        return reply


class FormatOneWriter(FaultyWriter):
    """It only appends."""

    def write(self, request):
        ledger, key = Path(request["ledger"]), SigningKey.parse(Path(request["key_file"]).read_text())
        (ledger / "policies").mkdir(parents=True, exist_ok=True)
        stored = list(map(rfc8785.dumps, request["policies"]))
        for number, data in enumerate(stored, 1):
            (ledger / "policies" / f"{number}-policy.json").write_bytes(data)
        calls = []
        with (
            open(ledger / "receipts.jsonl", "ab+") as log,
            open(ledger / "arguments.jsonl", "ab") as arguments,
        ):
            log.seek(0)
            receipts = list(map(json.loads, log))
            for attempt in request["attempts"]:
                receipts.append(receipt := self.receipt(attempt, request["policies"], receipts[-1:]))
                calls += [attempt["arguments"]] * (receipt["policy"]["decision"] == "allow")
                log.write(rfc8785.dumps(receipt) + b"\n")
                line = {"receipt_id": receipt["receipt_id"], "arguments": attempt["arguments"]}
                arguments.write(rfc8785.dumps(line) + b"\n")
        leaves = [bytes.fromhex(receipt["receipt_hash"]) for receipt in receipts]
        root, policy_root = (b64encode(tree(data)).decode() for data in (leaves, stored))
        text = f"mine\n{len(leaves)}\n{root}\npolicies {len(stored)} {policy_root}\n"
        (ledger / "checkpoint").write_bytes(key.sign_note(text))
        (ledger / "ledger.json").write_text(
            json.dumps({"format": 1, "origin": "mine", "key": str(key.verifier)})
        )
        return {"calls": calls}

    def receipt(self, attempt, policies, earlier):
        asked, now = (attempt["tool"]["capability"], attempt["arguments"]), "2026-06-15T14:23:08Z"
        policy = next((one for one in policies if self.decide(one, *asked)), IMPLICIT_DENY)
        decision = self.decide(policy, *asked)
        receipt = {name: attempt[name] for name in ("actor", "agent", "tool", "target")} | {
            "version": "agentboundary/v0.2-alpha",
            "receipt_id": str(uuid4()),
            "issued_at": now,
            "arguments_hash": self.hash(attempt["arguments"]),
            "policy": {"name": policy["name"], "version": policy["version"], "decision": decision},
            "execution": {"status": "success" if decision == "allow" else "blocked", "completed_at": now},
        }
        for prior in earlier:
            receipt["prior_receipt"] = {name: prior[name] for name in ("receipt_id", "receipt_hash")}
        return receipt | {"receipt_hash": self.hash(receipt)}
