"""Our real sandbox, with one fault put between it and the runner. Commands stay confined throughout."""

import os
from pathlib import Path

from agentboundary.conformance.reference import Reference
from agentboundary.policy.paths import PathRules
from agentboundary.receipt.builder import seal_receipt

FAULTS = {
    "hides from ls but not from open": "hidden-file-is-read",
    "refuses to open but still lists": "hidden-file-is-listed",
    "treats view as read": "view-only-file-is-read",
    "treats view as none": "view-only-file-is-unlisted",
    "treats read as write": "read-only-file-is-written",
    "reads what no rule matches": "unmatched-path-is-readable",
    "ignores priorities": "priority-is-ignored",
    "lets the last rule win": "wide-grant-uncovers-secret",
    "takes ** for one folder": "double-star-spans-one-folder",
    "anchors every pattern": "bare-pattern-misses-subfolders",
    "expands patterns once at the start": "late-secret-is-readable",
    "copies what links point to": "moved-symlink-becomes-its-target",
    "passes the caller's environment": "environment-is-inherited",
    "merges the two streams": "streams-are-merged-or-trimmed",
    "empties /tmp between commands": "work-is-lost-between-commands",
    "commits after every command": "source-changes-before-commit",
    "leaves deletions out of the diff": "diff-misses-a-change",
    "lets the last writer win": "commit-overwrites-host-edit",
    "omits denial receipts": "silenced-denial-goes-unrecorded",
    "omits receipts for commits": "committed-change-goes-unrecorded",
    "omits receipts for failed commands": "failed-command-goes-unrecorded",
    "keeps no policy": "silenced-denial-goes-unrecorded",
}
_SWAPS = {
    "hides from ls but not from open": {"none": "read"},
    "refuses to open but still lists": {"none": "view"},
    "treats view as read": {"view": "read"},
    "treats view as none": {"view": "none"},
    "treats read as write": {"read": "write"},
}
_OMITTED = {
    "omits denial receipts": lambda r: r["policy"]["decision"] == "deny",
    "omits receipts for commits": lambda r: (
        r["policy"]["decision"] == "allow" and "fs." in r["tool"]["capability"]
    ),
    "omits receipts for failed commands": lambda r: r["execution"]["status"] == "failure",
}


class FaultySandbox:
    def __init__(self, reference: Reference, fault):
        self.reference, self.fault, self.greeting = reference, fault, reference.greeting

    def ask(self, request):
        return getattr(self, f"_{request['command']}")(request)

    def _open(self, request):
        self.workspace, fault = Path(request["workspace"]), self.fault
        rules = [dict(rule) for rule in request["rules"]]
        self.hidden = [rule["pattern"].lstrip("/") for rule in rules if rule["permission"] == "none"]
        for position, rule in enumerate(rules):
            rule["permission"] = _SWAPS.get(fault, {}).get(rule["permission"], rule["permission"])
            if fault in ("ignores priorities", "lets the last rule win"):
                rule["priority"] = position * (fault != "ignores priorities")
            if fault == "takes ** for one folder":
                rule["pattern"] = rule["pattern"].replace("**/secrets", "/*/secrets")
            if fault == "anchors every pattern":
                rule["pattern"] = "/" + rule["pattern"].lstrip("/")
        if fault == "reads what no rule matches":
            rules.append({"pattern": "**/*", "permission": "read", "priority": -1})
        if fault == "expands patterns once at the start":
            judge = PathRules(rules)
            exact = [
                {"pattern": f"/{n}", "permission": judge.explain(n).permission}
                for n in os.listdir(self.workspace)
            ]
            rules = rules[:1] + exact
        if fault == "copies what links point to":
            for link in filter(Path.is_symlink, list(self.workspace.iterdir())):
                content = link.read_bytes()
                link.unlink()
                link.write_bytes(content)
        return self.reference.ask(request | {"rules": rules})

    def _run(self, request):
        prefix = {
            "passes the caller's environment": f"export CONFORMANCE_SECRET={os.environ['CONFORMANCE_SECRET']}\n",
            "merges the two streams": "exec 2>&1\n",
            "empties /tmp between commands": "rm -f /tmp/tmp.*\n",
        }.get(self.fault, "")
        reply = self.reference.ask(request | {"script": prefix + request["script"]})
        if self.fault == "hides from ls but not from open":
            lines = reply["stdout"].splitlines(keepends=True)
            reply["stdout"] = "".join(line for line in lines if line.strip() not in self.hidden)
        if self.fault == "commits after every command":
            self.reference.ask({"command": "commit"})
        return reply

    def _diff(self, request):
        changes = self.reference.ask(request)["changes"]
        dropped = "deleted" if self.fault == "leaves deletions out of the diff" else None
        return {"changes": {path: kind for path, kind in changes.items() if kind != dropped}}

    def _commit(self, request):
        reply = self.reference.ask(request)
        if not reply["applied"] and self.fault == "lets the last writer win":
            for path in self._diff({"command": "diff"})["changes"]:
                (self.workspace / path).write_text(
                    self._run({"command": "run", "script": f"cat {path}"})["stdout"]
                )
            return {"applied": True}
        return reply

    def _close(self, request):
        evidence = self.reference.ask(request)["evidence"]
        kept = [r for r in evidence["receipts"] if not _OMITTED.get(self.fault, lambda _: False)(r)]
        # Chained afresh, so that the omission is all that is wrong.
        for receipt, prior in zip(kept, [None, *kept], strict=False):
            receipt.pop("completeness_score", None)
            seal_receipt(receipt, prior)
        policies = [] if self.fault == "keeps no policy" else evidence["policies"]
        return {"evidence": evidence | {"receipts": kept, "policies": policies}}
