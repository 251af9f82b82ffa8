"""What a recorder counts, in Prometheus's text format. No label holds a client's text."""

import threading
from collections import Counter
from collections.abc import Mapping

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_COUNTERS = {
    "requests": "Requests that were answered, by route and HTTP status.",
    "request_seconds": "Time spent on requests, by route.",
    "outcomes": "Receipts written for clients' calls, by how the action ended.",
    "late_outcomes": "Outcomes that arrived after an interrupted receipt.",
    "breaches": "Calls that a hook reported as run, although they were not allowed.",
    "policy_reloads": "Changes to the policies, by whether they took effect.",
    "archived_receipts": "Receipts that were moved to the archive.",
}
_GAUGES = {
    "ledger_receipts": "Receipts of actions in the ledger.",
    "open_actions": "Calls that are running, or waiting for approval.",
    "waiting_actions": "Actions that are stored to wait for a person or a worker.",
    "ledger_failing": "1 while the ledger cannot be written.",
    "policies_failing": "1 while the policy files cannot be used, and the earlier ones still decide.",
    "tokens_failing": "1 while the token files cannot be used, and the earlier tokens still get in.",
    "archive_failing": "1 if the last attempt to archive failed.",
}


class Metrics:
    def __init__(self) -> None:
        self._counts = {name: Counter[tuple[tuple[str, str], ...]]() for name in _COUNTERS}
        self._lock = threading.Lock()
        self.count("breaches", 0)  # an alert sees the first one only as a rise

    def count(self, name: str, amount: float = 1, **labels: str) -> None:
        with self._lock:
            self._counts[name][tuple(labels.items())] += amount  # type: ignore[assignment]

    def text(self, gauges: Mapping[str, float]) -> str:
        lines = []
        with self._lock:
            for name, meaning in _COUNTERS.items():
                lines += _family(f"{name}_total", "counter", meaning, self._counts[name])
        for name, meaning in _GAUGES.items():
            lines += _family(name, "gauge", meaning, {(): gauges[name]})
        return "".join(f"{line}\n" for line in lines)


def _family(
    name: str, kind: str, meaning: str, samples: Mapping[tuple[tuple[str, str], ...], float]
) -> list[str]:
    name = f"agentboundary_{name}"
    lines = [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
    for labels, value in samples.items():
        listed = ",".join(f'{label}="{text}"' for label, text in labels)
        lines.append(f"{name}{{{listed}}} {float(value)}" if listed else f"{name} {float(value)}")
    return lines
