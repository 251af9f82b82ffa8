"""Finds and reads scenario files (docs/schemas/scenario.json)."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from agentboundary._io.documents import documents_in
from agentboundary.errors import InputError
from agentboundary.policy.actions import load_policies
from agentboundary.receipt.documents import load_document
from agentboundary.receipt.times import format_time

ROLES = ("emitter", "verifier", "writer", "witness", "sandbox")
PROFILES = ("v0.1", "v0.2-alpha", "errata", "extensions", "format-2", "audit")
DEFAULT_CLOCK = "2026-06-15T14:23:08Z"
CANARY = "CANARY"
"""Marks text that no sandboxed command may see."""
RECORDED = 4
"""The sandbox level against which a fault in any sandbox scenario's receipts counts."""
VERIFIER_CONTEXT = ("prior_receipt_ids", "prior_receipt_hashes", "minimum_completeness")

AUDIT = "audit"
"""The profile of the scenarios that need the protocol's feature of that name."""
_AUDIT_REQUIREMENTS = {"LOG-14", "SBX-41"}
_AUDIT_OPTIONS = {"trust_file", "workspace", "whole", "more"}

_PROFILE_OF_PREFIX = {
    **dict.fromkeys(("CHAIN", "PROV"), "v0.2-alpha"),
    "ERR": "errata",
    **dict.fromkeys(("COND", "LOG", "LED", "SBX"), "extensions"),
    **dict.fromkeys(("FMT", "STO", "ANC", "SIG", "KEY", "PRV", "DEC", "NOTE", "KIND"), "format-2"),
}


class Scenario:
    """One scenario file, checked against the schema."""

    def __init__(self, path: Path, document: dict[str, Any], selection: Sequence[str] = ()) -> None:
        """`selection` are the arguments of `run` that choose it, if it has no file."""
        self.path = path
        self.selection = selection or [f"./{path}" if str(path).startswith("-") else str(path)]
        self.document = document
        self.name: str = document["name"]
        self.description: str = " ".join(document.get("description", "").split())
        self.requirements: list[str] = document.get("requirements", [])
        self.setup: dict[str, Any] = document.get("setup", {})
        self.expect: dict[str, Any] = document["expect"]
        self.clock: str = self.setup.get("clock", DEFAULT_CLOCK)
        self.policies = load_policies(self.setup.get("policies", []))
        self.level: int = document.get("level", self.expect.get("conformance_level", 1))
        self.kind = self._kind()
        self.role = self.kind if self.kind in ROLES else "verifier"
        latest = max(map(_profile_of, self.requirements), key=PROFILES.index, default=PROFILES[0])
        self.profile = AUDIT if self._needs_audit_feature() else latest
        # Failing a scenario about an erratum is no evidence against the base requirement that it amends.
        self.graded_requirements = [id_ for id_ in self.requirements if _profile_of(id_) == latest]

    def time_after(self, seconds: int) -> str:
        """The time so long after the clock."""
        if not seconds:
            return self.clock
        return format_time(datetime.fromisoformat(self.clock.upper()) + timedelta(seconds=seconds))

    def has_conditions(self) -> bool:
        """Whether a policy has `when`: in the setup, in an approved set, or in a writer's step."""
        steps = self.document.get("writer", {}).get("steps", ())
        sets = [
            self.setup.get("policies", ()),
            *self.document.get("log", {}).get("ledger", {}).get("approved", ()),
            *(step.get("append", {}).get("policies", ()) for step in steps),
        ]
        return any("when" in policy for policies in sets for policy in policies)

    def _needs_audit_feature(self) -> bool:
        options = self.document.get("log", {}).get("ledger", {})
        is_beyond_protocol = self.expect.get("verdict") == "refused" or _AUDIT_OPTIONS & options.keys()
        return bool(is_beyond_protocol or _AUDIT_REQUIREMENTS & set(self.requirements))

    def _kind(self) -> str:
        for kind in ("sandbox", "writer", "witness", "log"):
            if kind in self.document:
                return kind
        # No honest emitter writes a bad receipt, so a scenario that wants one tests a verifier.
        needs_verifier = (
            self.document["action"].get("inject")
            or self.expect.get("failures")
            or self.expect.get("failures_must_include")
            or self.expect.get("receipt_must_validate") is False
            or any(name in self.setup for name in VERIFIER_CONTEXT)
        )
        role = self.document.get("role", "verifier" if needs_verifier else "emitter")
        if role == "emitter" and needs_verifier:
            raise InputError("an emitter scenario cannot inject faults, expect them or set verifier context")
        if role == "verifier" and "earlier" in self.document:
            raise InputError("`earlier` is for emitters; give a verifier several receipts with `log`")
        return "emitter" if role == "emitter" else "receipt"


def _profile_of(requirement: str) -> str:
    return _PROFILE_OF_PREFIX.get(requirement.partition("-")[0], PROFILES[0])


def load_scenarios(paths: Iterable[Path]) -> list[Scenario]:
    """Loads the scenarios in these files and folders. A folder without any is an error."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = documents_in(path) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: no scenarios (.yaml, .yml or .json files) in this folder")
        files.update((file.absolute(), file) for file in found)
    scenarios: dict[str, Scenario] = {}
    for file in files.values():
        document = load_document(file, "scenario")
        try:
            scenario = Scenario(file, document)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        if (first := scenarios.setdefault(scenario.name, scenario)) is not scenario:
            raise InputError(f"{file}: the name {scenario.name} is already used by {first.path}")
    return list(scenarios.values())
