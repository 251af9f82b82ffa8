"""Builds the files of a `log` scenario in memory, and tampers with them as the scenario says."""

from pathlib import Path
from typing import Any

from agentboundary.conformance.attempts import attempts_of
from agentboundary.conformance.forgery import forge_receipt, inject, replace_text
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.scenarios import Scenario
from agentboundary.errors import InputError
from agentboundary.receipt.builder import Receipt, seal_receipt
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_json
from agentboundary.receipt.schema import V0_2

RECEIPTS, ARGUMENTS, POLICIES = "receipts.jsonl", "arguments.jsonl", "policies.json"


class EvidenceFiles:
    """Files in memory, by relative path."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files

    def apply(self, edit: dict[str, Any]) -> None:
        name = edit.get("file", RECEIPTS)
        if name not in self.files and edit["op"] != "write_file":
            raise InputError(f"{edit['op']}: no file {name}; there are {', '.join(self.files)}")
        text = self.files.get(name, b"")
        match edit["op"]:
            case "write_file":
                self.files[name] = edit["text"].encode()
            case "remove_file":
                del self.files[name]
            case "replace_text":
                self.files[name] = replace_text(text, edit)
            case "prepend_text":
                self.files[name] = edit["text"].encode() + text
            case "append_text":
                self.files[name] = text + edit["text"].encode()
            case "cut_bytes":
                self.files[name] = text[: -edit["count"]]
            case _:
                self.files[name] = _joined(_edit_lines(text.splitlines(), edit))

    def write(self, folder: Path) -> Path:
        folder.mkdir(exist_ok=True)
        for name, content in self.files.items():
            if "/" in name:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder


class LogFixture(EvidenceFiles):
    """A bare log, its arguments and its policies."""

    def __init__(self, scenario: Scenario) -> None:
        actions = scenario.document["log"]["actions"]
        version = scenario.setup.get("version", V0_2)
        receipts: list[Receipt] = []
        lines, records = [], []
        for action, attempt in zip(actions, attempts_of(scenario, actions), strict=True):
            follows = action.get("follows", len(receipts))
            if follows > len(receipts):
                raise InputError(f"follows: there is no receipt {follows} before this one")
            prior = receipts[follows - 1] if follows else None
            receipt = forge_receipt(
                scenario, attempt, version, prior, action.get("decision"), action.get("seconds", 0)
            )
            lines.append(inject(receipt, action.get("inject", [])))
            record = {"receipt_id": receipt.get("receipt_id"), "arguments": attempt["arguments"]}
            record |= {"openings": action["openings"]} if "openings" in action else {}
            records.append(canonical_json(record, envelopes=1))
            receipts.append({"receipt_id": attempt["receipt_id"], "receipt_hash": "0" * 64} | receipt)
        files = {
            RECEIPTS: _joined(lines),
            ARGUMENTS: _joined(records),
            POLICIES: canonical_json({"policies": scenario.setup.get("policies", [])}),
        }
        super().__init__(files)

    def deliver(self, scratch: Path) -> Message:
        """Writes the files, and returns the members of a `verify` request that lead to them."""
        folder = self.write(scratch / "evidence")
        members = {"arguments": ARGUMENTS, "policies": POLICIES}
        present = {member: str(folder / name) for member, name in members.items() if name in self.files}
        return {"log": str(folder / RECEIPTS), **present}


def _joined(lines: list[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines)


def _edit_lines(lines: list[bytes], edit: dict[str, Any]) -> list[bytes]:
    if max(edit.get("line", 0), edit.get("with_line", 0)) > len(lines):
        raise InputError(f"{edit['op']}: the file has only {len(lines)} lines")
    at = edit.get("line", 1) - 1
    match edit["op"]:
        case "delete_line":
            del lines[at]
        case "copy_line":
            lines.append(lines[at])
        case "swap_lines":
            other = edit["with_line"] - 1
            lines[at], lines[other] = lines[other], lines[at]
        case "edit_line":
            lines[at] = inject(_receipt_on(lines[at]), edit["inject"])
        case "relink":
            receipts = [_receipt_on(line) for line in lines]
            return [
                seal_receipt(receipt, prior)
                for receipt, prior in zip(receipts, [None, *receipts], strict=False)
            ]
        case operation:
            raise InputError(f"{operation} applies to a ledger only")
    return lines


def _receipt_on(line: bytes) -> Receipt:
    receipt = parse_json(line)
    if not isinstance(receipt, dict) or "version" not in receipt:
        raise InputError("the line to edit holds no receipt")
    return receipt
