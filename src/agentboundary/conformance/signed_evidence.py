"""Builds the ledger of a `log` scenario. Its keys are public, so they vouch for nothing outside the suite."""

import warnings
import zipfile
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentboundary.conformance.anchored_evidence import AnchorFixture
from agentboundary.conformance.evidence import POLICIES, LogFixture
from agentboundary.conformance.forgery import inject, replace_text
from agentboundary.conformance.partial_evidence import archived_lines, growth_proof, kept_lines, reader_of
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.recorded_evidence import with_records
from agentboundary.conformance.scenario_keys import KEYS, ORIGIN, cosigned, key_change_note
from agentboundary.conformance.scenarios import Scenario
from agentboundary.conformance.trusted_evidence import deliver_demands
from agentboundary.errors import InputError
from agentboundary.ledger import layout
from agentboundary.ledger.policy_files import policy_file, policy_paths
from agentboundary.ledger.proof import make_proof
from agentboundary.ledger.records import UPGRADE
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.parsing import parse_arguments, parse_json
from agentboundary.tlog.checkpoint import Checkpoint
from agentboundary.tlog.merkle import MerkleTree
from agentboundary.tlog.notes import Note, base64


class LedgerFixture(LogFixture):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._options = scenario.document["log"]["ledger"]
        self._origin = self._options.get("origin", ORIGIN)
        del self.files[POLICIES]
        self._format = 2 if "records" in self._options else 1
        if self._format == 2:
            self.files |= with_records(
                scenario, self._origin, self.files[layout.RECEIPTS], self._options["records"]
            )
        else:
            for number, policy in enumerate(scenario.policies, 1):
                name, content = policy_file(number, policy.entry)
                name = name.lstrip("0") if self._options.get("unpadded") else name
                self.files[f"{layout.POLICIES}/{name}"] = content
        recorded = [change for one in self._options.get("records", []) for change in one.get("changes", [])]
        history = self._options.get("key_changes", recorded)
        self._history = [key_change_note(change, scenario.clock) for change in history]
        self._signer = recorded[-1]["to"] if recorded else "holder"
        self._sign(self._signer, size=self._options.get("signed"))
        since = self._options.get("since")
        self._kept = None if since is None else self._kept_checkpoint(since)
        self._anchoring = AnchorFixture(
            self._options,
            scenario.clock,
            lambda role, origin, size: self._checkpoint(role, origin or self._origin, size),
        )
        if self._anchoring.anchors:
            self.files[layout.ANCHORS_FILE] = self._anchoring.anchors
        self._more = [
            self._further(**(one if isinstance(one, dict) else {"lines": one}))
            for one in self._options.get("more", [])
        ]

    def apply(self, edit: dict[str, Any]) -> None:
        if edit["op"] == "sign":
            self._sign(edit["key"], edit.get("origin"))
        elif edit["op"] == "cosign" and "witness" in edit:
            signed = self.files.get(layout.CHECKPOINT, b"")
            self.files[layout.CHECKPOINT] = self._anchoring.cosigned(signed, edit["witness"])
        elif edit["op"] == "cosign":
            self.files[layout.CHECKPOINT] = cosigned(self.files.get(layout.CHECKPOINT, b""), edit["key"])
        elif edit["op"] == "keep_lines":
            self.files |= kept_lines(self.files, edit.get("line", 1), edit.get("with_line", 1))
        elif edit["op"] == "archive_lines":
            self.files |= archived_lines(self.files, edit.get("count", 1))
        elif edit["op"] == "copy_ledger":
            copy = self._copy("holder", edit.get("origin"), edit.get("size"))
            self.files |= {f"inner/{name}": content for name, content in copy.items()}
        else:
            super().apply(edit)

    def deliver(self, scratch: Path) -> Message:
        path = scratch / "evidence"
        if packing := self._options.get("archive"):
            packing = {} if packing is True else packing
            path = scratch / packing.get("name", "evidence.zip")
            _pack(path, self.files, packing.get("prefix", ""), packing.get("twice"))
        elif self._options.get("growth"):
            path = scratch / "evidence.tlog-proof"
            path.write_bytes(growth_proof(self.files, self._origin, self._options["growth"]).encode())
        elif "proof" in self._options:
            path = scratch / self._options["proof"].get("name", "evidence.tlog-proof")
            path.write_bytes(_prove(self.files, **self._options["proof"]).encode())
        else:
            self.write(path)
        if edit := self._options.get("proof_edit"):
            if path.suffix in ("", ".zip"):
                raise InputError("proof_edit: there is no proof")
            path.write_bytes(replace_text(path.read_bytes(), edit))
        keys = [str(KEYS[role].verifier) for role in self._options.get("trust", ["holder"])]
        request: Message = {"ledger": str(path), "keys": keys} | self._anchoring.deliver(scratch)
        request |= deliver_demands(self._options, scratch)
        for number, (ending, content) in enumerate(self._more, 1):
            path = scratch / f"more-{number}.{ending}"
            if isinstance(content, str):
                path.write_bytes(content.encode())
            else:
                _pack(path, content)
            request.setdefault("more", []).append(str(path))
        if self._kept is None:
            return request
        (since := scratch / "kept-checkpoint").write_bytes(self._kept)
        return request | {"since": str(since)}

    def _further(
        self,
        size: int | None = None,
        lines: Sequence[int] = (),
        proof: int = 0,
        growth: int = 0,
        log: str = "",
    ) -> tuple[str, dict[str, bytes] | str]:
        """For an entry of `more`, the ending of its file's name, and its text or the files to pack."""
        if log:
            return "jsonl", log
        files = self._copy(self._signer, None, size) if size else dict(self.files)
        if proof or growth:
            return "tlog-proof", _prove(files, proof) if proof else growth_proof(files, self._origin, growth)
        return "zip", files | kept_lines(files, *lines) if lines else files

    def _copy(self, role: str, origin: str | None, size: int | None) -> dict[str, bytes]:
        """The files of the ledger, cut down to so many receipts and signed again."""
        whole = self.files
        self.files = {**whole, layout.RECEIPTS: b"".join(whole[layout.RECEIPTS].splitlines(True)[:size])}
        self._sign(role, origin)
        copy, self.files = self.files, whole
        return copy

    def _sign(self, role: str, origin: str | None = None, size: int | None = None) -> None:
        origin = origin or self._origin
        self.files[layout.CHECKPOINT] = self._checkpoint(role, origin, size)
        self.files[layout.MANIFEST] = layout.Manifest(
            origin, str(KEYS[role].verifier), self._format, self._history
        ).encode()

    def _kept_checkpoint(self, size: int) -> bytes:
        signer = self._options.get("since_signed_by", "holder")
        if signer != "nobody":
            return self._checkpoint(signer, self._origin, size)
        kept, other = (Note.parse(self._checkpoint("holder", self._origin, one)) for one in (size, size - 1))
        return Note(kept.text, other.signatures).encode()

    def _checkpoint(self, role: str, origin: str, size: int | None) -> bytes:
        hashes = [leaf for _, leaf in _leaves(self.files)]
        if size and size > len(hashes):
            raise InputError(f"cannot sign {size} receipts of {len(hashes)}")
        tree, paths = MerkleTree().add(hashes[:size]), policy_paths(self.files)
        first: dict[str, Any] = next(iter(self._options.get("records", [])), {})
        if first.get("kind") == UPGRADE and tree.size <= first.get("after", 0):
            paths = paths[: len(first.get("policies", paths))]
        elif self._format == 2:
            return KEYS[role].sign_note(Checkpoint.of(origin, tree).text(), origin)
        policies = MerkleTree().add(self.files[path] for path in paths)
        return KEYS[role].sign_note(Checkpoint.of(origin, tree, policies).text())


def _leaves(files: dict[str, bytes]) -> list[tuple[str, bytes]]:
    try:
        receipts = map(parse_json, files[layout.RECEIPTS].splitlines())
        return [(receipt["receipt_id"], bytes.fromhex(receipt["receipt_hash"])) for receipt in receipts]
    except (KeyError, TypeError, ValueError):
        raise InputError("only whole receipts, each with an id and a hash, can be signed") from None


def _prove(files: dict[str, bytes], line: int, **forgery: Any) -> str:
    leaves = _leaves(files)
    if line > len(leaves):
        raise InputError(f"proof: the ledger has no receipt {line}")
    proof = make_proof(reader_of(files), leaves[line - 1][0], with_arguments=True)
    header, extra_line, rest = proof.split("\n", 2)
    extra = parse_arguments(b64decode(extra_line.removeprefix("extra ")))
    inject(extra["receipt"], forgery.get("inject", []))
    if "policy_text" in forgery and "policy" in extra:
        extra["policy"]["file"] = forgery["policy_text"]
    elif "policy_text" in forgery and extra.get("policies"):
        extra["policies"][-1] = forgery["policy_text"]
    if "record_index" in forgery and extra.get("records"):
        extra["records"][-1]["index"] = forgery["record_index"]
    return f"{header}\nextra {base64(canonical_json(extra))}\n{rest}"


def _pack(path: Path, files: dict[str, bytes], prefix: str = "", twice: str | None = None) -> None:
    """Writes a ZIP file whose bytes do not depend on the date or the system."""
    if twice and twice not in files:
        raise InputError(f"archive: there is no file {twice}")
    with zipfile.ZipFile(path, "w") as archive, warnings.catch_warnings(action="ignore"):
        for name in [*files, twice] if twice else files:
            member = zipfile.ZipInfo(prefix + name)
            member.create_system = 0
            archive.writestr(member, files[name])
