"""Builds what the user of a `log` scenario brings along: a trust file, and a folder to compare."""

import json
from pathlib import Path
from typing import Any

from agentboundary.conformance.anchored_evidence import witness_named
from agentboundary.conformance.evidence import EvidenceFiles
from agentboundary.conformance.protocol import Message
from agentboundary.conformance.scenario_keys import KEYS


def deliver_demands(options: dict[str, Any], scratch: Path) -> Message:
    """Writes the files, and returns the members of a `verify` request that lead to them."""
    request: Message = {"whole": options["whole"]} if "whole" in options else {}
    if "trust_file" in options:
        EvidenceFiles(_trust_files(options)).write(scratch / "trust")
        request["trust"] = str(scratch / "trust" / "trust.json")
    if "workspace" in options:
        files = {name: text.encode() for name, text in options["workspace"].items()}
        request["workspace"] = str(EvidenceFiles(files).write(scratch / "workspace"))
    return request


def _trust_files(options: dict[str, Any]) -> dict[str, bytes]:
    """The trust file, and the approved sets and certificates that it names."""
    trust, files = _with_keys(options["trust_file"]), {}
    for number, entries in enumerate(options.get("approved", []), 1):
        files[name := f"approved-{number}.json"] = json.dumps({"policies": entries}).encode()
        trust.setdefault("policies", []).append(name)
    for number, certificates in enumerate(trust.pop("time_authorities", []), 1):
        files[name := f"authority-{number}.pem"] = certificates.encode()
        trust.setdefault("time_authorities", []).append({"certificate": name})
    return files | {"trust.json": json.dumps(trust).encode()}


def _with_keys(trust: dict[str, Any]) -> dict[str, Any]:
    """Puts each key in place of the name that the scenario knows it by."""
    named: dict[str, Any] = {
        member: [entry | {"key": str(KEYS[entry["key"]].verifier)} for entry in trust[member]]
        for member in ("keys", "stolen_keys")
        if member in trust
    }
    if "witnesses" in trust:
        named["witnesses"] = [{"key": str(witness_named(name).key)} for name in trust["witnesses"]]
    return trust | named
