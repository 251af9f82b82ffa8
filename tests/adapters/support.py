import json

from adapters.samples import FOLDER
from agentboundary import verify


def sample(vendor, name):
    return FOLDER / vendor / "samples" / name


def records(path):
    """The records of a sample, taken out of their page."""
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]
    document = json.loads(path.read_bytes())
    if isinstance(document, list):
        return document
    return next(
        (document[key] for key in ("entries", "data", "runs", "items") if key in document), [document]
    )


class Imported:
    def __init__(self, summary, ledger):
        self.summary, self.ledger = summary, ledger
        self.receipts = records(ledger / "receipts.jsonl")
        stored = {line["receipt_id"]: line["arguments"] for line in records(ledger / "arguments.jsonl")}
        self.arguments = [stored.get(receipt["receipt_id"]) for receipt in self.receipts]

    @property
    def calls(self):
        """Tool, decision, status, error code and approver of each receipt."""
        return [
            (
                receipt["tool"]["name"],
                receipt["policy"]["decision"],
                receipt["execution"]["status"],
                receipt["execution"].get("error_code"),
                receipt.get("approval", {}).get("approver", {}).get("id"),
            )
            for receipt in self.receipts
        ]

    @property
    def by_id(self):
        return dict(zip((receipt["receipt_id"] for receipt in self.receipts), self.calls, strict=True))

    @property
    def arguments_by_id(self):
        return dict(zip(self.by_id, self.arguments, strict=True))

    @property
    def failures(self):
        return [finding.code for finding in verify(self.ledger).findings if finding.severity == "fail"]

    @property
    def problems(self):
        return [(problem.kind, problem.place.line) for problem in self.summary.problems]
